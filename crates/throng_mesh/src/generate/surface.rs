//! Finds the triangles of a mesh that are near a point.

use glam::Vec3A;
use rstar::{AABB, PointDistance, RTree, RTreeObject};

use crate::triangle::{corners_of, squared_distance};

/// The most triangles that one search looks at. Only in a tangle do more lie near one point, and
/// without a limit that would make the time grow with the square of the mesh's size.
const MAX_CANDIDATES: usize = 64;

pub(super) struct Surface(RTree<Triangle>);

pub(super) struct Triangle {
    /// Its position in the mesh's list of triangles.
    pub(super) index: usize,
    pub(super) vertices: [u32; 3],
    pub(super) corners: [Vec3A; 3],
}

impl Surface {
    /// The positions must be finite.
    pub(super) fn new(positions: &[[f32; 3]], indices: &[u32]) -> Self {
        let (triples, _) = indices.as_chunks::<3>();
        let triangles = triples
            .iter()
            .enumerate()
            .map(|(index, &vertices)| Triangle {
                index,
                vertices,
                corners: corners_of(vertices, positions),
            });
        Self(RTree::bulk_load(triangles.collect()))
    }

    /// Up to [`MAX_CANDIDATES`] of the triangles that may be within `distance` of `point`.
    pub(super) fn near(&self, point: Vec3A, distance: f32) -> impl Iterator<Item = &Triangle> {
        let around = AABB::from_corners((point - distance).into(), (point + distance).into());
        self.0
            .locate_in_envelope_intersecting(around)
            .take(MAX_CANDIDATES)
    }

    pub(super) fn nearest(&self, point: Vec3A) -> Option<&Triangle> {
        self.0.nearest_neighbor(point.into())
    }
}

impl RTreeObject for Triangle {
    type Envelope = AABB<[f32; 3]>;

    fn envelope(&self) -> Self::Envelope {
        let [a, b, c] = self.corners;
        AABB::from_corners(a.min(b).min(c).into(), a.max(b).max(c).into())
    }
}

impl PointDistance for Triangle {
    fn distance_2(&self, &point: &[f32; 3]) -> f32 {
        squared_distance(point.into(), self.corners)
    }
}
