//! Pushes a simplified mesh outwards, to restore the volume that simplifying took from it.
//!
//! Its vertices lie on the full mesh's surface, so its faces cut inside every round limb. Each
//! character is off by less than a pixel, but a whole crowd of them looks thin.

use std::collections::HashMap;

use glam::Vec3;
use throng_gltf::Geometry;

/// The steps of the binary search for the distance. Six find it to 1/64 of the largest allowed.
const SEARCH_STEPS: u32 = 6;

/// Moves all vertices of `coarse` outwards by one distance, until it has the area or the volume of
/// `full`. The distance is less than `max_distance`, in the units of the two meshes.
///
/// Area is what the eye sees. Volume is a second limit, since some of the full mesh's area may be
/// hidden inside it.
pub(crate) fn inflate(coarse: &mut Geometry, full: &Geometry, max_distance: f32) {
    // The volume of a mesh with holes depends on the point that it is measured from, so both meshes
    // are measured from the middle of the full one.
    let centre = mean_corner(full);
    let target = measure(&full.indices, |vertex| position(full, vertex) - centre);

    // A mesh that its joints mirror is stored inside out: its volume is negative, and the normals
    // of its faces point inwards.
    let mut outwards = smooth_normals(coarse);
    for direction in &mut outwards {
        *direction *= target.volume.signum();
    }

    let mut distance = 0.0;
    for halvings in 1..=SEARCH_STEPS {
        let step = max_distance / (1 << halvings) as f32;
        let trial_distance = distance + step;
        let trial = measure(&coarse.indices, |vertex| {
            position(coarse, vertex) + outwards[vertex as usize] * trial_distance - centre
        });
        if trial.area <= target.area && trial.volume.abs() <= target.volume.abs() {
            distance = trial_distance;
        }
    }

    if distance > 0.0 {
        for (position, direction) in coarse.positions.iter_mut().zip(outwards) {
            *position = (Vec3::from(*position) + direction * distance).into();
        }
    }
}

/// The size of a mesh. Sizes are only compared with each other, so constant factors are left in.
struct MeshSize {
    /// Twice the surface area.
    area: f32,
    /// Six times the volume, which is negative if the mesh is inside out.
    volume: f32,
}

fn measure(indices: &[u32], position_of: impl Fn(u32) -> Vec3) -> MeshSize {
    let mut size = MeshSize {
        area: 0.0,
        volume: 0.0,
    };
    let (triangles, _) = indices.as_chunks::<3>();
    for triangle in triangles {
        let corners = triangle.map(&position_of);
        let normal = face_normal(corners);
        size.area += normal.length();
        // This is the tetrahedron between the triangle and the origin.
        size.volume += normal.dot(corners[0]);
    }
    size
}

/// Returns a unit normal for each vertex, averaged over the faces around it by their area.
///
/// All vertices at one position get the same normal, so that moving them opens no seam.
fn smooth_normals(geometry: &Geometry) -> Vec<Vec3> {
    let key_of = |position: Vec3| position.to_array().map(f32::to_bits);
    let mut sum_at_position: HashMap<[u32; 3], Vec3> = HashMap::new();
    let (triangles, _) = geometry.indices.as_chunks::<3>();
    for triangle in triangles {
        let corners = triangle.map(|vertex| position(geometry, vertex));
        let normal = face_normal(corners);
        for corner in corners {
            *sum_at_position.entry(key_of(corner)).or_default() += normal;
        }
    }

    let mut normals = Vec::with_capacity(geometry.positions.len());
    for &position in &geometry.positions {
        let sum = sum_at_position.get(&key_of(position.into()));
        normals.push(sum.map_or(Vec3::ZERO, |sum| sum.normalize_or_zero()));
    }
    normals
}

/// The mean position of the corners of all triangles.
fn mean_corner(geometry: &Geometry) -> Vec3 {
    let corners = geometry.indices.iter();
    let sum: Vec3 = corners.map(|&vertex| position(geometry, vertex)).sum();
    sum / geometry.indices.len() as f32
}

/// A triangle's normal, whose length is twice the triangle's area.
fn face_normal([first, second, third]: [Vec3; 3]) -> Vec3 {
    (second - first).cross(third - first)
}

fn position(geometry: &Geometry, vertex: u32) -> Vec3 {
    Vec3::from(geometry.positions[vertex as usize])
}
