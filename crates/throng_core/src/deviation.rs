//! How far apart two evaluations of one pose are, measured where it would show.

use glam::{BVec3, Mat4, Vec3};

use crate::math::Bounds;
use crate::rig::Rig;

/// The CPU and GPU back ends agree to this fraction of the model's size.
pub const BACKEND_TOLERANCE: f32 = 2e-5;

/// The furthest that a joint, or a vertex that it moves, is from where it should be.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Deviation {
    /// In the units of the matrices. Infinite where a matrix has a NaN.
    pub distance: f32,
    /// The joint's index in the rig.
    pub joint: usize,
}

impl Deviation {
    /// Compares the matrices of each joint.
    pub fn of_joints(rig: &Rig, a: &[Mat4], b: &[Mat4]) -> Self {
        let at = |joint: usize, vertices| Self::at(joint, a[joint] - b[joint], vertices);
        let origins = (0..rig.joints().len()).map(|joint| at(joint, Bounds::EMPTY));
        origins
            .chain(rig.binds().iter().map(|bind| at(bind.joint, bind.vertices)))
            .fold(Self::default(), Self::max)
    }

    /// Compares two palettes.
    pub fn of_palettes(rig: &Rig, a: &[Mat4], b: &[Mat4]) -> Self {
        Self::of_each_entry(rig, a, b).fold(Self::default(), Self::max)
    }

    /// Compares two palettes, entry by entry.
    pub fn of_each_entry(rig: &Rig, a: &[Mat4], b: &[Mat4]) -> impl Iterator<Item = Self> {
        rig.binds()
            .iter()
            .zip(a.iter().zip(b))
            .map(|(bind, (a, b))| {
                let bind_from_joint = Some(bind.joint_from_bind.inverse())
                    .filter(|matrix| matrix.is_finite())
                    .unwrap_or_default();
                Self::at(
                    bind.joint,
                    (*a - *b) * Mat4::from(bind_from_joint),
                    bind.vertices,
                )
            })
    }

    /// The larger of the two.
    #[must_use]
    pub fn max(self, other: Self) -> Self {
        if other.distance > self.distance {
            other
        } else {
            self
        }
    }

    fn at(joint: usize, difference: Mat4, vertices: Bounds) -> Self {
        if !difference.is_finite() {
            return Self {
                distance: f32::INFINITY,
                joint,
            };
        }
        let corner = |bits: u8| {
            Vec3::select(
                BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0),
                vertices.max,
                vertices.min,
            )
        };
        let corners = (0..if vertices.is_empty() { 0 } else { 8 }).map(corner);
        let distances = corners
            .chain([Vec3::ZERO])
            .map(|point| (difference * point.extend(1.0)).length());
        Self {
            distance: distances.fold(0.0, f32::max),
            joint,
        }
    }
}
