//! The description of one character's pose in one frame, which both back ends evaluate.

use glam::{Affine3A, Vec2, Vec3, Vec3A};
use smallvec::SmallVec;

use crate::clip::Clip;
use crate::curve::Cursor;
use crate::error::{AnimationError, Quantity};
use crate::id::ClipId;
use crate::math::Trs;
use crate::model::Model;
use crate::rig::Stretch;

/// How many poses a program can have on its stack. The kernel keeps them in registers.
pub const STACK_DEPTH: usize = 4;

/// A postfix program over poses, then steering, then a place in the world.
///
/// [`Playback::program`](crate::Playback::program) compiles one for each frame.
#[derive(Clone, Debug)]
pub struct Program<'a> {
    pub(crate) model: &'a Model,
    /// Run for each joint. With none, the pose is the rest pose.
    pub(crate) ops: SmallVec<[Op<'a>; 8]>,
    pub(crate) steering: SmallVec<[Steering; 3]>,
    pub(crate) world_from_model: Affine3A,
}

impl<'a> Program<'a> {
    /// The rest pose, at the origin.
    #[inline]
    pub fn rest(model: &'a Model) -> Self {
        Self {
            model,
            ops: SmallVec::new(),
            steering: SmallVec::new(),
            world_from_model: Affine3A::IDENTITY,
        }
    }

    /// One clip at `time` seconds, without looping, at the origin.
    pub fn clip(model: &'a Model, clip: ClipId, time: f32) -> Result<Self, AnimationError> {
        let clip = model.clip_id(clip)?.index();
        let mut program = Self::rest(model);
        program.push(Operand::clip(model, clip, Quantity::Time.finite(time)?));
        Ok(program)
    }

    /// The same pose, moved by `world_from_here`.
    #[must_use]
    pub fn placed(mut self, world_from_here: Affine3A) -> Self {
        self.world_from_model = world_from_here * self.world_from_model;
        self
    }

    /// The same pose, as the clips alone make it.
    #[must_use]
    pub fn unsteered(mut self) -> Self {
        self.steering.clear();
        self
    }

    /// The model that it poses.
    pub fn model(&self) -> &'a Model {
        self.model
    }

    /// Where the model's space is in the world.
    pub fn world_from_model(&self) -> Affine3A {
        self.world_from_model
    }

    /// Whether poses carry a weight for each channel.
    #[inline]
    pub(crate) fn is_graph(&self) -> bool {
        self.ops
            .last()
            .is_some_and(|op| matches!(op.action, Action::Mix | Action::Sum))
    }

    #[inline]
    pub(crate) fn push(&mut self, operand: Operand<'a>) {
        self.apply(Action::Push, operand, 1.0, None);
    }

    /// Appends an op. Pushing a pose and popping it at once becomes one op that needs no stack.
    #[inline]
    pub(crate) fn apply(
        &mut self,
        action: Action,
        operand: Operand<'a>,
        weight: f32,
        mask: Option<&'a [f32]>,
    ) {
        match self.ops.last_mut() {
            Some(last)
                if matches!(operand, Operand::Top)
                    && last.action == Action::Push
                    && action != Action::Push =>
            {
                *last = Op {
                    action,
                    operand: last.operand,
                    weight,
                    mask,
                };
            }
            _ => self.ops.push(Op {
                action,
                operand,
                weight,
                mask,
            }),
        }
    }
}

/// Combines an operand with the pose on top of the stack.
#[derive(Clone, Copy, Debug)]
pub struct Op<'a> {
    /// What is done with the operand.
    pub action: Action,
    /// Where the second pose comes from.
    pub operand: Operand<'a>,
    /// How much of the operand is used.
    pub weight: f32,
    /// A further factor for each joint.
    pub mask: Option<&'a [f32]>,
}

impl Op<'_> {
    #[inline(always)]
    pub(crate) fn weight_at(&self, joint: usize) -> f32 {
        self.mask
            .map_or(self.weight, |mask| self.weight * mask[joint])
    }
}

/// What an [`Op`] does. The values are those of `blend.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Puts the operand on the stack.
    Push = 0,
    /// Moves the top pose towards the operand, by a weight in 0..=1.
    Blend = 1,
    /// Applies the operand, a difference, to the top pose, by a weight in 0..=1.
    Add = 2,
    /// Turns the top pose into its difference from the operand.
    Subtract = 3,
    /// For each channel that the operand keys, joins it to the weighted mean so far.
    Mix = 4,
    /// For each channel that the operand keys, joins it to the weighted sum so far.
    Sum = 5,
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
    /// The pose under the top of the stack, which is taken out first.
    Under,
}

impl Operand<'_> {
    #[inline]
    pub(crate) fn clip(model: &Model, clip: usize, time: f32) -> Self {
        let Cursor { key, fraction } = Cursor::find(&model.clips()[clip].row_times, time);
        Self::Clip(Sample {
            clip: clip as u32,
            time,
            key,
            fraction,
        })
    }
}

/// A time in a clip, with its place among the clip's rows of keys already found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// The clip's index in the model.
    pub clip: u32,
    /// Seconds, for the tracks that have their own times.
    pub time: f32,
    /// The row at or before the time.
    pub key: u32,
    /// How far on to the next row; zero where there is none.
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
    pub(crate) morphs: Vec<f32>,
    pub(crate) stretch: Stretch,
}

/// One change to one joint, in the terms that the kernel needs.
#[derive(Clone, Copy, Debug)]
pub struct Steering {
    /// The joint, which for IK is the end of the limb.
    pub joint: usize,
    /// In 0..=1.
    pub weight: f32,
    /// What is done.
    pub kind: SteeringKind,
}

/// What a [`Steering`] does. Targets are in model space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SteeringKind {
    /// Blends towards `to`. `channels` is 1 or 0 for translation, rotation and scale.
    #[expect(missing_docs)]
    Replace { to: Trs, channels: Vec3 },
    /// Adds a difference, as an additive layer does.
    Offset(Trs),
    /// Turns the joint's `forward` axis towards `target`, by at most twice the angle whose cosine
    /// and sine are `half_limit`.
    #[expect(missing_docs)]
    LookAt {
        target: Vec3A,
        forward: Vec3A,
        half_limit: Vec2,
    },
    /// Turns the joint's parent and grandparent to put it on `target`, bending towards `pole`.
    #[expect(missing_docs)]
    Reach { target: Vec3A, pole: Option<Vec3A> },
}

/// What the local transforms of a pose stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PoseKind {
    /// Each joint's transform relative to its parent.
    Absolute,
    /// Each joint's difference from a reference pose, which an additive layer adds.
    Difference,
}
