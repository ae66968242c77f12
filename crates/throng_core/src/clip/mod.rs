//! The baked clip: the immutable form of an animation that both back ends play.
//!
//! [`format`](mod@format) describes how a clip is laid out, and [`packing`] how one value is
//! stored. `build` makes clips from curves, and the `sample` stage reads poses out of them.
//!
//! Models with one skeleton and different meshes can hold the same clip, because a clip names no
//! vertex or bind. Its precision does depend on the skin that it was baked for, since the error
//! bound is measured at that skin's vertices.

pub(crate) mod format;
mod marks;
mod origin;
pub(crate) mod packing;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;

use crate::curve::Curve;
use crate::math::Trs;
use crate::rig::{JointPeak, Stretch};
use format::{Channel, Encoding, Texel, Track, TrackRecord};
pub use marks::Moment;
pub(crate) use marks::{ClipMarks, NamedCurve, Window, phase_at};
pub(crate) use origin::Origin;
pub use origin::name_by_file;
use packing::Packable;

/// A clip baked for one rig.
#[derive(Debug)]
pub struct Clip {
    pub(crate) name: String,
    /// A second name for the one clip of a file: the file's own, without its folder and extension.
    pub(crate) file_name: Option<SmolStr>,
    /// The name that it had before it was renamed.
    pub(crate) first_name: Option<SmolStr>,
    /// What it was cut or mirrored from.
    pub(crate) origin: Option<Origin>,
    pub(crate) duration: f32,
    /// The rest pose that the clip was baked for. It gives the number of joints, and keeps clips
    /// for different rest poses from being shared. Sampling does not read it: a track without keys
    /// takes its value from the model's rig, whose rest pose has to equal this one.
    pub(crate) rest: Arc<[Trs]>,
    /// The track table: a header for each track, then the records and times of the tracks that have
    /// their own times.
    pub(crate) table: Vec<u32>,
    /// The keys of all tracks. Clips with different track tables can share them.
    pub(crate) texels: Arc<Vec<Texel>>,
    /// The time of each row of keys, in seconds. Empty if no track moves.
    pub(crate) row_times: Vec<f32>,
    /// The number of texels in one row.
    pub(crate) row_stride: usize,
    /// Weight curves by the index of their morph target. Only the CPU samples them.
    pub(crate) morphs: BTreeMap<usize, Curve<f32>>,
    /// A hash of which channels and morph targets have keys.
    pub(crate) keyed_channels: u64,
    /// How far the clip's translations and scales depart from the rest pose.
    pub(crate) stretch: Stretch,
    /// The largest translation and scale of each joint.
    pub(crate) peaks: Vec<JointPeak>,
    /// Made from the fields above when the CPU first samples the whole clip, and from the rest pose
    /// of whichever model does so.
    pub(crate) sorted_tracks: OnceLock<SortedTracks>,
}

impl Clip {
    /// Its name, which may be empty or shared with other clips.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its length in seconds, from time 0 to the last key. It can be zero.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// Whether it is a single pose, whose duration says nothing of how fast anything goes.
    pub(crate) fn is_pose(&self) -> bool {
        let has_morph_keys = || self.morphs.values().any(|curve| curve.times().len() > 1);
        let is_short = self.duration <= origin::MAX_POSE_SECONDS;
        is_short && self.row_times.is_empty() && !has_morph_keys()
    }

    /// The memory that its keys, times and headers take.
    pub fn bytes(&self) -> usize {
        let mut bytes = size_of_val(&self.texels[..])
            + size_of_val(&self.table[..])
            + size_of_val(&self.row_times[..]);
        for curve in self.morphs.values() {
            bytes += size_of_val(curve.times()) + size_of_val(&curve.values[..]);
        }
        bytes
    }

    /// A copy that shares its keys.
    pub(crate) fn copy(&self) -> Self {
        Self {
            name: self.name.clone(),
            file_name: self.file_name.clone(),
            first_name: self.first_name.clone(),
            origin: self.origin.clone(),
            rest: self.rest.clone(),
            table: self.table.clone(),
            texels: self.texels.clone(),
            row_times: self.row_times.clone(),
            morphs: self.morphs.clone(),
            peaks: self.peaks.clone(),
            sorted_tracks: OnceLock::new(),
            ..*self
        }
    }

    #[inline(always)]
    pub(crate) fn joint_count(&self) -> usize {
        self.rest.len()
    }

    /// The translation, rotation and scale tracks of a joint.
    #[inline(always)]
    pub(crate) fn tracks(&self, joint: usize) -> [Track; 3] {
        Channel::ALL.map(|channel| {
            let header = channel.header_index(joint, self.joint_count());
            Track::from_word(self.table[header])
        })
    }

    /// Finds the keys of a track that moves.
    pub(crate) fn keys(&self, track: Track) -> TrackKeys<'_> {
        if !track.has_own_times() {
            return TrackKeys {
                times: &self.row_times,
                first_texel: track.offset(),
                stride: self.row_stride,
            };
        }
        let record = TrackRecord::read(&self.table, track.offset());
        let times = &self.table[record.first_time..record.first_time + record.key_count];
        TrackKeys {
            times: bytemuck::cast_slice(times),
            first_texel: record.first_texel,
            stride: track.texels_per_key(),
        }
    }

    /// Decodes the value that starts at `texel`.
    #[inline(always)]
    pub(crate) fn value<T: Packable>(&self, texel: usize, encoding: Encoding) -> T {
        match encoding {
            Encoding::Packed => T::unpack(self.texels[texel]),
            Encoding::Full => T::from_full([self.texels[texel], self.texels[texel + 1]]),
        }
    }

    /// Every time at which a joint has a key, in order and without repeats.
    pub(crate) fn key_times(&self) -> Vec<f32> {
        self.key_times_of(0..self.joint_count())
    }

    /// The times of the clip's rows and of the keys of `joints`, in order and without repeats.
    pub(crate) fn key_times_of(&self, joints: impl Iterator<Item = usize>) -> Vec<f32> {
        let mut lists: Vec<&[f32]> = vec![&self.row_times];
        for joint in joints {
            for track in self.tracks(joint) {
                if track.has_own_times() {
                    lists.push(self.keys(track).times);
                }
            }
        }
        // Many tracks can point at one list, which needs copying only once.
        lists.sort_by_key(|times| times.as_ptr());
        lists.dedup_by_key(|times| times.as_ptr());

        let mut times = lists.concat();
        times.sort_by(f32::total_cmp);
        times.dedup();
        times
    }
}

/// Where the keys of a moving track are.
pub(crate) struct TrackKeys<'a> {
    /// The time of each key, in seconds.
    pub(crate) times: &'a [f32],
    /// The texel at which the first key starts.
    pub(crate) first_texel: usize,
    /// The number of texels from the start of one key to the start of the next.
    pub(crate) stride: usize,
}

/// A clip's tracks, sorted by the work that the CPU does to sample them.
#[derive(Debug)]
pub(crate) struct SortedTracks {
    /// The pose at time 0, which is right at any time for the tracks that do not move.
    pub(crate) start_pose: Vec<Trs>,
    /// The commonest moving tracks, which are sampled in batches.
    pub(crate) row_rotations: Vec<RowRotation>,
    /// Every other moving track. They are sampled one by one.
    pub(crate) other_tracks: Vec<MovingTrack>,
}

/// What it takes to play a clip on only the first joints of one rig's ranking.
#[derive(Debug)]
pub(crate) struct RankedClip {
    /// In these, joints go by their ranks and not their indices, and are in that order.
    pub(crate) tracks: SortedTracks,
    /// For each rank, the furthest that a vertex is moved by leaving the joints from that rank on
    /// at rest, in model units. They never rise from one rank to the next.
    pub(crate) errors: Vec<f32>,
}

/// A rotation track that is linear, packed and stored in the clip's rows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowRotation {
    pub(crate) joint: u32,
    /// The texel of the track's key in the first row.
    pub(crate) first_texel: u32,
}

/// A track that moves, and what it drives.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MovingTrack {
    pub(crate) joint: usize,
    pub(crate) channel: Channel,
    pub(crate) track: Track,
}
