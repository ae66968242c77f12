//! Boxes that hold an animated mesh, found without evaluating its pose on each frame.
//!
//! A character that plays one clip gets a *tight* box, measured once by sampling that clip. Any
//! other gets a *loose* one: a cube that no rotation of its joints can leave (the rig's `Extent`),
//! grown by how far its clips translate and scale them (their [`Stretch`]).

use glam::{Affine3A, Vec3, Vec3A};

use crate::clip::Clip;
use crate::evaluate::Evaluator;
use crate::math::Bounds;
use crate::model::Model;
use crate::program::{Operand, Program};
use crate::rig::{Rig, Stretch, pose_bounds};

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
/// The factor by which a loose box allows for rounding.
const LOOSE_MARGIN: f32 = 1.001;
/// The radius that stands for "anywhere". Its square still fits in an `f32`.
const MAX_RADIUS: f32 = 1e15;

/// A box and a sphere with the same centre, each of which holds a pose.
#[derive(Clone, Copy, Debug)]
pub struct Enclosure {
    /// The box.
    pub bounds: Bounds,
    /// The radius of the sphere, in model units.
    pub radius: f32,
}

impl Program<'_> {
    /// A box in the program's world that holds every joint and vertex of the pose.
    ///
    /// `morph_peak` is the largest magnitude among the morph weights. `socket_radius` is how far
    /// anything else that must fit reaches from a joint, in model units. The box stays the same
    /// for as long as the same clips play.
    pub fn bounds(&self, morph_peak: f32, socket_radius: f32) -> Bounds {
        self.enclosure(morph_peak, socket_radius).bounds
    }

    /// [`Self::bounds`], with a sphere.
    #[inline]
    pub(crate) fn enclosure(&self, morph_peak: f32, socket_radius: f32) -> Enclosure {
        let in_model = self.enclosure_in_model(morph_peak, socket_radius);
        Enclosure {
            bounds: in_model.bounds.transformed(self.world_from_model),
            ..in_model
        }
    }

    /// [`Self::enclosure`] in the model's own space.
    #[inline]
    pub(crate) fn enclosure_in_model(&self, morph_peak: f32, socket_radius: f32) -> Enclosure {
        let stretch = self.stretch();
        let (bounds, radius) = match self.tight_bounds(morph_peak) {
            Some(tight) => {
                let socket_reach = socket_radius * stretch.growth;
                let half_size = tight.size() * 0.5;
                let bounds = Bounds::around(tight.centre(), half_size + socket_reach);
                (bounds, half_size.length() + socket_reach)
            }
            None => {
                let radius = loose_radius(self.model.rig(), stretch, morph_peak, socket_radius);
                (Bounds::around(Vec3::ZERO, Vec3::splat(radius)), radius)
            }
        };
        Enclosure { bounds, radius }
    }

    /// The measured box in model space, if the pose is the rest pose or one clip's.
    #[inline]
    fn tight_bounds(&self, morph_peak: f32) -> Option<Bounds> {
        // The measured boxes cover morph weights up to 1, and no steering.
        if morph_peak > 1.0 || !self.steering.is_empty() {
            return None;
        }
        match &self.ops[..] {
            [] => Some(self.model.rig().rest_bounds()),
            [op] if let Operand::Clip(sample) = op.operand => {
                clip_bounds(self.model, sample.clip as usize)
            }
            _ => None,
        }
    }
}

/// The radius of a sphere about the model's origin that holds any pose with this stretch.
#[inline]
pub(crate) fn loose_radius(
    rig: &Rig,
    stretch: Stretch,
    morph_peak: f32,
    socket_radius: f32,
) -> f32 {
    // Rounding up keeps the box the same while the weights change a little.
    let extra_morph_weight = (morph_peak - 1.0).max(0.0).ceil();
    let morph_radius = rig.extent.morph_radius * extra_morph_weight;
    let unscaled_radius = rig.extent.radius + morph_radius + socket_radius + stretch.travel;
    let radius = unscaled_radius * stretch.growth * LOOSE_MARGIN;
    radius.min(MAX_RADIUS)
}

/// The tight box of a model's clip, which is measured the first time that its rig plays it.
#[inline]
fn clip_bounds(model: &Model, clip: usize) -> Option<Bounds> {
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
        let mut program = Program::rest(model);
        program.push(Operand::clip(model, clip, time));
        let evaluated = evaluator.evaluate(&program);
        pose.clear();
        pose.extend((0..joint_count).map(|joint| evaluated.world_from_joint(joint)));

        bounds = bounds.union(pose_bounds(rig.binds(), &pose));
        max_step = max_step.max(step_between(rig, &previous_pose, &pose));
        std::mem::swap(&mut pose, &mut previous_pose);
    }

    // Between two samples, a vertex is within half a step of one of them.
    let half_size = bounds.size() * TIGHT_HALF_SIZE + 0.5 * max_step;
    Some(Bounds::around(bounds.centre(), half_size))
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
