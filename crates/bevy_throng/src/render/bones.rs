//! The buffer that both back ends write tracked bones to.

use bevy::prelude::*;
use bevy::render::render_resource::Buffer;
use bevy::render::renderer::RenderDevice;
use throng_gpu::BoneRows;
use throng_gpu::transfer::binding_limit;
use wgpu::BufferUsages;

/// In the render world: the world matrix of every tracked bone, for your own compute shader.
///
/// Bind it as `array<mat3x4<f32>>`, in which `vec4(point, 1.0) * bones[slot]` takes a point from
/// the bone's space to the world. Index it by [`BoneReadback::slot`](crate::BoneReadback::slot),
/// and run after [`ThrongRenderSystems::Evaluate`](crate::ThrongRenderSystems::Evaluate). It holds
/// that frame's poses, from either back end.
#[derive(Resource, Default)]
pub struct TrackedBoneBuffer(pub(super) Option<Buffer>);

impl TrackedBoneBuffer {
    /// The buffer, which may be another on any frame. `None` while no bone is tracked, and on a
    /// device without storage buffers.
    pub fn buffer(&self) -> Option<&Buffer> {
        self.0.as_ref()
    }

    pub(super) fn fit(&mut self, device: &RenderDevice, slots: u32) {
        let (limit, bytes) = (
            binding_limit(device.wgpu_device()),
            u64::from(slots) * BoneRows::BYTES,
        );
        if slots == 0 || device.limits().max_storage_buffers_per_shader_stage == 0 {
            self.0 = None;
        } else if self
            .0
            .as_ref()
            .is_none_or(|buffer| buffer.size() < bytes.min(limit) || buffer.size() > 8 * bytes)
        {
            self.0 = Some(device.create_buffer(&wgpu::BufferDescriptor {
                label: Some(BONES_LABEL),
                size: bytes.next_power_of_two().min(limit),
                usage: BufferUsages::STORAGE | BufferUsages::COPY_DST | BufferUsages::COPY_SRC,
                mapped_at_creation: false,
            }));
        }
    }
}

pub(super) const BONES_LABEL: &str = "throng/tracked_bones";
