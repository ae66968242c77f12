//! The state of one layer.
//!
//! A layer plays one clip or blend space at a time, cross-fades from those that it played before,
//! and keeps a queue of what comes next. Layer 0, the *base layer*, sets the whole pose. Each layer
//! above it is blended over those below, or added to them.
//!
//! - `animation` is one thing that plays, with its clock.
//! - `settings` is how an upper layer combines with those below: weight, mask, additive reference.
//! - `state` puts those together as [`LayerState`], and answers questions about it.
//! - `compile` writes the ops that make the layer's pose.
//! - `change` and `advance` are how requests and time change it.
//! - `plain` converts it to and from the little that a member of a crowd has.

mod advance;
mod animation;
mod change;
mod compile;
mod plain;
mod settings;
mod state;

pub(super) use advance::ClipProgress;
pub(super) use animation::ActiveAnimation;
pub(super) use compile::PosePurpose;
pub use settings::Additive;
pub(super) use settings::{AdditiveReference, LayerSettings};
pub use state::LayerState;
