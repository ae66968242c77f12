//! Writes a frame's poses into the palette buffers and the tracked-bone buffer, on the GPU.
//!
//! `upload` sends the list of work for the compute pass, and the matrices that the CPU back end has
//! made. `dispatch` runs the compute pass, and `readback` copies results back to the CPU. Nothing
//! here knows how the palettes are then drawn.

mod dispatch;
mod palette_buffers;
mod readback;
mod state;
mod tracked_bones;
mod upload;

use bevy::core_pipeline::schedule::camera_driver;
use bevy::prelude::*;
use bevy::render::renderer::{RenderGraph, RenderGraphSystems};
use bevy::render::view::create_surfaces;
use bevy::render::{Render, RenderStartup, RenderSystems};

pub(super) use palette_buffers::{MATRIX_BYTES, PaletteBuffers, PalettePair, matrix_bytes};
pub(super) use state::PosePass;
pub use tracked_bones::TrackedBoneBuffer;

use crate::schedule::ThrongRenderSystems;

/// In the `Render` schedule: the upload. The [`PaletteBuffers`] must be ready before it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct UploadSystems;

/// In [`ThrongRenderSystems::Evaluate`]: the kernel's dispatch.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct DispatchSystems;

pub(super) fn build(render_app: &mut SubApp) {
    // The upload runs early, beside Bevy's collecting of meshes. It submits to the queue, which wgpu
    // does not allow while a surface is being configured.
    let upload_set = UploadSystems
        .after(RenderSystems::ExtractCommands)
        .before(create_surfaces)
        .before(RenderSystems::Prepare);
    let graph_sets = (
        ThrongRenderSystems::Members,
        ThrongRenderSystems::Evaluate,
        ThrongRenderSystems::Readback,
    )
        .chain()
        .in_set(RenderGraphSystems::Render)
        .before(camera_driver);

    render_app
        .configure_sets(Render, upload_set)
        .configure_sets(RenderGraph, graph_sets)
        .add_systems(RenderStartup, state::init_on_new_device)
        .add_systems(
            Render,
            (upload::resize_tracked_bones, upload::upload)
                .chain()
                .in_set(UploadSystems),
        )
        .add_systems(
            RenderGraph,
            (
                dispatch::dispatch
                    .in_set(DispatchSystems)
                    .in_set(ThrongRenderSystems::Evaluate),
                (readback::read_back, readback::report_measurements)
                    .chain()
                    .in_set(ThrongRenderSystems::Readback),
            ),
        );
}
