//! The plugin's half of the render world.

mod bones;
mod dispatch;
mod link;
mod skinning;
mod support;
mod upload;

use bevy::core_pipeline::schedule::camera_driver;
use bevy::prelude::*;
use bevy::render::renderer::{RenderGraph, RenderGraphSystems};
use bevy::render::view::create_surfaces;
use bevy::render::{ExtractSchedule, Render, RenderApp, RenderStartup, RenderSystems};

pub use bones::TrackedBoneBuffer;
pub(crate) use link::Link;
pub(crate) use support::Support;

use crate::frame::Frame;
use crate::profile::Timeline;
use crate::schedule::{ThrongRenderSystems, ThrongSystems};

/// The frame that is being drawn.
#[derive(Resource, Default)]
pub(crate) struct Drawing(Option<Frame>);

/// Whether the app draws 3D meshes at all.
pub(crate) fn is_present(app: &App) -> bool {
    app.get_sub_app(RenderApp).is_some() && app.is_plugin_added::<bevy::pbr::PbrPlugin>()
}

pub(crate) fn plugin(app: &mut App) {
    let link = Link::default();
    app.insert_resource(link.clone()).init_resource::<Support>();
    if !is_present(app) {
        return;
    }
    app.add_systems(
        PostUpdate,
        support::follow_kernel
            .in_set(ThrongSystems::Prepare)
            .before(crate::loading::load),
    );
    // wgpu wants no submission while a surface is being configured.
    let upload = upload::upload
        .after(RenderSystems::ExtractCommands)
        .before(create_surfaces)
        .before(RenderSystems::Prepare);
    app.sub_app_mut(RenderApp)
        .insert_resource(link)
        .init_resource::<Drawing>()
        .init_resource::<Timeline>()
        .add_systems(RenderStartup, (dispatch::start, skinning::start))
        .add_systems(ExtractSchedule, receive)
        .add_systems(Render, upload)
        .configure_sets(
            RenderGraph,
            (ThrongRenderSystems::Evaluate, ThrongRenderSystems::Readback)
                .chain()
                .in_set(RenderGraphSystems::Render)
                .before(camera_driver),
        )
        .add_systems(
            RenderGraph,
            (
                dispatch::evaluate.in_set(ThrongRenderSystems::Evaluate),
                dispatch::read_back.in_set(ThrongRenderSystems::Readback),
            ),
        );
}

/// Runs once the device exists.
pub(crate) fn finish(app: &mut App) {
    if !is_present(app) {
        return;
    }
    let render_app = app.sub_app_mut(RenderApp);
    let support = Support::of(render_app.world());
    render_app
        .world()
        .resource::<Link>()
        .lock()
        .palette_capacity = skinning::capacity(render_app.world().resource(), &support);
    skinning::add_systems(render_app.insert_resource(support), &support);
    app.insert_resource(support);
}

fn receive(link: Res<Link>, mut drawing: ResMut<Drawing>) {
    let mut mailbox = link.lock();
    // A frame that was never drawn leaves the buffers behind what the main world believes.
    if std::mem::replace(&mut drawing.0, mailbox.ready.take()).is_some() {
        mailbox.lose_palettes();
    }
}
