//! A buffer that is replaced by a larger one when it is outgrown.

use crate::error::GpuError;

pub(crate) struct GrowingBuffer {
    pub(crate) label: &'static str,
    pub(crate) buffer: wgpu::Buffer,
}

/// Large enough for the least binding of any of the kernel's arrays.
const LEAST_BYTES: u64 = 256;

impl GrowingBuffer {
    pub(crate) fn new(
        device: &wgpu::Device,
        label: &'static str,
        usage: wgpu::BufferUsages,
    ) -> Self {
        Self {
            label,
            buffer: create(
                device,
                label,
                LEAST_BYTES,
                usage | wgpu::BufferUsages::COPY_DST,
            ),
        }
    }

    /// Makes it hold `bytes` without being many times too large. Returns whether it was replaced,
    /// in which case what it held is gone.
    pub(crate) fn fit(&mut self, device: &wgpu::Device, bytes: u64) -> Result<bool, GpuError> {
        let (size, limit) = (self.buffer.size(), binding_limit(device));
        if bytes > limit {
            return Err(GpuError::TooLarge {
                label: self.label,
                bytes,
                limit,
            });
        }
        if is_good_size(size, bytes) {
            return Ok(false);
        }
        self.buffer = create(
            device,
            self.label,
            roomy(bytes).min(limit),
            self.buffer.usage(),
        );
        Ok(true)
    }
}

/// Whether a buffer of `size` holds `bytes`, and is not worth replacing by a smaller one.
pub(crate) fn is_good_size(size: u64, bytes: u64) -> bool {
    bytes <= size && size <= (8 * bytes).max(1 << 18)
}

/// A size that holds `bytes` and leaves room to grow.
pub(crate) fn roomy(bytes: u64) -> u64 {
    (bytes + bytes / 2)
        .next_multiple_of(LEAST_BYTES)
        .max(LEAST_BYTES)
}

/// The most bytes that one storage buffer can have and be bound whole.
pub fn binding_limit(device: &wgpu::Device) -> u64 {
    let limits = device.limits();
    limits
        .max_storage_buffer_binding_size
        .min(limits.max_buffer_size)
        / LEAST_BYTES
        * LEAST_BYTES
}

pub(crate) fn create(
    device: &wgpu::Device,
    label: &str,
    size: u64,
    usage: wgpu::BufferUsages,
) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size,
        usage,
        mapped_at_creation: false,
    })
}
