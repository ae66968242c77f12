//! The GPU buffer that both back ends write tracked bones to. It is read back for the game, and a
//! game's own compute shader can bind it.

use bevy::prelude::*;
use bevy::render::render_resource::Buffer;
use bevy::render::renderer::RenderDevice;
use throng_gpu::BoneRows;
use throng_gpu::transfer::binding_limit;
use wgpu::BufferUsages;

pub(super) const LABEL: &str = "throng/tracked_bones";

/// A buffer that is more than this many times too large is replaced by a smaller one.
const MAX_OVERSIZE: u64 = 8;

/// In the render world: the world matrix of every tracked bone, for your own compute shader.
///
/// Bind it as `array<mat3x4<f32>>`, in which `vec4(point, 1.0) * bones[slot]` takes a point from
/// the bone's space to the world. Index it by [`BoneReadback::slot`](crate::BoneReadback::slot),
/// and run after [`ThrongRenderSystems::Evaluate`](crate::ThrongRenderSystems::Evaluate). It holds
/// that frame's poses, from either back end.
#[derive(Resource, Default)]
pub struct TrackedBoneBuffer(Option<Buffer>);

impl TrackedBoneBuffer {
    /// The buffer, which may be another on any frame. `None` while no bone is tracked, and on a
    /// device without storage buffers.
    pub fn buffer(&self) -> Option<&Buffer> {
        self.0.as_ref()
    }

    pub(super) fn wgpu_buffer(&self) -> Option<&wgpu::Buffer> {
        self.0.as_deref()
    }

    /// Makes room for `slot_count` bones, or for as many as the device allows. Every bone is
    /// written on every frame, so nothing is copied to a new buffer.
    pub(super) fn resize(&mut self, device: &RenderDevice, slot_count: u32) {
        let has_storage_buffers = device.limits().max_storage_buffers_per_shader_stage > 0;
        if slot_count == 0 || !has_storage_buffers {
            self.0 = None;
            return;
        }

        let max_bytes = binding_limit(device.wgpu_device());
        let bytes = bone_bytes(slot_count);
        let good_sizes = bytes.min(max_bytes)..=MAX_OVERSIZE * bytes;
        if let Some(buffer) = &self.0
            && good_sizes.contains(&buffer.size())
        {
            return;
        }
        self.0 = Some(device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(LABEL),
            size: bytes.next_power_of_two().min(max_bytes),
            usage: BufferUsages::STORAGE | BufferUsages::COPY_DST | BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        }));
    }
}

/// The size of this many tracked bones, which is also the offset of the slot with this index.
pub(super) fn bone_bytes(count: u32) -> u64 {
    u64::from(count) * BoneRows::BYTES
}
