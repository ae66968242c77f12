//! The record of one character, and the changes that are sent to it.

use bytemuck::{Pod, Zeroable};

use super::Unit;

/// One character. Fields that change together share a [`Unit`], which is what a [`Patch`] replaces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Row {
    /// Where the model's origin is in the world.
    pub translation: [f32; 3],
    /// How many times larger the errors of its levels are in this pose than they were measured.
    pub error_growth: f32,
    /// The model's X axis in the world.
    pub x_axis: [f32; 3],
    /// A number of the game's own, for its materials.
    pub tag: u32,
    /// The model's Y axis in the world.
    pub y_axis: [f32; 3],
    /// [`ROW_CASTS_SHADOW`] and the other flags.
    pub flags: u32,
    /// The model's Z axis in the world.
    pub z_axis: [f32; 3],
    /// The address of its outfit, or [`NO_OUTFIT`].
    pub outfit: u32,
    /// The centre of a sphere that holds its pose, in the model's space.
    pub centre: [f32; 3],
    /// That sphere's radius, in model units.
    pub radius: f32,
    /// What it plays, while `pose_joint_count` is zero.
    pub clock: Clock,
    /// Its colour and its flash, as `tint.wgsl` reads them.
    pub tint: [u32; 2],
    /// The address of its *extras*: a unit for each tint of a part.
    pub extras: u32,
    /// How far its morph targets have moved any vertex from rest, in model units.
    pub morph_error: f32,
    /// Where its ranked pose starts, if the CPU has arranged for one in this frame.
    pub first_pose_matrix: u32,
    /// The joints of that pose, or zero if it has none and follows its clock.
    pub pose_joint_count: u32,
    /// Changes when the row goes to another character, which makes the GPU forget the last one's
    /// state. It is never zero.
    pub serial: u32,
    /// The number of its rig's morph targets.
    pub morph_count: u32,
    /// The address of their weights, which those of the last frame follow.
    pub morph_weights: u32,
    /// The address of a clip that is fading out under the clock's. Only a crowd's members have one.
    pub outgoing_clip: u32,
    /// The time in that clip.
    pub outgoing_time: f32,
    /// Its weight, or zero if there is none.
    pub outgoing_weight: f32,
}

/// The outfit of a row that is not drawn. No block has this address.
pub const NO_OUTFIT: u32 = 0;

/// Flag: it is drawn into shadow maps.
pub const ROW_CASTS_SHADOW: u32 = 1;
/// Flag: shadows fall on it.
pub const ROW_RECEIVES_SHADOW: u32 = 2;
/// Flag: shadows also dim the light that comes through it.
pub const ROW_RECEIVES_TRANSMITTED_SHADOW: u32 = 4;
/// Flag: it is always its full mesh.
pub const ROW_FULL_DETAIL: u32 = 8;
/// Flag: it is drawn in every view, even from outside the frustum.
pub const ROW_NEVER_CULLED: u32 = 16;
/// Flag: it is a member of a crowd that is too far back to get any of the room for meshes.
pub const ROW_ONLY_POINTS: u32 = 32;
/// Flag: its pose does not change, and is in the catalog. [`Row::first_pose_matrix`] is its address.
pub const ROW_HAS_STILL_POSE: u32 = 64;

/// A clip, and a rule that gives its time on any frame. See [`FrameClock`](crate::FrameClock).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Clock {
    /// The address of the clip, with [`CLOCK_HELD`] or [`CLOCK_TURNS_ROUND`].
    pub clip: u32,
    /// The position at time zero, where 2³² is a whole cycle. For a held clock, the bits of a time.
    pub origin: u32,
    /// What each nanosecond adds to the position, where 2⁶⁴ is a whole cycle. The low word is first.
    pub rate: [u32; 2],
}

/// The clock stands still.
pub const CLOCK_HELD: u32 = 1 << 31;
/// A cycle goes through the clip and back, and not just through it.
pub const CLOCK_TURNS_ROUND: u32 = 1 << 30;
/// The bits of [`Clock::clip`] that are the address.
pub const CLOCK_CLIP_MASK: u32 = CLOCK_TURNS_ROUND - 1;

/// The size of what the GPU itself remembers about each row.
pub const ROW_STATE_BYTES: u64 = 160;

/// A new value for one unit of a buffer.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Patch {
    /// The unit's index.
    pub address: u32,
    /// Its value.
    pub words: Unit,
}
