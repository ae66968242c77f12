//! How a body stands in its file: which way is up, which way it faces, and how long its legs are.

use std::ops::Range;

use glam::{Affine3A, Mat3A, Quat, Vec3A};

use super::Roles;
use crate::build::skeleton::{
    JointKind, Skeleton, bind_pose, mean_scale, nearest_axis, nearest_quarter_turns, rotation_of,
};
use crate::rig::{Limb, Role, Side};

/// A body that is turned by less than this from an axis, in radians, is taken to face along it.
const FACING_TOLERANCE: f32 = 0.05;

/// In a neutral pose, twin joints mirror each other to within this share of a leg's length.
const SYMMETRY_TOLERANCE: f32 = 0.05;

/// The cosine of the furthest that the back or a leg leans in a neutral pose.
const UPRIGHT_COSINE: f32 = 0.85;

/// A foot shows which way the body faces if it reaches this share of a leg's length past its ankle.
const MIN_FOOT_LENGTH: f32 = 0.04;

/// A back is level if the cosine of its angle to the legs is less than this.
const LEVEL_COSINE: f32 = 0.5;

/// The height of the ankles above the ground, in leg lengths: in most bodies, and in any.
const USUAL_ANKLE_HEIGHT: f32 = 0.1;
const POSSIBLE_ANKLE_HEIGHTS: Range<f32> = -0.05..0.5;

#[derive(Clone, Copy, Debug)]
pub(in crate::build) struct Stance {
    /// Takes X to the body's left, Y up and Z forwards.
    pub(in crate::build) model_from_body: Quat,
    /// From the hip joint to the ankle, along the bones.
    pub(in crate::build) leg_length: f32,
    /// Whether the reference pose stands straight, as a T-pose or an A-pose does.
    pub(in crate::build) is_neutral: bool,
    /// The place at the height of the ankles that the body stands on. Only a neutral pose shows it.
    pub(in crate::build) origin: Option<Vec3A>,
}

impl Stance {
    /// `roles` must be those of a humanoid. This also stands a bind pose up where it belongs.
    pub(in crate::build) fn of(skeleton: &mut Skeleton, roles: &Roles) -> Self {
        if let Some(top) = skeleton.bind_pose_root {
            stand_up(skeleton, roles, top);
        }
        let body = Landmarks::new(skeleton, roles);
        let up = nearest_axis(body.up());
        let true_left = body
            .left()
            .reject_from_normalized(up)
            .normalize_or(up.any_orthonormal_vector());
        let is_neutral = body.is_neutral(up, true_left);

        let nearest_left = nearest_axis(true_left);
        let is_turned = is_neutral && true_left.angle_between(nearest_left) > FACING_TOLERANCE;
        let left = if is_turned { true_left } else { nearest_left };

        // Most bodies stand on the origin, though their hips are a little off it.
        let leg_length = body.leg_length();
        let offset = midpoint(body.hips).reject_from_normalized(up);
        let is_off_origin = offset.length() > 0.5 * leg_length;
        let across = if is_off_origin { offset } else { Vec3A::ZERO };
        Self {
            model_from_body: Quat::from_mat3a(&Mat3A::from_cols(left, up, left.cross(up))),
            leg_length,
            is_neutral,
            origin: is_neutral.then(|| across + midpoint(body.ankles).project_onto_normalized(up)),
        }
    }

    pub(in crate::build) fn up(&self) -> Vec3A {
        self.model_from_body * Vec3A::Y
    }
}

/// Whether the body was modelled with a level back, as an animal is. A rig with no skin does not
/// count, since a person's may have been saved in mid-crawl.
pub(super) fn is_on_all_fours(skeleton: &Skeleton, roles: &Roles) -> bool {
    let body = Landmarks::new(skeleton, roles);
    let legs = midpoint(body.hips) - midpoint(body.ankles);
    let back = midpoint(body.shoulders) - midpoint(body.hips);
    let is_level = legs.dot(back) < LEVEL_COSINE * legs.length() * back.length();
    is_level && skeleton.kinds.contains(&JointKind::Weighted)
}

/// Whether both feet were modelled to point away from where the body's left and right have it face.
pub(super) fn has_feet_backwards(skeleton: &Skeleton, roles: &Roles) -> bool {
    let body = Landmarks::new(skeleton, roles);
    let forward = body.left().cross(body.up()).normalize_or_zero();
    let points_backwards = |side| {
        let foot = roles.limb(side, Limb::Foot)?;
        let toes = roles
            .limb(side, Limb::Toes)
            .map(|toes| skeleton.position(toes));
        let ahead = toes.or_else(|| skeleton.skin_centre(foot))? - skeleton.position(foot);
        Some(ahead.dot(forward) < -MIN_FOOT_LENGTH * body.leg_length())
    };
    let has_skin = skeleton.kinds.contains(&JointKind::Weighted);
    has_skin && Side::BOTH.map(points_backwards) == [Some(true); 2]
}

/// Places in the reference pose, each on the left and on the right.
struct Landmarks {
    hips: [Vec3A; 2],
    knees: [Vec3A; 2],
    ankles: [Vec3A; 2],
    shoulders: [Vec3A; 2],
    hands: [Vec3A; 2],
}

fn midpoint([left, right]: [Vec3A; 2]) -> Vec3A {
    0.5 * (left + right)
}

impl Landmarks {
    fn new(skeleton: &Skeleton, roles: &Roles) -> Self {
        // A limb that ends early has its last joint stand in for the rest.
        let last_of = |limbs: &[Limb]| {
            Side::BOTH.map(|side| {
                let joint = limbs.iter().rev().find_map(|&limb| roles.limb(side, limb));
                joint.map_or(Vec3A::ZERO, |joint| skeleton.position(joint))
            })
        };
        let mut ankles = last_of(&Limb::LEG);
        // Without feet, the legs end on the ground.
        if roles.pair(Limb::Foot).is_none() {
            let up = nearest_axis(midpoint(last_of(&Limb::ARM[..1])) - midpoint(ankles));
            ankles = ankles.map(|ankle| ankle.reject_from_normalized(up));
        }
        Self {
            hips: last_of(&Limb::LEG[..1]),
            knees: last_of(&Limb::LEG[..2]),
            ankles,
            shoulders: last_of(&Limb::ARM[..1]),
            hands: last_of(&Limb::ARM),
        }
    }

    fn up(&self) -> Vec3A {
        midpoint(self.shoulders) - midpoint(self.ankles)
    }

    fn left(&self) -> Vec3A {
        self.hips[0] - self.hips[1] + self.shoulders[0] - self.shoulders[1]
    }

    fn leg_length(&self) -> f32 {
        let length_of = |side: usize| {
            self.hips[side].distance(self.knees[side])
                + self.knees[side].distance(self.ankles[side])
        };
        0.5 * (length_of(0) + length_of(1))
    }

    fn is_neutral(&self, up: Vec3A, left: Vec3A) -> bool {
        let is_upright = |low: [Vec3A; 2], high: [Vec3A; 2]| {
            (midpoint(high) - midpoint(low)).normalize_or(up).dot(up) > UPRIGHT_COSINE
        };
        let is_symmetric = |[on_left, on_right]: [Vec3A; 2]| {
            let skew = (on_left - on_right).reject_from_normalized(left);
            skew.length() < SYMMETRY_TOLERANCE * self.leg_length()
        };
        is_upright(self.hips, self.shoulders)
            && is_upright(self.ankles, self.hips)
            && [self.knees, self.ankles, self.hands]
                .into_iter()
                .all(is_symmetric)
    }
}

/// The bind pose is known only in the mesh's own space, and so far it hangs from the joint `top` as
/// that is at rest, perhaps in mid-leap. The mesh's space is nearly always that of the model or of
/// the armature, so this puts it back there.
fn stand_up(skeleton: &mut Skeleton, roles: &Roles, top: usize) {
    let is_in_body = roles
        .get(Role::Hips)
        .is_some_and(|hips| skeleton.is_under(top, hips));
    let Some(mesh_from_top) = bind_pose(skeleton.rig)[top].filter(|_| is_in_body) else {
        return;
    };
    let as_at_rest = skeleton.model[top] * mesh_from_top.inverse();
    let turn_at_rest = rotation_of(as_at_rest);
    let up_in_mesh = turn_at_rest.inverse() * Landmarks::new(skeleton, roles).up();

    let armature = skeleton.model_from_parent(top);
    let turn = [Quat::IDENTITY, rotation_of(armature)]
        .into_iter()
        .filter(|&turn| nearest_axis(turn * up_in_mesh) == Vec3A::Y)
        .min_by(|a, b| {
            a.angle_between(turn_at_rest)
                .total_cmp(&b.angle_between(turn_at_rest))
        })
        .unwrap_or_else(|| nearest_quarter_turns(turn_at_rest));
    let scale = glam::Vec3::splat(mean_scale(as_at_rest));
    let model_from_mesh = Affine3A::from_scale_rotation_translation(scale, turn, glam::Vec3::ZERO);
    skeleton.place(top, model_from_mesh * mesh_from_top);

    // Quantising a mesh moves its origin. The ankles are then put where they are in most bodies.
    let body = Landmarks::new(skeleton, roles);
    let up = nearest_axis(body.up());
    let ankles = midpoint(body.ankles);
    if !POSSIBLE_ANKLE_HEIGHTS.contains(&(ankles.dot(up) / body.leg_length())) {
        let shift = up * USUAL_ANKLE_HEIGHT * body.leg_length() - ankles;
        skeleton.place(
            top,
            Affine3A::from_translation(shift.into()) * skeleton.model[top],
        );
    }
}
