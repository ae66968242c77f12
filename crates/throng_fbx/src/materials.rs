//! Writes each material's colours and textures. Materials keep their indices.

use std::collections::HashMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::error::FbxError;
use crate::output::{OBJECT_BYTES, Output};

/// The roughness of a material that has no PBR roughness. Its Phong shininess is not converted,
/// because most authors leave that at its default.
const PLAIN_ROUGHNESS: f64 = 0.8;

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'_')
    .remove(b'-');

pub(crate) fn add_materials(output: &mut Output, scene: &ufbx::Scene) -> Result<(), FbxError> {
    output.charge(scene.materials.len(), 4 * OBJECT_BYTES)?;
    let mut textures = Textures::default();
    for material in &scene.materials {
        let pbr = &material.pbr;
        let is_physical = material.features.pbr.enabled;
        let value_or = |map: &ufbx::MaterialMap, plain: f64| {
            let value = if is_physical && map.has_value {
                map.value_vec4.x
            } else {
                plain
            };
            value.clamp(0.0, 1.0)
        };
        let mut surface = json!({
            "metallicFactor": value_or(&pbr.metalness, 0.0),
            "roughnessFactor": value_or(&pbr.roughness, PLAIN_ROUGHNESS),
        });

        // In FBX a texture takes the place of the colour, where in glTF they multiply.
        if let Some(slot) = textures.slot_for(output, &pbr.base_color)? {
            surface["baseColorTexture"] = slot;
        } else if pbr.base_color.has_value {
            let color = pbr.base_color.value_vec4;
            let channels = [color.x, color.y, color.z, 1.0];
            surface["baseColorFactor"] = json!(channels.map(|channel| channel.clamp(0.0, 1.0)));
        }

        let mut description =
            json!({"name": &*material.element.name, "pbrMetallicRoughness": surface});
        if let Some(slot) = textures.slot_for(output, &pbr.normal_map)? {
            description["normalTexture"] = slot;
        }
        // Hair and lashes are cut out by a texture, which is nearly always the colour's own alpha.
        let cut_outs = [&pbr.opacity, &material.fbx.transparency_color];
        if cut_outs.iter().any(|map| map.texture.is_some()) {
            description["alphaMode"] = json!("MASK");
        }
        output.file.push("materials", description);
    }
    Ok(())
}

#[derive(Default)]
struct Textures {
    /// The glTF texture that was written for each image file, by `ufbx`'s index of the file. Many
    /// FBX textures can share one file.
    written: HashMap<u32, usize>,
}

impl Textures {
    /// The glTF `textureInfo` for a map's texture, which is written on its first use. `None` if the
    /// map has no image file.
    fn slot_for(
        &mut self,
        output: &mut Output,
        map: &ufbx::MaterialMap,
    ) -> Result<Option<Value>, FbxError> {
        let layers = map.texture.as_ref().map(|texture| &texture.file_textures);
        let Some(texture) = layers.and_then(|layers| layers.iter().find(|layer| layer.has_file))
        else {
            return Ok(None);
        };
        let index = match self.written.get(&texture.file_index) {
            Some(&index) => index,
            None => add_texture(output, texture)?,
        };
        self.written.insert(texture.file_index, index);
        Ok(Some(json!({"index": index})))
    }
}

fn add_texture(output: &mut Output, texture: &ufbx::Texture) -> Result<usize, FbxError> {
    let names = [&texture.relative_filename, &texture.filename];
    let name = names.into_iter().find(|name| !name.is_empty());
    let path = path_beside_file(name.map_or("", |name| name));
    // Percent-encoding turns a byte of the path into three at most.
    output.charge(1, texture.content.len() + 3 * path.len())?;

    let image = if texture.content.is_empty() {
        json!({"uri": utf8_percent_encode(&path, ESCAPED_IN_URI).to_string()})
    } else {
        json!({"bufferView": output.file.view(&texture.content), "mimeType": media_type(&path)})
    };
    let source = output.file.push("images", image);
    Ok(output.file.push("textures", json!({"source": source})))
}

/// A path that leads out of the file's folder is one on its author's disk. The texture is then
/// looked for beside the file.
fn path_beside_file(stored: &str) -> String {
    let path = stored.replace('\\', "/");
    let leads_out = path.starts_with('/') || path.contains(':') || path.contains("../");
    match path.rsplit_once('/') {
        Some((_, name)) if leads_out => name.to_owned(),
        _ => path,
    }
}

fn media_type(path: &str) -> String {
    let extension = path.rsplit('.').next().unwrap_or_default().to_lowercase();
    match extension.as_str() {
        "jpg" => "image/jpeg".into(),
        "tga" | "bmp" => format!("image/x-{extension}"),
        _ => format!("image/{extension}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_inside_the_folder_are_kept() {
        for (stored, path) in [
            ("textures\\skin.png", "textures/skin.png"),
            ("..\\..\\art\\skin.png", "skin.png"),
            ("C:\\art\\skin.png", "skin.png"),
            ("/home/art/skin.png", "skin.png"),
            ("skin.png", "skin.png"),
        ] {
            assert_eq!(path_beside_file(stored), path);
        }
    }
}
