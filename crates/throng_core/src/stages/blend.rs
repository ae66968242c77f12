//! Combines local transforms, as a program's ops say.

use glam::{Quat, Vec3A};

use crate::curve::Keyable;
use crate::math::lanes::{LANES, Quats, lanes, slerp_lane};
use crate::math::simd::Instructions;
use crate::math::{LEAST_SCALE, Trs, slerp};
use crate::program::{Action, Op};

/// Applies `op` to every joint of `top`.
#[inline(always)]
pub(crate) fn blend(with: Instructions, op: &Op, top: &mut [Trs], operand: &[Trs]) {
    for (batch, (top, operand)) in top.chunks_mut(LANES).zip(operand.chunks(LANES)).enumerate() {
        let (mut turns, mut ends, mut weights) = (Quats::ZERO, Quats::ZERO, [0.0; LANES]);
        if op.action != Action::Subtract {
            for (lane, (top, operand)) in top.iter().zip(operand).enumerate() {
                turns.set(lane, slerp_start(op.action, top).into());
                ends.set(lane, operand.rotation.into());
                weights[lane] = op.weight_at(batch * LANES + lane);
            }
            for lane in lanes(top.len()) {
                turns.set(
                    lane,
                    slerp_lane(with, turns.get(lane), ends.get(lane), weights[lane]),
                );
            }
        }
        for (lane, (top, operand)) in top.iter_mut().zip(operand).enumerate() {
            *top = combine_with(op.action, top, operand, weights[lane], || turns.quat(lane));
        }
    }
}

#[inline(always)]
pub(crate) fn combine(action: Action, top: &Trs, operand: &Trs, weight: f32) -> Trs {
    combine_with(action, top, operand, weight, || {
        slerp(slerp_start(action, top), operand.rotation, weight)
    })
}

#[inline(always)]
fn slerp_start(action: Action, top: &Trs) -> Quat {
    if action == Action::Add {
        Quat::IDENTITY
    } else {
        top.rotation
    }
}

/// `turn` is the slerp from [`slerp_start`] to the operand's rotation.
#[inline(always)]
fn combine_with(
    action: Action,
    top: &Trs,
    operand: &Trs,
    weight: f32,
    turn: impl FnOnce() -> Quat,
) -> Trs {
    match action {
        // Graphs go through `Weighed::join` instead.
        Action::Push | Action::Mix | Action::Sum => *operand,
        Action::Blend | Action::Add if weight == 0.0 => *top,
        Action::Blend => Trs {
            translation: top.translation.lerp(operand.translation, weight),
            rotation: turn(),
            scale: top.scale.lerp(operand.scale, weight),
        },
        Action::Add => Trs {
            translation: top.translation + operand.translation * weight,
            rotation: top.rotation * turn(),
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
        Action::Push | Action::Mix | Action::Sum => operand,
        Action::Blend => top + (operand - top) * weight,
        Action::Add => top + operand * weight,
        Action::Subtract => top - operand,
    }
}

/// One channel in a graph, with the weight gathered so far, or `None` while nothing has keyed it.
#[derive(Clone, Copy)]
pub(crate) struct Weighed<T>(pub(crate) T, pub(crate) Option<f32>);

impl<T: Summable> Weighed<T> {
    pub(crate) fn new(value: T, is_keyed: bool) -> Self {
        Self(value, is_keyed.then_some(0.0))
    }

    /// Applies a `Mix` or a `Sum`.
    pub(crate) fn join(self, operand: Self, op: &Op, joint: usize) -> Self {
        if operand.1.is_none() || op.mask.is_some_and(|mask| mask[joint] == 0.0) {
            return self;
        }
        let total = self.1.unwrap_or(0.0) + op.weight;
        match (op.action, self.1) {
            (Action::Sum, so_far) => Self(
                so_far
                    .map_or(T::NOTHING, |_| self.0)
                    .plus(operand.0, op.weight),
                Some(0.0),
            ),
            (_, None) => Self(operand.0, Some(total)),
            (_, Some(_)) => Self(
                self.0
                    .interpolate(operand.0, if total > 0.0 { op.weight / total } else { 0.0 }),
                Some(total),
            ),
        }
    }
}

pub(crate) trait Summable: Keyable {
    const NOTHING: Self;

    fn plus(self, other: Self, weight: f32) -> Self {
        self + other * weight
    }
}

impl Summable for f32 {
    const NOTHING: Self = 0.0;
}

impl Summable for Vec3A {
    const NOTHING: Self = Self::ZERO;
}

impl Summable for Quat {
    const NOTHING: Self = Self::IDENTITY;

    /// The slerp covers weights in 0..=1, so a larger turn is made by doubling a smaller one.
    fn plus(self, other: Self, weight: f32) -> Self {
        let (mut share, mut doublings) = (weight.abs(), 0);
        while share > 1.0 {
            (share, doublings) = (share * 0.5, doublings + 1);
        }
        let turn = slerp(
            Self::IDENTITY,
            if weight < 0.0 {
                other.conjugate()
            } else {
                other
            },
            share,
        );
        (0..doublings).fold(turn, |turn, _| (turn * turn).normalize()) * self
    }
}
