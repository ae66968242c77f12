//! What the tests, examples and benchmarks share: apps with no window, scenery, and crowds on
//! Bevy's own player.

mod offscreen;
mod scenery;
mod stock;

pub use offscreen::{Offscreen, finish_gpu, run_until, start};
pub use scenery::{Caption, Grid, Orbit, Scenery, spawn_ground, sun};
pub use stock::{StockClip, StockPlayers};

use std::path::Path;

use bevy::asset::UnapprovedPathMode;
use bevy::prelude::*;

/// An asset plugin whose root is the folder of `file`, and the file's path under it.
pub fn assets_beside(file: &Path) -> (AssetPlugin, bevy::asset::AssetPath<'static>) {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.into());
    let plugin = AssetPlugin {
        file_path: file.with_file_name("").to_string_lossy().into(),
        meta_check: bevy::asset::AssetMetaCheck::Never,
        unapproved_path_mode: UnapprovedPathMode::Allow,
        ..default()
    };
    (
        plugin,
        bevy::asset::AssetPath::from_path_buf(file.file_name().unwrap_or_default().into()),
    )
}

/// The project's own character.
pub const SQUIRE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets/squire.glb");

/// Spawning a glTF scene needs its components' types, which `reflect_auto_register` would register.
fn register_types(app: &App) {
    app.world()
        .resource::<AppTypeRegistry>()
        .write()
        .register_derived_types();
}
