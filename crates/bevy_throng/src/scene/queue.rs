//! Notices which scenes are due to be taken over.
//!
//! A scene that has been taken over is queued again when it must keep other joints, or has a new
//! skeleton. It is then restored and taken over afresh.

use bevy::ecs::entity::{EntityHashMap, EntityIndexSet};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;

use super::components::{KeepJoint, ThrongScene};
use super::event_targets::{event_targets_of_graphs, has_event_targets};
use super::record::{DisabledInScene, TakenOver};
use crate::asset::CharacterAsset;
use crate::character::Character;
use crate::playback::player::DrivenByPlayers;

/// Scenes, by their root entities. It is emptied on each frame, and those that must wait are put
/// back.
#[derive(Resource, Default)]
pub(super) struct SceneQueue {
    /// The scenes to take over as soon as they can be.
    pub(super) roots: EntityIndexSet,
    /// The scenes that Bevy has spawned in this frame, with or without a [`ThrongScene`]. They wait
    /// a frame, so that the game gets one `Update` with the whole scene.
    pub(super) just_spawned: EntityIndexSet,
    /// The assets that scenes are waiting for. Holding the handles keeps them loading.
    pub(super) files: EntityHashMap<Handle<CharacterAsset>>,
}

pub(super) fn note_spawned_scene(ready: On<WorldInstanceReady>, mut queue: ResMut<SceneQueue>) {
    queue.just_spawned.insert(ready.entity);
}

/// Queues the scenes whose [`ThrongScene`] is new or changed, and those that Bevy has just spawned.
pub(super) fn queue_new_and_changed_scenes(
    queue: ResMut<SceneQueue>,
    changed_scenes: Query<Entity, Changed<ThrongScene>>,
    scenes: Query<Entity, With<ThrongScene>>,
) {
    let queue = queue.into_inner();
    queue.roots.extend(&changed_scenes);
    queue
        .roots
        .extend(scenes.iter_many(queue.just_spawned.iter()));
}

/// Tells whether any clip or graph has changed, or any player has been given another graph.
#[derive(SystemParam)]
pub(super) struct AnimationChanges<'w, 's> {
    clip_events: MessageReader<'w, 's, AssetEvent<AnimationClip>>,
    graph_events: MessageReader<'w, 's, AssetEvent<AnimationGraph>>,
    changed_handles: Query<'w, 's, (), Changed<AnimationGraphHandle>>,
}

impl AnimationChanges<'_, '_> {
    /// Reads all the events, so that none is counted again in the next frame.
    fn any(&mut self) -> bool {
        let event_count = self.clip_events.read().count() + self.graph_events.read().count();
        event_count > 0 || !self.changed_handles.is_empty()
    }
}

/// Queues the scenes whose clips' events have other targets than they had at the take-over, because
/// a new event may be aimed at a joint that has been disabled.
pub(super) fn queue_scenes_with_new_event_targets(
    mut queue: ResMut<SceneQueue>,
    mut changes: AnimationChanges,
    scenes: Query<(Entity, &TakenOver, &DrivenByPlayers)>,
    graph_handles: Query<&AnimationGraphHandle>,
    graphs: Res<Assets<AnimationGraph>>,
    clips: Res<Assets<AnimationClip>>,
) {
    if !changes.any() {
        return;
    }
    // Most games aim no event at a joint, and they are spared the pass over every scene.
    if !clips.iter().any(|(_, clip)| has_event_targets(clip)) {
        return;
    }
    for (root, scene, driven_by) in &scenes {
        let players = driven_by.0.iter().map(|player| player.entity);
        let targets = event_targets_of_graphs(graph_handles.iter_many(players), &graphs, &clips);
        if targets != scene.event_targets {
            queue.roots.insert(root);
        }
    }
}

/// Queues the scenes whose [`CharacterAsset`] has changed. At a hot reload Bevy respawns a scene
/// before that asset has been imported again, so its entities were matched to the old skeleton.
pub(super) fn queue_scenes_with_reloaded_files(
    mut queue: ResMut<SceneQueue>,
    mut events: MessageReader<AssetEvent<CharacterAsset>>,
    scenes: Query<(Entity, &Character), With<TakenOver>>,
) {
    for event in events.read() {
        let AssetEvent::Modified { id } = *event else {
            continue;
        };
        for (root, character) in &scenes {
            if character.0.id() == id {
                queue.roots.insert(root);
            }
        }
    }
}

/// Queues the scene of a disabled joint, when the game turns out to need that joint.
#[derive(SystemParam)]
pub(super) struct DisabledJoints<'w, 's> {
    disabled: Query<'w, 's, &'static DisabledInScene, Allow<Disabled>>,
    queue: ResMut<'w, SceneQueue>,
}

impl DisabledJoints<'_, '_> {
    /// Does nothing unless taking over a scene has disabled `entity`.
    fn queue_scene_of(&mut self, entity: Entity) {
        if let Ok(disabled) = self.disabled.get(entity) {
            self.queue.roots.insert(disabled.root);
        }
    }
}

pub(super) fn queue_when_joint_is_kept(added: On<Add, KeepJoint>, mut joints: DisabledJoints) {
    joints.queue_scene_of(added.entity);
}

pub(super) fn queue_when_joint_gets_child(
    inserted: On<Insert, ChildOf>,
    children: Query<&ChildOf>,
    mut joints: DisabledJoints,
) {
    if let Ok(child_of) = children.get(inserted.entity) {
        joints.queue_scene_of(child_of.parent());
    }
}
