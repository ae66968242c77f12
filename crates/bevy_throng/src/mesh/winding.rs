//! Turns a mesh's faces round where it is drawn mirrored.
//!
//! The GPU tells the front of a triangle by the order of its corners on screen, its *winding*, and a
//! mirror reverses that. Bevy makes up for it only in the material, which cannot serve a mesh that
//! is half mirrored, or a material of the game's own. So the mesh's indices are reversed instead.

use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;

/// Which faces of a mesh are to be turned round.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Reversal {
    /// All of them are, as under a mirrored `Transform`. Bevy then sees to the tangents itself.
    pub(super) all_faces: bool,
    /// For each of the mesh's joint indices, whether that joint is mirrored, which turns its faces
    /// round once more. It may be empty if none is.
    pub(super) mirrored_joints: Vec<bool>,
}

impl Reversal {
    /// Whether it leaves a mesh as it is.
    pub(super) fn is_empty(&self) -> bool {
        !self.all_faces && !self.mirrored_joints.contains(&true)
    }

    pub(super) fn apply_to(&self, mesh: &mut Mesh) {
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
        let mut indices: Vec<u32> = match mesh.indices() {
            Some(indices) => indices.iter().map(|index| index as u32).collect(),
            None => (0..mesh.count_vertices() as u32).collect(),
        };
        match mesh.primitive_topology() {
            PrimitiveTopology::TriangleList => {
                for triangle in indices.chunks_exact_mut(3) {
                    if is_reversed(triangle) {
                        triangle.swap(1, 2);
                    }
                }
            }
            // Only a prop can be a strip, and it has one joint. The winding of a strip's triangles
            // alternates, so one more at the start reverses them all.
            PrimitiveTopology::TriangleStrip
                if !indices.is_empty() && is_reversed(&indices[..1]) =>
            {
                indices.insert(0, indices[0]);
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
