//! Works on a batch of rotations at once, with one rotation in each *lane* of a vector register.
//!
//! Crates such as `wide` fix their instructions when they are compiled. Here the work is written
//! as branch-free loops over plain arrays, which the compiler vectorises anew for each set of
//! instructions inside [`vectorize`](super::simd::vectorize).

use std::ops::Range;

use glam::Quat;

use super::simd::Simd;
use super::slerp::{ANGLE_SQUARED, SINE_RATIO};

/// The number of rotations that fit in one batch.
pub(crate) const LANES: usize = 32;
/// The number of `f32` in the widest register that is used.
const LANES_PER_VECTOR: usize = 8;

/// The lanes to loop over for `count` rotations, rounded up to whole vectors so that the loop has
/// no scalar tail. An end that is not a constant keeps the compiler from unrolling the loop before
/// it has vectorised it.
#[inline(always)]
pub(crate) fn lanes(count: usize) -> Range<usize> {
    let vectors = count.div_ceil(LANES_PER_VECTOR);
    0..vectors.min(LANES / LANES_PER_VECTOR) * LANES_PER_VECTOR
}

/// Working memory for one batch. It is kept from call to call, because clearing it each time would
/// cost several percent of a pose. Lanes past the end of a batch hold leftovers, which are worked
/// on and never read.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    /// The packed keys before and after the time that is sampled.
    pub(crate) start_texels: Texels,
    pub(crate) end_texels: Texels,
    /// Where each slerp starts, and afterwards its result.
    pub(crate) rotations: Quats,
    /// Where each slerp ends.
    pub(crate) ends: Quats,
    /// How far each slerp goes.
    pub(crate) weights: [f32; LANES],
}

/// A batch of texels, with an array for each of their two words, so that one load fills a vector.
/// It is aligned so that no such load is split between two cache lines.
#[derive(Debug, Default)]
#[repr(C, align(32))]
pub(crate) struct Texels {
    low: [u32; LANES],
    high: [u32; LANES],
}

impl Texels {
    #[inline(always)]
    pub(crate) fn get(&self, lane: usize) -> [u32; 2] {
        [self.low[lane], self.high[lane]]
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, texel: [u32; 2]) {
        [self.low[lane], self.high[lane]] = texel;
    }
}

/// A batch of rotations, with an array for each component. It is aligned as [`Texels`] is.
#[derive(Debug, Default)]
#[repr(C, align(32))]
pub(crate) struct Quats {
    x: [f32; LANES],
    y: [f32; LANES],
    z: [f32; LANES],
    w: [f32; LANES],
}

impl Quats {
    #[inline(always)]
    pub(crate) fn get(&self, lane: usize) -> [f32; 4] {
        [self.x[lane], self.y[lane], self.z[lane], self.w[lane]]
    }

    #[inline(always)]
    pub(crate) fn quat(&self, lane: usize) -> Quat {
        Quat::from_array(self.get(lane))
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, rotation: [f32; 4]) {
        [self.x[lane], self.y[lane], self.z[lane], self.w[lane]] = rotation;
    }
}

/// [`slerp`](super::slerp::slerp) for one lane, in scalars that the compiler can vectorise.
#[inline(always)]
pub(crate) fn slerp_lane(simd: Simd, from: [f32; 4], to: [f32; 4], fraction: f32) -> [f32; 4] {
    let cosine = dot(simd, from, to);
    let cosine_gap = 1.0 - cosine.abs();
    let angle_squared = cosine_gap * polynomial(simd, &ANGLE_SQUARED, cosine_gap);

    let sign = if cosine < 0.0 { -1.0 } else { 1.0 };
    let from_weight = sine_over_angle(simd, 1.0 - fraction, angle_squared);
    let to_weight = sine_over_angle(simd, fraction, angle_squared) * sign;

    let component = |index: usize| simd.mul_add(from[index], from_weight, to[index] * to_weight);
    let sum = [component(0), component(1), component(2), component(3)];
    let scale = 1.0 / dot(simd, sum, sum).sqrt();
    let [x, y, z, w] = sum;
    [x * scale, y * scale, z * scale, w * scale]
}

/// `sin(share * angle) / angle`.
#[inline(always)]
fn sine_over_angle(simd: Simd, share: f32, angle_squared: f32) -> f32 {
    share * polynomial(simd, &SINE_RATIO, share * share * angle_squared)
}

/// The polynomial with these coefficients, lowest power first, at `x`.
#[inline(always)]
fn polynomial<const N: usize>(simd: Simd, coefficients: &[f32; N], x: f32) -> f32 {
    let mut sum = coefficients[N - 1];
    for &coefficient in coefficients[..N - 1].iter().rev() {
        sum = simd.mul_add(x, sum, coefficient);
    }
    sum
}

#[inline(always)]
fn dot(simd: Simd, left: [f32; 4], right: [f32; 4]) -> f32 {
    let even = simd.mul_add(left[0], right[0], left[2] * right[2]);
    let odd = simd.mul_add(left[1], right[1], left[3] * right[3]);
    even + odd
}
