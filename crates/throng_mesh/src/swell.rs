//! Gives a simplified mesh back its bulk.
//!
//! Its vertices lie on the full surface, so its faces cut through every round limb. Each character
//! is off by less than a pixel, but a whole crowd of them looks thin.

use std::collections::HashMap;

use glam::Vec3;
use throng_gltf::Geometry;

/// Moves the vertices of `coarse` outwards by at most `most`, until it has the area or the volume
/// of `full`. Area is what the eye sees, and volume guards against area that was hidden inside.
pub(crate) fn swell(coarse: &mut Geometry, full: &Geometry, most: f32) {
    let position =
        |geometry: &Geometry, vertex: u32| Vec3::from(geometry.positions[vertex as usize]);
    let centre = full
        .indices
        .iter()
        .map(|&vertex| position(full, vertex))
        .sum::<Vec3>()
        / full.indices.len() as f32;
    let (area, volume) = measure(&full.indices, |vertex| position(full, vertex) - centre);
    // A mesh that its joints mirror is inside out here.
    let outwards: Vec<_> = normals(coarse)
        .into_iter()
        .map(|normal| normal * volume.signum())
        .collect();
    let fits = |distance: f32| {
        let moved =
            |vertex: u32| position(coarse, vertex) + outwards[vertex as usize] * distance - centre;
        let (own_area, own_volume) = measure(&coarse.indices, moved);
        own_area <= area && own_volume.abs() <= volume.abs()
    };
    let steps = (1..=6).map(|halvings| most / (1 << halvings) as f32);
    let distance = steps.fold(0.0, |distance, step| {
        if fits(distance + step) {
            distance + step
        } else {
            distance
        }
    });
    if distance > 0.0 {
        for (position, outwards) in coarse.positions.iter_mut().zip(outwards) {
            *position = (Vec3::from(*position) + outwards * distance).into();
        }
    }
}

/// Twice the area, and six times the signed volume.
fn measure(indices: &[u32], position: impl Fn(u32) -> Vec3) -> (f32, f32) {
    let triangles = indices
        .as_chunks::<3>()
        .0
        .iter()
        .map(|corners| corners.map(&position));
    triangles.fold((0.0, 0.0), |(area, volume), [a, b, c]| {
        let normal = (b - a).cross(c - a);
        (area + normal.length(), volume + normal.dot(a))
    })
}

/// The same for all vertices at one place, so that no seam opens.
fn normals(geometry: &Geometry) -> Vec<Vec3> {
    let key = |position: &[f32; 3]| position.map(f32::to_bits);
    let mut sums: HashMap<_, Vec3> = HashMap::new();
    for corners in geometry.indices.as_chunks::<3>().0 {
        let corners = corners.map(|vertex| geometry.positions[vertex as usize]);
        let [a, b, c] = corners.map(Vec3::from);
        corners
            .iter()
            .for_each(|corner| *sums.entry(key(corner)).or_default() += (b - a).cross(c - a));
    }
    geometry
        .positions
        .iter()
        .map(|position| {
            sums.get(&key(position))
                .map_or(Vec3::ZERO, |sum| sum.normalize_or_zero())
        })
        .collect()
}
