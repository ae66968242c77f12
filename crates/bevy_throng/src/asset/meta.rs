//! Finds loads that will never end because a `.meta` file names another loader.
//!
//! The asset server logs a type mismatch for such a load, but goes on saying that it is loading. So
//! the `.meta` file of each character that is still loading is read here, in the background.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bevy::asset::{AssetMetaCheck, AssetPath};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::tasks::IoTaskPool;

use super::character_asset::CharacterAsset;
use super::loader::CharacterLoader;
use super::reader::reader_for;

#[derive(Resource)]
pub(crate) struct MetaChecks {
    /// Which files the asset server looks for a `.meta` file beside.
    policy: AssetMetaCheck,
    /// For each load, a flag that its task sets if the `.meta` file names another loader.
    results: HashMap<AssetId<CharacterAsset>, Arc<AtomicBool>>,
}

impl MetaChecks {
    pub(super) fn new(app: &App) -> Self {
        let policy = match app.get_added_plugins::<AssetPlugin>().first() {
            Some(plugin) if matches!(plugin.mode, AssetMode::Unprocessed) => {
                plugin.meta_check.clone()
            }
            // Processed assets always have a `.meta` file.
            _ => AssetMetaCheck::Always,
        };
        Self {
            policy,
            results: HashMap::new(),
        }
    }

    /// Whether this load is known to have gone to another loader. The first call for a handle
    /// starts finding out.
    pub(crate) fn names_other_loader(
        &mut self,
        server: &AssetServer,
        handle: &Handle<CharacterAsset>,
    ) -> bool {
        let Some(path) = handle.path().filter(|path| self.is_meta_read(path)) else {
            return false;
        };
        if let Some(result) = self.results.get(&handle.id()) {
            return result.load(Ordering::Relaxed);
        }
        self.results
            .retain(|&id, _| server.load_state(id).is_loading());
        let result = start_check(server.clone(), path.clone());
        self.results.insert(handle.id(), result);
        false
    }

    fn is_meta_read(&self, path: &AssetPath<'static>) -> bool {
        match &self.policy {
            AssetMetaCheck::Always => true,
            AssetMetaCheck::Paths(paths) => paths.contains(path),
            AssetMetaCheck::Never => false,
        }
    }
}

fn start_check(server: AssetServer, path: AssetPath<'static>) -> Arc<AtomicBool> {
    let result = Arc::new(AtomicBool::new(false));
    let task_result = result.clone();
    let task = IoTaskPool::get().spawn(async move {
        let is_other = meta_names_other_loader(&server, &path).await;
        task_result.store(is_other, Ordering::Relaxed);
    });
    task.detach();
    result
}

async fn meta_names_other_loader(server: &AssetServer, path: &AssetPath<'_>) -> bool {
    let Ok(reader) = reader_for(server, path) else {
        return false;
    };
    let Ok(meta) = reader.read_meta_bytes(path.path()).await else {
        return false;
    };
    !String::from_utf8_lossy(&meta).contains(CharacterLoader::type_path())
}
