//! Remembers the box that a rig's mesh stays in while it plays each clip.
//!
//! Finding such a box takes many poses. It depends on both the skin and the clip, so a clip, which
//! other skins share, cannot keep it. Keeping it with the rig lets all models of that rig use it.

use std::any::Any;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use crate::math::Bounds;
use crate::weak_map::{WeakEntry, WeakMap};

/// A box for each clip that has been played on one rig, by the address of the clip.
#[derive(Debug, Default)]
pub(crate) struct ClipBoundsCache {
    entries: Mutex<WeakMap<usize, Entry>>,
}

#[derive(Debug)]
struct Entry {
    /// Keeps another clip from getting the same address. Its type is erased because clips are built
    /// on rigs, and not the other way round.
    clip: Weak<dyn Any + Send + Sync>,
    bounds: Arc<OnceLock<Option<Bounds>>>,
}

impl WeakEntry for Entry {
    fn is_alive(&self) -> bool {
        self.clip.strong_count() > 0
    }
}

impl ClipBoundsCache {
    /// What `measure` returned the first time that this was called for `clip`.
    pub(crate) fn get_or_measure<C: Any + Send + Sync>(
        &self,
        clip: &Arc<C>,
        measure: impl FnOnce() -> Option<Bounds>,
    ) -> Option<Bounds> {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let address = Arc::as_ptr(clip).addr();
        let entry = entries.entry(address).or_insert_with(|| Entry {
            clip: Arc::<C>::downgrade(clip),
            bounds: Arc::default(),
        });
        let bounds = entry.bounds.clone();
        // Measuring is slow, and other clips need not wait for it.
        drop(entries);
        *bounds.get_or_init(measure)
    }
}
