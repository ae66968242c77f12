//! The list of one character's steered bones: those with an override, an offset, a look-at or IK.
//!
//! Each keeps the name that the game gave for its bone, so that it can be looked up again when the
//! character gets another model.

use super::steer::{Goal, Steer};
use crate::error::AnimationError;
use crate::id::BoneRef;
use crate::model::Model;
use crate::playback::refusals::retain_bound;
use crate::program::Steering;

/// One steer, and the bone that it applies to.
#[derive(Clone, Debug)]
pub(crate) struct SteeredBone {
    pub(crate) bone: BoneRef,
    pub(crate) steer: Steer,
    /// The bone's index in the rig. Zero until a model is bound.
    joint: usize,
}

impl SteeredBone {
    /// Finds the bone in `model`, and checks that IK has a limb to bend.
    fn bind(&mut self, model: &Model) -> Result<(), AnimationError> {
        self.joint = model.bone_names.find(self.bone.item_ref())?;
        if !matches!(self.steer.goal, Goal::Reach { .. }) {
            return Ok(());
        }

        // The chain starts with the joint itself, and goes on to its parent.
        let has_grandparent = model.rig().chain(self.joint).nth(2).is_some();
        if !has_grandparent {
            return Err(AnimationError::ShortLimb {
                file: model.name().into(),
                bone: model.rig().joints()[self.joint].name.as_str().into(),
            });
        }
        Ok(())
    }

    fn compile(&self, model: &Model) -> Steering {
        self.steer.compile(self.joint, model.rig())
    }
}

/// One character's steers, in the order in which they apply. A bone can have one of each kind.
#[derive(Clone, Debug, Default)]
pub(crate) struct SteeredBones {
    bones: Vec<SteeredBone>,
    /// Each of `bones` as a back end needs it. Empty until a model is bound.
    compiled: Vec<Steering>,
    /// The [top joint](Steering::top_joint) of each of `compiled`.
    top_joints: Vec<u16>,
}

impl SteeredBones {
    pub(crate) fn as_slice(&self) -> &[SteeredBone] {
        &self.bones
    }

    #[inline]
    pub(crate) fn compiled(&self) -> &[Steering] {
        &self.compiled
    }

    #[inline]
    pub(crate) fn top_joints(&self) -> &[u16] {
        &self.top_joints
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.bones.is_empty()
    }

    /// Updates the bone's steer of this kind where it is in the list, or else adds one at the end.
    pub(crate) fn set(
        &mut self,
        bone: BoneRef,
        steer: Steer,
        model: Option<&Model>,
    ) -> Result<(), AnimationError> {
        let mut steered = SteeredBone {
            bone,
            steer,
            joint: 0,
        };
        if let Some(model) = model {
            steered.bind(model)?;
        }

        // The same bone may be in the list under another name, such as its index.
        let is_same_bone = |other: &SteeredBone| match model {
            Some(_) => other.joint == steered.joint,
            None => other.bone == steered.bone,
        };
        let is_replaced =
            |other: &SteeredBone| is_same_bone(other) && other.steer.is_same_kind_as(&steer);
        let Some(index) = self.bones.iter().position(is_replaced) else {
            if let Some(model) = model {
                self.push_compiled(steered.compile(model), model);
            }
            self.bones.push(steered);
            return Ok(());
        };
        if let Some(model) = model {
            self.compiled[index] = steered.compile(model);
        }
        self.bones[index] = steered;
        Ok(())
    }

    /// Removes every steer of a bone. With a model, that includes those which name it in another way.
    pub(crate) fn remove(
        &mut self,
        bone: &BoneRef,
        model: Option<&Model>,
    ) -> Result<(), AnimationError> {
        let Some(model) = model else {
            self.bones.retain(|steered| steered.bone != *bone);
            return Ok(());
        };
        let joint = model.bone_names.find(bone.item_ref())?;
        while let Some(index) = self.bones.iter().position(|steered| steered.joint == joint) {
            self.bones.remove(index);
            self.compiled.remove(index);
            self.top_joints.remove(index);
        }
        Ok(())
    }

    /// Finds each bone in `model`. A steer that does not fit the model is dropped.
    pub(crate) fn bind(&mut self, model: &Model, errors: &mut Vec<AnimationError>) {
        retain_bound(&mut self.bones, errors, |steered| steered.bind(model));
        self.compiled.clear();
        self.top_joints.clear();
        for index in 0..self.bones.len() {
            self.push_compiled(self.bones[index].compile(model), model);
        }
    }

    fn push_compiled(&mut self, steering: Steering, model: &Model) {
        self.top_joints
            .push(steering.top_joint(&model.rig().parents));
        self.compiled.push(steering);
    }
}
