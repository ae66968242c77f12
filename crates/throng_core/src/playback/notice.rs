//! What a playback has to tell the game.
//!
//! A playback calls nothing back. It keeps a list of notices, which the game or its engine drains.

use smol_str::SmolStr;

use super::pending::Deliverable;
use crate::error::AnimationError;
use crate::id::ClipId;

/// Something that happened, waiting to be taken by
/// [`Playback::drain_notices`](super::Playback::drain_notices).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    /// A clip passed an event, from [`ClipAnnotations`](crate::ClipAnnotations) or from
    /// [`Playback::add_event`](super::Playback::add_event).
    #[non_exhaustive]
    Event {
        /// The layer that plays the clip.
        layer: usize,
        /// The clip.
        clip: ClipId,
        /// The event's name.
        name: SmolStr,
        /// The event's time in the clip, in seconds.
        time: f32,
        /// How many passes this stands for. It is 1, unless the frame had too many to report each.
        count: u64,
    },
    /// A clip looped, or came back to its start in ping-pong mode.
    #[non_exhaustive]
    Looped {
        /// The layer that plays the clip.
        layer: usize,
        /// The clip.
        clip: ClipId,
        /// How many loops this stands for. It is 1, unless the frame had too many to report each.
        count: u64,
    },
    /// A clip that plays once reached its end.
    #[non_exhaustive]
    Finished {
        /// The layer that plays the clip.
        layer: usize,
        /// The clip.
        clip: ClipId,
    },
    /// A request was refused.
    Refused(AnimationError),
    /// A clip entered one of its [windows](crate::ClipAnnotations::window).
    #[non_exhaustive]
    WindowBegan {
        /// The layer that plays the clip.
        layer: usize,
        /// The clip.
        clip: ClipId,
        /// The window's name.
        name: SmolStr,
    },
    /// A window that had begun is over.
    #[non_exhaustive]
    WindowEnded {
        /// The layer that played the clip.
        layer: usize,
        /// The clip.
        clip: ClipId,
        /// The window's name.
        name: SmolStr,
        /// Whether the clip was stopped, replaced or moved before it had played through the window.
        is_interrupted: bool,
    },
    /// A state machine entered a state.
    #[non_exhaustive]
    StateEntered {
        /// The machine's layer.
        layer: usize,
        /// The state's name.
        state: SmolStr,
    },
    /// A state machine left a state. That comes just before it enters the next, as the fade starts.
    #[non_exhaustive]
    StateLeft {
        /// The machine's layer.
        layer: usize,
        /// The state's name.
        state: SmolStr,
    },
}

impl Deliverable for Vec<Notice> {
    fn is_empty(&self) -> bool {
        self.is_empty()
    }

    /// Refusals are kept. The clone may have been given to another character, for which the request
    /// is just as wrong.
    fn drop_delivered(&mut self) {
        self.retain(|notice| matches!(notice, Notice::Refused(_)));
    }
}
