//! Lets the plugin animate and draw a glTF scene that Bevy has spawned, through [`ThrongScene`].
//!
//! To *take over* a scene is to make its root a `Character` that follows the scene's own
//! `AnimationPlayer`, and to disable its joints and meshes, so that Bevy does no work for them. The
//! entities that the game still needs are *kept*: they stay enabled and in the hierarchy. To
//! *restore* a scene is to undo all of that.
//!
//! - `queue` notices which scenes are due to be taken over.
//! - `take_over` waits for each to load, has `plan` read it, and has `apply` change it.
//! - `record` is what was changed, and `restore` changes it back.
//! - `kept_joints` moves the kept joints on every frame.

mod apply;
mod components;
mod error;
mod event_targets;
mod kept_joints;
mod plan;
mod queue;
mod record;
mod restore;
mod take_over;

use bevy::animation::AnimationPlugin;
use bevy::gltf::GltfPlugin;
use bevy::prelude::*;

pub use components::{KeepJoint, ThrongScene};

use crate::asset::CharacterAsset;
use crate::schedule::{AttachSystems, PrepareSystems};

/// Runs once all plugins are built, since Bevy's animation plugin may be absent or added later.
pub(crate) fn finish(app: &mut App) {
    if !app.is_plugin_added::<AnimationPlugin>() || !app.is_plugin_added::<GltfPlugin>() {
        return;
    }
    let take_over = (
        queue::queue_new_and_changed_scenes,
        queue::queue_scenes_with_new_event_targets,
        queue::queue_scenes_with_reloaded_files.run_if(on_message::<AssetEvent<CharacterAsset>>),
        take_over::take_over_queued_scenes,
    );
    app.register_type::<(ThrongScene, KeepJoint)>()
        .init_resource::<queue::SceneQueue>()
        .add_observer(queue::note_spawned_scene)
        .add_observer(queue::queue_when_joint_is_kept)
        .add_observer(queue::queue_when_joint_gets_child)
        .add_observer(restore::restore_when_removed)
        .add_systems(
            PostUpdate,
            (
                take_over.chain().in_set(PrepareSystems::TakeOverScenes),
                restore::restore_unplayable_scenes.in_set(PrepareSystems::RestoreScenes),
                kept_joints::move_kept_joints.in_set(AttachSystems::SceneJoints),
            ),
        );
}
