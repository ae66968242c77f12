//! Gives each newly planned character its outfit and its row, and frees what nobody uses any more.

use std::sync::Arc;

use bevy::camera::visibility::{RenderLayers, VisibilityRange};
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;

use super::catalog::{Catalog, CatalogFull};
use super::clip_tables::ClipTables;
use super::clouds::{Clouds, PointNeed};
use super::draws::{Draw, Draws};
use super::outfits::{GpuOutfit, OutfitSource, Outfits};
use super::row::{InstancedRow, RowAllocator};
use crate::character::{CharacterError, CharacterEvents, LoadedModel};
use crate::mesh::{Instanced, InstancedPlans, MeshPlan, OutdatedCharacters};

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct AssignedCharacter {
    loaded: &'static LoadedModel,
    layers: Option<&'static RenderLayers>,
    visibility_range: Option<&'static VisibilityRange>,
    row: Option<&'static mut InstancedRow>,
}

#[derive(SystemParam)]
pub(super) struct RowAssigner<'w, 's> {
    characters: Query<'w, 's, AssignedCharacter>,
    outfits: OutfitSource<'w>,
    rows: ResMut<'w, RowAllocator>,
}

/// The device has no room for another character.
struct NoRoom;

impl From<CatalogFull> for NoRoom {
    fn from(_: CatalogFull) -> Self {
        Self
    }
}

pub(super) fn assign_rows(
    mut plans: ResMut<InstancedPlans>,
    mut assigner: RowAssigner,
    mut events: CharacterEvents,
) {
    let mut new_rows = Vec::new();
    for (character, plan) in std::mem::take(&mut plans.0) {
        let Some(plan) = plan else {
            events
                .commands
                .entity(character)
                .try_remove::<InstancedRow>();
            continue;
        };
        match assigner.assign(character, &plan) {
            Ok(new_row) => new_rows.extend(new_row.map(|row| (character, row))),
            Err(NoRoom) => {
                events
                    .commands
                    .entity(character)
                    .try_remove::<InstancedRow>();
                assigner.rows.refused.insert(character);
                events.fail(character, assigner.full_error());
            }
        }
    }
    if !new_rows.is_empty() {
        events
            .commands
            .queue(|world: &mut World| insert_rows(world, new_rows));
    }
}

/// An observer may have despawned a character in the meantime. Its row then goes on an entity that
/// is despawned at once, which frees it.
fn insert_rows(world: &mut World, rows: Vec<(Entity, InstancedRow)>) {
    for (character, row) in rows {
        if let Ok(mut entity) = world.get_entity_mut(character) {
            entity.insert(row);
        } else {
            world.spawn(row).despawn();
        }
    }
}

impl RowAssigner<'_, '_> {
    /// Returns the component to insert, unless the character has one already.
    fn assign(&mut self, entity: Entity, plan: &MeshPlan) -> Result<Option<InstancedRow>, NoRoom> {
        let Ok(character) = self.characters.get_mut(entity) else {
            return Ok(None);
        };
        let Some(data) = &character.loaded.data else {
            return Ok(None);
        };
        let layers = character.layers.unwrap_or_default();
        let range = character.visibility_range;
        let outfit = self
            .outfits
            .get(data, plan, layers, range, PointNeed::IfFaithful)?;
        let mut extras = self.outfits.catalog.allocate(extras_length(&outfit))?;

        if let Some(mut row) = character.row {
            self.outfits.catalog.free(&mut row.extras);
            row.extras = extras;
            row.outfit = outfit;
            row.has_new_outfit = true;
            return Ok(None);
        }
        let new_row = self.rows.allocate(outfit, extras.clone());
        if new_row.is_none() {
            self.outfits.catalog.free(&mut extras);
            return Err(NoRoom);
        }
        Ok(new_row)
    }

    fn full_error(&self) -> CharacterError {
        CharacterError::TooManyInstanced {
            characters: self.rows.capacity(),
            shared_bytes: self.outfits.catalog.capacity_in_bytes(),
        }
    }
}

/// A unit for each tint, and then two frames of morph weights at four to a unit.
fn extras_length(outfit: &Arc<GpuOutfit>) -> u32 {
    (outfit.tint_count + (2 * outfit.morph_reaches.len()).div_ceil(4)) as u32
}

/// Frees what no character uses. Outfits hold draws, and draws, clouds and clip tables hold blocks
/// of the catalog, so the holders are freed first.
pub(super) fn free_unused(
    mut outfits: ResMut<Outfits>,
    mut draws: ResMut<Draws>,
    mut clouds: ResMut<Clouds>,
    mut clip_tables: ResMut<ClipTables>,
    mut catalog: ResMut<Catalog>,
    mut rows: ResMut<RowAllocator>,
    mut outdated: ResMut<OutdatedCharacters>,
    waiting: Query<(), (With<Instanced>, Without<InstancedRow>)>,
    mut commands: Commands,
) {
    outfits.free_unused();
    draws.free_unused(&mut commands);
    clouds.start_frame();
    clip_tables.free_unused();
    let freed_blocks = catalog.free_unused_blocks();
    let freed_rows = std::mem::take(&mut rows.freed_count);
    let freed_count = freed_blocks + freed_rows;
    if freed_count == 0 {
        return;
    }

    // For each thing that has come free, one character that was refused tries again.
    rows.refused
        .retain(|&character| waiting.contains(character));
    let retry_count = freed_count.min(rows.refused.len());
    for character in rows.refused.drain(..retry_count) {
        outdated.mark(character);
    }
}

/// Has the characters planned again whose draws have been replaced.
pub(super) fn mark_wearers_of_replaced_draws(
    mut draws: ResMut<Draws>,
    characters: Query<(Entity, &InstancedRow)>,
    mut outdated: ResMut<OutdatedCharacters>,
) {
    if draws.replaced.is_empty() {
        return;
    }
    let replaced: HashSet<*const Draw> = draws.replaced.iter().map(Arc::as_ptr).collect();
    for (character, row) in &characters {
        let mut worn = row.outfit.draws.iter();
        if worn.any(|draw| replaced.contains(&Arc::as_ptr(draw))) {
            outdated.mark(character);
        }
    }
    draws.replaced.clear();
}
