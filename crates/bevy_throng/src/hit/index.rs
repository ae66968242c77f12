//! Gathers a box around every character, once in each run of a system that tests for hits.
//!
//! So a game that makes no tests pays nothing, and one that does sees everyone where they are now,
//! in any schedule and with no renderer.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity::EntityHashMap;
use bevy::math::Affine3A;
use bevy::math::bounding::Aabb3d;
use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_core::{Bounds, Model, backend};

use super::box_tree::{BoxTree, Leaf};
use super::swept::SweptShapeCache;
use super::target::{SoleClip, Target, TargetItem};
use crate::pose::Bones;
use crate::schedule::large_batches;

/// A clip's own box allows for morph weights of up to this magnitude.
const CLIP_MORPH_PEAK: f32 = 1.0;

#[derive(Default)]
pub(super) struct HitIndex {
    pub(super) tree: BoxTree,
    pub(super) swept: SweptShapeCache,
    /// The run of the system that `tree` is for.
    run: Option<Tick>,
    threads: Parallel<ThreadBoxes>,
    /// The boxes of written poses that lie still, such as those of ragdolls at rest. They are kept
    /// between runs, because each takes an evaluation of the pose.
    still_boxes: EntityHashMap<StillBox>,
}

/// What one thread has found. It is aligned so that no two threads write to one cache line.
#[derive(Default)]
#[repr(align(128))]
struct ThreadBoxes {
    leaves: Vec<Leaf>,
    new_still_boxes: Vec<(Entity, StillBox)>,
}

struct StillBox {
    made_from: BoxInputs,
    bounds: Bounds,
}

#[derive(PartialEq)]
struct BoxInputs {
    animator_changed: Tick,
    world_from_character: Affine3A,
    reach: f32,
}

impl HitIndex {
    /// Does nothing if it has been made in this `run` already.
    pub(super) fn update(&mut self, targets: &Query<Target>, bones: &Bones, run: Tick) {
        if self.run == Some(run) {
            return;
        }
        self.run = Some(run);
        let in_parallel = targets.par_iter().batching_strategy(large_batches());
        in_parallel.for_each_init(
            || self.threads.borrow_local_mut(),
            |output, target| {
                let leaf = self.leaf_of(&target, target.world_from_character(bones), output);
                output.leaves.extend(leaf);
            },
        );

        let threads = self.threads.iter_mut();
        self.tree
            .refill(threads.flat_map(|output| output.leaves.drain(..)));
        let known_count = self.still_boxes.len();
        for output in self.threads.iter_mut() {
            self.still_boxes.extend(output.new_still_boxes.drain(..));
        }
        // Whenever the map has grown, drop the boxes of characters that are gone.
        if self.still_boxes.len() > known_count {
            self.still_boxes
                .retain(|&entity, _| targets.contains(entity));
        }
    }

    /// `None` until the target has loaded, and while it has no finite place.
    #[inline]
    fn leaf_of(
        &self,
        target: &TargetItem,
        world_from_character: Affine3A,
        output: &mut ThreadBoxes,
    ) -> Option<Leaf> {
        let sole_clip = target.sole_clip();
        let whole = self.bounds_of(target, sole_clip, world_from_character, output)?;
        let of_shapes = sole_clip
            .and_then(|clip| self.swept.known_bounds(target, clip, world_from_character))
            .unwrap_or(whole);
        let is_finite = whole.size().is_finite() && whole.min.is_finite();
        is_finite.then(|| Leaf {
            character: target.entity,
            whole: Aabb3d::from_min_max(whole.min, whole.max),
            of_shapes: Aabb3d::from_min_max(of_shapes.min, of_shapes.max),
        })
    }

    /// A box in the world around all that the target can be hit on. `None` until it has loaded.
    #[inline]
    fn bounds_of(
        &self,
        target: &TargetItem,
        sole_clip: Option<SoleClip>,
        world_from_character: Affine3A,
        output: &mut ThreadBoxes,
    ) -> Option<Bounds> {
        let loaded = target.body.loaded;
        let reach = target.body.reach(loaded.data.as_ref()?);
        let morph_peak = morph_peak_of(target, loaded.model.as_ref()?);
        if morph_peak == CLIP_MORPH_PEAK
            && sole_clip.is_some()
            && let Some(bounds) = backend::sole_clip_bounds(&target.animator, reach)
        {
            return Some(bounds.transformed(world_from_character));
        }

        let made_from = BoxInputs {
            animator_changed: target.animator.last_changed(),
            world_from_character,
            reach,
        };
        // An animator that was changed in this very run may change again, and keep its tick.
        let lies_still = target.animator.written_weight() > 0.0
            && target.animator.is_still()
            && Some(made_from.animator_changed) != self.run;
        if lies_still
            && let Some(known) = self.still_boxes.get(&target.entity)
            && known.made_from == made_from
        {
            return Some(known.bounds);
        }

        let (_, program) = loaded.program(&target.animator, world_from_character)?;
        let bounds = program.bounds(morph_peak, reach);
        if lies_still {
            let still_box = StillBox { made_from, bounds };
            output.new_still_boxes.push((target.entity, still_box));
        }
        Some(bounds)
    }
}

/// The largest magnitude among the target's morph weights, and at least [`CLIP_MORPH_PEAK`].
///
/// It asks the animator, because the weights that culling keeps are those of the last frame.
#[inline]
fn morph_peak_of(target: &TargetItem, model: &Model) -> f32 {
    if model.rig().morphs().is_empty() {
        return CLIP_MORPH_PEAK;
    }
    let magnitudes = target.animator.morph_weights().map(f32::abs);
    magnitudes.fold(CLIP_MORPH_PEAK, f32::max)
}
