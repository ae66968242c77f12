//! Reads the little that meshes need to know about their materials.

use serde_json::Value;

use super::slots::slots_of;
use crate::document::Document;
use crate::error::Cause;

/// What a material's textures ask of a mesh's vertices.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Texturing {
    /// For each set of texture coordinates, how many widths of a texture one unit of it spans at
    /// most. That is 1 unless `KHR_texture_transform` scales it, as it does for quantised
    /// coordinates. `None` if no texture uses the set.
    pub uv_scales: [Option<f32>; 2],
    /// Whether it has a normal map, which needs tangents.
    pub has_normal_map: bool,
}

/// The texturing of each of the file's materials. Whatever is malformed is taken to be absent, and
/// is left for the loader of the materials to report.
pub(crate) fn read_texturings(document: &Document) -> Result<Vec<Texturing>, Cause> {
    let mut materials: Vec<Value> = document.section("materials")?;
    Ok(materials.iter_mut().map(texturing_of).collect())
}

fn texturing_of(material: &mut Value) -> Texturing {
    let mut texturing = Texturing::default();
    for slot in slots_of(material) {
        texturing.has_normal_map |= matches!(slot.name, "normalTexture" | "clearcoatNormalTexture");

        let transform = &slot.info["extensions"]["KHR_texture_transform"];
        let factor_on = |axis: usize| transform["scale"][axis].as_f64().unwrap_or(1.0).abs();
        let scale = factor_on(0).max(factor_on(1)) as f32;
        let set = slot.info["texCoord"].as_f64().unwrap_or(0.0) as usize;
        if let Some(largest) = texturing.uv_scales.get_mut(set) {
            *largest = Some(largest.unwrap_or(0.0).max(scale));
        }
    }
    texturing
}
