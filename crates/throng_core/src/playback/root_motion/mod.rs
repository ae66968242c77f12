//! Root motion: takes one bone's travel and turn out of the pose, and adds them up, so that the
//! game can move the whole character by them.
//!
//! `settings` says which motion is taken, `motion` has the types that hold it, and `tracker`
//! measures it in the layers. For that, `bone` follows the bone through one clip, and `blend` mixes
//! several with the arithmetic in `travel`.

mod blend;
mod bone;
mod motion;
mod settings;
mod tracker;
mod travel;

pub use motion::Motion;
pub use settings::RootMotion;
pub(super) use tracker::RootMotionTracker;
