//! The records of a crowd as a whole.
//!
//! A crowd's members are in one or more *pages*. Each is a buffer of [`Unit`](super::Unit)s, with
//! the members' records, then their extras and their runs of a state machine if they have any, and
//! then their *row masks*. Those say which of the members have a [`Row`](super::Row) in this frame.
//!
//! A crowd's *directory* has a [`ClipEntry`] for the rest pose and for each clip, a
//! [`VariantEntry`] for each variant, the path of each clip's root motion, and any state machine.

use bytemuck::{Pod, Zeroable};

use super::Affine;

/// The uniform of one page.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct CrowdUniform {
    /// Where the crowd is.
    pub world_from_crowd: Affine,
    /// Where it was in the last frame.
    pub previous_world_from_crowd: Affine,
    /// The crowd's own time in nanoseconds, with the low word first.
    pub clock: [u32; 2],
    /// That of the last frame.
    pub previous_clock: [u32; 2],
    /// The time between the two.
    pub delta_seconds: f32,
    /// In 0..1. It decides whether a member's step is rounded up or down in this frame, and is
    /// spread evenly over any few frames, so that those roundings cancel out.
    pub dither: f32,
    /// The index in the crowd of the page's first member.
    pub first_member: u32,
    /// One past the page's last record in use.
    pub member_count: u32,
    /// How many of those were on the GPU in the last frame too.
    pub kept_count: u32,
    /// The address of the page's extras, or zero if it has none.
    pub extras: u32,
    /// The address of its row masks.
    pub row_masks: u32,
    /// The clips of the model.
    pub clip_count: u32,
    /// The variants of the crowd.
    pub variant_count: u32,
    /// The flags of each member's row.
    pub row_flags: u32,
    /// The rank of the joint that is tracked.
    pub tracked_rank: u32,
    /// How many finished clips this frame's report has room for.
    pub finished_capacity: u32,
    /// The number of this frame's [`QueryRecord`]s.
    pub query_count: u32,
    /// The address of the crowd's state machine in its directory, or zero if it has none.
    pub machine: u32,
    /// The address in the page of the first member's [`MachineRun`](super::MachineRun).
    pub machine_runs: u32,
    /// Zero.
    pub padding: u32,
}

/// The units of row masks for each workgroup of members. The first has a bit for each member that has
/// a row. The second has the first of those rows, and the number of the frame that wrote it.
pub const ROW_MASK_UNITS: u32 = 2;

/// One clip of a crowd.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ClipEntry {
    /// The centre of a sphere that holds its poses, in the model's space.
    pub centre: [f32; 3],
    /// That sphere's radius.
    pub radius: f32,
    /// In seconds.
    pub duration: f32,
    /// The address of its block in the catalog, or zero if it has none and cannot be drawn.
    pub table: u32,
    /// The address of its path in the directory, or zero. Each sample is a unit, with the travel
    /// and the turn of the root since the first frame.
    pub path: u32,
    /// The samples of its path and of its morph weights, evenly spaced from its start to its end.
    pub sample_count: u32,
    /// The radius of a sphere about the model's origin that holds it in a cross-fade.
    pub loose_radius: f32,
    /// See [`Row::error_growth`](super::Row::error_growth).
    pub error_growth: f32,
    /// The most that it makes [`Row::morph_error`](super::Row::morph_error).
    pub morph_error: f32,
    /// The number of the rig's morph targets.
    pub morph_count: u32,
    /// The address of its first sample's morph weights in the catalog.
    pub morph_weights: u32,
    /// The units from those to the next sample's. It is zero if they never change.
    pub morph_stride: u32,
    /// Zeros.
    pub padding: [u32; 2],
    /// Half the size of a box about `centre` that holds its poses. The last number is zero.
    pub half_size: [f32; 4],
}

/// One variant of a crowd.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct VariantEntry {
    /// The address of its outfit, or [`NO_OUTFIT`](super::NO_OUTFIT).
    pub outfit: u32,
    /// That for a member whose transform is a reflection.
    pub mirrored_outfit: u32,
    /// Zeros.
    pub padding: [u32; 2],
}

/// A crowd's *report* is what one frame tells the CPU, in words. It starts with the number of
/// members whose clips have finished, and then has the index and the clip of each.
pub const REPORT_FINISHED: u32 = 1;
/// The most of those in one report. The others wait for a later one.
pub const MAX_FINISHED: u32 = 4096;
/// Where the answers to queries start in a report.
pub const REPORT_ANSWERS: u32 = REPORT_FINISHED + 2 * MAX_FINISHED;

/// A ray or a sphere, in the world.
///
/// A ray's answer is the bits of the nearest distance, and then the member's index. Both are
/// inverted, so that zero is no hit. A sphere's is the number of members in it, and their indices.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct QueryRecord {
    /// The ray's origin, or the sphere's centre.
    pub origin: [f32; 3],
    /// The ray's length, or the sphere's radius.
    pub reach: f32,
    /// The ray's direction, of length 1. It is zero for a sphere.
    pub direction: [f32; 3],
    /// Where its answer starts in the report.
    pub answer: u32,
    /// The most members that its answer lists.
    pub capacity: u32,
    /// Zeros.
    pub padding: [u32; 3],
}
