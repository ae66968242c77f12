//! Writes meshes, with their skins and morph targets.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::error::FbxError;
use crate::output::{OBJECT_BYTES, Output, vector};

/// glTF's code for an accessor of 32-bit indices.
const UNSIGNED_INT: u32 = 5125;

/// The importer keeps the four largest. It is given more, so that it can say when it drops any.
const MAX_INFLUENCES: usize = 8;

/// What a corner of a triangle takes at most, and what each morph target adds to that.
const CORNER_BYTES: usize = 192;
const MORPH_CORNER_BYTES: usize = 12;

/// About how many JSON objects a primitive takes, and what each morph target adds to that.
const PRIMITIVE_OBJECTS: usize = 16;
const MORPH_OBJECTS: usize = 3;

/// The morph targets that each blend channel became, by its element's id.
pub(crate) type Morphs = HashMap<u32, Vec<Morph>>;

pub(crate) struct Morph {
    /// The index of a glTF node.
    pub(crate) node: usize,
    /// The index of the morph target in that node's mesh.
    pub(crate) target: usize,
}

pub(crate) fn add_meshes(output: &mut Output, scene: &ufbx::Scene) -> Result<Morphs, FbxError> {
    let mut morphs = Morphs::new();
    for node in &scene.nodes {
        let (Some(mesh), Some(index)) = (&node.mesh, output.index_of(node)) else {
            continue;
        };
        if mesh.num_triangles == 0 {
            continue;
        }
        let deformers = mesh.blend_deformers.iter();
        let channels: Vec<&ufbx::BlendChannel> =
            deformers.flat_map(|deformer| &deformer.channels).collect();
        output.charge(
            3 * mesh.num_triangles,
            CORNER_BYTES + MORPH_CORNER_BYTES * channels.len(),
        )?;
        output.charge(
            mesh.material_parts.len(),
            (PRIMITIVE_OBJECTS + MORPH_OBJECTS * channels.len()) * OBJECT_BYTES,
        )?;
        for (target, channel) in channels.iter().enumerate() {
            let morph = Morph {
                node: index,
                target,
            };
            morphs
                .entry(channel.element.element_id)
                .or_default()
                .push(morph);
        }

        let skin = mesh
            .skin_deformers
            .iter()
            .find(|skin| !skin.clusters.is_empty());
        let skin = skin.map(|skin| &**skin);
        let source = MeshSource {
            mesh,
            skin,
            channels,
        };
        let mesh_index = source.add_mesh(output, node);
        output.file.json["nodes"][index]["mesh"] = mesh_index.into();
        if let Some(skin) = skin {
            let skin_index = add_skin(output, skin, node, index)?;
            output.file.json["nodes"][index]["skin"] = skin_index.into();
        }
    }
    Ok(morphs)
}

/// Writes the skin of the mesh on `node`, and returns its index. Each of FBX's *clusters* is a joint.
/// If some vertices have no weights, `node` itself is one more joint, after the clusters.
fn add_skin(
    output: &mut Output,
    skin: &ufbx::SkinDeformer,
    node: &ufbx::Node,
    node_index: usize,
) -> Result<usize, FbxError> {
    output.charge(skin.clusters.len(), OBJECT_BYTES)?;
    let mut joints = Vec::new();
    let mut matrices = Vec::new();
    for cluster in &skin.clusters {
        let bone = cluster
            .bone_node
            .as_ref()
            .and_then(|bone| output.index_of(bone));
        joints.push(bone.unwrap_or(node_index));
        matrices.push(columns(&cluster.geometry_to_bone));
    }
    if skin.vertices.iter().any(|vertex| vertex.num_weights == 0) {
        joints.push(node_index);
        matrices.push(columns(&node.geometry_to_node));
    }
    let matrices = output.file.floats(&matrices);
    Ok(output.file.push(
        "skins",
        json!({"joints": joints, "inverseBindMatrices": matrices}),
    ))
}

fn columns(matrix: &ufbx::Matrix) -> [f32; 16] {
    let columns = [
        [matrix.m00, matrix.m10, matrix.m20, 0.0],
        [matrix.m01, matrix.m11, matrix.m21, 0.0],
        [matrix.m02, matrix.m12, matrix.m22, 0.0],
        [matrix.m03, matrix.m13, matrix.m23, 1.0],
    ];
    std::array::from_fn(|index| columns.as_flattened()[index] as f32)
}

struct MeshSource<'a> {
    mesh: &'a ufbx::Mesh,
    skin: Option<&'a ufbx::SkinDeformer>,
    channels: Vec<&'a ufbx::BlendChannel>,
}

impl MeshSource<'_> {
    fn add_mesh(&self, output: &mut Output, node: &ufbx::Node) -> usize {
        let mut primitives = Vec::new();
        for part in self
            .mesh
            .material_parts
            .iter()
            .filter(|part| part.num_triangles > 0)
        {
            let mut primitive = self.add_primitive(output, part);
            if let Some(material) = node.materials.get(part.index as usize) {
                primitive["material"] = material.element.typed_id.into();
            }
            primitives.push(primitive);
        }
        let mut mesh = json!({"primitives": primitives});
        if !self.channels.is_empty() {
            let mut names = Vec::new();
            for deformer in &self.mesh.blend_deformers {
                for channel in &deformer.channels {
                    names.push(morph_name(&deformer.element.name, &channel.element.name));
                }
            }
            let weights: Vec<f64> = self.channels.iter().map(|channel| channel.weight).collect();
            mesh["extras"] = json!({"targetNames": names});
            mesh["weights"] = json!(weights);
        }
        output.file.push("meshes", mesh)
    }

    fn add_primitive(&self, output: &mut Output, part: &ufbx::MeshPart) -> Value {
        let mesh = self.mesh;
        let (corners, indices) = self.distinct_corners(part);
        let file = &mut output.file;
        let positions: Vec<_> = corners
            .iter()
            .map(|&corner| vector(mesh.vertex_position[corner]))
            .collect();
        let normals: Vec<_> = corners
            .iter()
            .map(|&corner| vector(mesh.vertex_normal[corner]))
            .collect();
        let mut attributes =
            json!({"POSITION": file.floats(&positions), "NORMAL": file.floats(&normals)});
        if mesh.vertex_uv.exists {
            let uvs: Vec<_> = corners.iter().map(|&corner| self.uv(corner)).collect();
            attributes["TEXCOORD_0"] = file.floats(&uvs).into();
        }

        let vertices: Vec<usize> = corners
            .iter()
            .map(|&corner| mesh.vertex_indices[corner] as usize)
            .collect();
        if let Some(skin) = self.skin {
            let set_count = skin
                .max_weights_per_vertex
                .clamp(1, MAX_INFLUENCES)
                .div_ceil(4);
            for set in 0..set_count {
                let (joints, weights): (Vec<_>, Vec<_>) = vertices
                    .iter()
                    .map(|&vertex| influences(skin, vertex, set))
                    .unzip();
                attributes[format!("JOINTS_{set}")] = file.shorts(&joints).into();
                attributes[format!("WEIGHTS_{set}")] = file.floats(&weights).into();
            }
        }

        let view = file.view(&indices);
        let accessor = json!({"bufferView": view, "componentType": UNSIGNED_INT, "count": indices.len(), "type": "SCALAR"});
        let index_accessor = file.push("accessors", accessor);
        let mut primitive = json!({"attributes": attributes, "indices": index_accessor});

        let mut targets = Vec::new();
        for channel in &self.channels {
            let offset_of = |&vertex: &usize| match &channel.target_shape {
                Some(shape) => vector(ufbx::get_blend_shape_vertex_offset(shape, vertex)),
                None => [0.0; 3],
            };
            let offsets: Vec<_> = vertices.iter().map(offset_of).collect();
            targets.push(json!({"POSITION": file.floats(&offsets)}));
        }
        if !targets.is_empty() {
            primitive["targets"] = targets.into();
        }
        primitive
    }

    /// FBX has attributes for each corner of each face. Returns one corner for each distinct vertex,
    /// and the indices of the triangles into that list.
    fn distinct_corners(&self, part: &ufbx::MeshPart) -> (Vec<usize>, Vec<u32>) {
        let mesh = self.mesh;
        let mut corners = Vec::new();
        let mut indices = Vec::new();
        let mut index_of_vertex = HashMap::new();
        let mut triangles = vec![0; 3 * mesh.max_face_triangles];
        for &face in &part.face_indices {
            let count = mesh.triangulate_face(&mut triangles, mesh.faces[face as usize]);
            for corner in triangles[..3 * count as usize]
                .iter()
                .map(|&corner| corner as usize)
            {
                let normal = vector(mesh.vertex_normal[corner]).map(f32::to_bits);
                let key = (
                    mesh.vertex_indices[corner],
                    normal,
                    self.uv(corner).map(f32::to_bits),
                );
                let next_index = corners.len() as u32;
                let index = *index_of_vertex.entry(key).or_insert(next_index);
                if index == next_index {
                    corners.push(corner);
                }
                indices.push(index);
            }
        }
        (corners, indices)
    }

    /// FBX counts V from the bottom of a texture, and glTF from the top.
    fn uv(&self, corner: usize) -> [f32; 2] {
        if !self.mesh.vertex_uv.exists {
            return [0.0; 2];
        }
        let uv = self.mesh.vertex_uv[corner];
        [uv.x as f32, 1.0 - uv.y as f32]
    }
}

/// One set of four of a vertex's joints and weights, which `ufbx` lists from the largest down.
fn influences(skin: &ufbx::SkinDeformer, vertex: usize, set: usize) -> ([u16; 4], [f32; 4]) {
    let mut joints = [0; 4];
    let mut weights = [0.0; 4];
    let all = skin.vertices.get(vertex).and_then(|vertex| {
        let count = (vertex.num_weights as usize).min(MAX_INFLUENCES);
        skin.weights
            .get(vertex.weight_begin as usize..)?
            .get(..count)
    });
    let all = all.unwrap_or_default();
    if all.is_empty() && set == 0 {
        // A vertex with no weights follows the extra joint that `add_skin` puts last.
        joints[0] = skin.clusters.len() as u16;
        weights[0] = 1.0;
    }
    let total: f64 = all.iter().map(|influence| influence.weight).sum();
    for (slot, influence) in all.iter().skip(4 * set).take(4).enumerate() {
        joints[slot] = influence.cluster_index as u16;
        weights[slot] = (influence.weight / total) as f32;
    }
    (joints, weights)
}

/// Some programs put the name of the deformer and a dot before that of each of its channels.
fn morph_name<'a>(deformer: &str, channel: &'a str) -> &'a str {
    let rest = channel.strip_prefix(deformer);
    rest.and_then(|rest| rest.strip_prefix('.'))
        .unwrap_or(channel)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_deformers_name_is_taken_off_a_morph_targets() {
        assert_eq!(morph_name("blendShape1", "blendShape1.Blink.L"), "Blink.L");
        assert_eq!(morph_name("Face", "Blink.L"), "Blink.L");
        assert_eq!(morph_name("Face", "FaceWide"), "FaceWide");
    }
}
