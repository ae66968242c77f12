//! The records that say which characters a frame poses, and in which workgroups.
//!
//! A [`Dispatch`] points to a [`GroupRecord`] for each workgroup. That points to its characters'
//! [`Instance`]s, and to the [`RunRecord`] that says where their model is.
//!
//! The CPU writes most instances. Those of a *listed run* are written by a compute pass, which
//! culls instanced characters and lists the ones that need a pose.

use bytemuck::{Pod, Zeroable};

use super::bindings::Affine;

/// The uniform of one dispatch.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Dispatch {
    /// The word of its first [`GroupRecord`]. The others follow.
    pub first_group_word: u32,
    /// How many there are. Workgroups past this number do nothing.
    pub group_count: u32,
    /// Added to every palette slot.
    pub palette_base: u32,
    /// The index of the last cell of scratch memory.
    pub last_cell: u32,
}

/// The work of one workgroup: some consecutive characters of one run.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct GroupRecord {
    /// The word of its [`RunRecord`].
    pub run: u32,
    /// The index of its first [`Instance`].
    pub first_instance: u32,
    /// The number of its characters, and the number of joints that each has.
    pub counts: u32,
    /// Its first cell of scratch memory, where a *cell* holds one joint of one pose. Only the
    /// staged variant reads it.
    pub scratch: u32,
}

/// The bits of [`GroupRecord::counts`] from here up are the number of characters.
pub const COUNTS_CHARACTERS_SHIFT: u32 = 16;
/// The bits below those are the number of joints.
pub const COUNTS_JOINTS_MASK: u32 = (1 << COUNTS_CHARACTERS_SHIFT) - 1;

/// What the characters of a *run* have in common: they have one model, and come from one list.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct RunRecord {
    /// The index of the rig's first [`JointChannel`](crate::JointChannel).
    pub first_joint: u32,
    /// The index of its first [`BindColumn`](crate::BindColumn).
    pub first_column: u32,
    /// How many columns it has, which is four for each palette entry.
    pub column_count: u32,
    /// The index of the model's first [`ClipHeader`](crate::ClipHeader).
    pub directory: u32,
    /// The first of the list's words. Offsets within the list count from here.
    pub list_words: u32,
    /// The rounds that the hierarchy takes: the number of bits in the depth of the deepest joint.
    pub rounds: u32,
    /// The poses of scratch memory that each character has. Only the staged variant reads it.
    pub scratch_poses: u32,
    /// The word at which the rig's parents start. Each joint has one: a joint's index, or
    /// [`NONE`](crate::NONE). The rank of each joint follows.
    pub first_parent_word: u32,
}

/// The pose of a character's scratch memory that holds its local transforms.
pub const SCRATCH_LOCALS: u32 = 0;
/// The pose that holds its joints' matrices.
pub const SCRATCH_MATRICES: u32 = 1;
/// The pose that holds its first sample. A pose for the operand of each op follows.
pub const SCRATCH_SAMPLES: u32 = 2;

/// One character in one frame.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// Its place in the world. For a carried character, the move since the last frame.
    pub world_from_model: Affine,
    /// The pose that its program starts from.
    pub first: Sample,
    /// Where the rest of its program is, and where its results go.
    pub header: InstanceHeader,
}

/// A time in a clip.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sample {
    /// The clip's index in its model's directory, or [`NONE`](crate::NONE) for the rest pose. In
    /// an op with a frozen pose, the offset of that pose among the list's words.
    pub clip: u32,
    /// The row of keys at or before the time.
    pub row: u32,
    /// How far the time is towards the next row, in 0..=1.
    pub fraction: f32,
    /// Seconds, for the tracks that have times of their own.
    pub time: f32,
}

/// Where a character's ops are, and where its results go.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct InstanceHeader {
    /// The slot of its first skinning matrix, or [`NONE`](crate::NONE) if it is not drawn.
    /// For a ranked pose, its first cell of scratch memory.
    pub palette: u32,
    /// [`FRESH`], [`HAS_EXTRAS`], and a count at [`RANKED_JOINTS_SHIFT`].
    pub flags: u32,
    /// How many ops follow the first sample.
    pub op_count: u32,
    /// The offset of the first of those ops among its list's words. In a listed run it is the index
    /// of a spare instance, whose sample is blended in by the weight that it has for a `palette`.
    pub first_op_word: u32,
}

/// Flag: write the previous palette too, because it holds nothing that belongs to this character.
pub const FRESH: u32 = 1;
/// Flag: an [`ExtrasHeader`](crate::ExtrasHeader) follows the ops.
pub const HAS_EXTRAS: u32 = 2;
/// The bits of the flags from here up are zero for a character that has a palette. Any other gets
/// a *ranked pose*: the matrices of that many of its joints, in the order of their ranks.
pub const RANKED_JOINTS_SHIFT: u32 = 16;
