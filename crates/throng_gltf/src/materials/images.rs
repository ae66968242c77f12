//! Says what format a file's images are in, and limits the memory that they decode to.

use std::borrow::Cow;
use std::path::Path;

use base64::Engine;
use gltf::json;
use percent_encoding::percent_decode_str;

use super::file::MaterialFile;
use super::sharing::index_in;
use crate::document::Document;
use crate::error::{Cause, ImportError};

const MIB: u64 = 1 << 20;

/// What the images inside even the smallest file may decode to. It is more than the rest of a file
/// may take, since a plain texture of 4096 by 4096 is a few kilobytes in a file and 64 MiB decoded.
const BASE_BYTES: u64 = 512 * MIB;

/// What each byte of those images adds to [`BASE_BYTES`].
const BYTES_PER_INPUT_BYTE: u64 = 64;

/// As for 8-bit colour. A deeper image takes a small multiple of what is counted for it.
const BYTES_PER_PIXEL: u64 = 4;

/// The formats whose media type is not simply `image/` and their name.
const IRREGULAR_MEDIA_TYPES: [(&str, &str); 4] = [
    ("bmp", "image/x-bmp"),
    ("dds", "image/vnd-ms.dds"),
    ("tga", "image/x-tga"),
    ("tga", "image/x-targa"),
];

/// The format of one of a file's images.
pub struct ImageFormatUse {
    /// The index of the image.
    pub image: usize,
    /// Going by its media type, or else its file's extension. It is in lower case: `png`, say.
    pub format: String,
    /// Its percent-decoded path. `None` if its data is in the glTF file or one of its buffers.
    pub external_path: Option<String>,
}

impl Document<'_> {
    /// The format of each image.
    #[doc(hidden)]
    pub fn image_formats(&self) -> Vec<ImageFormatUse> {
        let images: Vec<json::Image> = self.section("images").unwrap_or_default();
        let mut formats = Vec::with_capacity(images.len());
        for (index, image) in images.iter().enumerate() {
            let uri = image.uri.as_deref().unwrap_or_default();
            let data_type = uri
                .strip_prefix("data:")
                .and_then(|rest| rest.split(';').next());
            let is_embedded = image.buffer_view.is_some() || data_type.is_some();
            let stated_type = image.mime_type.as_ref().map(|mime| mime.0.as_str());
            let format = match stated_type.or(data_type).filter(|_| is_embedded) {
                Some(media_type) => format_of_media_type(media_type),
                None => format_of_path(uri),
            };
            let path = || percent_decode_str(uri).decode_utf8_lossy().into_owned();
            formats.push(ImageFormatUse {
                image: index,
                format,
                external_path: (!is_embedded).then(path),
            });
        }
        formats
    }
}

fn format_of_media_type(media_type: &str) -> String {
    let media_type = media_type.to_ascii_lowercase();
    let mut irregular = IRREGULAR_MEDIA_TYPES.into_iter();
    match irregular.find(|&(_, known)| known == media_type) {
        Some((format, _)) => format.into(),
        None => media_type.replace("image/", ""),
    }
}

/// The media type that a file's extension stands for.
pub(super) fn media_type_of_path(path: &str) -> String {
    let format = format_of_path(path);
    let mut irregular = IRREGULAR_MEDIA_TYPES.into_iter();
    match irregular.find(|&(known, _)| known == format) {
        Some((_, media_type)) => media_type.into(),
        None => format!("image/{format}"),
    }
}

fn format_of_path(path: &str) -> String {
    let extension = Path::new(path).extension().unwrap_or_default();
    match extension.to_string_lossy().to_ascii_lowercase().as_str() {
        "jpg" => "jpeg".into(),
        other => other.into(),
    }
}

impl MaterialFile<'_> {
    /// Refuses the file if the images inside it would decode to too much memory, going by their
    /// headers. `external` is as for [`Document::import`].
    pub fn check_decoded_size(&self, external: &[Vec<u8>]) -> Result<(), ImportError> {
        let decoded_sizes = self.map_images(external, decoded_size)?;

        // Each texture has its own copy of its image.
        let mut total = 0u64;
        for texture in self.items("textures") {
            let size = index_in(&texture["source"]).and_then(|image| decoded_sizes.get(image));
            total = total.saturating_add(size.copied().unwrap_or(0));
        }
        let external_bytes: usize = external.iter().map(Vec::len).sum();
        let input_bytes = self.document.file_bytes + external_bytes + self.embedded_bytes;
        let limit = BASE_BYTES + BYTES_PER_INPUT_BYTE * input_bytes as u64;
        if total > limit {
            let culprit = format!("decoding its images, to {} MiB,", total / MIB);
            let cause = Cause::TooLarge(culprit, (limit / MIB) as usize);
            return Err(ImportError::new(&self.document.file_name, cause));
        }
        Ok(())
    }

    /// What `examine` makes of the bytes of each image. One that is a file of its own has none.
    pub fn map_images<T>(
        &self,
        external: &[Vec<u8>],
        examine: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<T>, ImportError> {
        let document = self.document;
        let fail = |cause| ImportError::new(&document.file_name, cause);
        let buffers = document.buffers.contents(document.binary_chunk, external);
        let buffers = buffers.map_err(fail)?;
        let views: Vec<json::buffer::View> = document.section("bufferViews").map_err(fail)?;
        let bytes_in_view = |view: usize| {
            let view = views.get(view)?;
            let start = view.byte_offset.map_or(0, |offset| offset.0) as usize;
            let buffer = buffers.get(view.buffer.value())?;
            buffer.get(start..)?.get(..view.byte_length.0 as usize)
        };

        let mut results = Vec::new();
        for image in self.items("images") {
            let uri = image["uri"].as_str().unwrap_or_default();
            let bytes = match index_in(&image["bufferView"]) {
                Some(view) => bytes_in_view(view).map(Cow::Borrowed),
                None => bytes_in_uri(uri).map(Cow::Owned),
            };
            results.push(examine(&bytes.unwrap_or_default()));
        }
        Ok(results)
    }
}

/// The bytes that Bevy's loader finds in a data URI. `None` for any other URI.
fn bytes_in_uri(uri: &str) -> Option<Vec<u8>> {
    let uri = percent_decode_str(uri).decode_utf8().ok()?;
    let (media_type, data) = uri.strip_prefix("data:")?.split_once(',')?;
    if media_type.ends_with(";base64") {
        base64::engine::general_purpose::STANDARD.decode(data).ok()
    } else {
        Some(data.into())
    }
}

/// Zero for a format that is not decoded, and for a broken image, which its loader will report.
fn decoded_size(encoded: &[u8]) -> u64 {
    let Ok(size) = imagesize::blob_size(encoded) else {
        return 0;
    };
    let pixels = (size.width as u64).saturating_mul(size.height as u64);
    pixels.saturating_mul(BYTES_PER_PIXEL)
}
