//! Gives a level of detail the normals, colours and texture coordinates that make it look like the
//! full mesh.
//!
//! The vertices that simplifying keeps are those on ridges, creases and seams, so their own values
//! are the least typical. Their normals point sideways, and spread over large triangles they would
//! darken a whole crowd. So each corner of a triangle takes its values from the triangle's patch.

use glam::{Vec2, Vec3A, Vec4};
use throng_gltf::Geometry;

use super::patches::{Patch, PatchTriangle, find_patches};

/// The corners at a vertex share one normal unless they differ by more than this, when the vertex
/// is split. Smoothing over a sharper edge would darken the faces on both sides.
const CREASE_DEGREES: f32 = 45.0;

/// Two places in a texture are taken to look alike if they are within this share of its width.
const TEXTURE_TOLERANCE: f32 = 1.0 / 32.0;

/// How many places in its patch are tried as the one colour of a triangle.
const TRIED_PLACES: usize = 8;

/// What one corner of a triangle should look like, or all the corners that share a vertex.
#[derive(Clone, Copy)]
struct Corner {
    /// The level's vertex that is at this corner.
    vertex: u32,
    /// The area of the full mesh that it stands for. The two sums are weighted by area.
    area: f32,
    normal_sum: Vec3A,
    color_sum: Vec4,
    /// Texture coordinates to use in place of the vertex's own.
    uv: Option<Vec2>,
}

impl Corner {
    fn can_share_vertex_with(&self, other: &Self) -> bool {
        // A sum of zero agrees with any other.
        let lengths = self.normal_sum.length() * other.normal_sum.length();
        let is_smooth =
            self.normal_sum.dot(other.normal_sum) >= CREASE_DEGREES.to_radians().cos() * lengths;
        is_smooth && self.uv == other.uv
    }

    fn add(&mut self, other: &Self) {
        self.area += other.area;
        self.normal_sum += other.normal_sum;
        self.color_sum += other.color_sum;
    }

    fn write_to(&self, geometry: &mut Geometry, vertex: usize) {
        if let Some(normal) = self.normal_sum.try_normalize() {
            geometry.normals[vertex] = normal.into();
            if let Some(tangent) = geometry.tangents.get_mut(vertex) {
                *tangent = at_right_angles(Vec4::from(*tangent), normal).into();
            }
        }
        if let Some(color) = geometry.colors.get_mut(vertex)
            && self.area > 0.0
        {
            *color = (self.color_sum / self.area).into();
        }
        if let Some(uv) = self.uv {
            geometry.uvs[0][vertex] = uv.into();
        }
    }
}

/// `error` is the level's, in the units of the two meshes. `uv_scale` is the widths of a texture in
/// one unit of the first texture coordinates, or `None` if no texture uses those.
pub(super) fn with_fitted_shading(
    level: &Geometry,
    full: &Geometry,
    error: f32,
    uv_scale: Option<f32>,
) -> Geometry {
    let uv_tolerance = uv_scale
        .filter(|_| !full.uvs[0].is_empty())
        .map(|scale| TEXTURE_TOLERANCE / scale);

    // Gather the corners into new vertices. Each old one is split as often as need be.
    let mut new_vertices: Vec<Corner> = Vec::new();
    let mut splits_of_vertex: Vec<Vec<usize>> = vec![Vec::new(); level.positions.len()];
    let mut indices = Vec::with_capacity(level.indices.len());
    let (triangles, _) = level.indices.as_chunks::<3>();
    for (&vertices, patch) in triangles.iter().zip(find_patches(level, full, error)) {
        let uv = uv_tolerance.and_then(|tolerance| {
            let own_uvs = vertices.map(|vertex| Vec2::from(level.uvs[0][vertex as usize]));
            better_uv(own_uvs, &patch, full, tolerance)
        });
        for corner in corners_of_patch(vertices, uv, &patch, full) {
            let splits = &mut splits_of_vertex[corner.vertex as usize];
            let can_share = |&split: &usize| new_vertices[split].can_share_vertex_with(&corner);
            if let Some(split) = splits.iter().copied().find(can_share) {
                new_vertices[split].add(&corner);
                indices.push(split as u32);
            } else {
                splits.push(new_vertices.len());
                indices.push(new_vertices.len() as u32);
                new_vertices.push(corner);
            }
        }
    }

    let old_vertices: Vec<u32> = new_vertices.iter().map(|corner| corner.vertex).collect();
    let mut fitted = level.gather(&old_vertices);
    fitted.indices = indices;
    for (vertex, corner) in new_vertices.iter().enumerate() {
        corner.write_to(&mut fitted, vertex);
    }
    fitted
}

/// Shares a patch out among the corners of its triangle, each of which gets the part nearest to it.
fn corners_of_patch(
    vertices: [u32; 3],
    uv: Option<Vec2>,
    patch: &Patch,
    full: &Geometry,
) -> [Corner; 3] {
    let mut corners = vertices.map(|vertex| Corner {
        vertex,
        area: 0.0,
        normal_sum: Vec3A::ZERO,
        color_sum: Vec4::ZERO,
        uv,
    });
    for triangle in patch {
        let normal = Vec3A::from(triangle.mean_of(&full.normals));
        let has_colors = !full.colors.is_empty();
        let color = if has_colors {
            triangle.mean_of(&full.colors).into()
        } else {
            Vec4::ONE
        };
        for (corner, share) in corners.iter_mut().zip(triangle.shares.to_array()) {
            let area = triangle.area * share;
            corner.area += area;
            corner.normal_sum += normal * area;
            corner.color_sum += color * area;
        }
    }
    corners
}

/// One place in the texture that suits more of the patch than the triangle's own coordinates do.
///
/// A triangle that has been stretched over a seam shows all that lies between its two sides in the
/// texture, which for a palette is colours that the model does not have.
fn better_uv(own_uvs: [Vec2; 3], patch: &Patch, full: &Geometry, tolerance: f32) -> Option<Vec2> {
    let true_uv = |triangle: &PatchTriangle| Vec2::from(triangle.mean_of(&full.uvs[0]));
    let suited_area = |[a, b, c]: [Vec2; 3]| -> f32 {
        let is_suited = |triangle: &&PatchTriangle| {
            let shown_uv = a * triangle.shares.x + b * triangle.shares.y + c * triangle.shares.z;
            shown_uv.distance(true_uv(triangle)) <= tolerance
        };
        patch
            .iter()
            .filter(is_suited)
            .map(|triangle| triangle.area)
            .sum()
    };

    let mut best_uv = None;
    let mut best_area = suited_area(own_uvs);
    for triangle in patch
        .iter()
        .step_by(patch.len().div_ceil(TRIED_PLACES).max(1))
    {
        let uv = true_uv(triangle);
        let area = suited_area([uv; 3]);
        if area > best_area {
            best_uv = Some(uv);
            best_area = area;
        }
    }
    best_uv
}

/// The nearest tangent that is at right angles to `normal`. Its handedness, in `w`, is kept.
fn at_right_angles(tangent: Vec4, normal: Vec3A) -> Vec4 {
    let direction = Vec3A::from_vec4(tangent);
    let turned = direction
        .reject_from_normalized(normal)
        .normalize_or(direction);
    turned.extend(tangent.w)
}
