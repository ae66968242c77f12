//! Reads buffers back without ever waiting for the GPU.
//!
//! A request copies into a buffer that is mapped once its encoder has run. The caller collects the
//! bytes on some later frame, and the buffer is then used again.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::buffer::{create_buffer, is_good_size, with_headroom};
use crate::loss::is_lost;

/// A request made while this many are in flight is dropped, which bounds the memory.
const MAX_IN_FLIGHT: usize = 8;

/// A queue of readbacks. Each carries a `T` that says what its bytes are.
#[derive(Debug)]
pub struct Readback<T> {
    label: &'static str,
    /// Oldest first.
    in_flight: VecDeque<Request<T>>,
    idle_buffers: Vec<wgpu::Buffer>,
}

#[derive(Debug)]
struct Request<T> {
    device: wgpu::Device,
    buffer: wgpu::Buffer,
    /// How much of the buffer is read.
    bytes: u64,
    /// Whether mapping worked. It is unset until the GPU has finished.
    is_mapped: Arc<OnceLock<bool>>,
    contents: T,
}

impl<T> Readback<T> {
    /// An empty queue, whose buffers will have this label.
    pub fn new(label: &'static str) -> Self {
        Self {
            label,
            in_flight: VecDeque::new(),
            idle_buffers: Vec::new(),
        }
    }

    /// Its label, and the size of all its buffers.
    pub fn memory(&self) -> (&'static str, u64) {
        let busy_buffers = self.in_flight.iter().map(|request| &request.buffer);
        let buffers = busy_buffers.chain(&self.idle_buffers);
        (self.label, buffers.map(wgpu::Buffer::size).sum())
    }

    /// Whether the next request will be taken.
    pub fn has_room(&self) -> bool {
        self.in_flight.len() < MAX_IN_FLIGHT
    }

    /// Records a copy of these byte ranges, end to end. Returns their total size, or zero if the
    /// GPU is so far behind that the request was dropped.
    pub fn request(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        ranges: &[(&wgpu::Buffer, Range<u64>)],
        contents: T,
    ) -> u64 {
        let bytes = ranges
            .iter()
            .map(|(_, range)| range.end - range.start)
            .sum();
        if bytes == 0 || !self.has_room() {
            return 0;
        }

        let buffer = self.take_buffer(device, bytes);
        let mut offset = 0;
        for (source, range) in ranges {
            let length = range.end - range.start;
            encoder.copy_buffer_to_buffer(source, range.start, &buffer, offset, length);
            offset += length;
        }

        let is_mapped = Arc::new(OnceLock::new());
        let outcome = is_mapped.clone();
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, ..bytes, move |mapping| {
            outcome.get_or_init(|| mapping.is_ok());
        });
        self.in_flight.push_back(Request {
            device: device.clone(),
            buffer,
            bytes,
            is_mapped,
            contents,
        });
        bytes
    }

    /// Hands over each readback that has arrived, oldest first. They arrive when the device is
    /// polled, which every submission does.
    pub fn collect(&mut self, mut take: impl FnMut(T, &[u8])) {
        let has_finished = |request: &mut Request<T>| request.is_mapped.get().is_some();
        while let Some(request) = self.in_flight.pop_front_if(has_finished) {
            // A request that has failed is dropped, along with its buffer.
            if request.is_mapped.get() == Some(&true) && !is_lost(&request.device) {
                let mapped = request.buffer.get_mapped_range(..request.bytes);
                take(request.contents, &mapped);
                drop(mapped);
                request.buffer.unmap();
                self.idle_buffers.push(request.buffer);
            }
        }
    }

    /// Frees the idle buffers that are the wrong size for `bytes`, and takes one of the others or
    /// else a new one.
    fn take_buffer(&mut self, device: &wgpu::Device, bytes: u64) -> wgpu::Buffer {
        self.idle_buffers
            .retain(|buffer| is_good_size(buffer.size(), bytes));
        if let Some(buffer) = self.idle_buffers.pop() {
            return buffer;
        }
        let size = with_headroom(bytes).min(device.limits().max_buffer_size);
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        create_buffer(device, self.label, size, usage)
    }
}
