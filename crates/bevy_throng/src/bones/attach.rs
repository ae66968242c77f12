//! Things that are fixed to a bone.

use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_core::{BoneRef, Trs};

use super::query::{BoneError, Bones};
use crate::asset::CharacterAsset;
use crate::events::Herald;
use crate::parts::AnyMaterial;
use crate::reflected;

/// Fixes this entity to a bone of a character. It is despawned with the character, and hidden
/// while that is hidden or disabled, unless it is `Visibility::Visible`.
///
/// With a [`Prop`], the prop is drawn there. Any other entity, such as a light, a collider or a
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

/// A rigid mesh for an entity that is [`AttachedTo`] a bone.
///
/// It is drawn as one more part of the character, so it moves on the GPU in the same frame, with
/// its own material, shadow and motion vectors. The entity's own `Transform` is not used.
/// `Visibility::Hidden`, [`HiddenParts`](crate::HiddenParts) and
/// [`CharacterMaterial`](crate::CharacterMaterial) on the entity apply to the prop.
#[derive(Component, Clone, Debug, Reflect)]
#[reflect(Component, Clone, Debug)]
#[type_path = "bevy_throng"]
pub struct Prop(pub(crate) PropSource);

#[derive(Clone, Debug, Reflect)]
pub(crate) enum PropSource {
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

/// A rider on a horse on a raft. Deeper chains, and cycles, lag by a frame.
const DEEPEST_CHAIN: usize = 8;

pub(crate) fn to_transform(local: Trs) -> Transform {
    Transform {
        translation: local.translation.into(),
        rotation: local.rotation,
        scale: local.scale.into(),
    }
}

pub(crate) fn follow(
    followers: Query<(Entity, &AttachedTo, Option<&BoneOffset>, Option<&ChildOf>), Without<Prop>>,
    ancestry: Query<(Option<&AttachedTo>, Option<&ChildOf>)>,
    mut transforms: ParamSet<(Bones, Query<&mut Transform>)>,
    mut herald: Herald,
    mut results: Local<Parallel<Vec<(Entity, Entity, Result<Transform, BoneError>)>>>,
    mut refused: Local<EntityHashSet>,
) {
    refused.retain(|&entity| followers.contains(entity));
    // How many attachments lie between a character and the world. Those must move first.
    let depth_of = |character: Entity| {
        let links = std::iter::successors(ancestry.get(character).ok(), |(attached, parent)| {
            ancestry
                .get(
                    attached
                        .map(AttachedTo::character)
                        .or(parent.map(ChildOf::parent))?,
                )
                .ok()
        });
        links
            .take(256)
            .filter(|(attached, _)| attached.is_some())
            .take(DEEPEST_CHAIN)
            .count()
    };
    let mut left = followers.iter().len();
    for depth in (0..=DEEPEST_CHAIN).take_while(|_| !followers.is_empty()) {
        let bones = transforms.p0();
        followers
            .par_iter()
            .for_each(|(entity, attached, offset, parent)| {
                if depth_of(attached.character) == depth {
                    let local = bones.get(attached.character, attached.bone()).map(|bone| {
                        let world = bone.affine()
                            * offset
                                .map(|offset| offset.0)
                                .unwrap_or_default()
                                .compute_affine();
                        to_transform(Trs::from_affine(parent.map_or(world, |parent| {
                            bones.world_from(parent.parent()).inverse() * world
                        })))
                    });
                    results
                        .borrow_local_mut()
                        .push((entity, attached.character, local));
                }
            });
        let mut transforms = transforms.p1();
        for (entity, character, local) in results.iter_mut().flat_map(|results| results.drain(..)) {
            left -= 1;
            match (local, transforms.get_mut(entity)) {
                (Ok(local), Ok(mut transform)) if local.is_finite() => {
                    _ = transform.set_if_neq(local)
                }
                (Err(BoneError::Unknown(error)), _) if refused.insert(entity) => {
                    herald.refuse(character, error)
                }
                _ => {}
            }
        }
        if left == 0 {
            break;
        }
    }
}
