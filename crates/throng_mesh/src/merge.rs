//! Builds the one mesh that draws a [`Batch`] of pieces at a level of detail.
//!
//! This runs within a frame, so all it does is join the pieces end to end.

use throng_gltf::{Geometry, Topology};

use crate::batch::Batch;
use crate::levels::LodMeshes;
use crate::skinning;
use crate::vertices::{append, without_unused_vertices};

impl LodMeshes {
    /// Builds a batch's mesh at a level. Returns `None` if nothing of it is left at that level.
    pub fn mesh(&self, batch: &Batch, level: usize) -> Option<Geometry> {
        let mut merged: Option<Geometry> = None;
        for &piece_index in &batch.pieces {
            let piece_level = &self.pieces[piece_index].levels[level];
            if piece_level.geometry.indices.is_empty() {
                continue;
            }
            let mut mesh = Geometry::clone(&piece_level.geometry);

            // The piece's joint indices count from its own range of the palette, and must count
            // from the batch's.
            let joint_offset = (piece_level.palette.start - batch.palette.start) as u16;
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

    /// Builds a batch's mesh at every level, from the full mesh down. The list is empty if the
    /// batch draws nothing.
    ///
    /// A renderer needs some mesh even at a level where the batch has vanished, and gets a triangle
    /// or a line of no size. A point would still show, so a batch of points keeps its full mesh.
    pub fn meshes(&self, batch: &Batch) -> Vec<Geometry> {
        let Some(full) = self.mesh(batch, 0) else {
            return Vec::new();
        };
        let vanished = || match full.topology {
            Topology::Triangles => without_unused_vertices(&full, &[0; 3]),
            Topology::Lines => without_unused_vertices(&full, &[0; 2]),
            Topology::Points => full.clone(),
        };
        let at_level = |level| self.mesh(batch, level).unwrap_or_else(vanished);
        let mut meshes: Vec<Geometry> = (1..self.errors.len()).map(at_level).collect();
        meshes.insert(0, full);
        meshes
    }

    /// Builds a batch's full mesh as it looks at rest, with one joint and no morph targets.
    pub fn rigid_mesh(&self, batch: &Batch) -> Option<Geometry> {
        let binds = &self.rig.binds()[batch.palette.clone()];
        let full_mesh = self.mesh(batch, 0)?;
        Some(skinning::into_rigid(self.rig.rest_pose(), binds, full_mesh))
    }
}
