//! The components on each mesh entity of a character.

use std::ops::Range;
use std::sync::Arc;

use bevy::ecs::entity_disabling::Disabled;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;

use super::merged::MergedMesh;
use super::tint::PackedTint;

/// On each mesh entity that a character is drawn with. It leads from a picked mesh to its character.
///
/// Parts that share a material are drawn as one mesh, so one entity may stand for several.
#[derive(Component, Clone, Debug, Reflect)]
#[reflect(Component, Debug, from_reflect = false)]
#[component(clone_behavior = Ignore)]
#[require(Generated)]
#[type_path = "bevy_throng"]
pub struct CharacterPart {
    pub(super) character: Entity,
    #[reflect(ignore)]
    pub(super) mesh: Arc<MergedMesh>,
    pub(super) prop: Option<Entity>,
}

impl CharacterPart {
    /// The character.
    pub fn character(&self) -> Entity {
        self.character
    }

    /// The names of the parts that this entity draws.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.mesh.part_names()
    }

    /// The [`Prop`](crate::Prop) that this entity draws, if it is not a part of the body.
    pub fn prop(&self) -> Option<Entity> {
        self.prop
    }
}

/// What the renderer needs to know of a mesh entity on every frame, kept small for that pass.
#[derive(Component, Clone, PartialEq)]
#[component(clone_behavior = Ignore)]
pub(super) struct MeshSlots {
    /// The slots of the palette buffer that its joint indices refer to.
    pub(super) slots: Range<u32>,
    pub(super) has_morphs: bool,
    pub(super) tint: PackedTint,
}

/// On the entities that stand for instanced characters. Unlike their public marker, it is neither
/// saved nor cloned.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
#[require(Generated)]
pub(crate) struct Proxy;

/// A query filter for stock skins: the skinned meshes that Bevy animates itself, through joint
/// entities. Disabled ones count, because Bevy keeps their place in its skin buffer.
pub(crate) type IsStockSkin = (
    With<SkinnedMesh>,
    Without<CharacterPart>,
    Without<Proxy>,
    Allow<Disabled>,
);

/// Marks an entity as made by the plugin. Unlike [`CharacterPart`], it is saved in scenes and cloned.
#[derive(Component, Clone, Default, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_throng"]
pub(super) struct Generated;

/// A character that was cloned or loaded from a scene makes its own mesh entities, so the copies
/// that came with it are despawned.
pub(super) fn despawn_duplicates(
    copies: Query<Entity, (With<Generated>, Without<CharacterPart>, Without<Proxy>)>,
    mut commands: Commands,
) {
    for copy in &copies {
        commands.entity(copy).try_despawn();
    }
}
