//! The layout of a baked clip, which both back ends read. The shader's `layout/track.wgsl` mirrors
//! this file.
//!
//! A *track* is one channel (translation, rotation or scale) of one joint. A clip is two arrays: a
//! *track table* of `u32` words that describes the tracks, and their keys, as 8-byte *texels*.
//!
//! # The track table
//!
//! The table starts with a one-word header for each track: the translations of all joints, then
//! their rotations, then their scales.
//!
//! | Bits | Field |
//! | --- | --- |
//! | 0..3 | The [`TrackKind`]. |
//! | 3 | Set if the values are packed. See [`Encoding`]. |
//! | 4 | Set if the track has its own times. |
//! | 5..32 | The track's first texel, or the word of its [`TrackRecord`] if it has its own times. |
//!
//! After the headers come the records, and the lists of times that they point to, as `f32` bits.
//!
//! # The keys
//!
//! A *full* value is four `f32` in two texels, and a *packed* value is one texel, laid out as
//! [`packing`](super::packing) describes. A constant track is one full value. A step or linear key
//! is one value. A cubic key is three full values: in-tangent, value and out-tangent, with each
//! tangent already multiplied by the length of its span.
//!
//! The tracks that share the clip's commonest list of times are stored as one *row* of texels for
//! each time. The row is found once for a character, and its threads read neighbouring memory. Any
//! other moving track has its own times, and its keys follow each other.

/// Eight bytes of key data: one texel of the GPU's key texture.
pub type Texel = [u32; 2];

const TEXELS_PER_PACKED_VALUE: usize = 1;
const TEXELS_PER_FULL_VALUE: usize = 2;
const TEXELS_PER_CUBIC_KEY: usize = 3 * TEXELS_PER_FULL_VALUE;

/// The texel of a cubic key at which its in-tangent starts.
pub(crate) const CUBIC_IN_TANGENT: usize = 0;
/// The texel of a cubic key at which its value starts.
pub(crate) const CUBIC_VALUE: usize = TEXELS_PER_FULL_VALUE;
/// The texel of a cubic key at which its out-tangent starts.
pub(crate) const CUBIC_OUT_TANGENT: usize = 2 * TEXELS_PER_FULL_VALUE;

/// The part of a joint's transform that a track drives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    Translation = 0,
    Rotation = 1,
    Scale = 2,
}

impl Channel {
    /// The channels, in the order of their headers.
    pub(crate) const ALL: [Self; 3] = [Self::Translation, Self::Rotation, Self::Scale];

    /// The word of the table that holds the header of this channel of `joint`.
    #[inline(always)]
    pub(crate) fn header_index(self, joint: usize, joint_count: usize) -> usize {
        self as usize * joint_count + joint
    }
}

/// What keys a track has. A track *moves* if it is `Step`, `Linear` or `Cubic`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TrackKind {
    /// The clip does not key the channel, so it is at rest and has no weight in a graph.
    Unkeyed = 0,
    /// The clip keys the channel with its rest value, which is not stored.
    Rest = 1,
    /// One value at all times.
    Constant = 2,
    /// Each key holds until the next.
    Step = 3,
    /// A straight line between keys, or the shorter arc for rotations.
    Linear = 4,
    /// A Hermite spline.
    Cubic = 5,
}

/// How a track stores each value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    /// Exactly, in two texels.
    Full,
    /// Rounded, in one texel. Only step and linear tracks can be packed.
    Packed,
}

/// The header of a track.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Track(u32);

impl Track {
    const KIND_MASK: u32 = 0b111;
    const PACKED_FLAG: u32 = 1 << 3;
    const OWN_TIMES_FLAG: u32 = 1 << 4;
    const OFFSET_SHIFT: u32 = 5;
    /// The last texel, or word of the table, that a header can point to.
    pub(crate) const MAX_OFFSET: usize = (u32::MAX >> Self::OFFSET_SHIFT) as usize;

    /// The header of a track that does not move, or that is stored in the clip's rows.
    pub(crate) fn new(kind: TrackKind, encoding: Encoding, first_texel: usize) -> Self {
        let packed_flag = match encoding {
            Encoding::Full => 0,
            Encoding::Packed => Self::PACKED_FLAG,
        };
        Self(kind as u32 | packed_flag | (first_texel as u32) << Self::OFFSET_SHIFT)
    }

    /// The header of a track whose [`TrackRecord`] starts at the word `record` of the table.
    pub(crate) fn with_own_times(kind: TrackKind, encoding: Encoding, record: usize) -> Self {
        Self(Self::new(kind, encoding, record).0 | Self::OWN_TIMES_FLAG)
    }

    #[inline(always)]
    pub(crate) fn from_word(word: u32) -> Self {
        Self(word)
    }

    pub(crate) fn to_word(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub(crate) fn kind(self) -> TrackKind {
        match self.0 & Self::KIND_MASK {
            0 => TrackKind::Unkeyed,
            1 => TrackKind::Rest,
            2 => TrackKind::Constant,
            3 => TrackKind::Step,
            4 => TrackKind::Linear,
            _ => TrackKind::Cubic,
        }
    }

    #[inline(always)]
    pub(crate) fn encoding(self) -> Encoding {
        if self.0 & Self::PACKED_FLAG != 0 {
            Encoding::Packed
        } else {
            Encoding::Full
        }
    }

    #[inline(always)]
    pub(crate) fn has_own_times(self) -> bool {
        self.0 & Self::OWN_TIMES_FLAG != 0
    }

    /// The track's first texel, or the word of its record if it has its own times.
    #[inline(always)]
    pub(crate) fn offset(self) -> usize {
        (self.0 >> Self::OFFSET_SHIFT) as usize
    }

    #[inline(always)]
    pub(crate) fn texels_per_key(self) -> usize {
        match (self.kind(), self.encoding()) {
            (TrackKind::Cubic, _) => TEXELS_PER_CUBIC_KEY,
            (_, Encoding::Packed) => TEXELS_PER_PACKED_VALUE,
            (_, Encoding::Full) => TEXELS_PER_FULL_VALUE,
        }
    }
}

/// Where a track with its own times keeps them and its keys: three words of the table, in the
/// order of these fields.
pub(crate) struct TrackRecord {
    /// The texel at which the first key starts.
    pub(crate) first_texel: usize,
    /// The number of keys, and so of times.
    pub(crate) key_count: usize,
    /// The word of the table that holds the first time.
    pub(crate) first_time: usize,
}

impl TrackRecord {
    /// Reads the record that starts at the word `start` of `table`.
    #[inline(always)]
    pub(crate) fn read(table: &[u32], start: usize) -> Self {
        Self {
            first_texel: table[start] as usize,
            key_count: table[start + 1] as usize,
            first_time: table[start + 2] as usize,
        }
    }

    pub(crate) fn to_words(&self) -> [u32; 3] {
        [self.first_texel, self.key_count, self.first_time].map(|field| field as u32)
    }
}
