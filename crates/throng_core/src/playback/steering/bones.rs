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
    /// One for each of `bones`, once a model is bound.
    compiled: Vec<Steering>,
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
            self.compiled
                .extend(model.map(|model| steered.compile(model)));
            self.bones.push(steered);
            return Ok(());
        };
        if let Some(model) = model {
            self.compiled[index] = steered.compile(model);
        }
        self.bones[index] = steered;
        Ok(())
    }

    /// Removes every steer of a bone. `joint` is its index, if a model is bound, which also finds
    /// the steers that name it in another way.
    pub(crate) fn remove(&mut self, bone: &BoneRef, joint: Option<usize>) {
        match joint {
            Some(joint) => {
                self.bones.retain(|steered| steered.joint != joint);
                self.compiled.retain(|steering| steering.joint != joint);
            }
            None => self.bones.retain(|steered| steered.bone != *bone),
        }
    }

    /// Finds each bone in `model`. A steer that does not fit the model is dropped.
    pub(crate) fn bind(&mut self, model: &Model, errors: &mut Vec<AnimationError>) {
        retain_bound(&mut self.bones, errors, |steered| steered.bind(model));
        let compiled = self.bones.iter().map(|steered| steered.compile(model));
        self.compiled = compiled.collect();
    }
}
