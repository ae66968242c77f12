//! How the crate makes GPU buffers and chooses their sizes.
//!
//! A buffer is made larger than it has to be, and is replaced by a smaller one only when nearly all
//! of it is unused. That way a crowd whose size varies does not need new buffers on every frame.

use crate::error::GpuError;

/// Sizes are multiples of this, which is enough to bind any of the kernel's arrays.
pub(crate) const MIN_BYTES: u64 = 256;

/// A buffer that is written afresh on each frame, and so can be replaced without a copy.
pub struct FrameBuffer {
    label: &'static str,
    buffer: wgpu::Buffer,
}

impl FrameBuffer {
    /// A buffer of the smallest size, which can be copied to.
    pub fn new(device: &wgpu::Device, label: &'static str, usage: wgpu::BufferUsages) -> Self {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        let buffer = create_buffer(device, label, MIN_BYTES, usage);
        Self { label, buffer }
    }

    /// The buffer, until the next [`Self::fit`].
    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.buffer
    }

    /// Its label, and its size in bytes.
    pub fn memory(&self) -> (&'static str, u64) {
        (self.label, self.buffer.size())
    }

    /// Makes it hold `bytes` without being many times too large. Its contents may be lost.
    pub fn fit(&mut self, device: &wgpu::Device, bytes: u64) -> Result<(), GpuError> {
        let limit = binding_limit(device);
        check_size(self.label, bytes, limit)?;
        if !is_good_size(self.buffer.size(), bytes) {
            let size = with_headroom(bytes).min(limit);
            self.buffer = create_buffer(device, self.label, size, self.buffer.usage());
        }
        Ok(())
    }
}

/// Whether a buffer of `size` holds `bytes`, and is not worth replacing by a smaller one.
pub fn is_good_size(size: u64, bytes: u64) -> bool {
    bytes <= size && !is_oversized(size, bytes)
}

/// Whether a buffer of `size` is so much larger than `bytes` that it is worth replacing.
pub(crate) fn is_oversized(size: u64, bytes: u64) -> bool {
    const MAX_FACTOR: u64 = 8;
    const NEGLIGIBLE_BYTES: u64 = 256 << 10;
    size > MAX_FACTOR * bytes && size > NEGLIGIBLE_BYTES
}

/// A size that holds `bytes` and half as much again.
pub fn with_headroom(bytes: u64) -> u64 {
    let size = bytes + bytes / 2;
    size.next_multiple_of(MIN_BYTES).max(MIN_BYTES)
}

/// The most bytes that one storage buffer can have and be bound whole.
pub fn binding_limit(device: &wgpu::Device) -> u64 {
    let limits = device.limits();
    let limit = limits
        .max_storage_buffer_binding_size
        .min(limits.max_buffer_size);
    limit - limit % MIN_BYTES
}

/// Fails if the GPU object called `label` would take more than `limit` bytes.
pub(crate) fn check_size(label: &'static str, bytes: u64, limit: u64) -> Result<(), GpuError> {
    if bytes > limit {
        return Err(GpuError::TooLarge {
            label,
            bytes,
            limit,
        });
    }
    Ok(())
}

/// A buffer of zeros.
pub fn create_buffer(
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
