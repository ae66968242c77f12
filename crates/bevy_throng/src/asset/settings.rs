//! The settings that a file is loaded with. They can be saved in a `.meta` file.

use serde::{Deserialize, Serialize};
use throng_gltf::SceneChoice;

/// How a file becomes a [`CharacterAsset`](crate::CharacterAsset).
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

impl CharacterLoaderSettings {
    /// [`Self::detail_errors`] in increasing order, and without meaningless ones.
    pub(crate) fn usable_detail_errors(&self) -> Vec<f32> {
        let mut errors = self.detail_errors.clone();
        errors.retain(|error| error.is_finite() && *error > 0.0);
        errors.sort_by(f32::total_cmp);
        errors
    }
}
