//! Reads every bone of a character at once, and writes bones back.

use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::{BoneId, BoneRef, Model, Playback, backend};

use super::query::{BoneError, Bones};
use crate::character::Animator;

/// Every bone of one character at one moment, from [`Bones::pose`] or [`Animator::pose`].
///
/// *Model space* is the character entity's own: the world without its transform.
#[derive(Clone, Debug)]
pub struct WholePose {
    /// It gives the bones their names and ids.
    skeleton: Arc<Model>,
    world_from_character: Affine3A,
    character_from_bone: Vec<Affine3A>,
}

impl WholePose {
    /// One bone's transform in the world.
    pub fn world(&self, bone: impl Into<BoneRef>) -> Result<GlobalTransform, BoneError> {
        let in_model_space = self.model(bone)?.affine();
        Ok((self.world_from_character * in_model_space).into())
    }

    /// One bone's transform in model space.
    pub fn model(&self, bone: impl Into<BoneRef>) -> Result<GlobalTransform, BoneError> {
        let joint = self.skeleton.bone_id(bone)?.index();
        Ok(self.character_from_bone[joint].into())
    }

    /// Every bone and its transform in the world, each after its parent. [`Animator::write_pose`]
    /// takes the same.
    pub fn iter_world(&self) -> impl ExactSizeIterator<Item = (BoneId, GlobalTransform)> {
        let world_from_character = GlobalTransform::from(self.world_from_character);
        self.iter_model()
            .map(move |(bone, in_model_space)| (bone, world_from_character * in_model_space))
    }

    /// The same in model space.
    pub fn iter_model(&self) -> impl ExactSizeIterator<Item = (BoneId, GlobalTransform)> {
        let matrices = self.character_from_bone.iter().enumerate();
        matrices.map(|(joint, &matrix)| (backend::bone_at(&self.skeleton, joint), matrix.into()))
    }
}

impl Bones<'_, '_> {
    /// Every bone of a character. That takes about as long as two or three calls of [`Self::get`].
    pub fn pose(&self, character: Entity) -> Result<WholePose, BoneError> {
        let animator = self.animator(character)?;
        animator.pose(&self.world_from_entity(character).into())
    }
}

impl Animator {
    /// Every bone, for a character that stands at `character`.
    pub fn pose(&self, character: &GlobalTransform) -> Result<WholePose, BoneError> {
        let world_from_character = character.affine();
        let matrices = backend::character_from_joints(self, world_from_character);
        let (model, character_from_bone) =
            self.model().zip(matrices).ok_or(BoneError::NotLoaded)?;
        Ok(WholePose {
            skeleton: model.clone(),
            world_from_character,
            character_from_bone,
        })
    }

    /// [`Playback::write_pose`], for any of Bevy's kinds of transform. [`Playback::release_pose`]
    /// fades back to the clips.
    pub fn write_pose<B: Into<BoneRef>, T: Into<GlobalTransform>>(
        &mut self,
        bones: impl IntoIterator<Item = (B, T)>,
        weight: f32,
    ) -> &mut Self {
        Playback::write_pose(self, bones.into_iter().map(with_matrix), weight);
        self
    }

    /// The same for [`Playback::write_limbs`].
    pub fn write_limbs<B: Into<BoneRef>, T: Into<GlobalTransform>>(
        &mut self,
        bones: impl IntoIterator<Item = (B, T)>,
        weight: f32,
    ) -> &mut Self {
        Playback::write_limbs(self, bones.into_iter().map(with_matrix), weight);
        self
    }
}

fn with_matrix<B>((bone, transform): (B, impl Into<GlobalTransform>)) -> (B, Affine3A) {
    (bone, transform.into().affine())
}
