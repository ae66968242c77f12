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
            _ => match request_file(world, self.root)? {
                Some(file) => file,
                None => {
                    world.resource_mut::<SceneQueue>().roots.insert(self.root);
                    return Ok(());
                }
            },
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

/// Asks for the root's scene as a [`CharacterAsset`]. Returns `None` until Bevy has loaded the scene,
/// since only that shows which way round Bevy's settings for the file have turned it.
fn request_file(
    world: &mut World,
    root: Entity,
) -> Result<Option<Handle<CharacterAsset>>, SceneError> {
    let root_scene = world
        .get::<WorldAssetRoot>(root)
        .ok_or(SceneError::NotFromGltf)?;
    let source = root_scene.0.clone();
    let scene_index = index_of_scene(&source).ok_or(SceneError::NotFromGltf)?;
    let server = world.resource::<AssetServer>();
    if let LoadState::Failed(error) = server.load_state(&source) {
        return Err(SceneError::Load(error));
    }
    let Some(scene) = world.resource::<Assets<WorldAsset>>().get(&source) else {
        return Ok(None);
    };

    let settings = CharacterLoaderSettings {
        scene: SceneChoice::Index(scene_index),
        face_negative_z: Some(top_transform(scene) != Transform::IDENTITY),
        ..default()
    };
    let mut characters = world.resource_mut::<GltfCharacters>();
    Ok(Some(characters.get_from_source(source.untyped(), settings)))
}

/// The number in a path like `Knight.glb#Scene0`.
fn index_of_scene(scene: &Handle<WorldAsset>) -> Option<usize> {
    let label = scene.path()?.label()?;
    label.strip_prefix("Scene")?.parse().ok()
}

/// The transform of the entity that Bevy's loader puts at the top of a scene, which is a half turn
/// under `convert_coordinates`.
fn top_transform(scene: &WorldAsset) -> Transform {
    let tops = scene
        .world
        .try_query_filtered::<&Transform, Without<ChildOf>>();
    let top = tops.and_then(|mut tops| tops.iter(&scene.world).next().copied());
    top.unwrap_or_default()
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
