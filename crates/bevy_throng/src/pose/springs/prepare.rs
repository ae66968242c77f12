//! Looks a character's spring chains up in its model, whenever either has changed.

use std::collections::VecDeque;
use std::sync::Arc;

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use throng_core::AnimationError;
use throng_core::backend::SpringRig;

use super::motion::SpringMotion;
use super::settings::SpringBones;
use crate::asset::CharacterData;
use crate::character::{CharacterEvents, LoadedModel};
use crate::weak_key::WeakKey;

/// Only this many rigs are remembered for sharing, which bounds the search for each.
const MAX_REMEMBERED: usize = 64;

/// The rigs that were made last, newest first. A crowd with the same chains shares one.
#[derive(Default)]
pub(super) struct RecentRigs(VecDeque<PreparedRig>);

struct PreparedRig {
    data: WeakKey<CharacterData>,
    settings: SpringBones,
    rig: Arc<SpringRig>,
    /// Why any chains were left out.
    errors: Vec<AnimationError>,
}

impl RecentRigs {
    fn get(&mut self, data: &Arc<CharacterData>, settings: &SpringBones) -> &PreparedRig {
        let key = WeakKey::new(data);
        let is_same =
            |known: &PreparedRig| known.data == key && known.settings.has_same_chains_as(settings);
        if let Some(index) = self.0.iter().position(is_same) {
            return &self.0[index];
        }

        let mut errors = Vec::new();
        let rig = SpringRig::new(&data.model, settings.chains(&data.springs), &mut errors);
        self.0.truncate(MAX_REMEMBERED - 1);
        self.0.push_front(PreparedRig {
            data: key,
            settings: settings.clone(),
            rig: Arc::new(rig),
            errors,
        });
        &self.0[0]
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct SprungCharacter {
    entity: Entity,
    loaded: &'static LoadedModel,
    settings: Option<&'static SpringBones>,
    motion: Option<&'static mut SpringMotion>,
}

pub(super) fn prepare_springs(
    changed: Query<Entity, Or<(Changed<SpringBones>, Changed<LoadedModel>)>>,
    mut removed: RemovedComponents<SpringBones>,
    mut characters: Query<SprungCharacter>,
    mut recent: Local<RecentRigs>,
    mut waiting: Local<EntityHashSet>,
    mut events: CharacterEvents,
) {
    let mut due = std::mem::take(&mut *waiting);
    due.extend(changed.iter().chain(removed.read()));
    for entity in due {
        let Ok(character) = characters.get_mut(entity) else {
            continue;
        };
        // A bone that a chain names may be in a garment that is still loading.
        if character.loaded.is_request_pending && character.settings.is_some() {
            waiting.insert(entity);
        } else {
            character.prepare(&mut recent, &mut events);
        }
    }
}

impl SprungCharacterItem<'_, '_> {
    fn prepare(self, recent: &mut RecentRigs, events: &mut CharacterEvents) {
        let settings = self.settings.unwrap_or(SpringBones::OF_FILE);
        let has_chains =
            |data: &&Arc<CharacterData>| settings.chains(&data.springs).next().is_some();
        let Some(data) = self.loaded.data.as_ref().filter(has_chains) else {
            if self.motion.is_some() {
                events
                    .commands
                    .entity(self.entity)
                    .try_remove::<SpringMotion>();
            }
            return;
        };

        let PreparedRig { rig, errors, .. } = recent.get(data, settings);
        let old_rig = self.motion.as_ref().map(|motion| &motion.rig);
        let is_new = old_rig.is_none_or(|old_rig| !Arc::ptr_eq(old_rig, rig));
        if is_new {
            for error in errors {
                events.refuse(self.entity, error.clone());
            }
        }

        // A change of settings alone keeps the bones where they are.
        match self.motion {
            Some(mut motion) if motion.rig.has_same_bones_as(rig) => {
                motion.rig = rig.clone();
                motion.own_wind = settings.wind();
            }
            _ => {
                let motion = SpringMotion::new(rig.clone(), settings.wind());
                events.commands.entity(self.entity).try_insert(motion);
            }
        }
    }
}
