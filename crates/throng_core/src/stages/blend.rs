//! Combines local transforms, as a program's ops say.

use glam::{Quat, Vec3A};

use crate::program::{Action, Op};
use crate::trs::{Trs, slerp};

/// A reference scale nearer to zero than this has no ratio, and its difference is none.
pub(crate) const LEAST_SCALE: f32 = 1e-6;

/// Applies `op` to every joint of `top`.
#[inline(always)]
pub(crate) fn blend(op: &Op, top: &mut [Trs], operand: &[Trs]) {
    for (joint, (top, operand)) in top.iter_mut().zip(operand).enumerate() {
        *top = combine(op.action, top, operand, op.weight_at(joint));
    }
}

#[inline(always)]
pub(crate) fn combine(action: Action, top: &Trs, operand: &Trs, weight: f32) -> Trs {
    match action {
        Action::Push => *operand,
        Action::Blend | Action::Add if weight == 0.0 => *top,
        Action::Blend => Trs {
            translation: top.translation.lerp(operand.translation, weight),
            rotation: slerp(top.rotation, operand.rotation, weight),
            scale: top.scale.lerp(operand.scale, weight),
        },
        Action::Add => Trs {
            translation: top.translation + operand.translation * weight,
            rotation: top.rotation * slerp(Quat::IDENTITY, operand.rotation, weight),
            scale: top.scale * Vec3A::ONE.lerp(operand.scale, weight),
        },
        Action::Subtract => Trs {
            translation: top.translation - operand.translation,
            rotation: operand.rotation.conjugate() * top.rotation,
            scale: Vec3A::select(
                operand.scale.abs().cmplt(Vec3A::splat(LEAST_SCALE)),
                Vec3A::ONE,
                top.scale / operand.scale,
            ),
        },
    }
}

/// The same actions, for the weight of a morph target.
pub(crate) fn combine_morph(action: Action, top: f32, operand: f32, weight: f32) -> f32 {
    match action {
        Action::Push => operand,
        Action::Blend => top + (operand - top) * weight,
        Action::Add => top + operand * weight,
        Action::Subtract => top - operand,
    }
}
