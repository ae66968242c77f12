//! A joint's transform relative to its parent, and the one slerp that every stage uses.

use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A, Vec4};

/// A reference scale nearer to zero than this has no ratio, and its difference is none.
pub(crate) const LEAST_SCALE: f32 = 1e-6;

/// Translation, rotation and scale, applied in the opposite order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trs {
    /// Translation, in the parent's space.
    pub translation: Vec3A,
    /// Rotation, of unit length.
    pub rotation: Quat,
    /// Scale along each local axis. Zero and negative values are allowed.
    pub scale: Vec3A,
}

impl Trs {
    /// The transform that changes nothing.
    pub const IDENTITY: Self = Self {
        translation: Vec3A::ZERO,
        rotation: Quat::IDENTITY,
        scale: Vec3A::ONE,
    };

    /// Splits a matrix into its parts. Shear is lost, and a collapsed axis gets no rotation.
    pub fn from_affine(matrix: Affine3A) -> Self {
        let axes = matrix.matrix3;
        let mirror = if axes.determinant() < 0.0 { -1.0 } else { 1.0 };
        let scale = Vec3A::new(
            axes.x_axis.length() * mirror,
            axes.y_axis.length(),
            axes.z_axis.length(),
        );
        let unit = [axes.x_axis * mirror, axes.y_axis, axes.z_axis].map(Vec3A::try_normalize);
        let rotation = match unit {
            [Some(x), Some(y), Some(z)] => Some([x, y, z]),
            [None, Some(y), Some(z)] => Some([y.cross(z), y, z]),
            [Some(x), None, Some(z)] => Some([x, z.cross(x), z]),
            [Some(x), Some(y), None] => Some([x, y, x.cross(y)]),
            _ => None,
        }
        .map_or(Quat::IDENTITY, |[x, y, z]| {
            unit_or_identity(Quat::from_mat3a(&Mat3A::from_cols(x, y, z)).into())
        });
        Self {
            translation: matrix.translation,
            rotation,
            scale,
        }
    }

    /// The same transform as a matrix.
    #[inline(always)]
    pub fn to_affine(&self) -> Affine3A {
        use glam::Vec4Swizzles;
        let q = Vec4::from(self.rotation);
        let twice = q + q;
        // Lane i of each vector is an entry of row i: on the diagonal, left of it, or right of it.
        let squares = q * twice;
        let diagonal = Vec4::ONE - squares.yzxw() - squares.zxyw();
        let (mixed, turned) = (q * twice.yzxw(), q.zxyw() * twice.wwww());
        let (below, above) = ((mixed + turned).zxyw(), mixed - turned);
        let axis = |x: Vec4, y: Vec4, z: Vec4, scale: f32| {
            Vec3A::from_vec4(x.with_y(y.y).with_z(z.z)) * scale
        };
        Affine3A {
            matrix3: Mat3A::from_cols(
                axis(diagonal, below, above, self.scale.x),
                axis(above, diagonal, below, self.scale.y),
                axis(below, above, diagonal, self.scale.z),
            ),
            translation: self.translation,
        }
    }

    /// Whether no part is NaN or infinite.
    pub fn is_finite(&self) -> bool {
        self.translation.is_finite() && self.rotation.is_finite() && self.scale.is_finite()
    }

    /// Builds a transform from unaligned parts.
    pub fn new(translation: Vec3, rotation: Quat, scale: Vec3) -> Self {
        Self {
            translation: translation.into(),
            rotation,
            scale: scale.into(),
        }
    }
}

impl Default for Trs {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// The unit quaternion along `raw`, or no rotation where `raw` has no direction.
#[inline(always)]
pub(crate) fn unit_or_identity(raw: Vec4) -> Quat {
    let length_squared = raw.length_squared();
    if length_squared > 1e-20 {
        Quat::from_vec4(raw / length_squared.sqrt())
    } else {
        Quat::IDENTITY
    }
}

/// Spherical interpolation along the shorter arc, for `t` in 0..=1, good to 1e-6 radians.
///
/// GPUs promise little about `acos` and `sin`, so both are polynomials here and in the WGSL.
#[inline(always)]
pub(crate) fn slerp(from: Quat, to: Quat, t: f32) -> Quat {
    let (from, to) = (Vec4::from(from), Vec4::from(to));
    let cosine = from.dot(to);
    let y = 1.0 - cosine.abs();
    let ([a0, a1, a2, a3, a4, a5], [s0, s1, s2, s3, s4]) = (ANGLE_SQUARED, SINE_RATIO);
    let angle_squared = y * (a0 + y * (a1 + y * (a2 + y * (a3 + y * (a4 + y * a5)))));
    // The sine of each share of the angle, over the angle. Normalising supplies the divisor.
    let share = Vec4::new(1.0 - t, t, 0.0, 0.0);
    let u = share * share * angle_squared;
    let weight = share * (s0 + u * (s1 + u * (s2 + u * (s3 + u * s4))));
    let toward = if cosine < 0.0 { -weight.y } else { weight.y };
    let sum = from * weight.x + to * toward;
    Quat::from_vec4(sum / sum.length())
}

/// acos(1 - y)² / y for y in 0..=1, lowest power first.
pub(crate) const ANGLE_SQUARED: [f32; 6] = [
    1.999_996_1,
    0.333_604_25,
    0.085_911_34,
    0.040_223_096,
    -0.009_392_365,
    0.017_053_513,
];
/// sin(x) / x in powers of x², for x in 0..=π/2.
pub(crate) const SINE_RATIO: [f32; 5] = [
    1.0,
    -0.166_666_66,
    0.008_333_242_5,
    -0.000_198_227_62,
    2.634_815_5e-6,
];

#[cfg(test)]
mod tests {
    use glam::DQuat;

    use super::*;

    #[test]
    fn slerp_is_exact_at_every_angle_and_sign() {
        let axis = Vec3::new(1.0, -2.0, 0.5).normalize();
        let from = Quat::from_rotation_x(0.7);
        for degrees in 0..180 {
            let angle = (degrees as f32).to_radians();
            for sign in [1.0, -1.0] {
                let to = from * Quat::from_axis_angle(axis, angle) * sign;
                for t in (0..=16).map(|step| step as f32 / 16.0) {
                    let exact = from.as_dquat()
                        * DQuat::from_axis_angle(axis.as_dvec3(), f64::from(angle * t));
                    let error = (slerp(from, to, t).as_dquat() - exact).length();
                    assert!(error < 6e-7, "{error} at {degrees} degrees, t = {t}");
                }
            }
        }
    }

    #[test]
    fn matrices_survive_a_split_when_mirrored_or_flat() {
        let rotation = Quat::from_euler(glam::EulerRot::XYZ, 0.3, -1.1, 2.0);
        for scale in [[1.0, 2.0, 3.0], [1.0, -2.0, 3.0], [0.0, 2.0, 3.0], [0.0; 3]] {
            let matrix = Affine3A::from_scale_rotation_translation(scale.into(), rotation, Vec3::X);
            assert!(
                Trs::from_affine(matrix)
                    .to_affine()
                    .abs_diff_eq(matrix, 2e-6),
                "{scale:?}"
            );
        }
    }
}
