//! Finds the external buffers of a .gltf, and decides whether the file may read them.
//!
//! Bevy checks the path of every asset that is loaded against `UnapprovedPathMode`, but not the
//! paths that a loader reads as plain bytes, which is how buffers are read.

use std::path::PathBuf;

use bevy::asset::io::AssetSourceId;
use bevy::asset::{AssetPath, UnapprovedPathMode};
use bevy::prelude::*;
use throng_gltf::ImportError;

use super::reader::unreadable_buffer;

/// Why a buffer or an image is not read.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error(
        "it lies outside the asset folder. Move it inside, or set `AssetPlugin::unapproved_path_mode` to `Allow`"
    )]
    Unapproved,
    #[error("it is a folder, a pipe or a device, and not a file")]
    NotAFile,
}

/// What the app's `AssetPlugin` says about where buffers may be.
#[derive(Clone)]
pub(super) struct BufferRules {
    allows_any_path: bool,
    /// The folder on disk that the default source reads. `None` on the web.
    asset_folder: Option<PathBuf>,
}

impl BufferRules {
    pub(super) fn new(plugin: &AssetPlugin) -> Self {
        Self {
            allows_any_path: matches!(plugin.unapproved_path_mode, UnapprovedPathMode::Allow),
            asset_folder: asset_folder(plugin),
        }
    }

    /// The path of the buffer that the glTF file at `file` calls `name`, which is percent-decoded.
    pub(super) fn locate(
        &self,
        file: &AssetPath,
        name: &str,
    ) -> Result<AssetPath<'static>, ImportError> {
        let path = resolve(file, name);

        // A file that the game has loaded from outside the asset folder, with
        // `override_unapproved`, may still read what lies beside or below it.
        let climbs_out = path.is_unapproved() && parse_without_label(name).is_unapproved();
        if climbs_out && !self.allows_any_path {
            return Err(unreadable_buffer(file, name, Refusal::Unapproved));
        }
        self.check_is_file(&path)
            .map_err(|refusal| unreadable_buffer(file, name, refusal))?;
        Ok(path)
    }

    /// Fails if something other than a file is at `path`. Reading a pipe or a device may never end.
    /// Bevy's readers cannot tell, so this asks the disk, where the default source is on one.
    pub(super) fn check_is_file(&self, path: &AssetPath) -> Result<(), Refusal> {
        let (Some(folder), AssetSourceId::Default) = (&self.asset_folder, path.source()) else {
            return Ok(());
        };
        match std::fs::metadata(folder.join(path.path())) {
            Ok(metadata) if !metadata.is_file() => Err(Refusal::NotAFile),
            _ => Ok(()),
        }
    }
}

/// The path of what the glTF file at `file` calls `name`, whether or not it may be read.
pub(super) fn resolve(file: &AssetPath, name: &str) -> AssetPath<'static> {
    file.resolve_embed(&parse_without_label(name))
}

/// Bevy's own parser would take a `#` in a file's name for the start of a label.
fn parse_without_label(name: &str) -> AssetPath<'static> {
    match name.split_once("://") {
        Some((source, path)) => {
            AssetPath::from_path_buf(path.into()).with_source(source.to_owned())
        }
        None => AssetPath::from_path_buf(name.into()),
    }
}

#[cfg(not(target_arch = "wasm32"))]
fn asset_folder(plugin: &AssetPlugin) -> Option<PathBuf> {
    let folder = match plugin.mode {
        AssetMode::Unprocessed => &plugin.file_path,
        AssetMode::Processed => &plugin.processed_file_path,
    };
    Some(bevy::asset::io::file::FileAssetReader::get_base_path().join(folder))
}

#[cfg(target_arch = "wasm32")]
fn asset_folder(_: &AssetPlugin) -> Option<PathBuf> {
    None
}
