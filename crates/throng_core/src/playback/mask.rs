//! Bone masks, which limit a layer to part of the skeleton.
//!
//! A [`Mask`] is a list of rules that name bones, so it fits any model that has them. A layer turns
//! it into a weight for each joint once its model is known. The names of the fields are part of
//! the saved format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{AnimationError, Quantity};
use crate::id::BoneRef;
use crate::model::Model;

/// How much of a layer each bone takes. Rules apply in order, so a later one wins.
///
/// ```
/// # use throng_core::Mask;
/// let upper_body = Mask::below("spine").with_bone("spine", 0.5).with_branch("neck", 0.0);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mask {
    /// The weight of the bones that no rule covers.
    elsewhere: f32,
    rules: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Rule {
    bone: BoneRef,
    /// As it was given. It is clamped to 0..=1 when it is used.
    weight: f32,
    /// Whether the rule also covers every bone below `bone`.
    descendants: bool,
}

impl Mask {
    /// No bones, until rules add some.
    pub fn none() -> Self {
        Self::default()
    }

    /// Every bone, until rules take some away.
    pub fn all() -> Self {
        Self {
            elsewhere: 1.0,
            rules: Vec::new(),
        }
    }

    /// `bone` and all below it.
    pub fn below(bone: impl Into<BoneRef>) -> Self {
        Self::none().with_branch(bone, 1.0)
    }

    /// Gives `bone` and all below it a weight, which is clamped to 0..=1.
    #[must_use]
    pub fn with_branch(mut self, bone: impl Into<BoneRef>, weight: f32) -> Self {
        self.rules.push(Rule {
            bone: bone.into(),
            weight,
            descendants: true,
        });
        self
    }

    /// Gives `bone` alone a weight, which is clamped to 0..=1.
    #[must_use]
    pub fn with_bone(mut self, bone: impl Into<BoneRef>, weight: f32) -> Self {
        self.rules.push(Rule {
            bone: bone.into(),
            weight,
            descendants: false,
        });
        self
    }

    /// Checks that every weight is finite.
    pub(super) fn check(&self) -> Result<(), AnimationError> {
        for rule in &self.rules {
            Quantity::Weight.finite(rule.weight)?;
        }
        Quantity::Weight.finite(self.elsewhere)?;
        Ok(())
    }

    /// The weight of each of the model's joints, in 0..=1. Equal masks share one allocation.
    pub(super) fn joint_weights(&self, model: &Model) -> Result<Arc<[f32]>, AnimationError> {
        let joints = model.rig().joints();
        let mut weights = vec![self.elsewhere.clamp(0.0, 1.0); joints.len()];
        for rule in &self.rules {
            let named_joint = model.bone_names.find(rule.bone.item_ref())?;

            // Parents come before their children, so one pass finds the whole branch.
            let mut is_covered = vec![false; joints.len()];
            for joint in named_joint..joints.len() {
                let has_covered_parent = joints[joint]
                    .parent
                    .is_some_and(|parent| is_covered[parent]);
                if joint == named_joint || (rule.descendants && has_covered_parent) {
                    is_covered[joint] = true;
                    weights[joint] = rule.weight.clamp(0.0, 1.0);
                }
            }
        }
        Ok(model.share_mask(weights))
    }
}
