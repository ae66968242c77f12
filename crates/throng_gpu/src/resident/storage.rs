//! GPU memory seen as one long array, whether it is a buffer or a texture.
//!
//! This is all that an arena needs to know of the memory that it shares out.

use std::marker::PhantomData;

use bytemuck::Pod;
use wgpu::BufferUsages;

use crate::buffer::{self, MIN_BYTES, binding_limit, check_size, create_buffer};
use crate::error::GpuError;

/// An array of fixed capacity on the GPU. Lengths and positions are in elements.
pub(super) trait Storage {
    type Element: Pod;

    fn label(&self) -> &'static str;

    fn capacity(&self) -> u64;

    /// Fails if the device allows no storage of this length.
    fn check_limit(&self, length: u64) -> Result<(), GpuError>;

    /// A capacity that holds `length` and leaves room to grow, as far as the device allows.
    fn capacity_for(&self, length: u64) -> u64;

    /// Whether a storage of `capacity` that holds only `length` is worth replacing by a smaller
    /// one. It never is if the capacity came from [`Self::capacity_for`] that length.
    fn is_oversized(&self, capacity: u64, length: u64) -> bool;

    /// An empty storage like this one, with a capacity from [`Self::capacity_for`].
    fn with_capacity(&self, device: &wgpu::Device, capacity: u64) -> Self;

    fn copy_to(&self, encoder: &mut wgpu::CommandEncoder, destination: &Self, copy: RangeCopy);

    fn write(&self, queue: &wgpu::Queue, start: u64, elements: &[Self::Element]);
}

/// A copy of consecutive elements from one storage to another.
#[derive(Clone, Copy, Debug)]
pub(super) struct RangeCopy {
    pub(super) source: u64,
    pub(super) destination: u64,
    pub(super) length: u64,
}

/// A buffer that the shader binds as an array of `Element`.
pub(super) struct StorageBuffer<Element> {
    label: &'static str,
    buffer: wgpu::Buffer,
    /// The largest that the device can bind.
    max_bytes: u64,
    element: PhantomData<Element>,
}

impl<Element> StorageBuffer<Element> {
    const ELEMENT_BYTES: u64 = size_of::<Element>() as u64;

    /// The smallest that can be bound.
    pub(super) fn new(device: &wgpu::Device, label: &'static str) -> Self {
        Self::with_bytes(device, label, MIN_BYTES)
    }

    pub(super) fn buffer(&self) -> &wgpu::Buffer {
        &self.buffer
    }

    fn with_bytes(device: &wgpu::Device, label: &'static str, bytes: u64) -> Self {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        Self {
            label,
            buffer: create_buffer(device, label, bytes, usage),
            max_bytes: binding_limit(device),
            element: PhantomData,
        }
    }
}

impl<Element: Pod> Storage for StorageBuffer<Element> {
    type Element = Element;

    fn label(&self) -> &'static str {
        self.label
    }

    fn capacity(&self) -> u64 {
        self.buffer.size() / Self::ELEMENT_BYTES
    }

    fn check_limit(&self, length: u64) -> Result<(), GpuError> {
        check_size(self.label, length * Self::ELEMENT_BYTES, self.max_bytes)
    }

    fn capacity_for(&self, length: u64) -> u64 {
        let bytes = buffer::with_headroom(length * Self::ELEMENT_BYTES);
        bytes.min(self.max_bytes) / Self::ELEMENT_BYTES
    }

    fn is_oversized(&self, capacity: u64, length: u64) -> bool {
        buffer::is_oversized(capacity * Self::ELEMENT_BYTES, length * Self::ELEMENT_BYTES)
    }

    fn with_capacity(&self, device: &wgpu::Device, capacity: u64) -> Self {
        Self::with_bytes(device, self.label, capacity * Self::ELEMENT_BYTES)
    }

    fn copy_to(&self, encoder: &mut wgpu::CommandEncoder, destination: &Self, copy: RangeCopy) {
        encoder.copy_buffer_to_buffer(
            &self.buffer,
            copy.source * Self::ELEMENT_BYTES,
            &destination.buffer,
            copy.destination * Self::ELEMENT_BYTES,
            copy.length * Self::ELEMENT_BYTES,
        );
    }

    fn write(&self, queue: &wgpu::Queue, start: u64, elements: &[Element]) {
        let offset = start * Self::ELEMENT_BYTES;
        queue.write_buffer(&self.buffer, offset, bytemuck::cast_slice(elements));
    }
}
