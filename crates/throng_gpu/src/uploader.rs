//! Uploads through mapped staging buffers that are used again and again.
//!
//! Unlike `Queue::write_buffer`, the copies are in the caller's encoder, where they can be timed
//! and ordered. Unlike `StagingBelt`, buffers that have been outgrown are freed.

use std::sync::{Arc, Mutex};

use crate::buffer::{is_good_size, with_headroom};
use crate::loss::is_lost;

/// Staging buffers that the GPU has finished with, and that are mapped again.
type IdleBuffers = Arc<Mutex<Vec<wgpu::Buffer>>>;

/// A pool of staging buffers.
#[derive(Debug)]
pub struct Uploader {
    label: &'static str,
    idle: IdleBuffers,
    /// The size in bytes of the buffer that it handed out last, or zero if there was none.
    last_size: u64,
}

/// A mapped staging buffer, which several threads can fill at once.
#[derive(Debug)]
pub struct Staging {
    buffer: wgpu::Buffer,
    idle: IdleBuffers,
}

/// Slices that are to lie end to end in `target`, from `offset` bytes on.
pub struct BufferWrite<'a> {
    /// The buffer that is written.
    pub target: &'a wgpu::Buffer,
    /// In bytes.
    pub offset: u64,
    /// Their lengths are multiples of 4.
    pub slices: &'a [&'a [u8]],
}

impl BufferWrite<'_> {
    fn bytes(&self) -> u64 {
        self.slices.iter().map(|slice| slice.len() as u64).sum()
    }
}

impl Uploader {
    /// An empty pool, whose buffers will have this label.
    pub fn new(label: &'static str) -> Self {
        Self {
            label,
            idle: Arc::default(),
            last_size: 0,
        }
    }

    /// Its label, and the size of one of its buffers. It has one for each frame in flight.
    pub fn memory(&self) -> (&'static str, u64) {
        (self.label, self.last_size)
    }

    /// Frees its buffers.
    pub fn clear(&mut self) {
        // Buffers in flight go back to the old pool, which is dropped with the last of them.
        if self.last_size > 0 {
            *self = Self::new(self.label);
        }
    }

    /// A buffer of at least `bytes`, or `None` if the device has been lost.
    pub fn stage(&mut self, device: &wgpu::Device, bytes: u64) -> Option<Staging> {
        let buffer = match self.take_idle_buffer(bytes) {
            Some(buffer) => buffer,
            None => self.create_mapped_buffer(device, bytes),
        };
        // This comes second, since making the buffer may be what reveals the loss.
        if is_lost(device) {
            return None;
        }
        self.last_size = buffer.size();
        Some(Staging {
            buffer,
            idle: self.idle.clone(),
        })
    }

    /// Records the writes, through one staging buffer. Returns their total size in bytes.
    pub fn write(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        writes: &[BufferWrite],
    ) -> u64 {
        let total_bytes = writes.iter().map(BufferWrite::bytes).sum();
        if total_bytes == 0 {
            return 0;
        }
        let Some(staging) = self.stage(device, total_bytes) else {
            return 0;
        };

        let mut mapped = staging.buffer.get_mapped_range_mut(..total_bytes);
        let mut start = 0;
        for slice in writes.iter().flat_map(|write| write.slices) {
            let end = start + slice.len();
            mapped.slice(start..end).copy_from_slice(slice);
            start = end;
        }
        drop(mapped);

        staging.finish(encoder, |encoder, source| {
            let mut start = 0;
            for write in writes {
                let bytes = write.bytes();
                encoder.copy_buffer_to_buffer(source, start, write.target, write.offset, bytes);
                start += bytes;
            }
        });
        total_bytes
    }

    /// Frees the idle buffers that are the wrong size for `bytes`, and takes one of the others.
    fn take_idle_buffer(&self, bytes: u64) -> Option<wgpu::Buffer> {
        let mut idle = self.idle.lock().ok()?;
        idle.retain(|buffer| is_good_size(buffer.size(), bytes));
        idle.pop()
    }

    fn create_mapped_buffer(&self, device: &wgpu::Device, bytes: u64) -> wgpu::Buffer {
        let limit = device.limits().max_buffer_size;
        let aligned_limit = limit - limit % wgpu::MAP_ALIGNMENT;
        device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(self.label),
            size: with_headroom(bytes).min(aligned_limit),
            usage: wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: true,
        })
    }
}

impl Staging {
    /// Writes `bytes` at `offset`, a multiple of 8. Ranges written at once may not overlap.
    pub fn write(&self, offset: u64, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        let end = offset + bytes.len() as u64;
        let mut mapped = self.buffer.get_mapped_range_mut(offset..end);
        mapped.copy_from_slice(bytes);
    }

    /// Lets `copy` record copies out of the buffer, which goes back to the pool once they are done.
    pub fn finish(
        self,
        encoder: &mut wgpu::CommandEncoder,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) {
        let buffer = self.buffer.clone();
        buffer.unmap();
        copy(encoder, &buffer);
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Write, .., move |mapping| {
            if mapping.is_ok()
                && let Ok(mut idle) = self.idle.lock()
            {
                idle.push(self.buffer);
            }
        });
    }
}
