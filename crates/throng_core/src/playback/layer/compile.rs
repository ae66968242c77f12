//! Writes the ops that make a layer's pose, and combine it with the layers below.
//!
//! A [`Program`] works on a stack of poses. Each level here leaves one pose on it: an animation
//! blends its clips, a layer cross-fades its animations, and that pose is then blended into or
//! added to the one beneath it, which the lower layers left.

use super::animation::ActiveAnimation;
use super::settings::{Additive, AdditiveReference};
use super::state::LayerState;
use super::still_pose::StillPose;
use crate::model::Model;
use crate::program::{Action, Operand, PoseKind, Program};

/// What a pose is wanted for, which decides the layers and the times that go into it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PosePurpose {
    /// The pose that the character shows.
    Shown,
    /// The pose that root motion is measured in, which leaves out additive layers.
    RootMotionNow,
    /// The pose that root motion is measured from: the same, with every clip at time 0.
    RootMotionStart,
}

/// Which time of its clips an animation is sampled at.
#[derive(Clone, Copy)]
pub(crate) enum ClipTime {
    Now,
    Zero,
}

impl LayerState {
    /// Applies this layer to the pose that the layers below have left in `program`.
    #[inline]
    pub(crate) fn push_to<'a>(&'a self, program: &mut Program<'a>, purpose: PosePurpose) {
        let weight = self.shown_weight();
        let mask = self.mask_weights();
        let is_additive = self.is_additive();
        let is_left_out = is_additive && purpose != PosePurpose::Shown;
        if weight == 0.0 || self.is_empty() || is_left_out {
            return;
        }

        let hides_layers_below = weight == 1.0 && mask.is_none() && !is_additive;
        if hides_layers_below {
            program.ops.clear();
        } else if program.ops.is_empty() {
            program.push(Operand::Rest);
        }

        self.push_cross_fade(self.animations(), program, purpose);
        if !hides_layers_below {
            let action = if is_additive {
                Action::Add
            } else {
                Action::Blend
            };
            program.apply(action, Operand::Top, weight, mask);
        }
    }

    /// Pushes one pose: each of `animations` faded in over those before it.
    #[inline]
    fn push_cross_fade<'a>(
        &self,
        animations: impl Iterator<Item = &'a ActiveAnimation>,
        program: &mut Program<'a>,
        purpose: PosePurpose,
    ) {
        for (index, animation) in animations.enumerate() {
            animation.push_pose(program, purpose, self.additive());
            if index > 0 {
                let weight = animation.cross_fade.value();
                program.apply(Action::Blend, Operand::Top, weight, None);
            }
        }
    }

    /// Evaluates on the CPU the pose that some of this layer's animations make together.
    pub(super) fn evaluate_pose(&self, animations: &[ActiveAnimation], model: &Model) -> StillPose {
        let mut program = Program::rest(model);
        self.push_cross_fade(animations.iter(), &mut program, PosePurpose::Shown);
        StillPose {
            rig: model.rig().clone(),
            pose: program.freeze(self.pose_kind()),
        }
    }

    /// What a pose that this layer's animations make stands for.
    pub(super) fn pose_kind(&self) -> PoseKind {
        if self.is_additive() {
            PoseKind::Difference
        } else {
            PoseKind::Absolute
        }
    }
}

impl ActiveAnimation {
    /// Pushes its pose or, given an additive reference, its difference from that.
    #[inline]
    fn push_pose<'a>(
        &'a self,
        program: &mut Program<'a>,
        purpose: PosePurpose,
        additive: Option<&AdditiveReference>,
    ) {
        // On an additive layer, the reference was subtracted before the pose was frozen.
        if let Some(pose) = &self.frozen_pose {
            program.push(Operand::Frozen(&pose.pose));
            return;
        }

        let time = match purpose {
            PosePurpose::Shown | PosePurpose::RootMotionNow => ClipTime::Now,
            PosePurpose::RootMotionStart => ClipTime::Zero,
        };
        self.push_clips(program, time);

        if let Some(reference) = additive {
            match reference.pose {
                Additive::FirstFrame => self.push_clips(program, ClipTime::Zero),
                Additive::RestPose => program.push(Operand::Rest),
                Additive::Clip(_, time) => {
                    program.push(Operand::clip(program.model, reference.clip_index, time));
                }
            }
            program.apply(Action::Subtract, Operand::Top, 1.0, None);
        }
    }

    /// Pushes one pose: the weighted mean of its clips.
    #[inline]
    pub(crate) fn push_clips(&self, program: &mut Program, time: ClipTime) {
        let model = program.model;
        let mut total_weight = 0.0;
        for clip in &self.clips {
            let time = match time {
                ClipTime::Now => self.time_in(clip, model),
                ClipTime::Zero => 0.0,
            };
            let is_first = total_weight == 0.0;
            let action = if is_first {
                Action::Push
            } else {
                Action::Blend
            };

            // Blending each clip in by its share of the weight so far keeps a running mean.
            total_weight += clip.weight;
            let sample = Operand::clip(model, clip.index(), time);
            program.apply(action, sample, clip.weight / total_weight, None);
        }
    }
}
