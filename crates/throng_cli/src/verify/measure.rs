//! Measures the errors of one clip for `throng verify`.
//!
//! The clip is posed at many times in three ways: baked on the GPU, baked on the CPU, and straight
//! from its curves, which are the file's own keys. A [`Deviation`] is the furthest that any joint
//! or vertex lies apart in two such poses.

use std::sync::Arc;

use glam::{Affine3A, Mat4};
use throng_core::backend::Deviation;
use throng_core::{ClipCurves, ClipId, Evaluator, Model, Rig};
use throng_gpu::Headless;

use crate::error::Error;
use crate::posing::{joint_matrices, programs_at_times};

/// The poses of one dispatch put about this many matrices in a buffer, so that they fit any device.
const MATRICES_PER_BATCH: usize = 1 << 16;

/// Where to sample between each key and the next, as fractions of the gap.
const FRACTIONS_BETWEEN_KEYS: [f32; 2] = [0.25, 0.6];

/// A clip's worst errors over all the times sampled, in the file's units.
pub(super) struct ClipErrors {
    pub(super) name: String,
    /// Covers the joints and the palette, which is the matrices that skin the mesh.
    pub(super) gpu_against_cpu: Deviation,
    /// Covers the joints, as the CPU poses them.
    pub(super) baked_against_keys: Deviation,
}

/// Measures `clip`, which was baked from `curves`. With no clip, it measures the rest pose.
pub(super) fn measure_clip(
    model: &Arc<Model>,
    clip: Option<ClipId>,
    curves: &ClipCurves,
    gpu: &mut Headless,
) -> Result<ClipErrors, Error> {
    let rig = model.rig();
    let mut evaluator = Evaluator::default();
    let mut gpu_against_cpu = Deviation::default();
    let mut baked_against_keys = Deviation::default();

    for times in sample_times(curves).chunks(poses_per_batch(rig)) {
        let programs = programs_at_times(model, clip, times)?;
        let gpu_poses = gpu.evaluate(programs.iter().map(|program| (model, program.clone())))?;

        for (index, gpu_pose) in gpu_poses.iter().enumerate() {
            let cpu_pose = evaluator.evaluate(&programs[index]);
            let cpu_joints = joint_matrices(rig, &cpu_pose);
            let mut cpu_palette = Vec::new();
            cpu_pose.append_palette(&mut cpu_palette);

            let joint_error = Deviation::of_joints(rig, &cpu_joints, &gpu_pose.joints);
            let palette_error = Deviation::of_palettes(rig, &cpu_palette, &gpu_pose.palette);
            gpu_against_cpu = gpu_against_cpu.max(joint_error).max(palette_error);

            let unbaked_joints = joints_from_curves(rig, curves, times[index]);
            let bake_error = Deviation::of_joints(rig, &cpu_joints, &unbaked_joints);
            baked_against_keys = baked_against_keys.max(bake_error);
        }
    }

    Ok(ClipErrors {
        name: curves.name.clone(),
        gpu_against_cpu,
        baked_against_keys,
    })
}

/// How many poses to evaluate in one dispatch, which is at least 1.
///
/// A pose has a matrix for each joint in one buffer, and its palette in another. The palette has a
/// matrix for each *bind*, which is a joint with the inverse bind matrix that one skin gives it.
/// The larger of the two buffers sets the limit.
fn poses_per_batch(rig: &Rig) -> usize {
    let matrices_per_pose = rig.joints().len().max(rig.binds().len());
    MATRICES_PER_BATCH.div_ceil(matrices_per_pose)
}

/// Time 0 and the time of every key, followed by some times between each key and the next.
fn sample_times(curves: &ClipCurves) -> Vec<f32> {
    let mut key_times = vec![0.0];
    for joint_curves in curves.joints.values() {
        key_times.extend(joint_curves.key_times());
    }
    key_times.sort_by(f32::total_cmp);
    key_times.dedup();

    let mut times = key_times.clone();
    for &[start, end] in key_times.array_windows() {
        for fraction in FRACTIONS_BETWEEN_KEYS {
            times.push(start * (1.0 - fraction) + end * fraction);
        }
    }
    times
}

/// Each joint's scene-space matrix at `time`, computed from the file's keys with no baking.
fn joints_from_curves(rig: &Rig, curves: &ClipCurves, time: f32) -> Vec<Mat4> {
    // A rig lists parents before their children, so one pass solves the hierarchy.
    let mut scene_from_joints: Vec<Affine3A> = Vec::new();
    for (index, joint) in rig.joints().iter().enumerate() {
        let local = match curves.joints.get(&index) {
            Some(joint_curves) => joint_curves.sample(time, &joint.rest),
            None => joint.rest,
        };
        let parent_from_joint = local.to_affine();
        let scene_from_joint = match joint.parent {
            Some(parent) => scene_from_joints[parent] * parent_from_joint,
            None => parent_from_joint,
        };
        scene_from_joints.push(scene_from_joint);
    }
    scene_from_joints.into_iter().map(Mat4::from).collect()
}
