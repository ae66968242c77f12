//! Generates the levels of one geometry.
//!
//! meshopt sees one shape, and only estimates its own error. So each level is made in rounds:
//!
//! 1. `simplify` removes triangles from the level before, but keeps the *locked* vertices.
//! 2. `inflate` gives the result back the bulk that it has lost.
//! 3. `strays` skins it into the test poses, and lists the vertices of the full mesh that are then
//!    too far from it. Vertices near those are locked for the next round.
//!
//! Once nothing strays, `shading` gives the level the normals and colours of the full mesh.

use std::sync::Arc;

use glam::Vec3A;
use throng_gltf::{Geometry, Piece, Topology};

use super::deformation::Deformation;
use super::inflate::inflate;
use super::poses::TestPoses;
use super::shading::with_fitted_shading;
use super::simplify::{Locks, Simplifier};
use super::strays::{Covers, StrayFinder};
use super::surface::Surface;
use crate::impression::{Camera, Impression};
use crate::vertices::without_unused_vertices;

/// How far inflating may move a vertex, as a fraction of the level's error.
const MAX_INFLATION: f32 = 0.5;

/// How much further it may move one at the end, to make up for a change in brightness. That comes
/// after the last check for strays, so a level may exceed its error by this fraction.
const MAX_FINAL_INFLATION: f32 = 0.15;

/// A level may lose this share of the full mesh's coverage, or else the area of a few pixels at
/// the distance from which it is seen. So one rivet may vanish, but not a coat of mail.
const MAX_LOST_SHARE: f32 = 0.1;
const MAX_LOST_PIXELS: f32 = 4.0;

/// The first rounds lock one vertex for each stray. Each later round also locks those near it, and
/// reaches further than the one before by a fraction of the level's error.
const SINGLE_LOCK_ROUNDS: usize = 7;
const REACH_PER_ROUND: f32 = 0.3;

/// A level that still strays after this many rounds is given up, and repeats the one before.
const MAX_ROUNDS: usize = 14;

/// Returns the full mesh, and then a level for each of `errors`, which are increasing distances in
/// model units. The levels are checked as `pieces` move them, each of which draws `full`.
///
/// Points, lines and meshes with absurd positions or scales stay whole at every level.
pub(super) fn generate_levels(
    full: &Arc<Geometry>,
    pieces: &[&Piece],
    poses: &TestPoses,
    errors: &[f32],
) -> Vec<Arc<Geometry>> {
    let Some(generator) = Generator::new(full, pieces, poses) else {
        return vec![full.clone(); 1 + errors.len()];
    };
    let mut latest = full.clone();
    let mut levels = vec![latest.clone()];
    let mut finer_indices = generator.simplifier.welded_indices();
    for &error in errors {
        if let Some(coarse) = generator.next_level(&finer_indices, error) {
            finer_indices = coarse.indices_in_full;
            latest = Arc::new(coarse.geometry);
        }
        levels.push(latest.clone());
    }
    levels
}

struct Generator<'a> {
    full: &'a Geometry,
    simplifier: Simplifier<'a>,
    stray_finder: StrayFinder<'a>,
    camera: Camera,
    full_impression: Impression,
    /// The model units in one unit of the mesh's own space, at its largest.
    scale: f32,
}

struct Simplified {
    geometry: Geometry,
    /// The same triangles, as indices into the full mesh's vertices.
    indices_in_full: Vec<u32>,
}

impl<'a> Generator<'a> {
    /// `None` for a geometry that cannot be simplified.
    fn new(full: &'a Geometry, pieces: &[&Piece], poses: &'a TestPoses) -> Option<Self> {
        if full.topology != Topology::Triangles {
            return None;
        }
        let simplifier = Simplifier::new(full, pieces, poses.rig())?;
        let deformation = Deformation::new(full, pieces, poses)?;
        let camera = Camera::around(full)?;
        Some(Self {
            full,
            simplifier,
            scale: deformation.scale(),
            stray_finder: StrayFinder::new(full, deformation),
            full_impression: camera.impression_of(full),
            camera,
        })
    }

    /// Simplifies the level that has `finer_indices` as far as `error` allows, which is in model
    /// units. Returns `None` if no triangle can go.
    fn next_level(&self, finer_indices: &[u32], error: f32) -> Option<Simplified> {
        // An error that is larger than the mesh allows no more than one that is as large.
        let error_in_mesh = (error / self.scale).min(self.camera.diameter());
        let mut finer_surface = None;
        let mut locks = Locks::new(self.full.positions.len());
        let mut covers = Covers::new(self.full.positions.len());
        for round in 1..=MAX_ROUNDS {
            let indices = self
                .simplifier
                .simplify(finer_indices, error_in_mesh, &locks);
            if indices.len() >= finer_indices.len() {
                return None;
            }
            let mut geometry = without_unused_vertices(self.full, &indices);
            let lost_coverage = |level: &Geometry| {
                self.full_impression.coverage - self.camera.impression_of(level).coverage
            };
            inflate(&mut geometry, MAX_INFLATION * error_in_mesh, lost_coverage);

            let strays = self
                .stray_finder
                .find(&geometry, &indices, error, &mut covers);
            if strays.is_empty() {
                if lost_coverage(&geometry) <= self.max_lost_coverage(error_in_mesh) {
                    return Some(Simplified {
                        geometry: self.match_brightness(&geometry, error_in_mesh),
                        indices_in_full: indices,
                    });
                }
                // Too much coverage is lost. Try again without pruning, unless that is off already.
                if !locks.may_prune() {
                    return None;
                }
                locks.keep_loose_pieces();
            }

            // Keeping all that this round kept stops the next from straying in new places.
            locks.lock_all(&indices);
            let finer = finer_surface
                .get_or_insert_with(|| Surface::new(&self.full.positions, finer_indices));
            let late_rounds = round.saturating_sub(SINGLE_LOCK_ROUNDS);
            let reach = late_rounds as f32 * REACH_PER_ROUND * error_in_mesh;
            for stray in strays {
                lock_near(self.full.positions[stray].into(), reach, finer, &mut locks);
            }
        }
        None
    }

    fn max_lost_coverage(&self, error_in_mesh: f32) -> f32 {
        let pixel_area = error_in_mesh * error_in_mesh;
        (MAX_LOST_SHARE * self.full_impression.coverage).max(MAX_LOST_PIXELS * pixel_area)
    }

    /// Fits the level's shading. If it is still too dim or too bright, moves its vertices out or in
    /// until its brightness and its coverage are equally far off, one to each side.
    fn match_brightness(&self, level: &Geometry, error_in_mesh: f32) -> Geometry {
        let uv_scale = self.simplifier.first_uv_scale();
        let mut fitted = with_fitted_shading(level, self.full, error_in_mesh, uv_scale);
        let shortfall = |level: &Geometry| {
            let ratios = self
                .camera
                .impression_of(level)
                .ratios_to(self.full_impression);
            1.0 - 0.5 * ratios.element_sum()
        };
        inflate(&mut fitted, MAX_FINAL_INFLATION * error_in_mesh, shortfall);
        fitted
    }
}

/// Locks the corner of the finer level that is nearest to a stray, of those that are not locked
/// yet, and the corners of the triangles within `reach` of it.
fn lock_near(stray: Vec3A, reach: f32, finer: &Surface, locks: &mut Locks) {
    let Some(nearest) = finer.nearest(stray) else {
        return;
    };
    let corners = nearest.vertices.into_iter().zip(nearest.corners);
    let free_corners = corners.filter(|&(vertex, _)| !locks.is_locked(vertex));
    match free_corners.min_by(|(_, a), (_, b)| a.distance(stray).total_cmp(&b.distance(stray))) {
        Some((vertex, _)) => locks.lock_all(&[vertex]),
        // Locks do not protect a loose piece from being pruned.
        None => locks.keep_loose_pieces(),
    }
    if reach > 0.0 {
        for triangle in finer.near(stray, reach) {
            locks.lock_all(&triangle.vertices);
        }
    }
}
