//! Steering: what a game asks of single bones after all clips have been blended. That is
//! overrides, offsets, look-at and two-bone IK.
//!
//! `steer` is one such request as the game gives it, and `bones` keeps a character's requests.
//! `compile` puts each into the terms that a back end needs. Solving them is the back end's work.
//! `written` is a set of bones that the game has put in the world.

mod bones;
mod compile;
mod steer;
mod written;

pub(super) use bones::SteeredBones;
pub use steer::Steer;
pub(super) use written::{SavedWrittenPose, WrittenPose};
