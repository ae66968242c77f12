//! The format of a baked clip, as the shader reads it.
//!
//! `throng_core` defines the format, in `clip/format.rs`, and a test of `throng_gpu` decodes baked
//! clips with the constants here.
//!
//! A *track* is one channel of one joint. A clip's *track table* starts with a one-word *header*
//! for each track, which holds a kind, two flags and an offset. Its keys are 8-byte texels. Tracks
//! that share the clip's commonest times have their keys in *rows*, one row for each time.

use bytemuck::{Pod, Zeroable};

/// The bits of a track's header that are its kind.
pub const TRACK_KIND_MASK: u32 = 0b111;
/// Flag: each value is packed into one texel.
pub const TRACK_PACKED: u32 = 1 << 3;
/// Flag: the track's keys are not in the rows, and it has a [`TrackRecord`].
pub const TRACK_OWN_TIMES: u32 = 1 << 4;
/// The bits from here up are the track's first texel among the clip's keys, or else the word of
/// its [`TrackRecord`] in the clip's track table.
pub const TRACK_OFFSET_SHIFT: u32 = 5;

/// The clip does not key the channel.
pub const KIND_UNKEYED: u32 = 0;
/// The clip keys the channel with its rest value.
pub const KIND_REST: u32 = 1;
/// The track has one value. This kind and those after it have texels.
pub const KIND_CONSTANT: u32 = 2;
/// Each key holds until the next.
pub const KIND_STEP: u32 = 3;
/// The track interpolates linearly. This kind and the next move between their keys.
pub const KIND_LINEAR: u32 = 4;
/// The track is a cubic Hermite spline.
pub const KIND_CUBIC: u32 = 5;

/// The keys of a track that has times of its own. They are next to each other.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct TrackRecord {
    /// The first of them, among the clip's texels.
    pub first_texel: u32,
    /// How many keys there are.
    pub key_count: u32,
    /// The word of the clip's track table that holds the first time. Times are `f32` seconds.
    pub first_time: u32,
}

/// The texels of a packed value.
pub const TEXELS_PER_PACKED_VALUE: u32 = 1;
/// The texels of a full value, which is four `f32`.
pub const TEXELS_PER_FULL_VALUE: u32 = 2;
/// The texels of a cubic key, which is three full values.
pub const TEXELS_PER_CUBIC_KEY: u32 = 3 * TEXELS_PER_FULL_VALUE;
/// The texel of the in-tangent in a cubic key.
pub const CUBIC_IN_TANGENT: u32 = 0;
/// The texel of its value.
pub const CUBIC_VALUE: u32 = TEXELS_PER_FULL_VALUE;
/// The texel of its out-tangent.
pub const CUBIC_OUT_TANGENT: u32 = 2 * TEXELS_PER_FULL_VALUE;

/// The width of each of the three components that a packed rotation keeps.
pub const PACKED_ROTATION_BITS: u32 = 20;
/// The width of each component of a packed translation or scale.
pub const PACKED_VECTOR_BITS: u32 = 19;
/// The bits of a packed vector's second word that are the exponent of its unit.
pub const PACKED_EXPONENT_MASK: u32 = 127;
/// Added to that exponent, this gives the biased exponent of an `f32`.
pub const PACKED_MIN_EXPONENT: u32 = 47;
