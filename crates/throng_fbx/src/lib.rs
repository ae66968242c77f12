//! Converts an FBX file to a .glb in memory, which `throng_gltf` then imports as it would any other.
//! This crate is internal to `bevy_throng`.
//!
//! `ufbx` reads the file, and brings it into metres with Y up. Its nodes, meshes, materials and
//! animations are then written in turn.

mod animations;
mod error;
mod materials;
mod meshes;
mod output;

pub use error::FbxError;
use output::{Output, allocator};

/// How much of a text file's start is searched for the marks of FBX.
const HEAD_BYTES: usize = 4096;

/// Whether these are the bytes of an FBX file, binary or text.
pub fn is_fbx(bytes: &[u8]) -> bool {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]);
    let head = head.trim_start_matches('\u{feff}');
    let has_text_header = head
        .lines()
        .any(|line| line.starts_with("FBXHeaderExtension"));
    head.starts_with("Kaydara FBX Binary") || head.starts_with("; FBX") || has_text_header
}

/// The .glb of an FBX file. Neither reading nor writing may take more than `max_bytes` of memory.
pub fn to_glb(bytes: &[u8], max_bytes: usize) -> Result<Vec<u8>, FbxError> {
    let scene = read(bytes, max_bytes)?;
    let mut output = Output::new(&scene, max_bytes);
    output.add_nodes(&scene)?;
    materials::add_materials(&mut output, &scene)?;
    let morphs = meshes::add_meshes(&mut output, &scene)?;
    animations::add_animations(&mut output, &scene, &morphs)?;
    Ok(output.file.to_glb())
}

fn read(bytes: &[u8], max_bytes: usize) -> Result<ufbx::SceneRoot, FbxError> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let options = |space_conversion| ufbx::LoadOpts {
        temp_allocator: allocator(max_bytes),
        result_allocator: allocator(max_bytes),
        file_format: ufbx::FileFormat::Fbx,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        space_conversion,
        // glTF has no geometry transforms, scale inheritance modes or left-handed scenes, so `ufbx`
        // folds these three into the vertices and the nodes' transforms.
        geometry_transform_handling: ufbx::GeometryTransformHandling::ModifyGeometry,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        handedness_conversion_axis: ufbx::MirrorAxis::X,
        generate_missing_normals: true,
        normalize_normals: true,
        clean_skin_weights: true,
        use_blender_pbr_material: true,
        ..Default::default()
    };
    let scene = ufbx::load_memory(bytes, options(ufbx::SpaceConversion::ModifyGeometry))?;

    // Blender leaves its data in metres, and scales the top nodes up by 100 to call it centimetres.
    if scene.metadata.exporter == ufbx::Exporter::BlenderBinary {
        drop(scene);
        return Ok(ufbx::load_memory(
            bytes,
            options(ufbx::SpaceConversion::AdjustTransforms),
        )?);
    }
    Ok(scene)
}
