//! Records the pass that gives a cloud's points the look of a material.

use throng_gpu::transfer::create_buffer;
use wgpu::{BindingResource, BufferUsages};

use crate::layout::MaterialUniform;
use crate::pipelines::{Pass, Pipelines, groups_for, in_order};

/// One cloud in one material.
pub struct Paint<'a> {
    /// The material, and where the cloud and its looks are.
    pub material: MaterialUniform,
    /// The points of all of the cloud's tiers.
    pub point_count: u32,
    /// Base colour, emissive, metallic and roughness, and occlusion. One that is lacking is white.
    pub textures: [PaintTexture<'a>; 4],
}

/// A 2D texture that can be filtered.
#[derive(Clone, Copy)]
pub struct PaintTexture<'a> {
    /// Its view.
    pub view: &'a wgpu::TextureView,
    /// Its sampler.
    pub sampler: &'a wgpu::Sampler,
}

impl Paint<'_> {
    pub(super) fn record(
        &self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        recorder: &mut wgpu::ComputePass,
        pipelines: &mut Pipelines,
        catalog: &wgpu::Buffer,
    ) {
        let bytes = bytemuck::bytes_of(&self.material);
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let uniform = create_buffer(device, "throng/points/material", bytes.len() as u64, usage);
        queue.write_buffer(&uniform, 0, bytes);

        let mut resources = vec![uniform.as_entire_binding(), catalog.as_entire_binding()];
        for texture in self.textures {
            resources.push(BindingResource::TextureView(texture.view));
            resources.push(BindingResource::Sampler(texture.sampler));
        }
        pipelines.dispatch(
            recorder,
            Pass::PaintLooks,
            &in_order(resources),
            groups_for(self.point_count),
        );
    }
}
