//! Finds the boxes that a moving sphere may touch, among very many.
//!
//! It is made afresh for each run of a system that tests for hits, so it has to be quick to make
//! rather than quick to search. The boxes are sorted along a curve that keeps neighbours together,
//! and each level of the tree then just has a box around every few of the level below.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use bevy::math::FloatOrd;
use bevy::math::bounding::{Aabb3d, BoundingVolume, RayCast3d};
use bevy::prelude::*;

const BRANCHING: usize = 8;
/// Sorting costs about as much as testing every box this many times. So the first few searches of a
/// run do test every box, and the tree is built only for the search with this number.
const SEARCHES_BEFORE_SORTING: u32 = 4;

#[derive(Default)]
pub(super) struct BoxTree {
    leaves: Vec<Leaf>,
    /// The indices of the leaves, in their order along the curve.
    order: Vec<u32>,
    /// From the one just above the leaves to the root. It is empty until they are sorted.
    levels: Vec<Vec<Aabb3d>>,
    search_count: u32,
}

/// One character's boxes, in the world.
pub(super) struct Leaf {
    pub(super) character: Entity,
    /// It holds the character's triangles and hit shapes.
    pub(super) whole: Aabb3d,
    /// It holds the hit shapes, and may be much smaller.
    pub(super) of_shapes: Aabb3d,
}

/// What a search is to find the boxes of.
#[derive(Clone, Copy)]
pub(super) enum Surface {
    Shapes,
    Triangles,
}

/// A walk through the tree that gives the nearest box first, so that it can stop at a hit.
pub(super) struct Search {
    ray: RayCast3d,
    radius: f32,
    surface: Surface,
    /// The boxes that are touched and have yet to be opened.
    waiting: BinaryHeap<Reverse<TouchedBox>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TouchedBox {
    /// How far along the ray it is entered.
    distance: FloatOrd,
    /// The leaves are at a height of zero.
    height: usize,
    /// Its place in its level, or in the list of leaves.
    index: usize,
}

impl BoxTree {
    pub(super) fn refill(&mut self, leaves: impl Iterator<Item = Leaf>) {
        self.leaves.clear();
        self.leaves.extend(leaves);
        self.order.clear();
        self.order.extend(0..self.leaves.len() as u32);
        self.levels.clear();
        self.search_count = 0;
    }

    /// Starts to look for those that a sphere of `radius` may touch along `ray`.
    pub(super) fn search(&mut self, ray: RayCast3d, radius: f32, surface: Surface) -> Search {
        self.search_count = self.search_count.saturating_add(1);
        if self.search_count == SEARCHES_BEFORE_SORTING {
            self.sort_leaves();
            self.build_levels();
        }

        let mut search = Search {
            ray,
            radius,
            surface,
            waiting: BinaryHeap::new(),
        };
        let top_length = self.levels.last().map_or(self.leaves.len(), Vec::len);
        self.try_boxes(&mut search, self.levels.len(), 0..top_length);
        search
    }

    /// The next character whose box is entered within `max_distance`.
    pub(super) fn next_within(&self, search: &mut Search, max_distance: f32) -> Option<Entity> {
        loop {
            let Reverse(nearest) = search.waiting.pop()?;
            if nearest.distance.0 > max_distance {
                return None;
            }
            if nearest.height == 0 {
                return Some(self.leaves[nearest.index].character);
            }
            let children = nearest.index * BRANCHING..(nearest.index + 1) * BRANCHING;
            self.try_boxes(search, nearest.height - 1, children);
        }
    }

    /// Adds to the search whichever of some boxes of one level it touches.
    fn try_boxes(&self, search: &mut Search, height: usize, places: Range<usize>) {
        if height > 0 {
            let level = &self.levels[height - 1];
            for (index, bounds) in places.clone().zip(&level[places.start..]) {
                search.try_box(bounds, height, index);
            }
            return;
        }
        for &index in self.order[places.start..].iter().take(places.len()) {
            let leaf = &self.leaves[index as usize];
            let bounds = match search.surface {
                Surface::Shapes => &leaf.of_shapes,
                Surface::Triangles => &leaf.whole,
            };
            search.try_box(bounds, 0, index as usize);
        }
    }

    fn sort_leaves(&mut self) {
        let Some(all) = around(self.leaves.iter().map(|leaf| leaf.whole)) else {
            return;
        };
        let per_unit = (all.max - all.min).max_element().recip();
        // Integers sort fastest. A key's high half is the place on the curve, and its low half is
        // the leaf's index.
        let key_of = |(index, leaf): (u64, &Leaf)| {
            let place = z_order((leaf.whole.center() - all.min) * per_unit);
            u64::from(place) << u32::BITS | index
        };
        let mut keys: Vec<u64> = (0..).zip(&self.leaves).map(key_of).collect();
        keys.sort_unstable();
        self.order = keys.into_iter().map(|key| key as u32).collect();
    }

    fn build_levels(&mut self) {
        let groups = self.order.chunks(BRANCHING);
        let mut level: Vec<Aabb3d> = groups
            .filter_map(|group| {
                around(group.iter().map(|&index| self.leaves[index as usize].whole))
            })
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

impl Search {
    #[inline]
    fn try_box(&mut self, bounds: &Aabb3d, height: usize, index: usize) {
        let grown = bounds.grow(Vec3A::splat(self.radius));
        if let Some(distance) = self.ray.aabb_intersection_at(&grown) {
            self.waiting.push(Reverse(TouchedBox {
                distance: FloatOrd(distance),
                height,
                index,
            }));
        }
    }
}

fn around(boxes: impl Iterator<Item = Aabb3d>) -> Option<Aabb3d> {
    boxes.reduce(|all, bounds| all.merge(&bounds))
}

/// A point's place on the Z-order curve through the unit cube: the bits of its coordinates in turn.
fn z_order(point: Vec3A) -> u32 {
    const LARGEST_COORDINATE: u32 = (1 << 10) - 1;
    let spread = |coordinate: f32| {
        // Each step moves half of the bits further apart, until two zeros lie between every two.
        let mut bits = (coordinate * LARGEST_COORDINATE as f32) as u32;
        bits = (bits | bits << 16) & 0x0300_00ff;
        bits = (bits | bits << 8) & 0x0300_f00f;
        bits = (bits | bits << 4) & 0x030c_30c3;
        (bits | bits << 2) & 0x0924_9249
    };
    spread(point.x) | spread(point.y) << 1 | spread(point.z) << 2
}
