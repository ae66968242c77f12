//! The box of a blend: one that holds the mesh at any times of its clips, and at any weights.
//!
//! The clips' own boxes would not do, since an arm that blends from forwards to backwards passes
//! through places that neither has. But each joint's local transform stays within the range that it
//! has in those clips. Carrying these ranges down the skeleton bounds the whole pose.

use std::cell::RefCell;
use std::collections::HashMap;

use smallvec::SmallVec;

use super::clip::local_ranges;
use crate::math::{Bounds, LocalRange, ModelRange};
use crate::model::{Model, ModelSerial};
use crate::program::{Action, Operand, Program, SteeringKind};

/// A thread forgets its boxes when it has this many.
const MAX_REMEMBERED: usize = 4096;
/// The margin for rounding, as a share of the box's size.
const MARGIN: f32 = 0.002;

/// One of the things that decide a blend's box.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Ingredient {
    Clip(u32),
    Rest,
    /// Steering may give the joint with this index any rotation. These sort last.
    FreeJoint(u32),
}

#[derive(PartialEq, Eq, Hash)]
struct BlendKey {
    model: ModelSerial,
    /// Sorted, and without repeats.
    ingredients: SmallVec<[Ingredient; 8]>,
}

thread_local! {
    /// Every character that blends asks on every frame, so each thread has a map that needs no lock.
    static REMEMBERED: RefCell<HashMap<BlendKey, Option<Bounds>>> = RefCell::default();
}

impl Program<'_> {
    /// The box in model space. `None` unless the pose only blends clips and turns joints.
    pub(super) fn blend_bounds(&self) -> Option<Bounds> {
        let key = BlendKey {
            model: self.model.serial,
            ingredients: self.ingredients()?,
        };
        REMEMBERED.with_borrow_mut(|remembered| {
            if remembered.len() >= MAX_REMEMBERED {
                remembered.clear();
            }
            let entry = remembered.entry(key);
            *entry.or_insert_with_key(|key| measure(self.model, &key.ingredients))
        })
    }

    fn ingredients(&self) -> Option<SmallVec<[Ingredient; 8]>> {
        let mut ingredients = SmallVec::new();
        for op in &self.ops {
            let is_blend = matches!(op.action, Action::Push | Action::Blend | Action::Mix);
            if !is_blend || op.weight < 0.0 {
                return None;
            }
            match op.operand {
                Operand::Clip(sample) => ingredients.push(Ingredient::Clip(sample.clip)),
                // In a graph the rest pose keys nothing, and shows only where clips are masked out.
                Operand::Rest if !self.is_graph() => ingredients.push(Ingredient::Rest),
                Operand::Frozen(_) => return None,
                Operand::Rest | Operand::Top | Operand::Under => {}
            }
            if op.action == Action::Mix && op.mask.is_some() {
                ingredients.push(Ingredient::Rest);
            }
        }
        if ingredients.is_empty() {
            ingredients.push(Ingredient::Rest);
        }

        for steering in self.active_steering() {
            let chain = self.model.rig().chain(steering.joint);
            let free_chain = chain.map(|joint| Ingredient::FreeJoint(joint as u32));
            match steering.kind {
                SteeringKind::LookAt { .. } => ingredients.extend(free_chain.take(1)),
                // Two-bone IK turns the joint's parent and grandparent.
                SteeringKind::Reach { .. } => ingredients.extend(free_chain.skip(1).take(2)),
                SteeringKind::Replace { .. } | SteeringKind::Offset(_) => return None,
            }
        }
        ingredients.sort_unstable();
        ingredients.dedup();
        Some(ingredients)
    }
}

/// The box of any blend of `ingredients`, which are sorted. `None` if a clip is too long to measure,
/// or if the box is not finite.
#[cold]
fn measure(model: &Model, ingredients: &[Ingredient]) -> Option<Bounds> {
    let rig = model.rig();
    let at_rest: Vec<LocalRange> = rig.rest.iter().map(LocalRange::of).collect();
    let mut locals: Vec<LocalRange> = Vec::new();
    for &ingredient in ingredients {
        match ingredient {
            Ingredient::Clip(clip) => add_ranges(&mut locals, local_ranges(model, clip as usize)?),
            Ingredient::Rest => add_ranges(&mut locals, &at_rest),
            Ingredient::FreeJoint(joint) => {
                let local = &mut locals[joint as usize];
                *local = local.with_any_rotation();
            }
        }
    }

    let mut bounds = Bounds::EMPTY;
    let mut joints: Vec<ModelRange> = Vec::with_capacity(locals.len());
    for (local, parent) in locals.iter().zip(&rig.parents) {
        let parent = parent.map_or(ModelRange::ORIGIN, |parent| joints[usize::from(parent)]);
        let joint = parent.child(local);
        bounds = bounds.union(joint.positions);
        joints.push(joint);
    }
    for bind in rig.binds().iter().filter(|bind| !bind.vertices.is_empty()) {
        bounds = bounds.union(joints[bind.joint].bounds_of(bind.vertices));
    }
    let half_size = bounds.size() * (0.5 + MARGIN);
    half_size
        .is_finite()
        .then(|| Bounds::around(bounds.centre(), half_size))
}

/// Widens each of `ranges` to hold the same joint's in `others`. At first `ranges` is empty.
fn add_ranges(ranges: &mut Vec<LocalRange>, others: &[LocalRange]) {
    if ranges.is_empty() {
        ranges.extend(others);
        return;
    }
    for (range, &other) in ranges.iter_mut().zip(others) {
        *range = range.union(other);
    }
}
