//! Loads files into a test's app, and reaches the assets that come of them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bevy::asset::AssetPath;
use bevy::prelude::*;
use bevy_throng::{CharacterAsset, Model};
use throng_stage::Grid;

use super::app::Test;

/// The index of the squire's clip "Run". Bevy scenes take their clip by index.
pub const RUN_CLIP: usize = 2;
/// The index of the squire's clip "Wave".
pub const WAVE_CLIP: usize = 3;

/// The project's own character: a person with the parts "Body", "Helmet" and "Sword".
pub fn squire() -> PathBuf {
    throng_testing::asset("squire.glb")
}

impl Test {
    /// Asks for a file, and runs no frame.
    pub fn start_loading<A: Asset>(&self, file: impl AsRef<Path>) -> Handle<A> {
        let path = AssetPath::from_path_buf(file.as_ref().into());
        self.world().load_asset(path)
    }

    /// Runs frames, at least one, until a file and all that it depends on have loaded or failed.
    ///
    /// Panics if the file itself failed.
    pub fn load<A: Asset>(&mut self, file: impl AsRef<Path>) -> Handle<A> {
        let handle = self.start_loading(file);
        self.run_until("a file", |world| {
            let server = world.resource::<AssetServer>();
            let state = server.get_recursive_dependency_load_state(&handle);
            state.is_some_and(|state| state.is_loaded() || state.is_failed())
        });
        let is_loaded = self.world().resource::<Assets<A>>().contains(&handle);
        assert!(is_loaded, "{:?}", self.asset_server().load_state(&handle));
        handle
    }

    pub fn asset_server(&self) -> &AssetServer {
        self.world().resource()
    }

    /// An asset that has loaded.
    #[track_caller]
    pub fn asset<A: Asset>(&self, handle: &Handle<A>) -> &A {
        self.world().resource::<Assets<A>>().get(handle).unwrap()
    }

    /// Changes an asset that has loaded, which makes Bevy announce it as modified.
    #[track_caller]
    pub fn edit_asset<A: Asset>(&mut self, handle: &Handle<A>, edit: impl FnOnce(&mut A)) {
        let mut assets = self.world_mut().resource_mut::<Assets<A>>();
        edit(&mut assets.get_mut(handle).unwrap());
    }

    pub fn add_material(&mut self, color: Color) -> Handle<StandardMaterial> {
        self.world_mut().add_asset(color)
    }

    /// The rig and clips of a character's file.
    #[track_caller]
    pub fn model(&self, handle: &Handle<CharacterAsset>) -> Arc<Model> {
        self.asset(handle).model().clone()
    }

    /// The transform that stands a model of any size at the origin, and makes it fill the picture.
    pub fn fit_in_view(&self, handle: &Handle<CharacterAsset>) -> Transform {
        let bounds = self.model(handle).rig().rest_bounds();
        Grid::new(1, bounds.min, bounds.max).place(0)
    }
}
