//! Loads a .glb or .gltf as a [`CharacterAsset`].

use std::collections::BTreeSet;
use std::sync::Arc;

use bevy::asset::io::{Reader, VecReader};
use bevy::asset::{AssetLoader, AssetPath, LoadContext, LoadDirectError};
use bevy::gltf::{Gltf, GltfLoaderSettings};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use throng_gltf::{Cause, Document, ImportError, ImportOptions, SceneChoice};
use throng_mesh::Wardrobe;

use super::{Body, CharacterAsset, Environment};

/// How a file becomes a [`CharacterAsset`].
///
/// ```no_run
/// # use bevy::prelude::*;
/// # use bevy_throng::{CharacterAsset, CharacterLoaderSettings};
/// # fn load(assets: Res<AssetServer>) -> Handle<CharacterAsset> {
/// assets
///     .load_builder()
///     .with_settings(|settings: &mut CharacterLoaderSettings| settings.error_bound = 0.0)
///     .load("Knight.glb")
/// # }
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CharacterLoaderSettings {
    /// The most that compressing a clip may move a joint or vertex, as a fraction of the model's
    /// size. Zero keeps every key at full precision.
    pub error_bound: f32,
    /// The scene that is the character.
    pub scene: SceneChoice,
    /// The error of each mesh detail level, as increasing fractions of the model's size. Empty
    /// makes no levels.
    pub detail_errors: Vec<f32>,
    /// Turns the model round, so that glTF's forward, +Z, becomes Bevy's, -Z. `None` follows
    /// `GltfPlugin::convert_coordinates.rotate_scene_entity`.
    pub face_negative_z: Option<bool>,
}

impl Default for CharacterLoaderSettings {
    fn default() -> Self {
        Self {
            error_bound: throng_core::DEFAULT_ERROR_BOUND,
            scene: SceneChoice::Default,
            detail_errors: throng_mesh::DEFAULT_DETAIL_ERRORS.to_vec(),
            face_negative_z: None,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum LoadError {
    #[error(transparent)]
    Import(#[from] ImportError),
    #[error("its materials cannot be loaded: {0}")]
    Materials(#[from] Box<LoadDirectError>),
}

/// It has no extensions, or it would take loads that were meant for Bevy's own loader.
#[derive(TypePath)]
#[type_path = "bevy_throng"]
pub(super) struct CharacterLoader(pub(super) Environment);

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
        reader
            .read_to_end(&mut bytes)
            .await
            .map_err(|error| ImportError::new(path.to_string(), Cause::Unreadable(error)))?;
        let document = Document::parse(&path.to_string(), &bytes)?;
        let mut buffers = Vec::new();
        for name in document.external_buffers() {
            let read = context.read_asset_bytes(buffer_path(&path, &name)?).await;
            buffers.push(read.map_err(|error| unreadable_buffer(&path, &name, error))?);
        }
        let (mut body, materials) = import(&document, &buffers, settings, self.0)?;
        if !materials.is_empty() {
            body.materials = load_materials(&document, materials, context).await?;
        }
        Ok(CharacterAsset(Arc::new(body)))
    }
}

pub(super) fn buffer_path(file: &AssetPath, name: &str) -> Result<AssetPath<'static>, ImportError> {
    file.resolve_embed_str(name)
        .map_err(|error| unreadable_buffer(file, name, error))
}

pub(super) fn unreadable_buffer(file: &AssetPath, name: &str, error: impl ToString) -> ImportError {
    ImportError::new(
        file.to_string(),
        Cause::UnreadableBuffer(name.into(), error.to_string()),
    )
}

/// A body without its materials, and the materials that it needs.
pub(super) fn import(
    document: &Document,
    buffers: &[Vec<u8>],
    settings: &CharacterLoaderSettings,
    environment: Environment,
) -> Result<(Body, BTreeSet<Option<usize>>), ImportError> {
    let mut options = ImportOptions::default();
    options.error_bound = settings.error_bound;
    options.scene = settings.scene.clone();
    options.face_negative_z = settings
        .face_negative_z
        .unwrap_or(environment.face_negative_z);
    let imported = document.import(buffers, &options)?;
    for warning in &imported.warnings {
        warn!("{}: {warning}.", imported.model.name());
    }
    let drawn = imported
        .parts
        .iter()
        .flat_map(|part| &part.pieces)
        .filter(|_| environment.has_materials);
    let materials = drawn.map(|piece| piece.material).collect();
    let mut errors: Vec<_> = settings
        .detail_errors
        .iter()
        .copied()
        .filter(|error| environment.has_materials && error.is_finite() && *error > 0.0)
        .collect();
    errors.sort_by(f32::total_cmp);
    let body = Body {
        wardrobe: Wardrobe::new(
            imported.model.rig().clone(),
            &imported.parts,
            imported.geometries,
            &errors,
        ),
        model: imported.model,
        #[cfg(feature = "animation_player")]
        nodes: imported.nodes,
        #[cfg(feature = "animation_player")]
        target_ids: default(),
        materials: Vec::new(),
        error_bound: settings.error_bound,
    };
    Ok((body, materials))
}

/// The label that Bevy's loader gives a `StandardMaterial`.
pub(super) fn material_label(index: Option<usize>) -> String {
    let label = index.map_or(GltfAssetLabel::DefaultMaterial, |index| {
        GltfAssetLabel::Material {
            index,
            is_scale_inverted: false,
        }
    });
    format!("{label}/std")
}

/// Has Bevy's loader read the materials and textures, so that they are what it would make.
async fn load_materials(
    document: &Document<'_>,
    wanted: BTreeSet<Option<usize>>,
    context: &mut LoadContext<'_>,
) -> Result<Vec<(Option<usize>, Handle<StandardMaterial>)>, Box<LoadDirectError>> {
    // Under the file's own path, the labels would clash with a plain `Gltf` load of it, and a hot
    // reload would depend on itself.
    let mut alias = context.path().path().as_os_str().to_owned();
    alias.push(".throng");
    let alias =
        AssetPath::from_path_buf(alias.into()).with_source(context.path().source().clone_owned());
    let mut reader = VecReader::new(document.materials_only());
    let gltf = (context.load_builder())
        .with_settings(|settings: &mut GltfLoaderSettings| settings.load_animations = false)
        .load_value_from_reader::<Gltf>(alias, &mut reader)
        .await?;
    let materials = wanted.into_iter().map(|index| {
        let label = material_label(index);
        let own = index.and_then(|_| {
            gltf.get_labeled(label.clone())?
                .get::<StandardMaterial>()
                .cloned()
        });
        // The specification's default, which Bevy's loader makes only for a file with meshes.
        let material = own.unwrap_or_else(|| StandardMaterial {
            metallic: 1.0,
            perceptual_roughness: 1.0,
            ..default()
        });
        (
            index,
            context.add_labeled_asset(format!("Throng/{label}"), material),
        )
    });
    let materials = materials.collect();
    context.add_loaded_labeled_asset("Throng/Textures", gltf);
    Ok(materials)
}
