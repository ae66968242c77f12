//! How a layer above the base combines with the layers below it.
//!
//! It has a weight, and may have a mask that limits it to some bones. By default it *overrides*:
//! the pose below is blended towards its pose. An *additive* layer instead takes the difference
//! between its pose and a reference pose, and adds that to the pose below.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{AnimationError, Quantity};
use crate::id::ClipRef;
use crate::model::Model;
use crate::playback::fade::{Easing, Fade};
use crate::playback::mask::Mask;

/// The pose that an additive layer's clips are measured from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Additive {
    /// Each clip's own pose at time 0.
    FirstFrame,
    /// The rest pose.
    RestPose,
    /// Another clip, at a time in seconds.
    Clip(ClipRef, f32),
}

/// An [`Additive`], with its clip looked up.
#[derive(Clone, Debug)]
pub(crate) struct AdditiveReference {
    pub(crate) pose: Additive,
    /// The clip's index in the model. It has a meaning only for [`Additive::Clip`], and only once
    /// a model is bound.
    pub(super) clip_index: usize,
}

impl AdditiveReference {
    pub(crate) fn new(pose: Additive) -> Self {
        Self {
            pose,
            clip_index: 0,
        }
    }

    /// Finds the clip in `model`, if the reference pose names one.
    pub(crate) fn bind(&mut self, model: &Model) -> Result<(), AnimationError> {
        if let Additive::Clip(clip, _) = &self.pose {
            self.clip_index = model.clip_names.find(clip.item_ref())?;
        }
        Ok(())
    }

    pub(super) fn check_time(&self) -> Result<(), AnimationError> {
        if let Additive::Clip(_, time) = self.pose {
            Quantity::Time.finite(time)?;
        }
        Ok(())
    }
}

/// A [`Mask`], with its bones looked up.
#[derive(Clone, Debug)]
struct LayerMask {
    mask: Mask,
    /// The weight of each joint, in 0..=1. `None` until a model is bound.
    joint_weights: Option<Arc<[f32]>>,
}

/// The weight, the mask and the additive reference of a layer.
#[derive(Clone, Debug)]
pub(crate) struct LayerSettings {
    /// In 0..=1. What is left goes to the layers below.
    pub(super) weight: Fade,
    /// `None` if the layer covers every bone.
    mask: Option<LayerMask>,
    /// `None` if the layer overrides those below.
    pub(super) additive: Option<AdditiveReference>,
}

impl Default for LayerSettings {
    fn default() -> Self {
        Self {
            weight: Fade::constant(1.0),
            mask: None,
            additive: None,
        }
    }
}

impl LayerSettings {
    pub(crate) fn mask(&self) -> Option<&Mask> {
        Some(&self.mask.as_ref()?.mask)
    }

    /// The mask's weight for each joint. `None` with no mask, and until a model is bound.
    #[inline]
    pub(super) fn mask_weights(&self) -> Option<&[f32]> {
        self.mask.as_ref()?.joint_weights.as_deref()
    }

    /// Moves the weight to a new value over `seconds`. A fade that is already heading there is
    /// left alone, so that this can be called on every frame.
    pub(crate) fn fade_weight(
        &mut self,
        weight: f32,
        seconds: f32,
        easing: Easing,
    ) -> Result<(), AnimationError> {
        let weight = Quantity::Weight.finite(weight)?.clamp(0.0, 1.0);
        let seconds = Quantity::FadeDuration.not_negative(seconds)?;
        if seconds == 0.0 {
            self.weight = Fade::constant(weight);
        } else if weight != self.weight.target() {
            self.weight.fade_to(weight, seconds, easing);
        }
        Ok(())
    }

    pub(crate) fn set_mask(
        &mut self,
        mask: &Mask,
        model: Option<&Model>,
    ) -> Result<(), AnimationError> {
        if self.mask() == Some(mask) {
            return Ok(());
        }
        mask.check()?;
        let joint_weights = match model {
            Some(model) => Some(mask.joint_weights(model)?),
            None => None,
        };
        self.mask = if *mask == Mask::all() {
            None
        } else {
            Some(LayerMask {
                mask: mask.clone(),
                joint_weights,
            })
        };
        Ok(())
    }

    /// Looks up the mask's bones and the reference's clip in `model`. Where one is missing, its
    /// error is added to `errors`, and the layer gets a harmless setting in its place.
    pub(super) fn bind(&mut self, model: &Model, errors: &mut Vec<AnimationError>) {
        if let Some(layer_mask) = &mut self.mask {
            let joint_weights = match layer_mask.mask.joint_weights(model) {
                Ok(joint_weights) => joint_weights,
                Err(error) => {
                    errors.push(error);
                    // Letting nothing through is safer than letting everything through.
                    vec![0.0; model.rig().joints().len()].into()
                }
            };
            layer_mask.joint_weights = Some(joint_weights);
        }

        if let Some(reference) = &mut self.additive
            && let Err(error) = reference.bind(model)
        {
            errors.push(error);
            reference.pose = Additive::FirstFrame;
        }
    }
}
