//! Finds the characters whose ragdolls have yet to start, and gathers what their bodies are built from.

use avian3d::prelude::Physics;
use bevy::ecs::query::QueryData;
use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::{AnimationError, BoneId, Capsule, Model, RootMotion};

use super::bodies::RagdollBodies;
use super::build::Blueprint;
use super::component::Ragdoll;
use super::rest::RagdollAtRest;
use super::rigid_bodies::RigidBodies;
use super::start_pose::{MAX_SIZES_PER_SECOND, StartPose};
use super::takeover::{NewRagdoll, Takeover};
use crate::character::{Animator, CharacterEvents, LoadedModel};
use crate::hit::{Body, HitShapes};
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
    is_new: Has<NewRagdoll>,
    takeover: Option<&'static Takeover>,
    old_bodies: Option<&'static RagdollBodies>,
}

/// A ragdoll also starts again when its character gets another model, outfit or hit shapes.
type MustStart = (
    Without<RagdollAtRest>,
    Or<(
        With<NewRagdoll>,
        Without<RagdollBodies>,
        Changed<LoadedModel>,
        Changed<HitShapes>,
    )>,
);

pub(super) fn start_ragdolls(
    mut characters: Query<Falling, MustStart>,
    places: TransformHelper,
    rigid_bodies: RigidBodies,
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
        let Some(start_pose) = StartPose::new(&character.animator, place.affine()) else {
            continue;
        };

        let given_velocity = character.ragdoll.velocity.filter(|_| character.is_new);
        let velocity = given_velocity
            .or_else(|| rigid_bodies.velocity_of_nearest(character.entity))
            .unwrap_or_else(|| {
                character.guess_velocity(&place.affine(), start_pose.size, time.delta_secs())
            });
        let old_bodies = character.old_bodies.filter(|_| given_velocity.is_none());
        let old_velocity =
            |bone: BoneId, point: Vec3| rigid_bodies.velocity_at(old_bodies?.of_bone(bone)?, point);

        let blueprint = character.top_joint(&model).map(|top| Blueprint {
            character: character.entity,
            ragdoll: character.ragdoll,
            model: &model,
            start_pose: &start_pose,
            top,
            shapes: character.shapes(&model),
            velocity,
            old_velocity: &old_velocity,
            controller: rigid_bodies.controller_of(character.entity, start_pose.middle()),
            impulse: character.ragdoll.impulse.filter(|_| character.is_new),
        });
        let bodies = match blueprint {
            Ok(blueprint) => blueprint.spawn(&mut events),
            Err(error) => {
                events.refuse(character.entity, error);
                RagdollBodies::default()
            }
        };
        character.attach_bodies(bodies, &mut events.commands);
    }
}

impl FallingItem<'_, '_> {
    /// Gives the character its new bodies, and lets them drive its pose. If there are none, the pose
    /// goes back to the clips.
    fn attach_bodies(&mut self, bodies: RagdollBodies, commands: &mut Commands) {
        let mut entity = commands.entity(self.entity);
        if !bodies.bodies.is_empty() {
            entity.try_insert(Takeover::begin(
                self.ragdoll,
                self.takeover,
                &mut self.animator,
            ));
        } else if let Some(takeover) = self.takeover {
            takeover.end(&mut self.animator);
            entity.try_remove::<Takeover>();
        }
        entity.try_insert(bodies).try_remove::<NewRagdoll>();
    }

    /// `None` for the whole body. This also checks the ragdoll's numbers.
    fn top_joint(&self, model: &Model) -> Result<Option<usize>, AnimationError> {
        self.ragdoll.check()?;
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
