//! Hands out ranges of a GPU buffer that grows as needed. A slot is one matrix of that buffer.
//!
//! Every character takes a range, so this must stay quick and tight under heavy spawning, which
//! rules out the usual crates. `offset-allocator` rounds a request up to a size class, so a
//! character does not fit the hole that another of its kind left. `range-alloc` searches all holes
//! on every call: replacing a random half of 100,000 characters takes it twenty times as long.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A best-fit allocator. A hole is a free range that lies before the last slot in use.
#[derive(Debug, Default)]
pub(crate) struct SlotAllocator {
    /// One past the last slot in use.
    end: u32,
    /// For finding a hole's neighbours. No two holes touch, and none touches `end`.
    holes_by_start: BTreeMap<u32, Hole>,
    /// The same holes, for finding the shortest that is long enough.
    holes_by_length: BTreeSet<Hole>,
}

/// Ordered by length first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Hole {
    length: u32,
    start: u32,
}

impl Hole {
    fn end(self) -> u32 {
        self.start + self.length
    }
}

impl SlotAllocator {
    /// One past the last slot in use, which is how long the buffer must be.
    pub(crate) fn end(&self) -> u32 {
        self.end
    }

    /// Takes `length` slots among the first `capacity`. `None` if there is no such range.
    pub(crate) fn allocate(&mut self, length: u32, capacity: u32) -> Option<Range<u32>> {
        if length == 0 {
            return Some(0..0);
        }
        self.allocate_from_hole(length, capacity)
            .or_else(|| self.allocate_at_end(length, capacity))
    }

    fn allocate_from_hole(&mut self, length: u32, capacity: u32) -> Option<Range<u32>> {
        let mut long_enough = self.holes_by_length.range(Hole { length, start: 0 }..);
        let hole = *long_enough.find(|hole| hole.start + length <= capacity)?;
        let range = hole.start..hole.start + length;
        self.remove_hole(hole);
        if range.end < hole.end() {
            self.add_hole(range.end..hole.end());
        }
        Some(range)
    }

    fn allocate_at_end(&mut self, length: u32, capacity: u32) -> Option<Range<u32>> {
        let range = self.end..self.end.checked_add(length)?;
        if range.end > capacity {
            return None;
        }
        self.end = range.end;
        Some(range)
    }

    /// Takes `range` back, and leaves it empty so that it cannot be freed twice.
    pub(crate) fn free(&mut self, range: &mut Range<u32>) {
        let mut freed = std::mem::take(range);
        if freed.is_empty() {
            return;
        }

        // Merge it with the holes that touch it.
        let previous = self.holes_by_start.range(..freed.start).next_back();
        if let Some((_, &previous)) = previous
            && previous.end() == freed.start
        {
            self.remove_hole(previous);
            freed.start = previous.start;
        }
        if let Some(&next) = self.holes_by_start.get(&freed.end) {
            self.remove_hole(next);
            freed.end = next.end();
        }

        if freed.end == self.end {
            self.end = freed.start;
        } else {
            self.add_hole(freed);
        }
    }

    fn add_hole(&mut self, range: Range<u32>) {
        let hole = Hole {
            length: range.end - range.start,
            start: range.start,
        };
        self.holes_by_start.insert(hole.start, hole);
        self.holes_by_length.insert(hole);
    }

    fn remove_hole(&mut self, hole: Hole) {
        self.holes_by_start.remove(&hole.start);
        self.holes_by_length.remove(&hole);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Small enough that most cases run out of slots.
    const CAPACITY: u32 = 12_000;

    #[derive(Clone, Debug)]
    enum Step {
        Allocate(u32),
        Free(Index),
    }

    fn steps() -> impl Strategy<Value = Vec<Step>> {
        let step = prop_oneof![
            3 => select(&[24, 66, 255][..]).prop_map(Step::Allocate),
            2 => any::<Index>().prop_map(Step::Free),
        ];
        prop::collection::vec(step, 0..2000)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn ranges_never_overlap_and_all_come_back(steps in steps()) {
            let mut slots = SlotAllocator::default();
            let mut held: Vec<Range<u32>> = Vec::new();
            for step in steps {
                match step {
                    Step::Allocate(length) => {
                        let Some(range) = slots.allocate(length, CAPACITY) else {
                            continue;
                        };
                        prop_assert!(range.end <= CAPACITY);
                        for other in &held {
                            prop_assert!(other.end <= range.start || range.end <= other.start);
                        }
                        held.push(range);
                    }
                    Step::Free(_) if held.is_empty() => {}
                    Step::Free(choice) => {
                        let mut range = held.swap_remove(choice.index(held.len()));
                        slots.free(&mut range);
                    }
                }
            }

            for range in &mut held {
                slots.free(range);
            }
            prop_assert_eq!(slots.end(), 0);
            prop_assert!(slots.holes_by_start.is_empty());
        }
    }
}
