//! Notices when something that decides a character's mesh entities has changed, and lists the
//! character for `update` to deal with.

use bevy::camera::visibility::{RenderLayers, VisibilityRange};
use bevy::ecs::entity::EntityIndexSet;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::cache::MeshCache;
use super::entities::MeshEntities;
use super::instancing::{Instanced, Instancing};
use super::overrides::{CharacterMaterial, HiddenParts};
use super::part::CharacterPart;
use super::prop::Prop;
use super::skin_allocator::SkinAllocator;
use super::tint::Tint;
use crate::asset::CharacterAsset;
use crate::character::LoadedModel;
use crate::pose::{AttachedTo, Attachments, BoneOffset};

/// Characters whose mesh entities may be out of date. Any other entity in it is ignored.
#[derive(Resource, Default)]
pub(crate) struct OutdatedCharacters(EntityIndexSet);

impl OutdatedCharacters {
    pub(crate) fn mark(&mut self, character: Entity) {
        self.0.insert(character);
    }

    /// Empties the list, and returns its characters in the order in which they were marked.
    pub(super) fn take(&mut self) -> EntityIndexSet {
        std::mem::take(&mut self.0)
    }
}

type OverridesChanged = Or<(Changed<HiddenParts>, Changed<CharacterMaterial>)>;
type CharacterChanged = Or<(Changed<LoadedModel>, Changed<Attachments>, OverridesChanged)>;
type PropChanged = Or<(
    Changed<Prop>,
    Changed<AttachedTo>,
    Changed<BoneOffset>,
    Changed<Visibility>,
    Changed<Tint>,
    OverridesChanged,
)>;

/// The entities that have lost a component which a character's meshes depend on.
#[derive(SystemParam)]
pub(super) struct Removals<'w, 's> {
    hidden_parts: RemovedComponents<'w, 's, HiddenParts>,
    materials: RemovedComponents<'w, 's, CharacterMaterial>,
    attachments: RemovedComponents<'w, 's, Attachments>,
    props: RemovedComponents<'w, 's, Prop>,
    offsets: RemovedComponents<'w, 's, BoneOffset>,
    instanced: RemovedComponents<'w, 's, Instanced>,
}

impl Removals<'_, '_> {
    fn read(&mut self) -> impl Iterator<Item = Entity> {
        self.hidden_parts
            .read()
            .chain(self.materials.read())
            .chain(self.attachments.read())
            .chain(self.props.read())
            .chain(self.offsets.read())
            .chain(self.instanced.read())
    }
}

/// Marks the characters whose own components, or whose props' components, have changed.
pub(super) fn mark_changed_characters(
    mut outdated: ResMut<OutdatedCharacters>,
    changed_characters: Query<Entity, (With<MeshEntities>, CharacterChanged)>,
    changed_props: Query<&AttachedTo, (With<Prop>, PropChanged)>,
    attached: Query<&AttachedTo>,
    mut removals: Removals,
) {
    for character in &changed_characters {
        outdated.mark(character);
    }
    for attached_to in &changed_props {
        outdated.mark(attached_to.character());
    }
    // The entity may be a character, a prop, or both.
    for entity in removals.read() {
        outdated.mark(entity);
        if let Ok(attached_to) = attached.get(entity) {
            outdated.mark(attached_to.character());
        }
    }
}

/// A part with a tint of its own needs a mesh of its own. Other changes of a tint need no new plan.
pub(super) fn mark_characters_with_other_tinted_parts(
    mut outdated: ResMut<OutdatedCharacters>,
    changed: Query<(Entity, &MeshEntities, &Tint), Changed<Tint>>,
    characters: Query<&MeshEntities>,
    props: Query<&AttachedTo, With<Prop>>,
    mut removed: RemovedComponents<Tint>,
) {
    for (character, meshes, tint) in &changed {
        if !tint.part_names().eq(&meshes.tinted_parts) {
            outdated.mark(character);
        }
    }
    for entity in removed.read() {
        if characters
            .get(entity)
            .is_ok_and(|meshes| !meshes.tinted_parts.is_empty())
        {
            outdated.mark(entity);
        }
        if let Ok(attached_to) = props.get(entity) {
            outdated.mark(attached_to.character());
        }
    }
}

pub(super) fn mark_newly_instanced(
    added: On<Add, Instanced>,
    mut outdated: ResMut<OutdatedCharacters>,
) {
    outdated.mark(added.entity);
}

/// An instanced character's outfit holds its `RenderLayers` and `VisibilityRange`, so a change to
/// those needs a new plan. Any other character just has them forwarded to its mesh entities.
pub(super) fn mark_changed_instanced_characters(
    mut outdated: ResMut<OutdatedCharacters>,
    instanced: Query<Entity, With<Instanced>>,
    changed: Query<
        Entity,
        (
            With<Instanced>,
            Or<(Changed<RenderLayers>, Changed<VisibilityRange>)>,
        ),
    >,
    mut removed_layers: RemovedComponents<RenderLayers>,
    mut removed_ranges: RemovedComponents<VisibilityRange>,
    instancing: Res<Instancing>,
) {
    let removed = removed_layers.read().chain(removed_ranges.read());
    for character in changed.iter().chain(instanced.iter_many(removed)) {
        outdated.mark(character);
    }
    if instancing.is_changed() {
        for character in &instanced {
            outdated.mark(character);
        }
    }
}

/// Marks every character that has a prop when an asset that a prop may be made from has changed.
pub(super) fn mark_characters_with_changed_props(
    mut outdated: ResMut<OutdatedCharacters>,
    mut cache: ResMut<MeshCache>,
    props: Query<&AttachedTo, With<Prop>>,
    mut file_events: MessageReader<AssetEvent<CharacterAsset>>,
    mut mesh_events: MessageReader<AssetEvent<Mesh>>,
) {
    let mut is_any_prop_changed = false;
    for event in file_events.read() {
        is_any_prop_changed |= matches!(event, AssetEvent::Modified { .. });
    }
    for event in mesh_events.read() {
        if let AssetEvent::Modified { id } | AssetEvent::Unused { id } = event {
            let was_prop = cache.forget_prop_mesh(*id);
            is_any_prop_changed |= was_prop;
        }
    }
    if is_any_prop_changed {
        cache.prop_change_count = cache.prop_change_count.wrapping_add(1);
        for attached_to in &props {
            outdated.mark(attached_to.character());
        }
    }
}

/// Bevy's own skinned meshes come first. When more of them leave less room, this marks the
/// characters that no longer fit, which are then moved or hidden.
pub(super) fn mark_characters_without_room(
    mut outdated: ResMut<OutdatedCharacters>,
    allocator: Res<SkinAllocator>,
    characters: Query<(Entity, &MeshEntities)>,
) {
    let mut excess_mesh_count = allocator.excess_mesh_count();
    if excess_mesh_count == 0 && !allocator.is_past_capacity(allocator.slot_end()) {
        return;
    }
    for (character, meshes) in &characters {
        let allocation = &meshes.allocation;
        let slot_end = allocation.palette.end.max(allocation.sockets.end);
        let has_excess_meshes = excess_mesh_count > 0 && !meshes.list.is_empty();
        if has_excess_meshes || allocator.is_past_capacity(slot_end) {
            excess_mesh_count = excess_mesh_count.saturating_sub(meshes.list.len());
            outdated.mark(character);
        }
    }
}

/// A game may despawn a mesh entity along with the character's other children. It is then replaced.
pub(super) fn mark_owner_of_despawned_mesh(
    despawned: On<Despawn, CharacterPart>,
    parts: Query<&CharacterPart>,
    characters: Query<&MeshEntities>,
    mut outdated: ResMut<OutdatedCharacters>,
) {
    let Ok(part) = parts.get(despawned.entity) else {
        return;
    };
    let Ok(meshes) = characters.get(part.character) else {
        return;
    };
    // One that the plugin itself despawns has already been taken off the list.
    if meshes.entities().any(|entity| entity == despawned.entity) {
        outdated.mark(part.character);
    }
}
