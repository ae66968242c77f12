//! A *written pose*: bones that the game has put in the world, as a ragdoll does, and how much of
//! that shows over the clips.

use std::sync::Arc;

use glam::Affine3A;
use serde::{Deserialize, Serialize};

use crate::error::{AnimationError, Quantity};
use crate::id::BoneRef;
use crate::model::Model;
use crate::playback::fade::{Easing, Fade};
use crate::playback::refusals::retain_bound;
use crate::program::WrittenJoint;

/// Its lists are shared, because a fixed step copies a playback on every frame.
#[derive(Clone, Debug)]
pub(crate) struct WrittenPose {
    /// What the game called each of `joints`.
    names: Arc<[BoneRef]>,
    /// In the order of the rig. Until a model is bound, only their matrices mean anything.
    joints: Arc<[WrittenJoint]>,
    /// It runs only while the pose is being released, and then towards zero.
    pub(crate) weight: Fade,
    /// Whether its topmost bones stay on their parents, and are only turned.
    pub(crate) is_joined: bool,
}

/// A bone, and its matrix in the world. The names of the fields are part of the saved format.
#[derive(Serialize, Deserialize)]
struct WrittenBone {
    bone: BoneRef,
    world_from_bone: Affine3A,
    /// The bone's index in the rig. Zero until a model is bound.
    #[serde(skip)]
    joint: usize,
}

/// The names of the fields are part of the saved format.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedWrittenPose {
    bones: Vec<WrittenBone>,
    weight: Fade,
    is_joined: bool,
}

impl WrittenBone {
    fn new(bone: BoneRef, world_from_bone: Affine3A) -> Self {
        Self {
            bone,
            world_from_bone,
            joint: 0,
        }
    }

    fn bind(&mut self, model: &Model) -> Result<(), AnimationError> {
        self.joint = model.bone_names.find(self.bone.item_ref())?;
        Ok(())
    }
}

impl WrittenPose {
    pub(crate) fn new(
        bones: impl Iterator<Item = (BoneRef, Affine3A)>,
        weight: f32,
        is_joined: bool,
        model: Option<&Model>,
    ) -> Result<Self, AnimationError> {
        let weight = Quantity::Weight.finite(weight)?.clamp(0.0, 1.0);
        let mut written = Vec::new();
        for (bone, world_from_bone) in bones {
            if !world_from_bone.is_finite() {
                return Err(AnimationError::NotFinite(Quantity::BoneTransform));
            }
            let mut bone = WrittenBone::new(bone, world_from_bone);
            if let Some(model) = model {
                bone.bind(model)?;
            }
            written.push(bone);
        }
        Ok(Self::of_bones(
            written,
            Fade::constant(weight),
            is_joined,
            model,
        ))
    }

    /// If there is a model, `bones` must be bound to it.
    fn of_bones(
        mut bones: Vec<WrittenBone>,
        weight: Fade,
        is_joined: bool,
        model: Option<&Model>,
    ) -> Self {
        if model.is_some() {
            // Of two transforms for one bone, the later must win. The sort is stable and `dedup`
            // keeps the first, so the list is reversed beforehand.
            bones.reverse();
            bones.sort_by_key(|bone| bone.joint);
            bones.dedup_by_key(|bone| bone.joint);
        }
        let position_of = |joint| bones.binary_search_by_key(&joint, |bone| bone.joint).ok();
        let base_of = |joint| model?.rig().chain(joint).skip(1).find_map(position_of);
        let joints = bones.iter().map(|bone| WrittenJoint {
            joint: bone.joint,
            base: base_of(bone.joint).map(|position| position as u16),
            world_from_joint: bone.world_from_bone,
        });
        Self {
            joints: joints.collect(),
            names: bones.into_iter().map(|bone| bone.bone).collect(),
            weight,
            is_joined,
        }
    }

    #[inline]
    pub(crate) fn joints(&self) -> &[WrittenJoint] {
        &self.joints
    }

    /// Starts to fade it out, unless it is fading already. Returns whether anything of it is left.
    pub(crate) fn release(&mut self, seconds: f32) -> bool {
        if !self.weight.is_running() || seconds == 0.0 {
            self.weight.fade_to(0.0, seconds, Easing::InOut);
        }
        self.weight.is_running()
    }

    /// Finds each bone in `model`. One that the model lacks is dropped.
    pub(crate) fn bind(&mut self, model: &Model, errors: &mut Vec<AnimationError>) {
        let mut bones = self.bones();
        retain_bound(&mut bones, errors, |bone| bone.bind(model));
        *self = Self::of_bones(bones, self.weight, self.is_joined, Some(model));
    }

    fn bones(&self) -> Vec<WrittenBone> {
        let named_joints = self.names.iter().zip(self.joints.iter());
        named_joints
            .map(|(name, joint)| WrittenBone::new(name.clone(), joint.world_from_joint))
            .collect()
    }

    pub(crate) fn save(&self) -> SavedWrittenPose {
        SavedWrittenPose {
            bones: self.bones(),
            weight: self.weight,
            is_joined: self.is_joined,
        }
    }
}

impl SavedWrittenPose {
    /// `None` if a number is out of range.
    pub(crate) fn load(self) -> Option<WrittenPose> {
        let is_finite = |bone: &WrittenBone| bone.world_from_bone.is_finite();
        let is_valid = self.weight.is_valid() && self.bones.iter().all(is_finite);
        is_valid.then(|| WrittenPose::of_bones(self.bones, self.weight, self.is_joined, None))
    }
}
