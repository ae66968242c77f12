//! A character's record of the mesh entities that it is drawn with.

use std::sync::Arc;

use bevy::ecs::entity::Entities;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use smallvec::SmallVec;
use throng_core::Rig;

use super::cache::MeshSet;
use super::material::AnyMaterial;
use super::merged::MergedMesh;
use super::part::MeshSlots;
use super::skin_allocator::{SkinAllocation, SkinAllocator};
use super::tint::TintSource;
use crate::character::Character;
use crate::weak_key::WeakKey;

/// On every character. Removing or replacing it despawns the entities and frees their slots.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore, on_discard = release)]
pub(super) struct MeshEntities {
    /// Empty while the character is not drawn.
    pub(super) list: SmallVec<[MeshEntity; 1]>,
    /// The sets that its meshes come from. Holding them keeps them in the cache.
    pub(super) sets: SmallVec<[Arc<MeshSet>; 1]>,
    pub(super) allocation: SkinAllocation,
    /// The skeleton that the allocation was made for.
    pub(super) rig: Option<WeakKey<Rig>>,
    /// How far its props and garments reach from their bones, in the model's units.
    pub(super) socket_radius: f32,
    /// The parts that its `Tint` named when it was last planned.
    pub(super) tinted_parts: Vec<String>,
    /// Whether its last plan was handed on to be drawn instanced.
    pub(super) is_instanced: bool,
}

pub(super) struct MeshEntity {
    pub(super) entity: Entity,
    /// A copy of the entity's component.
    pub(super) slots: MeshSlots,
    pub(super) mesh: Arc<MergedMesh>,
    pub(super) material: AnyMaterial,
    pub(super) tint: TintSource,
    /// The `Prop` entity that it draws, or `None` for a part of the character itself.
    pub(super) prop: Option<Entity>,
}

impl MeshEntities {
    pub(super) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.list.iter().map(|mesh| mesh.entity)
    }

    /// Queues the despawning of every entity, and forgets them.
    pub(super) fn despawn_all(&mut self, commands: &mut Commands) {
        self.sets.clear();
        for mesh in self.list.drain(..) {
            commands.entity(mesh.entity).try_despawn();
        }
    }
}

fn release(mut world: DeferredWorld, context: HookContext) {
    let Some(mut component) = world.get_mut::<MeshEntities>(context.entity) else {
        return;
    };
    let mut meshes = std::mem::take(&mut *component);
    if let Some(mut allocator) = world.get_resource_mut::<SkinAllocator>() {
        allocator.free(&mut meshes.allocation);
    }
    meshes.despawn_all(&mut world.commands());
}

/// Bevy would go on drawing a disabled character's children, from a palette that nothing writes. So
/// they are despawned, and spawned again when it is enabled.
pub(super) fn despawn_when_disabled(
    disabled: On<Add, Disabled>,
    characters: Query<(), (With<Character>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    if characters.contains(disabled.entity) {
        commands
            .entity(disabled.entity)
            .try_insert(MeshEntities::default());
    }
}

/// A saved character lists its mesh entities among its children, even if the scene left them out.
/// This takes the ones that do not exist off the list of a character that has just been loaded.
pub(super) fn forget_unsaved_children(
    mut new_characters: Query<&mut Children, Added<MeshEntities>>,
    entities: &Entities,
) {
    for mut children in &mut new_characters {
        let children = children.collection_mut_risky();
        children.retain(|&child| entities.contains_spawned(child));
    }
}
