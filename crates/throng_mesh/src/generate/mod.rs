//! Generates the coarser levels of a character's geometries, and checks that they hold in motion.
//!
//! `generator` makes the levels of one geometry, and checks each against its error in the poses
//! that `poses` chooses.

mod deformation;
mod generator;
mod inflate;
mod patches;
mod poses;
mod shading;
mod simplify;
mod strays;
mod surface;

use std::collections::BTreeMap;
use std::sync::Arc;

use throng_core::Model;
use throng_gltf::{Geometry, Piece};

use generator::generate_levels;
pub(crate) use poses::{TestPoses, grown_size};

/// About how much memory generating levels takes for each vertex, most of it in meshopt.
const WORKING_BYTES_PER_VERTEX: u64 = 1024;

/// The generated levels of a character's geometries.
#[derive(Default)]
pub(crate) struct Generated {
    /// By the index of the geometry: the full mesh, then each coarser level.
    levels: BTreeMap<usize, Vec<Arc<Geometry>>>,
    /// Whether some geometry was left whole for want of memory.
    pub(crate) is_incomplete: bool,
}

impl Generated {
    /// Generates a level for each of `errors`, which are increasing distances in model units. That
    /// is done once for each geometry, however many of `pieces` draw it.
    pub(crate) fn new(
        model: &Model,
        pieces: &[&Piece],
        geometries: &[Arc<Geometry>],
        errors: &[f32],
        max_working_bytes: u64,
    ) -> Self {
        let mut generated = Self::default();
        if errors.is_empty() || pieces.is_empty() {
            return generated;
        }
        let mut pieces_by_geometry: BTreeMap<usize, Vec<&Piece>> = BTreeMap::new();
        for &piece in pieces {
            let vertex_count = geometries[piece.geometry].positions.len() as u64;
            if vertex_count * WORKING_BYTES_PER_VERTEX > max_working_bytes {
                generated.is_incomplete = true;
                continue;
            }
            pieces_by_geometry
                .entry(piece.geometry)
                .or_default()
                .push(piece);
        }

        let poses = TestPoses::new(model);
        for (geometry, pieces) in pieces_by_geometry {
            let levels = generate_levels(&geometries[geometry], &pieces, &poses, errors);
            generated.levels.insert(geometry, levels);
        }
        generated
    }

    /// A level of the geometry with this index, or `None` if it has no levels.
    pub(crate) fn get(&self, geometry: usize, level: usize) -> Option<&Arc<Geometry>> {
        Some(&self.levels.get(&geometry)?[level])
    }
}
