//! Shares out the two things that drawing a character can run out of: slots in the palette buffer,
//! each of which holds one skinning matrix, and Bevy's allowance of skinned mesh entities.
//!
//! Stock skins, which are the skinned meshes that Bevy animates itself, use both too and come first.

use std::ops::Range;

use bevy::prelude::*;

use super::palette_binding::PaletteBinding;
use super::part::IsStockSkin;
use crate::character::CharacterError;
use crate::slots::SlotAllocator;

/// Bevy's own allocator for skins has 131,072 nodes, and its free ranges use some of them.
const MAX_SKINNED_MESHES: usize = 131_000;

#[derive(Resource, Default)]
pub(crate) struct SkinAllocator {
    slots: SlotAllocator,
    /// How many slots fit in the buffer, beside the stock skins.
    capacity: u32,
    /// The totals of all allocations.
    usage: MeshUsage,
    stock_mesh_count: usize,
    /// Meshes that were despawned in this frame. They still count against new ones, because Bevy
    /// adds a frame's new skins before it frees the old.
    despawned_mesh_count: usize,
}

/// What one character holds.
#[derive(Default)]
pub(super) struct SkinAllocation {
    /// A slot for each entry of its palette.
    pub(super) palette: Range<u32>,
    /// A slot for each of its props, and for each bind of a garment that the body lacks.
    pub(super) sockets: Range<u32>,
    usage: MeshUsage,
}

/// What one character needs.
pub(super) struct SkinRequest {
    pub(super) palette_length: u32,
    pub(super) socket_count: u32,
    pub(super) usage: MeshUsage,
}

/// What mesh entities take up in Bevy's renderer.
#[derive(Clone, Copy, Default)]
pub(super) struct MeshUsage {
    mesh_count: usize,
    /// The matrices that they take in Bevy's buffer if each has its own copy of its palette.
    copied_matrices: usize,
}

impl MeshUsage {
    pub(super) fn add_mesh(&mut self, joint_count: usize) {
        self.mesh_count += 1;
        // Bevy allocates four matrices at a time, and its allocator may waste an eighth more.
        self.copied_matrices += joint_count.next_multiple_of(4) * 9 / 8;
    }

    /// This total, with the `old` part of it replaced by `new`.
    fn replacing(self, old: Self, new: Self) -> Self {
        Self {
            mesh_count: self.mesh_count - old.mesh_count + new.mesh_count,
            copied_matrices: self.copied_matrices - old.copied_matrices + new.copied_matrices,
        }
    }
}

/// Whether an allocation is still where it was.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Resized {
    InPlace,
    /// Its palette or its sockets were allocated afresh.
    Moved,
}

impl SkinAllocator {
    /// One past the last slot in use, which is how long the palette buffer must be.
    pub(crate) fn slot_end(&self) -> u32 {
        self.slots.end()
    }

    /// Characters whose slots lie past a smaller capacity are moved or hidden in the next update.
    pub(crate) fn set_capacity(&mut self, capacity: u32) {
        self.capacity = capacity;
    }

    /// By how many meshes Bevy's limit is passed. New stock skins can cause that.
    pub(super) fn excess_mesh_count(&self) -> usize {
        (self.usage.mesh_count + self.stock_mesh_count).saturating_sub(MAX_SKINNED_MESHES)
    }

    pub(super) fn is_past_capacity(&self, slot_end: u32) -> bool {
        slot_end > self.capacity
    }

    /// Makes `allocation` match `request`. After an error, the caller must [`Self::free`] it.
    pub(super) fn resize(
        &mut self,
        allocation: &mut SkinAllocation,
        request: &SkinRequest,
        binding: PaletteBinding,
    ) -> Result<Resized, CharacterError> {
        let total = self.usage.replacing(allocation.usage, request.usage);
        let mut skinned_mesh_count = total.mesh_count + self.stock_mesh_count;
        if request.usage.mesh_count > allocation.usage.mesh_count {
            skinned_mesh_count += self.despawned_mesh_count;
        }
        if skinned_mesh_count > MAX_SKINNED_MESHES {
            return Err(CharacterError::TooManyMeshes {
                meshes: MAX_SKINNED_MESHES,
            });
        }
        if binding.is_copied() && total.copied_matrices > self.capacity as usize {
            return Err(self.full_error());
        }

        let palette = self.resize_range(&mut allocation.palette, request.palette_length)?;
        let sockets = self.resize_range(&mut allocation.sockets, request.socket_count)?;
        self.set_usage(allocation, request.usage);
        match (palette, sockets) {
            (Resized::InPlace, Resized::InPlace) => Ok(Resized::InPlace),
            _ => Ok(Resized::Moved),
        }
    }

    /// Takes back all that `allocation` holds, and leaves it empty.
    pub(super) fn free(&mut self, allocation: &mut SkinAllocation) {
        self.slots.free(&mut allocation.palette);
        self.slots.free(&mut allocation.sockets);
        self.set_usage(allocation, MeshUsage::default());
    }

    /// Says that this frame's meshes have all been spawned. Bevy frees the skins of the despawned
    /// ones when it extracts the frame.
    pub(super) fn end_frame(&mut self) {
        self.despawned_mesh_count = 0;
    }

    fn resize_range(
        &mut self,
        range: &mut Range<u32>,
        length: u32,
    ) -> Result<Resized, CharacterError> {
        if range.len() == length as usize && !self.is_past_capacity(range.end) {
            return Ok(Resized::InPlace);
        }
        self.slots.free(range);
        let new_range = self.slots.allocate(length, self.capacity);
        *range = new_range.ok_or_else(|| self.full_error())?;
        Ok(Resized::Moved)
    }

    fn set_usage(&mut self, allocation: &mut SkinAllocation, usage: MeshUsage) {
        self.despawned_mesh_count += allocation.usage.mesh_count.saturating_sub(usage.mesh_count);
        self.usage = self.usage.replacing(allocation.usage, usage);
        allocation.usage = usage;
    }

    fn full_error(&self) -> CharacterError {
        CharacterError::PalettesFull {
            matrices: self.capacity,
        }
    }
}

pub(super) fn count_stock_skins(
    mut allocator: ResMut<SkinAllocator>,
    stock_skins: Query<(), IsStockSkin>,
) {
    allocator.stock_mesh_count = stock_skins.count();
}
