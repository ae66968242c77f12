//! What a character is playing, and how that changes with time.
//!
//! A game makes requests of a [`Playback`], such as "play Run, and fade it in". On each frame the
//! playback advances, and then compiles to a [`Program`](crate::Program), which describes the pose
//! for a back end to evaluate. The work for each joint is left to that back end.
//!
//! # Terms
//!
//! - To *bind* is to look up the names of clips, bones and morph targets in a model. Requests can
//!   come before the model has loaded, and a model can be reloaded, so every part keeps the names
//!   that it was given beside the indices that they led to.
//! - A *phase* is a time in a clip as a fraction of its duration, in 0..=1.
//! - A wrong request is *refused*: it is ignored, and the game gets a [`Notice`] with the error.
//!
//! # Layout
//!
//! The modules form three levels, and none imports from a later level.
//!
//! 1. The parts. Each keeps the state of one job, and knows nothing of `Playback`.
//!    - `layer` holds what one layer plays. It is made of `clock`, `fade`, `blend_space`,
//!      `gait` and `mask`, and starts what a `request` asks for.
//!    - `plain` is one clip and a cross-fade, which is all that a member of a crowd has.
//!    - `machine` is a state machine, which decides what one layer plays.
//!    - `events`, `windows`, `root_motion`, `time_scale`, `morphs` and `steering` add to what the
//!      layers do.
//!    - `graph_node` and `graph_ops` stand in for the layers while a blend graph plays.
//!    - `notice`, `pending`, `refusals` and `retries` hold what the game is told, and what went wrong.
//! 2. `state` puts the parts together as `Playback`.
//! 3. The operations on a whole `Playback`: `control` takes the game's requests, `query` answers
//!    its questions, and `bind`, `advance`, `ticks`, `compile`, `curves`, `graph`, `steady`,
//!    `whole_pose` and `saved` do one thing each.

mod advance;
mod bind;
mod blend_space;
mod clock;
mod compile;
mod control;
mod curves;
mod events;
mod fade;
mod gait;
pub(crate) mod graph;
mod graph_node;
mod graph_ops;
mod layer;
pub(crate) mod machine;
mod mask;
mod morphs;
mod notice;
mod pending;
pub(crate) mod plain;
mod query;
mod refusals;
mod request;
mod retries;
mod root_motion;
mod saved;
mod state;
pub(crate) mod steady;
mod steering;
pub(crate) mod ticks;
mod time_scale;
mod whole_pose;
mod windows;

pub use blend_space::BlendSpace;
pub use clock::PlayMode;
pub use control::{Layer, Play};
pub use fade::Easing;
pub use layer::{Additive, LayerState};
pub use machine::{Condition, MachineBuilder, MachineState, Parameter, StateMachine, Transition};
pub use mask::Mask;
pub use notice::Notice;
pub use request::Playable;
pub use root_motion::{Motion, RootMotion};
pub use state::Playback;
pub use steering::Steer;
