//! Rotations between directions, for look-at and IK.
//!
//! They use no trigonometry, which GPUs compute loosely, and they give a valid rotation for vectors
//! that are zero or opposite.

use glam::{Quat, Vec2, Vec3A};

/// A vector shorter than this has no direction.
pub(super) const MIN_LENGTH: f32 = 1e-12;
/// The square of a length above this is close to overflowing.
pub(super) const MAX_LENGTH: f32 = 1e18;

/// Whether a solved rotation can be used. One that has overflowed on the way is NaN or zero.
pub(super) fn is_rotation(rotation: Quat) -> bool {
    (rotation.length_squared() - 1.0).abs() < 0.5
}

/// The shortest turn from one direction to another, or none if either vector has no direction.
pub(super) fn shortest_arc(from: Vec3A, to: Vec3A) -> Quat {
    /// Two unit vectors whose sum is shorter than this count as opposite.
    const OPPOSITE: f32 = 1e-4;
    if from.length().min(to.length()) < MIN_LENGTH {
        return Quat::IDENTITY;
    }
    let from = from.normalize();
    let halfway = from + to.normalize();
    if halfway.length() < OPPOSITE {
        // A half turn about any perpendicular axis will do.
        return Quat::from_vec4(perpendicular(from).extend(0.0));
    }
    // A quaternion holds half its angle, which is the angle from `from` to `halfway`.
    let unnormalized = from.cross(halfway).extend(from.dot(halfway));
    Quat::from_vec4(unnormalized.normalize())
}

/// The turn about the unit `axis` between two directions that are perpendicular to it.
pub(super) fn turn_about(axis: Vec3A, from: Vec3A, to: Vec3A) -> Quat {
    // This is the cosine and sine of the angle, times the lengths of the two vectors.
    let angle = Vec2::new(from.dot(to), from.cross(to).dot(axis));
    let length = angle.length();
    if length < MIN_LENGTH {
        return Quat::IDENTITY;
    }
    // There are two formulas for half an angle, and each loses precision where the other is best.
    let half_angle = if angle.x >= 0.0 {
        Vec2::new(length + angle.x, angle.y)
    } else {
        Vec2::new(angle.y, length - angle.x)
    };
    let half_angle = half_angle.normalize();
    Quat::from_vec4((axis * half_angle.y).extend(half_angle.x))
}

/// `turn`, cut down to at most twice the angle whose cosine and sine are `half_limit`.
pub(super) fn limit_angle(turn: Quat, half_limit: Vec2) -> Quat {
    let half_sine = turn.xyz().length();
    // This compares the tangents of the two half angles, without dividing.
    let is_within_limit = half_sine * half_limit.x <= turn.w * half_limit.y;
    if is_within_limit || half_sine < MIN_LENGTH {
        return turn;
    }
    let scaled_axis = turn.xyz() * (half_limit.y / half_sine);
    Quat::from_vec4(scaled_axis.extend(half_limit.x))
}

/// Some unit vector that is perpendicular to `unit`.
pub(super) fn perpendicular(unit: Vec3A) -> Vec3A {
    /// A unit vector with this much along x is far from parallel to y.
    const NEAR_X: f32 = 0.6;
    let other = if unit.x.abs() < NEAR_X {
        Vec3A::X
    } else {
        Vec3A::Y
    };
    unit.cross(other).normalize()
}
