//! Makes Bevy meshes: from the importer's geometry, and from a game's own mesh for a prop.

use bevy::asset::RenderAssetUsages;
use bevy::mesh::morph::MorphAttributes;
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use throng_gltf::{Geometry, Topology};

/// `material` is the one that it will be drawn with, which decides whether it needs tangents.
pub(super) fn mesh_from_geometry(geometry: Geometry, material: Option<&StandardMaterial>) -> Mesh {
    let topology = match geometry.topology {
        Topology::Points => PrimitiveTopology::PointList,
        Topology::Lines => PrimitiveTopology::LineList,
        Topology::Triangles => PrimitiveTopology::TriangleList,
    };
    let mut mesh = Mesh::new(topology, RenderAssetUsages::default());
    mesh.insert_indices(narrowest_indices(
        geometry.indices,
        geometry.positions.len(),
    ));

    let [uvs, second_uvs] = geometry.uvs;
    let joints = VertexAttributeValues::Uint16x4(geometry.joints);
    let attributes = [
        (Mesh::ATTRIBUTE_POSITION, geometry.positions.into()),
        (Mesh::ATTRIBUTE_NORMAL, geometry.normals.into()),
        (Mesh::ATTRIBUTE_TANGENT, geometry.tangents.into()),
        (Mesh::ATTRIBUTE_UV_0, uvs.into()),
        (Mesh::ATTRIBUTE_UV_1, second_uvs.into()),
        (Mesh::ATTRIBUTE_COLOR, geometry.colors.into()),
        (Mesh::ATTRIBUTE_JOINT_INDEX, joints),
        (Mesh::ATTRIBUTE_JOINT_WEIGHT, geometry.weights.into()),
    ];
    for (attribute, values) in attributes {
        if !VertexAttributeValues::is_empty(&values) {
            mesh.insert_attribute(attribute, values);
        }
    }

    if !geometry.morphs.is_empty() {
        let displacements = geometry.morphs.iter().flatten().map(morph_attributes);
        mesh.set_morph_targets(displacements.collect());
    }
    if material.is_some_and(|material| material.normal_map_texture.is_some()) {
        ensure_tangents(&mut mesh);
    }
    mesh
}

fn narrowest_indices(indices: Vec<u32>, vertex_count: usize) -> Indices {
    if vertex_count < usize::from(u16::MAX) {
        Indices::U16(indices.iter().map(|&index| index as u16).collect())
    } else {
        Indices::U32(indices)
    }
}

fn morph_attributes(&[position, normal, tangent]: &[[f32; 3]; 3]) -> MorphAttributes {
    MorphAttributes::new(position.into(), normal.into(), tangent.into())
}

fn ensure_tangents(mesh: &mut Mesh) {
    if mesh.contains_attribute(Mesh::ATTRIBUTE_TANGENT) {
        return;
    }
    if let Err(error) = mesh.generate_tangents() {
        warn!(
            "A character's normal map is unused, because its tangents cannot be generated: {error}"
        );
    }
}

/// A mesh's vertices and indices, without its morph targets. `None` if they are only on the GPU.
pub(super) fn copy_vertices(source: &Mesh) -> Option<Mesh> {
    let mut mesh = Mesh::new(source.primitive_topology(), RenderAssetUsages::default());
    for (attribute, values) in source.try_attributes().ok()? {
        mesh.insert_attribute(*attribute, values.clone());
    }
    if let Some(indices) = source.indices() {
        mesh.insert_indices(indices.clone());
    }
    Some(mesh)
}

/// A mesh whose every vertex follows joint 0, as a prop's does.
pub(super) struct RigidMesh {
    pub(super) mesh: Mesh,
    /// The distance from its origin to its furthest vertex.
    pub(super) radius: f32,
}

impl RigidMesh {
    /// `None` if the mesh has no positions.
    pub(super) fn new(mut mesh: Mesh) -> Option<Self> {
        let positions = mesh.attribute(Mesh::ATTRIBUTE_POSITION)?.as_float3()?;
        if positions.is_empty() {
            return None;
        }
        let distances = positions
            .iter()
            .map(|&position| Vec3::from(position).length());
        let radius = distances.fold(0.0, f32::max);

        let joints = VertexAttributeValues::Uint16x4(vec![[0; 4]; positions.len()]);
        let weights = vec![[1.0_f32, 0.0, 0.0, 0.0]; positions.len()];
        mesh.insert_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, joints);
        mesh.insert_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights);
        Some(Self { mesh, radius })
    }
}
