//! The kernel's one bind group, and the sizes that both sides must agree on.

/// Threads in a workgroup. A thread poses one joint, so a larger rig takes the staged variant.
pub const WORKGROUP_SIZE: u32 = 256;
/// The width of a dispatch. Further workgroups go in further rows, which keeps within the limit of
/// 65,535 to a dimension.
pub const GROUPS_PER_ROW: u32 = 32_768;
/// The key texture is `1 << KEY_TEXTURE_SIDE_BITS` texels wide, and each layer is at most that
/// high.
pub const KEY_TEXTURE_SIDE_BITS: u32 = 11;
/// An offset or index that is absent.
pub const NONE: u32 = u32::MAX;

/// The uniform [`Dispatch`](crate::Dispatch).
pub const BINDING_DISPATCH: u32 = 0;
/// The texture of clip keys.
pub const BINDING_KEYS: u32 = 1;
/// [`JointChannel`](crate::JointChannel)s and [`ClipHeader`](crate::ClipHeader)s.
pub const BINDING_JOINTS_AND_DIRECTORIES: u32 = 2;
/// [`BindColumn`](crate::BindColumn)s.
pub const BINDING_BIND_COLUMNS: u32 = 3;
/// [`Instance`](crate::Instance)s.
pub const BINDING_INSTANCES: u32 = 4;
/// The buffer of words that holds all other records.
pub const BINDING_TABLES: u32 = 5;
/// [`Affine`]s, in which the staged variant passes poses from one dispatch to the next. The state
/// of spring bones is at their end.
pub const BINDING_SCRATCH: u32 = 6;
/// This frame's skinning matrices.
pub const BINDING_PALETTES: u32 = 7;
/// The last frame's skinning matrices.
pub const BINDING_PREVIOUS_PALETTES: u32 = 8;
/// The world matrices of tracked bones, as [`Affine`]s.
pub const BINDING_TRACKED_BONES: u32 = 9;

/// The three rows of a 3x4 matrix.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Affine {
    /// The row that gives a point's x.
    pub x: [f32; 4],
    /// The row that gives its y.
    pub y: [f32; 4],
    /// The row that gives its z.
    pub z: [f32; 4],
}

/// How many words a record takes.
pub const fn words_in<Record>() -> usize {
    size_of::<Record>() / size_of::<u32>()
}
