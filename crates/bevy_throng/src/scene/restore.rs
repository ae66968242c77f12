//! Gives a scene back to Bevy, by undoing each change that its [`TakenOver`] lists.

use bevy::camera::visibility::VisibilityClass;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use throng_core::Trs;

use super::components::ThrongScene;
use super::error::SceneError;
use super::record::{DisabledInScene, EntityRecord, RemovedMesh, TakenOver};
use crate::character::{Animator, Character, LoadedModel};
use crate::mesh::HiddenParts;
use crate::playback::player::{DrivenByPlayers, PlayersFailed};
use crate::pose::to_transform;

pub(super) fn restore_when_removed(removed: On<Remove, ThrongScene>, mut commands: Commands) {
    let root = removed.entity;
    commands.queue(move |world: &mut World| restore_scene(world, root));
}

/// Restores the scenes whose players are playing something that the plugin cannot evaluate.
pub(super) fn restore_unplayable_scenes(world: &mut World) {
    let mut messages = world.resource_mut::<Messages<PlayersFailed>>();
    let failures: Vec<PlayersFailed> = messages.drain().collect();
    for failure in failures {
        SceneError::Player(failure.error).warn(&failure.file_name, world.resource());
        restore_scene(world, failure.character);
    }
}

/// Does nothing if `root` is gone, or its scene has not been taken over.
pub(super) fn restore_scene(world: &mut World, root: Entity) {
    let Ok(mut root) = world.get_entity_mut(root) else {
        return;
    };
    let Some(scene) = root.take::<TakenOver>() else {
        return;
    };
    let pose = last_pose(&root).unwrap_or_default();

    root.remove::<DrivenByPlayers>();
    for added in scene.added_to_root {
        added.remove_from(&mut root);
    }
    show_parts(&mut root, &scene.hidden_parts);
    root.remove::<Character>();

    for record in scene.entities {
        restore_entity(world, record, &pose);
    }
}

/// Takes parts out of the root's [`HiddenParts`], and removes that if they were all that it had.
fn show_parts(root: &mut EntityWorldMut, names: &[String]) {
    let Some(mut hidden) = root.get_mut::<HiddenParts>() else {
        return;
    };
    for name in names {
        hidden.show(name);
    }
    if !names.is_empty() && hidden.iter().next().is_none() {
        root.remove::<HiddenParts>();
    }
}

/// Each joint's local transform in the pose that was last drawn, without steering. `None` if the
/// character has not loaded.
fn last_pose(root: &EntityWorldMut) -> Option<Vec<Trs>> {
    let loaded = root.get::<LoadedModel>()?;
    let animator = root.get::<Animator>()?;
    let (model, program) = loaded.program(animator, default())?;
    let joint_count = model.rig().joints().len();
    Some(program.unsteered().locals(0..joint_count).collect())
}

/// Puts back what was taken from an entity. A joint also gets its transform in `pose`.
fn restore_entity(world: &mut World, record: EntityRecord, pose: &[Trs]) {
    let Ok(mut entity) = world.get_entity_mut(record.entity) else {
        return;
    };
    entity.remove::<DisabledInScene>();
    if record.is_disabled_by_plugin {
        entity.remove::<Disabled>();
    }
    if let Some(animated_by) = record.animated_by {
        entity.insert(animated_by);
    }
    if let Some(&local) = record.joint.and_then(|joint| pose.get(joint)) {
        entity.insert(to_transform(local));
    }
    if let Some(mesh) = record.mesh {
        restore_mesh(&mut entity, *mesh);
    }

    let Some(position) = record.detached_from else {
        return;
    };
    if let Ok(mut parent) = world.get_entity_mut(position.parent) {
        parent.insert_child(position.index, record.entity);
    } else {
        // The game has despawned the parent, which would have taken this entity with it.
        let _ = world.try_despawn(record.entity);
    }
}

fn restore_mesh(entity: &mut EntityWorldMut, removed: RemovedMesh) {
    // Adding a `Mesh3d` adds an entry to `VisibilityClass`, even if it has one, so that is emptied.
    // The renderer reads the material again only when a mesh comes into view, so it starts hidden.
    entity.insert((VisibilityClass::default(), ViewVisibility::HIDDEN));
    entity.insert(removed.mesh);
    if let Some(skin) = removed.skin {
        entity.insert(skin);
    }
}
