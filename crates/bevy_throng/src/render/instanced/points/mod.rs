//! Lights a view's points, and puts them into Bevy's passes.
//!
//! Before a camera's main pass, `lighting` gives a colour to each sample of its canvas that a point
//! covers. In Bevy's own passes, a quad over each tile then hands on those colours and depths.
//!
//! Each of the two draws has a `material`, and a proxy entity with it. So Bevy specialises their
//! pipelines for each view's lights, fog, prepasses and MSAA, as it does any other's.

mod lighting;
mod material;

use bevy::core_pipeline::core_3d::main_opaque_pass_3d;
use bevy::core_pipeline::{Core3d, Core3dSystems};
use bevy::prelude::*;
use bevy::render::{RenderApp, RenderStartup};

pub(super) use material::{MESH_BIND_GROUP, bind_canvas};

pub(super) fn build(app: &mut App) {
    material::build(app);
    let light_points = lighting::light_points
        .in_set(Core3dSystems::MainPass)
        .before(main_opaque_pass_3d);
    app.sub_app_mut(RenderApp)
        .add_systems(RenderStartup, lighting::init_on_new_device)
        .add_systems(Core3d, light_points);
}
