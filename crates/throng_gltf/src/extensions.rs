//! Sorts glTF's extensions into those that work, those that are ignored with a warning, and those
//! that a file cannot be read without.

use crate::error::Cause;
use crate::warning::{Warning, Warnings};

pub(crate) const GPU_INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub(crate) const DRACO: &str = "KHR_draco_mesh_compression";
pub(crate) const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
/// Those that give a texture an image in another format.
pub(crate) const TEXTURE_FORMATS: [&str; 2] = ["EXT_texture_webp", "KHR_texture_basisu"];

/// What the importer reads, or Bevy's loader does when it is handed the materials.
const SUPPORTED: [&str; 21] = [
    DRACO,
    GPU_INSTANCING,
    MESHOPT[0],
    MESHOPT[1],
    TEXTURE_FORMATS[0],
    TEXTURE_FORMATS[1],
    "KHR_animation_pointer",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
    "VRM",
    "VRMC_springBone",
    "VRMC_vrm",
];

/// What changes nothing when it is optional and ignored: metadata, and other encodings of data that
/// the file also has in a plain form.
const HARMLESS: [&str; 6] = [
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_structural_metadata",
    "EXT_texture_avif",
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

/// Refuses a file that requires an extension that no character can be made without.
pub(crate) fn check_required(required: Vec<String>) -> Result<(), Cause> {
    match required.into_iter().find(|name| !may_be_required(name)) {
        Some(name) => Err(Cause::Extension(name)),
        None => Ok(()),
    }
}

/// Whether a file that requires this extension is still imported. Lights and additions to a material
/// are only warned of, since the character is whole without them.
fn may_be_required(name: &str) -> bool {
    match name {
        "KHR_lights_punctual" => true,
        // This one replaces the standard material instead of adding to it, so a file that requires
        // it would be drawn without its colours and textures.
        "KHR_materials_pbrSpecularGlossiness" => false,
        _ => SUPPORTED.contains(&name) || name.starts_with("KHR_materials_"),
    }
}

/// Warns of each of these extensions that may change the character and is ignored.
pub(crate) fn warn_of_ignored(names: Vec<String>, warnings: &mut Warnings) {
    for name in names {
        if !SUPPORTED.contains(&name.as_str()) && !HARMLESS.contains(&name.as_str()) {
            warnings.add(Warning::ExtensionIgnored(name));
        }
    }
}
