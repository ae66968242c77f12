//! Pushes a simplified mesh outwards, to give it back the bulk that simplifying took from it.
//!
//! Its vertices lie on the full mesh's surface, so its faces cut inside every round limb. Each
//! character is off by less than a pixel, but a whole crowd of them looks thin.

use std::collections::HashMap;

use glam::Vec3A;
use throng_gltf::Geometry;

use crate::triangle::{corners_of, face_normal};

/// A mesh is inflated only if that makes up for at least this share of its shortfall.
const MIN_RECOVERED_SHARE: f32 = 0.1;

/// Moves all vertices of `coarse` along their normals by one distance, of at most `max_distance`,
/// so that its `shortfall` comes near to zero.
pub(super) fn inflate(
    coarse: &mut Geometry,
    max_distance: f32,
    shortfall: impl Fn(&Geometry) -> f32,
) {
    let positions = coarse.positions.clone();
    let directions = smooth_normals(coarse);
    let move_by = |coarse: &mut Geometry, distance: f32| {
        for (vertex, moved) in coarse.positions.iter_mut().enumerate() {
            *moved = (Vec3A::from(positions[vertex]) + directions[vertex] * distance).into();
        }
    };

    // The shortfall changes about in step with the distance, so two measurements give the right
    // one. That is negative for a mesh that is stored inside out.
    let initial_shortfall = shortfall(coarse);
    move_by(coarse, max_distance);
    let gain = initial_shortfall - shortfall(coarse);
    // As a multiple of `max_distance`.
    let needed_move = initial_shortfall / gain;
    // Inflating does next to nothing for a flat mesh, which is better left where it is.
    let is_worth_it = needed_move.abs() <= 1.0 / MIN_RECOVERED_SHARE;
    let allowed_move = if is_worth_it {
        needed_move.clamp(-1.0, 1.0)
    } else {
        0.0
    };
    move_by(coarse, allowed_move * max_distance);
}

/// Returns a unit normal for each vertex, averaged over the faces around it by their area.
///
/// All vertices at one position get the same normal, so that moving them opens no seam.
fn smooth_normals(geometry: &Geometry) -> Vec<Vec3A> {
    let key_of = |position: Vec3A| position.to_array().map(f32::to_bits);
    let mut sum_at_position: HashMap<[u32; 3], Vec3A> = HashMap::new();
    let (triangles, _) = geometry.indices.as_chunks::<3>();
    for &triangle in triangles {
        let corners = corners_of(triangle, &geometry.positions);
        let normal = face_normal(corners);
        for corner in corners {
            *sum_at_position.entry(key_of(corner)).or_default() += normal;
        }
    }

    let mut normals = Vec::with_capacity(geometry.positions.len());
    for &position in &geometry.positions {
        let sum = sum_at_position.get(&key_of(position.into()));
        normals.push(sum.map_or(Vec3A::ZERO, |sum| sum.normalize_or_zero()));
    }
    normals
}
