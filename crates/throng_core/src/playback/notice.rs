//! What a playback has to tell the game.
//!
//! A playback calls nothing back. It keeps a list of notices, which the game or its engine drains.

use smol_str::SmolStr;

use crate::error::AnimationError;
use crate::id::ClipId;

/// Something that happened, waiting to be taken by
/// [`Playback::drain_notices`](super::Playback::drain_notices).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    /// A clip passed an event that [`Playback::add_event`](super::Playback::add_event) put on it.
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
}
