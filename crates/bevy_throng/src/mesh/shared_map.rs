//! A map of shared values, which forgets those that have gone unused for longest.

use std::hash::Hash;
use std::sync::Arc;

use bevy::platform::collections::HashMap;

/// This many values are kept while nobody uses them, so that a game which toggles a part does not
/// have its mesh merged each time.
const MAX_UNUSED: usize = 16;

/// A value is *in use* while anyone but the map holds it.
pub(super) struct SharedMap<K, T> {
    entries: HashMap<K, Entry<T>>,
    /// Goes up each time that a value falls out of use.
    clock: u64,
}

struct Entry<T> {
    value: Arc<T>,
    unused_since: Option<u64>,
}

impl<K, T> Default for SharedMap<K, T> {
    fn default() -> Self {
        Self {
            entries: HashMap::default(),
            clock: 0,
        }
    }
}

impl<K: Eq + Hash, T> SharedMap<K, T> {
    pub(super) fn get(&self, key: &K) -> Option<&Arc<T>> {
        self.entries.get(key).map(|entry| &entry.value)
    }

    pub(super) fn insert(&mut self, key: K, value: Arc<T>) {
        let entry = Entry {
            value,
            unused_since: None,
        };
        self.entries.insert(key, entry);
    }

    pub(super) fn in_use(&self) -> impl Iterator<Item = (&K, &Arc<T>)> {
        let all = self.entries.iter().map(|(key, entry)| (key, &entry.value));
        all.filter(|(_, value)| user_count(value) > 0)
    }

    /// Forgets the values whose keys are dead, and all but the latest few of the unused ones.
    pub(super) fn prune(&mut self, is_alive: impl Fn(&K) -> bool) {
        self.entries.retain(|key, _| is_alive(key));
        let mut unused_times = Vec::new();
        for entry in self.entries.values_mut() {
            if user_count(&entry.value) > 0 {
                entry.unused_since = None;
            } else if entry.unused_since.is_none() {
                self.clock += 1;
                entry.unused_since = Some(self.clock);
            }
            unused_times.extend(entry.unused_since);
        }

        if unused_times.len() > MAX_UNUSED {
            unused_times.sort_unstable();
            let oldest_kept = unused_times[unused_times.len() - MAX_UNUSED];
            self.entries
                .retain(|_, entry| entry.unused_since.is_none_or(|time| time >= oldest_kept));
        }
    }
}

/// The references to a value of a [`SharedMap`], apart from the map's own.
pub(super) fn user_count<T>(value: &Arc<T>) -> usize {
    Arc::strong_count(value) - 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_values_in_use_and_those_used_last_are_kept() {
        let mut map = SharedMap::default();
        let held = Arc::new(());
        map.insert(0, held.clone());
        for key in 1..=100 {
            map.insert(key, Arc::new(()));
            map.prune(|_| true);
        }
        let kept: Vec<usize> = (0..=100).filter(|key| map.get(key).is_some()).collect();
        let expected: Vec<usize> = [0].into_iter().chain(85..=100).collect();
        assert_eq!(kept, expected);
    }
}
