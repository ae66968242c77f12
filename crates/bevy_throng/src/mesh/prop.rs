//! The component that draws a rigid mesh on a bone, such as a sword in a hand.
//!
//! A prop is drawn as a skinned mesh with a single joint. That joint's matrix is called a socket,
//! and is written with the character's palette.

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use super::material::AnyMaterial;
use crate::asset::CharacterAsset;
use crate::pose::UsesSocket;

/// A rigid mesh for an entity that is [`AttachedTo`](crate::AttachedTo) a bone.
///
/// It is drawn as one more part of the character, so it moves on the GPU in the same frame, with
/// its own material, shadow and motion vectors. The entity's own `Transform` is not used.
/// `Visibility::Hidden`, [`HiddenParts`](crate::HiddenParts) and
/// [`CharacterMaterial`](crate::CharacterMaterial) on the entity apply to the prop.
#[derive(Component, Clone, Debug, Reflect)]
#[reflect(Component, Clone, Debug)]
#[require(UsesSocket)]
#[component(on_remove = stop_using_socket)]
#[type_path = "bevy_throng"]
pub struct Prop(pub(super) PropSource);

#[derive(Clone, Debug, Reflect)]
pub(super) enum PropSource {
    Mesh(Handle<Mesh>, AnyMaterial),
    Gltf(Handle<CharacterAsset>),
}

impl Prop {
    /// A mesh, which must be kept in the main world, as meshes are by default.
    pub fn mesh<M: Material>(mesh: Handle<Mesh>, material: Handle<M>) -> Self {
        Self(PropSource::Mesh(mesh, AnyMaterial::new(material)))
    }

    /// All the meshes of a glTF file, in their rest pose.
    pub fn gltf(file: Handle<CharacterAsset>) -> Self {
        Self(PropSource::Gltf(file))
    }
}

/// An attached entity that is no longer a prop follows its bone by its `Transform`.
fn stop_using_socket(mut world: DeferredWorld, context: HookContext) {
    world
        .commands()
        .entity(context.entity)
        .try_remove::<UsesSocket>();
}
