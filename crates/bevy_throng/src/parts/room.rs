//! Shares out palette slots and Bevy's skinned entities, both of which can run out.

use std::collections::VecDeque;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;

use super::wanted::Wanted;
use super::{CharacterPart, Outfit};
use crate::error::CharacterError;
use crate::render::{Link, Support};
use crate::slots::Slots;

/// Bevy's skin allocator has 131,072 nodes, and its free ranges use some.
const MOST_SKINNED_MESHES: usize = 131_000;

#[derive(Resource, Default)]
pub(crate) struct Room {
    slots: Slots,
    capacity: u32,
    meshes: usize,
    /// Despawned this frame. Bevy adds the frame's new skins before it frees these.
    leaving: usize,
    stock_meshes: usize,
    /// Matrices that the meshes take in Bevy's own buffer, where each has a copy of its palette.
    copies: usize,
    /// Characters that found no room, longest waiting first.
    pub(super) waiting: VecDeque<Entity>,
}

/// What an outfit takes up.
pub(super) struct Needs {
    pub(super) palette: u32,
    pub(super) sockets: u32,
    pub(super) meshes: usize,
    pub(super) copies: usize,
}

pub(super) fn copy_size(slots: usize) -> usize {
    // Bevy allocates four matrices at a time, and its allocator may waste an eighth more.
    slots.next_multiple_of(4) * 9 / 8
}

impl Room {
    pub(crate) fn palette_end(&self) -> u32 {
        self.slots.end()
    }

    /// Resizes the outfit's slots, and counts the meshes that it is about to wear in place of those
    /// that it wears. On failure the outfit is to be stripped.
    pub(super) fn admit(
        &mut self,
        outfit: &mut Outfit,
        needs: &Needs,
        support: &Support,
    ) -> Result<(), CharacterError> {
        let full = CharacterError::PalettesFull {
            matrices: self.capacity,
        };
        let (meshes, copies) = (
            self.meshes - outfit.worn.len() + needs.meshes,
            self.copies - copies_of(outfit) + needs.copies,
        );
        if meshes
            + self.stock_meshes
            + if needs.meshes > outfit.worn.len() {
                self.leaving
            } else {
                0
            }
            > MOST_SKINNED_MESHES
        {
            return Err(CharacterError::TooManyMeshes {
                meshes: MOST_SKINNED_MESHES,
            });
        }
        if support.copies_palettes() && copies > self.capacity as usize {
            return Err(full);
        }
        for (range, length) in [
            (&mut outfit.palette, needs.palette),
            (&mut outfit.socket_slots, needs.sockets),
        ] {
            if range.len() != length as usize || range.end > self.capacity {
                self.slots.give_back(range);
                *range = self
                    .slots
                    .take(length, self.capacity)
                    .ok_or_else(|| full.clone())?;
                outfit.tenancy = outfit.tenancy.wrapping_add(1);
            }
        }
        self.leaving += outfit.worn.len().saturating_sub(needs.meshes);
        (self.meshes, self.copies) = (meshes, copies);
        Ok(())
    }

    /// Takes back all that the outfit holds, and despawns its meshes.
    pub(super) fn strip(&mut self, outfit: &mut Outfit, commands: &mut Commands) {
        self.take_back(outfit)
            .for_each(|entity| commands.entity(entity).try_despawn());
    }

    fn take_back(&mut self, outfit: &mut Outfit) -> impl Iterator<Item = Entity> + use<> {
        self.slots.give_back(&mut outfit.palette);
        self.slots.give_back(&mut outfit.socket_slots);
        self.meshes -= outfit.worn.len();
        self.leaving += outfit.worn.len();
        self.copies -= copies_of(outfit);
        outfit.sockets.clear();
        std::mem::take(&mut outfit.worn)
            .into_iter()
            .map(|worn| worn.entity)
    }
}

fn copies_of(outfit: &Outfit) -> usize {
    outfit
        .worn
        .iter()
        .map(|worn| copy_size(worn.slots.len()))
        .sum()
}

pub(super) fn vacate(mut world: DeferredWorld, context: HookContext) {
    let Some(mut outfit) = world
        .get_mut::<Outfit>(context.entity)
        .map(|mut outfit| std::mem::take(&mut *outfit))
    else {
        return;
    };
    let Some(parts) = world
        .get_resource_mut::<Room>()
        .map(|mut room| room.take_back(&mut outfit))
    else {
        return;
    };
    let mut commands = world.commands();
    parts.for_each(|entity| commands.entity(entity).try_despawn());
}

/// Finds how much room ordinary skinned meshes have left, and sends away whoever no longer fits.
pub(super) fn measure(
    mut room: ResMut<Room>,
    mut wanted: ResMut<Wanted>,
    link: Res<Link>,
    stock: Query<(), (With<SkinnedMesh>, Without<CharacterPart>, Allow<Disabled>)>,
    outfits: Query<(Entity, &Outfit)>,
) {
    room.capacity = link.lock().palette_capacity;
    room.stock_meshes = stock.count();
    let mut excess = (room.meshes + room.stock_meshes).saturating_sub(MOST_SKINNED_MESHES);
    if room.palette_end() <= room.capacity && excess == 0 {
        return;
    }
    for (entity, outfit) in &outfits {
        if outfit.palette.end.max(outfit.socket_slots.end) > room.capacity
            || (excess > 0 && !outfit.worn.is_empty())
        {
            excess = excess.saturating_sub(outfit.worn.len());
            wanted.add(entity);
        }
    }
}

impl Room {
    /// Bevy frees the skins of this frame's despawned meshes when it extracts the frame.
    pub(super) fn end_frame(&mut self) {
        self.leaving = 0;
    }
}
