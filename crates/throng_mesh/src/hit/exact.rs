//! Casts a ray at the full mesh's triangles, which are morphed and skinned on the CPU for it.

use glam::{Affine3A, Vec3, Vec3A};

use super::heaviest_joint;
use crate::levels::{LodMeshes, LodPiece};

/// How one file's meshes are posed. Joints, morph targets and parts go by their indices in that file.
pub trait MeshPose {
    /// A joint's matrix, in the space of the ray.
    fn joint_matrix(&self, joint: usize) -> Affine3A;
    /// A morph target's weight.
    fn morph_weight(&self, morph: usize) -> f32;
    /// Whether a part is there to be hit.
    fn has_part(&self, part: usize) -> bool;
}

/// Where a ray meets a triangle, from either side.
#[derive(Clone, Copy, Debug)]
pub struct TriangleHit {
    /// How far along the ray it is.
    pub distance: f32,
    /// That of the triangle, on the side that the ray comes from.
    pub normal: Vec3,
    /// The heaviest joint of the nearest corner.
    pub joint: usize,
}

impl LodMeshes {
    /// The nearest hit of a ray with a unit `direction`.
    pub fn cast_ray(
        &self,
        pose: &impl MeshPose,
        origin: Vec3,
        direction: Vec3,
    ) -> Option<TriangleHit> {
        let pieces = self
            .triangle_pieces()
            .filter(|piece| pose.has_part(piece.part));
        pieces
            .filter_map(|piece| self.cast_at_piece(piece, pose, origin.into(), direction.into()))
            .min_by(|first, second| first.distance.total_cmp(&second.distance))
    }

    fn cast_at_piece(
        &self,
        piece: &LodPiece,
        pose: &impl MeshPose,
        origin: Vec3A,
        direction: Vec3A,
    ) -> Option<TriangleHit> {
        let full = &piece.levels[0];
        let positions = self.posed_positions(piece, pose);
        let (triangles, _) = full.geometry.indices.as_chunks::<3>();

        let mut nearest: Option<TriangleHit> = None;
        for triangle in triangles {
            let corners = triangle.map(|vertex| positions[vertex as usize]);
            let Some((distance, shares)) = meet_triangle(corners, origin, direction) else {
                continue;
            };
            if nearest.is_some_and(|nearest| nearest.distance <= distance) {
                continue;
            }
            let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
            let facing_ray = normal * -normal.dot(direction).signum();
            let binds = &self.rig.binds()[full.palette.clone()];
            let nearest_corner = triangle[shares.max_position()] as usize;
            nearest = Some(TriangleHit {
                distance,
                normal: facing_ray.normalize_or(-direction).into(),
                joint: heaviest_joint(&full.geometry, binds, nearest_corner),
            });
        }
        nearest
    }

    fn posed_positions(&self, piece: &LodPiece, pose: &impl MeshPose) -> Vec<Vec3A> {
        let full = &piece.levels[0];
        let geometry = &*full.geometry;
        let mut positions: Vec<Vec3A> = geometry
            .positions
            .iter()
            .copied()
            .map(Vec3A::from)
            .collect();

        for (morph, deltas) in piece.full.morphs.clone().zip(&geometry.morphs) {
            let weight = pose.morph_weight(morph);
            for (position, &[delta, _normal, _tangent]) in positions.iter_mut().zip(deltas) {
                *position += Vec3A::from(delta) * weight;
            }
        }

        let binds = self.rig.binds()[full.palette.clone()].iter();
        let palette: Vec<Affine3A> = binds
            .map(|bind| pose.joint_matrix(bind.joint) * bind.joint_from_bind)
            .collect();
        let influences = geometry.joints.iter().zip(&geometry.weights);
        for (position, (entries, weights)) in positions.iter_mut().zip(influences) {
            let mut skinned = Vec3A::ZERO;
            for (&entry, &weight) in entries.iter().zip(weights) {
                skinned += palette[usize::from(entry)].transform_point3a(*position) * weight;
            }
            *position = skinned;
        }
        positions
    }
}

/// The distance along a ray to a triangle, and each corner's share of that point.
fn meet_triangle(corners: [Vec3A; 3], origin: Vec3A, direction: Vec3A) -> Option<(f32, Vec3)> {
    // Seen along the ray, a corner's share is the area between the ray and the opposite edge. Two
    // triangles get the same value for the edge that they share, so no ray slips between them.
    let from_origin = corners.map(|corner| corner - origin);
    let [first, second, third] = from_origin.map(|corner| corner.reject_from_normalized(direction));
    let area = |start: Vec3A, end: Vec3A| start.cross(end).dot(direction);
    let areas = Vec3::new(area(second, third), area(third, first), area(first, second));
    let shares = areas / areas.element_sum();

    let depths = Vec3::from(from_origin.map(|corner| corner.dot(direction)));
    let distance = shares.dot(depths);
    let is_inside = shares.cmpge(Vec3::ZERO).all();
    (is_inside && distance >= 0.0).then_some((distance, shares))
}
