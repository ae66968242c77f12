//! Evaluates one joint's chain, or one morph weight, without the rest of the pose.

use glam::{Affine3A, Vec3A};
use smallvec::SmallVec;

use crate::math::{Trs, translated};
use crate::program::{Operand, Program};
use crate::stages::blend::graph::{GraphChannel, GraphJoint};
use crate::stages::blend::{blend_joint, blend_morph};
use crate::stages::sample::{keyed_channels, keys_morph, sample_joint, sample_morph};
use crate::stages::steer::{Locals, steer};

impl Program<'_> {
    /// A joint's matrix in the world, by its index in the rig. Only that joint's ancestors, and
    /// the joints that steering reads, are evaluated.
    pub fn world_from_joint(&self, joint: usize) -> Affine3A {
        // The character's position is added last, as it is for a whole pose.
        let centred_from_model = Affine3A {
            translation: Vec3A::ZERO,
            ..self.world_from_model
        };
        let centred_from_joint = centred_from_model * self.model_from_joint(joint);
        translated(centred_from_joint, self.world_from_model.translation)
    }

    /// A joint's matrix in model space, with steering.
    pub(crate) fn model_from_joint(&self, joint: usize) -> Affine3A {
        let locals = self.locals(self.model.rig().chain(joint));
        locals.fold(Affine3A::IDENTITY, |ancestor_from_joint, local| {
            local.to_affine() * ancestor_from_joint
        })
    }

    /// The local transforms of these joints, by their indices in the rig, with steering.
    pub fn locals(&self, joints: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Trs> {
        let mut pose = LazyPose::new(self);
        joints.into_iter().map(move |joint| pose.get(joint))
    }

    /// One joint's local transform after the ops, before steering.
    #[inline]
    pub(super) fn blended_joint(&self, joint: usize) -> Trs {
        if self.is_graph() {
            return self.blended_graph_joint(joint);
        }
        self.run(
            |operand| sample_joint(self.model, operand, joint),
            |op, top, operand| blend_joint(op.action, top, operand, op.weight_at(joint)),
        )
    }

    /// [`Self::blended_joint`] for a graph. It is not inlined, which keeps the code for other
    /// programs small.
    #[inline(never)]
    fn blended_graph_joint(&self, joint: usize) -> Trs {
        let sample = |operand: &Operand| {
            let local = sample_joint(self.model, operand, joint);
            GraphJoint::new(local, keyed_channels(self.model, operand, joint))
        };
        let blended = self.run(sample, |op, top, operand| top.blend(operand, op, joint));
        blended.local()
    }

    /// The weight that the program's clips give a morph target, by its index in the rig.
    pub fn morph_weight(&self, morph: usize) -> f32 {
        // A mask weights a morph target as it weights the joint of its mesh.
        let joint = self.model.rig().morphs()[morph].joint;
        let sample = |operand: &Operand| sample_morph(self.model, operand, morph);
        if !self.is_graph() {
            return self.run(sample, |op, top, operand| {
                blend_morph(op.action, *top, *operand, op.weight_at(joint))
            });
        }
        let blended = self.run(
            |operand| GraphChannel::new(sample(operand), keys_morph(self.model, operand, morph)),
            |op, top, operand| top.blend(*operand, op, joint),
        );
        blended.value
    }
}

/// A steered pose that blends a joint only when it is asked for it.
struct LazyPose<'a, 'model> {
    program: &'a Program<'model>,
    /// What steering has written, latest last.
    steered: SmallVec<[SteeredJoint; 8]>,
}

struct SteeredJoint {
    joint: usize,
    local: Trs,
}

impl<'a, 'model> LazyPose<'a, 'model> {
    #[inline]
    fn new(program: &'a Program<'model>) -> Self {
        let mut pose = Self {
            program,
            steered: SmallVec::new(),
        };
        // Most programs have no steering, and even calling the stage has a cost.
        if !program.steering.is_empty() {
            steer(&program.model.rig().parents, &program.steering, &mut pose);
        }
        pose
    }
}

impl Locals for LazyPose<'_, '_> {
    #[inline]
    fn get(&mut self, joint: usize) -> Trs {
        match self.steered.iter().rfind(|steered| steered.joint == joint) {
            Some(steered) => steered.local,
            None => self.program.blended_joint(joint),
        }
    }

    fn set(&mut self, joint: usize, local: Trs) {
        self.steered.push(SteeredJoint { joint, local });
    }
}
