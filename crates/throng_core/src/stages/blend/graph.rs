//! Blends as Bevy's animation graphs do: `Mix` for a blend node, and `Sum` for an add node.
//!
//! In a graph, a clip counts only for the channels that it keys. So each channel of each joint
//! keeps its own total of the weights that have gone into it.

use glam::{Quat, Vec3A};

use crate::curve::Keyable;
use crate::math::{Trs, slerp};
use crate::program::{Action, Op};

/// One channel of one joint, or one morph weight, part of the way through a graph.
#[derive(Clone, Copy)]
pub(crate) struct GraphChannel<T> {
    /// The result so far. It is the rest value while nothing has keyed the channel.
    pub(crate) value: T,
    /// The sum of the weights mixed in so far, or `None` while nothing has keyed the channel.
    total_weight: Option<f32>,
}

impl<T: Summable> GraphChannel<T> {
    pub(crate) fn new(value: T, is_keyed: bool) -> Self {
        Self {
            value,
            total_weight: is_keyed.then_some(0.0),
        }
    }

    /// Applies `op`, a `Mix` or a `Sum`, to a channel of `joint`.
    pub(crate) fn blend(self, operand: Self, op: &Op, joint: usize) -> Self {
        let is_masked_out = || op.mask.is_some_and(|mask| mask[joint] == 0.0);
        if operand.total_weight.is_none() || is_masked_out() {
            self
        } else if op.action == Action::Sum {
            self.sum(operand.value, op.weight)
        } else {
            self.mix(operand.value, op.weight)
        }
    }

    /// Adds `value` to the weighted sum so far.
    fn sum(self, value: T, weight: f32) -> Self {
        let sum_so_far = match self.total_weight {
            Some(_) => self.value,
            None => T::EMPTY_SUM,
        };
        Self {
            value: sum_so_far.add_weighted(value, weight),
            total_weight: Some(0.0),
        }
    }

    /// Adds `value` to the weighted mean so far.
    fn mix(self, value: T, weight: f32) -> Self {
        let total = self.total_weight.unwrap_or(0.0) + weight;
        let share = if total > 0.0 { weight / total } else { 0.0 };
        let mean = match self.total_weight {
            Some(_) => self.value.interpolate(value, share),
            None => value,
        };
        Self {
            value: mean,
            total_weight: Some(total),
        }
    }
}

/// The three channels of one joint, part of the way through a graph.
#[derive(Clone, Copy)]
pub(crate) struct GraphJoint {
    translation: GraphChannel<Vec3A>,
    rotation: GraphChannel<Quat>,
    scale: GraphChannel<Vec3A>,
}

impl GraphJoint {
    /// `is_keyed` is for the translation, rotation and scale of `local`.
    #[inline]
    pub(crate) fn new(local: Trs, is_keyed: [bool; 3]) -> Self {
        Self {
            translation: GraphChannel::new(local.translation, is_keyed[0]),
            rotation: GraphChannel::new(local.rotation, is_keyed[1]),
            scale: GraphChannel::new(local.scale, is_keyed[2]),
        }
    }

    /// Applies `op`, a `Mix` or a `Sum`, to each channel of `joint`.
    #[inline]
    pub(crate) fn blend(&self, operand: &Self, op: &Op, joint: usize) -> Self {
        Self {
            translation: self.translation.blend(operand.translation, op, joint),
            rotation: self.rotation.blend(operand.rotation, op, joint),
            scale: self.scale.blend(operand.scale, op, joint),
        }
    }

    /// The result so far.
    #[inline]
    pub(crate) fn local(&self) -> Trs {
        Trs {
            translation: self.translation.value,
            rotation: self.rotation.value,
            scale: self.scale.value,
        }
    }
}

/// A value that an add node can sum.
pub(crate) trait Summable: Keyable {
    /// The sum of no values.
    const EMPTY_SUM: Self;

    /// Adds `weight` times `other`. The weight can be any finite number.
    fn add_weighted(self, other: Self, weight: f32) -> Self {
        self + other * weight
    }
}

impl Summable for f32 {
    const EMPTY_SUM: Self = 0.0;
}

impl Summable for Vec3A {
    const EMPTY_SUM: Self = Self::ZERO;
}

impl Summable for Quat {
    const EMPTY_SUM: Self = Self::IDENTITY;

    fn add_weighted(self, other: Self, weight: f32) -> Self {
        // The slerp covers only weights in 0..=1. So a negative weight turns the other way, and a
        // larger turn is made by doubling a smaller one.
        let direction = if weight < 0.0 {
            other.conjugate()
        } else {
            other
        };
        let mut share = weight.abs();
        let mut doublings = 0;
        while share > 1.0 {
            share *= 0.5;
            doublings += 1;
        }
        let mut turn = slerp(Self::IDENTITY, direction, share);
        for _ in 0..doublings {
            turn = (turn * turn).normalize();
        }
        turn * self
    }
}
