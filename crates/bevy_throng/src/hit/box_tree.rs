//! Finds the boxes that a moving sphere may touch, among very many.
//!
//! It is made afresh for each run of a system that tests for hits, so it has to be quick to make
//! rather than quick to search. The boxes are sorted along a curve that keeps neighbours together,
//! and each level of the tree then just has a box around every few of the level below.

use bevy::math::bounding::{Aabb3d, BoundingVolume, RayCast3d};
use bevy::prelude::*;

const BRANCHING: usize = 8;
/// Sorting costs about as much as this many searches of every box, so fewer do without it.
const SEARCHES_BEFORE_SORTING: u32 = 4;

#[derive(Default)]
pub(super) struct BoxTree {
    leaves: Vec<(Entity, Aabb3d)>,
    /// From the one just above the leaves to the root. It is empty until they are sorted.
    levels: Vec<Vec<Aabb3d>>,
    search_count: u32,
}

/// A character whose box is touched, and how far along the ray that happens.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub(super) character: Entity,
    pub(super) distance: f32,
}

impl BoxTree {
    pub(super) fn refill(&mut self, leaves: impl Iterator<Item = (Entity, Aabb3d)>) {
        self.leaves.clear();
        self.leaves.extend(leaves);
        self.levels.clear();
        self.search_count = 0;
    }

    /// Those that a sphere of `radius` may touch along `ray`, nearest first.
    pub(super) fn search(&mut self, ray: &RayCast3d, radius: f32) -> Vec<Candidate> {
        self.search_count = self.search_count.saturating_add(1);
        if self.search_count == SEARCHES_BEFORE_SORTING {
            self.sort_leaves();
            self.build_levels();
        }

        let mut found = Vec::new();
        let top_length = self.levels.last().map_or(self.leaves.len(), Vec::len);
        let entry_into =
            |bounds: &Aabb3d| ray.aabb_intersection_at(&bounds.grow(Vec3A::splat(radius)));
        self.search_level(self.levels.len(), 0..top_length, &entry_into, &mut found);

        // The order of the leaves depends on the threads, and the result must not.
        found.sort_unstable_by(|first, second| {
            let by_distance = first.distance.total_cmp(&second.distance);
            by_distance.then(first.character.cmp(&second.character))
        });
        found
    }

    /// Searches some boxes of one level, and all below them. The leaves are at a `height` of zero.
    fn search_level(
        &self,
        height: usize,
        boxes: std::ops::Range<usize>,
        entry_into: &impl Fn(&Aabb3d) -> Option<f32>,
        found: &mut Vec<Candidate>,
    ) {
        if height == 0 {
            for &(character, bounds) in self.leaves.iter().take(boxes.end).skip(boxes.start) {
                found.extend(entry_into(&bounds).map(|distance| Candidate {
                    character,
                    distance,
                }));
            }
            return;
        }
        let level = self.levels[height - 1].iter().enumerate();
        for (index, bounds) in level.take(boxes.end).skip(boxes.start) {
            if entry_into(bounds).is_some() {
                let children = index * BRANCHING..(index + 1) * BRANCHING;
                self.search_level(height - 1, children, entry_into, found);
            }
        }
    }

    fn sort_leaves(&mut self) {
        let Some(all) = around(self.leaves.iter().map(|&(_, bounds)| bounds)) else {
            return;
        };
        let per_unit = (all.max - all.min).max_element().recip();
        self.leaves
            .sort_by_cached_key(|(_, bounds)| z_order((bounds.center() - all.min) * per_unit));
    }

    fn build_levels(&mut self) {
        let groups = self.leaves.chunks(BRANCHING);
        let mut level: Vec<Aabb3d> = groups
            .filter_map(|group| around(group.iter().map(|&(_, bounds)| bounds)))
            .collect();
        while level.len() > BRANCHING {
            let groups = level.chunks(BRANCHING);
            let above = groups
                .filter_map(|group| around(group.iter().copied()))
                .collect();
            self.levels.push(level);
            level = above;
        }
        self.levels.push(level);
    }
}

fn around(boxes: impl Iterator<Item = Aabb3d>) -> Option<Aabb3d> {
    boxes.reduce(|all, bounds| all.merge(&bounds))
}

/// A point's place on the Z-order curve through the unit cube: the bits of its coordinates in turn.
fn z_order(point: Vec3A) -> u64 {
    let spread = |coordinate: f32| {
        // Each step moves half of the bits further apart, until two zeros lie between every two.
        let mut bits = u64::from((coordinate * f32::from(u16::MAX)) as u16);
        bits = (bits | bits << 16) & 0x0000_ff00_00ff;
        bits = (bits | bits << 8) & 0x00f0_0f00_f00f;
        bits = (bits | bits << 4) & 0x0c30_c30c_30c3;
        (bits | bits << 2) & 0x2492_4924_9249
    };
    spread(point.x) | spread(point.y) << 1 | spread(point.z) << 2
}
