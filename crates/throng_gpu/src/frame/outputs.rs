//! What a caller can ask the kernel to write for a character, and where.
//!
//! A *palette* is a character's skinning matrices. A *socket* adds a matrix for something that is
//! fixed to a joint, and a *tracked bone* is a joint whose world matrix the game wants to read.

use std::sync::Arc;

use glam::{Affine3A, Mat4};
use throng_core::backend::{SpringRig, SpringStep};
use throng_shaders::Affine;

/// The index of a matrix in the palette buffer, counted from
/// [`Targets::palette_base`](crate::Targets::palette_base).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PaletteSlot(pub u32);

/// The index of a matrix in the buffer of tracked bones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BoneSlot(pub u32);

/// A tracked bone as its buffer holds it: the three rows of its world matrix, a `mat3x4<f32>` in
/// WGSL.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct BoneRows([[f32; 4]; 3]);

impl BoneRows {
    /// Its size in bytes.
    pub const BYTES: u64 = size_of::<Self>() as u64;
}

impl From<Affine3A> for BoneRows {
    #[inline]
    fn from(matrix: Affine3A) -> Self {
        let Affine { x, y, z } = to_rows(matrix);
        Self([x, y, z])
    }
}

impl From<BoneRows> for Mat4 {
    #[inline]
    fn from(BoneRows([x, y, z]): BoneRows) -> Self {
        Self::from_cols_array_2d(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose()
    }
}

/// A matrix as the shader holds it, which is by rows.
#[inline]
pub fn to_rows(matrix: Affine3A) -> Affine {
    let transposed = Mat4::from(matrix).transpose();
    Affine {
        x: transposed.x_axis.into(),
        y: transposed.y_axis.into(),
        z: transposed.z_axis.into(),
    }
}

/// One more palette matrix, for something that is fixed to a joint.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Socket {
    /// The joint's index in the rig.
    pub joint: usize,
    /// Where the thing sits on the joint.
    pub joint_from_socket: Affine3A,
    /// Where its matrix goes.
    pub slot: PaletteSlot,
    /// As [`Outputs::fresh`], for this matrix alone.
    pub fresh: bool,
}

impl Socket {
    /// A socket that is not fresh.
    pub fn new(joint: usize, joint_from_socket: Affine3A, slot: PaletteSlot) -> Self {
        Self {
            joint,
            joint_from_socket,
            slot,
            fresh: false,
        }
    }
}

/// What is written for one character.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Outputs<'a> {
    /// Where its palette starts, if it is drawn.
    pub palette: Option<PaletteSlot>,
    /// Writes the previous frame's palette too, for a character that has none there.
    pub fresh: bool,
    /// Further palette matrices.
    pub sockets: &'a [Socket],
    /// Joints, by their index in the rig, whose world matrices go to the buffer of tracked bones.
    pub tracked: &'a [(usize, BoneSlot)],
    /// Takes the place of `palette`, for an instanced character.
    #[doc(hidden)]
    pub ranked_pose: Option<RankedPose>,
    /// Spring bones, which change the pose and whose state is written too.
    #[doc(hidden)]
    pub springs: Option<Springs<'a>>,
}

/// One character's spring bones in one frame.
#[derive(Clone, Copy, Debug)]
pub struct Springs<'a> {
    /// It must be for the rig of the character's model.
    pub rig: &'a Arc<SpringRig>,
    /// The cells keep their state only from one upload to the next, so `starts_afresh` must be set
    /// unless the last upload had a step for the same cells.
    pub step: SpringStep,
    /// The first of its [cells](SpringRig::cell_count) of state, which the caller shares out.
    pub first_cell: u32,
}

/// Where the matrices of a character's first joints by rank go, among those of a
/// [`Reservation`](crate::transfer::Reservation).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RankedPose {
    /// The index of the first matrix.
    pub first: u32,
    /// How many there are: at least one.
    pub joint_count: u32,
}
