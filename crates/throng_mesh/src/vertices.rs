//! Copies the vertices of geometries: only those that are in use, or those of two end to end.

use throng_gltf::Geometry;

/// Returns what `indices` draw, with only the vertices that they use, in the order of first use.
pub(crate) fn without_unused_vertices(geometry: &Geometry, indices: &[u32]) -> Geometry {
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
pub(crate) fn append(merged: &mut Geometry, piece: Geometry) {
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
