//! A log that says each thing once, so that ten thousand characters with one mistake make one line.

use std::fmt::Display;
use std::sync::{Mutex, PoisonError};

use bevy::platform::collections::HashSet;
use bevy::prelude::*;

/// After this many different messages the log forgets them all, which bounds its memory.
const MAX_REMEMBERED: usize = 4096;

/// Logs through Bevy, and leaves out any message that it has logged before.
#[derive(Resource, Default)]
pub(crate) struct LogOnce {
    logged: Mutex<HashSet<String>>,
}

impl LogOnce {
    pub(crate) fn error(&self, message: impl Display) {
        let message = message.to_string();
        if self.remember(&message) {
            error!("{message}");
        }
    }

    pub(crate) fn warn(&self, message: impl Display) {
        let message = message.to_string();
        if self.remember(&message) {
            warn!("{message}");
        }
    }

    /// For a message that names an entity, and so differs each time. Only the first of its `kind`
    /// is logged.
    pub(crate) fn warn_of_first(&self, kind: &'static str, message: impl Display) {
        if self.remember(kind) {
            warn!("{message}");
        }
    }

    /// Returns whether the message is new.
    fn remember(&self, message: &str) -> bool {
        let mut logged = self.logged.lock().unwrap_or_else(PoisonError::into_inner);
        if logged.contains(message) {
            return false;
        }
        if logged.len() >= MAX_REMEMBERED {
            logged.clear();
        }
        logged.insert(message.to_owned());
        true
    }
}
