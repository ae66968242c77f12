//! Refuses the images that would make an engine's glTF loader panic.

use std::collections::HashSet;

use gltf::json;
use percent_encoding::percent_decode_str;

use crate::accessor::Accessors;
use crate::document::Document;
use crate::error::{Cause, inconsistent};

/// Checks what the `gltf` crate's validation does not, and it or Bevy's loader then relies on: that
/// each image has data, that embedded data has a type and lies inside its buffer, and that each URI
/// decodes to text.
pub(crate) fn check_images(document: &Document, accessors: &Accessors) -> Result<(), Cause> {
    let images: Vec<json::Image> = document.section("images")?;
    let mut checked_buffers = HashSet::new();
    for (index, image) in images.iter().enumerate() {
        let fault = |what: &str| inconsistent!("image {index} {what}. Export the file again.");
        // The URI to check is the image's own, or its buffer's. Many images can share a buffer.
        let uri = match image.buffer_view {
            Some(view) => {
                accessors.view_bytes(view.value())?;
                if image.mime_type.is_none() {
                    return Err(fault("is stored in a buffer, but has no \"mimeType\""));
                }
                let buffer = accessors.views[view.value()].buffer.value();
                // The buffers past the file's own hold what has been unpacked.
                let Some(stored) = document.buffers.list.get(buffer) else {
                    return Err(fault("is stored in a view of compressed mesh data"));
                };
                let is_unchecked = checked_buffers.insert(buffer);
                stored.uri.as_ref().filter(|_| is_unchecked)
            }
            None if image.uri.is_none() => {
                return Err(fault("has neither a \"uri\" nor a \"bufferView\""));
            }
            None => image.uri.as_ref(),
        };
        let Some(uri) = uri else {
            continue;
        };
        let Ok(path) = percent_decode_str(uri).decode_utf8() else {
            return Err(fault("is at a URI whose % escapes are not UTF-8"));
        };
        // Bevy logs the path of a missing image as it is.
        if !path.starts_with("data:") && path.contains(char::is_control) {
            return Err(fault("is at a path with control characters"));
        }
    }
    Ok(())
}
