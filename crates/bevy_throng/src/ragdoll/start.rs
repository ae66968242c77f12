//! Finds the characters whose ragdolls have yet to start, and gathers what their bodies are built from.

use avian3d::prelude::{LinearVelocity, Physics, RigidBody};
use bevy::ecs::query::QueryData;
use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::{AnimationError, Capsule, Model, Quantity, RootMotion};

use super::bodies::RagdollBodies;
use super::build::Blueprint;
use super::component::Ragdoll;
use super::handover::{Handover, MAX_SIZES_PER_SECOND};
use super::rest::RagdollAtRest;
use crate::character::{Animator, CharacterEvents, LoadedModel};
use crate::hit::Body;
use crate::pose::SpringMotion;

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Falling {
    entity: Entity,
    ragdoll: &'static Ragdoll,
    body: Body,
    animator: &'static mut Animator,
    springs: Option<&'static SpringMotion>,
    /// Transforms have yet to propagate, so this is where it was before the game last moved it.
    last_place: Ref<'static, GlobalTransform>,
    has_bodies: Has<RagdollBodies>,
}

/// A ragdoll also starts again when its character gets another model or outfit.
type MustStart = (
    Without<RagdollAtRest>,
    Or<(Without<RagdollBodies>, Changed<LoadedModel>)>,
);

pub(super) fn start_ragdolls(
    mut characters: Query<Falling, MustStart>,
    places: TransformHelper,
    rigid_bodies: Query<(Entity, &LinearVelocity), With<RigidBody>>,
    parents: Query<&ChildOf>,
    physics: Option<Res<Time<Physics>>>,
    time: Res<Time>,
    mut events: CharacterEvents,
) {
    for mut character in &mut characters {
        if physics.is_none() {
            events
                .log
                .warn("A `Ragdoll` does nothing, because the app lacks Avian's `PhysicsPlugins`.");
            return;
        }
        let Some(model) = character
            .body
            .loaded
            .played_model(&character.animator)
            .cloned()
        else {
            continue;
        };
        let Ok(place) = places.compute_global_transform(character.entity) else {
            continue;
        };
        let Some(handover) = Handover::new(&character.animator, place.affine()) else {
            continue;
        };

        // A game's character controller is a rigid body on the character, or on an ancestor.
        let lineage =
            std::iter::once(character.entity).chain(parents.iter_ancestors(character.entity));
        let controller = rigid_bodies.iter_many(lineage).next();
        let velocity = match (character.ragdoll.velocity, controller) {
            (Some(given), _) => given,
            (None, Some((_, velocity))) => velocity.0,
            (None, None) => {
                character.guess_velocity(&place.affine(), handover.size, time.delta_secs())
            }
        };

        let blueprint = character.top_joint(&model).map(|top| Blueprint {
            character: character.entity,
            ragdoll: character.ragdoll,
            model: &model,
            handover: &handover,
            top,
            shapes: character.shapes(&model),
            velocity,
            controller: controller.map(|(entity, _)| entity),
            is_struck: !character.has_bodies,
        });
        let bodies = match blueprint {
            Ok(blueprint) => blueprint.spawn(&mut events),
            Err(error) => {
                events.refuse(character.entity, error);
                RagdollBodies::default()
            }
        };
        if character.ragdoll.is_whole_body() && !bodies.bodies.is_empty() {
            character.animator.pause();
        }
        events.commands.entity(character.entity).try_insert(bodies);
    }
}

impl FallingItem<'_, '_> {
    /// `None` for the whole body. This also checks the ragdoll's numbers.
    fn top_joint(&self, model: &Model) -> Result<Option<usize>, AnimationError> {
        if !self.ragdoll.is_valid() {
            return Err(AnimationError::OutOfRange(Quantity::Ragdoll));
        }
        let top = self.ragdoll.top.as_ref();
        top.map(|bone| Ok(model.bone_id(&bone.0)?.index()))
            .transpose()
    }

    /// Each capsule, with its joint. A cape or hair that swings does not hold the body up.
    fn shapes(&self, model: &Model) -> Vec<(usize, Capsule)> {
        let springs = self.springs.map_or(&[][..], |springs| &springs.rig.joints);
        let mut shapes = Vec::new();
        self.body.for_each_shape(model, |joint, capsule| {
            if springs.iter().all(|spring| spring.joint != joint) {
                shapes.push((joint, capsule));
            }
        });
        shapes
    }

    /// The speed at which the game has moved the character in this frame.
    fn guess_velocity(&self, place: &Affine3A, size: f32, seconds: f32) -> Vec3 {
        let velocity = (Vec3::from(place.translation) - self.last_place.translation()) / seconds;
        // Root motion is in the animation's own velocities already.
        let has_root_motion = self
            .animator
            .root_motion()
            .is_some_and(RootMotion::is_applied);
        let is_ordinary_move =
            velocity.length() < MAX_SIZES_PER_SECOND * size && !self.last_place.is_added();
        if is_ordinary_move && !has_root_motion {
            velocity
        } else {
            Vec3::ZERO
        }
    }
}
