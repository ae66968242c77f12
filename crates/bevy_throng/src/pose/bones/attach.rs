//! The components that fix an entity to a bone.

use bevy::prelude::*;
use throng_core::BoneRef;

use crate::reflected;

/// Fixes this entity to a bone of a character. It is despawned with the character, and hidden
/// while that is hidden or disabled, unless it is `Visibility::Visible`.
///
/// With a [`Prop`](crate::Prop), the prop is drawn there. Any other entity, such as a light, a collider or a
/// camera, has its `Transform` set on every frame, before transforms propagate.
#[derive(Component, Clone, Debug, Reflect)]
#[reflect(Component, Clone, Debug)]
#[relationship(relationship_target = Attachments)]
#[require(Transform)]
#[type_path = "bevy_throng"]
pub struct AttachedTo {
    #[relationship]
    #[entities]
    character: Entity,
    bone: reflected::BoneRef,
}

impl AttachedTo {
    /// Fixes the entity to `bone` of `character`.
    pub fn new(character: Entity, bone: impl Into<BoneRef>) -> Self {
        Self {
            character,
            bone: reflected::BoneRef(bone.into()),
        }
    }

    /// The character.
    pub fn character(&self) -> Entity {
        self.character
    }

    /// The bone.
    pub fn bone(&self) -> &BoneRef {
        &self.bone.0
    }
}

/// The entities that are [`AttachedTo`] a character. Bevy keeps it up to date.
#[derive(Component, Debug, Default, Reflect)]
#[reflect(Component, Debug, Default)]
#[relationship_target(relationship = AttachedTo, linked_spawn)]
#[type_path = "bevy_throng"]
pub struct Attachments(Vec<Entity>);

/// Where an entity that is [`AttachedTo`] a bone sits, in the bone's space.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_throng"]
pub struct BoneOffset(pub Transform);

/// On an attached entity whose matrix is written with its character's palette, as a prop's is.
/// Such an entity's own `Transform` and visibility are left alone.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct UsesSocket;
