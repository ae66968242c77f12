//! What a playback has yet to hand to the game, kept so that a snapshot cannot hand it over twice.
//!
//! A snapshot may be taken while events or root motion are pending. If the original goes on to
//! deliver those, restoring the snapshot must not repeat them. If the snapshot is restored first,
//! they must not be lost. So the two share a flag, which whoever delivers first sets.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

/// Something that builds up until the game takes it.
pub(super) trait Deliverable: Clone {
    fn is_empty(&self) -> bool;

    /// Drops what another copy has delivered.
    fn drop_delivered(&mut self);
}

#[derive(Default)]
pub(super) struct Pending<T> {
    value: T,
    /// The flag that copies share. It is made only when `value` is cloned with something in it.
    is_delivered: OnceLock<Arc<AtomicBool>>,
    /// Whether this is a clone that has not been used yet.
    is_unused_clone: bool,
}

impl<T: Deliverable> Pending<T> {
    /// It does not look at the shared flag, so what it finds may have been delivered by another copy.
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.value.is_empty()
    }

    /// What is pending, for adding to it.
    #[inline]
    pub(super) fn get_mut(&mut self) -> &mut T {
        self.check_shared_flag();
        &mut self.value
    }

    /// If another copy has delivered, this one stops sharing the flag. A clone that is being used
    /// for the first time, which is a snapshot that has been restored, also drops what was delivered.
    #[inline]
    fn check_shared_flag(&mut self) {
        if let Some(is_delivered) = self.is_delivered.get() {
            let is_unused_clone = std::mem::take(&mut self.is_unused_clone);
            if is_delivered.load(Ordering::Relaxed) {
                self.is_delivered = OnceLock::new();
                if is_unused_clone {
                    self.value.drop_delivered();
                }
            }
        }
    }

    /// What is pending, for handing it to the game.
    pub(super) fn deliver(&mut self) -> &mut T {
        self.check_shared_flag();
        if let Some(is_delivered) = self.is_delivered.take() {
            is_delivered.store(true, Ordering::Relaxed);
        }
        &mut self.value
    }
}

impl<T: Deliverable> Clone for Pending<T> {
    fn clone(&self) -> Self {
        let is_shared = !self.value.is_empty();
        let mut is_delivered = OnceLock::new();
        if is_shared {
            is_delivered = self.is_delivered.get_or_init(Arc::default).clone().into();
        }
        Self {
            value: self.value.clone(),
            is_delivered,
            is_unused_clone: is_shared,
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.value.fmt(f)
    }
}
