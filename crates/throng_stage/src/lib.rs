//! The Bevy set-up that the tests, examples and benchmarks share.
//!
//! - [`Offscreen`] draws to an image in place of a window, and [`start`] and [`run_until`] step
//!   such an app one frame at a time.
//! - [`Scenery`] gives an example a ground, a light, a camera and a caption. It also takes the
//!   example's picture for the docs, if the environment asks for that.
//! - [`Grid`] lays a crowd out.
//! - [`BevyPlayersPlugin`] animates glTF scenes with Bevy's own `AnimationPlayer`, to compare with.
//!
//! Nothing here uses `bevy_throng`, so an app can be built with or without it.

mod assets;
mod bevy_players;
mod grid;
mod offscreen;
mod orbit;
mod picture;
mod reflection;
mod scenery;
mod stepping;

pub use assets::{SQUIRE, assets_beside};
pub use bevy_players::{BevyPlayersPlugin, PendingBevyClip};
pub use grid::Grid;
pub use offscreen::Offscreen;
pub use orbit::Orbit;
pub use scenery::{Caption, Scenery, spawn_ground, sun};
pub use stepping::{finish_gpu, run_until, start};
