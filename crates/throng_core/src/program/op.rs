//! One step of a program, and the poses that it can take as its operand.
//!
//! An op has two poses to work on: the *top* of the program's stack, which its result replaces, and
//! its *operand*.

use crate::clip::Clip;
use crate::curve::Cursor;
use crate::math::Trs;
use crate::model::Model;
use crate::rig::{Rig, Stretch};

/// Combines an operand with the pose on top of the stack.
#[derive(Clone, Copy, Debug)]
pub struct Op<'a> {
    /// What is done with the operand.
    pub action: Action,
    /// Where the second pose comes from.
    pub operand: Operand<'a>,
    /// How much of the operand is used. `Push` and `Subtract` ignore it.
    pub weight: f32,
    /// A further factor for each joint. For `Mix` and `Sum`, only whether it is zero counts.
    pub mask: Option<&'a [f32]>,
}

impl Op<'_> {
    /// The op's weight for one joint, after its mask.
    #[inline(always)]
    pub(crate) fn weight_at(&self, joint: usize) -> f32 {
        match self.mask {
            Some(mask) => self.weight * mask[joint],
            None => self.weight,
        }
    }
}

/// What an [`Op`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Puts the operand on the stack.
    Push,
    /// Moves the top pose towards the operand, by a weight in 0..=1.
    Blend,
    /// Applies the operand, a difference, to the top pose, by a weight in 0..=1.
    Add,
    /// Turns the top pose into its difference from the operand.
    Subtract,
    /// A blend node of a graph: adds each channel that the operand keys to a weighted mean.
    Mix,
    /// An add node of a graph: adds each channel that the operand keys to a weighted sum.
    Sum,
}

/// Where an [`Op`] gets its pose.
#[derive(Clone, Copy, Debug)]
pub enum Operand<'a> {
    /// A clip at one time.
    Clip(Sample),
    /// The rest pose, which keys no channel.
    Rest,
    /// A pose that was evaluated earlier.
    Frozen(&'a FrozenPose),
    /// The top of the stack, which is taken off first.
    Top,
    /// The pose under the top of the stack, which is taken out first. Only graphs use it.
    Under,
}

impl Operand<'_> {
    /// The clip at index `clip` of `model`, at `time` seconds.
    #[inline]
    pub(crate) fn clip(model: &Model, clip: usize, time: f32) -> Self {
        let Cursor { key, fraction } = Cursor::find(&model.clips()[clip].row_times, time);
        Self::Clip(Sample {
            clip: clip as u32,
            time,
            row: key,
            fraction,
        })
    }
}

/// A time in a clip.
///
/// Most of a clip's tracks have their keys at the same times, and are stored as one row for each
/// time. The row is found once, here, so that no joint has to search for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// The clip's index in the model.
    pub clip: u32,
    /// The time in seconds, for the tracks that are not stored in the rows.
    pub time: f32,
    /// The last row at or before the time, or the first row.
    pub row: u32,
    /// How far on to the next row, in 0..=1. It is zero where there is no next row.
    pub fraction: f32,
}

impl Sample {
    /// The clip that is sampled.
    #[inline(always)]
    pub(crate) fn clip_in<'a>(&self, model: &'a Model) -> &'a Clip {
        &model.clips()[self.clip as usize]
    }
}

/// A whole pose, kept so that the clips which made it need no more sampling.
#[derive(Debug)]
pub struct FrozenPose {
    /// Each joint's local transform.
    pub locals: Vec<Trs>,
    /// The weight of each morph target.
    pub(crate) morphs: Vec<f32>,
    /// How far its translations and scales depart from rest, for bounding boxes.
    pub(crate) stretch: Stretch,
}

impl FrozenPose {
    pub(crate) fn new(rig: &Rig, kind: PoseKind, locals: Vec<Trs>, morphs: Vec<f32>) -> Self {
        let stretch = Stretch::of_chains(rig.joints(), &rig.extent.scales, |joint| {
            let reference = match kind {
                PoseKind::Absolute => &rig.rest[joint],
                PoseKind::Difference => &Trs::IDENTITY,
            };
            Stretch::of_local(reference, &locals[joint])
        });
        Self {
            locals,
            morphs,
            stretch,
        }
    }
}

/// What the local transforms of a pose stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PoseKind {
    /// Each joint's transform relative to its parent.
    Absolute,
    /// Each joint's difference from a reference pose, which an additive layer adds.
    Difference,
}
