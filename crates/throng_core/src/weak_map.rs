//! A hash map for caches whose entries hold weak references, and are useless once those are dead.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;

/// A value of a [`WeakMap`].
pub(crate) trait WeakEntry {
    /// Whether what the entry refers to still exists.
    fn is_alive(&self) -> bool;
}

/// A map that drops its dead entries as it grows, at a constant cost for each insertion on average.
#[derive(Debug)]
pub(crate) struct WeakMap<K, V> {
    entries: HashMap<K, V>,
    /// The number of entries at which the dead ones are next dropped.
    prune_at: usize,
}

impl<K, V> Default for WeakMap<K, V> {
    fn default() -> Self {
        Self {
            entries: HashMap::new(),
            prune_at: 0,
        }
    }
}

impl<K: Eq + Hash, V: WeakEntry> WeakMap<K, V> {
    /// A map smaller than this is not worth pruning.
    const MIN_PRUNE_AT: usize = 16;

    /// The entry for `key`, which may be a dead one that has not been dropped yet.
    pub(crate) fn entry(&mut self, key: K) -> Entry<'_, K, V> {
        if self.entries.len() >= self.prune_at {
            self.entries.retain(|_, entry| entry.is_alive());
            self.prune_at = Self::MIN_PRUNE_AT.max(2 * self.entries.len());
        }
        self.entries.entry(key)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Weak};

    use super::*;

    impl WeakEntry for Weak<()> {
        fn is_alive(&self) -> bool {
            self.strong_count() > 0
        }
    }

    #[test]
    fn dead_entries_do_not_pile_up_and_live_ones_stay() {
        let mut map = WeakMap::default();
        let live = Arc::new(());
        map.entry(0).or_insert(Arc::downgrade(&live));
        for key in 1..1000 {
            let short_lived = Arc::new(());
            map.entry(key).or_insert(Arc::downgrade(&short_lived));
        }
        assert!(map.entries.len() <= 16);
        assert!(map.entries.contains_key(&0));
    }
}
