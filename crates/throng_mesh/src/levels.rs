//! Builds and stores every piece of a character at every level of detail.
//!
//! A piece is geometry with one material. Level 0 is its full mesh, and each further level is
//! coarser: it is either made by `generate`, or supplied by the file. All pieces have the same
//! number of levels, so a character changes level as a whole. A level's *error* is how far the full
//! mesh gets from it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use throng_core::{Model, Rig};
use throng_gltf::{Geometry, Part, Piece};

use crate::generate::{Generated, TestPoses, grown_size};
use crate::supplied::{PartsWithLevels, SuppliedLevel, base_name, part_at_level};
use crate::vertices::without_unused_vertices;
use crate::warning::LodWarning;

/// The error of each level after level 0, as a fraction of the model's size.
pub const DEFAULT_DETAIL_ERRORS: [f32; 5] = [0.002, 0.0045, 0.009, 0.016, 0.028];

/// A character with this many triangles or fewer has no detail to spare, and gets no levels.
const FEW_TRIANGLES: usize = 650;

/// The meshes of a character's parts, at every level of detail.
#[derive(Debug)]
pub struct LodMeshes {
    pub(crate) rig: Arc<Rig>,
    /// The pieces of all parts, part by part.
    pub(crate) pieces: Vec<LodPiece>,
    pub(crate) part_names: Arc<[String]>,
    pub(crate) part_nodes: Vec<usize>,
    pub(crate) size: f32,
    /// The error of each level, in model units. The first is 0.
    pub(crate) errors: Vec<f32>,
    /// A worn garment's palette has the body's entries and then its own, which start here. It is 0
    /// for any other meshes.
    pub(crate) first_own_entry: usize,
    pub(crate) warnings: Vec<LodWarning>,
    /// Chosen when the first point cloud is made.
    pub(crate) test_poses: OnceLock<TestPoses>,
}

/// One piece at every level.
#[derive(Debug)]
pub(crate) struct LodPiece {
    /// The part that it belongs to, as an index into [`LodMeshes::part_names`].
    pub(crate) part: usize,
    /// The piece at full detail.
    pub(crate) full: Piece,
    /// The full mesh, then each coarser level.
    pub(crate) levels: Vec<PieceLevel>,
}

/// One piece at one level.
#[derive(Clone, Debug)]
pub(crate) struct PieceLevel {
    /// It has no indices if the piece is not drawn at this level.
    pub(crate) geometry: Arc<Geometry>,
    /// The entries of the palette that move it. A supplied level may have a skin of its own.
    pub(crate) palette: Range<usize>,
}

impl PieceLevel {
    fn new(piece: &Piece, geometry: &Arc<Geometry>) -> Self {
        Self {
            geometry: geometry.clone(),
            palette: piece.palette.clone(),
        }
    }
}

impl LodPiece {
    /// The range of the palette that covers every level.
    pub(crate) fn palette(&self) -> Range<usize> {
        let mut palette = self.full.palette.clone();
        for level in &self.levels {
            palette = covering_range(&palette, &level.palette);
        }
        palette
    }
}

/// The smallest range that covers both ranges, and any gap between them.
pub(crate) fn covering_range(first: &Range<usize>, second: &Range<usize>) -> Range<usize> {
    first.start.min(second.start)..first.end.max(second.end)
}

impl LodMeshes {
    /// Builds a level for each of `errors`, which are increasing fractions of the model's size.
    ///
    /// A part named `X_LOD1`, `X_LOD2` and so on is not a part of its own, but that level of the
    /// part `X` or `X_LOD0`. Other parts have their levels generated. If the file supplies no
    /// levels, those that save too little are dropped, so there may be fewer than were asked for.
    /// If drawing them all would take more than `max_level_bytes`, the finest are dropped too.
    pub fn new(
        model: &Model,
        parts: &[Part],
        geometries: Vec<Geometry>,
        errors: &[f32],
        max_level_bytes: u64,
    ) -> Self {
        let geometries: Vec<Arc<Geometry>> = geometries
            .into_iter()
            .map(|geometry| Arc::new(without_unused_vertices(&geometry, &geometry.indices)))
            .collect();
        let with_levels = PartsWithLevels::new(parts);
        let full_parts = &with_levels.full_parts;
        let size = grown_size(model);
        let mut meshes = Self {
            rig: model.rig().clone(),
            pieces: Vec::new(),
            part_names: full_parts
                .iter()
                .map(|part| base_name(part).to_owned())
                .collect(),
            part_nodes: full_parts.iter().map(|part| part.node).collect(),
            size,
            errors: vec![0.0],
            first_own_entry: 0,
            warnings: Vec::new(),
            test_poses: OnceLock::new(),
        };
        meshes
            .errors
            .extend(errors.iter().map(|fraction| fraction * size));

        let generated = meshes.generate(model, &with_levels, &geometries, max_level_bytes);
        for (part_index, part) in full_parts.iter().enumerate() {
            let supplied = with_levels.levels_of(part);
            meshes.warnings.extend(extra_pieces_warning(part, supplied));
            for (piece_index, piece) in part.pieces.iter().enumerate() {
                let full = &geometries[piece.geometry];
                let at_level = |level| match part_at_level(supplied, level) {
                    Some(coarse_part) => {
                        supplied_level(piece, coarse_part.pieces.get(piece_index), &geometries)
                    }
                    // A part with levels of its own is whole until the first of them.
                    None if !supplied.is_empty() => PieceLevel::new(piece, full),
                    None => {
                        let coarse = generated.get(piece.geometry, level);
                        PieceLevel::new(piece, coarse.unwrap_or(full))
                    }
                };
                meshes.pieces.push(LodPiece {
                    part: part_index,
                    full: piece.clone(),
                    levels: (0..meshes.errors.len()).map(at_level).collect(),
                });
            }
        }

        // Dropping a level renumbers the rest, which would no longer match the names in the file.
        let file_supplies_levels = full_parts.len() < parts.len();
        if !file_supplies_levels {
            meshes.drop_unhelpful_levels(model);
        }
        meshes.fit_levels_in(max_level_bytes);
        meshes
    }

    /// Generates levels for the parts that the file supplies none for.
    fn generate(
        &mut self,
        model: &Model,
        parts: &PartsWithLevels,
        geometries: &[Arc<Geometry>],
        max_bytes: u64,
    ) -> Generated {
        let without_levels = parts
            .full_parts
            .iter()
            .filter(|part| parts.levels_of(part).is_empty());
        let pieces: Vec<&Piece> = without_levels.flat_map(|part| &part.pieces).collect();
        let index_counts = pieces
            .iter()
            .map(|piece| geometries[piece.geometry].indices.len());
        if index_counts.sum::<usize>() / 3 <= FEW_TRIANGLES {
            return Generated::default();
        }
        let generated = Generated::new(model, &pieces, geometries, &self.errors[1..], max_bytes);
        if generated.is_incomplete {
            self.warn(LodWarning::TooLarge);
        }
        generated
    }

    /// Adds a warning, unless it has just been given.
    pub(crate) fn warn(&mut self, warning: LodWarning) {
        if self.warnings.last() != Some(&warning) {
            self.warnings.push(warning);
        }
    }

    /// The names of the parts that can be shown or hidden.
    pub fn part_names(&self) -> &Arc<[String]> {
        &self.part_names
    }

    /// For each part, the index of its node in the file.
    pub fn part_nodes(&self) -> &[usize] {
        &self.part_nodes
    }

    /// The diagonal of the model's box, with each joint as large as any of its clips makes it.
    pub fn size(&self) -> f32 {
        self.size
    }

    /// For each level, how far the full mesh gets from it, in model units. The first is 0.
    pub fn errors(&self) -> &[f32] {
        &self.errors
    }

    /// What had to be left out.
    pub fn warnings(&self) -> &[LodWarning] {
        &self.warnings
    }

    /// The number of triangles in all parts at a level.
    pub fn triangles(&self, level: usize) -> usize {
        self.pieces
            .iter()
            .map(|piece| piece.levels[level].geometry.indices.len() / 3)
            .sum()
    }
}

/// What is drawn in place of `full` at a supplied level. `coarse` is the piece at the same index of
/// the supplied part.
fn supplied_level(
    full: &Piece,
    coarse: Option<&Piece>,
    geometries: &[Arc<Geometry>],
) -> PieceLevel {
    let Some(coarse) = coarse else {
        // The supplied part has fewer pieces, so this one is not drawn.
        return PieceLevel::new(full, &Arc::default());
    };
    // The draw call is set up once for all levels.
    let topology = |piece: &Piece| geometries[piece.geometry].topology;
    let fits_draw_call =
        topology(coarse) == topology(full) && coarse.morphs.len() == full.morphs.len();
    let drawn = if fits_draw_call { coarse } else { full };
    PieceLevel::new(drawn, &geometries[drawn.geometry])
}

fn extra_pieces_warning(full: &Part, supplied: &[SuppliedLevel]) -> Option<LodWarning> {
    let mut parts = supplied.iter().map(|level| level.part);
    let part = parts.find(|part| part.pieces.len() > full.pieces.len())?;
    Some(LodWarning::ExtraPrimitives {
        part: part.name.clone(),
    })
}
