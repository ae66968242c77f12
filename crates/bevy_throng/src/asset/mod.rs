//! A glTF file as a character, and the two ways to get one.

mod from_gltf;
mod loader;
mod meta;
mod textures;

use std::sync::Arc;

use bevy::asset::{UntypedAssetId, VisitAssetDependencies};
use bevy::gltf::GltfPlugin;
use bevy::prelude::*;
use throng_core::Model;
use throng_mesh::Wardrobe;

pub use from_gltf::GltfCharacters;
pub use loader::CharacterLoaderSettings;
pub(crate) use meta::MetaProbes;

use crate::schedule::ThrongSystems;

/// A glTF file's rig, clips, meshes and materials. Load one with `asset_server.load("Knight.glb")`,
/// or make one from a `Handle<Gltf>` with [`GltfCharacters`].
#[derive(Clone, Debug, Reflect)]
#[reflect(opaque, Clone, Debug)]
#[type_path = "bevy_throng"]
pub struct CharacterAsset(pub(crate) Arc<Body>);

#[derive(Debug)]
pub(crate) struct Body {
    pub(crate) model: Arc<Model>,
    pub(crate) wardrobe: Wardrobe,
    /// For each joint, its node in the file.
    #[cfg(feature = "animation_player")]
    pub(crate) nodes: Vec<Option<usize>>,
    /// For each joint, its id in Bevy's clips. Made when a player first needs them.
    #[cfg(feature = "animation_player")]
    pub(crate) target_ids: std::sync::OnceLock<Vec<Option<bevy::animation::AnimationTargetId>>>,
    /// By index in the file, with `None` for glTF's default. Empty without a renderer.
    pub(crate) materials: Vec<(Option<usize>, Handle<StandardMaterial>)>,
    /// What the clips were baked to, and what borrowed clips will be.
    pub(crate) error_bound: f32,
}

impl Body {
    pub(crate) fn material(&self, index: Option<usize>) -> Handle<StandardMaterial> {
        self.materials
            .iter()
            .find(|(known, _)| *known == index)
            .map(|(_, handle)| handle.clone())
            .unwrap_or_default()
    }
}

impl CharacterAsset {
    /// The rig and clips, for listing them or resolving ids.
    pub fn model(&self) -> &Arc<Model> {
        &self.0.model
    }

    /// The names of the parts that can be hidden or given another material.
    pub fn part_names(&self) -> impl Iterator<Item = &str> {
        self.0.wardrobe.part_names().iter().map(String::as_str)
    }

    /// The number of triangles at each level of detail, from the full mesh down.
    pub fn triangles(&self) -> impl Iterator<Item = usize> {
        (0..self.0.wardrobe.errors().len()).map(|level| self.0.wardrobe.triangles(level))
    }
}

impl Asset for CharacterAsset {}

impl VisitAssetDependencies for CharacterAsset {
    fn visit_dependencies(&self, visit: &mut impl FnMut(UntypedAssetId)) {
        self.0
            .materials
            .iter()
            .for_each(|(_, material)| visit(material.id().untyped()));
    }
}

/// What the app's other plugins mean for an import.
#[derive(Clone, Copy, TypePath)]
struct Environment {
    has_materials: bool,
    face_negative_z: bool,
}

pub(crate) fn plugin(app: &mut App) {
    let gltf = app.get_added_plugins::<GltfPlugin>().first().copied();
    let environment = Environment {
        has_materials: gltf.is_some() && crate::render::is_present(app),
        face_negative_z: gltf.is_some_and(|gltf| gltf.convert_coordinates.rotate_scene_entity),
    };
    let gltf_is_added = gltf.is_some();
    let (probes, converter) = (
        MetaProbes::new(app),
        GltfCharacters::new(app.world().resource(), environment),
    );
    app.init_asset::<CharacterAsset>()
        .register_asset_reflect::<CharacterAsset>()
        .register_asset_loader(loader::CharacterLoader(environment))
        .insert_resource(probes)
        .insert_resource(converter);
    if gltf_is_added {
        app.add_systems(
            PreUpdate,
            (
                from_gltf::follow_reloads,
                textures::drop_missing.run_if(move || environment.has_materials),
            )
                .chain()
                .after(bevy::asset::AssetTrackingSystems)
                .before(ThrongSystems::Advance),
        );
    }
}
