//! Chooses a few items of a long list to look at on each frame, so that the cost stays fixed.
//!
//! An arena uses this to notice idle blocks whose data has been dropped. The clips of one file are
//! neighbours in its list and are dropped together, so a probe is spread over the whole list, and
//! each falls between the ones before it. The more clips a file has, the sooner one is looked at.

/// The most items that one probe looks at.
const MAX_ITEMS: usize = 64;

#[derive(Default)]
pub(super) struct Probe {
    /// How many probes there have been. It wraps.
    count: u32,
}

impl Probe {
    /// The indices to look at this time, in a list of `length` items.
    pub(super) fn next_indices(&mut self, length: usize) -> impl Iterator<Item = usize> + use<> {
        self.count = self.count.wrapping_add(1);
        let stride = length.div_ceil(MAX_ITEMS).max(1);
        // Read as a binary fraction, a counter with its bits reversed goes 1/2, 1/4, 3/4, 1/8, …
        let fraction = u64::from(self.count.reverse_bits());
        let first = (fraction * stride as u64) >> u32::BITS;
        (first as usize..length).step_by(stride)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LENGTH: usize = 5_000;

    /// Which items some probes in a row look at.
    fn seen_by(probe: &mut Probe, probe_count: usize) -> Vec<bool> {
        let mut seen = vec![false; LENGTH];
        for _ in 0..probe_count {
            let indices: Vec<usize> = probe.next_indices(LENGTH).collect();
            assert!(indices.len() <= MAX_ITEMS);
            for index in indices {
                seen[index] = true;
            }
        }
        seen
    }

    #[test]
    fn every_item_is_looked_at_in_the_end() {
        assert!(!seen_by(&mut Probe::default(), 256).contains(&false));
    }

    #[test]
    fn any_four_probes_in_a_row_look_at_one_of_any_fifty_neighbours() {
        let mut probe = Probe::default();
        for _ in 0..20 {
            let seen = seen_by(&mut probe, 4);
            assert!(seen.windows(50).all(|items| items.contains(&true)));
        }
    }
}
