//! Notices when something that decides a character's meshes has changed.

use bevy::ecs::entity::EntityIndexSet;
use bevy::prelude::*;

use super::meshes::Draws;
use super::{CharacterMaterial, CharacterPart, HiddenParts, Outfit};
use crate::asset::CharacterAsset;
use crate::bones::{AttachedTo, Attachments, BoneOffset, Prop};
use crate::loading::Loaded;

/// Characters whose outfit may be out of date.
#[derive(Resource, Default)]
pub(crate) struct Wanted(EntityIndexSet);

impl Wanted {
    pub(super) fn add(&mut self, character: Entity) {
        self.0.insert(character);
    }

    pub(super) fn take(&mut self) -> EntityIndexSet {
        std::mem::take(&mut self.0)
    }
}

/// The game may despawn a part, along with the character's other children.
pub(super) fn replace_part(
    despawned: On<Despawn, CharacterPart>,
    parts: Query<&CharacterPart>,
    outfits: Query<&Outfit>,
    mut wanted: ResMut<Wanted>,
) {
    let is_worn = |&character: &Entity| {
        outfits.get(character).is_ok_and(|outfit| {
            outfit
                .worn
                .iter()
                .any(|worn| worn.entity == despawned.entity)
        })
    };
    wanted.0.extend(
        parts
            .get(despawned.entity)
            .ok()
            .map(CharacterPart::character)
            .filter(is_worn),
    );
}

type ChoicesChanged = Or<(Changed<HiddenParts>, Changed<CharacterMaterial>)>;

pub(super) fn notice_changes(
    mut wanted: ResMut<Wanted>,
    mut draws: ResMut<Draws>,
    characters: Query<
        Entity,
        (
            With<Outfit>,
            Or<(Changed<Loaded>, Changed<Attachments>, ChoicesChanged)>,
        ),
    >,
    changed_props: Query<
        &AttachedTo,
        (
            With<Prop>,
            Or<(
                Changed<Prop>,
                Changed<AttachedTo>,
                Changed<BoneOffset>,
                Changed<Visibility>,
                ChoicesChanged,
            )>,
        ),
    >,
    attached: Query<(&AttachedTo, Has<Prop>)>,
    mut removed: (
        RemovedComponents<HiddenParts>,
        RemovedComponents<CharacterMaterial>,
        RemovedComponents<Attachments>,
        RemovedComponents<Prop>,
        RemovedComponents<BoneOffset>,
    ),
    mut mesh_events: MessageReader<AssetEvent<Mesh>>,
    mut file_events: MessageReader<AssetEvent<CharacterAsset>>,
) {
    wanted.0.extend(
        characters
            .iter()
            .chain(changed_props.iter().map(AttachedTo::character)),
    );
    for entity in removed
        .0
        .read()
        .chain(removed.1.read())
        .chain(removed.2.read())
        .chain(removed.3.read())
        .chain(removed.4.read())
    {
        wanted.add(entity);
        wanted.0.extend(
            attached
                .get(entity)
                .map(|(attached, _)| attached.character()),
        );
    }
    let mut props_changed = file_events
        .read()
        .filter(|event| matches!(event, AssetEvent::Modified { .. }))
        .count()
        > 0;
    for event in mesh_events.read() {
        if let AssetEvent::Modified { id } | AssetEvent::Unused { id } = event {
            props_changed |= draws.forget_mesh(*id);
        }
    }
    if props_changed {
        wanted.0.extend(
            attached
                .iter()
                .filter(|(_, is_prop)| *is_prop)
                .map(|(attached, _)| attached.character()),
        );
    }
    draws.prune();
}
