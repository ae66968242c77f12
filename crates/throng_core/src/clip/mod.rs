//! Clips: the curves that a file has, and the immutable baked form that is played.

pub(crate) mod format;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use crate::curve::Curve;
use crate::math::{Bounds, Trs};
use crate::rig::Stretch;
use format::{Texel, Track};

/// A clip baked for one rig.
#[derive(Debug)]
pub struct Clip {
    pub(crate) name: String,
    pub(crate) duration: f32,
    pub(crate) joint_count: usize,
    /// A [`Track`] for each joint's translation, then rotation, then scale; then track records.
    pub(crate) table: Vec<u32>,
    pub(crate) texels: Arc<Vec<Texel>>,
    /// The times that the rows of texels belong to.
    pub(crate) row_times: Vec<f32>,
    pub(crate) row_stride: usize,
    pub(crate) morphs: BTreeMap<usize, Curve<f32>>,
    /// A hash of which channels have keys.
    pub(crate) keyed_channels: u64,
    pub(crate) stretch: Stretch,
    /// Made when the CPU first samples the whole clip.
    pub(crate) sorted: OnceLock<Sorted>,
    /// Found when the clip is first played.
    pub(crate) bounds: OnceLock<Option<Bounds>>,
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

    /// The memory that its keys, times and headers take.
    pub fn bytes(&self) -> usize {
        let morph_floats: usize = self
            .morphs
            .values()
            .map(|curve| curve.times.len() + curve.values.len())
            .sum();
        size_of_val(&self.texels[..]) + 4 * (self.table.len() + self.row_times.len() + morph_floats)
    }

    pub(crate) fn joint_count(&self) -> usize {
        self.joint_count
    }

    /// The translation, rotation and scale tracks of a joint.
    #[inline(always)]
    pub(crate) fn tracks(&self, joint: usize) -> [Track; 3] {
        [0, 1, 2].map(|channel| Track(self.table[channel * self.joint_count + joint]))
    }

    /// Every time at which a joint has a key, in order.
    pub(crate) fn key_times(&self) -> Vec<f32> {
        let tracks = (0..self.joint_count).flat_map(|joint| self.tracks(joint));
        let mut lists: Vec<_> = tracks
            .filter(|track| track.has_own_times())
            .map(|track| self.keys(track).0)
            .collect();
        lists.sort_by_key(|times| times.as_ptr());
        lists.dedup_by_key(|times| times.as_ptr());
        let mut times = [lists.concat(), self.row_times.clone()].concat();
        times.sort_by(f32::total_cmp);
        times.dedup();
        times
    }

    /// The times of a moving track, its first texel, and the distance between its keys.
    pub(crate) fn keys(&self, track: Track) -> (&[f32], usize, usize) {
        if !track.has_own_times() {
            return (&self.row_times, track.offset(), self.row_stride);
        }
        let [first, count, times] =
            [0, 1, 2].map(|word| self.table[track.offset() + word] as usize);
        (
            bytemuck::cast_slice(&self.table[times..times + count]),
            first,
            track.texels_per_key(),
        )
    }
}

/// A clip's tracks, sorted by the work that they take.
#[derive(Debug)]
pub(crate) struct Sorted {
    /// The pose at the start, which is right at any time for all tracks that do not move.
    pub(crate) still: Vec<Trs>,
    /// Joints and first texels of the commonest moving track: a packed, linear rotation in rows.
    pub(crate) turns: Vec<(u32, u32)>,
    /// Every other moving track, with its joint and channel.
    pub(crate) others: Vec<(usize, usize, Track)>,
}
