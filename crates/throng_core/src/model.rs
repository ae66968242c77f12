//! A rig together with the clips that were baked for it: all that posing a character reads.
//!
//! The rig and each clip are shared, so a model is cheap to make. What it adds is the lookup of
//! clips and bones by name, and caches for the characters that use it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use crate::clip::{Clip, ClipMarks, RankedClip};
use crate::error::{AnimationError, Item};
use crate::id::{BoneId, BoneRef, ClipId, ClipRef};
use crate::math::{Bounds, LocalRange};
use crate::name_index::NameIndex;
use crate::rig::Rig;
use crate::root_path::RootPathCache;

/// The most masks that a model remembers for sharing. If each character has a mask of its own, a
/// longer search would find nothing.
const MAX_SHARED_MASKS: usize = 64;

/// A number that no other model has had. Unlike an address, it is never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ModelSerial(u64);

impl ModelSerial {
    fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Everything that posing a character reads. Immutable, and shared between characters.
#[derive(Debug)]
pub struct Model {
    name: String,
    pub(crate) serial: ModelSerial,
    rig: Arc<Rig>,
    clips: Vec<Arc<Clip>>,
    /// Those of each clip. It is empty for a model that has not been annotated.
    marks: Vec<ClipMarks>,
    pub(crate) has_windows: bool,
    pub(crate) has_sync_markers: bool,
    pub(crate) clip_names: NameIndex,
    pub(crate) bone_names: NameIndex,
    /// For each clip that has been played, the box that the mesh stays in, or `None` if the clip is
    /// too long to measure. These are copies from the rig's cache, so that a frame takes no lock.
    pub(crate) clip_bounds: Vec<OnceLock<Option<Bounds>>>,
    /// For each clip that has been in a blend, the range of each joint, or `None` if the clip is too
    /// long to measure.
    pub(crate) local_ranges: Vec<OnceLock<Option<Box<[LocalRange]>>>>,
    /// For each clip that a distant character has played, what it needs to leave joints out.
    pub(crate) ranked_clips: Vec<OnceLock<Box<RankedClip>>>,
    /// Whether any clip has a scale of another sign than the rest pose has.
    pub(crate) has_mirroring_clip: bool,
    /// The layer masks that this model's characters use, each with a weight for every joint.
    masks: Mutex<Vec<Weak<[f32]>>>,
    /// The tables from which this model's characters read the root motion of a blend.
    pub(crate) root_paths: RootPathCache,
}

impl Model {
    /// Puts a rig and its clips together. `name` is the file that errors will name.
    ///
    /// Each clip must have been baked for a rig with the same rest pose as `rig`. That is not
    /// checked. If they differ, a channel that the clip leaves at rest can take the rest value of
    /// any model that shares the clip.
    ///
    /// # Panics
    ///
    /// If a clip was baked for a rig with another number of joints.
    pub fn new(name: impl Into<String>, rig: Arc<Rig>, clips: Vec<Arc<Clip>>) -> Self {
        let name = name.into();
        for clip in &clips {
            assert!(
                clip.joint_count() == rig.joints().len(),
                "{name}: a clip was baked for another rig"
            );
        }

        let mut clip_names =
            NameIndex::new(&name, Item::Clip, clips.iter().map(|clip| clip.name()));
        for (index, clip) in clips.iter().enumerate() {
            if let Some(file_name) = &clip.file_name {
                clip_names.add_alias(file_name, index);
            }
        }
        let bone_names = rig.joints().iter().map(|joint| joint.name.as_str());
        Self {
            serial: ModelSerial::next(),
            marks: Vec::new(),
            has_windows: false,
            has_sync_markers: false,
            clip_names,
            bone_names: NameIndex::new(&name, Item::Bone, bone_names),
            clip_bounds: vec![OnceLock::new(); clips.len()],
            local_ranges: vec![OnceLock::new(); clips.len()],
            ranked_clips: clips.iter().map(|_| OnceLock::new()).collect(),
            has_mirroring_clip: clips.iter().any(|clip| clip.stretch.may_mirror),
            masks: Mutex::default(),
            root_paths: RootPathCache::default(),
            name,
            rig,
            clips,
        }
    }

    /// The file that the model came from.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The skeleton.
    #[inline]
    pub fn rig(&self) -> &Arc<Rig> {
        &self.rig
    }

    /// The clips, in the file's order.
    #[inline]
    pub fn clips(&self) -> &[Arc<Clip>] {
        &self.clips
    }

    /// Finds a clip. [`ClipId::index`] is then its position in [`Self::clips`].
    pub fn clip_id(&self, clip: impl Into<ClipRef>) -> Result<ClipId, AnimationError> {
        let index = self.clip_names.find(clip.into().item_ref())?;
        Ok(self.clip_at(index))
    }

    /// Finds a bone. [`BoneId::index`] is then its position in [`Rig::joints`].
    pub fn bone_id(&self, bone: impl Into<BoneRef>) -> Result<BoneId, AnimationError> {
        let index = self.bone_names.find(bone.into().item_ref())?;
        Ok(self.bone_at(index))
    }

    /// The memory that all clips take.
    pub fn clip_bytes(&self) -> usize {
        self.clips.iter().map(|clip| clip.bytes()).sum()
    }

    /// The id of the clip at `index`, which must exist.
    pub(crate) fn clip_at(&self, index: usize) -> ClipId {
        ClipId {
            index: index as u32,
            tag: self.clip_names.tag(index),
        }
    }

    /// The id of the bone at `index`, which must exist.
    #[inline]
    pub(crate) fn bone_at(&self, index: usize) -> BoneId {
        BoneId {
            index: index as u32,
            tag: self.bone_names.tag(index),
        }
    }

    /// The same rig and clips, with these marks on each clip.
    pub(crate) fn with_marks(&self, marks: Vec<ClipMarks>) -> Self {
        Self {
            has_windows: marks.iter().any(|marks| !marks.windows.is_empty()),
            has_sync_markers: marks.iter().any(|marks| !marks.sync_markers.is_empty()),
            marks,
            ..Self::new(&self.name, self.rig.clone(), self.clips.clone())
        }
    }

    #[inline]
    pub(crate) fn marks(&self, clip: usize) -> &ClipMarks {
        self.marks.get(clip).unwrap_or(ClipMarks::NONE)
    }

    pub(crate) fn has_curve(&self, name: &str) -> bool {
        let mut curves = self.marks.iter().flat_map(|marks| &marks.curves);
        curves.any(|curve| curve.name == name)
    }

    /// Gives equal masks one allocation, so that a frame uploads each only once.
    pub(crate) fn share_mask(&self, weights: Vec<f32>) -> Arc<[f32]> {
        let mut masks = self.masks.lock().unwrap_or_else(PoisonError::into_inner);
        masks.retain(|mask| mask.strong_count() > 0);
        for mask in masks.iter().filter_map(Weak::upgrade) {
            if *mask == *weights {
                return mask;
            }
        }
        let mask = Arc::from(weights);
        if masks.len() < MAX_SHARED_MASKS {
            masks.push(Arc::downgrade(&mask));
        }
        mask
    }
}
