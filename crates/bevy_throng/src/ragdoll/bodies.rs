//! The components that tie a character and its rigid bodies together.
//!
//! Each body starts at its bone's position, with no rotation. So its own space is the world as it was
//! at the start, moved to that bone, and its shapes and joints need no turning.

use std::time::Duration;

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::{BoneId, Capsule};

/// On each rigid body of a [`Ragdoll`](crate::Ragdoll). It leads from a collision to the character.
#[derive(Component, Clone, Copy, Debug)]
#[component(clone_behavior = Ignore)]
#[require(RagdollEntity)]
#[non_exhaustive]
pub struct RagdollBody {
    /// The character.
    pub character: Entity,
    /// The bone that the body starts at.
    pub bone: BoneId,
}

/// On a character while its [`Ragdoll`](crate::Ragdoll) is simulated. Its bodies are ordinary ones of
/// Avian's, to which a game can apply forces or add joints.
#[derive(Component, Debug, Default)]
#[component(clone_behavior = Ignore, on_discard = despawn_entities)]
pub struct RagdollBodies {
    /// The first is the hips' or the topmost. There are none if the ragdoll could not be made.
    pub(super) bodies: Vec<SegmentBody>,
    pub(super) riders: Vec<Rider>,
    pub(super) anchors: Vec<Anchor>,
    pub(super) joints: Vec<Entity>,
    /// The character's size in the world.
    pub(super) size: f32,
    /// The physics time at which it was first simulated.
    pub(super) started: Option<Duration>,
    /// The physics time since which no body has left its `resting_place`.
    pub(super) still_since: Option<Duration>,
}

#[derive(Debug)]
pub(super) struct SegmentBody {
    pub(super) entity: Entity,
    /// In the body's space.
    pub(super) capsules: Vec<Capsule>,
    pub(super) resting_place: Transform,
}

/// A bone that moves with a body.
#[derive(Debug)]
pub(super) struct Rider {
    pub(super) bone: BoneId,
    /// An index into [`RagdollBodies::bodies`].
    pub(super) body: usize,
    pub(super) body_from_bone: Affine3A,
}

/// A kinematic body that follows an animated bone, for a part of a character to hang from.
#[derive(Debug)]
pub(super) struct Anchor {
    pub(super) entity: Entity,
    pub(super) bone: BoneId,
    pub(super) bone_from_body: Affine3A,
    /// Where the bone wanted it in the last frame.
    pub(super) goal: Transform,
}

impl RagdollBodies {
    /// The body that a bone moves with, such as a [`Hit`](crate::Hit)'s.
    pub fn of_bone(&self, bone: BoneId) -> Option<Entity> {
        let rider = self.riders.iter().find(|rider| rider.bone == bone)?;
        Some(self.bodies[rider.body].entity)
    }

    /// Every body, from the hips outwards.
    pub fn iter(&self) -> impl Iterator<Item = Entity> {
        self.bodies.iter().map(|body| body.entity)
    }
}

fn despawn_entities(mut world: DeferredWorld, context: HookContext) {
    let Some(ragdoll) = world.get::<RagdollBodies>(context.entity) else {
        return;
    };
    // Avian expects a joint to go before its bodies do.
    let anchors = ragdoll.anchors.iter().map(|anchor| anchor.entity);
    let joints = ragdoll.joints.iter().copied();
    let entities: Vec<Entity> = joints.chain(ragdoll.iter()).chain(anchors).collect();
    for entity in entities {
        world.commands().entity(entity).try_despawn();
    }
}

/// On each body, anchor and joint of a ragdoll. It is neither saved nor cloned.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
#[require(MadeForRagdoll)]
pub(super) struct RagdollEntity;

/// On the same entities, but saved in scenes.
#[derive(Component, Clone, Default, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_throng"]
pub(super) struct MadeForRagdoll;

/// A ragdoll that is loaded from a scene makes its own bodies, so those that came with it are despawned.
pub(super) fn despawn_loaded_copies(
    copies: Query<Entity, (With<MadeForRagdoll>, Without<RagdollEntity>)>,
    mut commands: Commands,
) {
    for copy in &copies {
        commands.entity(copy).try_despawn();
    }
}
