//! Hands out ranges of a buffer that has no fixed end.
//!
//! `offset-allocator` rounds requests up to a size class, so a character would not fit the hole
//! that its twin left, and memory would creep under steady spawning.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Debug, Default)]
pub(crate) struct Slots {
    end: u32,
    /// The length of each hole, by its start. No two touch, and none touches `end`.
    holes: BTreeMap<u32, u32>,
    by_length: BTreeSet<(u32, u32)>,
}

impl Slots {
    /// One past the last slot in use.
    pub(crate) fn end(&self) -> u32 {
        self.end
    }

    /// The tightest range that ends within `capacity`.
    pub(crate) fn take(&mut self, length: u32, capacity: u32) -> Option<Range<u32>> {
        if length == 0 {
            return Some(0..0);
        }
        let hole = self
            .by_length
            .range((length, 0)..)
            .find(|(_, start)| start + length <= capacity)
            .copied();
        let Some((hole_length, start)) = hole else {
            let end = self
                .end
                .checked_add(length)
                .filter(|&end| end <= capacity)?;
            return Some(std::mem::replace(&mut self.end, end)..end);
        };
        self.remove_hole(start, hole_length);
        if hole_length > length {
            self.add_hole(start + length, hole_length - length);
        }
        Some(start..start + length)
    }

    /// Takes `range` back, and leaves it empty.
    pub(crate) fn give_back(&mut self, range: &mut Range<u32>) {
        let Range { mut start, mut end } = std::mem::take(range);
        if start == end {
            return;
        }
        if let Some((&before, &length)) = self
            .holes
            .range(..start)
            .next_back()
            .filter(|(before, length)| *before + *length == start)
        {
            self.remove_hole(before, length);
            start = before;
        }
        if let Some(&length) = self.holes.get(&end) {
            self.remove_hole(end, length);
            end += length;
        }
        if end == self.end {
            self.end = start
        } else {
            self.add_hole(start, end - start)
        }
    }

    fn add_hole(&mut self, start: u32, length: u32) {
        self.holes.insert(start, length);
        self.by_length.insert((length, start));
    }

    fn remove_hole(&mut self, start: u32, length: u32) {
        self.holes.remove(&start);
        self.by_length.remove(&(length, start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_never_overlap_and_all_come_back() {
        let (mut slots, mut held, mut random) = (
            Slots::default(),
            Vec::<Range<u32>>::new(),
            fastrand::Rng::with_seed(3),
        );
        for _ in 0..20_000 {
            if held.len() > random.usize(..200) {
                slots.give_back(&mut held.swap_remove(random.usize(..held.len())));
            } else if let Some(range) = slots.take(random.choice([24, 66, 255]).unwrap(), 12_000) {
                assert!(
                    range.end <= 12_000
                        && held
                            .iter()
                            .all(|other| other.end <= range.start || range.end <= other.start)
                );
                held.push(range);
            }
        }
        held.iter_mut().for_each(|range| slots.give_back(range));
        assert_eq!((slots.end(), slots.holes.len()), (0, 0));
    }
}
