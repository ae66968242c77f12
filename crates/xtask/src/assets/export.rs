//! Adds to a glTF file what several of the models need. Each function returns the new item's index.

use glam::Vec3;
use serde_json::json;
use throng_writer::Gltf;

/// Adds a white material, so that a mesh shows the colours of its vertices.
pub(super) fn add_material(file: &mut Gltf, roughness: f32) -> usize {
    let material = json!({
        "name": "Painted",
        "pbrMetallicRoughness": {"metallicFactor": 0.0, "roughnessFactor": roughness},
    });
    file.push("materials", material)
}

/// Adds an accessor of single floats.
pub(super) fn add_scalars(file: &mut Gltf, values: &[f32]) -> usize {
    let (elements, _) = values.as_chunks::<1>();
    file.floats(elements)
}

/// Adds an accessor of vectors.
pub(super) fn add_vectors(file: &mut Gltf, values: &[Vec3]) -> usize {
    let elements: Vec<[f32; 3]> = values.iter().map(Vec3::to_array).collect();
    file.floats(&elements)
}
