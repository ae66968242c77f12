//! A joint's transform relative to its parent, as translation, rotation and scale.

use std::ops::Range;

use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A, Vec4, Vec4Swizzles};

/// A scale nearer to zero than this counts as zero, and nothing is divided by it.
pub(crate) const MIN_SCALE: f32 = 1e-6;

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

    /// Builds a transform from unaligned parts.
    pub fn new(translation: Vec3, rotation: Quat, scale: Vec3) -> Self {
        Self {
            translation: translation.into(),
            rotation,
            scale: scale.into(),
        }
    }

    /// Splits a matrix into its parts. Shear is lost, and a collapsed axis gets no rotation.
    pub fn from_affine(matrix: Affine3A) -> Self {
        // A rotation cannot mirror, so a mirrored matrix gets a negative scale along x.
        let axes = matrix.matrix3;
        let x_sign = if axes.determinant() < 0.0 { -1.0 } else { 1.0 };
        let scale = Vec3A::new(
            axes.x_axis.length() * x_sign,
            axes.y_axis.length(),
            axes.z_axis.length(),
        );
        Self {
            translation: matrix.translation,
            rotation: rotation_of_axes([axes.x_axis * x_sign, axes.y_axis, axes.z_axis]),
            scale,
        }
    }

    /// The same transform as a matrix.
    #[inline(always)]
    pub fn to_affine(&self) -> Affine3A {
        // This is the usual matrix of a quaternion, three entries at a time. Lane i of `diagonal`,
        // `left` and `right` is the entry of row i that is on the diagonal, one place to its left,
        // and one place to its right, wrapping round at the edges.
        let rotation = Vec4::from(self.rotation);
        let doubled = rotation + rotation;
        let squares = rotation * doubled;
        let diagonal = Vec4::ONE - squares.yzxw() - squares.zxyw();
        let symmetric = rotation * doubled.yzxw();
        let skew = rotation.zxyw() * doubled.wwww();
        let left = (symmetric + skew).zxyw();
        let right = symmetric - skew;

        let column = |x: Vec4, y: Vec4, z: Vec4| Vec3A::from_vec4(x.with_y(y.y).with_z(z.z));
        Affine3A {
            matrix3: Mat3A::from_cols(
                column(diagonal, left, right) * self.scale.x,
                column(right, diagonal, left) * self.scale.y,
                column(left, right, diagonal) * self.scale.z,
            ),
            translation: self.translation,
        }
    }

    /// Whether no part is NaN or infinite.
    pub fn is_finite(&self) -> bool {
        self.translation.is_finite() && self.rotation.is_finite() && self.scale.is_finite()
    }

    /// Whether it is a reflection, which it is if an odd number of its axes have a negative scale.
    #[doc(hidden)]
    pub fn mirrors(&self) -> bool {
        let negative_axes = self.scale.cmplt(Vec3A::ZERO).bitmask();
        negative_axes.count_ones() % 2 == 1
    }
}

impl Default for Trs {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// The rotation that points x, y and z along `axes`. One axis of zero length is rebuilt from the
/// other two. With more than one, there is no rotation.
fn rotation_of_axes(axes: [Vec3A; 3]) -> Quat {
    let matrix = match axes.map(Vec3A::try_normalize) {
        [Some(x), Some(y), Some(z)] => Mat3A::from_cols(x, y, z),
        [None, Some(y), Some(z)] => Mat3A::from_cols(y.cross(z), y, z),
        [Some(x), None, Some(z)] => Mat3A::from_cols(x, z.cross(x), z),
        [Some(x), Some(y), None] => Mat3A::from_cols(x, y, x.cross(y)),
        _ => return Quat::IDENTITY,
    };
    unit_or_identity(Quat::from_mat3a(&matrix).into())
}

/// The unit quaternion along one of any length, as a game or a file may give it. There is no
/// rotation if it is zero or not finite.
#[inline]
pub(crate) fn normalize_rotation(rotation: Quat) -> Quat {
    /// Within this range, the square of the length neither overflows nor loses precision.
    const SAFE_LENGTH_SQUARED: Range<f32> = 1e-12..1e30;
    let raw = Vec4::from(rotation);
    if SAFE_LENGTH_SQUARED.contains(&raw.length_squared()) {
        return unit_or_identity(raw);
    }
    let unit = raw.as_dvec4().try_normalize();
    unit.map_or(Quat::IDENTITY, |unit| Quat::from_vec4(unit.as_vec4()))
}

/// The unit quaternion along `raw`, or no rotation where `raw` has no direction. It matches the
/// shader, and the square of the length must fit an `f32`.
#[inline(always)]
pub(crate) fn unit_or_identity(raw: Vec4) -> Quat {
    const MIN_LENGTH_SQUARED: f32 = 1e-20;
    let length_squared = raw.length_squared();
    if length_squared > MIN_LENGTH_SQUARED {
        Quat::from_vec4(raw / length_squared.sqrt())
    } else {
        Quat::IDENTITY
    }
}

/// The length of a matrix's longest axis.
#[inline]
pub fn largest_scale(matrix: &Affine3A) -> f32 {
    let axes = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    let squared_lengths = axes.map(Vec3A::length_squared);
    squared_lengths.into_iter().fold(0.0, f32::max).sqrt()
}

/// `matrix`, followed by a move of `offset`.
#[inline(always)]
pub(crate) fn translated(mut matrix: Affine3A, offset: Vec3A) -> Affine3A {
    matrix.translation += offset;
    matrix
}

#[cfg(test)]
mod tests {
    use glam::EulerRot;

    use super::*;

    #[test]
    fn matrices_survive_a_split_when_mirrored_or_flat() {
        let rotation = Quat::from_euler(EulerRot::XYZ, 0.3, -1.1, 2.0);
        for scale in [[1.0, 2.0, 3.0], [1.0, -2.0, 3.0], [0.0, 2.0, 3.0], [0.0; 3]] {
            let matrix = Affine3A::from_scale_rotation_translation(scale.into(), rotation, Vec3::X);
            let rebuilt = Trs::from_affine(matrix).to_affine();
            assert!(rebuilt.abs_diff_eq(matrix, 2e-6), "{scale:?}");
        }
    }
}
