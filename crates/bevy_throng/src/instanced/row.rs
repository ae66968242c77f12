//! An instanced character's record of its row, and the sharing out of rows.

use std::ops::Range;
use std::sync::{Arc, Weak};

use bevy::ecs::entity::EntityIndexSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use throng_core::Model;
use throng_instanced::Row;

use super::catalog::Catalog;
use super::clip_tables::ClipTable;
use super::outfits::GpuOutfit;
use super::write::StillPose;
use crate::pose::WithoutPalette;
use crate::slots::SlotAllocator;

/// On each character that is drawn instanced. Removing it frees the row.
#[derive(Component)]
#[component(clone_behavior = Ignore, on_discard = release, on_remove = take_palette_back)]
#[require(WithoutPalette)]
pub(super) struct InstancedRow {
    pub(super) index: u32,
    pub(super) outfit: Arc<GpuOutfit>,
    /// Its range of the catalog, for the tints of its parts and its morph weights.
    pub(super) extras: Range<u32>,
    /// What was last written to its row.
    pub(super) row: Row,
    /// The [`RowAllocator::generation`] in which that was. In any other, the GPU does not have it.
    pub(super) generation: Option<u32>,
    /// Whether it has been given its outfit since then.
    pub(super) has_new_outfit: bool,
    /// The clip that the row's sphere is for, while the character plays that and nothing else.
    pub(super) steady: Option<SteadyState>,
    /// The [`ClipTable::run`] of its model, once it has had a clock.
    pub(super) run: u32,
    /// Whether the row's clock is sure to stay right until the game changes the animator.
    pub(super) has_lasting_clock: bool,
    /// `None` unless it has a written pose that is not changing.
    pub(super) still: Option<Box<StillPose>>,
    /// The morph weights in its extras: those of this frame, and then those of the last.
    pub(super) morph_weights: Vec<f32>,
}

pub(super) struct SteadyState {
    /// Unlike a bare address, this cannot come to stand for another model.
    pub(super) model: Weak<Model>,
    pub(super) clip: usize,
    /// `None` if the clip is too long for a table, or the catalog was full.
    pub(super) table: Option<ClipTable>,
}

#[derive(Resource, Default)]
pub(super) struct RowAllocator {
    slots: SlotAllocator,
    capacity: u32,
    last_serial: u32,
    /// Rows that have been given up. They are used again only once the GPU has been told so, or two
    /// patches would be for one row.
    released: Vec<u32>,
    /// Counts the times that the GPU has had to be sent everything. It wraps.
    pub(super) generation: u32,
    /// The characters for whom there was no room. They try again when a row comes free.
    pub(super) refused: EntityIndexSet,
    /// How many rows have come free since `assign::free_unused` last let those characters try again.
    pub(super) freed_count: usize,
}

impl RowAllocator {
    pub(super) fn set_capacity(&mut self, capacity: u32) {
        self.capacity = capacity;
    }

    pub(super) fn capacity(&self) -> u32 {
        self.capacity
    }

    /// One past the last row in use.
    pub(super) fn row_count(&self) -> u32 {
        self.slots.end()
    }

    /// A row for a character that wears `outfit`. `None` if all are taken.
    pub(super) fn allocate(
        &mut self,
        outfit: Arc<GpuOutfit>,
        extras: Range<u32>,
    ) -> Option<InstancedRow> {
        let index = self.slots.allocate(1, self.capacity)?.start;
        self.last_serial = self.last_serial.wrapping_add(1).max(1);
        Some(InstancedRow {
            index,
            outfit,
            extras,
            row: Row {
                serial: self.last_serial,
                ..default()
            },
            generation: None,
            has_new_outfit: true,
            steady: None,
            run: 0,
            has_lasting_clock: false,
            still: None,
            morph_weights: Vec::new(),
        })
    }

    /// Frees the rows that have been given up, and returns those of them that the GPU still culls.
    pub(super) fn free_released(&mut self) -> Vec<u32> {
        let mut released = std::mem::take(&mut self.released);
        self.freed_count += released.len();
        for &index in &released {
            self.slots.free(&mut (index..index + 1));
        }
        released.retain(|&index| index < self.row_count());
        released
    }
}

fn release(mut world: DeferredWorld, context: HookContext) {
    let Some(mut row) = world.get_mut::<InstancedRow>(context.entity) else {
        return;
    };
    let index = row.index;
    let mut extras = std::mem::take(&mut row.extras);
    if let Some(mut rows) = world.get_resource_mut::<RowAllocator>() {
        rows.released.push(index);
    }
    if let Some(mut catalog) = world.get_resource_mut::<Catalog>() {
        catalog.free(&mut extras);
    }
}

fn take_palette_back(mut world: DeferredWorld, context: HookContext) {
    world
        .commands()
        .entity(context.entity)
        .try_remove::<WithoutPalette>();
}

/// A disabled character gives up its row. It is planned again when it is enabled.
pub(super) fn remove_when_disabled(
    disabled: On<Add, Disabled>,
    characters: Query<(), (With<InstancedRow>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    if characters.contains(disabled.entity) {
        commands
            .entity(disabled.entity)
            .try_remove::<InstancedRow>();
    }
}
