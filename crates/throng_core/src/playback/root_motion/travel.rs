//! The arithmetic of blending root motion over a stretch of time in which both the weights and
//! the clips' speeds change.
//!
//! A clip that is fading out counts for more if it moves early in the stretch, and a character that
//! turns early ends up elsewhere than one that turns late. So a [`Travel`] splits a movement into
//! four *shares*, one for each of four sample times. Each share is a [twist](crate::root_path), and
//! counts with the weight and the heading of its own time.
//!
//! This is Gauss-Legendre integration, except that a share comes from the clip's whole movement,
//! not from its speed at one time. So it is exact for a weight that follows a cubic curve, however
//! unevenly the clip moves.
//!
//! In this file, the time `t` runs from -½ at the start of a stretch to ½ at its end.

use std::f64::consts::PI;

use glam::{DQuat, DVec3, DVec4, Vec4, Vec4Swizzles};

use super::motion::PreciseMotion;
use crate::root_path::PathPoint;

/// The first, second and third moments of a stretch of fewer cycles than these would be mostly
/// rounding error.
const MIN_STRETCHES: [f64; 3] = [1e-7, 1e-5, 3e-4];
/// A stretch counts as at most this many cycles, so that the motion fits an `f32`.
const MAX_STRETCH: f64 = 1e19;

/// The highest degree of a polynomial in time that a weight may follow, for an exact result.
pub(super) const MAX_EXACT_DEGREE: u32 = 3;

/// The sample times, as values of `t`.
pub(super) const SAMPLE_TIMES: [f64; 4] = [-OUTER_TIME, -INNER_TIME, INNER_TIME, OUTER_TIME];
const INNER_TIME: f64 = 0.169_990_521_792_428_13;
const OUTER_TIME: f64 = 0.430_568_155_797_026_3;

/// For each sample time, how much of each share has been made by then. These are the coefficients
/// of the four-stage Gauss-Legendre method, each divided by the weight of its column.
#[rustfmt::skip]
const MADE_BY_SAMPLE_TIME: [DVec4; 4] = [
    DVec4::new(0.5, -0.081_589_750_032, 0.038_725_926_568, -0.020_440_420_684),
    DVec4::new(1.081_589_750_032, 0.5, -0.085_503_751_411, 0.038_725_926_568),
    DVec4::new(0.961_274_073_432, 1.085_503_751_411, 0.5, -0.081_589_750_032),
    DVec4::new(1.020_440_420_684, 0.961_274_073_432, 1.081_589_750_032, 0.5),
];

/// What an animation's paths say at one time, as the weighted mean over its clips.
#[derive(Clone, Copy, Default)]
pub(super) struct Reading {
    /// The position of its clock, which counts cycles and does not wrap.
    pub(super) cycles: f64,
    /// The twist of a whole cycle.
    pub(super) per_cycle: DVec4,
    pub(super) point: PathPoint,
}

/// The *moments* of the movement between two readings: its twist when it is weighted by 1, by `t`,
/// by `t²` and by `t³`. The clock must move evenly between them.
#[inline]
fn moments_between(start: &Reading, end: &Reading) -> [DVec4; 4] {
    let stretch = (end.cycles - start.cycles).clamp(-MAX_STRETCH, MAX_STRETCH);
    let [has_first, has_second, has_third] = MIN_STRETCHES.map(|min| stretch.abs() >= min);

    // The rise of each of the offset's integrals, and the mean of its two ends. The scales turn
    // integrals over the phase into integrals over `t`.
    let inverse = 1.0 / stretch;
    let scales = [1.0, inverse, inverse.powi(2), inverse.powi(3)];
    let before = &start.point.integrals;
    let after = &end.point.integrals;
    let rise = |order: usize| (after[order] - before[order]) * scales[order];
    let mean = |order: usize| (after[order] + before[order]) * (0.5 * scales[order]);

    // Each moment is an integration by parts. One that cannot be measured is what it would be if
    // the speed changed evenly: 1/12 is the mean of `t²`, and 0.15 is the mean of `t⁴` over that.
    let even = start.per_cycle * stretch;
    let total = even + rise(0);
    let first = if has_first {
        mean(0) - rise(1)
    } else {
        DVec4::ZERO
    };
    let second = if has_second {
        even * (1.0 / 12.0) + rise(0) * 0.25 + (rise(2) - mean(1)) * 2.0
    } else {
        total * (1.0 / 12.0)
    };
    let third = if has_third {
        mean(0) * 0.25 - rise(1) * 0.75 + (mean(2) - rise(3)) * 6.0
    } else {
        first * 0.15
    };
    [total, first, second, third]
}

/// The four shares that, placed at the sample times, have these moments.
#[inline]
fn shares_with(moments: [DVec4; 4]) -> [DVec4; 4] {
    const INNER_SQUARED: f64 = INNER_TIME * INNER_TIME;
    const PER_SQUARE: f64 = 1.0 / (OUTER_TIME * OUTER_TIME - INNER_SQUARED);

    // The sums of opposite shares make the even moments, and their differences make the odd ones.
    let [total, first, second, third] = moments;
    let outer_sum = (second - total * INNER_SQUARED) * PER_SQUARE;
    let inner_sum = total - outer_sum;
    let outer_difference = (third - first * INNER_SQUARED) * (PER_SQUARE / OUTER_TIME);
    let inner_difference = (first - outer_difference * OUTER_TIME) * (1.0 / INNER_TIME);
    [
        (outer_sum - outer_difference) * 0.5,
        (inner_sum - inner_difference) * 0.5,
        (inner_sum + inner_difference) * 0.5,
        (outer_sum + outer_difference) * 0.5,
    ]
}

/// The movement over a stretch of time. The default is no movement.
#[derive(Clone, Copy, Default)]
pub(super) struct Travel {
    shares: [DVec4; 4],
}

impl Travel {
    /// Adds the movement of one animation between two readings, given its weight at each sample
    /// time.
    #[inline]
    pub(super) fn add_weighted(&mut self, start: &Reading, end: &Reading, weights: Vec4) {
        let shares = shares_with(moments_between(start, end));
        for (index, share) in shares.into_iter().enumerate() {
            self.shares[index] += share * f64::from(weights[index]);
        }
    }

    /// Where the movement leaves the character.
    #[inline]
    pub(super) fn to_motion(self) -> PreciseMotion {
        let total: DVec4 = self.shares.iter().sum();
        let [first, second, third, fourth] = self.shares;
        let turns = DVec4::new(first.w, second.w, third.w, fourth.w);

        // Four headings cannot follow a character that spins, so that is taken as one even arc.
        if turns == DVec4::ZERO || total.w.abs() > PI {
            return motion_of(total);
        }
        let mut translation = DVec3::ZERO;
        for (share, made) in self.shares.iter().zip(MADE_BY_SAMPLE_TIME) {
            let heading = turns.dot(made);
            translation += share.xyz().rotate_y(heading);
        }
        PreciseMotion {
            translation,
            yaw: total.w,
        }
    }
}

/// The motion that `twist` makes along one arc.
fn motion_of(twist: DVec4) -> PreciseMotion {
    let (half_turn, chord_scale) = chord_of_arc(twist.w);
    PreciseMotion {
        translation: half_turn * (twist.xyz() * chord_scale),
        yaw: twist.w,
    }
}

/// The twist that makes `motion` along one arc. Its turn must be in -π..=π.
pub(super) fn twist_of(motion: PreciseMotion) -> DVec4 {
    let (half_turn, chord_scale) = chord_of_arc(motion.yaw);
    let along_arc = half_turn.inverse() * motion.translation / chord_scale;
    along_arc.extend(motion.yaw)
}

/// The turn and the scale that take the way along an arc of `yaw` radians about Y to its chord.
fn chord_of_arc(yaw: f64) -> (DQuat, DVec3) {
    let half_yaw = 0.5 * yaw;
    if half_yaw == 0.0 {
        return (DQuat::IDENTITY, DVec3::ONE);
    }
    let half_turn = DQuat::from_rotation_y(half_yaw);
    let sine = 2.0 * half_turn.y * half_turn.w;
    let ratio = sine / half_yaw;
    (half_turn, DVec3::new(ratio, 1.0, ratio))
}
