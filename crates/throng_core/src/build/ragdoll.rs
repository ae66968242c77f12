//! Divides a skeleton into the rigid *segments* of a ragdoll, and says how far each may turn.
//!
//! Nothing here depends on a physics engine. A humanoid gets the joints and limits of a person, by
//! its roles. Any other skeleton gets a segment for each bone that has a shape, with one modest limit.

use glam::{Quat, Vec3A};

use super::humanoid::{Roles, Stance};
use super::skeleton::Skeleton;
use crate::rig::{Limb, Rig, Role, Side};

/// How a segment may turn on its carrier. Angles are in radians.
#[derive(Clone, Copy, Debug)]
pub enum JointLimit {
    /// A ball joint, which leans from its neutral direction and turns about its own.
    Cone {
        /// The furthest that it leans.
        swing: f32,
        /// The furthest that it turns either way.
        twist: f32,
    },
    /// A knee or an elbow, which bends from its neutral direction towards its neutral side.
    Hinge {
        /// The furthest that it bends.
        bend: f32,
    },
}

/// One rigid body of a ragdoll.
#[derive(Clone, Copy, Debug)]
pub struct RagdollSegment {
    /// The joint of the rig that it starts at.
    pub joint: usize,
    /// The joint that it hangs from: that of an earlier segment, or one that stays animated. `None`
    /// for the first segment of a whole body.
    pub carrier: Option<usize>,
    /// How it may turn on that.
    pub limit: JointLimit,
    /// The direction in which it points, and one to its side, in its own joint's space.
    pub axes: [Vec3A; 2],
    /// Where those two are when it is neutral, in the space of its carrier.
    pub neutral_axes: [Vec3A; 2],
}

/// A segment, with its directions in model space and in the reference pose.
struct SegmentInModel {
    joint: usize,
    carrier: Option<usize>,
    limit: JointLimit,
    direction: Vec3A,
    neutral_direction: Vec3A,
    /// For a hinge, the side that it bends to.
    side: Vec3A,
}

/// The segments of the whole body, or of `top` and what is below it. `shaped_joints` are those that
/// have shapes, in the order of the rig.
pub fn plan_ragdoll(rig: &Rig, shaped_joints: &[usize], top: Option<usize>) -> Vec<RagdollSegment> {
    let mut skeleton = Skeleton::new(rig);
    let roles = Roles::of_skeleton(&skeleton);
    let mut segments = Vec::new();
    if roles.is_humanoid() {
        let model_from_body = Stance::of(&mut skeleton, &roles).model_from_body;
        segments = humanoid_segments(&skeleton, &roles, model_from_body);
    }

    // A part such as a tail has no roles, even on a humanoid.
    let is_covered = |joint: usize| top.is_none_or(|top| skeleton.is_under(joint, top));
    segments.retain(|segment| is_covered(segment.joint));
    if segments.is_empty() {
        segments = creature_segments(&skeleton, shaped_joints);
        segments.retain(|segment| is_covered(segment.joint));
    }
    // The top of a partial ragdoll hangs from its parent, which stays animated.
    if top.is_some() {
        for segment in &mut segments {
            if !segment.carrier.is_some_and(is_covered) {
                segment.carrier = skeleton.parent(segment.joint);
            }
        }
    }
    let finish = |segment: &SegmentInModel| segment.in_joint_spaces(&skeleton);
    segments.iter().map(finish).collect()
}

fn cone(swing_degrees: f32, twist_degrees: f32) -> JointLimit {
    JointLimit::Cone {
        swing: swing_degrees.to_radians(),
        twist: twist_degrees.to_radians(),
    }
}

fn humanoid_segments(
    skeleton: &Skeleton,
    roles: &Roles,
    model_from_body: Quat,
) -> Vec<SegmentInModel> {
    // The torso bends once in its middle, and the head turns at the foot of the neck.
    let spine_length = roles.chain(Role::Spine).len();
    let chest = Role::Spine(spine_length.saturating_sub(1) / 2);
    let has_neck = roles.get(Role::Neck(0)).is_some();
    let head = if has_neck { Role::Neck(0) } else { Role::Head };
    let is_segment = |role: Role| match role {
        Role::Limb(_, limb) => Limb::LEG.contains(&limb) || Limb::ARM[..2].contains(&limb),
        _ => [Role::Hips, chest, head].contains(&role),
    };

    // The body's left is +X, and it faces +Z.
    let towards = |x: f32, y: f32, z: f32| model_from_body * Vec3A::new(x, y, z).normalize();
    let (up, forward) = (towards(0.0, 1.0, 0.0), towards(0.0, 0.0, 1.0));
    let mut segments: Vec<SegmentInModel> = Vec::new();
    for (role, joint) in roles.iter().filter(|&(role, _)| is_segment(role)) {
        let mut carriers =
            std::iter::successors(roles.carrier_of(role), |&it| roles.carrier_of(it));
        let carrier_role = carriers.find(|&carrier| is_segment(carrier));
        // The hips and the head keep these values. The chest and the limbs change them below.
        let mut segment = SegmentInModel {
            joint,
            carrier: carrier_role.and_then(|carrier| roles.get(carrier)),
            limit: cone(40.0, 50.0),
            direction: up,
            neutral_direction: up,
            side: forward,
        };
        if role == chest {
            segment.limit = cone(30.0, 25.0);
            segment.neutral_direction = towards(0.0, 1.0, 0.2);
        }
        if let Role::Limb(side, limb) = role {
            let outwards = if side == Side::Left { 1.0 } else { -1.0 };
            let direction = limb_direction(skeleton, roles, side, limb).unwrap_or(-up);
            let carrier = segments
                .iter()
                .find(|other| Some(other.joint) == segment.carrier);
            let straight_on = carrier.map_or(direction, |carrier| carrier.direction);
            let hinge = JointLimit::Hinge {
                bend: 135f32.to_radians(),
            };
            segment.direction = direction;
            match limb {
                Limb::UpperArm => {
                    segment.limit = cone(85.0, 60.0);
                    segment.neutral_direction = towards(0.8 * outwards, -0.35, 0.35);
                }
                Limb::LowerArm => {
                    segment.limit = hinge;
                    segment.neutral_direction = straight_on;
                }
                Limb::UpperLeg => {
                    segment.limit = cone(50.0, 25.0);
                    segment.neutral_direction = towards(0.2 * outwards, -0.85, 0.45);
                }
                Limb::LowerLeg => {
                    segment.limit = hinge;
                    segment.neutral_direction = straight_on;
                    segment.side = -forward;
                }
                // The foot is the only other limb that is a segment.
                _ => {
                    segment.limit = cone(25.0, 10.0);
                    segment.direction = forward;
                    segment.neutral_direction = forward;
                    segment.side = up;
                }
            }
        }
        segments.push(segment);
    }
    segments
}

/// From a bone of an arm or a leg to the next, or else through its own vertices.
fn limb_direction(skeleton: &Skeleton, roles: &Roles, side: Side, limb: Limb) -> Option<Vec3A> {
    let joint = roles.limb(side, limb)?;
    let bones = if Limb::LEG.contains(&limb) {
        Limb::LEG
    } else {
        Limb::ARM
    };
    let mut later_bones = bones.into_iter().filter(|&bone| bone > limb);
    let end = match later_bones.find_map(|bone| roles.limb(side, bone)) {
        Some(next) => skeleton.position(next),
        None => skeleton.skin_centre(joint)?,
    };
    (end - skeleton.position(joint)).try_normalize()
}

fn creature_segments(skeleton: &Skeleton, shaped_joints: &[usize]) -> Vec<SegmentInModel> {
    let segment_at = |&joint: &usize| {
        // What hangs from no other segment, as a foot on the root may, hangs from the first.
        let mut ancestors = skeleton.rig.chain(joint).skip(1);
        let above = ancestors.find(|ancestor| shaped_joints.binary_search(ancestor).is_ok());
        let first = Some(shaped_joints[0]).filter(|&first| first != joint);

        let position = skeleton.position(joint);
        let centre = skeleton.skin_centre(joint).unwrap_or(position);
        let direction = (centre - position).normalize_or(Vec3A::Y);
        SegmentInModel {
            joint,
            carrier: above.or(first),
            limit: cone(35.0, 15.0),
            direction,
            neutral_direction: direction,
            side: direction.any_orthonormal_vector(),
        }
    };
    shaped_joints.iter().map(segment_at).collect()
}

impl SegmentInModel {
    fn in_joint_spaces(&self, skeleton: &Skeleton) -> RagdollSegment {
        let across = |direction: Vec3A| {
            let side = self.side.reject_from_normalized(direction);
            side.normalize_or(direction.any_orthonormal_vector())
        };
        let neutral_side = across(self.neutral_direction);
        let from_neutral =
            Quat::from_rotation_arc(self.neutral_direction.into(), self.direction.into());

        let in_space_of = |joint: usize, axes: [Vec3A; 2]| {
            let joint_from_model = skeleton.model[joint].matrix3.inverse();
            axes.map(|axis| (joint_from_model * axis).normalize_or(axis))
        };
        RagdollSegment {
            joint: self.joint,
            carrier: self.carrier,
            limit: self.limit,
            axes: in_space_of(self.joint, [self.direction, from_neutral * neutral_side]),
            neutral_axes: in_space_of(
                self.carrier.unwrap_or(self.joint),
                [self.neutral_direction, neutral_side],
            ),
        }
    }
}
