//! What every test here is built on: a small Bevy app with the plugin, stepped one frame at a time.
//!
//! ```text
//! let mut test = Test::drawing();
//! let model = test.load(squire());
//! let character = test.spawn((Character(model), frozen_at("Run", 0.2)));
//! let before = test.settled_picture();
//! test.animator(character).seek(0.4);
//! assert_differs(&test.picture(), &before, "later in the clip");
//! ```
//!
//! [`Test`] derefs to its `App`, and each module adds the methods for one job. A frame is a
//! sixtieth of a second of game time. Frames run only in the methods that say so, and loading a
//! file or taking a picture is among them.
//!
//! A "Bevy scene" is a glTF file spawned in the ordinary way, with an entity for each joint, and
//! animated by Bevy's own `AnimationPlayer`. It is the reference for what the plugin should draw.

mod app;
mod assets;
mod bevy_scene;
mod entities;
mod events;
mod log;
mod pictures;

pub use app::{BACKENDS, Test, asset_plugin, plugins};
pub use assets::{RUN_CLIP, WAVE_CLIP, squire};
pub use bevy_scene::compare_with_bevy;
pub use entities::{OUT_OF_VIEW, assert_near, frozen_at};
pub use events::assert_mentions;
pub use log::{count_errors, count_warnings};
pub use pictures::{
    assert_differs, assert_same, assert_shows_squire, clearly_differ, count_differing_pixels,
    look_the_same, save_pictures,
};
