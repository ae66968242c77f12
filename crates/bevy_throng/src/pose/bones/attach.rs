//! The components that fix an entity to a bone.

use bevy::ecs::entity::EntityGeneration;
use bevy::prelude::*;
use throng_core::BoneRef;

use crate::reflected;

/// Stands for `Entity::PLACEHOLDER`. Bevy takes that for an entity that is about to be spawned, and
/// panics when it is not. With another generation, Bevy sees at once that there is no such entity.
const NO_CHARACTER: Entity = Entity::from_index_and_generation(
    Entity::PLACEHOLDER.index(),
    EntityGeneration::FIRST.after_versions(1),
);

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
    ///
    /// If `character` does not exist, as `Entity::PLACEHOLDER` does not, Bevy logs a warning and
    /// removes this component.
    pub fn new(character: Entity, bone: impl Into<BoneRef>) -> Self {
        let character = if character == Entity::PLACEHOLDER {
            NO_CHARACTER
        } else {
            character
        };
        Self {
            character,
            bone: reflected::BoneRef(bone.into()),
        }
    }

    /// The character.
    pub fn character(&self) -> Entity {
        if self.character == NO_CHARACTER {
            Entity::PLACEHOLDER
        } else {
            self.character
        }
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
