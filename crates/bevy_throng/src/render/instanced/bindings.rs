//! Fills in [`Proxies`] for this frame, and makes the bind groups for that.

use bevy::pbr::MeshPipeline;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::mesh::morph::MorphTargetsResource;
use bevy::render::render_resource::{Buffer, BufferId, PipelineCache};
use bevy::render::renderer::RenderDevice;
use throng_instanced::MeshBuffers;

use super::compute::InstancedPass;
use super::mesh_levels::{MeshLevel, MeshLevels};
use super::points;
use super::proxies::{BoundCanvas, BoundLevel, BoundView, MeshGroups, Proxies};
use crate::render::frame::CurrentFrame;

pub(super) fn bind_proxies(
    current: Res<CurrentFrame>,
    instanced: Res<InstancedPass>,
    proxies: ResMut<Proxies>,
    levels: MeshLevels,
    mesh_pipeline: Res<MeshPipeline>,
    pipeline_cache: Res<PipelineCache>,
    device: Res<RenderDevice>,
) {
    // A proxy with no view to be drawn in draws nothing.
    let proxies = proxies.into_inner();
    proxies.views.clear();
    let Some(frame) = current.0.as_ref().map(|frame| &frame.instanced) else {
        return;
    };
    *proxies = Proxies {
        meshes: frame
            .draws
            .iter()
            .map(|draw| (draw.proxy.into(), Vec::new()))
            .collect(),
        points: frame.points_proxies,
        ..default()
    };
    let Some((renderer, views)) = instanced.drawn() else {
        return;
    };

    for (index, &view) in views.iter().enumerate() {
        let canvas = renderer.canvases().get(index).map(|canvas| BoundCanvas {
            group: points::bind_canvas(canvas, &device, &pipeline_cache),
            tiles: canvas.tiles.clone().into(),
            is_lit: default(),
        });
        let argument_offset = renderer.argument_offset(index as u32, 0);
        proxies.views.insert(
            view,
            BoundView {
                argument_offset,
                canvas,
            },
        );
    }

    let Some(buffers) = renderer.mesh_buffers() else {
        return;
    };
    proxies.arguments = Some(buffers.arguments.clone().into());
    let mut binder = MeshBinder {
        buffers,
        mesh_pipeline: &mesh_pipeline,
        pipeline_cache: &pipeline_cache,
        device: &device,
        groups: HashMap::new(),
    };
    for draw in &frame.draws {
        let numbered = (draw.first_number..).zip(levels.of(draw));
        let bound = numbered
            .map(|(number, level)| binder.bind(&level, renderer.argument_offset(0, number)));
        proxies.meshes.insert(draw.proxy.into(), bound.collect());
    }
}

/// Makes bind groups with Bevy's layouts, over the instanced characters' buffers.
struct MeshBinder<'a> {
    buffers: MeshBuffers<'a>,
    mesh_pipeline: &'a MeshPipeline,
    pipeline_cache: &'a PipelineCache,
    device: &'a RenderDevice,
    /// By the buffer that has a mesh's morph targets, if it has any.
    groups: HashMap<Option<BufferId>, MeshGroups>,
}

impl MeshBinder<'_> {
    fn bind(&mut self, level: &MeshLevel, argument_offset: u64) -> BoundLevel {
        let morph_targets = level.morph_targets.as_ref().map(|targets| targets.buffer);
        let key = morph_targets.map(Buffer::id);
        if !self.groups.contains_key(&key) {
            self.groups.insert(key, self.make_groups(morph_targets));
        }
        BoundLevel {
            argument_offset,
            vertices: level.vertices.buffer.clone(),
            indices: level
                .indices
                .as_ref()
                .map(|indices| (indices.slice.buffer.clone(), indices.format)),
            groups: self.groups[&key].clone(),
        }
    }

    fn make_groups(&self, morph_targets: Option<&Buffer>) -> MeshGroups {
        let Self {
            device,
            pipeline_cache: cache,
            ..
        } = *self;
        let layouts = &self.mesh_pipeline.mesh_layouts;
        let uniforms = self.buffers.mesh_uniforms.as_entire_binding();
        let palettes = Buffer::from(self.buffers.palettes.clone());
        let previous = Buffer::from(self.buffers.previous_palettes.clone());
        let Some(morph_targets) = morph_targets else {
            return MeshGroups {
                plain: layouts.skinned(device, cache, &uniforms, &palettes),
                with_motion: layouts.skinned_motion(device, cache, &uniforms, &palettes, &previous),
            };
        };

        let targets = MorphTargetsResource::Storage(morph_targets);
        let weights = Buffer::from(self.buffers.morph_weights.clone());
        let descriptors = Buffer::from(self.buffers.morph_descriptors.clone());
        let descriptors = Some(&descriptors);
        MeshGroups {
            plain: layouts.morphed_skinned(
                device,
                cache,
                &uniforms,
                &palettes,
                &weights,
                targets,
                descriptors,
            ),
            with_motion: layouts.morphed_skinned_motion(
                device,
                cache,
                &uniforms,
                &palettes,
                &weights,
                targets,
                &previous,
                &weights,
                descriptors,
            ),
        }
    }
}
