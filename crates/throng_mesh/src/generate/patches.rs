//! Finds the part of the full mesh that each triangle of a level stands for.

use glam::{Vec3, Vec3A};
use throng_gltf::Geometry;

use super::surface::Surface;
use crate::triangle::{corners_of, face_normal, nearest_shares, squared_distance};

/// The triangles of the full mesh that are nearest to one triangle of a level. It may be empty.
pub(super) type Patch = Vec<PatchTriangle>;

#[derive(Clone)]
pub(super) struct PatchTriangle {
    /// Indices into the full mesh.
    vertices: [u32; 3],
    pub(super) area: f32,
    /// Where its middle is on the level's triangle.
    pub(super) shares: Vec3,
}

impl PatchTriangle {
    /// The value at its middle of one of the full mesh's attributes.
    pub(super) fn mean_of<const N: usize>(&self, attribute: &[[f32; N]]) -> [f32; N] {
        let [a, b, c] = self.vertices.map(|vertex| attribute[vertex as usize]);
        std::array::from_fn(|index| (a[index] + b[index] + c[index]) / 3.0)
    }
}

/// A patch for each triangle of `level`. `error` is the level's, in the units of the two meshes.
pub(super) fn find_patches(level: &Geometry, full: &Geometry, error: f32) -> Vec<Patch> {
    let surface = Surface::new(&level.positions, &level.indices);
    let mut patches = vec![Patch::new(); level.indices.len() / 3];
    let (triangles, _) = full.indices.as_chunks::<3>();
    for &vertices in triangles {
        let corners = corners_of(vertices, &full.positions);
        let middle = corners.into_iter().sum::<Vec3A>() / 3.0;
        let facing = face_normal(corners);

        // The other side of a thin part is near too, but faces the other way.
        let nearest = surface
            .near(middle, error)
            .filter(|triangle| face_normal(triangle.corners).dot(facing) > 0.0)
            .map(|triangle| (triangle, squared_distance(middle, triangle.corners)))
            .min_by(|(_, a), (_, b)| a.total_cmp(b));
        if let Some((nearest, _)) = nearest {
            patches[nearest.index].push(PatchTriangle {
                vertices,
                area: 0.5 * facing.length(),
                shares: nearest_shares(middle, nearest.corners),
            });
        }
    }
    patches
}
