//! Builds the one mesh that draws a [`Batch`] of pieces at a level of detail.
//!
//! A generated level is stored as indices into the full mesh. Here each piece gets just the
//! vertices that its level uses, and the pieces are joined end to end.

use throng_gltf::{Geometry, Piece};

use crate::batch::Batch;
use crate::inflate::inflate;
use crate::levels::{LodMeshes, PieceLevel};
use crate::rest_pose;

/// How far inflating a simplified piece may move its vertices, as a fraction of the level's error.
const MAX_INFLATION: f32 = 0.5;

impl LodMeshes {
    /// Builds a batch's mesh at a level. Returns `None` if nothing of it is left at that level.
    pub fn mesh(&self, batch: &Batch, level: usize) -> Option<Geometry> {
        let error = self.errors()[level];
        let mut merged: Option<Geometry> = None;
        for &piece_index in &batch.pieces {
            let piece_level = &self.pieces[piece_index].levels[level];
            let Some(mut mesh) = self.piece_mesh(piece_level, error) else {
                continue;
            };

            // The piece's joint indices count from its own range of the palette, and must count
            // from the batch's.
            let joint_offset = (piece_level.piece.palette.start - batch.palette.start) as u16;
            for joint in mesh.joints.as_flattened_mut() {
                *joint += joint_offset;
            }

            match &mut merged {
                Some(merged) => append(merged, mesh),
                None => merged = Some(mesh),
            }
        }
        merged
    }

    /// Builds a batch's full mesh as it looks at rest, with one joint and no morph targets.
    pub fn rigid_mesh(&self, batch: &Batch) -> Option<Geometry> {
        let binds = &self.rig.binds()[batch.palette.clone()];
        let full_mesh = self.mesh(batch, 0)?;
        Some(rest_pose::into_rigid(&self.rig, binds, full_mesh))
    }

    /// Builds the mesh of one piece, or returns `None` if it draws nothing. `error` is that of the
    /// level, in model units.
    fn piece_mesh(&self, level: &PieceLevel, error: f32) -> Option<Geometry> {
        let indices = self.indices(level);
        if indices.is_empty() {
            return None;
        }
        let full = &self.geometries[level.piece.geometry];
        let mut mesh = without_unused_vertices(full, indices);

        let is_simplified = indices.len() < full.indices.len();
        if is_simplified {
            let max_distance = MAX_INFLATION * error / self.rest_scale(&level.piece, &mesh);
            inflate(&mut mesh, full, max_distance);
        }
        Some(mesh)
    }

    /// The model units in one unit of the mesh's own space, judged by the first joint of its first
    /// vertex. An armature in centimetres, for one, makes the two differ.
    fn rest_scale(&self, piece: &Piece, mesh: &Geometry) -> f32 {
        let first_joint = usize::from(mesh.joints[0][0]);
        let bind = &self.rig.binds()[piece.palette.start + first_joint];
        let model_from_mesh = rest_pose::model_from_mesh(&self.rig, bind);
        let volume_scale = model_from_mesh.matrix3.determinant().abs();
        volume_scale.cbrt()
    }
}

/// Returns what `indices` draw, with only the vertices that they use, in the order of first use.
fn without_unused_vertices(geometry: &Geometry, indices: &[u32]) -> Geometry {
    let mut new_index_of_vertex: Vec<Option<u32>> = vec![None; geometry.positions.len()];
    let mut used_vertices = Vec::new();
    let mut new_indices = Vec::with_capacity(indices.len());
    for &vertex in indices {
        let new_index = match new_index_of_vertex[vertex as usize] {
            Some(new_index) => new_index,
            None => {
                let new_index = used_vertices.len() as u32;
                new_index_of_vertex[vertex as usize] = Some(new_index);
                used_vertices.push(vertex);
                new_index
            }
        };
        new_indices.push(new_index);
    }

    let mut compact = geometry.gather(&used_vertices);
    compact.indices = new_indices;
    compact
}

/// Adds a piece's mesh to the end of `merged`. Neither has morph targets, since a piece that has
/// some is alone in its batch.
fn append(merged: &mut Geometry, piece: Geometry) {
    let first_vertex = merged.positions.len() as u32;
    let shifted_indices = piece.indices.iter().map(|index| first_vertex + index);
    merged.indices.extend(shifted_indices);

    append_attribute(&mut merged.positions, piece.positions);
    append_attribute(&mut merged.normals, piece.normals);
    append_attribute(&mut merged.tangents, piece.tangents);
    for (merged_uvs, piece_uvs) in merged.uvs.iter_mut().zip(piece.uvs) {
        append_attribute(merged_uvs, piece_uvs);
    }
    append_attribute(&mut merged.colors, piece.colors);
    append_attribute(&mut merged.joints, piece.joints);
    append_attribute(&mut merged.weights, piece.weights);
}

/// Joins the values of one attribute, or drops the attribute if either side lacks it. Pieces are
/// batched by their full meshes, and a level that the file supplies may have other attributes.
fn append_attribute<T>(merged: &mut Vec<T>, piece: Vec<T>) {
    if merged.is_empty() || piece.is_empty() {
        merged.clear();
    } else {
        merged.extend(piece);
    }
}
