//! Evaluates one joint's chain, or one morph weight, without the rest of the pose.

use glam::{Affine3A, Vec3A};
use smallvec::SmallVec;

use super::evaluator::{Evaluator, grow_to};
use super::joint_set::JointSet;
use crate::math::{Trs, translated};
use crate::program::{JointChanges, Operand, Program, Steering};
use crate::stages::blend::graph::{GraphChannel, GraphJoint};
use crate::stages::blend::{blend_joint, blend_morph};
use crate::stages::sample::{keyed_channels, keys_morph, sample_joint, sample_morph};
use crate::stages::steer::steer;

impl Program<'_> {
    /// A joint's matrix in the world, by its index in the rig. Only that joint's ancestors, and
    /// the steering that moves them, are evaluated.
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
        let chain = self.model.rig().chain(joint);
        let append_parent =
            |ancestor_from_joint: Affine3A, local: Trs| local.to_affine() * ancestor_from_joint;
        let Some(changes) = &self.changes else {
            let locals = chain.map(|link| self.blended_joint(link));
            return locals.fold(Affine3A::IDENTITY, append_parent);
        };
        self.with_changed_chains(changes, [joint], |locals| {
            let locals = chain.map(|link| locals[link]);
            locals.fold(Affine3A::IDENTITY, append_parent)
        })
    }

    /// The local transforms of these joints, by their indices in the rig, with steering.
    pub fn locals(&self, joints: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Trs> {
        let changed_pose = self.changes.as_ref().map(|changes| {
            let all_joints = 0..self.model.rig().joints().len();
            self.with_changed_chains(changes, all_joints, <[Trs]>::to_vec)
        });
        joints.into_iter().map(move |joint| match &changed_pose {
            Some(locals) => locals[joint],
            None => self.blended_joint(joint),
        })
    }

    /// Passes on all that a back end must do after blending, in order and in model space. A written
    /// pose becomes an override for each of its joints.
    #[inline]
    pub(crate) fn for_each_steering(&self, mut take: impl FnMut(&Steering)) {
        let Some(changes) = &self.changes else {
            return;
        };
        for steering in changes.steering_in_model_space() {
            take(&steering);
        }
        if changes.written.is_empty() {
            return;
        }

        // The overrides depend on the animated joints that lie between written ones.
        let rig = self.model.rig();
        let written_joints = changes.written.iter();
        let lowest_between =
            written_joints.filter_map(|written| changes.joints_below_base(written, rig).next());
        let only_steering = JointChanges {
            written: &[],
            ..*changes
        };
        self.with_changed_chains(&only_steering, lowest_between, |locals| {
            for written in changes.written {
                if let Some(steering) = changes.steering_for(written, rig, locals) {
                    take(&steering);
                }
            }
        });
    }

    /// Lends `read` a local transform for each joint of the rig. Only those of `joints` and their
    /// ancestors are sure to be right.
    fn with_changed_chains<R>(
        &self,
        changes: &JointChanges,
        joints: impl IntoIterator<Item = usize>,
        read: impl FnOnce(&[Trs]) -> R,
    ) -> R {
        let rig = self.model.rig();
        Evaluator::with_shared(|evaluator| {
            let locals = grow_to(&mut evaluator.stack[0], rig.joints().len());
            let mut blend = |joint: usize| locals[joint] = self.blended_joint(joint);
            let mut needed = JointSet::empty(rig, &mut evaluator.needed_joints);
            for joint in joints {
                needed.insert_chain(rig, joint, &mut blend);
            }

            // A steer that moves a needed joint needs its own chain, which earlier steers may move.
            let mut last_first: SmallVec<[&Steering; 16]> = SmallVec::new();
            for (&top_joint, steering) in changes.top_joints.iter().zip(changes.steering).rev() {
                if needed.contains(top_joint.into()) && steering.weight > 0.0 {
                    needed.insert_chain(rig, steering.joint, &mut blend);
                    last_first.push(steering);
                }
            }

            for steering in last_first.iter().rev() {
                let steering = steering.in_model_space(&changes.world_from_model);
                steer(&rig.parents, &steering, locals);
            }
            for written in changes.written {
                if needed.contains(written.joint)
                    && let Some(steering) = changes.steering_for(written, rig, locals)
                {
                    steer(&rig.parents, &steering, locals);
                }
            }
            read(locals)
        })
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
