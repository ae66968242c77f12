//! Carries out a [`TakeOverPlan`]: leaves Bevy no work to do for a scene's joints and meshes, and
//! makes its root a character. Every change is noted in the root's [`TakenOver`], to be undone.

use bevy::animation::AnimatedBy;
use bevy::ecs::entity_disabling::Disabled;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;

use super::plan::{RootComponents, SceneEntity, TakeOverPlan};
use super::record::{
    AddedComponent, ChildPosition, DisabledInScene, EntityRecord, KeptJoint, RemovedMesh, TakenOver,
};
use crate::asset::CharacterAsset;
use crate::character::Character;
use crate::mesh::HiddenParts;

pub(super) fn apply_plan(
    world: &mut World,
    root: Entity,
    file: Handle<CharacterAsset>,
    plan: TakeOverPlan,
) {
    // Detaching an entity moves its later siblings up, so all positions are read first.
    let positions: Vec<Option<ChildPosition>> = plan
        .entities
        .iter()
        .map(|entity| position_to_detach_from(world, entity, &plan.entities))
        .collect();

    let mut records = Vec::with_capacity(plan.entities.len());
    for (entity, detach_from) in plan.entities.iter().zip(positions) {
        records.push(strip_entity(world, root, entity, detach_from));
    }

    let mut root = world.entity_mut(root);
    let hidden_parts = hide_parts(&mut root, &plan.root_components.hidden_parts);
    let added_to_root = add_root_components(&mut root, plan.root_components);
    let taken_over = TakenOver {
        kept_joints: kept_joints(&plan.entities),
        event_targets: plan.event_targets,
        entities: records,
        hidden_parts,
        added_to_root,
    };
    root.insert((Character(file), plan.players, taken_over));
}

/// Where an entity is under its parent, if it is the top of a branch that is to be disabled. The
/// rest of the branch leaves the scene's hierarchy with it.
fn position_to_detach_from(
    world: &World,
    scene_entity: &SceneEntity,
    entities: &[SceneEntity],
) -> Option<ChildPosition> {
    let parent_stays = scene_entity
        .parent
        .is_none_or(|parent| entities[parent].is_kept);
    if scene_entity.is_kept || !parent_stays {
        return None;
    }
    let entity = scene_entity.entity;
    let parent = world.get::<ChildOf>(entity)?.parent();
    let siblings = world.get::<Children>(parent)?;
    let index = siblings.iter().position(|sibling| sibling == entity)?;
    Some(ChildPosition { parent, index })
}

/// Stops Bevy from animating and drawing an entity, and disables it unless it is kept.
fn strip_entity(
    world: &mut World,
    root: Entity,
    scene_entity: &SceneEntity,
    detach_from: Option<ChildPosition>,
) -> EntityRecord {
    let mut entity = world.entity_mut(scene_entity.entity);

    // Bevy fires an event only while it animates the event's target.
    let animated_by = if scene_entity.is_event_target {
        None
    } else {
        entity.take::<AnimatedBy>()
    };
    let mesh = take_mesh(&mut entity);
    if detach_from.is_some() {
        entity.remove::<ChildOf>();
    }
    let was_disabled = entity.contains::<Disabled>();
    if !scene_entity.is_kept {
        entity.insert((DisabledInScene { root }, Disabled));
    }

    EntityRecord {
        entity: scene_entity.entity,
        joint: scene_entity.joint,
        animated_by,
        is_disabled_by_plugin: !scene_entity.is_kept && !was_disabled,
        detached_from: detach_from,
        mesh,
    }
}

/// The renderer forgets a mesh when these components go. It would not notice `Disabled` alone.
fn take_mesh(entity: &mut EntityWorldMut) -> Option<Box<RemovedMesh>> {
    let mesh = entity.take::<Mesh3d>()?;
    let skin = entity.take::<SkinnedMesh>();
    Some(Box::new(RemovedMesh { mesh, skin }))
}

/// Adds parts to the root's [`HiddenParts`], and returns those that it did not have already.
fn hide_parts(root: &mut EntityWorldMut, names: &[String]) -> Vec<String> {
    if names.is_empty() {
        return Vec::new();
    }
    let mut hidden = root.take::<HiddenParts>().unwrap_or_default();
    let mut added = names.to_vec();
    added.retain(|name| !hidden.contains(name));
    for name in &added {
        hidden.hide(name);
    }
    root.insert(hidden);
    added
}

/// Gives the root each of `root_components` that it lacks, and returns those.
fn add_root_components(
    root: &mut EntityWorldMut,
    root_components: RootComponents,
) -> Vec<AddedComponent> {
    let mut added = Vec::new();
    add_if_missing(root, root_components.materials, &mut added);
    add_if_missing(root, root_components.render_layers, &mut added);
    add_if_missing(root, root_components.not_shadow_caster, &mut added);
    add_if_missing(root, root_components.not_shadow_receiver, &mut added);
    added
}

fn add_if_missing<C: Component>(
    root: &mut EntityWorldMut,
    component: Option<C>,
    added: &mut Vec<AddedComponent>,
) {
    if let Some(component) = component
        && !root.contains::<C>()
    {
        root.insert(component);
        added.push(AddedComponent::on::<C>(root));
    }
}

fn kept_joints(entities: &[SceneEntity]) -> Vec<KeptJoint> {
    let mut kept = Vec::new();
    for scene_entity in entities {
        if scene_entity.is_kept
            && let Some(joint) = scene_entity.joint
        {
            let entity = scene_entity.entity;
            kept.push(KeptJoint { entity, joint });
        }
    }
    kept
}
