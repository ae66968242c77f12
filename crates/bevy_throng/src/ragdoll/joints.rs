//! Makes Avian's joints for the segments of a ragdoll.
//!
//! A clip may have a limb where a person could not. Each limit is therefore widened to take in the
//! start pose, so that nothing snaps when physics starts.

use avian3d::prelude::*;
use bevy::prelude::*;
use throng_core::backend::{JointLimit, RagdollSegment};

use super::bodies::RagdollEntity;
use super::start_pose::StartPose;

/// How quickly turning at a joint dies down, as a rate for each second.
const DAMPING: f32 = 6.0;
/// A limb that is bent by less than this, in radians, does not show which way it hinges.
const MIN_CLEAR_BEND: f32 = 0.3;

/// A direction, and one at right angles to it, in the world.
#[derive(Clone, Copy)]
struct Axes {
    along: Vec3,
    side: Vec3,
}

impl Axes {
    fn new(start_pose: &StartPose, joint: usize, axes: [Vec3A; 2]) -> Self {
        let [along, side] = axes.map(|axis| start_pose.direction(joint, axis));
        let side = side.reject_from_normalized(along);
        Self {
            along,
            side: side.normalize_or(along.any_orthonormal_vector()),
        }
    }

    /// The rotation that takes X and Y to them.
    fn rotation(self) -> Quat {
        let third = self.along.cross(self.side);
        Quat::from_mat3(&Mat3::from_cols(self.along, self.side, third))
    }
}

/// Joins a segment's `body` to `carrier_body`, which starts at the joint `carrier`.
pub(super) fn spawn_joint(
    commands: &mut Commands,
    start_pose: &StartPose,
    segment: &RagdollSegment,
    carrier: usize,
    [carrier_body, body]: [Entity; 2],
) -> Entity {
    let neutral = Axes::new(start_pose, carrier, segment.neutral_axes);
    let now = Axes::new(start_pose, segment.joint, segment.axes);
    let carrier_from_joint = start_pose.body_from_joint(carrier, segment.joint);
    let pivot = Vec3::from(carrier_from_joint.translation);
    let damping = JointDamping {
        linear: 0.0,
        angular: DAMPING,
    };
    let shared = (RagdollEntity, JointCollisionDisabled, damping);
    match segment.limit {
        JointLimit::Cone { swing, twist } => {
            let joint = SphericalJoint::new(carrier_body, body).with_local_anchor1(pivot);
            commands
                .spawn((limit_to_cone(joint, neutral, now, swing, twist), shared))
                .id()
        }
        JointLimit::Hinge { bend } => {
            let joint = RevoluteJoint::new(carrier_body, body).with_local_anchor1(pivot);
            commands
                .spawn((limit_hinge(joint, neutral, now, bend), shared))
                .id()
        }
    }
}

fn limit_to_cone(
    joint: SphericalJoint,
    neutral: Axes,
    now: Axes,
    swing: f32,
    twist: f32,
) -> SphericalJoint {
    // Avian 0.7 puts the cone around this perpendicular of `twist_axis`, and twists about it too.
    let avians_axes = Axes {
        along: joint.twist_axis.any_orthonormal_vector(),
        side: joint.twist_axis,
    };
    let basis_for = |axes: Axes| axes.rotation() * avians_axes.rotation().inverse();

    let untwisted_side = Quat::from_rotation_arc(neutral.along, now.along) * neutral.side;
    let twist_now = angle_about(now.along, untwisted_side, now.side);
    let swing = swing.max(neutral.along.angle_between(now.along));
    joint
        .with_local_basis1(basis_for(neutral))
        .with_local_basis2(basis_for(now))
        .with_swing_limits(-swing, swing)
        .with_twist_limits(twist_now.min(-twist), twist_now.max(twist))
}

fn limit_hinge(joint: RevoluteJoint, neutral: Axes, now: Axes, bend: f32) -> RevoluteJoint {
    // A limb that is clearly bent, and roughly the right way, keeps the plane that it is bent in.
    let usual_axis = neutral.along.cross(neutral.side);
    let own_axis = neutral.along.cross(now.along);
    let keeps_plane = own_axis.dot(usual_axis) > MIN_CLEAR_BEND.sin();
    let axis = if keeps_plane {
        own_axis.normalize()
    } else {
        usual_axis
    };

    let bend_now = angle_about(axis, neutral.along, now.along);
    let straight = Quat::from_rotation_arc(joint.hinge_axis, axis);
    joint
        .with_local_basis1(straight)
        .with_local_basis2(Quat::from_axis_angle(axis, bend_now) * straight)
        .with_angle_limits(bend_now.min(0.0), bend_now.max(bend))
}

/// The signed angle about `axis` from one direction, which is at right angles to it, to another.
fn angle_about(axis: Vec3, from: Vec3, to: Vec3) -> f32 {
    from.cross(to).dot(axis).atan2(from.dot(to))
}

/// Keeps two bodies from colliding. Avian can do that for a pair only through a joint, so this is
/// one that never pulls.
pub(super) fn spawn_slack_joint(commands: &mut Commands, first: Entity, second: Entity) -> Entity {
    let joint = DistanceJoint::new(first, second).with_limits(0.0, f32::MAX);
    commands
        .spawn((joint, JointCollisionDisabled, RagdollEntity))
        .id()
}
