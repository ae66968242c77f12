//! Reads one primitive, a set of vertices with one material, into a [`Geometry`].
//!
//! Every geometry comes out ready to be skinned. A rigid primitive gets a single joint at full
//! weight, so that it is drawn the same way as a skinned one and the two can be merged.

use glam::Vec3;
use serde::Deserialize;

use super::attributes::{AttributeMap, AttributeReader};
use super::indices;
use super::influences::read_influences;
use crate::accessor::Accessors;
use crate::error::{Cause, inconsistent};
use crate::geometry::{Geometry, MorphDelta, Topology, position_delta};
use crate::warning::{Warning, Warnings};

/// The attributes that are read from a primitive, besides its joints and weights.
const VERTEX_ATTRIBUTES: [&str; 6] = [
    "POSITION",
    "NORMAL",
    "TANGENT",
    "TEXCOORD_0",
    "TEXCOORD_1",
    "COLOR_0",
];

/// The attributes that are read from a morph target, in the order of a [`MorphDelta`].
const MORPH_ATTRIBUTES: [&str; 3] = ["POSITION", "NORMAL", "TANGENT"];

/// The size of a vertex that has every attribute, without its morph targets.
const VERTEX_BYTES: u64 = 96;

/// What every vertex has even if the file stores nothing for it: joints, weights and an index.
const IMPLIED_VERTEX_BYTES: u64 = 28;

const MORPH_DELTA_BYTES: u64 = size_of::<MorphDelta>() as u64;

/// How a primitive is moved. One primitive can be used in both ways, by different nodes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Skinning {
    /// As a whole, with its node. Any joints and weights in the file are ignored.
    Rigid,
    /// By the joints of its node's skin.
    Skinned,
}

/// A primitive as the file has it. The `gltf` crate's own type drops attributes it does not know.
#[derive(Deserialize)]
pub(crate) struct Primitive {
    attributes: AttributeMap,
    /// The accessor of the indices. Without one, the vertices are drawn in order.
    indices: Option<usize>,
    pub(crate) material: Option<usize>,
    /// What the indices draw, as one of glTF's codes for triangles, strips and so on.
    mode: Option<u32>,
    /// The morph targets.
    #[serde(default)]
    targets: Vec<AttributeMap>,
    #[serde(default)]
    pub(super) extras: serde_json::Value,
}

/// All that decides a primitive's geometry.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct GeometrySource<'a> {
    attributes: &'a AttributeMap,
    indices: Option<usize>,
    mode: Option<u32>,
    targets: &'a [AttributeMap],
    skinning: Skinning,
}

impl Primitive {
    pub(crate) fn source(&self, skinning: Skinning) -> GeometrySource<'_> {
        GeometrySource {
            attributes: &self.attributes,
            indices: self.indices,
            mode: self.mode,
            targets: &self.targets,
            skinning,
        }
    }

    pub(crate) fn has_skin_attributes(&self) -> bool {
        self.attributes.contains_key("JOINTS_0") && self.attributes.contains_key("WEIGHTS_0")
    }

    pub(crate) fn morph_target_count(&self) -> usize {
        self.targets.len()
    }

    /// Returns `None` if the primitive has nothing to draw.
    pub(crate) fn read(
        &self,
        accessors: &Accessors,
        skinning: Skinning,
        warnings: &mut Warnings,
    ) -> Result<Option<Geometry>, Cause> {
        let Some(&position_accessor) = self.attributes.get("POSITION") else {
            return Ok(None);
        };
        let positions = accessors.floats::<3>(position_accessor)?;
        let vertex_count = positions.len();
        let budget = &accessors.budget;
        budget.charge(vertex_count as u64 * IMPLIED_VERTEX_BYTES, || {
            format!("a mesh of {vertex_count} vertices")
        })?;

        // Read the vertices.
        let reader = AttributeReader {
            accessors,
            attributes: &self.attributes,
            vertex_count,
        };
        let mut geometry = Geometry {
            positions,
            normals: reader.floats("NORMAL")?,
            tangents: reader.floats("TANGENT")?,
            uvs: [reader.floats("TEXCOORD_0")?, reader.floats("TEXCOORD_1")?],
            colors: reader.colors("COLOR_0")?,
            joints: vec![[0; 4]; vertex_count],
            weights: vec![[1.0, 0.0, 0.0, 0.0]; vertex_count],
            ..Geometry::default()
        };
        if skinning == Skinning::Skinned {
            read_influences(&reader, &mut geometry, warnings)?;
        }
        for target in &self.targets {
            let deltas = read_morph_target(accessors, target, vertex_count)?;
            geometry.morphs.push(deltas);
        }
        check_positions_are_finite(&geometry)?;
        self.warn_of_ignored_attributes(warnings);

        // Read what is drawn with them.
        let file_indices = self.read_indices(accessors, vertex_count)?;
        let added_indices = indices::max_added_by_listing(self.mode, file_indices.len());
        budget.charge_for::<u32>(added_indices, || "a strip, fan or loop".into())?;
        (geometry.topology, geometry.indices) = indices::to_list(self.mode, file_indices)?;
        if geometry.indices.is_empty() {
            return Ok(None);
        }

        // glTF asks for flat shading if there are no normals, which takes a vertex for each index.
        if geometry.topology == Topology::Triangles && geometry.normals.is_empty() {
            let bytes_per_vertex = VERTEX_BYTES + MORPH_DELTA_BYTES * self.targets.len() as u64;
            let bytes = geometry.indices.len() as u64 * bytes_per_vertex;
            budget.charge(bytes, || "a flat-shaded mesh".into())?;
            geometry = geometry.flat_shaded();
        }
        Ok(Some(geometry))
    }

    /// Reads the indices as the file has them, and checks that each names a vertex.
    fn read_indices(&self, accessors: &Accessors, vertex_count: usize) -> Result<Vec<u32>, Cause> {
        let Some(accessor) = self.indices else {
            return Ok((0..vertex_count as u32).collect());
        };
        let indices = accessors.integers::<1>(accessor)?.into_flattened();
        for &index in &indices {
            if index as usize >= vertex_count {
                return Err(inconsistent!(
                    "a mesh draws vertex {index}, but has only {vertex_count}"
                ));
            }
        }
        Ok(indices)
    }

    fn warn_of_ignored_attributes(&self, warnings: &mut Warnings) {
        for name in self.attributes.keys() {
            let is_for_skinning = name.starts_with("JOINTS_") || name.starts_with("WEIGHTS_");
            if !is_for_skinning && !VERTEX_ATTRIBUTES.contains(&name.as_str()) {
                warnings.add(Warning::AttributeIgnored(name.clone()));
            }
        }
        for name in self.targets.iter().flat_map(AttributeMap::keys) {
            if !MORPH_ATTRIBUTES.contains(&name.as_str()) {
                let description = format!("{name} of a morph target");
                warnings.add(Warning::AttributeIgnored(description));
            }
        }
    }
}

/// Returns a delta for each vertex. What the target does not change is zero.
fn read_morph_target(
    accessors: &Accessors,
    target: &AttributeMap,
    vertex_count: usize,
) -> Result<Vec<MorphDelta>, Cause> {
    let bytes = vertex_count as u64 * MORPH_DELTA_BYTES;
    accessors.budget.charge(bytes, || "a morph target".into())?;

    let reader = AttributeReader {
        accessors,
        attributes: target,
        vertex_count,
    };
    let mut deltas = vec![MorphDelta::default(); vertex_count];
    for (slot, name) in MORPH_ATTRIBUTES.into_iter().enumerate() {
        let values = reader.floats(name)?;
        for (delta, value) in deltas.iter_mut().zip(values) {
            delta[slot] = value;
        }
    }
    Ok(deltas)
}

/// Refuses positions, and changes of position, that no bounding box could hold.
pub(crate) fn check_positions_are_finite(geometry: &Geometry) -> Result<(), Cause> {
    let positions = geometry.positions.iter().copied().map(Vec3::from);
    let deltas = geometry.morphs.iter().flatten().map(position_delta);
    if positions.chain(deltas).all(Vec3::is_finite) {
        Ok(())
    } else {
        Err(inconsistent!("a vertex position is NaN or infinite"))
    }
}
