//! Keeps each crowd's members on the GPU, and opens them to a game's own shaders.
//!
//! `update` applies the frame's updates before anything reads the members, and sends back what the
//! GPU has found once they have been drawn. `pages` is what a game binds. The drawing itself is in
//! the `instanced` folder.

mod pages;
mod update;

use bevy::prelude::*;
use bevy::render::renderer::{RenderGraph, RenderGraphSystems};
use bevy::render::{RenderApp, RenderStartup};

pub use pages::{CrowdPage, CrowdPages};
pub(super) use update::CrowdPass;

use crate::schedule::ThrongRenderSystems;

/// The shader that games import, which is held so that it is not freed.
#[derive(Resource)]
struct CrowdImport {
    _shader: Handle<Shader>,
}

/// In the `RenderGraph` schedule: the crowds' updates.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct UpdateSystems;

pub(super) fn build(app: &mut App) {
    let source = throng_instanced::shaders::crowd_import();
    let source = format!("#define_import_path bevy_throng::crowd\n{source}");
    let shader = app
        .world_mut()
        .add_asset(Shader::from_wgsl(source, "bevy_throng/crowd.wgsl"));
    app.insert_resource(CrowdImport { _shader: shader });

    let update_set = UpdateSystems
        .in_set(RenderGraphSystems::Render)
        .before(ThrongRenderSystems::Members);
    app.sub_app_mut(RenderApp)
        .configure_sets(RenderGraph, update_set)
        .add_systems(RenderStartup, update::init_on_new_device)
        .add_systems(
            RenderGraph,
            (
                (update::update_crowds, pages::list_pages)
                    .chain()
                    .in_set(UpdateSystems),
                update::report_on_crowds
                    .after(ThrongRenderSystems::Evaluate)
                    .before(ThrongRenderSystems::Readback),
            ),
        );
}
