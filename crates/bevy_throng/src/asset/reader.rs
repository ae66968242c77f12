//! Reads the files that a character is made from, and words the errors when that fails.

use std::io;

use bevy::asset::io::ErasedAssetReader;
use bevy::asset::{AssetPath, AssetServerMode};
use bevy::prelude::*;
use throng_gltf::{Cause, ImportError};

/// The reader that the asset server itself would use for `path`.
pub(super) fn reader_for<'a>(
    server: &'a AssetServer,
    path: &AssetPath,
) -> io::Result<&'a dyn ErasedAssetReader> {
    let source_id = path.source().clone_owned();
    let source = server.get_source(source_id).map_err(io::Error::other)?;
    match server.mode() {
        AssetServerMode::Unprocessed => Ok(source.reader()),
        AssetServerMode::Processed => source.processed_reader().map_err(io::Error::other),
    }
}

/// Reads a whole file, for code that runs outside an asset loader.
pub(super) async fn read_file(server: &AssetServer, path: &AssetPath<'_>) -> io::Result<Vec<u8>> {
    let reader = reader_for(server, path)?;
    let mut file = reader.read(path.path()).await.map_err(io::Error::other)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).await?;
    Ok(bytes)
}

pub(super) fn unreadable_file(file: impl ToString, error: io::Error) -> ImportError {
    ImportError::new(file.to_string(), Cause::Unreadable(error))
}

pub(super) fn unreadable_buffer(file: &AssetPath, name: &str, error: impl ToString) -> ImportError {
    let cause = Cause::UnreadableBuffer(name.into(), error.to_string());
    ImportError::new(file.to_string(), cause)
}
