//! Lets an app load a model that is named on the command line, wherever the file is.

use std::path::Path;

use bevy::asset::{AssetMetaCheck, AssetPath, UnapprovedPathMode};
use bevy::prelude::*;

/// The path of the project's own character. On the web it is relative to the page.
pub const SQUIRE: &str = if cfg!(target_arch = "wasm32") {
    "assets/squire.glb"
} else {
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets/squire.glb")
};

/// An asset plugin whose root is the folder of `file`, and the file's path under that root.
pub fn assets_beside(file: &Path) -> (AssetPlugin, AssetPath<'static>) {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.into());
    let folder = file.with_file_name("");
    let file_name = file.file_name().unwrap_or_default();
    let plugin = AssetPlugin {
        file_path: folder.to_string_lossy().into(),
        meta_check: AssetMetaCheck::Never,
        unapproved_path_mode: UnapprovedPathMode::Allow,
        ..default()
    };
    (plugin, AssetPath::from_path_buf(file_name.into()))
}
