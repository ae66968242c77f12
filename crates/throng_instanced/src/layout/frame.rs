//! The records of one frame, and the bindings of the passes that share them.
//!
//! A pass can bind only eight storage buffers, so lists of many kinds share three buffers of words.
//! The CPU writes `tables`. The GPU writes `counters`, which start each frame at zero, and `lists`.
//!
//! A *draw* is one level of one mesh in one material, and a *bucket* is one draw in one view. An
//! *entry* is one character's place in a bucket.

use bytemuck::{Pod, Zeroable};

use super::MAX_LEVELS;

/// The threads of a workgroup.
pub const WORKGROUP_SIZE: u32 = 128;

/// The threads that share one character's points.
pub const LANES: u32 = 32;

/// Everything that a pass can bind. Each has the number of the shader's `BINDING_` of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Binding {
    Frame,
    Rows,
    States,
    Catalog,
    Views,
    Tables,
    Counters,
    Lists,
    Instances,
    Poses,
    Palettes,
    PreviousPalettes,
    Arguments,
    MeshUniforms,
    MorphDescriptors,
    Canvas,
    Depths,
    Surfaces,
    Tiles,
    Samples,
    Crowd,
    Page,
    Directory,
    Report,
    MemberPatches,
    MemberRows,
    Bones,
    Queries,
    MachinePatches,
}

/// The uniform of every pass.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct FrameUniform {
    /// The time in nanoseconds, with the low word first.
    pub clock: [u32; 2],
    /// One past the last row in use.
    pub row_count: u32,
    /// The number of views.
    pub view_count: u32,
    /// How many of them are cameras. Those come first, and the rest are shadow maps.
    pub camera_count: u32,
    /// One past the last draw in use.
    pub draw_count: u32,
    /// See [`Detail`](crate::Detail).
    pub pixel_error: f32,
    /// The same.
    pub point_pixels: f32,
    /// 1 if any camera has motion vectors, or else 0.
    pub has_motion: u32,
    /// Where the ranked poses start that the GPU asks for. Those before are the CPU's.
    pub first_listed_pose: u32,
    /// The matrices of all ranked poses.
    pub pose_capacity: u32,
    /// The matrices of all palettes.
    pub palette_capacity: u32,
    /// The most characters that can be meshes. They are listed at the start of `lists`.
    pub mesh_capacity: u32,
    /// The most entries.
    pub entry_capacity: u32,
    /// The most characters that can be points in each view. It is zero if there are no canvases.
    pub point_capacity: u32,
    /// The number of sets of render layers.
    pub layer_set_count: u32,
    /// In `tables`, after the [`DrawRecord`]s: for each view, whether it sees each of those sets.
    pub layer_table: u32,
    /// In `tables`: the start and the end of the instances of each listed run.
    pub run_table: u32,
    /// In `counters`: the instances that each listed run has been given.
    pub run_counters: u32,
    /// In `counters`: the characters that are points in each view.
    pub point_counters: u32,
    /// In `counters`: the entries of each bucket.
    pub bucket_counters: u32,
    /// In `lists`: the first slot of each bucket.
    pub bucket_list: u32,
    /// In `lists`: for each view, the rows that are points.
    pub point_lists: u32,
    /// In `lists`: the entries, of [`ENTRY_WORDS`] each.
    pub entry_list: u32,
    /// In `lists`: which entry is in each slot, in [`ORDER_WORDS`] each.
    pub order_list: u32,
    /// Counts the frames. It goes up by two when the rows of members have moved, so that none is
    /// looked up in its old place.
    pub number: u32,
    /// Where the rows of crowds' members start. It changes between two places from frame to frame.
    pub first_member_row: u32,
    /// The most of those rows. It is zero if no crowd is drawn.
    pub member_row_capacity: u32,
    /// The most members that get a row for having many points.
    pub large_member_capacity: u32,
    /// The most members that get one for being meshes.
    pub mesh_member_capacity: u32,
    /// In `counters`: [`NEARNESS_BINS`] for members with many points, then as many for meshes.
    pub nearness_counters: u32,
    /// Zero.
    pub padding: u32,
}

/// The counter of the joints that the kernel has been asked to pose.
pub const COUNTER_POSE_MATRICES: u32 = 2;
/// The counter of the times that a character was left out of a view for want of room.
pub const COUNTER_LEFT_OUT: u32 = 5;
/// The counter of the characters in view that follow their clocks.
pub const COUNTER_ON_CLOCKS: u32 = 6;
/// The counter of the members that want a row for having many points.
pub const COUNTER_LARGE_MEMBERS: u32 = 8;
/// The counter of the members that want to be meshes.
pub const COUNTER_MESH_MEMBERS: u32 = 9;
/// The first counter of the characters at each level. That of [`LEVEL_POINTS`] is the last.
pub const COUNTER_LEVELS: u32 = 12;
/// The level that stands for points.
pub const LEVEL_POINTS: u32 = MAX_LEVELS;
/// The counters that are in the same place on every frame.
pub const FIXED_COUNTERS: u32 = COUNTER_LEVELS + LEVEL_POINTS + 1;

/// How many bins the members of crowds are sorted into, to find the nearest.
pub const NEARNESS_BINS: u32 = 512;

/// The size of an entry.
pub const ENTRY_WORDS: u32 = 4;
/// The size of a slot in the order list.
pub const ORDER_WORDS: u32 = 2;
/// The size of each bucket's arguments for an indirect draw.
pub const ARGUMENT_WORDS: u32 = 5;
/// The size of the record that Bevy's shaders read for each instance.
pub const MESH_UNIFORM_BYTES: u64 = 176;
/// The size of the one that they read for an instance with morph targets.
pub const MORPH_DESCRIPTOR_BYTES: u64 = 20;
/// A flag of a mesh's uniform, in a bit that Bevy leaves free: the uniform has a tint.
pub const MESH_TINTED: u32 = 1 << 20;

/// A [`View`](crate::View).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ViewRecord {
    /// By columns.
    pub clip_from_world: [[f32; 4]; 4],
    /// Its frustum.
    pub planes: [[f32; 4]; 6],
    /// Its position with a `w` of 1. If it is orthographic, the direction to it with a `w` of 0.
    pub eye: [f32; 4],
    /// Its position.
    pub position: [f32; 3],
    /// The pixels that one world unit covers: at a distance of 1, or at any if orthographic.
    pub pixels_per_unit: f32,
}

/// Where the engine keeps one level of one mesh, and its material.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct DrawRecord {
    /// The number of its indices.
    pub index_count: u32,
    /// Where they start in their buffer, or [`NONE`](super::NONE) if it has none.
    pub first_index: u32,
    /// Where its vertices start in theirs.
    pub first_vertex: u32,
    /// The number of those.
    pub vertex_count: u32,
    /// Where its morph targets start in theirs.
    pub first_morph_target: u32,
    /// Its material's place in its bind group.
    pub material_slot: u32,
    /// 1 if its instances are drawn from back to front, or else 0.
    pub is_sorted: u32,
}
