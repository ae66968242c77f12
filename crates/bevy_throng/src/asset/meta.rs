//! Finds loads that will never end because a `.meta` file names another loader. The asset server
//! logs a type mismatch for them, but goes on saying that they are loading.

use std::sync::{Arc, OnceLock};

use bevy::asset::{AssetMetaCheck, AssetPath};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::tasks::IoTaskPool;

use super::CharacterAsset;
use super::from_gltf::with_reader;
use super::loader::CharacterLoader;

#[derive(Resource)]
pub(crate) struct MetaProbes {
    check: AssetMetaCheck,
    /// Set once a file's `.meta` is found to name another loader.
    probes: HashMap<AssetId<CharacterAsset>, Arc<OnceLock<()>>>,
}

impl MetaProbes {
    pub(super) fn new(app: &App) -> Self {
        let plugin = app.get_added_plugins::<AssetPlugin>().first().copied();
        let check = plugin
            .filter(|plugin| matches!(plugin.mode, AssetMode::Unprocessed))
            .map(|plugin| plugin.meta_check.clone());
        Self {
            check: check.unwrap_or(AssetMetaCheck::Always),
            probes: HashMap::new(),
        }
    }

    /// Whether this load is known to be stuck. The first call for a handle starts finding out.
    pub(crate) fn is_stuck(
        &mut self,
        server: &AssetServer,
        handle: &Handle<CharacterAsset>,
    ) -> bool {
        let is_checked = |path: &&AssetPath| match &self.check {
            AssetMetaCheck::Always => true,
            AssetMetaCheck::Paths(paths) => paths.contains(*path),
            AssetMetaCheck::Never => false,
        };
        let Some(path) = handle.path().filter(is_checked) else {
            return false;
        };
        if !self.probes.contains_key(&handle.id()) {
            self.probes
                .retain(|&id, _| server.load_state(id).is_loading());
        }
        let probe = self.probes.entry(handle.id()).or_insert_with(|| {
            let stuck = Arc::new(OnceLock::new());
            let (server, path, report) = (server.clone(), path.clone(), stuck.clone());
            IoTaskPool::get()
                .spawn(async move {
                    names_other_loader(&server, &path)
                        .await
                        .then(|| report.set(()))
                })
                .detach();
            stuck
        });
        probe.get().is_some()
    }
}

async fn names_other_loader(server: &AssetServer, path: &AssetPath<'_>) -> bool {
    let Ok(reader) = with_reader(server, path) else {
        return false;
    };
    let meta = reader.read_meta_bytes(path.path()).await;
    meta.is_ok_and(|meta| !String::from_utf8_lossy(&meta).contains(CharacterLoader::type_path()))
}
