//! Draws the instanced characters, through Bevy's own passes and materials. It uses only Bevy's
//! public API.
//!
//! `compute` runs `throng_instanced`'s passes before any camera, for the views that `views` finds.
//! `bindings` then notes what each proxy entity stands for. When one of Bevy's passes comes to a
//! proxy, `draw` puts indirect draws in the place of its draw call. `points` has the materials and
//! the pass that bring the canvases into the picture.

mod bindings;
mod compute;
mod draw;
mod mesh_levels;
mod paint;
mod points;
mod proxies;
mod views;

use bevy::prelude::*;
use bevy::render::renderer::RenderGraph;
use bevy::render::{RenderApp, RenderStartup};

use super::pose_pass::DispatchSystems;
use crate::schedule::ThrongRenderSystems;

pub(super) fn build(app: &mut App) {
    points::build(app);
    let systems = (
        compute::cull.before(DispatchSystems),
        (compute::draw, compute::submit_early, bindings::bind_proxies)
            .chain()
            .after(DispatchSystems),
    );
    app.sub_app_mut(RenderApp)
        .init_resource::<proxies::Proxies>()
        .add_systems(RenderStartup, compute::init_on_new_device)
        .add_systems(RenderGraph, systems.in_set(ThrongRenderSystems::Evaluate));
}

/// Bevy's draw functions are all there only once every plugin has been built.
pub(super) fn finish(render_app: &mut SubApp) {
    draw::wrap_draw_functions(render_app.world_mut());
}
