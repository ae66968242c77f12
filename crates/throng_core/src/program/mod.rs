//! The description of one character's pose in one frame, which both back ends evaluate.
//!
//! A [`Program`] has three parts. Its [`Op`]s make a pose on a small stack, in postfix order: a
//! cross-fade is "push clip A, blend towards clip B". Its [`Steering`] and its written pose then
//! change single joints. Last, its transform places the model in the world. Fades, layers, blend
//! spaces and Bevy's animation graphs all compile to this form.

mod op;
mod steering;

use glam::Affine3A;
use smallvec::SmallVec;

use crate::error::{AnimationError, Quantity};
use crate::id::ClipId;
use crate::model::Model;
use crate::rig::Stretch;
pub(crate) use op::PoseKind;
pub use op::{Action, FrozenPose, Op, Operand, Sample};
pub(crate) use steering::{JointChanges, WrittenJoint};
pub use steering::{Steering, SteeringKind};

/// How many poses a program can have on its stack. The GPU keeps them in registers.
pub const STACK_DEPTH: usize = 4;

/// A postfix program over poses, then steering, then a place in the world.
///
/// [`Playback::program`](crate::Playback::program) compiles one for each frame.
#[derive(Clone, Debug)]
pub struct Program<'a> {
    pub(crate) model: &'a Model,
    /// The first op is always a push. With no ops, the pose is the rest pose.
    pub(crate) ops: SmallVec<[Op<'a>; 8]>,
    /// These apply after the ops. `None` if none of them has any weight.
    pub(crate) changes: Option<JointChanges<'a>>,
    pub(crate) world_from_model: Affine3A,
    /// For a graph that has add nodes, the stretch of its ops, which is slow to work out.
    pub(crate) graph_stretch: Option<&'a Stretch>,
}

impl<'a> Program<'a> {
    /// The rest pose, at the origin.
    #[inline]
    pub fn rest(model: &'a Model) -> Self {
        Self {
            model,
            ops: SmallVec::new(),
            changes: None,
            world_from_model: Affine3A::IDENTITY,
            graph_stretch: None,
        }
    }

    /// One clip at `time` seconds, without looping, at the origin.
    pub fn clip(model: &'a Model, clip: ClipId, time: f32) -> Result<Self, AnimationError> {
        let clip = model.clip_id(clip)?.index();
        let time = Quantity::Time.finite(time)?;
        let mut program = Self::rest(model);
        program.push(Operand::clip(model, clip, time));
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
        self.changes = None;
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

    /// The same pose, with the model at the origin.
    pub(crate) fn in_model_space(&self) -> Self {
        Self {
            world_from_model: Affine3A::IDENTITY,
            ..self.clone()
        }
    }

    /// The steering that has weight, with its points in the world.
    #[inline]
    pub(crate) fn active_steering(&self) -> impl Iterator<Item = &'a Steering> {
        self.changes.iter().flat_map(JointChanges::active_steering)
    }

    #[inline]
    pub(crate) fn has_written_pose(&self) -> bool {
        let changes = self.changes.as_ref();
        changes.is_some_and(|changes| !changes.written.is_empty())
    }

    /// Whether it blends as Bevy's graphs do, where each channel of a pose has its own weight.
    #[inline]
    pub(crate) fn is_graph(&self) -> bool {
        let last = self.ops.last();
        last.is_some_and(|op| matches!(op.action, Action::Mix | Action::Sum))
    }

    /// Appends an op that puts `operand` on the stack.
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
        let pops_top = matches!(operand, Operand::Top) && action != Action::Push;
        if pops_top
            && let Some(last) = self.ops.last_mut()
            && last.action == Action::Push
        {
            last.action = action;
            last.weight = weight;
            last.mask = mask;
        } else {
            self.ops.push(Op {
                action,
                operand,
                weight,
                mask,
            });
        }
    }

    /// Runs the ops over any small value that stands for a pose, such as one joint's transform.
    /// `sample` gives an operand's value, and `blend` applies an op to the top value and that one.
    #[inline]
    pub(crate) fn run<T: Copy>(
        &self,
        sample: impl Fn(&Operand) -> T,
        blend: impl Fn(&Op, &T, &T) -> T,
    ) -> T {
        let Some((first_op, later_ops)) = self.ops.split_first() else {
            return sample(&Operand::Rest);
        };
        let bottom = sample(&first_op.operand);
        if later_ops.is_empty() {
            return bottom;
        }

        // The extra slot is for the operand that is being blended.
        let mut stack = [bottom; STACK_DEPTH + 1];
        let mut top = 0;
        for op in later_ops {
            // Bring the operand to the top of the stack.
            match op.operand {
                Operand::Top => {}
                Operand::Under => stack.swap(top - 1, top),
                Operand::Clip(_) | Operand::Rest | Operand::Frozen(_) => {
                    top += 1;
                    stack[top] = sample(&op.operand);
                }
            }
            // Take it off again, and blend it into the value below.
            if op.action != Action::Push {
                top -= 1;
                stack[top] = blend(op, &stack[top], &stack[top + 1]);
            }
        }
        stack[0]
    }
}
