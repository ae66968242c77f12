//! A rig together with the clips that were baked for it.

use std::sync::{Arc, Mutex, OnceLock, Weak};

use crate::clip::Clip;
use crate::directory::Directory;
use crate::error::{AnimationError, Item};
use crate::id::{BoneId, BoneRef, ClipId, ClipRef};
use crate::math::Bounds;
use crate::rig::Rig;

/// Everything that posing a character reads. Immutable, and shared between characters.
#[derive(Debug)]
pub struct Model {
    name: String,
    rig: Arc<Rig>,
    clips: Vec<Arc<Clip>>,
    pub(crate) clip_names: Directory,
    pub(crate) bone_names: Directory,
    /// For each clip, the total length of the tables of the clips before it.
    pub(crate) table_starts: Vec<u32>,
    /// For each clip, a copy of its entry in the rig's cache of boxes, which is read without a lock.
    pub(crate) clip_bounds: Vec<OnceLock<Option<Bounds>>>,
    masks: Mutex<Vec<Weak<[f32]>>>,
}

impl Model {
    /// Puts a rig and its clips together. `name` is the file that errors will name.
    ///
    /// # Panics
    ///
    /// If a clip was baked for a rig with another number of joints.
    pub fn new(name: impl Into<String>, rig: Arc<Rig>, clips: Vec<Arc<Clip>>) -> Self {
        let name = name.into();
        assert!(
            clips
                .iter()
                .all(|clip| clip.joint_count() == rig.joints().len()),
            "{name}: a clip was baked for another rig"
        );
        let lengths = clips.iter().map(|clip| clip.table.len() as u32);
        Self {
            clip_names: Directory::new(&name, Item::Clip, clips.iter().map(|clip| clip.name())),
            bone_names: Directory::new(
                &name,
                Item::Bone,
                rig.joints().iter().map(|joint| &*joint.name),
            ),
            table_starts: lengths
                .scan(0, |sum, length| Some(std::mem::replace(sum, *sum + length)))
                .collect(),
            clip_bounds: vec![OnceLock::new(); clips.len()],
            masks: Mutex::default(),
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
        Ok(self.clip_at(self.clip_names.find(clip.into().key())?))
    }

    /// Finds a bone. [`BoneId::index`] is then its position in [`Rig::joints`].
    pub fn bone_id(&self, bone: impl Into<BoneRef>) -> Result<BoneId, AnimationError> {
        let index = self.bone_names.find(bone.into().key())?;
        Ok(BoneId {
            index: index as u32,
            tag: self.bone_names.tag(index),
        })
    }

    /// The memory that all clips take.
    pub fn clip_bytes(&self) -> usize {
        self.clips.iter().map(|clip| clip.bytes()).sum()
    }

    pub(crate) fn clip_at(&self, index: usize) -> ClipId {
        ClipId {
            index: index as u32,
            tag: self.clip_names.tag(index),
        }
    }

    /// Gives equal masks one allocation, so that a frame uploads each only once.
    pub(crate) fn share_mask(&self, weights: Vec<f32>) -> Arc<[f32]> {
        /// Masks that differ for every character gain nothing from a longer search.
        const REMEMBERED: usize = 64;
        let mut masks = self
            .masks
            .lock()
            .unwrap_or_else(|poisoned| poisoned.into_inner());
        masks.retain(|mask| mask.strong_count() > 0);
        let known = masks
            .iter()
            .filter_map(Weak::upgrade)
            .find(|mask| **mask == *weights);
        known.unwrap_or_else(|| {
            let mask = Arc::from(weights);
            if masks.len() < REMEMBERED {
                masks.push(Arc::downgrade(&mask));
            }
            mask
        })
    }
}
