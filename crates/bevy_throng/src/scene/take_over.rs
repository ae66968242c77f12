//! Works through the [`SceneQueue`]. Each scene is taken over, put back in the queue to wait for
//! its file or its entities, or left with Bevy with a warning.

use std::mem;

use bevy::asset::LoadState;
use bevy::prelude::*;
use bevy::world_serialization::{WorldInstance, WorldInstanceSpawner};
use throng_gltf::SceneChoice;

use super::apply::apply_plan;
use super::components::ThrongScene;
use super::error::SceneError;
use super::plan::TakeOverPlan;
use super::queue::SceneQueue;
use super::restore::restore_scene;
use crate::asset::{CharacterAsset, CharacterLoaderSettings, GltfCharacters};
use crate::character::Character;

pub(super) fn take_over_queued_scenes(world: &mut World) {
    let mut queue = mem::take(&mut *world.resource_mut::<SceneQueue>());
    for root in queue.roots {
        if world.get::<ThrongScene>(root).is_none() {
            continue;
        }
        let awaited_file = queue.files.remove(&root);
        let scene = QueuedScene {
            root,
            is_just_spawned: queue.just_spawned.contains(&root),
            previous_file: awaited_file.or_else(|| character_file(world, root)),
        };

        // A plan is always made from the scene as Bevy would have it.
        restore_scene(world, root);
        if let Err(error) = scene.take_over_or_wait(world) {
            error.warn(&file_name(world, root), world.resource());
        }
    }
}

struct QueuedScene {
    root: Entity,
    /// Bevy has spawned the scene, or respawned it, in this frame.
    is_just_spawned: bool,
    /// The asset that the scene was waiting for, or had been taken over with. The handle keeps it
    /// loaded, so that a respawned scene of the same file is not imported again.
    previous_file: Option<Handle<CharacterAsset>>,
}

impl QueuedScene {
    fn take_over_or_wait(&self, world: &mut World) -> Result<(), SceneError> {
        let file = match &self.previous_file {
            // A scene that has just been spawned may be of another file than the one before it.
            Some(file) if !self.is_just_spawned => file.clone(),
            _ => request_file(world, self.root).ok_or(SceneError::NotFromGltf)?,
        };
        if let LoadState::Failed(error) = world.resource::<AssetServer>().load_state(&file) {
            return Err(SceneError::Load(error));
        }

        let are_entities_ready = !self.is_just_spawned && is_spawned(world, self.root);
        let assets = world.resource::<Assets<CharacterAsset>>();
        if are_entities_ready && let Some(asset) = assets.get(&file) {
            let plan = TakeOverPlan::new(world, self.root, &asset.0)?;
            apply_plan(world, self.root, file, plan);
        } else {
            let mut queue = world.resource_mut::<SceneQueue>();
            queue.roots.insert(self.root);
            queue.files.insert(self.root, file);
        }
        Ok(())
    }
}

fn character_file(world: &World, root: Entity) -> Option<Handle<CharacterAsset>> {
    let character = world.get::<Character>(root)?;
    Some(character.0.clone())
}

/// Asks for the root's scene as a [`CharacterAsset`]. `None` unless the root has a scene with a
/// path like `Knight.glb#Scene0`.
fn request_file(world: &mut World, root: Entity) -> Option<Handle<CharacterAsset>> {
    let source = world.get::<WorldAssetRoot>(root)?.0.clone();
    let label = source.path()?.label()?;
    let scene_index = label.strip_prefix("Scene")?.parse().ok()?;
    let settings = CharacterLoaderSettings {
        scene: SceneChoice::Index(scene_index),
        ..default()
    };
    let mut characters = world.resource_mut::<GltfCharacters>();
    Some(characters.get_from_source(source.untyped(), settings))
}

/// Whether Bevy has spawned the scene's entities.
fn is_spawned(world: &World, root: Entity) -> bool {
    let Some(instance) = world.get::<WorldInstance>(root) else {
        return false;
    };
    let spawner = world.resource::<WorldInstanceSpawner>();
    spawner.instance_is_ready(**instance)
}

/// What a warning calls the scene: its file, or its root entity if it has none.
fn file_name(world: &World, root: Entity) -> String {
    let scene = world.get::<WorldAssetRoot>(root);
    match scene.and_then(|scene| scene.0.path()) {
        Some(path) => path.without_label().to_string(),
        None => root.to_string(),
    }
}
