//! Measures one clip by sampling it: for the box that the mesh stays in, and for the range of each
//! joint. Each is done when it is first needed.

use glam::{Affine3A, Vec3A};

use crate::clip::Clip;
use crate::evaluate::Evaluator;
use crate::math::{Bounds, LocalRange};
use crate::model::Model;
use crate::program::{Operand, Program};
use crate::rig::{Rig, pose_bounds};

/// The lowest rate at which a clip is sampled for its box.
const SAMPLES_PER_SECOND: f32 = 60.0;
/// A clip gets no tight box if its joints times its frames exceed this, because measuring it would
/// stall a frame.
const MAX_JOINT_FRAMES: usize = 1 << 17;
/// Where a clip is sampled between two keys. A quarter of a span is at most 45 degrees of a linear
/// rotation, and shows the bulge of a cubic curve.
const SPAN_FRACTIONS: [f32; 3] = [0.25, 0.5, 0.75];
/// The half size of a tight box as a fraction of the measured size, which leaves a margin of 1%.
const TIGHT_HALF_SIZE: f32 = 0.505;
/// The margin of a joint's range, as a share of its width. A cubic curve may peak between samples.
const RANGE_MARGIN: f32 = 0.02;

/// The tight box of a model's clip, which is measured the first time that its rig plays it.
#[inline]
pub(crate) fn clip_bounds(model: &Model, clip: usize) -> Option<Bounds> {
    *model.clip_bounds[clip].get_or_init(|| {
        let cache = &model.rig().clip_bounds;
        cache.get_or_measure(&model.clips()[clip], || measure_clip(model, clip))
    })
}

/// Samples a clip finely, and allows for the movement between two samples. Returns `None` for a
/// clip that is too long to measure.
fn measure_clip(model: &Model, clip: usize) -> Option<Bounds> {
    let rig = model.rig();
    let joint_count = rig.joints().len();
    let times = sample_times(&model.clips()[clip], joint_count)?;

    let mut evaluator = Evaluator::default();
    let mut bounds = Bounds::EMPTY;
    let mut max_step = 0.0f32;
    let mut pose = Vec::new();
    let mut previous_pose = Vec::new();
    for time in times {
        let program = program_at(model, clip, time);
        pose.clear();
        pose.extend(evaluator.evaluate(&program).world_from_joints());

        bounds = bounds.union(pose_bounds(rig.binds(), &pose));
        max_step = max_step.max(step_between(rig, &previous_pose, &pose));
        std::mem::swap(&mut pose, &mut previous_pose);
    }

    // Between two samples, a vertex is within half a step of one of them.
    let half_size = bounds.size() * TIGHT_HALF_SIZE + 0.5 * max_step;
    Some(Bounds::around(bounds.centre(), half_size))
}

/// The range of each joint in a model's clip. `None` for a clip that is too long to measure.
pub(super) fn local_ranges(model: &Model, clip: usize) -> Option<&[LocalRange]> {
    let ranges = model.local_ranges[clip].get_or_init(|| measure_ranges(model, clip));
    ranges.as_deref()
}

fn measure_ranges(model: &Model, clip: usize) -> Option<Box<[LocalRange]>> {
    let times = sample_times(&model.clips()[clip], model.rig().joints().len())?;
    let mut evaluator = Evaluator::default();
    let first_pose = evaluator.evaluate(&program_at(model, clip, 0.0));
    let mut ranges: Vec<LocalRange> = first_pose.locals().iter().map(LocalRange::of).collect();
    for time in times {
        let pose = evaluator.evaluate(&program_at(model, clip, time));
        for (range, local) in ranges.iter_mut().zip(pose.locals()) {
            *range = range.union(LocalRange::of(local));
        }
    }
    let widened = ranges.into_iter().map(|range| range.widened(RANGE_MARGIN));
    Some(widened.collect())
}

pub(super) fn program_at(model: &Model, clip: usize, time: f32) -> Program<'_> {
    let mut program = Program::rest(model);
    program.push(Operand::clip(model, clip, time));
    program
}

/// The times at which to sample a clip, in order: at its keys, between them, and at an even rate.
/// Returns `None` if there would be too many.
fn sample_times(clip: &Clip, joint_count: usize) -> Option<Vec<f32>> {
    let max_frames = MAX_JOINT_FRAMES / joint_count;
    let even_steps = (clip.duration() * SAMPLES_PER_SECOND).ceil() as usize;
    let even_steps = even_steps.max(1);
    if even_steps.max(clip.row_times.len()) > max_frames {
        return None;
    }

    let key_times = clip.key_times();
    let mut times = key_times.clone();
    for &[start, end] in key_times.array_windows() {
        times.extend(SPAN_FRACTIONS.map(|fraction| start + (end - start) * fraction));
    }
    for step in 0..=even_steps {
        times.push(clip.duration() * step as f32 / even_steps as f32);
    }

    let samples_per_key = 1 + SPAN_FRACTIONS.len();
    if times.len() > samples_per_key * max_frames {
        return None;
    }
    times.sort_by(f32::total_cmp);
    Some(times)
}

/// The furthest that a joint or vertex moves along any axis between two poses. It is zero if
/// `before` is empty.
fn step_between(rig: &Rig, before: &[Affine3A], after: &[Affine3A]) -> f32 {
    let mut max_step = 0.0f32;
    for (joint, (before, after)) in before.iter().zip(after).enumerate() {
        let vertex_radius = Vec3A::splat(rig.extent.vertex_radii[joint]);
        let by_rotation = (after.matrix3 - before.matrix3).abs() * vertex_radius;
        let by_translation = (after.translation - before.translation).length();
        max_step = max_step.max(by_translation + by_rotation.max_element());
    }
    max_step
}
