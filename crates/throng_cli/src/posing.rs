//! The steps of evaluating a pose that `pose` and `verify` share.
//!
//! A [`Program`] describes one pose of one model. Either back end can evaluate it: `Evaluator` on
//! the CPU, or `Headless` on the GPU.

use glam::Mat4;
use throng_core::{AnimationError, ClipId, Model, Pose, Program, Rig};

/// A program for each time, in seconds, of a clip. With no clip, each gives the rest pose.
pub(crate) fn programs_at_times<'a>(
    model: &'a Model,
    clip: Option<ClipId>,
    times: &[f32],
) -> Result<Vec<Program<'a>>, AnimationError> {
    let program_at = |&time| match clip {
        Some(clip) => Program::clip(model, clip, time),
        None => Ok(Program::rest(model)),
    };
    times.iter().map(program_at).collect()
}

/// Each joint's scene-space matrix in a pose from the CPU, in the form that the GPU returns them.
pub(crate) fn joint_matrices(rig: &Rig, pose: &Pose) -> Vec<Mat4> {
    let joint_count = rig.joints().len();
    (0..joint_count)
        .map(|joint| pose.world_from_joint(joint).into())
        .collect()
}
