//! The components with which a game hands a glTF scene to the plugin, and keeps some of its joints.

use bevy::prelude::*;

/// Put this beside the `WorldAssetRoot` of a glTF scene to have the plugin animate and draw it.
///
/// The scene's `AnimationPlayer` stays where it is and is used as before. This entity becomes a
/// [`Character`](crate::Character), so bone queries, attachments and steering work on it. Joints
/// and meshes are disabled and taken out of the hierarchy, except for the joints that the game
/// needs: those with children that it added, with [`KeepJoint`], or named in [`Self::keeping`].
///
/// Removing the component restores the scene. So does anything that the plugin cannot evaluate,
/// with one warning that says why.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_throng"]
pub struct ThrongScene {
    /// The names of the joints to keep.
    pub(super) kept: Vec<String>,
}

impl ThrongScene {
    /// Keeps the joints with these names in place, with a correct `GlobalTransform`.
    pub fn keeping<S: Into<String>>(names: impl IntoIterator<Item = S>) -> Self {
        Self {
            kept: names.into_iter().map(Into::into).collect(),
        }
    }
}

/// Put this on a joint of a [`ThrongScene`] to keep it in place, with a correct `GlobalTransform`.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Clone, Debug, Default)]
#[type_path = "bevy_throng"]
pub struct KeepJoint;
