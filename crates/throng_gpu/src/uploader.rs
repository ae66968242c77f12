//! Uploads through mapped buffers that are used again and again.
//!
//! Unlike `Queue::write_buffer`, the copies are in the caller's encoder, where they can be timed
//! and ordered. Unlike `StagingBelt`, buffers that have been outgrown are freed.

use std::sync::{Arc, Mutex};

use crate::buffer::{is_good_size, roomy};

/// A pool of staging buffers.
#[derive(Debug)]
pub struct Uploader {
    label: &'static str,
    /// Buffers that the GPU has finished with, mapped again.
    returned: Arc<Mutex<Vec<wgpu::Buffer>>>,
    size: u64,
}

/// A mapped staging buffer, which several threads can fill at once.
#[derive(Debug)]
pub struct Staging {
    buffer: wgpu::Buffer,
    returned: Arc<Mutex<Vec<wgpu::Buffer>>>,
}

impl Uploader {
    /// An empty pool, whose buffers will have this label.
    pub fn new(label: &'static str) -> Self {
        Self {
            label,
            returned: Arc::default(),
            size: 0,
        }
    }

    /// Its label, and the size of one of its buffers. It has one for each frame in flight.
    pub fn memory(&self) -> (&'static str, u64) {
        (self.label, self.size)
    }

    /// Frees its buffers.
    pub fn clear(&mut self) {
        if self.size > 0 {
            *self = Self::new(self.label);
        }
    }

    /// A buffer of at least `bytes`.
    pub fn stage(&mut self, device: &wgpu::Device, bytes: u64) -> Staging {
        let reused = self.returned.lock().ok().and_then(|mut returned| {
            returned.retain(|buffer| is_good_size(buffer.size(), bytes));
            returned.pop()
        });
        let buffer = reused.unwrap_or_else(|| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: Some(self.label),
                size: roomy(bytes).min(device.limits().max_buffer_size / 8 * 8),
                usage: wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC,
                mapped_at_creation: true,
            })
        });
        self.size = buffer.size();
        Staging {
            buffer,
            returned: self.returned.clone(),
        }
    }

    /// For each target and offset, copies the slices there end to end. Returns the bytes copied.
    pub(crate) fn write(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        writes: &[(&wgpu::Buffer, u64, &[&[u8]])],
    ) -> u64 {
        let length = |slices: &[&[u8]]| slices.iter().map(|slice| slice.len() as u64).sum::<u64>();
        let total = writes.iter().map(|(_, _, slices)| length(slices)).sum();
        if total == 0 {
            return 0;
        }
        let staging = self.stage(device, total);
        let (mut view, mut at) = (staging.buffer.get_mapped_range_mut(..total), 0);
        for slice in writes.iter().flat_map(|(_, _, slices)| *slices) {
            view.slice(at..at + slice.len()).copy_from_slice(slice);
            at += slice.len();
        }
        drop(view);
        staging.finish(encoder, |encoder, source| {
            let mut from = 0;
            for &(target, offset, slices) in writes {
                encoder.copy_buffer_to_buffer(source, from, target, offset, length(slices));
                from += length(slices);
            }
        });
        total
    }
}

impl Staging {
    /// Writes `bytes` at `offset`, a multiple of 8. Ranges written at once may not overlap.
    pub fn write(&self, offset: u64, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.buffer
                .get_mapped_range_mut(offset..offset + bytes.len() as u64)
                .copy_from_slice(bytes);
        }
    }

    /// Lets `copy` record copies out of the buffer, which goes back to the pool once they are done.
    pub fn finish(
        self,
        encoder: &mut wgpu::CommandEncoder,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) {
        self.buffer.unmap();
        copy(encoder, &self.buffer);
        encoder.map_buffer_on_submit(
            &self.buffer.clone(),
            wgpu::MapMode::Write,
            ..,
            move |mapped| {
                if let (Ok(()), Ok(mut returned)) = (mapped, self.returned.lock()) {
                    returned.push(self.buffer);
                }
            },
        );
    }
}
