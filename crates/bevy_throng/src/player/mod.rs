//! Characters that follow Bevy's own `AnimationPlayer` and `AnimationGraph`.

mod clips;
mod drive;
mod graphs;
mod parking;
mod scene;
mod survey;

use bevy::prelude::*;

pub use scene::{KeepJoint, ThrongScene};

use crate::schedule::ThrongSystems;

/// Runs once all plugins are built, since Bevy's animation plugin may be absent or added later.
pub(crate) fn finish(app: &mut App) {
    if !app.is_plugin_added::<bevy::animation::AnimationPlugin>() {
        return;
    }
    let drive = (graphs::follow_assets, drive::drive)
        .chain()
        .after(crate::loading::load)
        .before(crate::advance::settle);
    app.init_resource::<graphs::Graphs>()
        .init_resource::<scene::Scenes>()
        .add_systems(PostUpdate, drive.in_set(ThrongSystems::Prepare));
    app.add_systems(
        PostUpdate,
        drive::let_go
            .in_set(ThrongSystems::Prepare)
            .before(crate::loading::load),
    );
    if app.is_plugin_added::<bevy::gltf::GltfPlugin>() {
        scene::plugin(app);
    }
}
