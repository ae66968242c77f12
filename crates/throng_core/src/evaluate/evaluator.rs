//! Evaluates a whole pose: runs each stage over every joint before it starts the next.

use std::cell::Cell;

use glam::{Affine3A, Mat4, Vec3A};

use crate::math::lanes::Batch;
use crate::math::simd::{AlignedAffine, Simd, vectorize};
use crate::math::{Trs, translated};
use crate::program::{Action, FrozenPose, Operand, PoseKind, Program, STACK_DEPTH};
use crate::rig::Rig;
use crate::springs::{SpringRig, SpringStep};
use crate::stages::blend::blend;
use crate::stages::hierarchy::hierarchy;
use crate::stages::palette::palette;
use crate::stages::sample::sample;
use crate::stages::steer::{SpringState, change_joints, swing};

/// Working memory for evaluating poses. Keep one for each thread: it allocates only when it meets
/// a larger rig than before.
#[derive(Debug, Default)]
pub struct Evaluator {
    /// The program's stack of poses, with one more slot for the operand that is being blended. The
    /// result is left in the first slot.
    pub(super) stack: [Vec<Trs>; STACK_DEPTH + 1],
    pub(super) centred_from_joint: Vec<AlignedAffine>,
    /// The local matrices of a coarse pose, by rank.
    pub(super) ranked_locals: Vec<AlignedAffine>,
    pub(super) batch: Batch,
    /// For each joint, whether a query needs it.
    pub(super) needed_joints: Vec<bool>,
}

impl Evaluator {
    /// Lends this thread's own evaluator to `work`, for callers that have nowhere to keep one.
    #[doc(hidden)]
    pub fn with_shared<R>(work: impl FnOnce(&mut Self) -> R) -> R {
        thread_local! {
            static SHARED: Cell<Option<Box<Evaluator>>> = const { Cell::new(None) };
        }
        let mut evaluator = SHARED.take().unwrap_or_default();
        let result = work(&mut evaluator);
        SHARED.set(Some(evaluator));
        result
    }

    /// Samples, blends and steers the program's pose, and solves its hierarchy.
    pub fn evaluate<'a, 'model: 'a>(&'a mut self, program: &Program<'model>) -> Pose<'a> {
        self.evaluate_with(program, |_| {})
    }

    /// The same with spring bones, whose `state` is moved on by `step`.
    #[doc(hidden)]
    pub fn evaluate_with_springs<'a, 'model: 'a>(
        &'a mut self,
        program: &Program<'model>,
        springs: &SpringRig,
        step: &SpringStep,
        state: &mut SpringState,
    ) -> Pose<'a> {
        let parents = &program.model.rig().parents;
        let centred_from_model = program.world_from_model.matrix3;
        self.evaluate_with(program, |locals| {
            swing(parents, centred_from_model, springs, step, state, locals);
        })
    }

    /// `adjust` may change the local transforms last of all.
    #[inline]
    fn evaluate_with<'a, 'model: 'a>(
        &'a mut self,
        program: &Program<'model>,
        adjust: impl FnOnce(&mut [Trs]),
    ) -> Pose<'a> {
        let rig: &Rig = program.model.rig();
        let joint_count = rig.rest.len();
        vectorize(
            #[inline(always)]
            |simd| {
                self.run_ops(simd, program);
                let locals = &mut self.stack[0][..joint_count];
                if let Some(changes) = &program.changes {
                    change_joints(rig, changes, locals);
                }
                adjust(locals);
                hierarchy(
                    simd,
                    &rig.links_by_depth,
                    program.world_from_model.matrix3,
                    locals,
                    grow_to(&mut self.centred_from_joint, joint_count),
                );
            },
        );
        Pose {
            rig,
            locals: &self.stack[0][..joint_count],
            centred_from_joint: &self.centred_from_joint[..joint_count],
            centre: program.world_from_model.translation,
        }
    }

    /// Samples and blends, and leaves the local transforms in the first slot of the stack.
    #[inline(always)]
    fn run_ops(&mut self, simd: Simd, program: &Program) {
        let joint_count = program.model.rig().rest.len();

        // A graph keeps a weight for each channel, which the stack of whole poses has no room for.
        if program.ops.is_empty() || program.is_graph() {
            let locals = grow_to(&mut self.stack[0], joint_count);
            for (joint, local) in locals.iter_mut().enumerate() {
                *local = program.blended_joint(joint);
            }
            return;
        }

        let mut depth = 0;
        for op in &program.ops {
            // Put the operand on top of the stack, unless it is there already.
            if !matches!(op.operand, Operand::Top) {
                let slot = grow_to(&mut self.stack[depth], joint_count);
                sample(simd, program.model, &op.operand, slot, &mut self.batch);
                depth += 1;
            }
            // Take it off again, and blend it into the pose below.
            if op.action != Action::Push {
                depth -= 1;
                let (below, popped) = self.stack.split_at_mut(depth);
                let top = &mut below[depth - 1][..joint_count];
                blend(simd, op, top, &popped[0], &mut self.batch);
            }
        }
    }
}

/// The first `length` items of `buffer`, which grows if it is shorter.
#[inline(always)]
pub(super) fn grow_to<T: Clone + Default>(buffer: &mut Vec<T>, length: usize) -> &mut [T] {
    if buffer.len() < length {
        buffer.resize(length, T::default());
    }
    &mut buffer[..length]
}

/// An evaluated pose.
#[derive(Clone, Copy, Debug)]
pub struct Pose<'a> {
    rig: &'a Rig,
    locals: &'a [Trs],
    /// Each joint's matrix in the world, but with the origin at `centre`, which keeps precision.
    centred_from_joint: &'a [AlignedAffine],
    /// The position of the model's origin in the world.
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

    /// Every joint's matrix in the world, in the order of the rig.
    pub fn world_from_joints(&self) -> impl ExactSizeIterator<Item = Affine3A> {
        let centred_matrices = self.centred_from_joint.iter();
        centred_matrices.map(|matrix| translated(matrix.0, self.centre))
    }

    /// Calls `append` with every joint's matrix in the world, without the model's position, in the
    /// order of their ranks.
    #[doc(hidden)]
    pub fn append_ranked(&self, mut append: impl FnMut(Affine3A)) {
        for joint in self.rig.ranking.joints() {
            append(self.centred_from_joint[usize::from(joint.index)].0);
        }
    }

    /// The matrix of something that is fixed to a joint.
    pub fn world_from_socket(&self, joint: usize, joint_from_socket: Affine3A) -> Affine3A {
        let centred_from_socket = self.centred_from_joint[joint].0 * joint_from_socket;
        translated(centred_from_socket, self.centre)
    }

    /// Appends the skinning matrices, one for each of [`Rig::binds`].
    pub fn append_palette(&self, palette: &mut Vec<Mat4>) {
        vectorize(
            #[inline(always)]
            |simd| {
                let binds = self.rig.binds();
                self::palette(simd, binds, self.centred_from_joint, self.centre, palette);
            },
        );
    }
}

impl Program<'_> {
    /// Evaluates the ops, without steering, and keeps the result as a pose.
    pub(crate) fn freeze(&self, kind: PoseKind) -> FrozenPose {
        let rig = self.model.rig();
        let mut evaluator = Evaluator::default();
        vectorize(|simd| evaluator.run_ops(simd, self));
        let [locals, ..] = evaluator.stack;

        let morphs = (0..rig.morphs().len())
            .map(|morph| self.morph_weight(morph))
            .collect();
        FrozenPose::new(rig, kind, locals, morphs)
    }
}
