//! Measures how far apart two evaluations of one pose are, at the joints and vertices where it
//! would show. Tests and `throng verify` compare the CPU and GPU back ends with it.

use glam::{Affine3A, Mat4, Vec3};

use crate::math::Bounds;
use crate::rig::{Bind, Rig};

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
    pub fn of_joints(rig: &Rig, first: &[Mat4], second: &[Mat4]) -> Self {
        let of_joint = |joint: usize, vertices| {
            Self::of_difference(joint, first[joint] - second[joint], vertices)
        };
        let mut worst = Self::default();
        for joint in 0..rig.joints().len() {
            worst = worst.max(of_joint(joint, Bounds::EMPTY));
        }
        for bind in rig.binds() {
            worst = worst.max(of_joint(bind.joint, bind.vertices));
        }
        worst
    }

    /// Compares two palettes.
    pub fn of_palettes(rig: &Rig, first: &[Mat4], second: &[Mat4]) -> Self {
        Self::of_each_entry(rig, first, second).fold(Self::default(), Self::max)
    }

    /// Compares two palettes, entry by entry.
    pub fn of_each_entry(rig: &Rig, first: &[Mat4], second: &[Mat4]) -> impl Iterator<Item = Self> {
        let entries = rig.binds().iter().zip(first).zip(second);
        entries.map(|((bind, &first), &second)| Self::of_entry(bind, first - second))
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

    /// The deviation of one palette entry, from the difference between its two matrices.
    fn of_entry(bind: &Bind, difference: Mat4) -> Self {
        // The entry takes points in the mesh's space, but the box of vertices is in the joint's.
        let mut bind_from_joint = bind.joint_from_bind.inverse();
        if !bind_from_joint.is_finite() {
            bind_from_joint = Affine3A::IDENTITY;
        }
        let difference = difference * Mat4::from(bind_from_joint);
        Self::of_difference(bind.joint, difference, bind.vertices)
    }

    /// The deviation of a joint and a box in its space, from the difference between two of its
    /// matrices. No point of a box moves further than its furthest corner.
    fn of_difference(joint: usize, difference: Mat4, vertices: Bounds) -> Self {
        if !difference.is_finite() {
            return Self {
                distance: f32::INFINITY,
                joint,
            };
        }
        let distance_at = |point: Vec3| (difference * point.extend(1.0)).length();
        let mut distance = distance_at(Vec3::ZERO);
        if !vertices.is_empty() {
            for corner in vertices.corners() {
                distance = distance.max(distance_at(corner));
            }
        }
        Self { distance, joint }
    }
}
