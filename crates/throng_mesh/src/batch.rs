//! Decides which pieces of a character can be drawn as one mesh.
//!
//! Bevy does work for every mesh entity on every frame, so a character should have as few as it
//! can. All pieces are skinned from one list of matrices, the *palette*, so pieces on different
//! skins and joints can share a mesh as long as they share a material. This module only groups
//! them; `merge` builds the meshes.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use throng_gltf::{Geometry, Topology};

use crate::levels::{LodMeshes, LodPiece, covering_range};

/// How many entries of the palette a vertex's 16-bit joint indices can reach.
const MAX_ADDRESSABLE_ENTRIES: usize = 1 << u16::BITS;

/// Pieces that are drawn as one mesh.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Batch {
    /// The index of their material in the file, or `None` for glTF's default material.
    pub material: Option<usize>,
    /// The entries of the palette that move the merged mesh. Its joint indices count from the start
    /// of this range.
    pub palette: Range<usize>,
    /// The rig's morph targets whose weights apply to the mesh's morph targets, in order.
    pub morphs: Range<usize>,
    /// The parts that the pieces belong to, as increasing indices into [`LodMeshes::part_names`].
    pub parts: Vec<usize>,
    /// Indices into `LodMeshes::pieces`. Never empty.
    pub(crate) pieces: Vec<usize>,
}

impl Batch {
    fn new(piece_index: usize, piece: &LodPiece) -> Self {
        Self {
            material: piece.full.material,
            palette: piece.palette(),
            morphs: piece.full.morphs.clone(),
            parts: vec![piece.part],
            pieces: vec![piece_index],
        }
    }

    /// The range of the palette that the batch would span with one more piece.
    fn palette_with(&self, piece: &LodPiece) -> Range<usize> {
        covering_range(&self.palette, &piece.palette())
    }

    fn add(&mut self, piece_index: usize, piece: &LodPiece) {
        self.palette = self.palette_with(piece);
        self.pieces.push(piece_index);
        if self.parts.last() != Some(&piece.part) {
            self.parts.push(piece.part);
        }
    }
}

/// What pieces must have in common to share a batch.
#[derive(PartialEq, Eq, Hash)]
struct BatchKey<G> {
    /// The caller's group for the piece's part.
    group: G,
    material: Option<usize>,
    layout: VertexLayout,
    /// A garment's own entries are not next to the body's in the character's palette.
    has_own_entries: bool,
    /// The piece's own index if it has morph targets, so that its key matches no other.
    morphed_piece: Option<usize>,
}

/// What a geometry draws, and which of the optional attributes it has.
#[derive(PartialEq, Eq, Hash)]
struct VertexLayout {
    topology: Topology,
    has_normals: bool,
    has_tangents: bool,
    has_uvs: [bool; 2],
    has_colors: bool,
}

impl VertexLayout {
    fn of(geometry: &Geometry) -> Self {
        Self {
            topology: geometry.topology,
            has_normals: !geometry.normals.is_empty(),
            has_tangents: !geometry.tangents.is_empty(),
            has_uvs: geometry.uvs.each_ref().map(|uvs| !uvs.is_empty()),
            has_colors: !geometry.colors.is_empty(),
        }
    }
}

impl LodMeshes {
    /// Groups the pieces of the parts for which `group_of` gives the same value, and leaves out
    /// those for which it gives none. It is called with indices into [`Self::part_names`].
    ///
    /// Merged pieces have the same material and attributes, and span at most `max_entries` entries
    /// of the palette; a single piece that spans more still gets a batch. A piece with morph
    /// targets stays alone, since each target covers a whole mesh.
    pub fn batches<G: Eq + Hash>(
        &self,
        group_of: impl Fn(usize) -> Option<G>,
        max_entries: usize,
    ) -> Vec<Batch> {
        let max_entries = max_entries.min(MAX_ADDRESSABLE_ENTRIES);
        let mut batches: Vec<Batch> = Vec::new();
        // Only the latest batch of each key takes more pieces.
        let mut latest_batch: HashMap<BatchKey<G>, usize> = HashMap::new();

        for (piece_index, piece) in self.pieces.iter().enumerate() {
            let Some(group) = group_of(piece.part) else {
                continue;
            };
            let full = &piece.full;
            let has_morphs = !full.morphs.is_empty();
            let key = BatchKey {
                group,
                material: full.material,
                layout: VertexLayout::of(&piece.levels[0].geometry),
                has_own_entries: full.palette.start >= self.first_own_entry,
                morphed_piece: has_morphs.then_some(piece_index),
            };
            if let Some(&batch) = latest_batch.get(&key)
                && batches[batch].palette_with(piece).len() <= max_entries
            {
                batches[batch].add(piece_index, piece);
            } else {
                latest_batch.insert(key, batches.len());
                batches.push(Batch::new(piece_index, piece));
            }
        }
        batches
    }
}
