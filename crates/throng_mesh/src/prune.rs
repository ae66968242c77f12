//! Drops the levels of detail that are not worth having, or that there is no memory for.

use std::cell::OnceCell;

use throng_core::Model;

use crate::levels::LodMeshes;
use crate::likeness::FullViews;
use crate::warning::LodWarning;

/// A generated level is kept only if it has at most this fraction of the triangles of the level
/// before it.
const MAX_TRIANGLE_RATIO: f32 = 0.8;

/// A level with this many triangles or fewer is the last. A coarser one would save next to nothing.
const LAST_LEVEL_TRIANGLES: usize = 500;

/// How many copies of a level's vertices there are: the one in [`LodMeshes`], the one in the
/// engine's mesh, and one on its way to the GPU.
const LEVEL_COPIES: u64 = 3;

impl LodMeshes {
    /// Drops each level that is empty, saves too few triangles, looks unlike the full mesh from far
    /// away, or follows a coarse enough one.
    pub(crate) fn drop_unhelpful_levels(&mut self, model: &Model) {
        let full_views = OnceCell::new();
        let mut level = 1;
        while level < self.errors.len() {
            let finer_triangles = self.triangles(level - 1);
            let triangles = self.triangles(level);
            let is_needed = finer_triangles > LAST_LEVEL_TRIANGLES;
            let saves_enough = triangles as f32 <= finer_triangles as f32 * MAX_TRIANGLE_RATIO;
            let looks_right = || {
                let full_views = full_views.get_or_init(|| FullViews::of(self, model));
                full_views.are_matched_by(self, level)
            };
            if is_needed && saves_enough && triangles > 0 && looks_right() {
                level += 1;
            } else {
                self.remove_level(level);
            }
        }
    }

    /// Drops levels, the finest first, until the rest take at most `max_bytes`. The full mesh stays.
    pub(crate) fn fit_levels_in(&mut self, max_bytes: u64) {
        while self.bytes_of_levels() > max_bytes {
            self.remove_level(1);
            self.warn(LodWarning::TooLarge);
        }
    }

    /// The memory that it takes to draw all parts at every level but the full mesh.
    fn bytes_of_levels(&self) -> u64 {
        let levels = self.pieces.iter().flat_map(|piece| &piece.levels[1..]);
        LEVEL_COPIES * levels.map(|level| level.geometry.bytes()).sum::<u64>()
    }

    fn remove_level(&mut self, level: usize) {
        self.errors.remove(level);
        for piece in &mut self.pieces {
            piece.levels.remove(level);
        }
    }
}
