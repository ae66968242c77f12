//! Where a bone is now.

use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::{AnimationError, BoneRef};

use crate::animator::Animator;
use crate::character::Character;

/// Gives the world transform of any bone of any character, with no wait for the GPU.
///
/// Only that bone's chain is evaluated, on the CPU, from the [`Animator`] and the `Transform`s as
/// they are now. So it works off screen and with no renderer, and it includes steering.
///
/// It reads `Animator`, and the `Transform` of characters and of entities with children. To write
/// those in the same system use a `ParamSet`, or [`Animator::bone`].
#[derive(SystemParam)]
pub struct Bones<'w, 's> {
    animators: Query<'w, 's, &'static Animator, With<Character>>,
    transforms: Query<
        'w,
        's,
        (&'static Transform, Option<&'static ChildOf>),
        Or<(With<Character>, With<Children>)>,
    >,
}

/// Why a bone's transform cannot be given.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BoneError {
    /// The entity is gone, or has no [`Character`].
    #[error("{0} is not a character.")]
    NotACharacter(Entity),
    /// [`CharacterReady`](crate::CharacterReady) has yet to be triggered.
    #[error("The character's model has not loaded yet.")]
    NotLoaded,
    /// The model has no such bone.
    #[error(transparent)]
    Unknown(#[from] AnimationError),
}

impl Bones<'_, '_> {
    /// The bone's transform in the world.
    pub fn get(
        &self,
        character: Entity,
        bone: impl Into<BoneRef>,
    ) -> Result<GlobalTransform, BoneError> {
        let animator = self
            .animators
            .get(character)
            .map_err(|_| BoneError::NotACharacter(character))?;
        animator.bone(bone, &self.world_from(character).into())
    }

    /// An entity's place in the world, from `Transform`s that may not have been propagated yet.
    pub(crate) fn world_from(&self, entity: Entity) -> Affine3A {
        let chain = std::iter::successors(self.transforms.get(entity).ok(), |(_, parent)| {
            self.transforms.get((*parent)?.parent()).ok()
        });
        let mut locals = chain.map(|(transform, _)| transform.compute_affine());
        let own = locals.next().unwrap_or_default();
        locals.fold(own, |below, above| above * below)
    }
}

impl Animator {
    /// A bone's transform in the world, for a character that stands at `character`.
    pub fn bone(
        &self,
        bone: impl Into<BoneRef>,
        character: &GlobalTransform,
    ) -> Result<GlobalTransform, BoneError> {
        let program = self
            .program(character.affine())
            .ok_or(BoneError::NotLoaded)?;
        Ok(program
            .world_from_joint(program.model().bone_id(bone)?.index())
            .into())
    }

    /// Like [`Self::bone`], as the clips alone put it. This is where an IK target starts from: a
    /// foot's place before the last frame's target moved it.
    pub fn unsteered_bone(
        &self,
        bone: impl Into<BoneRef>,
        character: &GlobalTransform,
    ) -> Result<GlobalTransform, BoneError> {
        let program = self
            .program(character.affine())
            .ok_or(BoneError::NotLoaded)?
            .unsteered();
        Ok(program
            .world_from_joint(program.model().bone_id(bone)?.index())
            .into())
    }
}
