//! Lays out the palette: the one list of skinning matrices that a whole character is drawn with.
//!
//! Each entry is a [`Bind`], which holds a joint and its inverse bind matrix. A skin takes
//! a range of entries, one for each of its joints, and a node with a rigid mesh takes an entry
//! for each instance of it, which is usually one. Each bind also keeps a box around the vertices
//! that it moves, from which the character's bounds are found without skinning any vertex.

use std::collections::HashMap;
use std::ops::Range;

use glam::{Affine3A, Mat4, Vec3};
use gltf::json;
use throng_core::{Bind, Bounds};

use super::source::PartSource;
use crate::error::{Cause, inconsistent};
use crate::geometry::{Geometry, position_delta};

/// What an entry is charged to the import's budget. The list doubles its memory as it grows.
const BIND_BYTES: u64 = 2 * size_of::<Bind>() as u64;

pub(super) struct PaletteBuilder<'a> {
    source: &'a PartSource<'a>,
    binds: Vec<Bind>,
    /// The entries of each skin that has been added, by its index in the file.
    range_of_skin: HashMap<usize, Range<usize>>,
    /// For each joint, whether its rest transform in model space is a reflection.
    joint_is_mirrored: Vec<bool>,
}

impl<'a> PaletteBuilder<'a> {
    pub(super) fn new(source: &'a PartSource<'a>) -> Self {
        let mut joint_is_mirrored: Vec<bool> = Vec::new();
        for joint in &source.hierarchy.joints {
            let parent_is_mirrored = joint.parent.is_some_and(|parent| joint_is_mirrored[parent]);
            // Two reflections cancel out.
            joint_is_mirrored.push(joint.rest.mirrors() != parent_is_mirrored);
        }
        Self {
            source,
            binds: Vec::new(),
            range_of_skin: HashMap::new(),
            joint_is_mirrored,
        }
    }

    /// Returns the entries of a skin, which are added the first time that they are asked for.
    pub(super) fn skin_range(&mut self, skin: usize) -> Result<Range<usize>, Cause> {
        if let Some(range) = self.range_of_skin.get(&skin) {
            return Ok(range.clone());
        }
        let start = self.binds.len();
        let joint_count = self.source.skins[skin].joints.len();
        let budget = &self.source.accessors.budget;
        budget.charge(joint_count as u64 * BIND_BYTES, || format!("skin {skin}"))?;
        self.add_skin(&self.source.skins[skin])?;
        let range = start..self.binds.len();
        self.range_of_skin.insert(skin, range.clone());
        Ok(range)
    }

    /// Adds an entry for each instance of a node's rigid mesh, and returns them.
    pub(super) fn add_instances(
        &mut self,
        node: usize,
        instances: &[Affine3A],
    ) -> Result<Range<usize>, Cause> {
        let budget = &self.source.accessors.budget;
        budget.charge(instances.len() as u64 * BIND_BYTES, || {
            format!("the mesh of node {node}")
        })?;
        let start = self.binds.len();
        for &node_from_instance in instances {
            self.add_bind(node, node_from_instance);
        }
        Ok(start..self.binds.len())
    }

    fn add_skin(&mut self, skin: &json::Skin) -> Result<(), Cause> {
        let Some(accessor) = skin.inverse_bind_matrices else {
            for node in &skin.joints {
                self.add_bind(node.value(), Affine3A::IDENTITY);
            }
            return Ok(());
        };
        let matrices = self.source.accessors.floats::<16>(accessor.value())?;
        if matrices.len() < skin.joints.len() {
            return Err(inconsistent!(
                "a skin has {} joints but {} inverse bind matrices",
                skin.joints.len(),
                matrices.len()
            ));
        }
        for (node, columns) in skin.joints.iter().zip(&matrices) {
            let joint_from_bind = Affine3A::from_mat4(Mat4::from_cols_array(columns));
            self.add_bind(node.value(), joint_from_bind);
        }
        Ok(())
    }

    fn add_bind(&mut self, node: usize, joint_from_bind: Affine3A) {
        // The node always has a joint: the hierarchy keeps every node of a skin that is in use, and
        // every node with a rigid primitive. This does not `expect` it, because the importer
        // promises never to panic. If an entry were missing, `grow_bounds` would refuse any vertex
        // that points past the shortened range.
        if let Some(joint) = self.source.hierarchy.joint_of_node[node] {
            self.binds.push(Bind::new(joint, joint_from_bind));
        }
    }

    /// [`grow_bounds`] for the entries in `range`.
    pub(super) fn grow_bounds(
        &mut self,
        range: Range<usize>,
        geometry: &Geometry,
    ) -> Result<(), Cause> {
        grow_bounds(&mut self.binds[range], geometry)
    }

    /// Whether the rest pose reflects `geometry`, judged by the first joint of its first vertex.
    /// The geometry must have passed [`Self::grow_bounds`] with the same range.
    pub(super) fn mirrors(&self, range: &Range<usize>, geometry: &Geometry) -> bool {
        let first_joint = usize::from(geometry.joints[0][0]);
        let bind = &self.binds[range.start + first_joint];
        let bind_mirrors = bind.joint_from_bind.matrix3.determinant() < 0.0;
        self.joint_is_mirrored[bind.joint] != bind_mirrors
    }

    pub(super) fn into_binds(self) -> Vec<Bind> {
        self.binds
    }
}

/// Grows the box of each bind around the vertices of `geometry` that it moves.
///
/// This also checks that every joint index of the geometry has a bind.
pub(super) fn grow_bounds(binds: &mut [Bind], geometry: &Geometry) -> Result<(), Cause> {
    let joint_count = binds.len();
    for (vertex, &position) in geometry.positions.iter().enumerate() {
        let morph_extent = morph_extent(geometry, vertex);
        let joints = geometry.joints[vertex];
        let weights = geometry.weights[vertex];
        for (joint, weight) in joints.into_iter().zip(weights) {
            let Some(bind) = binds.get_mut(usize::from(joint)) else {
                return Err(inconsistent!(
                    "a vertex uses joint {joint} of a skin that has {joint_count}"
                ));
            };
            if weight > 0.0 {
                include_vertex(bind, position.into(), morph_extent);
            }
        }
    }
    Ok(())
}

/// How far all morph targets together can move a vertex along each axis, at weights in -1..=1.
fn morph_extent(geometry: &Geometry, vertex: usize) -> Vec3 {
    geometry
        .morphs
        .iter()
        .map(|deltas| position_delta(&deltas[vertex]).abs())
        .sum()
}

/// Grows a bind's box around a vertex, wherever morphing takes it. Both vectors are in mesh space.
fn include_vertex(bind: &mut Bind, position: Vec3, morph_extent: Vec3) {
    let centre = bind.joint_from_bind.transform_point3(position);
    let half_size = bind.joint_from_bind.matrix3.abs() * morph_extent;
    bind.vertices = bind.vertices.union(Bounds::around(centre, half_size));
    bind.morph_reach = bind.morph_reach.max(half_size.length());
}
