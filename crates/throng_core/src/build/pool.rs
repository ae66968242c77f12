//! Makes equal clips, and equal keys, exist only once, however many models use them.
//!
//! Clips are shared by content, after each has been baked for its own rig. So sharing never changes
//! a pose, and every model keeps its own error bound. There are two levels. Two loads of one file
//! get the same [`Clip`]. Rigs with one skeleton but other nodes, or another order of joints, need
//! their own track tables, and share only the keys, which are nearly all of a clip's memory.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::clip::Clip;
use crate::clip::format::Texel;
use crate::weak_map::{WeakEntry, WeakMap};

/// Finds the clips and keys that are already in memory. It keeps none of them alive.
#[derive(Debug, Default)]
pub struct ClipPool {
    keys: Interner<Vec<Texel>>,
    clips: Interner<Clip>,
}

impl ClipPool {
    /// An equal clip that is already alive, or else this clip, with its keys replaced by equal keys
    /// that are already alive.
    pub fn share(&self, mut clip: Arc<Clip>) -> Arc<Clip> {
        let key_bytes: &[u8] = bytemuck::cast_slice(&clip.texels);
        let keys = self.keys.intern(&clip.texels, hash(key_bytes), Vec::eq);
        if !Arc::ptr_eq(&keys, &clip.texels) {
            clip = Arc::new(Clip {
                texels: keys,
                ..clip.copy()
            });
        }

        // Equal keys are one allocation from here on, so their address stands for their content.
        let clip_hash = hash((&clip.name, &clip.table, Arc::as_ptr(&clip.texels)));
        self.clips.intern(&clip, clip_hash, are_interchangeable)
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Whether either of two clips, whose keys are already shared, can stand for the other.
fn are_interchangeable(clip: &Clip, other: &Clip) -> bool {
    // The pattern names every field, so that a new one cannot be left out of the comparison.
    let Clip {
        name,
        file_name,
        first_name,
        origin,
        duration,
        rest,
        table,
        texels,
        row_times,
        row_stride,
        morphs,
        keyed_channels,
        stretch,
        peaks,
        // This follows from the table, the keys and the rest pose.
        sorted_tracks: _,
    } = clip;
    let mut morph_pairs = morphs.values().zip(other.morphs.values());
    let has_same_morphs = morphs.keys().eq(other.morphs.keys())
        && morph_pairs.all(|(curve, other_curve)| curve.has_same_keys(other_curve));
    has_same_morphs
        && Arc::ptr_eq(texels, &other.texels)
        && *name == other.name
        && *file_name == other.file_name
        && *first_name == other.first_name
        && *origin == other.origin
        && *duration == other.duration
        && *rest == other.rest
        && *table == other.table
        && *row_times == other.row_times
        && *row_stride == other.row_stride
        && *keyed_channels == other.keyed_channels
        && *stretch == other.stretch
        && *peaks == other.peaks
}

/// Weak references to distinct values, in buckets by a hash of their content.
#[derive(Debug)]
struct Interner<T> {
    buckets: Mutex<WeakMap<u64, Vec<Weak<T>>>>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self {
            buckets: Mutex::default(),
        }
    }
}

impl<T> WeakEntry for Vec<Weak<T>> {
    fn is_alive(&self) -> bool {
        self.iter().any(|value| value.strong_count() > 0)
    }
}

impl<T> Interner<T> {
    /// Returns a live value that equals `value`. If there is none, remembers and returns `value`.
    fn intern(&self, value: &Arc<T>, hash: u64, are_equal: impl Fn(&T, &T) -> bool) -> Arc<T> {
        // One lock covers the search and the insertion, so threads with equal values agree on one.
        let mut buckets = self.buckets.lock().unwrap_or_else(PoisonError::into_inner);
        let bucket = buckets.entry(hash).or_default();
        bucket.retain(|candidate| candidate.strong_count() > 0);
        for candidate in bucket.iter().filter_map(Weak::upgrade) {
            if Arc::ptr_eq(&candidate, value) || are_equal(&candidate, value) {
                return candidate;
            }
        }
        bucket.push(Arc::downgrade(value));
        value.clone()
    }
}
