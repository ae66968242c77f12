//! Reads a Bevy mesh back as geometry, for building a character of it or making its points.

use bevy::mesh::morph::MorphAttributes;
use bevy::mesh::{MeshVertexAttribute, PrimitiveTopology, VertexFormat};
use bevy::prelude::*;
use bytemuck::Pod;
use throng_gltf::{Geometry, Topology};

/// Why a mesh cannot be read.
#[derive(Debug, thiserror::Error)]
pub(crate) enum MeshProblem {
    #[error("its mesh is only on the GPU. Give it `RenderAssetUsages::MAIN_WORLD`")]
    OnlyOnGpu,
    #[error("its mesh is a strip, and must be a list")]
    Strip,
    #[error("its mesh has no positions")]
    NoPositions,
    #[error("the attribute {} of its mesh must have one {:?} for each position", .0.name, .0.format)]
    Attribute(MeshVertexAttribute),
    #[error("its mesh has an index past its last vertex")]
    Index,
    #[error("the morph targets of its mesh do not have a value for each vertex")]
    MorphTargets,
}

/// An attribute that the mesh lacks has no values in the result.
pub(crate) fn geometry_from_mesh(mesh: &Mesh) -> Result<Geometry, MeshProblem> {
    let positions = mesh.try_attribute_option(Mesh::ATTRIBUTE_POSITION);
    let positions = positions.or(Err(MeshProblem::OnlyOnGpu))?;
    let count = positions.map_or(0, |positions| positions.len());
    if count == 0 {
        return Err(MeshProblem::NoPositions);
    }

    let mut geometry = Geometry::default();
    geometry.topology = match mesh.primitive_topology() {
        PrimitiveTopology::PointList => Topology::Points,
        PrimitiveTopology::LineList => Topology::Lines,
        PrimitiveTopology::TriangleList => Topology::Triangles,
        _ => return Err(MeshProblem::Strip),
    };
    geometry.positions = values(mesh, Mesh::ATTRIBUTE_POSITION, count)?;
    geometry.normals = values(mesh, Mesh::ATTRIBUTE_NORMAL, count)?;
    geometry.tangents = values(mesh, Mesh::ATTRIBUTE_TANGENT, count)?;
    geometry.uvs = [
        values(mesh, Mesh::ATTRIBUTE_UV_0, count)?,
        values(mesh, Mesh::ATTRIBUTE_UV_1, count)?,
    ];
    geometry.colors = values(mesh, Mesh::ATTRIBUTE_COLOR, count)?;
    geometry.joints = values(mesh, Mesh::ATTRIBUTE_JOINT_INDEX, count)?;
    geometry.weights = values(mesh, Mesh::ATTRIBUTE_JOINT_WEIGHT, count)?;

    geometry.indices = match mesh.indices() {
        Some(indices) => indices.iter().map(|index| index as u32).collect(),
        None => (0..count as u32).collect(),
    };
    if geometry
        .indices
        .iter()
        .any(|&index| index as usize >= count)
    {
        return Err(MeshProblem::Index);
    }

    let targets = mesh.get_morph_targets().unwrap_or_default();
    if !targets.len().is_multiple_of(count) {
        return Err(MeshProblem::MorphTargets);
    }
    let to_delta =
        |target: &MorphAttributes| [target.position, target.normal, target.tangent].map(Into::into);
    for target in targets.chunks(count) {
        geometry.morphs.push(target.iter().map(to_delta).collect());
    }
    Ok(geometry)
}

fn values<T: Pod>(
    mesh: &Mesh,
    attribute: MeshVertexAttribute,
    vertex_count: usize,
) -> Result<Vec<T>, MeshProblem> {
    let Some(values) = mesh.attribute(attribute) else {
        return Ok(Vec::new());
    };
    if VertexFormat::from(values) != attribute.format || values.len() != vertex_count {
        return Err(MeshProblem::Attribute(attribute));
    }
    Ok(bytemuck::pod_collect_to_vec(values.get_bytes()))
}
