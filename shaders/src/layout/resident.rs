//! The records that stay on the GPU from frame to frame: rigs, and each model's directory of clips.

use bytemuck::{Pod, Zeroable};

/// One channel of a joint: its rest translation, rotation or scale.
///
/// A rig has all its translations, then its rotations, then its scales, so that neighbouring
/// threads read neighbouring memory.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct JointChannel {
    /// The translation, the rotation's `xyz`, or the scale.
    pub value: [f32; 3],
    /// With the rotation, the bits of its `w`. With the translation, the joint's steps for the
    /// first [`STEPS_PER_WORD`] rounds of the hierarchy. With the scale, those for the others.
    ///
    /// A *step* says how many joints back the ancestor is that the joint multiplies by in that
    /// round, and is zero if there is none. The first round's is in the lowest bits.
    pub extra: u32,
}

/// The position of translations among a joint's three channels, in a rig and in a track table.
pub const CHANNEL_TRANSLATION: u32 = 0;
/// The position of rotations.
pub const CHANNEL_ROTATION: u32 = 1;
/// The position of scales.
pub const CHANNEL_SCALE: u32 = 2;

/// The width of a step in [`JointChannel::extra`].
pub const STEP_BITS: u32 = 8;
/// The bits of the lowest step.
pub const STEP_MASK: u32 = (1 << STEP_BITS) - 1;
/// The steps in one [`JointChannel::extra`].
pub const STEPS_PER_WORD: u32 = u32::BITS / STEP_BITS;

/// One column of an inverse bind matrix.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct BindColumn {
    /// The column, without its last row.
    pub column: [f32; 3],
    /// The joint that the matrix belongs to, and the column's last row. That row is 0.0 or 1.0,
    /// and neither sets any of the bits that the joint takes.
    pub joint_and_last_row: u32,
}

/// The columns of an inverse bind matrix, and of a skinning matrix.
pub const COLUMNS_PER_MATRIX: u32 = 4;
/// The bits of [`BindColumn::joint_and_last_row`] that are the joint.
pub const BIND_JOINT_MASK: u32 = 0xffff;
/// The bits that are the last row, as an `f32`.
pub const BIND_LAST_ROW_MASK: u32 = !BIND_JOINT_MASK;

/// Where one clip's data is. A model's *directory* has a header for each of its clips, in order.
///
/// Directories share the buffer of [`JointChannel`]s, where a header takes one load. In the tables
/// it would take three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct ClipHeader {
    /// The word of the clip's track table.
    pub track_table: u32,
    /// The first of its keys in the key texture.
    pub first_texel: u32,
    /// The distance in texels from one of its rows of keys to the next.
    pub row_stride: u32,
    /// Zero. It brings the record to 16 bytes.
    pub padding: u32,
}
