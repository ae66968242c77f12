//! Measures root motion in a character's layers, and keeps the total until the game takes it.
//!
//! The *root bone* is the one that the settings name. Its movement is measured in each clip alone,
//! and those movements are then blended with the weights that blend the poses. Measuring the
//! blended pose would not do: that jumps back when a clip loops, and slides when a weight changes.

use std::mem;
use std::time::Duration;

use glam::{Affine3A, Vec3};
use smallvec::SmallVec;

use super::blend::Blend;
use super::bone::{RootInClip, motion_between};
use super::motion::{Motion, PreciseMotion};
use super::settings::RootMotion;
use crate::error::AnimationError;
use crate::limits::MAX_LAYERS;
use crate::model::Model;
use crate::playback::layer::LayerState;
use crate::playback::pending::{Deliverable, Pending};
use crate::root_path::{ClipPaths, PathSource};

/// The root motion of one step.
pub(crate) struct MotionStep {
    /// How long the step is. It may be shorter than was asked for.
    pub(crate) length: Duration,
    pub(crate) motion: PreciseMotion,
}

/// The state of one character's root motion.
#[derive(Clone, Debug)]
pub(crate) struct RootMotionTracker {
    settings: RootMotion,
    /// The root bone's index in the rig. Zero until a model is bound.
    joint: usize,
    /// The root bone's path in each of the model's clips. `None` until a model is bound.
    paths: Option<ClipPaths>,
    /// The motion since the game last took it.
    accumulated: Pending<PreciseMotion>,
    /// See [`unapplied_travel`](crate::backend::unapplied_travel).
    pub(crate) unapplied_travel: Vec3,
}

impl Deliverable for PreciseMotion {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn drop_delivered(&mut self) {
        *self = Self::default();
    }
}

impl RootMotionTracker {
    pub(crate) fn new(settings: RootMotion) -> Self {
        Self {
            settings,
            joint: 0,
            paths: None,
            accumulated: Pending::default(),
            unapplied_travel: Vec3::ZERO,
        }
    }

    /// Keeps the motion that a tracker with other settings has yet to hand over.
    pub(crate) fn take_over_from(&mut self, previous: Self) {
        self.accumulated = previous.accumulated;
        self.unapplied_travel = previous.unapplied_travel;
    }

    /// Starts the total afresh. What it held is not delivered, so a playback that this one was cloned
    /// from still has it.
    pub(crate) fn forget_motion(&mut self) {
        self.accumulated = Pending::default();
    }

    /// Finds the root bone in `model`.
    pub(crate) fn bind(&mut self, model: &Model) -> Result<(), AnimationError> {
        self.joint = model.bone_names.find(self.settings.bone.item_ref())?;
        self.paths = Some(model.root_paths.get(self.source(), model.clips().len()));
        Ok(())
    }

    fn source(&self) -> PathSource {
        PathSource {
            joint: self.joint,
            axes: self.settings.axes,
            turn: self.settings.turn,
        }
    }

    #[inline]
    pub(crate) fn settings(&self) -> &RootMotion {
        &self.settings
    }

    /// The root bone's index in the rig.
    pub(crate) fn joint(&self) -> usize {
        self.joint
    }

    /// Adds the motion of one step to the total.
    pub(crate) fn accumulate(&mut self, motion: PreciseMotion) {
        let total = self.accumulated.get_mut();
        *total = total.then(motion);
    }

    /// Takes the total, and starts a new one.
    pub(crate) fn take(&mut self) -> Motion {
        mem::take(self.accumulated.deliver()).to_motion()
    }

    /// The transform that takes the root motion out of a pose, by moving the whole model back.
    /// `start` and `now` are the root bone in model space, with every clip at time 0 and as it is.
    pub(crate) fn character_from_model(&self, start: Affine3A, now: Affine3A) -> Affine3A {
        let back = motion_between(self.source(), start, now)
            .inverse()
            .to_motion();
        Affine3A::from_rotation_translation(back.rotation, back.translation)
    }

    /// The motion that `layers` will make over the next `max_step`, or over the first part of it.
    pub(crate) fn measure_step<'a>(
        &self,
        layers: impl Iterator<Item = &'a LayerState>,
        model: &Model,
        max_step: Duration,
    ) -> MotionStep {
        let mut moving = SmallVec::<[&LayerState; MAX_LAYERS]>::new();
        for layer in layers {
            if self.moves_root(layer) {
                moving.push(layer);
            }
        }

        // One clip at full weight hides the layers below it, and its motion is exact for any step.
        if let Some(top) = moving.last()
            && let (Some(clip_index), Some(animation)) = (top.sole_clip(), top.playing_animation())
            && top.weight() * top.mask_weight(self.joint) == 1.0
        {
            let playhead = &animation.playhead;
            let offset = animation.offset_of(&animation.clips[0]);
            let start = playhead.position() + offset;
            let end = playhead.position_after(max_step) + offset;
            let root = RootInClip::new(self.source(), model, clip_index);
            return MotionStep {
                length: max_step,
                motion: root.motion(playhead.mode(), start, end),
            };
        }

        let blend = Blend {
            source: self.source(),
            model,
            paths: self.paths.as_deref().unwrap_or_default(),
        };
        let length = time_until_first_stop(&moving, max_step);
        MotionStep {
            length,
            motion: blend.measure_step(&moving, length),
        }
    }

    /// Whether a layer has a share in the root bone's motion. Additive layers have none.
    fn moves_root(&self, layer: &LayerState) -> bool {
        let has_weight = layer.weight() > 0.0 || layer.is_fading();
        has_weight
            && !layer.is_empty()
            && !layer.is_additive()
            && layer.mask_weight(self.joint) > 0.0
    }
}

/// `max_step`, or the time until a fade or a clip of `layers` comes to a stop, if that is sooner.
fn time_until_first_stop(layers: &[&LayerState], max_step: Duration) -> Duration {
    let mut step = max_step;
    for layer in layers {
        for fade in layer.running_fades() {
            step = step.min(fade.remaining());
        }
        for animation in layer.animations() {
            if let Some(time) = animation.playhead.time_until_finished() {
                step = step.min(time);
            }
        }
    }
    step
}
