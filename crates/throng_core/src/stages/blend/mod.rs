//! The `blend` stage: combines two poses, as one op of a program says.
//!
//! `top` is the pose on top of the program's stack, which the result replaces, and `operand` is the
//! pose that the op brings to it. This file has the actions of layers and fades. Those of Bevy's
//! graphs, `Mix` and `Sum`, work on one channel at a time and are in [`graph`].

pub(crate) mod graph;

use glam::{Quat, Vec3A};

use crate::math::lanes::{Batch, LANES, lanes, slerp_lane};
use crate::math::simd::Simd;
use crate::math::{MIN_SCALE, Trs, slerp};
use crate::program::{Action, Op};

/// Applies `op` to every joint of `top`.
#[inline(always)]
pub(crate) fn blend(simd: Simd, op: &Op, top: &mut [Trs], operand: &[Trs], batch: &mut Batch) {
    let chunks = top.chunks_mut(LANES).zip(operand.chunks(LANES));
    for (chunk, (top, operand)) in chunks.enumerate() {
        // The slerps are most of the work, so they are done first, for the whole batch. A
        // subtraction uses neither a slerp nor a weight.
        if op.action != Action::Subtract {
            for (lane, (top, operand)) in top.iter().zip(operand).enumerate() {
                batch
                    .rotations
                    .set(lane, slerp_start(op.action, top).into());
                batch.ends.set(lane, operand.rotation.into());
                batch.weights[lane] = op.weight_at(chunk * LANES + lane);
            }
            for lane in lanes(top.len()) {
                let start = batch.rotations.get(lane);
                let end = batch.ends.get(lane);
                let rotation = slerp_lane(simd, start, end, batch.weights[lane]);
                batch.rotations.set(lane, rotation);
            }
        }

        for (lane, (top, operand)) in top.iter_mut().zip(operand).enumerate() {
            let slerped = || batch.rotations.quat(lane);
            *top = combine(op.action, top, operand, batch.weights[lane], slerped);
        }
    }
}

/// [`blend`] for one joint.
#[inline(always)]
pub(crate) fn blend_joint(action: Action, top: &Trs, operand: &Trs, weight: f32) -> Trs {
    let slerped = || slerp(slerp_start(action, top), operand.rotation, weight);
    combine(action, top, operand, weight, slerped)
}

/// [`blend`] for the weight of one morph target.
pub(crate) fn blend_morph(action: Action, top: f32, operand: f32, weight: f32) -> f32 {
    match action {
        Action::Push | Action::Mix | Action::Sum => operand,
        Action::Blend => top + (operand - top) * weight,
        Action::Add => top + operand * weight,
        Action::Subtract => top - operand,
    }
}

/// Where an action's slerp towards the operand starts. `Add` takes a share of the operand alone.
#[inline(always)]
fn slerp_start(action: Action, top: &Trs) -> Quat {
    if action == Action::Add {
        Quat::IDENTITY
    } else {
        top.rotation
    }
}

/// The result of an action on one joint. `slerped` gives the slerp from [`slerp_start`] to the
/// operand's rotation, by `weight`.
#[inline(always)]
fn combine(
    action: Action,
    top: &Trs,
    operand: &Trs,
    weight: f32,
    slerped: impl FnOnce() -> Quat,
) -> Trs {
    match action {
        // These never get here: a push has nothing to combine, and graphs go through `graph`.
        Action::Push | Action::Mix | Action::Sum => *operand,
        // A joint that is masked out keeps its exact value, which a slerp would round.
        Action::Blend | Action::Add if weight == 0.0 => *top,
        Action::Blend => Trs {
            translation: top.translation.lerp(operand.translation, weight),
            rotation: slerped(),
            scale: top.scale.lerp(operand.scale, weight),
        },
        Action::Add => Trs {
            translation: top.translation + operand.translation * weight,
            rotation: top.rotation * slerped(),
            scale: top.scale * Vec3A::ONE.lerp(operand.scale, weight),
        },
        Action::Subtract => {
            // There is no ratio to a scale of zero, so such an axis counts as unchanged.
            let is_collapsed = operand.scale.abs().cmplt(Vec3A::splat(MIN_SCALE));
            Trs {
                translation: top.translation - operand.translation,
                rotation: operand.rotation.conjugate() * top.rotation,
                scale: Vec3A::select(is_collapsed, Vec3A::ONE, top.scale / operand.scale),
            }
        }
    }
}
