//! Poses a distant character with only its first few joints, in the order of its rig's
//! [`JointRanking`](crate::rig::JointRanking). The others stay at rest relative to their parents.
//!
//! Each clip is measured once, for how far leaving joints out would move the mesh. That gives the
//! number of joints that a program needs, for the error that its size on screen allows.

use glam::{Affine3A, Mat4};

use super::evaluator::{Evaluator, grow_to};
use crate::clip::RankedClip;
use crate::math::Trs;
use crate::math::simd::{AlignedAffine, Simd, vectorize};
use crate::model::Model;
use crate::program::{Action, Op, Operand, Program};
use crate::rig::{RankedJoint, Rig};
use crate::stages::blend::blend;
use crate::stages::palette::palette;
use crate::stages::sample::{rank_tracks, sample_first_joints, sample_joint};

/// A clip is not measured if its joint count times its key count exceeds this, because that would
/// stall a frame. It then always gets all of its joints.
const MAX_JOINT_FRAMES: usize = 1 << 17;

impl Program<'_> {
    /// How many joints it takes to put every vertex within `allowed_error` model units of where all
    /// of them would. A program that does more than blend whole clips always needs them all.
    #[inline]
    pub(crate) fn joints_needed(&self, allowed_error: f32) -> usize {
        let joint_count = self.model.rig().joints().len();
        let Some(clips) = self.blended_clips() else {
            return joint_count;
        };
        // A blend stays between its clips, so it needs no more than the neediest of them.
        let needs = clips.map(|clip| {
            let errors = &ranked_clip(self.model, clip).errors;
            errors.partition_point(|&error| error >= allowed_error)
        });
        needs.max().unwrap_or(0).max(1)
    }

    /// The clips of a program that does nothing but blend whole clips together.
    #[inline]
    fn blended_clips(&self) -> Option<impl Iterator<Item = usize>> {
        let (first, others) = self.ops.split_first()?;
        let clip_of = |op: &Op| match op.operand {
            Operand::Clip(sample) if op.mask.is_none() => Some(sample.clip as usize),
            _ => None,
        };
        let blends_a_clip = |op: &Op| op.action == Action::Blend && clip_of(op).is_some();
        let is_plain = clip_of(first).is_some() && others.iter().all(blends_a_clip);
        (is_plain && self.changes.is_none()).then(|| self.ops.iter().filter_map(clip_of))
    }
}

impl Evaluator {
    /// Appends the matrices of the first `joint_count` joints by rank, in centred space.
    /// `joint_count` must come from [`Program::joints_needed`], or be all of them.
    pub(crate) fn append_ranked_pose(
        &mut self,
        program: &Program,
        joint_count: usize,
        mut append: impl FnMut(Affine3A),
    ) {
        let ranked_joints = program.model.rig().ranking.joints();
        if joint_count < ranked_joints.len() {
            vectorize(
                #[inline(always)]
                |simd| self.evaluate_first_joints(simd, program, joint_count),
            );
        } else {
            self.evaluate(program);
        }
        for joint in &ranked_joints[..joint_count] {
            append(self.centred_from_joint[usize::from(joint.index)].0);
        }
    }

    /// Appends a whole palette, for which only the first `joint_count` joints are animated.
    /// `joint_count` must come from [`Program::joints_needed`], and be fewer than all.
    pub(crate) fn append_coarse_palette(
        &mut self,
        program: &Program,
        joint_count: usize,
        output: &mut Vec<Mat4>,
    ) {
        let rig = program.model.rig();
        vectorize(
            #[inline(always)]
            |simd| {
                self.evaluate_first_joints(simd, program, joint_count);
                let matrices = &mut self.centred_from_joint;
                for joint in &rig.ranking.joints()[joint_count..] {
                    solve_joint(simd, program, joint, &joint.parent_from_joint, matrices);
                }
                let centre = program.world_from_model.translation;
                palette(simd, rig.binds(), matrices, centre, output);
            },
        );
    }

    /// Evaluates the first `joint_count` joints by rank. Their matrices are left in
    /// `centred_from_joint`, at their indices in the rig.
    #[inline(always)]
    fn evaluate_first_joints(&mut self, simd: Simd, program: &Program, joint_count: usize) {
        // Sample and blend, with the joints in the order of their ranks.
        let [locals, operand, ..] = &mut self.stack;
        let locals = grow_to(locals, joint_count);
        let operand = grow_to(operand, joint_count);
        for op in &program.ops {
            let Operand::Clip(sample) = &op.operand else {
                continue;
            };
            let clip = sample.clip_in(program.model);
            let tracks = &ranked_clip(program.model, sample.clip as usize).tracks;
            if op.action == Action::Push {
                sample_first_joints(simd, clip, tracks, sample, locals, &mut self.batch);
            } else {
                sample_first_joints(simd, clip, tracks, sample, operand, &mut self.batch);
                blend(simd, op, locals, operand, &mut self.batch);
            }
        }

        // Solve the hierarchy.
        let ranked_joints = program.model.rig().ranking.joints();
        let parent_from_joint = grow_to(&mut self.ranked_locals, joint_count);
        simd.to_affines(locals, parent_from_joint);
        let matrices = grow_to(&mut self.centred_from_joint, ranked_joints.len());
        for (joint, local) in ranked_joints.iter().zip(parent_from_joint) {
            solve_joint(simd, program, joint, &local.0, matrices);
        }
    }
}

/// Writes a joint's matrix, from that of its parent.
#[inline(always)]
fn solve_joint(
    simd: Simd,
    program: &Program,
    joint: &RankedJoint,
    parent_from_joint: &Affine3A,
    centred_from_joint: &mut [AlignedAffine],
) {
    let index = usize::from(joint.index);
    let centred_from_parent = match program.model.rig().parents[index] {
        Some(parent) => centred_from_joint[usize::from(parent)].0,
        None => Affine3A::from_mat3(program.world_from_model.matrix3.into()),
    };
    centred_from_joint[index].0 = simd.multiply(&centred_from_parent, parent_from_joint);
}

#[inline]
fn ranked_clip(model: &Model, clip: usize) -> &RankedClip {
    model.ranked_clips[clip].get_or_init(|| {
        Box::new(RankedClip {
            tracks: rank_tracks(&model.clips()[clip], model.rig()),
            errors: measure_errors(model, clip),
        })
    })
}

/// See [`RankedClip::errors`].
#[cold]
fn measure_errors(model: &Model, clip: usize) -> Vec<f32> {
    let rig = model.rig();
    let ranked_joints = rig.ranking.joints();
    let mut times = model.clips()[clip].key_times();
    times.push(0.0);
    if times.len() * ranked_joints.len() > MAX_JOINT_FRAMES {
        return vec![f32::INFINITY; ranked_joints.len()];
    }

    // How far each joint alone moves its vertices from where they are while it is at rest.
    let mut own_errors = vec![0.0f32; ranked_joints.len()];
    for time in times {
        let operand = Operand::clip(model, clip, time);
        for (error, joint) in own_errors.iter_mut().zip(ranked_joints) {
            let local = sample_joint(model, &operand, joint.index.into());
            *error = error.max(displacement(rig, joint, &local));
        }
    }

    // Leaving a joint out leaves out its descendants too, whose errors add to its own. It also
    // leaves out every joint of a later rank.
    let growth = model.clips()[clip].stretch.growth;
    let mut errors = vec![0.0f32; ranked_joints.len()];
    let mut descendant_errors = vec![0.0f32; ranked_joints.len()];
    let mut worst = 0.0f32;
    for (rank, joint) in ranked_joints.iter().enumerate().rev() {
        let error = own_errors[rank] * growth + descendant_errors[rank];
        if let Some(parent) = joint.parent.map(usize::from) {
            descendant_errors[parent] = descendant_errors[parent].max(error);
        }
        worst = worst.max(error);
        errors[rank] = worst;
    }
    errors
}

/// An upper bound, in model units, on how far `local` moves a vertex from where rest has it.
fn displacement(rig: &Rig, joint: &RankedJoint, local: &Trs) -> f32 {
    if joint.reach == 0.0 {
        return 0.0;
    }
    let index = usize::from(joint.index);
    let rest = &rig.rest[index];
    // A point at a distance of 1 moves along a chord of twice the sine of half the angle.
    let chord = 2.0 * (rest.rotation.conjugate() * local.rotation).xyz().length();
    let scale_change = (local.scale - rest.scale).abs().max_element();
    let radius = joint.reach / rig.joint_scale(index);
    let by_turning = radius * (chord * rest.scale.abs().max_element() + scale_change);
    (local.translation.distance(rest.translation) + by_turning) * rig.parent_scale(index)
}
