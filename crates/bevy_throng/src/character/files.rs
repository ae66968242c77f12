//! Says whether a character's file has loaded, and if it never will, why.

use std::sync::Arc;

use bevy::asset::LoadState;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::error::CharacterError;
use crate::asset::{CharacterAsset, CharacterData, GltfCharacters, MetaChecks};

/// Where something that loads in the background has got to.
pub(crate) enum LoadStatus<T> {
    Waiting,
    Loaded(T),
    Failed(CharacterError),
}

/// Looks up the files of characters, props and clip libraries.
#[derive(SystemParam)]
pub(crate) struct CharacterFiles<'w> {
    assets: Res<'w, Assets<CharacterAsset>>,
    server: Res<'w, AssetServer>,
    meta_checks: ResMut<'w, MetaChecks>,
    gltf_characters: Res<'w, GltfCharacters>,
}

impl CharacterFiles<'_> {
    pub(crate) fn status(
        &mut self,
        handle: &Handle<CharacterAsset>,
    ) -> LoadStatus<Arc<CharacterData>> {
        if let Some(asset) = self.assets.get(handle) {
            return LoadStatus::Loaded(asset.0.clone());
        }
        match self.failure(handle) {
            Some(error) => LoadStatus::Failed(error),
            None => LoadStatus::Waiting,
        }
    }

    /// Why an asset that is not there will never arrive. `None` if it still may.
    fn failure(&mut self, handle: &Handle<CharacterAsset>) -> Option<CharacterError> {
        if handle.path().is_some_and(|path| path.label().is_some()) {
            let file = self.file_name(handle);
            return Some(CharacterError::Labelled { file });
        }
        match self.server.load_state(handle) {
            LoadState::Failed(cause) => {
                let file = self.file_name(handle);
                Some(CharacterError::Load { file, cause })
            }
            LoadState::Loading if self.meta_checks.names_other_loader(&self.server, handle) => {
                let file = self.file_name(handle);
                Some(CharacterError::OtherLoader { file })
            }
            _ if handle.id() == AssetId::default() => Some(CharacterError::NoFile),
            _ => None,
        }
    }

    /// What an error calls the file: its path, or the asset's id if it has none.
    fn file_name(&self, handle: &Handle<CharacterAsset>) -> String {
        let source_path = self.gltf_characters.source_path(handle.id());
        match handle.path().or(source_path) {
            Some(path) => path.to_string(),
            None => handle.id().to_string(),
        }
    }
}
