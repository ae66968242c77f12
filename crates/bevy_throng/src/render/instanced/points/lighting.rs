//! The pass that lights the covered samples of a camera's canvas.
//!
//! Points cover a scattered few of the samples in a tile, and a GPU that shades a tile pays for all
//! of them. So this pass takes the samples from a list, one to each pixel of a small target, and
//! writes their colours back to that list. Nothing is written to the target itself.

use bevy::pbr::{MeshViewBindGroup, SpecializedMaterialPipelineCache};
use bevy::prelude::*;
use bevy::render::diagnostic::RecordDiagnostics;
use bevy::render::render_resource::{PipelineCache, TextureView};
use bevy::render::renderer::{RenderContext, RenderDevice, ViewQuery};
use bevy::render::sync_world::MainEntity;
use bevy::render::view::ExtractedView;
use throng_gpu::Stage;
use throng_instanced::layout::{LIGHTING_SIDE, TILE_LIST_LIGHTING};

use super::material::{LIGHTING_FORMAT, MESH_BIND_GROUP};
use crate::render::instanced::proxies::Proxies;

#[derive(Resource)]
pub(super) struct LightingTarget(TextureView);

pub(super) fn init_on_new_device(device: Res<RenderDevice>, mut commands: Commands) {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("throng/points/lighting"),
        size: wgpu::Extent3d {
            width: LIGHTING_SIDE,
            height: LIGHTING_SIDE,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: LIGHTING_FORMAT,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    });
    commands.insert_resource(LightingTarget(texture.create_view(&default())));
}

pub(super) fn light_points(
    view: ViewQuery<(&ExtractedView, &MeshViewBindGroup)>,
    proxies: Res<Proxies>,
    specialized: Res<SpecializedMaterialPipelineCache>,
    pipeline_cache: Res<PipelineCache>,
    target: Res<LightingTarget>,
    mut context: RenderContext,
) {
    let bound_view = proxies.views.get(&view.entity());
    let Some(canvas) = bound_view.and_then(|view| view.canvas.as_ref()) else {
        return;
    };
    let (extracted, view_groups) = view.into_inner();
    let find_pipeline = || {
        let proxy = MainEntity::from(proxies.points?.lighting);
        let id = specialized
            .get(&extracted.retained_view_entity)?
            .get(&proxy)?;
        pipeline_cache.get_render_pipeline(*id)
    };
    let Some(pipeline) = find_pipeline() else {
        return;
    };

    let recorder = context.diagnostic_recorder();
    let recorder = recorder.as_deref();
    let mut pass = context.begin_tracked_render_pass(wgpu::RenderPassDescriptor {
        label: Some(Stage::Points.name()),
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &target.0,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations::default(),
        })],
        ..default()
    });
    let span = recorder.pass_span(&mut pass, "throng_light_points");
    pass.set_render_pipeline(pipeline);
    pass.set_bind_group(0, &view_groups.main, &view_groups.main_offsets);
    pass.set_bind_group(1, &view_groups.binding_array, &[]);
    pass.set_bind_group(MESH_BIND_GROUP, &canvas.group, &[]);
    pass.set_vertex_buffer(0, canvas.tiles.slice(..));
    pass.draw_indirect(
        &canvas.tiles,
        u64::from(TILE_LIST_LIGHTING) * size_of::<u32>() as u64,
    );
    span.end(&mut pass);
    canvas.mark_lit();
}
