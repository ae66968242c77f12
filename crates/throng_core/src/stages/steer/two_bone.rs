//! Two-bone inverse kinematics, for an arm or a leg.
//!
//! A limb has an *upper* joint (the shoulder), a *middle* joint (the elbow) and an *end* (the
//! hand). The middle joint bends until the end is as far from the upper joint as the target is. The
//! upper joint then swings the end onto the target, and rolls the limb until the bend faces the
//! *pole*, if there is one.

use glam::{Quat, Vec2, Vec3A};

use super::rotations::{MAX_LENGTH, MIN_LENGTH, perpendicular, shortest_arc, turn_about};
use crate::math::Trs;

/// Two directions count as parallel if the sine of their angle is below this.
const PARALLEL_SINE: f32 = 5e-3;
/// A bone shorter than this fraction of the other one is too short to bend at.
const MIN_BONE_RATIO: f32 = 1e-6;
/// A point nearer to the upper joint than this fraction of the limb's length has no direction.
const MIN_REACH_RATIO: f32 = 1e-4;

/// The local transforms of a limb.
pub(super) struct Limb {
    pub(super) upper: Trs,
    pub(super) middle: Trs,
    pub(super) end_translation: Vec3A,
}

/// New local rotations for a limb's joints.
pub(super) struct LimbRotations {
    pub(super) upper: Quat,
    pub(super) middle: Quat,
}

impl Limb {
    /// The rotations that put the end on `target`, or as near as it gets. `target` and `pole` are
    /// relative to the upper joint, in its parent's space.
    pub(super) fn solve(&self, target: Vec3A, pole: Option<Vec3A>) -> LimbRotations {
        // The bones are vectors in the upper joint's space.
        let upper_bone = self.middle.translation;
        let lower_bone = self.middle.rotation * (self.middle.scale * self.end_translation);
        let upper_length = upper_bone.length();
        let lower_length = lower_bone.length();
        let scale = self.upper.scale.abs().max_element();

        // Lengths are squared below, so a limb stays as it is if that would vanish or overflow.
        let longer = upper_length.max(lower_length);
        if longer < MIN_LENGTH || longer.max(target.length()) > MAX_LENGTH {
            return LimbRotations {
                upper: self.upper.rotation,
                middle: self.middle.rotation,
            };
        }

        // A limb that cannot bend just points at the target.
        let shorter = upper_length.min(lower_length);
        if shorter <= MIN_BONE_RATIO * longer || scale < MIN_LENGTH {
            let swing = shortest_arc(self.to_parent_space(upper_bone + lower_bone), target);
            return LimbRotations {
                upper: swing * self.upper.rotation,
                middle: self.middle.rotation,
            };
        }

        // The law of cosines gives the angle between the bones that spans the distance.
        let distance = target.length() / scale;
        let excess =
            distance * distance - upper_length * upper_length - lower_length * lower_length;
        let cosine = (excess / (2.0 * upper_length * lower_length)).clamp(-1.0, 1.0);
        let sine = (1.0 - cosine * cosine).sqrt();

        // Turn the lower bone into the plane of the bend, and then within it to that angle.
        let plane = self.bend_plane(upper_bone / upper_length, lower_bone, lower_length, pole);
        let hinge = plane.along.cross(plane.across);
        let lower_in_plane = lower_bone.reject_from_normalized(hinge);
        let bend = turn_about(hinge, lower_in_plane, plane.vector(Vec2::new(cosine, sine)));
        let middle = bend * shortest_arc(lower_bone, lower_in_plane) * self.middle.rotation;

        // Swing the end onto the target, unless either is too near the upper joint to aim.
        let end = Vec2::new(upper_length + lower_length * cosine, lower_length * sine);
        let min_reach = MIN_REACH_RATIO * (upper_length + lower_length);
        let upper = if distance.min(end.length()) <= min_reach {
            self.upper.rotation
        } else {
            self.swing(&plane, end, target, pole) * self.upper.rotation
        };
        LimbRotations { upper, middle }
    }

    /// The plane that the limb bends in. A bent limb keeps its plane. A straight one has none, so
    /// it bends its middle joint towards the pole, or failing that in any direction.
    #[inline]
    fn bend_plane(
        &self,
        along: Vec3A,
        lower_bone: Vec3A,
        lower_length: f32,
        pole: Option<Vec3A>,
    ) -> BendPlane {
        let mut across = lower_bone.reject_from_normalized(along) / lower_length;
        if across.length() < PARALLEL_SINE {
            let to_pole = match pole {
                Some(pole) => self.upper.scale * (self.upper.rotation.conjugate() * pole),
                None => Vec3A::ZERO,
            };
            across = -to_pole.reject_from_normalized(along);
            if across.length() <= PARALLEL_SINE * to_pole.length() {
                across = perpendicular(along);
            }
        }
        BendPlane {
            along,
            across: across.normalize(),
        }
    }

    /// The turn, in the parent's space, that points the limb at `target` with its bend facing
    /// `pole`. `end` is the position of the limb's end in `plane`.
    #[inline]
    fn swing(&self, plane: &BendPlane, end: Vec2, target: Vec3A, pole: Option<Vec3A>) -> Quat {
        let swing = shortest_arc(self.to_parent_space(plane.vector(end)), target);
        let Some(pole) = pole else {
            return swing;
        };

        // A pole on the line to the target does not say which way to roll.
        let line = target.normalize();
        let pole_side = pole.reject_from_normalized(line);
        if pole_side.length() > PARALLEL_SINE * pole.length() {
            let bend_side = self.to_parent_space(plane.vector(Vec2::new(end.y, -end.x)));
            turn_about(line, swing * bend_side, pole_side) * swing
        } else {
            swing
        }
    }

    /// Takes a vector from the upper joint's space to its parent's.
    #[inline]
    fn to_parent_space(&self, vector: Vec3A) -> Vec3A {
        self.upper.rotation * (self.upper.scale * vector)
    }
}

/// Two perpendicular unit vectors, in the upper joint's space, that span the plane of both bones.
struct BendPlane {
    /// The direction of the upper bone.
    along: Vec3A,
    /// The side that the lower bone bends to.
    across: Vec3A,
}

impl BendPlane {
    /// The vector with these coordinates in the plane.
    #[inline]
    fn vector(&self, coordinates: Vec2) -> Vec3A {
        self.along * coordinates.x + self.across * coordinates.y
    }
}
