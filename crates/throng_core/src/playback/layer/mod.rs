//! The state of one layer.
//!
//! A layer plays one clip or blend space at a time, cross-fades from those that it played before,
//! and keeps a queue of what comes next. Layer 0, the *base layer*, sets the whole pose. Each layer
//! above it is blended over those below, or added to them.
//!
//! - `animation` is one thing that plays, with its clock.
//! - `still_pose` stands in for the oldest of those, when too many are fading out.
//! - `settings` is how an upper layer combines with those below: weight, mask, additive reference.
//! - `state` puts those together as [`LayerState`], and answers questions about it.
//! - `compile` writes the ops that make the layer's pose.
//! - `change` and `advance` are how requests and time change it.
//! - `plain` converts it to and from the little that a member of a crowd has, and `saved` to and
//!   from the saved format.

mod advance;
mod animation;
mod change;
mod compile;
mod plain;
mod saved;
mod settings;
mod state;
mod still_pose;

pub(super) use advance::ClipProgress;
pub(super) use animation::ActiveAnimation;
pub(super) use compile::{ClipTime, PosePurpose};
pub(super) use saved::SavedLayer;
pub use settings::Additive;
pub(super) use settings::AdditiveReference;
pub use state::LayerState;
