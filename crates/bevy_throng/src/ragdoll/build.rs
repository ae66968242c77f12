//! Spawns the bodies and the joints of one ragdoll.

use avian3d::collision::collider::contact_query::intersection_test;
use avian3d::prelude::*;
use bevy::prelude::*;
use throng_core::backend::{self, RagdollSegment};
use throng_core::{BoneId, Capsule, Model};

use super::bodies::{Anchor, RagdollBodies, RagdollBody, RagdollEntity, Rider, SegmentBody};
use super::component::{Impulse, Ragdoll};
use super::joints::{spawn_joint, spawn_slack_joint};
use super::start_pose::{StartPose, Velocity};
use crate::character::CharacterEvents;

/// A body has at least this share of the mass. A light one between heavy ones makes joints give way.
const MIN_MASS_SHARE: f32 = 0.025;
/// No capsule is thinner than this share of the character's size, or it would sink into the ground.
const MIN_RADIUS_SHARE: f32 = 0.01;
/// The radius of the capsule that stands in for a missing shape, as a share of the character's size.
const STAND_IN_RADIUS_SHARE: f32 = 0.035;
/// Shapes that reach less than this share as far as that capsule count as missing.
const MIN_REACH_SHARE: f32 = 0.25;
/// The first segment of a whole body.
const HIPS_SEGMENT: usize = 0;
const FRICTION: f32 = 0.9;
/// Capsules would otherwise roll on for ever. It is a rate for each second.
const ROLLING_DAMPING: f32 = 2.0;
/// The share of a blow that the struck body takes alone. The rest pushes the whole character.
const STRUCK_BODY_SHARE: f32 = 0.3;

/// All that a ragdoll is built from.
pub(super) struct Blueprint<'a> {
    pub(super) character: Entity,
    pub(super) ragdoll: &'a Ragdoll,
    pub(super) model: &'a Model,
    pub(super) start_pose: &'a StartPose,
    /// The joint that it starts at, or `None` for the whole body.
    pub(super) top: Option<usize>,
    /// Each capsule, with the joint in whose space it is.
    pub(super) shapes: Vec<(usize, Capsule)>,
    /// The velocity of the character as a whole.
    pub(super) velocity: Vec3,
    /// How a point on a bone moves, if that bone is part of a ragdoll which this one replaces.
    pub(super) old_velocity: &'a dyn Fn(BoneId, Vec3) -> Option<Velocity>,
    /// The game's own rigid body for the character.
    pub(super) controller: Option<Entity>,
    pub(super) impulse: Option<Impulse>,
}

/// A body that has yet to be spawned.
struct PlannedBody {
    /// The joint that it starts at.
    joint: usize,
    /// In its own space. There is at least one.
    capsules: Vec<Capsule>,
    collider: Collider,
    /// It is zero until all bodies have been planned.
    mass: f32,
    velocity: Velocity,
}

impl Blueprint<'_> {
    pub(super) fn spawn(&self, events: &mut CharacterEvents) -> RagdollBodies {
        let mut shaped_joints: Vec<usize> = self.shapes.iter().map(|&(joint, _)| joint).collect();
        shaped_joints.sort_unstable();
        shaped_joints.dedup();
        let segments = backend::plan_ragdoll(self.model.rig(), &shaped_joints, self.top);
        if segments.is_empty() {
            events.log.warn(format_args!(
                "{}: a `Ragdoll` does nothing, because none of its bones has a hit shape. Add some with `HitShapes`.",
                self.model.name()
            ));
            return RagdollBodies::default();
        }

        let rides = self.find_rides(&segments, &shaped_joints);
        let rides_on = |segment: usize| {
            let rides = &rides;
            move |joint: usize| rides[joint] == Some(segment)
        };
        let numbered = segments.iter().enumerate();
        let mut plans: Vec<PlannedBody> = numbered
            .map(|(index, segment)| self.plan_body(segment.joint, rides_on(index)))
            .collect();
        self.share_mass(&mut plans);
        if let Some(impulse) = self.impulse {
            self.strike(&mut plans, impulse);
        }

        let commands = &mut events.commands;
        let mut ragdoll = RagdollBodies {
            bodies: plans
                .iter()
                .map(|plan| self.spawn_body(commands, plan))
                .collect(),
            riders: self.riders(&segments, &rides),
            size: self.start_pose.size,
            ..default()
        };
        self.join_bodies(commands, &segments, &mut ragdoll);
        self.turn_off_bad_collisions(commands, &segments, &plans, &mut ragdoll);
        ragdoll
    }

    /// For each joint, the index of the segment that it moves with, or `None` if it stays animated.
    fn find_rides(
        &self,
        segments: &[RagdollSegment],
        shaped_joints: &[usize],
    ) -> Vec<Option<usize>> {
        let mut rides: Vec<Option<usize>> = Vec::new();
        for (index, joint) in self.model.rig().joints().iter().enumerate() {
            let own = segments.iter().position(|segment| segment.joint == index);
            let of_parent = joint.parent.and_then(|parent| rides[parent]);
            let mut ride = own.or(of_parent);
            // A shape that is not below the hips, such as a foot that hangs from the root, would be
            // left standing when the whole body falls.
            let has_shape = shaped_joints.binary_search(&index).is_ok();
            if ride.is_none() && has_shape && self.top.is_none() {
                ride = Some(HIPS_SEGMENT);
            }
            rides.push(ride);
        }
        rides
    }

    fn riders(&self, segments: &[RagdollSegment], rides: &[Option<usize>]) -> Vec<Rider> {
        let mut riders = Vec::new();
        for (joint, &ride) in rides.iter().enumerate() {
            riders.extend(ride.map(|body| Rider {
                bone: backend::bone_at(self.model, joint),
                body,
                body_from_bone: self.start_pose.body_from_joint(segments[body].joint, joint),
            }));
        }
        riders
    }

    /// A body that starts at `joint`, with the shapes of the joints that it `carries`.
    fn plan_body(&self, joint: usize, carries: impl Fn(usize) -> bool) -> PlannedBody {
        let min_radius = MIN_RADIUS_SHARE * self.start_pose.size;
        let mut capsules = Vec::new();
        for &(own_joint, shape) in self.shapes.iter().filter(|&&(joint, _)| carries(joint)) {
            let mut capsule = shape.transformed(self.start_pose.body_from_joint(joint, own_joint));
            capsule.radius = capsule.radius.max(min_radius);
            capsules.push(capsule);
        }
        // A tiny body at the end of a long bone spins up until the ragdoll flies apart.
        let stand_in = self.capsule_along(joint);
        let is_tiny = |capsule: &Capsule| capsule.reach() < MIN_REACH_SHARE * stand_in.reach();
        if capsules.iter().all(is_tiny) {
            capsules.push(stand_in);
        }

        let as_part = |capsule: &Capsule| {
            let collider = Collider::capsule_endpoints(capsule.radius, capsule.start, capsule.end);
            (Vec3::ZERO, Quat::IDENTITY, collider)
        };
        let collider = Collider::compound(capsules.iter().map(as_part).collect());
        let velocity = self.velocity_of(joint, collider.center_of_mass());
        PlannedBody {
            joint,
            mass: 0.0,
            capsules,
            collider,
            velocity,
        }
    }

    /// How a body that starts at `joint` is moving. `centre_of_mass` is in its space.
    fn velocity_of(&self, joint: usize, centre_of_mass: Vec3) -> Velocity {
        let bone = backend::bone_at(self.model, joint);
        let point = self.start_pose.position(joint) + centre_of_mass;
        if let Some(velocity) = (self.old_velocity)(bone, point) {
            return velocity;
        }
        let mut velocity = self.start_pose.velocity(joint, centre_of_mass);
        velocity.linear += self.velocity;
        velocity
    }

    /// A capsule from a joint to the mean of its children, for a bone that lacks a shape.
    fn capsule_along(&self, joint: usize) -> Capsule {
        let mut offsets = Vec::new();
        for (index, other) in self.model.rig().joints().iter().enumerate() {
            if other.parent == Some(joint) {
                offsets.push(Vec3::from(
                    self.start_pose.body_from_joint(joint, index).translation,
                ));
            }
        }
        let end = offsets.iter().sum::<Vec3>() / offsets.len().max(1) as f32;
        let radius = STAND_IN_RADIUS_SHARE * self.start_pose.size;
        Capsule::new(Vec3::ZERO, end, radius)
    }

    /// Gives each body its share of the character's mass, by its volume.
    fn share_mass(&self, plans: &mut [PlannedBody]) {
        let volume_of = |plan: &PlannedBody| plan.capsules.iter().map(volume).sum::<f32>();
        let total = self.total_volume().max(plans.iter().map(volume_of).sum());
        for plan in plans {
            plan.mass = self.ragdoll.mass * (volume_of(plan) / total).max(MIN_MASS_SHARE);
        }
    }

    fn total_volume(&self) -> f32 {
        let in_world = |&(joint, shape): &(usize, Capsule)| {
            shape.transformed(self.start_pose.body_from_joint(joint, joint))
        };
        self.shapes
            .iter()
            .map(|shape| volume(&in_world(shape)))
            .sum()
    }

    /// Shares an impulse between the whole ragdoll and the body that is nearest to it. A hand that
    /// took all of a blow would fly off faster than its joints could pass that on.
    fn strike(&self, plans: &mut [PlannedBody], impulse: Impulse) {
        let total_mass: f32 = plans.iter().map(|plan| plan.mass).sum();
        for plan in &mut *plans {
            plan.velocity.linear += impulse.momentum * ((1.0 - STRUCK_BODY_SHARE) / total_mass);
        }

        let distance_to = |plan: &PlannedBody| {
            let point = impulse.point - self.start_pose.position(plan.joint);
            let surfaces = plan
                .capsules
                .iter()
                .map(|capsule| capsule.nearest_on_surface(point, Vec3::Y));
            surfaces.fold(f32::INFINITY, |least, surface| least.min(surface.distance))
        };
        let by_distance = |first: &&mut PlannedBody, second: &&mut PlannedBody| {
            distance_to(first).total_cmp(&distance_to(second))
        };
        if let Some(struck) = plans.iter_mut().min_by(by_distance) {
            struck.velocity.linear += impulse.momentum * (STRUCK_BODY_SHARE / struck.mass);
        }
    }

    /// What bodies and anchors have in common.
    fn components_of(&self, plan: &PlannedBody) -> impl Bundle {
        let position = self.start_pose.position(plan.joint);
        (
            Transform::from_translation(position),
            // Physics may take fewer steps than there are frames.
            TransformInterpolation,
            LinearVelocity(plan.velocity.linear),
            AngularVelocity(plan.velocity.angular),
            plan.collider.clone(),
            self.ragdoll.layers(),
            RagdollEntity,
        )
    }

    fn spawn_body(&self, commands: &mut Commands, plan: &PlannedBody) -> SegmentBody {
        let body = commands.spawn((
            RigidBody::Dynamic,
            self.components_of(plan),
            ColliderDensity(plan.mass / plan.collider.mass(1.0)),
            Friction::new(FRICTION),
            AngularDamping(ROLLING_DAMPING),
            RagdollBody {
                character: self.character,
                bone: backend::bone_at(self.model, plan.joint),
            },
        ));
        SegmentBody {
            entity: body.id(),
            capsules: plan.capsules.clone(),
            resting_place: Transform::IDENTITY,
        }
    }

    /// Joins each body to the one that carries it, or to a new anchor if that bone stays animated.
    fn join_bodies(
        &self,
        commands: &mut Commands,
        segments: &[RagdollSegment],
        ragdoll: &mut RagdollBodies,
    ) {
        for (index, segment) in segments.iter().enumerate() {
            let Some(carrier) = segment.carrier else {
                continue;
            };
            let carrier_body = match segments.iter().position(|other| other.joint == carrier) {
                Some(carrier_index) => ragdoll.bodies[carrier_index].entity,
                None => {
                    let anchor = self.spawn_anchor(commands, carrier);
                    let entity = anchor.entity;
                    ragdoll.anchors.push(anchor);
                    entity
                }
            };
            let bodies = [carrier_body, ragdoll.bodies[index].entity];
            ragdoll.joints.push(spawn_joint(
                commands,
                self.start_pose,
                segment,
                carrier,
                bodies,
            ));
        }
    }

    /// It has the shapes of the bones above it, so that a limp arm lies against the chest.
    fn spawn_anchor(&self, commands: &mut Commands, joint: usize) -> Anchor {
        let rig = self.model.rig();
        let plan = self.plan_body(joint, |other| rig.chain(joint).any(|link| link == other));
        Anchor {
            entity: commands
                .spawn((RigidBody::Kinematic, self.components_of(&plan)))
                .id(),
            bone: backend::bone_at(self.model, joint),
            bone_from_body: self.start_pose.body_from_joint(joint, joint).inverse(),
            goal: Transform::from_translation(self.start_pose.position(joint)),
        }
    }

    /// Bodies that overlap at the start would burst apart, so those pairs never collide. Nor does any
    /// collide with the character's controller.
    fn turn_off_bad_collisions(
        &self,
        commands: &mut Commands,
        segments: &[RagdollSegment],
        plans: &[PlannedBody],
        ragdoll: &mut RagdollBodies,
    ) {
        let overlap = |first: &PlannedBody, second: &PlannedBody| {
            let offset = self
                .start_pose
                .body_from_joint(first.joint, second.joint)
                .translation;
            let test = intersection_test(
                &first.collider,
                Vec3::ZERO,
                Quat::IDENTITY,
                &second.collider,
                Vec3::from(offset),
                Quat::IDENTITY,
            );
            test.unwrap_or(true)
        };
        let entities: Vec<Entity> = ragdoll.iter().collect();
        for (later, plan) in plans.iter().enumerate() {
            for (earlier, other) in plans[..later].iter().enumerate() {
                let are_joined = segments[later].carrier == Some(other.joint);
                if !are_joined && overlap(other, plan) {
                    ragdoll.joints.push(spawn_slack_joint(
                        commands,
                        entities[earlier],
                        entities[later],
                    ));
                }
            }
        }

        if let Some(controller) = self.controller {
            let anchors = ragdoll.anchors.iter().map(|anchor| anchor.entity);
            for body in entities.into_iter().chain(anchors) {
                ragdoll
                    .joints
                    .push(spawn_slack_joint(commands, controller, body));
            }
        }
    }
}

fn volume(capsule: &Capsule) -> f32 {
    Capsule3d::new(capsule.radius, capsule.start.distance(capsule.end)).volume()
}
