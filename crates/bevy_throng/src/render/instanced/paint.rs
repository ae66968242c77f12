//! Holds the jobs that give points their looks, until their textures are on the GPU.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::render_asset::RenderAssets;
use bevy::render::texture::{FallbackImage, GpuImage};
use throng_instanced::layout::MaterialUniform;
use throng_instanced::{Paint, PaintTexture};

use crate::instanced::PaintJob;

#[derive(Default)]
pub(super) struct WaitingPaints(Vec<PaintJob>);

#[derive(SystemParam)]
pub(super) struct PaintTextures<'w> {
    images: Res<'w, RenderAssets<GpuImage>>,
    white: Res<'w, FallbackImage>,
}

impl WaitingPaints {
    /// A new job replaces any that is waiting to write the same looks.
    pub(super) fn add(&mut self, jobs: &mut Vec<PaintJob>) {
        for job in jobs.drain(..) {
            self.0.retain(|waiting| !waiting.looks.ptr_eq(&job.looks));
            self.0.push(job);
        }
    }

    pub(super) fn take_ready<'a>(&mut self, textures: &'a PaintTextures) -> Vec<Paint<'a>> {
        let mut ready = Vec::new();
        self.0.retain(|job| {
            let paint = textures.paint_of(job);
            let must_wait = paint.is_none() && job.looks.strong_count() > 0;
            ready.extend(paint);
            must_wait
        });
        ready
    }
}

impl PaintTextures<'_> {
    /// `None` while any of its textures is lacking, and once its looks have been freed.
    fn paint_of(&self, job: &PaintJob) -> Option<Paint<'_>> {
        let [base_color, emissive, metallic_roughness, occlusion] =
            job.material.textures.map(|id| self.texture(id));
        Some(Paint {
            material: MaterialUniform {
                cloud: job.cloud_address,
                looks: job.looks.upgrade()?.address(),
                ..job.material.uniform
            },
            point_count: job.point_count,
            textures: [base_color?, emissive?, metallic_roughness?, occlusion?],
        })
    }

    fn texture(&self, id: Option<AssetId<Image>>) -> Option<PaintTexture<'_>> {
        let image = match id {
            Some(id) => self.images.get(id)?,
            None => &self.white.d2,
        };
        Some(PaintTexture {
            view: &image.texture_view,
            sampler: &image.sampler,
        })
    }
}
