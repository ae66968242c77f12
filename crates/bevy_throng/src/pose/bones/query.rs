//! Answers where one bone is now, by evaluating only that bone and its ancestors on the CPU.

use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::{AnimationError, BoneRef, Program};

use crate::character::{Animator, Character};

/// Gives the world transform of any bone of any character, with no wait for the GPU.
///
/// Only that bone's chain is evaluated, on the CPU, from the [`Animator`] and the `Transform`s as
/// they are now. So it works off screen and with no renderer, and it includes steering and a
/// written pose. It does not include spring bones.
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
        let animator = self.animator(character)?;
        let world_from_character = self.world_from_entity(character);
        animator.bone(bone, &world_from_character.into())
    }

    pub(super) fn animator(&self, character: Entity) -> Result<&Animator, BoneError> {
        let animator = self.animators.get(character);
        animator.map_err(|_| BoneError::NotACharacter(character))
    }

    /// An entity's place in the world. It is worked out from the `Transform`s of the entity and its
    /// ancestors, because `GlobalTransform` is a frame old until transforms propagate.
    pub(crate) fn world_from_entity(&self, entity: Entity) -> Affine3A {
        let Ok((transform, mut child_of)) = self.transforms.get(entity) else {
            return Affine3A::IDENTITY;
        };
        let mut world_from_entity = transform.compute_affine();
        while let Some(parent) = child_of.map(ChildOf::parent)
            && let Ok((parent_transform, parent_child_of)) = self.transforms.get(parent)
        {
            world_from_entity = parent_transform.compute_affine() * world_from_entity;
            child_of = parent_child_of;
        }
        world_from_entity
    }
}

impl Animator {
    /// A bone's transform in the world, for a character that stands at `character`.
    pub fn bone(
        &self,
        bone: impl Into<BoneRef>,
        character: &GlobalTransform,
    ) -> Result<GlobalTransform, BoneError> {
        let program = self.loaded_program(character)?;
        world_from_bone(&program, bone.into())
    }

    /// Like [`Self::bone`], as the clips alone put it. This is where an IK target starts from: a
    /// foot's place before the last frame's target moved it.
    pub fn unsteered_bone(
        &self,
        bone: impl Into<BoneRef>,
        character: &GlobalTransform,
    ) -> Result<GlobalTransform, BoneError> {
        let program = self.loaded_program(character)?;
        world_from_bone(&program.unsteered(), bone.into())
    }

    /// The program of a character that stands at `character`, or an error until its model loads.
    fn loaded_program(&self, character: &GlobalTransform) -> Result<Program<'_>, BoneError> {
        self.program(character.affine()).ok_or(BoneError::NotLoaded)
    }
}

fn world_from_bone(program: &Program, bone: BoneRef) -> Result<GlobalTransform, BoneError> {
    let joint = program.model().bone_id(bone)?.index();
    Ok(program.world_from_joint(joint).into())
}
