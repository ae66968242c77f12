//! The CPU back end: runs a program's stages over every joint.

use glam::{Affine3A, Mat4, Vec3A};

use crate::math::Trs;
use crate::math::simd::{Aligned, Instructions, with_widest};
use crate::program::{Action, FrozenPose, Operand, PoseKind, Program, STACK_DEPTH};
use crate::rig::{Rig, Stretch};
use crate::stages::{blend::blend, hierarchy::hierarchy, palette, sample::sample, steer::steer};

/// Working memory for evaluating poses. Keep one for each thread: it allocates only when it meets
/// a larger rig than before.
#[derive(Debug, Default)]
pub struct Evaluator {
    /// The stack, with one more slot for the operand that is being combined.
    stack: [Vec<Trs>; STACK_DEPTH + 1],
    centred_from_joint: Vec<Aligned>,
}

impl Evaluator {
    /// Samples, blends and steers the program's pose, and solves its hierarchy.
    pub fn evaluate<'a, 'model: 'a>(&'a mut self, program: &Program<'model>) -> Pose<'a> {
        let rig = &**program.model.rig();
        let joints = rig.rest.len();
        with_widest(
            #[inline(always)]
            |with| {
                self.blended(with, program);
                let locals = &mut self.stack[0][..joints];
                steer(&rig.parents, &program.steering, locals);
                hierarchy(
                    with,
                    &rig.by_depth,
                    program.world_from_model.matrix3,
                    locals,
                    at_least(&mut self.centred_from_joint, joints),
                );
            },
        );
        let (locals, centred_from_joint) =
            (&self.stack[0][..joints], &self.centred_from_joint[..joints]);
        Pose {
            rig,
            locals,
            centred_from_joint,
            centre: program.world_from_model.translation,
        }
    }

    /// The local transforms after the program's ops, before steering.
    #[inline(always)]
    pub(crate) fn blended(&mut self, with: Instructions, program: &Program) -> &[Trs] {
        let joints = program.model.rig().rest.len();
        if program.ops.is_empty() || program.is_graph() {
            let locals = at_least(&mut self.stack[0], joints);
            locals
                .iter_mut()
                .enumerate()
                .for_each(|(joint, local)| *local = program.blended_joint(joint));
            return &self.stack[0][..joints];
        }
        let mut depth = 0;
        for op in &program.ops {
            if !matches!(op.operand, Operand::Top) {
                sample(
                    with,
                    program.model,
                    &op.operand,
                    at_least(&mut self.stack[depth], joints),
                );
                depth += 1;
            }
            if op.action != Action::Push {
                depth -= 1;
                let (below, operand) = self.stack.split_at_mut(depth);
                blend(with, op, &mut below[depth - 1][..joints], &operand[0]);
            }
        }
        &self.stack[0][..joints]
    }
}

#[inline(always)]
fn at_least<T: Clone + Default>(memory: &mut Vec<T>, length: usize) -> &mut [T] {
    if memory.len() < length {
        memory.resize(length, T::default());
    }
    &mut memory[..length]
}

/// An evaluated pose.
#[derive(Clone, Copy, Debug)]
pub struct Pose<'a> {
    rig: &'a Rig,
    locals: &'a [Trs],
    centred_from_joint: &'a [Aligned],
    centre: Vec3A,
}

impl Pose<'_> {
    /// Each joint's transform relative to its parent.
    pub fn locals(&self) -> &[Trs] {
        self.locals
    }

    /// A joint's matrix in the world, by its index in the rig.
    pub fn world_from_joint(&self, joint: usize) -> Affine3A {
        self.world_from_socket(joint, Affine3A::IDENTITY)
    }

    /// The matrix of something that is fixed to a joint.
    pub fn world_from_socket(&self, joint: usize, joint_from_socket: Affine3A) -> Affine3A {
        crate::math::simd::in_world(
            self.centred_from_joint[joint].0 * joint_from_socket,
            self.centre,
        )
    }

    /// Appends the skinning matrices, one for each of [`Rig::binds`].
    pub fn append_palette(&self, palette: &mut Vec<Mat4>) {
        with_widest(
            #[inline(always)]
            |with| {
                palette::palette(
                    with,
                    self.rig.binds(),
                    self.centred_from_joint,
                    self.centre,
                    palette,
                )
            },
        );
    }
}

impl Program<'_> {
    /// Evaluates the ops, without steering, and keeps the result as a pose.
    pub(crate) fn freeze(&self, kind: PoseKind) -> FrozenPose {
        let rig = self.model.rig();
        let locals = with_widest(|with| Evaluator::default().blended(with, self).to_vec());
        FrozenPose {
            stretch: Stretch::of_locals(rig, &locals, kind == PoseKind::Difference),
            morphs: (0..rig.morphs().len())
                .map(|morph| self.morph_weight(morph))
                .collect(),
            locals,
        }
    }
}
