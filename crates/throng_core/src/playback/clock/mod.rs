//! The clock of one playing clip: where it is, and what it passes as it moves.
//!
//! Two measures of time are used here, and both count lengths of the clip:
//!
//! - A *position* does not wrap. It is 2.25 a quarter of the way through the third loop, and it
//!   falls when the clip plays backwards.
//! - A *phase* is the point in the clip that a position shows, in 0..=1.
//!
//! Windows and the exit times of state machines are found with two more:
//!
//! - A *place* is a position within one cycle: in 0..=1, or in 0..=2 for a ping-pong, whose cycle
//!   goes there and back.
//! - A *share* is how much of a cycle has been played, in 0..=1, whichever way the clip plays.
//!
//! A [`Playhead`] keeps the position. Each step of it gives a [`Span`], in which the events and
//! the ends of the clip that were passed can be found.

mod mode;
mod playhead;
mod span;

pub use mode::PlayMode;
pub(super) use playhead::{Playhead, SavedPlayhead};
pub(super) use span::{Crossing, EventPhase, Repeats, Span};
