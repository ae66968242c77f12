//! The two buffers that hold every character's palette, which is its skinning matrices.
//!
//! The way of drawing makes them, since it has to bind them, and swaps them on every frame. The pose
//! pass only writes to them.

use std::ops::Range;

use bevy::prelude::*;

pub(in crate::render) const MATRIX_BYTES: u64 = size_of::<Mat4>() as u64;

/// The size of this many matrices, which is also the offset of the matrix with this index.
pub(in crate::render) fn matrix_bytes(count: u32) -> u64 {
    u64::from(count) * MATRIX_BYTES
}

#[derive(Resource, Default)]
pub(in crate::render) struct PaletteBuffers {
    /// `None` until a character is drawn, and where the palettes reach the GPU in another way.
    pub(in crate::render) pair: Option<PalettePair>,
    /// The index of the matrix that is slot 0. The matrices before it are not the plugin's.
    pub(in crate::render) first_slot: u32,
    /// How many slots there are. A character whose slots lie further on is not drawn.
    pub(in crate::render) slot_count: u32,
}

pub(in crate::render) struct PalettePair {
    /// The one that this frame draws.
    pub(in crate::render) current: wgpu::Buffer,
    /// The one that the last frame drew, which motion vectors are measured from.
    pub(in crate::render) previous: wgpu::Buffer,
}

impl PaletteBuffers {
    /// Where `slots` are in either buffer.
    pub(super) fn byte_range(&self, slots: &Range<u32>) -> Range<u64> {
        matrix_bytes(self.first_slot + slots.start)..matrix_bytes(self.first_slot + slots.end)
    }

    pub(super) fn total_bytes(&self) -> u64 {
        match &self.pair {
            Some(pair) => pair.current.size() + pair.previous.size(),
            None => 0,
        }
    }
}
