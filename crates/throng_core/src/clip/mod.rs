//! Clips: the curves that a file has, and the immutable baked form that is played.

mod bake;
mod budget;
pub(crate) mod format;
mod unbake;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use glam::{Quat, Vec3A};

use crate::bounds::{Bounds, Stretch};
use crate::curve::Curve;
use format::{Texel, Track};

/// The default error bound for baking: this fraction of the rig's size, in model space.
pub const DEFAULT_ERROR_BOUND: f32 = 1e-4;

/// The curves of one joint. A channel without one is at rest.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct JointCurves {
    /// Translation keys.
    pub translation: Option<Curve<Vec3A>>,
    /// Rotation keys.
    pub rotation: Option<Curve<Quat>>,
    /// Scale keys.
    pub scale: Option<Curve<Vec3A>>,
}

impl JointCurves {
    /// The joint's transform at `time`, straight from the keys.
    pub fn sample(&self, time: f32, rest: &crate::Trs) -> crate::Trs {
        crate::Trs {
            translation: self
                .translation
                .as_ref()
                .map_or(rest.translation, |curve| curve.sample(time)),
            rotation: self
                .rotation
                .as_ref()
                .map_or(rest.rotation, |curve| curve.sample(time)),
            scale: self
                .scale
                .as_ref()
                .map_or(rest.scale, |curve| curve.sample(time)),
        }
    }

    /// The times of the keys of each keyed channel, one channel after another.
    #[doc(hidden)]
    pub fn key_times(&self) -> impl Iterator<Item = f32> {
        let channels = [
            self.translation.as_ref().map(Curve::times),
            self.rotation.as_ref().map(Curve::times),
            self.scale.as_ref().map(Curve::times),
        ];
        channels.into_iter().flatten().flatten().copied()
    }
}

/// A clip as curves, ready for [`Clip::bake`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ClipCurves {
    /// Its name, which may be empty.
    pub name: String,
    /// Its least length in seconds. The last key extends it.
    pub duration: f32,
    /// Curves by the index of their joint.
    pub joints: BTreeMap<usize, JointCurves>,
    /// Weight curves by the index of their morph target.
    pub morphs: BTreeMap<usize, Curve<f32>>,
}

impl ClipCurves {
    /// A clip with no curves yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }
}

/// A clip baked for one rig.
#[derive(Debug)]
pub struct Clip {
    name: String,
    duration: f32,
    joint_count: usize,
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
    pub(crate) sorted: OnceLock<crate::stages::sample::Sorted>,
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
