//! Lists the entities that Bevy spawned for a scene, matches them to the joints of the skeleton,
//! and decides which are kept: left enabled and in the hierarchy, because the game needs them.

use std::collections::BTreeSet;

use bevy::animation::AnimationTargetId;
use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;
use bevy::world_serialization::{WorldInstance, WorldInstanceSpawner};

use crate::asset::CharacterData;
use crate::playback::player::entity_name;
use crate::pose::to_transform;
use crate::scene::components::{KeepJoint, ThrongScene};
use crate::scene::error::SceneError;

/// An entity that Bevy spawned for the scene, and that is still under its root.
pub(in crate::scene) struct SceneEntity {
    pub(in crate::scene) entity: Entity,
    /// Its parent's index in the list, which is less than its own. `None` for a child of the root.
    pub(in crate::scene) parent: Option<usize>,
    /// Its index in the skeleton, if it is a joint.
    pub(in crate::scene) joint: Option<usize>,
    /// It stays enabled and in the hierarchy, as all its ancestors do.
    pub(in crate::scene) is_kept: bool,
    /// An event of one of the scene's clips is aimed at it.
    pub(in crate::scene) is_event_target: bool,
    /// It has a child that is not part of the scene.
    has_added_child: bool,
}

/// The scene's entities in depth-first order. None is marked as kept yet.
pub(super) fn list_entities(world: &World, root: Entity, data: &CharacterData) -> Vec<SceneEntity> {
    struct Visit {
        entity: Entity,
        parent: Option<usize>,
    }

    let spawned = spawned_entities(world, root);
    // The children go on the stack last first, so that they come off it in order.
    let push_children = |stack: &mut Vec<Visit>, children: &[Entity], parent| {
        for &entity in children.iter().rev() {
            if spawned.contains(&entity) {
                stack.push(Visit { entity, parent });
            }
        }
    };

    let mut matcher = JointMatcher::new(data);
    let mut entities: Vec<SceneEntity> = Vec::new();
    let mut stack = Vec::new();
    push_children(&mut stack, children_of(world, root), None);
    while let Some(Visit { entity, parent }) = stack.pop() {
        // Bevy adds an entity at the top of the scene and one for each primitive of a mesh. Those
        // are not nodes of the file, so they cannot be joints.
        let mut joint = None;
        if let Some(parent) = parent
            && !world.entity(entity).contains::<Mesh3d>()
            && let Some(name) = world.get::<Name>(entity)
        {
            joint = matcher.take_match(name, entities[parent].joint);
        }

        let children = children_of(world, entity);
        push_children(&mut stack, children, Some(entities.len()));
        entities.push(SceneEntity {
            entity,
            parent,
            joint,
            is_kept: false,
            is_event_target: false,
            has_added_child: children.iter().any(|child| !spawned.contains(child)),
        });
    }
    entities
}

/// Every entity that Bevy spawned for the scene, wherever it is now.
fn spawned_entities(world: &World, root: Entity) -> EntityHashSet {
    let Some(instance) = world.get::<WorldInstance>(root) else {
        return EntityHashSet::new();
    };
    let spawner = world.resource::<WorldInstanceSpawner>();
    spawner.iter_instance_entities(**instance).collect()
}

fn children_of(world: &World, entity: Entity) -> &[Entity] {
    match world.get::<Children>(entity) {
        Some(children) => children,
        None => &[],
    }
}

/// Finds an entity's joint by its name and its parent. Each joint is given out once, so siblings
/// with the same name are matched in order.
struct JointMatcher<'a> {
    data: &'a CharacterData,
    /// The joints that are nodes of the file, and have no entity yet.
    unmatched: Vec<usize>,
}

impl<'a> JointMatcher<'a> {
    fn new(data: &'a CharacterData) -> Self {
        let joint_count = data.model.rig().joints().len();
        let unmatched = (0..joint_count)
            .filter(|&joint| data.nodes[joint].is_some())
            .collect();
        Self { data, unmatched }
    }

    /// `parent_joint` is the joint of the entity's parent, if that has one.
    fn take_match(&mut self, name: &str, parent_joint: Option<usize>) -> Option<usize> {
        let index = self.unmatched.iter().position(|&joint| {
            self.parent_in_file(joint) == parent_joint
                && entity_name(self.data, joint).as_deref() == Some(name)
        })?;
        Some(self.unmatched.remove(index))
    }

    /// A joint's parent, unless the importer added that, in which case it has no entity.
    fn parent_in_file(&self, joint: usize) -> Option<usize> {
        let parent = self.data.model.rig().joints()[joint].parent;
        parent.filter(|&parent| self.data.nodes[parent].is_some())
    }
}

/// Fails if the game has moved the entity at the top of the scene. That is not a node of the file, so
/// the character could not follow it.
pub(super) fn check_top_not_moved(
    world: &World,
    entities: &[SceneEntity],
    data: &CharacterData,
) -> Result<(), SceneError> {
    let expected = match data.nodes.first() {
        // A first joint with no node is the half turn that the importer has added.
        Some(None) => to_transform(data.model.rig().joints()[0].rest),
        _ => Transform::IDENTITY,
    };
    let top = entities
        .first()
        .and_then(|top| world.get::<Transform>(top.entity));
    if top.is_some_and(|&top| top != expected) {
        return Err(SceneError::MovedTop);
    }
    Ok(())
}

/// Sets `is_kept` and `is_event_target`. Fails if the [`ThrongScene`] names a node that is not
/// there.
pub(super) fn mark_kept(
    world: &World,
    root: Entity,
    event_targets: &BTreeSet<AnimationTargetId>,
    entities: &mut [SceneEntity],
) -> Result<(), SceneError> {
    if let Some(scene) = world.get::<ThrongScene>(root) {
        for name in &scene.kept {
            keep_by_name(world, name, entities)?;
        }
    }

    // Children are visited before their parents, so that keeping an entity keeps all its ancestors.
    for index in (0..entities.len()).rev() {
        let scene_entity = &mut entities[index];
        let entity = world.entity(scene_entity.entity);
        let target = entity.get::<AnimationTargetId>();
        scene_entity.is_event_target = target.is_some_and(|target| event_targets.contains(target));
        scene_entity.is_kept |= scene_entity.is_event_target
            || scene_entity.has_added_child
            || has_component_to_keep(entity);

        if scene_entity.is_kept
            && let Some(parent) = scene_entity.parent
        {
            entities[parent].is_kept = true;
        }
    }
    Ok(())
}

/// Keeps every entity with this name.
fn keep_by_name(world: &World, name: &str, entities: &mut [SceneEntity]) -> Result<(), SceneError> {
    let mut is_found = false;
    for scene_entity in entities {
        if world.get::<Name>(scene_entity.entity).map(Name::as_str) == Some(name) {
            scene_entity.is_kept = true;
            is_found = true;
        }
    }
    if !is_found {
        return Err(SceneError::UnknownKeptNode {
            node_name: name.to_owned(),
        });
    }
    Ok(())
}

/// Whether the game has marked the entity, or it does something that a character cannot do for it.
fn has_component_to_keep(entity: EntityRef) -> bool {
    entity.contains::<KeepJoint>()
        || entity.contains::<AnimationPlayer>()
        || entity.contains::<Camera>()
        || entity.contains::<PointLight>()
        || entity.contains::<SpotLight>()
        || entity.contains::<DirectionalLight>()
}
