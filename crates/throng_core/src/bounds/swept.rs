//! Where some capsules on bones can be during each short slice of one clip.
//!
//! A level ray passes through the bounds of dozens of characters for each one that it hits. This tells
//! most of those misses without evaluating a pose.

use glam::{Vec3, Vec3A};

use super::clip::program_at;
use crate::evaluate::Evaluator;
use crate::math::{Bounds, Capsule};
use crate::model::Model;

const SLICES_PER_SECOND: f32 = 30.0;
/// Each slice is cut into this many steps, and posed at both ends of each.
const STEPS_PER_SLICE: usize = 4;
/// A clip with closer keys is not measured, because a spike could hide between two steps. A little
/// under 2 lets 60 keys a second pass in spite of rounding.
const MIN_STEPS_BETWEEN_KEYS: f32 = 1.9;
/// A longer clip would stall the frame that measures it.
const MAX_SECONDS: f32 = 12.0;
/// The margin for rounding, as a share of the model's size.
const MARGIN: f32 = 0.002;

/// Capsules in model space that hold the given ones at any time of a clip.
pub struct SweptShapes {
    slices: Vec<Slice>,
}

struct Slice {
    /// A box around `capsules`.
    bounds: Bounds,
    capsules: Vec<Capsule>,
}

impl SweptShapes {
    /// Each of `shapes` is in the space of its joint. `None` if the clip is too long to measure, or has
    /// keys so close together that a step could pass over one.
    pub fn new(model: &Model, clip: usize, shapes: &[(usize, Capsule)]) -> Option<Self> {
        let duration = model.clips()[clip].duration();
        if duration > MAX_SECONDS {
            return None;
        }
        let step_seconds = (SLICES_PER_SECOND * STEPS_PER_SLICE as f32).recip();
        let key_times = model.clips()[clip].key_times();
        let has_close_keys = key_times
            .array_windows()
            .any(|[first, second]| second - first < MIN_STEPS_BETWEEN_KEYS * step_seconds);
        if has_close_keys {
            return None;
        }

        let mut evaluator = Evaluator::default();
        let mut shapes_at = |step: usize| -> Vec<Capsule> {
            let program = program_at(model, clip, duration.min(step as f32 * step_seconds));
            let pose = evaluator.evaluate(&program);
            let posed = shapes
                .iter()
                .map(|&(joint, shape)| shape.transformed(pose.world_from_joint(joint)));
            posed.collect()
        };
        let mut slices = Vec::new();
        let mut samples = vec![shapes_at(0)];
        for index in 0..=slice_at(duration) {
            for step in 1..=STEPS_PER_SLICE {
                samples.push(shapes_at(index * STEPS_PER_SLICE + step));
            }
            slices.push(Slice::around(&samples, MARGIN * model.rig().size()));
            // The last sample of this slice is the first of the next.
            samples.drain(..STEPS_PER_SLICE);
        }
        Some(Self { slices })
    }

    /// A box that holds the shapes at this time of the clip. `None` if there are none.
    #[inline]
    pub fn bounds(&self, time: f32) -> Option<Bounds> {
        let Slice { bounds, capsules } = self.slices.get(slice_at(time))?;
        (!capsules.is_empty()).then(|| Bounds::around(bounds.centre(), bounds.size() * 0.5))
    }

    /// Whether a sphere that moves from `origin` along a unit `direction` may touch any of the shapes
    /// at this time of the clip. All is in model space.
    pub fn may_be_touched(&self, time: f32, origin: Vec3, direction: Vec3, radius: f32) -> bool {
        let Some(slice) = self.slices.get(slice_at(time)) else {
            return true;
        };
        let is_touched = |capsule: &Capsule| capsule.cast(origin, direction, radius).is_some();
        !slice.is_box_missed(origin.into(), direction.into(), radius)
            && slice.capsules.iter().any(is_touched)
    }
}

fn slice_at(time: f32) -> usize {
    (time * SLICES_PER_SECOND) as usize
}

impl Slice {
    /// Takes each capsule as it is in the middle sample, and thickens it until it holds the others.
    fn around(samples: &[Vec<Capsule>], margin: f32) -> Self {
        let mut capsules = samples[samples.len() / 2].clone();
        let mut bounds = Bounds::EMPTY;
        for (index, capsule) in capsules.iter_mut().enumerate() {
            let from_middle = samples
                .iter()
                .map(|sample| difference(capsule, &sample[index]));
            let steps = samples
                .array_windows()
                .map(|[before, after]| difference(&before[index], &after[index]));
            // Between two samples, it is within half a step of one of them.
            capsule.radius +=
                from_middle.fold(0.0, f32::max) + 0.5 * steps.fold(0.0, f32::max) + margin;

            bounds = bounds.union(Bounds {
                min: capsule.start.min(capsule.end) - capsule.radius,
                max: capsule.start.max(capsule.end) + capsule.radius,
            });
        }
        Self { bounds, capsules }
    }

    /// The slab test of a line against the box, grown by `radius`.
    fn is_box_missed(&self, origin: Vec3A, direction: Vec3A, radius: f32) -> bool {
        let to_min = (Vec3A::from(self.bounds.min) - radius - origin) / direction;
        let to_max = (Vec3A::from(self.bounds.max) + radius - origin) / direction;
        let entry = to_min.min(to_max).max_element();
        let exit = to_min.max(to_max).min_element();
        entry > exit
    }
}

/// The furthest that a point of one capsule can be from the other.
fn difference(first: &Capsule, second: &Capsule) -> f32 {
    let of_ends = first
        .start
        .distance(second.start)
        .max(first.end.distance(second.end));
    of_ends + (first.radius - second.radius).abs()
}
