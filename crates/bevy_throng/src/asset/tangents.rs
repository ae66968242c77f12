//! Generates the tangents that a normal map needs, where the file has none.
//!
//! That is slow, so it is done once at load, and not for each level of each merged mesh.

use std::collections::BTreeSet;

use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use throng_gltf::{Geometry, Imported, Topology};

pub(super) fn add_missing_tangents(imported: &mut Imported) {
    let pieces = imported.parts.iter().flat_map(|part| &part.pieces);
    let normal_mapped = pieces.filter(|piece| piece.texturing.has_normal_map);
    let geometries: BTreeSet<usize> = normal_mapped.map(|piece| piece.geometry).collect();
    for index in geometries {
        let geometry = &mut imported.geometries[index];
        if geometry.tangents.is_empty() {
            // A failure is reported when the mesh is drawn, where it is tried once more.
            geometry.tangents = generate_tangents(geometry).unwrap_or_default();
        }
    }
}

fn generate_tangents(geometry: &Geometry) -> Option<Vec<[f32; 4]>> {
    let [uvs, _] = &geometry.uvs;
    if geometry.topology != Topology::Triangles || uvs.is_empty() {
        return None;
    }
    let mut mesh = Mesh::new(
        PrimitiveTopology::TriangleList,
        RenderAssetUsages::MAIN_WORLD,
    )
    .with_inserted_indices(Indices::U32(geometry.indices.clone()))
    .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, geometry.positions.clone())
    .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, geometry.normals.clone())
    .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs.clone());
    mesh.generate_tangents().ok()?;
    match mesh.remove_attribute(Mesh::ATTRIBUTE_TANGENT)? {
        VertexAttributeValues::Float32x4(tangents) => Some(tangents),
        _ => None,
    }
}
