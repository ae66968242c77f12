//! Shares out the catalog, which is the buffer on the GPU that holds what characters have in common.

use std::ops::Range;
use std::sync::Arc;

use bevy::prelude::*;
use throng_instanced::layout::{NO_OUTFIT, Unit};

use crate::character::CharacterError;
use crate::slots::SlotAllocator;

/// A range of the catalog. It is freed once nothing but the catalog holds it.
#[derive(Debug)]
pub(crate) struct Block {
    range: Range<u32>,
    /// Kept to be sent again, as to a new device.
    pub(crate) units: Vec<Unit>,
}

impl Block {
    pub(crate) fn address(&self) -> u32 {
        self.range.start
    }
}

/// The catalog has no room for something.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CatalogFull;

#[derive(Resource)]
pub(super) struct Catalog {
    allocator: SlotAllocator,
    capacity: u32,
    blocks: Vec<Arc<Block>>,
    /// Those that the GPU does not have yet.
    unsent: Vec<Arc<Block>>,
}

impl Default for Catalog {
    fn default() -> Self {
        // The first unit is never handed out, since its address stands for no outfit.
        let mut allocator = SlotAllocator::default();
        allocator.allocate(NO_OUTFIT + 1, u32::MAX);
        Self {
            allocator,
            capacity: 0,
            blocks: Vec::new(),
            unsent: Vec::new(),
        }
    }
}

impl Catalog {
    pub(super) fn set_capacity(&mut self, units: u32) {
        self.capacity = units;
    }

    pub(super) fn capacity_in_bytes(&self) -> u64 {
        u64::from(self.capacity) * size_of::<Unit>() as u64
    }

    pub(super) fn full_error_for_crowd(&self, file: &str) -> CharacterError {
        CharacterError::NoRoomForClips {
            file: file.into(),
            shared_bytes: self.capacity_in_bytes(),
        }
    }

    /// One past the last unit in use.
    pub(super) fn length(&self) -> u32 {
        self.allocator.end()
    }

    /// Adds a block, which is sent with the next frame.
    pub(super) fn add(&mut self, units: Vec<Unit>) -> Result<Arc<Block>, CatalogFull> {
        let range = self.allocate(units.len() as u32)?;
        let block = Arc::new(Block { range, units });
        self.blocks.push(block.clone());
        self.unsent.push(block.clone());
        Ok(block)
    }

    /// A range for one character alone, which must [`Self::free`] it.
    pub(super) fn allocate(&mut self, length: u32) -> Result<Range<u32>, CatalogFull> {
        self.allocator
            .allocate(length, self.capacity)
            .ok_or(CatalogFull)
    }

    pub(super) fn free(&mut self, range: &mut Range<u32>) {
        self.allocator.free(range);
    }

    /// Returns how many it has freed.
    pub(super) fn free_unused_blocks(&mut self) -> usize {
        let count_before = self.blocks.len();
        for block in self
            .blocks
            .extract_if(.., |block| Arc::strong_count(block) == 1)
        {
            // The block is dropped here, so its range cannot be freed twice.
            self.allocator.free(&mut block.range.clone());
        }
        count_before - self.blocks.len()
    }

    /// Has every block sent again.
    pub(super) fn resend(&mut self) {
        self.unsent.clone_from(&self.blocks);
    }

    pub(super) fn take_unsent(&mut self) -> Vec<Arc<Block>> {
        std::mem::take(&mut self.unsent)
    }
}
