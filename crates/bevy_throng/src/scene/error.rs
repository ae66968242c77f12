//! Why the plugin leaves a scene for Bevy to animate, and the warning that says so.

use std::sync::Arc;

use bevy::asset::AssetLoadError;

use crate::log_once::LogOnce;
use crate::playback::player::PlayerError;

/// Each text completes the warning in [`Self::warn`], where "it" is the scene.
#[derive(Debug, thiserror::Error)]
pub(super) enum SceneError {
    #[error("its entity has no `WorldAssetRoot` that was loaded from a glTF file")]
    NotFromGltf,
    #[error("it cannot be loaded ({0})")]
    Load(Arc<AssetLoadError>),
    #[error(
        "the mesh of {node_name:?} has a material that is not a `StandardMaterial`. Put a `CharacterMaterial` beside `ThrongScene` instead"
    )]
    UnsupportedMaterial { node_name: String },
    #[error("its meshes differ in `{component}`")]
    MeshesDiffer { component: &'static str },
    #[error("it has no node {node_name:?} to keep")]
    UnknownKeptNode { node_name: String },
    #[error("its node {node_name:?} has another `AnimationTargetId` than the file gives it")]
    ChangedTargetId { node_name: String },
    #[error("it has several players, and one of them is outside the scene")]
    ExtraPlayerOutside,
    #[error("its node {node_name:?} has been moved to another parent")]
    MovedNode { node_name: String },
    #[error(
        "the meshes of its part {part_name:?} are not all hidden, or have not all been given the same material"
    )]
    PartsDiffer { part_name: String },
    #[error("the `Transform` of the entity at its top has been changed. Move its root instead")]
    MovedTop,
    /// Unlike the others, this is found while the scene is taken over, and may be at any time.
    #[error(transparent)]
    Player(PlayerError),
}

impl SceneError {
    pub(super) fn warn(&self, file_name: &str, log: &LogOnce) {
        log.warn(format_args!(
            "A scene of {file_name} stays with Bevy's player, because {self}."
        ));
    }
}
