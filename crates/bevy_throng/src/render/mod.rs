//! The plugin's half of the render world, and the exchange with the main world.
//!
//! Once a frame, the main world sends a [`Frame`](frame::Frame) and takes in the render world's
//! [`Feedback`](feedback::Feedback). `main_world` and `render_world` own the two ends of the
//! `mailbox` that carries them, and nothing else touches it.
//!
//! `pose_pass` writes the frame's skinning matrices into two buffers on the GPU. There are two
//! ways of drawing. `bevy_skin` has Bevy's own skinning read those buffers for mesh entities, and
//! `instanced` draws characters that have none, and the members that `crowd` keeps.
//! `tint` serves both.

mod bevy_skin;
mod crowd;
mod feedback;
mod frame;
mod instanced;
mod mailbox;
mod main_world;
mod pose_pass;
mod render_world;
mod stock_skins;
mod support;
mod tint;

use bevy::prelude::*;
use bevy::render::RenderApp;

pub use crowd::{CrowdPage, CrowdPages};
pub use pose_pass::TrackedBoneBuffer;

use crate::instanced::set_limits;
use crate::mesh::{Instancing, SkinAllocator};
use crate::pose::GpuStatus;
use crate::schedule::has_renderer;
use support::DeviceSupport;

pub(crate) fn plugin(app: &mut App) {
    if !has_renderer(app) {
        return;
    }
    let (main_world_end, render_world_end) = mailbox::new();
    main_world::build(app, main_world_end);
    let render_app = app.sub_app_mut(RenderApp);
    render_world::build(render_app, render_world_end);
    pose_pass::build(render_app);
    crowd::build(app);
    instanced::build(app);
    tint::build(app);
}

/// Finds out what the device can do, and tells both worlds. The device exists only once every
/// plugin has been built.
pub(crate) fn finish(app: &mut App) {
    if !has_renderer(app) {
        return;
    }
    let render_app = app.sub_app_mut(RenderApp);
    let support = DeviceSupport::detect(render_app.world());
    let capacity = bevy_skin::palette_capacity(render_app.world().resource(), support.binding);
    render_app.insert_resource(support);
    bevy_skin::build(render_app, support.binding);
    instanced::finish(render_app);
    if support.binding.is_copied() {
        tint::build_for_cpu_uniforms(render_app);
    }
    let instancing = support.instancing(render_app.world());

    let world = app.world_mut();
    world.insert_resource(support.binding);
    world.resource_mut::<GpuStatus>().has_kernel = support.has_kernel;
    world.resource_mut::<SkinAllocator>().set_capacity(capacity);
    match instancing {
        Ok(limits) => set_limits(world, limits),
        Err(reason) => world.insert_resource(Instancing::Unavailable(reason)),
    }
}
