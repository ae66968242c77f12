//! Compares the matrices that have come back from the GPU with those that the CPU expects.
//!
//! A [`Deviation`] is the furthest that the difference between two sets of matrices moves a joint
//! or its vertices, in world units. An error is that distance as a fraction of the model's size.

use bevy::prelude::*;
use throng_core::backend::Deviation;
use throng_gpu::Stage;

use super::expected::{ExpectedCharacter, PendingProbes};
use super::results::{BoneErrors, Finding, Verify};
use crate::pose::ProbeResults;

/// How far rounding alone may move a point, as a fraction of its distance from the world's origin.
const POSITION_ROUNDING: f32 = 4.0 * f32::EPSILON;

/// Empties [`ProbeResults`] and ages the pending probes even without [`Verify`], because a game may
/// remove that resource while probes are on their way.
pub(super) fn compare_results(
    mut verify: Option<ResMut<Verify>>,
    mut results: ResMut<ProbeResults>,
    mut pending: ResMut<PendingProbes>,
    mut commands: Commands,
) {
    for result in results.0.drain(..) {
        let Some(characters) = pending.take(result.frame) else {
            continue;
        };
        let Some(verify) = &mut verify else {
            continue;
        };
        let mut unread = GpuMatrices {
            joints: &result.bones,
            palettes: &result.palettes,
        };
        for expected in &characters {
            let (finding, errors) = compare_character(expected, &mut unread, verify.tolerance);
            commands.entity(expected.entity).try_insert(errors);
            verify.record(finding);
        }
    }
    pending.age_by_one_frame();
}

/// What the GPU wrote for one probe, each character's matrices after those of the one before.
struct GpuMatrices<'a> {
    /// The world matrices of every partial pose.
    joints: &'a [Mat4],
    /// The skinning matrices that were drawn.
    palettes: &'a [Mat4],
}

/// The largest deviation in what one stage produced.
#[derive(Clone, Copy)]
struct StageDeviation {
    stage: Stage,
    deviation: Deviation,
}

/// Takes one character's matrices off the front of `unread`, and compares them with the CPU's.
fn compare_character(
    expected: &ExpectedCharacter,
    unread: &mut GpuMatrices,
    tolerance: f32,
) -> (Finding, BoneErrors) {
    let rig = expected.model.rig();
    let scale = ErrorScale::of(expected);

    // Measure each stage. The palette is the last, because it depends on all the others.
    let mut stages = Vec::new();
    let mut gpu_joints: &[Mat4] = &[];
    for pose in &expected.partial_poses {
        let answer = unread.joints.split_off(..pose.joints.len());
        gpu_joints = answer.unwrap_or(&pose.joints);
        stages.push(StageDeviation {
            stage: pose.stage,
            deviation: Deviation::of_joints(rig, &pose.joints, gpu_joints),
        });
    }
    let gpu_palette: Vec<Mat4> = if expected.is_palette_read {
        let answer = unread.palettes.split_off(..expected.palette.len());
        answer.unwrap_or_default().to_vec()
    } else {
        let binds = rig.binds().iter();
        binds
            .map(|bind| gpu_joints[bind.joint] * bind.joint_from_bind)
            .collect()
    };
    stages.push(StageDeviation {
        stage: Stage::Palette,
        deviation: Deviation::of_palettes(rig, &expected.palette, &gpu_palette),
    });

    let StageDeviation { stage, deviation } = stage_to_report(&stages, &scale, tolerance);
    let finding = Finding {
        character: expected.entity,
        file: expected.model.name().into(),
        bone: rig.joints()[deviation.joint].name.clone(),
        stage,
        error: scale.error(deviation),
    };

    // A joint can have several matrices in the palette, and gets the largest of their errors.
    let mut errors = vec![0.0_f32; rig.joints().len()];
    for deviation in Deviation::of_each_entry(rig, &expected.palette, &gpu_palette) {
        let error = &mut errors[deviation.joint];
        *error = error.max(scale.error(deviation));
    }
    (finding, BoneErrors(errors))
}

/// The first stage that is past the tolerance, or else the first with the largest deviation.
/// `stages` must not be empty.
fn stage_to_report(
    stages: &[StageDeviation],
    scale: &ErrorScale,
    tolerance: f32,
) -> StageDeviation {
    let mut largest = stages[0];
    for &stage in stages {
        if scale.error(stage.deviation) > tolerance {
            return stage;
        }
        if stage.deviation.distance > largest.deviation.distance {
            largest = stage;
        }
    }
    largest
}

/// Turns one character's deviations into errors.
struct ErrorScale {
    /// The distance that rounding can account for, which grows with the distance from the origin.
    rounding: f32,
    /// The size of the model as it stands in the world. Never zero.
    model_size: f32,
}

impl ErrorScale {
    fn of(character: &ExpectedCharacter) -> Self {
        let transform = character.world_from_model;
        let axes = [transform.x_axis, transform.y_axis, transform.z_axis];
        let largest_scale = axes.into_iter().map(Vec3A::length).fold(0.0, f32::max);
        let model_size = character.model.rig().size() * largest_scale;
        Self {
            rounding: POSITION_ROUNDING * transform.translation.length(),
            model_size: model_size.max(f32::MIN_POSITIVE),
        }
    }

    fn error(&self, deviation: Deviation) -> f32 {
        (deviation.distance - self.rounding).max(0.0) / self.model_size
    }
}
