//! Puts a scene's joints and meshes where Bevy does no work for them, and brings them back.

use std::collections::BTreeSet;

use bevy::animation::{AnimatedBy, AnimationTargetId};
use bevy::camera::visibility::VisibilityClass;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use smallvec::SmallVec;

use super::survey::{Looks, Survey};
use crate::animator::Animator;
use crate::asset::CharacterAsset;
use crate::character::Character;
use crate::loading::Loaded;

/// On the root of a scene that the plugin animates: all that it takes to undo that.
#[derive(Component)]
#[component(clone_behavior = Ignore, on_despawn = despawn_parked)]
pub(super) struct TakenOver {
    /// Each player, and if there are several, the joint that it animates from.
    pub(super) players: SmallVec<[(Entity, Option<usize>); 1]>,
    /// Joints that stay in place, each with its index in the rig.
    pub(super) kept: Vec<(Entity, usize)>,
    pub(super) event_targets: BTreeSet<AnimationTargetId>,
    members: Vec<Changes>,
    /// Each takes one component that was added off the root.
    removers: Vec<fn(&mut EntityWorldMut)>,
}

/// On a disabled entity: the root of its scene.
#[derive(Component)]
pub(super) struct Parked(pub(super) Entity);

/// What was taken from one entity.
struct Changes {
    entity: Entity,
    joint: Option<usize>,
    animated_by: Option<AnimatedBy>,
    /// With its place among that parent's children.
    parent: Option<(Entity, usize)>,
    mesh: Option<Box<(Mesh3d, Option<SkinnedMesh>)>>,
}

pub(super) fn park(world: &mut World, root: Entity, file: Handle<CharacterAsset>, survey: Survey) {
    let Survey {
        members,
        players,
        event_targets,
        looks,
    } = survey;
    let place_in_parent = |entity| {
        let parent = world.get::<ChildOf>(entity)?.parent();
        Some((
            parent,
            world
                .get::<Children>(parent)?
                .iter()
                .position(|child| child == entity)?,
        ))
    };
    let is_top = |member: &super::survey::Member| {
        !member.is_needed && member.parent.is_none_or(|parent| members[parent].is_needed)
    };
    let parents: Vec<_> = members
        .iter()
        .map(|member| {
            is_top(member)
                .then(|| place_in_parent(member.entity))
                .flatten()
        })
        .collect();
    let changes = members.iter().zip(parents).map(|(member, parent)| {
        let mut entity = world.entity_mut(member.entity);
        // Bevy fires an event only while it animates the event's target.
        let animated_by = if member.has_events {
            None
        } else {
            entity.take()
        };
        // Without these two, the renderer forgets the mesh. It would not notice `Disabled` alone.
        let mesh = entity.take().map(|mesh| Box::new((mesh, entity.take())));
        if parent.is_some() {
            entity.remove::<ChildOf>();
        }
        if !member.is_needed {
            entity.insert((Parked(root), Disabled));
        }
        Changes {
            entity: member.entity,
            joint: member.joint,
            animated_by,
            parent,
            mesh,
        }
    });
    let changes = changes.collect();

    let (mut entity, mut removers) = (world.entity_mut(root), Vec::new());
    let Looks {
        hidden,
        materials,
        layers,
        not_caster,
        not_receiver,
    } = looks;
    lend(&mut entity, hidden, &mut removers);
    lend(&mut entity, materials, &mut removers);
    lend(&mut entity, layers, &mut removers);
    lend(&mut entity, not_caster, &mut removers);
    lend(&mut entity, not_receiver, &mut removers);
    let kept = members
        .iter()
        .filter(|member| member.is_needed)
        .filter_map(|member| Some((member.entity, member.joint?)))
        .collect();
    entity.insert((
        Character(file),
        TakenOver {
            players,
            kept,
            event_targets,
            members: changes,
            removers,
        },
    ));
}

/// Adds a component that the root lacks, until the scene is restored.
fn lend<C: Component>(
    root: &mut EntityWorldMut,
    component: Option<C>,
    removers: &mut Vec<fn(&mut EntityWorldMut)>,
) {
    if let Some(component) = component.filter(|_| !root.contains::<C>()) {
        root.insert(component);
        removers.push(|root| _ = root.remove::<C>());
    }
}

/// Does nothing to a scene that has not been taken over.
pub(super) fn restore(world: &mut World, root: Entity) {
    let Some(mut entity) = world
        .get_entity_mut(root)
        .ok()
        .filter(EntityWorldMut::contains::<TakenOver>)
    else {
        return;
    };
    // The joints come back in the pose that was last drawn.
    let program = entity
        .get::<Loaded>()
        .zip(entity.get::<Animator>())
        .and_then(|(loaded, animator)| loaded.program(animator, default()));
    let locals: Vec<_> = program
        .map(|(model, program)| {
            program
                .unsteered()
                .locals(0..model.rig().joints().len())
                .collect()
        })
        .unwrap_or_default();
    let Some(scene) = entity.take::<TakenOver>() else {
        return;
    };
    scene.removers.iter().for_each(|remove| remove(&mut entity));
    entity.remove::<Character>();

    for Changes {
        entity: id,
        joint,
        animated_by,
        parent,
        mesh,
    } in scene.members
    {
        let Ok(mut entity) = world.get_entity_mut(id) else {
            continue;
        };
        entity.remove::<(Parked, Disabled)>();
        animated_by
            .into_iter()
            .for_each(|animated_by| _ = entity.insert(animated_by));
        joint
            .and_then(|joint| locals.get(joint))
            .into_iter()
            .for_each(|&local| _ = entity.insert(crate::bones::to_transform(local)));
        if let Some((mesh, skin)) = mesh.map(|mesh| *mesh) {
            // Adding a mesh lists it for drawing, whether or not it is listed already.
            // The renderer reads the material again only when the mesh comes into view.
            entity
                .insert((VisibilityClass::default(), ViewVisibility::HIDDEN))
                .insert(mesh);
            skin.into_iter().for_each(|skin| _ = entity.insert(skin));
        }
        match parent.map(|(parent, place)| (world.get_entity_mut(parent), place)) {
            Some((Ok(mut parent), place)) => _ = parent.insert_child(place, id),
            Some((Err(_), _)) => _ = world.try_despawn(id),
            None => {}
        }
    }
}

fn despawn_parked(mut world: DeferredWorld, context: HookContext) {
    let members = world
        .get::<TakenOver>(context.entity)
        .into_iter()
        .flat_map(|scene| &scene.members);
    let tops: Vec<_> = members
        .filter(|member| member.parent.is_some())
        .map(|member| member.entity)
        .collect();
    let mut commands = world.commands();
    tops.into_iter()
        .for_each(|top| commands.entity(top).try_despawn());
}
