//! Prepares a file's materials, textures and images for an engine's own glTF loader.
//!
//! The importer does not read materials. [`Document::materials_only`] copies them into a small file
//! of their own, and [`check_images`] refuses what would make Bevy's loader panic on that file.

use std::collections::{BTreeMap, HashMap, HashSet};

use gltf::json;
use percent_encoding::percent_decode_str;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use crate::accessor::Accessors;
use crate::buffers::BufferSource;
use crate::document::Document;
use crate::error::{Cause, inconsistent};
use crate::escape::Escaped;
use crate::{glb, whole_numbers};

/// The sections that are passed on as the file has them, but for whole numbers and odd names.
const COPIED_SECTIONS: [&str; 6] = [
    "asset",
    "extensionsUsed",
    "images",
    "materials",
    "samplers",
    "textures",
];

impl Document<'_> {
    /// A .glb with only the file's materials, textures and images, at their own indices, for an
    /// engine's glTF loader to read. Call [`Self::import`] first: it refuses the faulty images that
    /// such a loader may panic on.
    pub fn materials_only(&self) -> Vec<u8> {
        let mut members = Vec::new();
        for name in COPIED_SECTIONS {
            if let Some(text) = self.section_text(name) {
                let text = whole_numbers::as_integers(text);
                let text = with_escaped_names(&text).unwrap_or(text);
                members.push(format!("\"{name}\":{text}"));
            }
        }

        let storage = ImageStorage::new(self);
        if !storage.buffers.is_empty() {
            members.push(format!("\"buffers\":{}", Value::from(storage.buffers)));
            members.push(format!("\"bufferViews\":[{}]", storage.views.join(",")));
        }
        let json = format!("{{{}}}", members.join(","));
        let binary = self.binary_chunk.filter(|_| storage.uses_binary_chunk);
        glb::assemble(json.as_bytes(), binary)
    }
}

/// Escapes the `name` of each item of a section, because Bevy's loader logs names as they are.
/// Returns `None` if the section is not a list of objects, or if no name needs it.
fn with_escaped_names(section: &str) -> Option<String> {
    let mut items: Vec<BTreeMap<String, Box<RawValue>>> = serde_json::from_str(section).ok()?;
    let mut is_changed = false;
    for json_name in items.iter_mut().filter_map(|item| item.get_mut("name")) {
        let Ok(name) = serde_json::from_str::<String>(json_name.get()) else {
            continue;
        };
        let escaped = Escaped(&name).to_string();
        if escaped != name {
            *json_name = to_raw_value(&escaped).ok()?;
            is_changed = true;
        }
    }
    if !is_changed {
        return None;
    }
    serde_json::to_string(&items).ok()
}

/// The JSON of the buffers and buffer views that a file's images are stored in.
///
/// Buffers are most of a file, and a loader reads every one that is listed. So only those that hold
/// an image are kept, and each source only once.
#[derive(Default)]
struct ImageStorage {
    buffers: Vec<Value>,
    /// Every view keeps its index, since the images refer to it.
    views: Vec<String>,
    uses_binary_chunk: bool,
}

impl ImageStorage {
    /// Stands in for a view that holds no image.
    const UNUSED_VIEW: &str = r#"{"buffer":0,"byteLength":1}"#;

    fn new(document: &Document) -> Self {
        let images: Vec<json::Image> = document.section("images").unwrap_or_default();
        let image_views: HashSet<usize> = images
            .iter()
            .filter_map(|image| Some(image.buffer_view?.value()))
            .collect();
        let views: Vec<json::buffer::View> = document.section("bufferViews").unwrap_or_default();

        let mut storage = Self::default();
        let mut index_of_source = HashMap::new();
        for (view_index, view) in views.iter().enumerate() {
            let buffer = document.buffers.list.get(view.buffer.value());
            let Some(buffer) = buffer.filter(|_| image_views.contains(&view_index)) else {
                storage.views.push(Self::UNUSED_VIEW.into());
                continue;
            };

            let next_index = storage.buffers.len();
            let buffer_index = *index_of_source.entry(buffer.source).or_insert(next_index);
            if buffer_index == next_index {
                let mut kept = json!({"byteLength": buffer.declared_length});
                if let Some(uri) = &buffer.uri {
                    kept["uri"] = json!(uri);
                }
                storage.buffers.push(kept);
                storage.uses_binary_chunk |= buffer.source == BufferSource::BinaryChunk;
            }
            let kept_view = json!({
                "buffer": buffer_index,
                "byteOffset": view.byte_offset.map_or(0, |offset| offset.0),
                "byteLength": view.byte_length.0,
            });
            storage.views.push(kept_view.to_string());
        }
        storage
    }
}

/// Checks what the `gltf` crate's validation does not, and it or Bevy's loader then relies on: that
/// each image has data, that embedded data has a type and lies inside its buffer, and that each URI
/// decodes to text.
pub(crate) fn check_images(document: &Document, accessors: &Accessors) -> Result<(), Cause> {
    let images: Vec<json::Image> = document.section("images")?;
    let mut checked_buffers = HashSet::new();
    for (index, image) in images.iter().enumerate() {
        let fault = |what: &str| inconsistent!("image {index} {what}. Export the file again.");
        let uri = match image.buffer_view {
            Some(view) => {
                accessors.view_bytes(view.value())?;
                if image.mime_type.is_none() {
                    return Err(fault("is stored in a buffer, but has no \"mimeType\""));
                }
                let buffer = accessors.views[view.value()].buffer.value();
                let is_unchecked = checked_buffers.insert(buffer);
                let uri = document.buffers.list[buffer].uri.as_ref();
                uri.filter(|_| is_unchecked)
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
