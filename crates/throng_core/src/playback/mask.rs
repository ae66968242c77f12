//! Weights for each bone, built from names.

use std::sync::Arc;

use crate::error::{AnimationError, Quantity};
use crate::id::BoneRef;
use crate::model::Model;

/// How much of a layer each bone takes. Rules apply in order, so a later one wins.
///
/// ```
/// # use throng_core::Mask;
/// let upper_body = Mask::below("spine").with_bone("spine", 0.5).with_branch("neck", 0.0);
/// ```
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Mask {
    elsewhere: f32,
    rules: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Rule {
    bone: BoneRef,
    weight: f32,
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

    pub(super) fn check(&self) -> Result<(), AnimationError> {
        let mut weights = self
            .rules
            .iter()
            .map(|rule| rule.weight)
            .chain([self.elsewhere]);
        weights.try_for_each(|weight| Quantity::Weight.finite(weight).map(drop))
    }

    pub(super) fn weights(&self, model: &Model) -> Result<Arc<[f32]>, AnimationError> {
        let joints = model.rig().joints();
        let mut weights = vec![self.elsewhere.clamp(0.0, 1.0); joints.len()];
        for rule in &self.rules {
            let top = model.bone_names.find(rule.bone.key())?;
            let mut covered = vec![false; joints.len()];
            for joint in top..joints.len() {
                covered[joint] = joint == top
                    || (rule.descendants
                        && joints[joint].parent.is_some_and(|parent| covered[parent]));
                if covered[joint] {
                    weights[joint] = rule.weight.clamp(0.0, 1.0);
                }
            }
        }
        Ok(model.share_mask(weights))
    }
}
