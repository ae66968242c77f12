//! Bookkeeping for wrong requests.
//!
//! A wrong request does not panic or return an error. It is *refused*: it is ignored, and its error
//! goes to the game as a notice. That happens when it is made, or later, if it names something that
//! turns out to be missing when a model is bound.

use crate::error::AnimationError;

/// How many different errors are remembered.
const MAX_RECENT: usize = 8;

/// The errors that were last reported, newest first. They are kept so that a wrong request which
/// is made on every frame is reported only once.
#[derive(Clone, Debug, Default)]
pub(super) struct RecentRefusals(Vec<AnimationError>);

impl RecentRefusals {
    pub(super) fn contains(&self, error: &AnimationError) -> bool {
        self.0.contains(error)
    }

    /// Adds an error, and forgets the oldest if there are then too many.
    pub(super) fn remember(&mut self, error: AnimationError) {
        self.0.insert(0, error);
        self.0.truncate(MAX_RECENT);
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }
}

/// Runs `bind` on each item, to look its names up in a model. An item for which that fails is
/// removed, and its error is added to `errors`.
pub(super) fn retain_bound<T>(
    items: &mut Vec<T>,
    errors: &mut Vec<AnimationError>,
    mut bind: impl FnMut(&mut T) -> Result<(), AnimationError>,
) {
    items.retain_mut(|item| match bind(item) {
        Ok(()) => true,
        Err(error) => {
            errors.push(error);
            false
        }
    });
}
