//! Makes the parts of a character from meshes that a program has built, with the checks that those
//! of a file get.

use glam::Affine3A;
use throng_core::{Bind, Morph, Rig};

use super::morphs::MAX_MORPH_TARGETS;
use super::palette::grow_bounds;
use super::{Part, Piece};
use crate::error::{Cause, inconsistent};
use crate::geometry::{Geometry, Topology};
use crate::materials::Texturing;
use crate::mesh::check_positions_are_finite;

/// The parts that have been added, and the lists that they refer to.
#[derive(Default)]
pub struct Assembly {
    /// In the order in which they were added. Each has one piece.
    pub parts: Vec<Part>,
    /// What [`Piece::geometry`] is an index into.
    pub geometries: Vec<Geometry>,
    /// The entries of the palette, which [`Piece::palette`] is a range of.
    pub binds: Vec<Bind>,
    /// What [`Piece::morphs`] is a range of.
    pub morphs: Vec<Morph>,
}

/// One mesh in one material.
pub struct LoosePart {
    /// What it is shown or hidden by.
    pub name: String,
    /// Each attribute that it has must have a value for each vertex. It needs no normals.
    pub geometry: Geometry,
    /// What its joint indices refer to.
    pub binds: Vec<Bind>,
    /// The name of each of its morph targets.
    pub morph_names: Vec<String>,
    /// Any number that stands for its material.
    pub material: usize,
}

impl Assembly {
    /// Checks a part and adds it. `skeleton` has the joints that its binds refer to.
    pub fn add(&mut self, skeleton: &Rig, mut part: LoosePart) -> Result<(), Cause> {
        let joint_count = skeleton.joints().len();
        if let Some(bind) = part.binds.iter().find(|bind| bind.joint >= joint_count) {
            return Err(inconsistent!(
                "its skin has joint {}, and the skeleton has only {joint_count}",
                bind.joint
            ));
        }
        let morph_count = part.geometry.morphs.len();
        if morph_count > MAX_MORPH_TARGETS {
            return Err(inconsistent!(
                "it has {morph_count} morph targets, and the most is {MAX_MORPH_TARGETS}"
            ));
        }
        let mut geometry = drawable(part.geometry)?;
        grow_bounds(&mut part.binds, &geometry)?;

        // As for a file, the first joint of the first vertex decides whether the mesh is mirrored.
        let first_bind = &part.binds[usize::from(geometry.joints[0][0])];
        let model_from_mesh: Affine3A =
            skeleton.rest_pose()[first_bind.joint] * first_bind.joint_from_bind;
        if model_from_mesh.matrix3.determinant() < 0.0 {
            geometry = geometry.with_reversed_winding();
        }

        // Morph targets belong to the joint that has the part's name, as they do to a file's node.
        let first_morph = self.morphs.len();
        let joint_with_name = skeleton
            .joints()
            .iter()
            .position(|joint| joint.name == part.name);
        let morph_joint = joint_with_name.unwrap_or(first_bind.joint);
        for name in part.morph_names {
            self.morphs.push(Morph::new(name, morph_joint, 0.0));
        }
        let first_entry = self.add_binds(&part.binds);
        let piece = Piece {
            geometry: self.geometries.len(),
            material: Some(part.material),
            palette: first_entry..first_entry + part.binds.len(),
            morphs: first_morph..self.morphs.len(),
            skinned: part.binds.len() > 1,
            // Its material is not known here, so any coordinates that it has are taken to matter.
            texturing: Texturing {
                uv_scales: geometry.uvs.each_ref().map(|uvs| uvs.first().map(|_| 1.0)),
                has_normal_map: !geometry.tangents.is_empty(),
            },
        };
        self.parts.push(Part {
            name: part.name,
            node: self.parts.len(),
            pieces: vec![piece],
        });
        self.geometries.push(geometry);
        Ok(())
    }

    /// Adds binds to the palette, and returns the entry at which they start. Parts with the same
    /// skin share one run of entries.
    fn add_binds(&mut self, binds: &[Bind]) -> usize {
        let is_same = |(old, new): (&Bind, &Bind)| {
            old.joint == new.joint && old.joint_from_bind == new.joint_from_bind
        };
        let mut runs = self.binds.windows(binds.len());
        let Some(start) = runs.position(|run| run.iter().zip(binds).all(is_same)) else {
            self.binds.extend_from_slice(binds);
            return self.binds.len() - binds.len();
        };
        for (old, new) in self.binds[start..].iter_mut().zip(binds) {
            old.vertices = old.vertices.union(new.vertices);
            old.morph_reach = old.morph_reach.max(new.morph_reach);
        }
        start
    }
}

/// Refuses what cannot be drawn, scales each vertex's weights to sum to 1, and adds missing normals.
fn drawable(mut geometry: Geometry) -> Result<Geometry, Cause> {
    let indices_per_shape = match geometry.topology {
        Topology::Points => 1,
        Topology::Lines => 2,
        Topology::Triangles => 3,
    };
    let shape_count = geometry.indices.len() / indices_per_shape;
    geometry.indices.truncate(shape_count * indices_per_shape);
    if geometry.indices.is_empty() {
        return Err(inconsistent!("its mesh draws nothing"));
    }
    if geometry.joints.is_empty() || geometry.weights.is_empty() {
        return Err(inconsistent!("its mesh has no joint indices and weights"));
    }
    check_positions_are_finite(&geometry)?;

    for (joints, weights) in geometry.joints.iter_mut().zip(&mut geometry.weights) {
        let total: f32 = weights.iter().sum();
        if !total.is_normal() || weights.iter().any(|&weight| weight < 0.0) {
            return Err(inconsistent!("a vertex has the weights {weights:?}"));
        }
        for (joint, weight) in joints.iter_mut().zip(weights) {
            *weight /= total;
            if *weight == 0.0 {
                *joint = 0;
            }
        }
    }

    if geometry.topology == Topology::Triangles && geometry.normals.is_empty() {
        return Ok(geometry.flat_shaded());
    }
    Ok(geometry)
}
