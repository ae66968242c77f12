//! Evaluates one joint's chain, or one morph weight, without the rest of the pose.

use glam::{Affine3A, Vec3A};
use smallvec::SmallVec;

use crate::math::Trs;
use crate::math::simd::in_world;
use crate::program::{Action, Op, Operand, Program, STACK_DEPTH};
use crate::stages::blend::{Weighed, combine, combine_morph};
use crate::stages::sample::{keyed_channels, sample_joint};
use crate::stages::steer::{Locals, steer};

impl Program<'_> {
    /// A joint's matrix in the world, by its index in the rig. Only that joint's ancestors, and
    /// the joints that steering reads, are evaluated.
    pub fn world_from_joint(&self, joint: usize) -> Affine3A {
        let centred_from_model = Affine3A {
            translation: Vec3A::ZERO,
            ..self.world_from_model
        };
        in_world(
            centred_from_model * self.model_from_joint(joint),
            self.world_from_model.translation,
        )
    }

    pub(crate) fn model_from_joint(&self, joint: usize) -> Affine3A {
        self.locals(self.model.rig().chain(joint))
            .fold(Affine3A::IDENTITY, |below, local| local.to_affine() * below)
    }

    /// The local transforms of these joints, by their indices in the rig, with steering.
    pub fn locals(&self, joints: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Trs> {
        let mut locals = OnDemand::new(self);
        joints.into_iter().map(move |joint| locals.get(joint))
    }

    /// One joint's local transform after the ops, before steering.
    #[inline]
    pub(crate) fn blended_joint(&self, joint: usize) -> Trs {
        let sample = |operand: &Operand| sample_joint(self.model, operand, joint);
        if !self.is_graph() {
            return self.run(sample, |op, top, operand| {
                combine(op.action, top, operand, op.weight_at(joint))
            });
        }
        let (translation, rotation, scale) = self.run(
            |operand| {
                let (local, [translation, rotation, scale]) =
                    (sample(operand), keyed_channels(self.model, operand, joint));
                (
                    Weighed::new(local.translation, translation),
                    Weighed::new(local.rotation, rotation),
                    Weighed::new(local.scale, scale),
                )
            },
            |op, top, operand| {
                (
                    top.0.join(operand.0, op, joint),
                    top.1.join(operand.1, op, joint),
                    top.2.join(operand.2, op, joint),
                )
            },
        );
        Trs {
            translation: translation.0,
            rotation: rotation.0,
            scale: scale.0,
        }
    }

    /// The weight that the program's clips give a morph target, by its index in the rig.
    pub fn morph_weight(&self, morph: usize) -> f32 {
        let target = &self.model.rig().morphs()[morph];
        let sample = |operand: &Operand| match operand {
            Operand::Clip(at) => {
                let curve = self.model.clips()[at.clip as usize].morphs.get(&morph);
                curve.map_or(target.rest, |curve| curve.sample(at.time))
            }
            Operand::Frozen(pose) => pose.morphs[morph],
            Operand::Rest | Operand::Top | Operand::Under => target.rest,
        };
        if self.is_graph() {
            let is_keyed = |operand: &Operand| matches!(operand, Operand::Clip(at) if self.model.clips()[at.clip as usize].morphs.contains_key(&morph));
            return self
                .run(
                    |operand| Weighed::new(sample(operand), is_keyed(operand)),
                    |op, top, operand| top.join(*operand, op, target.joint),
                )
                .0;
        }
        self.run(sample, |op, top, operand| {
            combine_morph(op.action, *top, *operand, op.weight_at(target.joint))
        })
    }

    /// Runs the ops over any kind of value that stands for a pose.
    #[inline]
    pub(crate) fn run<T: Copy>(
        &self,
        sample: impl Fn(&Operand) -> T,
        combine: impl Fn(&Op, &T, &T) -> T,
    ) -> T {
        let Some((first, others)) = self.ops.split_first() else {
            return sample(&Operand::Rest);
        };
        let bottom = sample(&first.operand);
        if others.is_empty() {
            return bottom;
        }
        let (mut stack, mut top) = ([bottom; STACK_DEPTH + 1], 0);
        for op in others {
            match op.operand {
                Operand::Top => {}
                Operand::Under => stack.swap(top - 1, top),
                _ => {
                    top += 1;
                    stack[top] = sample(&op.operand);
                }
            }
            if op.action != Action::Push {
                top -= 1;
                stack[top] = combine(op, &stack[top], &stack[top + 1]);
            }
        }
        stack[0]
    }
}

struct OnDemand<'a, 'model> {
    program: &'a Program<'model>,
    /// What steering has written, latest last.
    steered: SmallVec<[(usize, Trs); 8]>,
}

impl<'a, 'model> OnDemand<'a, 'model> {
    #[inline]
    fn new(program: &'a Program<'model>) -> Self {
        let mut locals = Self {
            program,
            steered: SmallVec::new(),
        };
        steer(&program.model.rig().parents, &program.steering, &mut locals);
        locals
    }
}

impl Locals for OnDemand<'_, '_> {
    #[inline]
    fn get(&mut self, joint: usize) -> Trs {
        if let Some((_, local)) = self.steered.iter().rfind(|(steered, _)| *steered == joint) {
            return *local;
        }
        self.program.blended_joint(joint)
    }

    fn set(&mut self, joint: usize, local: Trs) {
        self.steered.push((joint, local));
    }
}
