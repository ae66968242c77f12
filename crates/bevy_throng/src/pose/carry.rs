//! Says when a character can be carried, which is to keep its last palette and only move it.
//!
//! A palette is in world space, so carrying undoes the old transform and applies the new one. That
//! also magnifies whatever rounding the old transform has left in the matrices.

use bevy::math::Affine3A;
use bevy::prelude::*;

/// No axis may grow or shrink by more than this factor. A palette that was made at a tiny scale has
/// lost the pose to rounding.
const MAX_STRETCH: f32 = 2.0;
/// Nor may the character come more than this many units nearer to the origin, on any axis. A palette
/// that was made far out has lost it too.
const MAX_APPROACH: f32 = 1000.0;

/// Whether a palette that was made for a character at `from` is still good when moved to `to`.
/// It is not if either has a NaN, an infinity or a scale of zero.
#[inline]
pub(super) fn can_carry(from: &Affine3A, to: &Affine3A) -> bool {
    let movement = to.matrix3 * from.matrix3.inverse();
    let mild_stretches = MAX_STRETCH.powi(-2)..=MAX_STRETCH.powi(2);
    let is_mild = |axis: Vec3A| mild_stretches.contains(&axis.length_squared());
    let keeps_scale =
        is_mild(movement.x_axis) && is_mild(movement.y_axis) && is_mild(movement.z_axis);

    let approach = from.translation.abs() - to.translation.abs();
    let keeps_precision = approach.cmple(Vec3A::splat(MAX_APPROACH)).all();
    keeps_scale && keeps_precision && to.translation.is_finite()
}
