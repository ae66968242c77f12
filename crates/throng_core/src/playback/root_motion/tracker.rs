//! Measures root motion in a character's layers, and keeps the total until the game takes it.
//!
//! The *root bone* is the one that the settings name. Its movement is measured in each clip alone,
//! and those movements are then blended with the weights that blend the poses. Measuring the
//! blended pose would not do: that jumps back when a clip loops, and slides when a weight changes.

use std::mem;
use std::time::Duration;

use glam::{Affine3A, DQuat, DVec3};

use super::motion::{Motion, PreciseMotion};
use super::settings::RootMotion;
use crate::error::AnimationError;
use crate::math::Trs;
use crate::model::Model;
use crate::playback::clock::{PlayMode, Playhead};
use crate::playback::layer::{ActiveAnimation, LayerState};
use crate::program::{Operand, Program};

/// The state of one character's root motion.
#[derive(Clone, Debug)]
pub(crate) struct RootMotionTracker {
    settings: RootMotion,
    /// The root bone's index in the rig. Zero until a model is bound.
    joint: usize,
    /// The motion since the game last took it.
    accumulated: PreciseMotion,
}

impl RootMotionTracker {
    /// A tracker with new settings. It keeps the motion that `previous` has yet to hand over.
    pub(crate) fn new(settings: RootMotion, previous: Option<&Self>) -> Self {
        let accumulated = previous.map(|previous| previous.accumulated);
        Self {
            settings,
            joint: 0,
            accumulated: accumulated.unwrap_or_default(),
        }
    }

    /// Finds the root bone in `model`.
    pub(crate) fn bind(&mut self, model: &Model) -> Result<(), AnimationError> {
        self.joint = model.bone_names.find(self.settings.bone.item_ref())?;
        Ok(())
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
        self.accumulated = self.accumulated.then(motion);
    }

    /// Takes the total, and starts a new one.
    pub(crate) fn take(&mut self) -> Motion {
        mem::take(&mut self.accumulated).to_motion()
    }

    /// The transform that takes the root motion out of a pose, by moving the whole model back.
    /// `start` and `now` are the root bone in model space, with every clip at time 0 and as it is.
    pub(crate) fn character_from_model(&self, start: Affine3A, now: Affine3A) -> Affine3A {
        let back = self.motion_between(start, now).inverse().to_motion();
        Affine3A::from_rotation_translation(back.rotation, back.translation)
    }

    /// Whether the motion comes from anything but one clip at full weight. If so, it is exact only
    /// for short steps.
    pub(crate) fn is_blended<'a>(&self, layers: impl Iterator<Item = &'a LayerState>) -> bool {
        for layer in layers {
            let mask_weight = layer.mask_weight(self.joint);
            let moves_root = !layer.is_additive() && !layer.is_empty() && mask_weight > 0.0;
            if !moves_root {
                continue;
            }
            if layer.is_fading() {
                return true;
            }
            let is_partial = mask_weight * layer.weight() < 1.0;
            if layer.weight() > 0.0 && (is_partial || layer.clip_count() > 1) {
                return true;
            }
        }
        false
    }

    /// The motion that `layers` will make over the next `step`. Fades are read at its midpoint.
    /// Additive layers make no root motion.
    pub(crate) fn measure_step<'a>(
        &self,
        layers: impl Iterator<Item = &'a LayerState>,
        model: &Model,
        step: Duration,
    ) -> PreciseMotion {
        let midpoint = step / 2;
        let mut blended = PreciseMotion::default();
        for layer in layers {
            let layer_weight = layer.shown_weight_after(midpoint) * layer.mask_weight(self.joint);
            if layer.is_additive() || layer_weight == 0.0 {
                continue;
            }

            let mut layer_motion = PreciseMotion::default();
            for animation in layer.animations() {
                let motion = self.measure_animation(animation, model, step);
                let weight = animation.cross_fade.value_after(midpoint);
                layer_motion = layer_motion.lerp(motion, weight);
            }
            blended = blended.lerp(layer_motion, layer_weight);
        }
        blended
    }

    /// The weighted mean of the motions of an animation's clips. A frozen pose has none.
    fn measure_animation(
        &self,
        animation: &ActiveAnimation,
        model: &Model,
        step: Duration,
    ) -> PreciseMotion {
        let mut mean = PreciseMotion::default();
        if animation.frozen_pose.is_some() {
            return mean;
        }
        for clip in &animation.clips {
            let motion = self.measure_clip(clip.index(), &animation.playhead, model, step);
            mean.add_weighted(motion, clip.weight);
        }
        mean
    }

    /// The motion of one clip, from where `playhead` is to where it will be after `step`.
    fn measure_clip(
        &self,
        clip_index: usize,
        playhead: &Playhead,
        model: &Model,
        step: Duration,
    ) -> PreciseMotion {
        let first_frame = self.sample_root(clip_index, 0.0, model);
        let motion_up_to = |phase| {
            let model_from_root = self.sample_root(clip_index, phase, model);
            self.motion_between(first_frame, model_from_root)
        };

        // These positions count lengths of the clip, and do not wrap when it loops.
        let start = playhead.position();
        let end = playhead.position_after(step);
        let mode = playhead.mode();

        // Go back to the first frame, through the whole clip once for each loop, and on to the end.
        let mut motion = motion_up_to(mode.phase_at(start)).inverse();
        if mode == PlayMode::Loop && end.floor() != start.floor() {
            let loop_count = (end.floor() - start.floor()) as i64;
            motion = motion.then(motion_up_to(1.0).repeated(loop_count));
        }
        motion = motion.then(motion_up_to(mode.phase_at(end)));
        motion.with_shortest_turn()
    }

    /// The root bone in model space, at a fraction of one clip's duration.
    fn sample_root(&self, clip_index: usize, phase: f64, model: &Model) -> Affine3A {
        let duration = model.clips()[clip_index].duration();
        let time = (phase * f64::from(duration)) as f32;
        let mut program = Program::rest(model);
        program.push(Operand::clip(model, clip_index, time));
        program.model_from_joint(self.joint)
    }

    /// The movement that carries the root bone from one place in model space to another, less
    /// whatever the settings leave in the pose.
    fn motion_between(&self, start: Affine3A, end: Affine3A) -> PreciseMotion {
        let yaw = if self.settings.turn {
            let start_rotation = Trs::from_affine(start).rotation.as_dquat();
            let end_rotation = Trs::from_affine(end).rotation.as_dquat();
            let turn = end_rotation * start_rotation.inverse();
            // This is the angle of the part of the turn that is a twist about Y.
            2.0 * turn.y.atan2(turn.w)
        } else {
            0.0
        };

        // The turn is about the model's origin, so it also moves a bone that is away from there.
        let turned_start = DQuat::from_rotation_y(yaw) * start.translation.as_dvec3();
        let travel = end.translation.as_dvec3() - turned_start;
        PreciseMotion {
            translation: DVec3::select(self.settings.axes, travel, DVec3::ZERO),
            yaw,
        }
    }
}
