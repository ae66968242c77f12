//! Finds the vertices of a full mesh that a level of detail does not stay near.
//!
//! A triangle of the level *covers* a vertex if it is within the level's error of it in every test
//! pose, and with a few morph targets at full weight. A vertex that none covers is a *stray*.

use std::collections::{BTreeMap, HashSet};

use glam::{Vec3, Vec3A};
use throng_gltf::Geometry;

use super::deformation::{Deformation, PosedVertices};
use super::surface::{Surface, Triangle};
use crate::triangle::{mix, nearest_shares, squared_distance};

/// A game can set any morph weights, so the check allows for this many targets at full weight
/// together. Allowing for all of them would leave a mesh that has dozens with no levels.
const SIMULTANEOUS_MORPHS: usize = 3;

struct Stray {
    vertex: usize,
    /// How far it gets from the level, in model units.
    distance: f32,
}

/// What the earlier rounds of one level have found. Most triangles stay from round to round, and
/// the vertices that they cover need no second check.
pub(super) struct Covers {
    /// For each vertex of the full mesh, the triangle that covers it, as indices into the full mesh.
    triangles: Vec<Option<[u32; 3]>>,
}

impl Covers {
    pub(super) fn new(vertex_count: usize) -> Self {
        Self {
            triangles: vec![None; vertex_count],
        }
    }
}

pub(super) struct StrayFinder<'a> {
    full: &'a Geometry,
    deformation: Deformation<'a>,
    posed: PosedVertices,
}

/// The level that is being checked.
struct Coarse<'a> {
    geometry: &'a Geometry,
    posed: PosedVertices,
}

impl<'a> StrayFinder<'a> {
    pub(super) fn new(full: &'a Geometry, deformation: Deformation<'a>) -> Self {
        Self {
            full,
            posed: deformation.apply(full),
            deformation,
        }
    }

    /// Returns the worst stray near each triangle of `level`, since mending that one usually mends
    /// the others. `indices_in_full` are the same triangles in the full mesh's vertices, and `error`
    /// is in model units.
    pub(super) fn find(
        &self,
        level: &Geometry,
        indices_in_full: &[u32],
        error: f32,
        covers: &mut Covers,
    ) -> Vec<usize> {
        let (triangles_in_full, _) = indices_in_full.as_chunks::<3>();
        let is_in_level: HashSet<&[u32; 3]> = triangles_in_full.iter().collect();
        let surface = Surface::new(&level.positions, &level.indices);
        let coarse = Coarse {
            geometry: level,
            posed: self.deformation.apply(level),
        };

        let mut worst_by_triangle: BTreeMap<Option<usize>, Stray> = BTreeMap::new();
        let mut last_cover: Option<&Triangle> = None;
        for (vertex, known_cover) in covers.triangles.iter_mut().enumerate() {
            if known_cover.is_some_and(|triangle| is_in_level.contains(&triangle)) {
                continue;
            }
            let position = Vec3A::from(self.full.positions[vertex]);
            let gap_to = |triangle: &Triangle| self.gap(vertex, triangle, &coarse, error);
            let is_cover = |triangle: &&Triangle| gap_to(triangle).is_none();
            let reach = error / self.deformation.scale();
            let search = || surface.near(position, reach).find(is_cover);
            // Neighbours in the list are often neighbours on the mesh, which saves a search.
            if let Some(cover) = last_cover.filter(is_cover).or_else(search) {
                *known_cover = Some(triangles_in_full[cover.index]);
                last_cover = Some(cover);
                continue;
            }

            let nearest = surface.nearest(position);
            let distance = match nearest.map(gap_to) {
                Some(Some(gap)) => gap,
                // The search looks at only so many triangles, and has missed this cover.
                Some(None) => continue,
                // The level has no triangles.
                None => f32::INFINITY,
            };
            let key = nearest.map(|triangle| triangle.index);
            if worst_by_triangle
                .get(&key)
                .is_none_or(|worst| worst.distance < distance)
            {
                worst_by_triangle.insert(key, Stray { vertex, distance });
            }
        }
        worst_by_triangle
            .values()
            .map(|stray| stray.vertex)
            .collect()
    }

    /// The first distance over `error` that is found between a vertex of the full mesh and a triangle
    /// of the level, in model units. `None` if the triangle covers the vertex.
    fn gap(&self, vertex: usize, triangle: &Triangle, coarse: &Coarse, error: f32) -> Option<f32> {
        let position = Vec3A::from(self.full.positions[vertex]);
        let shares = nearest_shares(position, triangle.corners);

        let [a, b, c] = triangle
            .vertices
            .map(|corner| coarse.posed.of(corner as usize));
        let mut squared_gap = 0.0f32;
        for (pose, &posed) in self.posed.of(vertex).iter().enumerate() {
            // The point that is nearest before skinning is quick to find, and usually near enough.
            let corners = [a[pose], b[pose], c[pose]];
            if mix(corners, shares).distance_squared(posed) <= error * error {
                continue;
            }
            squared_gap = squared_gap.max(squared_distance(posed, corners));
            if squared_gap > error * error {
                return Some(squared_gap.sqrt());
            }
        }
        let morph_gap = self.morph_gap(vertex, triangle, shares, coarse.geometry);
        (morph_gap > error).then_some(morph_gap)
    }

    /// How far morph targets that the game sets can take a vertex from a triangle, in model units.
    fn morph_gap(&self, vertex: usize, triangle: &Triangle, shares: Vec3, level: &Geometry) -> f32 {
        if self.full.morphs.is_empty() {
            return 0.0;
        }
        let position = Vec3A::from(self.full.positions[vertex]);

        // In increasing order.
        let mut largest_gaps = [0.0f32; SIMULTANEOUS_MORPHS];
        for (full_deltas, level_deltas) in self.full.morphs.iter().zip(&level.morphs) {
            let position_delta = |[position, ..]: [[f32; 3]; 3]| Vec3A::from(position);
            let corner_deltas = triangle
                .vertices
                .map(|corner| position_delta(level_deltas[corner as usize]));
            let gap = mix(corner_deltas, shares).distance(position_delta(full_deltas[vertex]));
            if gap > largest_gaps[0] {
                largest_gaps[0] = gap;
                largest_gaps.sort_by(f32::total_cmp);
            }
        }
        let unmorphed_gap = mix(triangle.corners, shares).distance(position);
        (unmorphed_gap + largest_gaps.iter().sum::<f32>()) * self.deformation.scale()
    }
}
