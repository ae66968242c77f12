//! Turns a mesh's faces round where it is drawn mirrored.
//!
//! The GPU tells the front of a triangle by the order of its corners on screen, its *winding*, and a
//! mirror reverses that. Bevy makes up for it only in the material, which cannot serve a mesh that
//! is half mirrored, or a material of the game's own. So the mesh's indices are reversed instead.

use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;

/// The index that ends one strip of triangles and begins another.
const RESTART: u32 = u32::MAX;

/// Which faces of a mesh are to be turned round.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Reversal {
    /// All of them are, as under a mirrored `Transform`. Bevy then sees to the tangents itself.
    pub(super) all_faces: bool,
    /// For each of the mesh's joint indices, whether that joint is mirrored, which turns its faces
    /// round once more. It is empty if none is.
    pub(super) mirrored_joints: Vec<bool>,
}

impl Reversal {
    /// Whether it leaves a mesh as it is.
    pub(super) fn is_empty(&self) -> bool {
        !self.all_faces && self.mirrored_joints.is_empty()
    }

    pub(super) fn apply_to(&self, mesh: &mut Mesh) {
        // A vertex or a face counts as mirrored if most of its weight is on mirrored joints.
        let shares = self.mirrored_shares(mesh);
        if let Some(VertexAttributeValues::Float32x4(tangents)) =
            mesh.attribute_mut(Mesh::ATTRIBUTE_TANGENT)
        {
            for ([.., handedness], &share) in tangents.iter_mut().zip(&shares) {
                if share > 0.5 {
                    *handedness = -*handedness;
                }
            }
        }

        let is_reversed = |vertices: &[u32]| {
            let share_of = |&vertex: &u32| shares.get(vertex as usize).copied().unwrap_or(0.0);
            let is_mirrored =
                vertices.iter().map(share_of).sum::<f32>() > 0.5 * vertices.len() as f32;
            is_mirrored != self.all_faces
        };
        let mut indices = wide_indices(mesh);
        match mesh.primitive_topology() {
            PrimitiveTopology::TriangleList => {
                for triangle in indices.chunks_exact_mut(3) {
                    if is_reversed(triangle) {
                        triangle.swap(1, 2);
                    }
                }
            }
            // Only a prop can be a strip, and it has one joint.
            PrimitiveTopology::TriangleStrip if is_reversed(&[0]) => {
                indices = reversed_strips(&indices);
            }
            _ => return,
        }
        mesh.insert_indices(Indices::U32(indices));
    }

    /// For each vertex, the share of its weight that is on mirrored joints.
    fn mirrored_shares(&self, mesh: &Mesh) -> Vec<f32> {
        let (
            Some(VertexAttributeValues::Uint16x4(joints)),
            Some(VertexAttributeValues::Float32x4(weights)),
        ) = (
            mesh.attribute(Mesh::ATTRIBUTE_JOINT_INDEX),
            mesh.attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT),
        )
        else {
            return Vec::new();
        };
        let is_mirrored = |joint: u16| self.mirrored_joints.get(usize::from(joint)) == Some(&true);
        let share_of = |(joints, weights): (&[u16; 4], &[f32; 4])| -> f32 {
            let influences = joints.iter().zip(weights);
            influences
                .filter(|&(&joint, _)| is_mirrored(joint))
                .map(|(_, weight)| weight)
                .sum()
        };
        joints.iter().zip(weights).map(share_of).collect()
    }
}

/// A mesh's indices in 32 bits, whether it has any or not.
fn wide_indices(mesh: &Mesh) -> Vec<u32> {
    let is_strip = mesh.primitive_topology().is_strip();
    let widen = |&index: &u16| match index {
        u16::MAX if is_strip => RESTART,
        _ => u32::from(index),
    };
    match mesh.indices() {
        Some(Indices::U16(indices)) => indices.iter().map(widen).collect(),
        Some(Indices::U32(indices)) => indices.clone(),
        None => (0..mesh.count_vertices() as u32).collect(),
    }
}

/// The winding of a strip's triangles alternates, so one more at its start reverses them all.
fn reversed_strips(indices: &[u32]) -> Vec<u32> {
    let mut reversed = Vec::new();
    for strip in indices.split_inclusive(|&index| index == RESTART) {
        reversed.push(strip[0]);
        reversed.extend(strip);
    }
    reversed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_strip_of_a_mesh_is_turned_round() {
        let mut mesh = Mesh::new(PrimitiveTopology::TriangleStrip, default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, vec![Vec3::ZERO; 6])
            .with_inserted_indices(Indices::U16(vec![0, 1, 2, u16::MAX, 3, 4, 5]));
        let reversal = Reversal {
            all_faces: true,
            mirrored_joints: Vec::new(),
        };
        reversal.apply_to(&mut mesh);
        assert_eq!(wide_indices(&mesh), [0, 0, 1, 2, RESTART, 3, 3, 4, 5]);
    }
}
