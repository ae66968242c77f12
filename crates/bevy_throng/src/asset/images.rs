//! Gets a file's images ready for Bevy's glTF loader, and says when Bevy cannot decode one.

use bevy::asset::LoadContext;
use bevy::image::{CompressedImageFormats, ImageLoader, ImageType, TextureError};
use bevy::prelude::*;
use throng_gltf::{Cause, Document, ImageFormatUse, ImportError, MaterialFile};

use super::buffers::{BufferRules, resolve};

/// The formats that glTF files use, each of which is also the name of one of Bevy's cargo features.
const OPTIONAL_FORMATS: [&str; 7] = ["bmp", "dds", "jpeg", "ktx2", "png", "tga", "webp"];

/// The images that this build of Bevy lacks the feature for.
fn undecodable_images(document: &Document) -> Vec<ImageFormatUse> {
    let mut images = document.image_formats();
    images.retain(|image| {
        let format = image.format.as_str();
        OPTIONAL_FORMATS.contains(&format)
            && !ImageLoader::SUPPORTED_FILE_EXTENSIONS.contains(&format)
    });
    images
}

/// Bevy's own message names neither the file nor the way out.
pub(super) fn warn_of_missing_features(document: &Document, file_name: &str) {
    let images = undecodable_images(document);
    for format in OPTIONAL_FORMATS {
        if images.iter().any(|image| image.format == format) {
            warn!(
                "{file_name}: its {} textures cannot be decoded. Add the feature \"{format}\" to `bevy` in Cargo.toml.",
                format.to_uppercase()
            );
        }
    }
}

#[derive(Debug, thiserror::Error)]
enum Ktx2Failure {
    #[error(
        "Bevy cannot decode it ({0}). Bevy reads UASTC with its feature \"basis-universal\", and never ETC1S"
    )]
    Undecodable(TextureError),
    /// Binding such a texture to a material would end the app.
    #[error("it is one pixel high or has several layers, and Bevy makes no 2D texture of that")]
    NotFlat,
}

/// Why Bevy fails on an image, if it is KTX2. That depends on several features and on how the image
/// was compressed, so it is found by trying.
fn ktx2_failure(bytes: &[u8]) -> Option<Ktx2Failure> {
    const KTX2_MAGIC: &[u8] = b"\xABKTX 20\xBB";
    if !bytes.starts_with(KTX2_MAGIC) {
        return None;
    }
    let kind = ImageType::Extension("ktx2");
    let formats = CompressedImageFormats::all();
    let is_srgb = true;
    let texture = match Image::from_buffer(bytes, kind, formats, is_srgb, default(), default()) {
        Ok(image) => image.texture_descriptor,
        Err(error) => return Some(Ktx2Failure::Undecodable(error)),
    };
    let is_flat =
        texture.dimension == wgpu::TextureDimension::D2 && texture.array_layer_count() == 1;
    (!is_flat).then_some(Ktx2Failure::NotFlat)
}

/// Bevy cannot open a file with a `#` in its path, which it takes for the start of a label.
fn must_be_embedded(path: &str) -> bool {
    path.contains('#')
}

/// A .glb of the document's materials that Bevy's loader can read safely. `buffers` holds the
/// contents of the document's external buffers.
pub(super) async fn materials_for_bevy(
    document: &Document<'_>,
    buffers: &[Vec<u8>],
    rules: &BufferRules,
    context: &mut LoadContext<'_>,
) -> Result<Vec<u8>, ImportError> {
    // Bevy gives up on the whole file if it cannot decode an image inside it.
    let mut left_out = Vec::new();
    for image in undecodable_images(document) {
        if image.external_path.as_deref().is_none_or(must_be_embedded) {
            left_out.push(image.image);
        }
    }
    let mut materials = MaterialFile::new(document);
    materials.share_textures(&left_out);

    let file = context.path().clone();
    for name in materials.external_paths() {
        let path = resolve(&file, &name);
        // An empty URI names the folder. That cannot hang, and counts as a missing image.
        if let Err(refusal) = rules.check_is_file(&path)
            && !name.is_empty()
        {
            let cause = Cause::UnreadableImage(name, refusal.to_string());
            return Err(ImportError::new(file.to_string(), cause));
        }
        // If the file is missing or may not be read, it is still left to Bevy, which reports that
        // and draws the material without it.
        if must_be_embedded(&name)
            && rules.locate(&file, &name).is_ok()
            && let Ok(bytes) = context.read_asset_bytes(path).await
        {
            materials.embed(&name, &bytes);
        }
    }
    materials.check_decoded_size(buffers)?;

    // Sharing textures has numbered the images again, so these need a list of their own.
    let mut left_out = Vec::new();
    let failures = materials.map_images(buffers, ktx2_failure)?;
    for (image, failure) in failures.into_iter().enumerate() {
        if let Some(error) = failure {
            warn!("{file}: a KTX2 texture is left out, because {error}.");
            left_out.push(image);
        }
    }
    materials.share_textures(&left_out);
    Ok(materials.to_glb())
}
