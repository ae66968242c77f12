//! The Rust side of the layouts in `layout.wgsl`. A test holds each against naga's view of it.

use bytemuck::{Pod, Zeroable};

/// Threads in a workgroup, and so the most joints that the fused kernel can take.
pub const WORKGROUP_SIZE: u32 = 256;
/// The width of a dispatch. Further workgroups go in further rows, which keeps within the
/// limit of 65,535 to a dimension.
pub const GROUPS_PER_ROW: u32 = 32_768;
/// The key texture is `1 << KEY_PAGE_BITS` texels wide, and each layer is at most that high.
pub const KEY_PAGE_BITS: u32 = 11;
/// An offset or index that is absent.
pub const NONE: u32 = u32::MAX;
/// Flag: write the previous palette too, because it holds nothing that belongs to this character.
pub const FRESH: u32 = 1;
/// Flag: steering, attachments or tracked bones follow the ops.
pub const HAS_EXTRAS: u32 = 2;
/// Words in an op: action and operand kind, weight, mask offset, then a [`Sample`].
pub const OP_WORDS: u32 = 7;
/// Words in a steering record: kind, joint, weight, then what the kind needs.
pub const STEER_WORDS: u32 = 16;

/// The uniform of one dispatch.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Dispatch {
    /// The word of its first [`GroupRecord`] in the raw buffer.
    pub groups: u32,
    /// How many there are.
    pub group_count: u32,
    /// Added to every palette slot.
    pub palette_base: u32,
}

/// A third of a joint. A rig has all its translations, then its rotations, then its scales, so that
/// neighbouring threads read neighbouring memory.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct JointPart {
    /// The rest translation, the rest rotation's `xyz`, or the rest scale.
    pub value: [f32; 3],
    /// With the rotation, the bits of its `w`. With the translation, a byte for each of the first
    /// four rounds of the hierarchy: how many joints back the one to multiply by is, or zero for
    /// none. With the scale, the same for the last four.
    pub extra: u32,
}

/// One of the four columns of an inverse bind matrix.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct BindColumn {
    /// The column, without its last row.
    pub column: [f32; 3],
    /// In the low half, the joint that the matrix belongs to. In the high half, the high half of
    /// the last row as an `f32`.
    pub joint_and_last_row: u32,
}

/// A time in a clip.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sample {
    /// The word of the clip's header among its model's tables, or [`NONE`] for the rest pose.
    pub clip: u32,
    /// The row of keys at or before the time.
    pub key: u32,
    /// How far on to the next row.
    pub fraction: f32,
    /// Seconds.
    pub time: f32,
}

/// One character in one frame.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// Three rows.
    pub world_from_model: [[f32; 4]; 3],
    /// The pose that its program starts from.
    pub first: Sample,
    /// The rest of it.
    pub state: State,
}

/// Where a character's work and results are.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct State {
    /// The slot of its first matrix, or [`NONE`] if it is not drawn.
    pub palette: u32,
    /// [`FRESH`] and [`HAS_EXTRAS`].
    pub flags: u32,
    /// How many ops follow the first sample.
    pub op_count: u32,
    /// Where those ops are, among its list's words.
    pub words: u32,
}

/// The work of one workgroup, in the raw buffer.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct GroupRecord {
    /// The word of its [`RunRecord`].
    pub run: u32,
    /// Its first character.
    pub first_instance: u32,
    /// Characters in the high half, and joints for each in the low half.
    pub counts: u32,
    /// Its first slot of scratch memory, when staged.
    pub scratch: u32,
}

/// What a run of characters with one model and one list have in common, in the raw buffer.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct RunRecord {
    /// The model's first [`JointPart`].
    pub first_joint: u32,
    /// Its first [`BindColumn`].
    pub first_column: u32,
    /// Four for each palette entry.
    pub column_count: u32,
    /// Its tables: each joint's parent, then each clip's header and table.
    pub model_tables: u32,
    /// The first of the list's words.
    pub list_words: u32,
    /// Rounds of the hierarchy: the bits in the depth of the deepest joint.
    pub rounds: u32,
    /// Poses of scratch memory for each character, when staged.
    pub scratch_poses: u32,
}
