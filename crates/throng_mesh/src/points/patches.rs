//! Divides a mesh's spots into patches, by cutting the most spread-out patch in two, again and again.
//!
//! Spots are compared by their positions in several poses. That keeps an arm apart from the side
//! that it hangs against.

use std::ops::Range;

use glam::Vec3A;

use super::survey::{KEPT_POSES, Spot};

/// Each patch is a range of the spots, which are reordered to make it so.
pub(super) struct Patches(Vec<Patch>);

struct Patch {
    spots: Range<usize>,
    /// The sum of its spots' squared distances from their mean. It is zero if it cannot be cut.
    spread: f32,
    /// Where to cut it, which is across the direction in which it is longest.
    cut: Cut,
}

/// A plane at right angles to one axis, in one of the kept poses.
#[derive(Clone, Copy, Default)]
struct Cut {
    pose: usize,
    axis: usize,
    coordinate: f32,
}

impl Patches {
    /// One patch of all the spots.
    pub(super) fn new(spots: &[Spot]) -> Self {
        Self(vec![Patch::new(0..spots.len(), spots)])
    }

    pub(super) fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().map(|patch| patch.spots.clone())
    }

    /// Cuts patches until there are `count`, or none is left that can be cut.
    pub(super) fn split_until(&mut self, count: usize, spots: &mut [Spot]) {
        while self.0.len() < count {
            let patches = self.0.iter_mut().filter(|patch| patch.spread > 0.0);
            let Some(widest) = patches.max_by(|a, b| a.spread.total_cmp(&b.spread)) else {
                return;
            };
            let Range { start, end } = widest.spots;
            let below_count = widest.cut.partition(&mut spots[start..end]);
            let middle = start + below_count;
            if middle == start || middle == end {
                widest.spread = 0.0;
                continue;
            }
            *widest = Patch::new(start..middle, spots);
            self.0.push(Patch::new(middle..end, spots));
        }
    }
}

impl Patch {
    fn new(range: Range<usize>, spots: &[Spot]) -> Self {
        let spots = &spots[range.clone()];
        let mut patch = Self {
            spots: range,
            spread: 0.0,
            cut: Cut::default(),
        };
        let mut largest_spread = 0.0;
        for pose in 0..KEPT_POSES {
            let positions = spots.iter().map(|spot| spot.positions[pose]);
            let mean = positions.clone().sum::<Vec3A>() / spots.len() as f32;
            let spreads: Vec3A = positions
                .map(|position| (position - mean) * (position - mean))
                .sum();
            patch.spread += spreads.element_sum();

            let axis = spreads.max_position();
            if spreads[axis] > largest_spread {
                largest_spread = spreads[axis];
                patch.cut = Cut {
                    pose,
                    axis,
                    coordinate: mean[axis],
                };
            }
        }
        patch
    }
}

impl Cut {
    /// Moves the spots that are below the plane to the front, and returns how many those are.
    fn partition(self, spots: &mut [Spot]) -> usize {
        let mut below_count = 0;
        for index in 0..spots.len() {
            if spots[index].positions[self.pose][self.axis] < self.coordinate {
                spots.swap(below_count, index);
                below_count += 1;
            }
        }
        below_count
    }
}
