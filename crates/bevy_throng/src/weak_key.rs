//! A map key that stands for one shared value, for caches of things that are made from it.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, Weak};

/// Equal for clones of the same `Arc`, whatever they hold.
///
/// It does not keep the value alive, but it does keep the address from being reused. So a new value
/// can never be mistaken for one that has been dropped.
pub(crate) struct WeakKey<T>(Weak<T>);

impl<T> WeakKey<T> {
    pub(crate) fn new(value: &Arc<T>) -> Self {
        Self(Arc::downgrade(value))
    }

    /// Whether the value still exists. Once it does not, nobody can ask for this key again.
    pub(crate) fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }
}

// These are written out because deriving them would ask the same of `T`.

impl<T> Clone for WeakKey<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for WeakKey<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

impl<T> Eq for WeakKey<T> {}

impl<T> Hash for WeakKey<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_ptr().hash(state);
    }
}
