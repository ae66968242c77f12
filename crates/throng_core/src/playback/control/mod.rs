//! The requests that a game makes of a [`Playback`](super::Playback), with a file for each topic.
//!
//! These methods are thin. Each checks what it is given, hands it to the part that keeps that
//! state, and turns an error into a refusal. They return the playback or a handle to it, so they
//! chain.

mod base_layer;
mod events;
mod layer;
mod machine;
mod morphs;
mod play;
mod root_motion;
mod steering;
mod written_pose;

pub use layer::Layer;
pub use play::Play;
