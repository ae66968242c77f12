//! Reads buffers back without ever waiting for the GPU.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::buffer::{create, is_good_size, roomy};

/// A request made while this many are in flight is dropped, which bounds the memory.
const MOST_IN_FLIGHT: usize = 8;

/// A queue of readbacks. Each carries a `T` that says what its bytes are.
#[derive(Debug)]
pub struct Readback<T> {
    label: &'static str,
    in_flight: VecDeque<Request<T>>,
    spare: Vec<wgpu::Buffer>,
}

#[derive(Debug)]
struct Request<T> {
    buffer: wgpu::Buffer,
    bytes: u64,
    /// Whether mapping worked, once that is known.
    mapped: Arc<OnceLock<bool>>,
    contents: T,
}

impl<T> Readback<T> {
    /// An empty queue, whose buffers will have this label.
    pub fn new(label: &'static str) -> Self {
        Self {
            label,
            in_flight: VecDeque::new(),
            spare: Vec::new(),
        }
    }

    /// Its label, and the size of all its buffers.
    pub fn memory(&self) -> (&'static str, u64) {
        (
            self.label,
            self.in_flight
                .iter()
                .map(|request| &request.buffer)
                .chain(&self.spare)
                .map(wgpu::Buffer::size)
                .sum(),
        )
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
        if bytes == 0 || self.in_flight.len() >= MOST_IN_FLIGHT {
            return 0;
        }
        self.spare
            .retain(|buffer| is_good_size(buffer.size(), bytes));
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let buffer = self.spare.pop().unwrap_or_else(|| {
            create(
                device,
                self.label,
                roomy(bytes).min(device.limits().max_buffer_size),
                usage,
            )
        });
        let mut at = 0;
        for (source, range) in ranges {
            encoder.copy_buffer_to_buffer(
                source,
                range.start,
                &buffer,
                at,
                range.end - range.start,
            );
            at += range.end - range.start;
        }
        let mapped = Arc::new(OnceLock::new());
        let report = mapped.clone();
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, ..bytes, move |result| {
            _ = report.set(result.is_ok())
        });
        self.in_flight.push_back(Request {
            buffer,
            bytes,
            mapped,
            contents,
        });
        bytes
    }

    /// Hands over each readback that has arrived, oldest first. They arrive when the device is
    /// polled, which every submission does.
    pub fn collect(&mut self, mut take: impl FnMut(T, &[u8])) {
        while let Some(request) = self
            .in_flight
            .pop_front_if(|request| request.mapped.get().is_some())
        {
            if request.mapped.get() == Some(&true) {
                take(
                    request.contents,
                    &request.buffer.get_mapped_range(..request.bytes),
                );
                request.buffer.unmap();
                self.spare.push(request.buffer);
            }
        }
    }
}
