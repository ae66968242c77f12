//! Chooses the few poses of a model in which its levels of detail are checked.
//!
//! Checking every frame of every clip would take far too long. But a level strays most where joints
//! are most bent, moved or scaled, so frames that are as unlike each other as possible do nearly as
//! well. A model also plays clips that are not its own, so some poses are made up.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, Vec3A};
use throng_core::{Bounds, Evaluator, Model, Program, Rig, Trs, backend};

/// How many frames of the model's clips are chosen.
const CHOSEN_FRAMES: usize = 20;

/// How many frames they are chosen from, at most.
const MAX_CANDIDATE_FRAMES: usize = 2048;

/// How many joints and morph weights those frames hold in all, at most. So a large rig has fewer.
const MAX_CANDIDATE_CHANNELS: usize = 1 << 17;

/// In each made-up pose, every joint turns about one of these axes of its own.
const BEND_AXES: [Vec3; 4] = [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z];
const BEND_RADIANS: f32 = 0.6;

/// In choosing frames, a morph weight of 1 counts as moving the skin by this share of its size.
const MORPH_LEVER: f32 = 0.1;

#[derive(Debug)]
pub(crate) struct TestPoses {
    rig: Arc<Rig>,
    grown: TestPose,
    others: Vec<TestPose>,
}

#[derive(Debug)]
pub(crate) struct TestPose {
    pub(crate) model_from_joint: Vec<Affine3A>,
    /// One for each of the rig's morph targets.
    pub(super) morph_weights: Vec<f32>,
}

impl TestPoses {
    pub(crate) fn new(model: &Model) -> Self {
        let rig = model.rig();
        let grown_locals = grown_locals(model);
        let grown = TestPose::of_locals(rig, &grown_locals);

        let mut others = Vec::new();
        for axis in BEND_AXES {
            let mut bent = grown_locals.clone();
            for local in &mut bent {
                local.rotation *= Quat::from_axis_angle(axis, BEND_RADIANS);
            }
            others.push(TestPose::of_locals(rig, &bent));
        }

        let frames = candidate_frames(model);
        let levers = joint_levers(rig, &grown);
        let mut evaluator = Evaluator::default();
        let mut shapes = Vec::with_capacity(frames.len());
        for frame in &frames {
            let mut shape = shape_of(evaluator.evaluate(frame).locals(), &levers);
            let morph_lever = Vec3A::X * MORPH_LEVER * rig.size();
            shape.extend(morph_weights(frame).map(|weight| morph_lever * weight));
            shapes.push(shape);
        }
        for index in most_unlike(&shapes, CHOSEN_FRAMES) {
            let frame = &frames[index];
            others.push(TestPose {
                morph_weights: morph_weights(frame).collect(),
                ..TestPose::of_locals(rig, evaluator.evaluate(frame).locals())
            });
        }
        Self {
            rig: rig.clone(),
            grown,
            others,
        }
    }

    pub(super) fn rig(&self) -> &Rig {
        &self.rig
    }

    /// The *grown* pose: the rest pose, with each joint at the largest scale that any clip gives it.
    pub(super) fn grown(&self) -> &TestPose {
        &self.grown
    }

    /// The made-up poses, and then the chosen frames.
    pub(super) fn others(&self) -> &[TestPose] {
        &self.others
    }

    /// The grown pose, and then the chosen frames, or the made-up poses if the model has no clips.
    pub(crate) fn likely(&self) -> impl Iterator<Item = &TestPose> {
        let (made_up, frames) = self.others.split_at(BEND_AXES.len());
        let others = if frames.is_empty() { made_up } else { frames };
        std::iter::once(&self.grown).chain(others)
    }
}

fn morph_weights(frame: &Program) -> impl Iterator<Item = f32> {
    let morph_count = frame.model().rig().morphs().len();
    (0..morph_count).map(|morph| frame.morph_weight(morph))
}

/// The diagonal of a box around a model in its grown pose. For most models that is [`Rig::size`].
pub(crate) fn grown_size(model: &Model) -> f32 {
    let pose = TestPose::of_locals(model.rig(), &grown_locals(model));
    let mut bounds = Bounds::EMPTY;
    for matrix in &pose.model_from_joint {
        bounds = bounds.union(Bounds::around(matrix.translation.into(), Vec3::ZERO));
    }
    for bind in model.rig().binds() {
        bounds = bounds.union(bind.vertices.transformed(pose.model_from_joint[bind.joint]));
    }
    bounds.size().length()
}

/// Each joint's local transform in the grown pose. See [`TestPoses::grown`].
fn grown_locals(model: &Model) -> Vec<Trs> {
    let mut locals = Vec::new();
    for (joint, peak_scale) in model.rig().joints().iter().zip(backend::peak_scales(model)) {
        locals.push(Trs {
            scale: joint.rest.scale.signum() * peak_scale,
            ..joint.rest
        });
    }
    locals
}

impl TestPose {
    /// Its morph targets are at rest.
    fn of_locals(rig: &Rig, locals: &[Trs]) -> Self {
        let mut model_from_joint: Vec<Affine3A> = Vec::with_capacity(locals.len());
        for (joint, local) in rig.joints().iter().zip(locals) {
            let model_from_parent = joint.parent.map(|parent| model_from_joint[parent]);
            model_from_joint.push(model_from_parent.unwrap_or_default() * local.to_affine());
        }
        Self {
            model_from_joint,
            morph_weights: rig.morphs().iter().map(|morph| morph.rest).collect(),
        }
    }
}

/// The key frames of all clips, thinned out evenly if there are too many.
fn candidate_frames(model: &Model) -> Vec<Program<'_>> {
    let mut keys = Vec::new();
    for (index, clip) in model.clips().iter().enumerate() {
        keys.extend(
            backend::key_times(clip)
                .into_iter()
                .map(|time| (index, time)),
        );
    }
    let channel_count = model.rig().joints().len() + model.rig().morphs().len();
    let max_frames = (MAX_CANDIDATE_CHANNELS / channel_count).clamp(1, MAX_CANDIDATE_FRAMES);
    let stride = keys.len().div_ceil(max_frames).max(1);
    let frame_at = |(clip, time)| Program::clip(model, model.clip_id(clip).ok()?, time).ok();
    keys.into_iter()
        .step_by(stride)
        .filter_map(frame_at)
        .collect()
}

/// What a change in a joint's local transform does to the skin around it.
#[derive(Clone, Copy)]
struct Lever {
    /// The model units in one unit of the joint's translation.
    parent_scale: f32,
    /// How far its vertices reach, in its own space.
    radius: f32,
}

fn joint_levers(rig: &Rig, grown: &TestPose) -> Vec<Lever> {
    let mut radii = vec![0.0f32; rig.joints().len()];
    for bind in rig.binds() {
        radii[bind.joint] = radii[bind.joint].max(bind.vertices.radius());
    }
    let mut levers = Vec::with_capacity(radii.len());
    for (joint, &radius) in rig.joints().iter().zip(&radii) {
        let parent_scale = joint
            .parent
            .map_or(1.0, |parent| largest_scale(&grown.model_from_joint[parent]));
        levers.push(Lever {
            parent_scale,
            radius,
        });
    }
    levers
}

/// The length of a matrix's longest axis.
pub(super) fn largest_scale(matrix: &Affine3A) -> f32 {
    let axes = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    axes.map(Vec3A::length).into_iter().fold(0.0, f32::max)
}

/// A pose as a list of vectors in model units, so that two poses are as far apart as their lists.
type Shape = Vec<Vec3A>;

fn shape_of(locals: &[Trs], levers: &[Lever]) -> Shape {
    let mut shape = Vec::new();
    for (local, lever) in locals.iter().zip(levers) {
        let matrix = local.to_affine();
        let axes = matrix.matrix3 * (lever.radius * lever.parent_scale);
        let translation = matrix.translation * lever.parent_scale;
        shape.extend([axes.x_axis, axes.y_axis, axes.z_axis, translation]);
    }
    shape
}

/// The indices of up to `count` shapes, each of which is the furthest from all those before it.
fn most_unlike(shapes: &[Shape], count: usize) -> Vec<usize> {
    let mut chosen = Vec::new();
    let mut distances = vec![f32::INFINITY; shapes.len()];
    while chosen.len() < count {
        let unlike = (0..shapes.len()).filter(|&index| distances[index] > 0.0);
        let Some(furthest) = unlike.max_by(|&a, &b| distances[a].total_cmp(&distances[b])) else {
            break;
        };
        chosen.push(furthest);
        for (distance, shape) in distances.iter_mut().zip(shapes) {
            let pairs = shape.iter().zip(&shapes[furthest]);
            let to_furthest = pairs.map(|(a, b)| a.distance_squared(*b)).sum();
            *distance = distance.min(to_furthest);
        }
        distances[furthest] = 0.0;
    }
    chosen
}
