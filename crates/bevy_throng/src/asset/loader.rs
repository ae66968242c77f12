//! The asset loader that makes a [`CharacterAsset`] of a glTF, VRM or FBX file.
//!
//! The skeleton, clips and meshes come from our own importer. The materials come from Bevy's glTF
//! loader, so that they are exactly what a Bevy scene of the file would have.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bevy::asset::io::{Reader, VecReader};
use bevy::asset::{AssetLoader, AssetPath, LoadContext, LoadDirectError};
use bevy::gltf::{Gltf, GltfLoaderSettings};
use bevy::prelude::*;
use throng_gltf::{ImportError, SourceFile};

use super::character_asset::{CharacterAsset, FileMaterial};
use super::images::materials_for_bevy;
use super::import::{Importer, material_label};
use super::reader::{unreadable_buffer, unreadable_file};
use super::settings::CharacterLoaderSettings;

#[derive(Debug, thiserror::Error)]
pub(super) enum LoadError {
    #[error(transparent)]
    Import(#[from] ImportError),
    // Bevy's message may quote the file, whose control characters must not reach a terminal.
    #[error("its materials cannot be loaded: {}", .0.to_string().replace(char::is_control, "\u{fffd}"))]
    Materials(#[from] Box<LoadDirectError>),
}

/// It claims no file extensions, or it would take loads that were meant for Bevy's own loader.
/// Bevy picks it by the type of asset that is asked for.
#[derive(TypePath)]
#[type_path = "bevy_throng"]
pub(super) struct CharacterLoader {
    pub(super) importer: Importer,
}

impl AssetLoader for CharacterLoader {
    type Asset = CharacterAsset;
    type Settings = CharacterLoaderSettings;
    type Error = LoadError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        settings: &Self::Settings,
        context: &mut LoadContext<'_>,
    ) -> Result<CharacterAsset, LoadError> {
        let path = context.path().clone();
        let mut bytes = Vec::new();
        let result = reader.read_to_end(&mut bytes).await;
        result.map_err(|error| unreadable_file(&path, error))?;
        let name = path.to_string();
        let file = SourceFile::new(&name, &bytes)?;
        let document = file.document()?;

        let mut buffers = Vec::new();
        for name in document.external_buffers() {
            let buffer_path = self.importer.buffer_rules.locate(&path, &name)?;
            let result = context.read_asset_bytes(buffer_path).await;
            let buffer = result.map_err(|error| unreadable_buffer(&path, &name, error))?;
            buffers.push(buffer);
        }

        let mut character = self.importer.import(&document, &buffers, settings)?;
        if !character.used_materials.is_empty() {
            let rules = &self.importer.buffer_rules;
            let copy = materials_for_bevy(&document, &buffers, rules, context).await?;
            let materials = load_materials(copy, &character.used_materials, context).await?;
            character.data.materials = materials;
        }
        Ok(CharacterAsset(Arc::new(character.data)))
    }
}

/// Hands Bevy's loader the `copy` of the file that has only its materials and textures, and makes the
/// used materials labelled assets of the character.
async fn load_materials(
    copy: Vec<u8>,
    used_materials: &BTreeSet<Option<usize>>,
    context: &mut LoadContext<'_>,
) -> Result<BTreeMap<Option<usize>, FileMaterial>, Box<LoadDirectError>> {
    let alias = alias_path(context.path());
    let mut reader = VecReader::new(copy);
    let gltf = context
        .load_builder()
        .with_settings(|settings: &mut GltfLoaderSettings| settings.load_animations = false)
        .load_value_from_reader::<Gltf>(alias, &mut reader)
        .await?;

    let mut materials = BTreeMap::new();
    for &index in used_materials {
        let label = material_label(index, false);
        let from_file = match index {
            Some(_) => gltf.get_labeled(label.clone()),
            None => None,
        };
        let material = from_file
            .and_then(|asset| asset.get::<StandardMaterial>())
            .cloned()
            .unwrap_or_else(gltf_default_material);
        let handle = context.add_labeled_asset(format!("Throng/{label}"), material);
        materials.insert(
            index,
            FileMaterial {
                handle,
                may_be_inverted: false,
            },
        );
    }
    // The materials refer to textures that are labelled assets of this `Gltf`.
    context.add_loaded_labeled_asset("Throng/Textures", gltf);
    Ok(materials)
}

/// The path that the copy of the file is loaded under. Under the file's own path, its labels would
/// clash with those of a plain `Gltf` load, and at a hot reload the file would depend on itself.
fn alias_path(file: &AssetPath) -> AssetPath<'static> {
    let mut alias = file.path().as_os_str().to_owned();
    alias.push(".throng");
    AssetPath::from_path_buf(alias.into()).with_source(file.source().clone_owned())
}

/// The specification's default material. Bevy's loader makes it only for a file with meshes, which
/// the copy does not have.
fn gltf_default_material() -> StandardMaterial {
    StandardMaterial {
        metallic: 1.0,
        perceptual_roughness: 1.0,
        ..default()
    }
}
