//! The list of one character's steered bones: those with an override, an offset, a look-at or IK.
//!
//! Each keeps the name that the game gave for its bone, so that it can be looked up again when the
//! character gets another model.

use super::steer::{Goal, Steer};
use crate::error::AnimationError;
use crate::id::BoneRef;
use crate::model::Model;
use crate::playback::refusals::retain_bound;

/// One steer, and the bone that it applies to.
#[derive(Clone, Debug)]
pub(crate) struct SteeredBone {
    pub(crate) bone: BoneRef,
    pub(crate) steer: Steer,
    /// The bone's index in the rig. Zero until a model is bound.
    pub(super) joint: usize,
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
}

/// One character's steers, in the order in which they apply. A bone can have one of each kind.
#[derive(Clone, Debug, Default)]
pub(crate) struct SteeredBones(Vec<SteeredBone>);

impl SteeredBones {
    pub(crate) fn as_slice(&self) -> &[SteeredBone] {
        &self.0
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Updates the bone's steer of this kind where it is in the list, or else adds one at the end.
    pub(crate) fn set(
        &mut self,
        bone: BoneRef,
        steer: Steer,
        model: Option<&Model>,
    ) -> Result<(), AnimationError> {
        // A game moves its targets on every frame, and that needs no look-up in the model.
        if let Some(existing) = self.find_same_kind(&steer, |existing| existing.bone == bone) {
            existing.steer = steer;
            return Ok(());
        }

        let mut steered = SteeredBone {
            bone,
            steer,
            joint: 0,
        };
        if let Some(model) = model {
            steered.bind(model)?;

            // The same bone may be in the list under another name, such as its index.
            let is_same_joint = |existing: &SteeredBone| existing.joint == steered.joint;
            if let Some(existing) = self.find_same_kind(&steer, is_same_joint) {
                *existing = steered;
                return Ok(());
            }
        }
        self.0.push(steered);
        Ok(())
    }

    fn find_same_kind(
        &mut self,
        steer: &Steer,
        is_same_bone: impl Fn(&SteeredBone) -> bool,
    ) -> Option<&mut SteeredBone> {
        self.0
            .iter_mut()
            .find(|existing| existing.steer.is_same_kind_as(steer) && is_same_bone(existing))
    }

    /// Removes every steer of a bone. `joint` is its index, if a model is bound, which also finds
    /// the steers that name it in another way.
    pub(crate) fn remove(&mut self, bone: &BoneRef, joint: Option<usize>) {
        self.0
            .retain(|steered| steered.bone != *bone && Some(steered.joint) != joint);
    }

    /// Finds each bone in `model`. A steer that does not fit the model is dropped.
    pub(crate) fn bind(&mut self, model: &Model, errors: &mut Vec<AnimationError>) {
        retain_bound(&mut self.0, errors, |steered| steered.bind(model));
    }
}
