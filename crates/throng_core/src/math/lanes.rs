//! Many rotations at a time.
//!
//! Crates such as `wide` fix their instructions when they are compiled. Here the work is written
//! as branch-free loops over plain arrays, which the compiler vectorises anew inside
//! [`with_widest`](crate::math::simd::with_widest).

use glam::Quat;

use super::trs::{ANGLE_SQUARED, SINE_RATIO};
use crate::math::simd::Instructions;

/// The most rotations in one batch.
pub(crate) const LANES: usize = 32;

/// The lanes to loop over for `count` rotations. Whole vectors leave no scalar tail, and a bound
/// that is not a constant keeps the loop from being unrolled before it is vectorised.
#[inline(always)]
pub(crate) fn lanes(count: usize) -> std::ops::Range<usize> {
    0..count.div_ceil(8).min(LANES / 8) * 8
}

/// A batch of rotations, a component at a time.
pub(crate) struct Quats([[f32; LANES]; 4]);

impl Quats {
    pub(crate) const ZERO: Self = Self([[0.0; LANES]; 4]);

    #[inline(always)]
    pub(crate) fn get(&self, lane: usize) -> [f32; 4] {
        [
            self.0[0][lane],
            self.0[1][lane],
            self.0[2][lane],
            self.0[3][lane],
        ]
    }

    #[inline(always)]
    pub(crate) fn quat(&self, lane: usize) -> Quat {
        Quat::from_array(self.get(lane))
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, rotation: [f32; 4]) {
        [
            self.0[0][lane],
            self.0[1][lane],
            self.0[2][lane],
            self.0[3][lane],
        ] = rotation;
    }
}

/// [`super::trs::slerp`], for one lane.
#[inline(always)]
pub(crate) fn slerp_lane(with: Instructions, from: [f32; 4], to: [f32; 4], t: f32) -> [f32; 4] {
    let fma = |a, b, c| with.mul_add(a, b, c);
    let dot =
        |a: [f32; 4], b: [f32; 4]| fma(a[0], b[0], a[2] * b[2]) + fma(a[1], b[1], a[3] * b[3]);
    let ([a0, a1, a2, a3, a4, a5], [s0, s1, s2, s3, s4]) = (ANGLE_SQUARED, SINE_RATIO);
    let cosine = dot(from, to);
    let y = 1.0 - cosine.abs();
    let angle_squared = y * fma(y, fma(y, fma(y, fma(y, fma(y, a5, a4), a3), a2), a1), a0);
    let weight = |share: f32| {
        let u = share * share * angle_squared;
        share * fma(u, fma(u, fma(u, fma(u, s4, s3), s2), s1), s0)
    };
    let (near, far) = (
        weight(1.0 - t),
        weight(t) * if cosine < 0.0 { -1.0 } else { 1.0 },
    );
    let part = |index: usize| fma(from[index], near, to[index] * far);
    let sum = [part(0), part(1), part(2), part(3)];
    let scale = 1.0 / dot(sum, sum).sqrt();
    [
        sum[0] * scale,
        sum[1] * scale,
        sum[2] * scale,
        sum[3] * scale,
    ]
}
