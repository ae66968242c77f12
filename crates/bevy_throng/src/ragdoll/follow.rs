//! Writes each ragdoll's bodies back to its bones, and keeps its character and its anchors with it.

use avian3d::prelude::{AngularVelocity, LinearVelocity, Position, Rotation};
use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::Trs;

use super::bodies::{Anchor, RagdollBodies, RagdollEntity};
use super::component::Ragdoll;
use super::start_pose::shortest_turn;
use crate::character::Animator;
use crate::pose::to_transform;

/// How quickly an anchor makes up for being off its bone, as a rate for each second.
const CATCH_UP_RATE: f32 = 8.0;
/// It makes up at most this share of the gap in one frame, so that a long frame does not overshoot.
const MAX_CATCH_UP_SHARE: f32 = 0.5;

/// Where each body and anchor is to be drawn, which is between two steps of physics.
pub(super) type BodyPlaces<'w, 's> = Query<'w, 's, &'static Transform, With<RagdollEntity>>;

type AnchorMotions<'w, 's> = Query<
    'w,
    's,
    (
        &'static Position,
        &'static Rotation,
        &'static mut LinearVelocity,
        &'static mut AngularVelocity,
    ),
>;

pub(super) fn write_poses(
    mut characters: Query<(&Ragdoll, &RagdollBodies, &mut Animator)>,
    body_places: BodyPlaces,
) {
    for (ragdoll, bodies, mut animator) in &mut characters {
        if bodies.bodies.is_empty() {
            continue;
        }
        // A body that the game has despawned leaves its bones to follow their parents.
        let bones = bodies.riders.iter().filter_map(|rider| {
            let place = body_places.get(bodies.bodies[rider.body].entity).ok()?;
            Some((rider.bone, place.compute_affine() * rider.body_from_bone))
        });
        if ragdoll.is_whole_body() {
            animator.write_pose(bones, 1.0);
        } else {
            animator.write_limbs(bones, 1.0);
        }
    }
}

pub(super) fn move_anchors(
    mut characters: Query<(Entity, &mut RagdollBodies, &Animator)>,
    character_places: TransformHelper,
    mut motions: AnchorMotions,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (character, bodies, animator) in &mut characters {
        let RagdollBodies { anchors, size, .. } = bodies.into_inner();
        for anchor in anchors {
            let place = character_places.compute_global_transform(character);
            let Ok(bone) = animator.bone(anchor.bone, &place.unwrap_or_default()) else {
                continue;
            };
            let goal = to_transform(Trs::from_affine(bone.affine() * anchor.bone_from_body));
            let is_teleport = goal.translation.distance(anchor.goal.translation) > *size;
            if is_teleport {
                // Without its bodies, the ragdoll starts again where the character now is.
                commands.entity(character).try_remove::<RagdollBodies>();
            } else {
                anchor.chase(goal, time.delta_secs(), &mut motions);
            }
        }
    }
}

impl Anchor {
    /// Gives it the velocity of its bone, which is now at `goal`, and a little more to close any gap.
    fn chase(&mut self, goal: Transform, seconds: f32, motions: &mut AnchorMotions) {
        let Ok((position, rotation, mut linear, mut angular)) = motions.get_mut(self.entity) else {
            return;
        };
        if seconds <= 0.0 || !goal.is_finite() {
            return;
        }
        let last_goal = std::mem::replace(&mut self.goal, goal);
        let catch_up_rate = CATCH_UP_RATE.min(MAX_CATCH_UP_SHARE / seconds);
        let travel = goal.translation - last_goal.translation;
        linear.0 = travel / seconds + (goal.translation - position.0) * catch_up_rate;
        let turn = shortest_turn(last_goal.rotation, goal.rotation);
        angular.0 = turn / seconds + shortest_turn(rotation.0, goal.rotation) * catch_up_rate;
    }
}

/// Puts each whole ragdoll's character under its hips, at the height of its lowest point. The pose is
/// in the world, so this does not move it.
pub(super) fn move_characters(
    mut characters: Query<
        (&Ragdoll, &RagdollBodies, &mut Transform, Option<&ChildOf>),
        Without<RagdollEntity>,
    >,
    body_places: BodyPlaces,
    parents: Query<&GlobalTransform>,
) {
    for (ragdoll, bodies, mut transform, child_of) in &mut characters {
        let parent = child_of.and_then(|child_of| parents.get(child_of.parent()).ok());
        let world_from_parent = parent.map_or(Affine3A::IDENTITY, GlobalTransform::affine);
        let up = world_from_parent
            .transform_vector3(*transform.up())
            .normalize_or(Vec3::Y);
        if ragdoll.is_whole_body()
            && let Some(ground) = bodies.point_below_hips(up, &body_places)
        {
            let translation = world_from_parent.inverse().transform_point3(ground);
            if translation.is_finite() {
                transform.translation = translation;
            }
        }
    }
}

impl RagdollBodies {
    fn point_below_hips(&self, up: Vec3, places: &BodyPlaces) -> Option<Vec3> {
        let hips = places.get(self.bodies.first()?.entity).ok()?.translation;
        let mut lowest = 0.0f32;
        for body in &self.bodies {
            let Ok(place) = places.get(body.entity) else {
                continue;
            };
            for capsule in &body.capsules {
                for end in [capsule.start, capsule.end] {
                    let height = (place.transform_point(end) - hips).dot(up);
                    lowest = lowest.min(height - capsule.radius);
                }
            }
        }
        Some(hips + up * lowest)
    }
}
