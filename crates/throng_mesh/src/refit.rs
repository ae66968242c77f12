//! Moves a garment's meshes from its own rig to the one that it has on a body, and lines its levels
//! of detail up with the body's.

use std::sync::{Arc, OnceLock};

use throng_core::Rig;
use throng_core::backend::FittedEntry;
use throng_gltf::Geometry;

use crate::levels::{DEFAULT_DETAIL_ERRORS, LodMeshes, LodPiece, PieceLevel};

/// A level is added to those of a body only if its error is this many times the one before.
const MIN_ERROR_STEP: f32 = 1.25;

/// The error of a dressed body's last level, as a multiple of the largest default error. A garment is
/// often a little larger than the body, and so are the errors of its levels.
const LAST_ERROR_FACTOR: f32 = 1.5;

/// Where the parts of a garment's rig have gone. See `throng_core::backend::Fit`.
pub struct Refit<'a> {
    /// The body's rig, with the garment's own joints, binds and morph targets added.
    pub rig: Arc<Rig>,
    /// For each bind of the garment, where it is in `rig`. `None` if it moves no vertex.
    pub entries: &'a [Option<FittedEntry>],
    /// For each morph target of the garment, its index in `rig`.
    pub morphs: &'a [usize],
    /// How many of the body's units one of the garment's is.
    pub scale: f32,
}

impl LodMeshes {
    /// The errors of the levels of a body that wears garments. They are its own, and then coarser
    /// ones, which a body with few triangles or none has no use for and its garments do.
    pub fn errors_when_dressed(&self) -> Vec<f32> {
        let mut errors = self.errors.clone();
        let [.., coarsest] = DEFAULT_DETAIL_ERRORS;
        let last_fraction = LAST_ERROR_FACTOR * coarsest;
        for fraction in DEFAULT_DETAIL_ERRORS.into_iter().chain([last_fraction]) {
            let error = fraction * self.size();
            if error > errors[errors.len() - 1] * MIN_ERROR_STEP {
                errors.push(error);
            }
        }
        errors
    }

    /// These meshes as they are worn on `body`.
    pub fn refitted(&self, body: &LodMeshes, refit: &Refit) -> Self {
        let errors = body.errors_when_dressed();
        let coarsest_within = |&limit: &f32| {
            let mut own_errors = self.errors.iter();
            let level = own_errors.rposition(|error| error * refit.scale <= limit);
            level.unwrap_or(0)
        };
        let mut levels: Vec<usize> = errors.iter().map(coarsest_within).collect();
        // A mesh keeps its last level at all further ones, so that need not be there twice.
        while levels.len() > 1 && levels[levels.len() - 2] == levels[levels.len() - 1] {
            levels.pop();
        }

        let refit_piece = |piece| refit.piece(piece, &levels);
        Self {
            rig: refit.rig.clone(),
            pieces: self.pieces.iter().map(refit_piece).collect(),
            part_names: self.part_names.clone(),
            part_nodes: self.part_nodes.clone(),
            size: body.size().max(self.size() * refit.scale),
            errors: errors[..levels.len()].to_vec(),
            first_own_entry: body.rig.binds().len(),
            warnings: Vec::new(),
            test_poses: OnceLock::new(),
        }
    }
}

impl Refit<'_> {
    /// Moves a piece to the fitted rig. Level `n` of the result is level `levels[n]` of `piece`.
    fn piece(&self, piece: &LodPiece, levels: &[usize]) -> LodPiece {
        // A mesh reads one range of the palette, which is all the body's or all the garment's.
        let used = piece
            .levels
            .iter()
            .flat_map(|level| self.used_entries(level));
        let is_shared = used.clone().all(|entry| entry.shared.is_some());
        let index_of = |entry: FittedEntry| entry.shared.filter(|_| is_shared).unwrap_or(entry.own);

        let indices = used.map(index_of);
        let start = indices.clone().min().unwrap_or(0);
        let palette = start..indices.max().unwrap_or(0) + 1;

        let refit_level = |&level: &usize| {
            let level = &piece.levels[level];
            let mut geometry = Geometry::clone(&level.geometry);
            for joint in geometry.joints.as_flattened_mut() {
                let entry = self.entries[level.palette.start + usize::from(*joint)];
                // A joint that has no weight here may be outside the range.
                let index = entry.map(index_of).filter(|index| palette.contains(index));
                *joint = index.map_or(0, |index| (index - start) as u16);
            }
            PieceLevel {
                geometry: Arc::new(geometry),
                palette: palette.clone(),
            }
        };
        let levels = levels.iter().map(refit_level).collect();

        let mut full = piece.full.clone();
        full.palette = palette;
        full.morphs = match full.morphs.len() {
            0 => 0..0,
            count => self.morphs[full.morphs.start]..self.morphs[full.morphs.start] + count,
        };
        LodPiece {
            part: piece.part,
            full,
            levels,
        }
    }

    /// The entry of each joint that has weight on each vertex.
    fn used_entries(&self, level: &PieceLevel) -> impl Iterator<Item = FittedEntry> + Clone {
        let joints = level.geometry.joints.as_flattened();
        let weights = level.geometry.weights.as_flattened();
        let weighted = joints
            .iter()
            .zip(weights)
            .filter(|(_, weight)| **weight > 0.0);
        weighted.filter_map(|(&joint, _)| self.entries[level.palette.start + usize::from(joint)])
    }
}
