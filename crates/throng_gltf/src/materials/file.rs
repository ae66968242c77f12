//! A copy of a glTF file that has only its materials, textures and images.

use base64::Engine;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::storage::ImageStorage;
use crate::document::Document;
use crate::escape::Escaped;
use crate::extensions::TEXTURE_FORMATS;
use crate::{glb, whole_numbers};

/// The sections that are passed on. Their only changes are that `81.0` becomes `81`, and that control
/// characters in names are escaped.
const COPIED_SECTIONS: [&str; 6] = [
    "asset",
    "extensionsUsed",
    "images",
    "materials",
    "samplers",
    "textures",
];

/// A file's materials, textures and images, to be edited, checked and then written out for an
/// engine's glTF loader. The materials always keep their indices.
pub struct MaterialFile<'a> {
    pub(super) document: &'a Document<'a>,
    sections: Map<String, Value>,
    uses_binary_chunk: bool,
    /// The size of all that [`Self::embed`] has been given.
    pub(super) embedded_bytes: usize,
}

impl Document<'_> {
    /// A .glb with only the file's materials, textures and images, at their own indices, for an
    /// engine's glTF loader to read. Call [`Self::import`] first: it refuses the faulty images that
    /// such a loader may panic on. [`MaterialFile`] can also limit the memory that they decode to.
    pub fn materials_only(&self) -> Vec<u8> {
        MaterialFile::new(self).to_glb()
    }
}

impl<'a> MaterialFile<'a> {
    /// Copies from a document that has been imported.
    pub fn new(document: &'a Document<'a>) -> Self {
        let mut sections = Map::new();
        for name in COPIED_SECTIONS {
            if let Some(text) = document.section_text(name)
                && let Ok(mut section) = serde_json::from_str(&whole_numbers::as_integers(text))
            {
                escape_names(&mut section);
                sections.insert(name.into(), section);
            }
        }

        let storage = ImageStorage::new(document);
        if !storage.buffers.is_empty() {
            sections.insert("buffers".into(), storage.buffers.into());
            sections.insert("bufferViews".into(), storage.views.into());
        }
        let mut file = Self {
            document,
            sections,
            uses_binary_chunk: storage.uses_binary_chunk,
            embedded_bytes: 0,
        };
        for texture in file.items_mut("textures") {
            take_source_from_extension(texture);
        }
        file
    }

    /// The paths of the images and buffers that a loader will read. They are percent-decoded.
    pub fn external_paths(&self) -> Vec<String> {
        let items = self.items("images").iter().chain(self.items("buffers"));
        let mut paths: Vec<String> = items.filter_map(external_path).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    /// Puts the contents of one of [`Self::external_paths`] in the file itself.
    pub fn embed(&mut self, path: &str, bytes: &[u8]) {
        let encoded = base64::engine::general_purpose::STANDARD.encode(bytes);
        self.embedded_bytes += bytes.len();
        let image_type = super::images::media_type_of_path(path);
        for (section, media_type) in [
            ("images", &*image_type),
            ("buffers", "application/octet-stream"),
        ] {
            for item in self.items_mut(section) {
                if external_path(item).as_deref() == Some(path) {
                    item["uri"] = format!("data:{media_type};base64,{encoded}").into();
                }
            }
        }
    }

    /// The bytes of the .glb.
    pub fn to_glb(&self) -> Vec<u8> {
        // Values that have been parsed from JSON can always be written again.
        let json = serde_json::to_vec(&self.sections).unwrap_or_default();
        let binary = self
            .document
            .binary_chunk
            .filter(|_| self.uses_binary_chunk);
        glb::assemble(&json, binary)
    }

    /// The items of a section, which are none if it is absent or is not a list.
    pub(super) fn items(&self, section: &str) -> &[Value] {
        let list = self.sections.get(section).and_then(Value::as_array);
        list.map_or(&[], Vec::as_slice)
    }

    pub(super) fn items_mut(&mut self, section: &str) -> &mut [Value] {
        let list = self.sections.get_mut(section).and_then(Value::as_array_mut);
        list.map_or(&mut [], Vec::as_mut_slice)
    }

    pub(super) fn set_items(&mut self, section: &str, items: Vec<Value>) {
        self.sections.insert(section.into(), items.into());
    }
}

/// Bevy reads a WebP or KTX2 image, but does not look for one in an extension.
fn take_source_from_extension(texture: &mut Value) {
    let sources = TEXTURE_FORMATS.map(|name| texture["extensions"][name]["source"].as_u64());
    if let Some(source) = sources.into_iter().flatten().next()
        && texture["source"].is_null()
    {
        texture["source"] = source.into();
    }
}

/// The decoded path of an image or a buffer that is a file of its own.
pub(super) fn external_path(item: &Value) -> Option<String> {
    let uri = item["uri"].as_str()?;
    let is_external = !uri.starts_with("data:") && item["bufferView"].is_null();
    is_external.then(|| percent_decode_str(uri).decode_utf8_lossy().into_owned())
}

/// Escapes the `name` of each item of a section, because Bevy's loader logs names as they are.
fn escape_names(section: &mut Value) {
    for item in section.as_array_mut().into_iter().flatten() {
        if let Some(Value::String(name)) = item.get_mut("name") {
            *name = Escaped(name).to_string();
        }
    }
}
