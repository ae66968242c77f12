//! The one spherical interpolation that every stage uses, on both back ends.
//!
//! GPUs promise little about `acos` and `sin`, so both are polynomials here and in the WGSL.

use glam::{Quat, Vec4};

/// The coefficients of acos(1 - y)² / y for y in 0..=1, lowest power first.
pub(super) const ANGLE_SQUARED: [f32; 6] = [
    1.999_996_1,
    0.333_604_25,
    0.085_911_34,
    0.040_223_096,
    -0.009_392_365,
    0.017_053_513,
];

/// The coefficients of sin(x) / x in powers of x², for x in 0..=π/2, lowest power first.
pub(super) const SINE_RATIO: [f32; 5] = [
    1.0,
    -0.166_666_66,
    0.008_333_242_5,
    -0.000_198_227_62,
    2.634_815_5e-6,
];

/// Spherical interpolation along the shorter arc, for a `fraction` in 0..=1, good to 1e-6 radians.
#[inline(always)]
pub(crate) fn slerp(from: Quat, to: Quat, fraction: f32) -> Quat {
    let from = Vec4::from(from);
    let to = Vec4::from(to);
    let cosine = from.dot(to);

    // Find the square of the angle between the two.
    let [a0, a1, a2, a3, a4, a5] = ANGLE_SQUARED;
    let y = 1.0 - cosine.abs();
    let angle_squared = y * (a0 + y * (a1 + y * (a2 + y * (a3 + y * (a4 + y * a5)))));

    // Each end is weighted by the sine of its share of the angle. A factor common to both weights
    // does not matter, because the sum is normalised, so the sines are left divided by the angle.
    let [s0, s1, s2, s3, s4] = SINE_RATIO;
    let shares = Vec4::new(1.0 - fraction, fraction, 0.0, 0.0);
    let x2 = shares * shares * angle_squared;
    let weights = shares * (s0 + x2 * (s1 + x2 * (s2 + x2 * (s3 + x2 * s4))));

    // `to` and `-to` are one rotation, and the one nearer to `from` gives the shorter arc.
    let to_weight = if cosine < 0.0 { -weights.y } else { weights.y };
    let sum = from * weights.x + to * to_weight;
    Quat::from_vec4(sum / sum.length())
}

#[cfg(test)]
mod tests {
    use glam::{DQuat, Vec3};

    use super::*;

    #[test]
    fn slerp_is_exact_at_every_angle_and_sign() {
        let axis = Vec3::new(1.0, -2.0, 0.5).normalize();
        let from = Quat::from_rotation_x(0.7);
        for degrees in 0..180 {
            let angle = (degrees as f32).to_radians();
            for sign in [1.0, -1.0] {
                let to = from * Quat::from_axis_angle(axis, angle) * sign;
                for step in 0..=16 {
                    let fraction = step as f32 / 16.0;
                    let turn = DQuat::from_axis_angle(axis.as_dvec3(), f64::from(angle * fraction));
                    let exact = from.as_dquat() * turn;
                    let error = (slerp(from, to, fraction).as_dquat() - exact).length();
                    assert!(error < 6e-7, "{error} at {fraction} of {degrees} degrees");
                }
            }
        }
    }
}
