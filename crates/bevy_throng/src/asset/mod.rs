//! A file as a [`CharacterAsset`], and the clips and parts that one file borrows from another.
//! Annotations and state machines are here too.
//!
//! There are two ways to get the asset: from the asset server, through `loader`, or from a `Gltf`
//! that Bevy has loaded, through `from_gltf`. Both read the file with `import`. Nothing here knows
//! of entities.

mod annotations;
mod buffers;
mod character_asset;
mod clip_sets;
mod from_gltf;
mod garments;
mod images;
mod import;
mod loader;
mod machine;
mod meta;
mod missing_textures;
mod reader;
mod settings;
mod tangents;

use std::sync::Arc;

use bevy::asset::AssetTrackingSystems;
use bevy::gltf::GltfPlugin;
use bevy::prelude::*;
use throng_core::backend::ClipPool;

pub use annotations::AnnotatedFiles;
pub(crate) use annotations::{AnnotatedModels, ClipSource};
pub use character_asset::{CharacterAsset, HitShape};
pub(crate) use character_asset::{CharacterData, FileMaterial};
pub(crate) use clip_sets::{BakeStatus, BakedClips, ClipSets};
pub use from_gltf::GltfCharacters;
pub(crate) use garments::{Garments, Shift, WornGarment};
pub use machine::MachineAsset;
pub(crate) use meta::MetaChecks;
pub use settings::CharacterLoaderSettings;

use crate::schedule::{PrepareSystems, ThrongSystems, has_renderer};
use buffers::BufferRules;
use import::Importer;

pub(crate) fn plugin(app: &mut App) {
    // `ThrongPlugin` has checked that it is there.
    let asset_plugin = app.get_added_plugins::<AssetPlugin>()[0];
    let gltf_plugin = app.get_added_plugins::<GltfPlugin>().first().copied();
    let has_gltf_plugin = gltf_plugin.is_some();
    let is_drawn = has_gltf_plugin && has_renderer(app);
    let clip_pool = Arc::new(ClipPool::default());
    let importer = Importer {
        is_drawn,
        buffer_rules: BufferRules::new(asset_plugin),
        face_negative_z: gltf_plugin
            .is_some_and(|plugin| plugin.convert_coordinates.rotate_scene_entity),
        clip_pool: clip_pool.clone(),
    };
    let meta_checks = MetaChecks::new(app);
    let gltf_characters = GltfCharacters::new(app.world().resource(), importer.clone());

    app.init_asset::<CharacterAsset>()
        .register_asset_reflect::<CharacterAsset>()
        .register_asset_loader(loader::CharacterLoader { importer })
        .init_asset::<MachineAsset>()
        .register_asset_reflect::<MachineAsset>()
        .register_asset_loader(machine::MachineLoader)
        .init_resource::<AnnotatedFiles>()
        .init_resource::<AnnotatedModels>()
        .init_resource::<Garments>()
        .insert_resource(meta_checks)
        .insert_resource(gltf_characters)
        .insert_resource(ClipSets::new(clip_pool))
        .add_systems(
            PostUpdate,
            annotations::announce_changes.in_set(PrepareSystems::Annotate),
        );

    if has_gltf_plugin {
        let systems = (
            from_gltf::follow_reloads,
            missing_textures::drop_missing_textures.run_if(move || is_drawn),
        );
        app.add_systems(
            PreUpdate,
            systems
                .chain()
                .after(AssetTrackingSystems)
                .before(ThrongSystems::Advance),
        );
    }
}
