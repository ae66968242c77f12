//! The record of what taking over a scene has changed, which is all that restoring it needs.

use std::collections::BTreeSet;

use bevy::animation::{AnimatedBy, AnimationTargetId};
use bevy::ecs::change_detection::Tick;
use bevy::ecs::component::ComponentId;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;

/// On the root of a scene, for as long as the plugin animates it.
#[derive(Component)]
#[component(clone_behavior = Ignore, on_despawn = despawn_detached_entities)]
pub(super) struct TakenOver {
    /// The joints that stay enabled and in the hierarchy.
    pub(super) kept_joints: Vec<KeptJoint>,
    /// What the events of the scene's clips were aimed at when it was taken over.
    pub(super) event_targets: BTreeSet<AnimationTargetId>,
    /// One for each of the scene's entities, with parents first and siblings in order.
    pub(super) entities: Vec<EntityRecord>,
    /// One for each component that the root was given in place of those on the scene's meshes.
    pub(super) added_to_root: Vec<AddedComponent>,
    /// The names that were added to the root's `HiddenParts`.
    pub(super) hidden_parts: Vec<String>,
}

/// A component that the root was given.
pub(super) struct AddedComponent {
    id: Option<ComponentId>,
    /// When that was. It tells whether the game has since made the component its own.
    tick: Option<Tick>,
}

impl AddedComponent {
    /// Notes the `C` that `root` has just been given.
    pub(super) fn on<C: Component>(root: &EntityWorldMut) -> Self {
        Self {
            id: root.world().component_id::<C>(),
            tick: root.get_change_ticks::<C>().map(|ticks| ticks.changed),
        }
    }

    /// Takes it off again, unless the game has changed or replaced it.
    pub(super) fn remove_from(&self, root: &mut EntityWorldMut) {
        if let Some(id) = self.id
            && root.get_change_ticks_by_id(id).map(|ticks| ticks.changed) == self.tick
        {
            root.remove_by_id(id);
        }
    }
}

pub(super) struct KeptJoint {
    pub(super) entity: Entity,
    /// Its index in the skeleton.
    pub(super) joint: usize,
}

/// What was taken from one entity of the scene.
pub(super) struct EntityRecord {
    pub(super) entity: Entity,
    /// Its index in the skeleton, if it is a joint.
    pub(super) joint: Option<usize>,
    pub(super) animated_by: Option<AnimatedBy>,
    /// False if it is kept, and if the game had disabled it already.
    pub(super) is_disabled_by_plugin: bool,
    /// `None` if it still has its parent. Only the top of a disabled branch is detached.
    pub(super) detached_from: Option<ChildPosition>,
    /// Boxed because most entities have none.
    pub(super) mesh: Option<Box<RemovedMesh>>,
}

/// Where an entity is in the hierarchy.
#[derive(Clone, Copy)]
pub(super) struct ChildPosition {
    pub(super) parent: Entity,
    /// Its index in the parent's `Children`.
    pub(super) index: usize,
}

pub(super) struct RemovedMesh {
    pub(super) mesh: Mesh3d,
    pub(super) skin: Option<SkinnedMesh>,
}

/// On each entity that taking over a scene has disabled.
#[derive(Component)]
pub(super) struct DisabledInScene {
    pub(super) root: Entity,
}

/// Bevy despawns the root's descendants with it, but the detached entities are not among those.
fn despawn_detached_entities(mut world: DeferredWorld, context: HookContext) {
    let Some(scene) = world.get::<TakenOver>(context.entity) else {
        return;
    };
    let detached: Vec<Entity> = scene
        .entities
        .iter()
        .filter(|record| record.detached_from.is_some())
        .map(|record| record.entity)
        .collect();
    let mut commands = world.commands();
    for entity in detached {
        commands.entity(entity).try_despawn();
    }
}
