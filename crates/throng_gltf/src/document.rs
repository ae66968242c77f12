//! Opens a .gltf or .glb, checks that it can be read, and finds its buffers.
//!
//! A *section* is a top-level member of the file's JSON, such as `nodes` or `animations`. Sections
//! stay as text until a step of the import asks for one. So a section that a character does not
//! use need only be valid JSON, and the materials can be passed on exactly as they were written.

use std::borrow::Cow;
use std::collections::BTreeMap;

use base64::Engine;
use gltf::json;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::error::{Cause, ImportError, inconsistent};
use crate::glb;

/// Extensions that a file may require, because the importer reads them or can ignore them.
const ACCEPTED_EXTENSIONS: [&str; 3] = [
    "KHR_mesh_quantization",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
];

/// A file that has been opened but not yet imported, for callers that read buffers themselves.
pub struct Document<'a> {
    /// The name that errors give.
    pub(crate) file_name: String,
    /// The length of the .gltf or .glb, without its external buffers.
    pub(crate) file_bytes: usize,
    /// The unparsed text of each section, by name.
    sections: BTreeMap<String, &'a RawValue>,
    binary_chunk: Option<Cow<'a, [u8]>>,
    buffers: Vec<json::Buffer>,
}

impl<'a> Document<'a> {
    /// Opens the bytes of a .gltf or .glb. `file` is the name that errors will give.
    pub fn parse(file: &str, bytes: &'a [u8]) -> Result<Self, ImportError> {
        Self::open(file, bytes).map_err(|cause| ImportError::new(file, cause))
    }

    fn open(file_name: &str, bytes: &'a [u8]) -> Result<Self, Cause> {
        let chunks = glb::split(bytes)?;
        let text = trim_json(chunks.json);
        let sections =
            serde_json::from_slice(text).map_err(|error| explain_bad_json(text, &error))?;
        let mut document = Self {
            file_name: file_name.into(),
            file_bytes: bytes.len(),
            sections,
            binary_chunk: chunks.binary,
            buffers: Vec::new(),
        };
        document.check_version()?;
        document.check_required_extensions()?;
        document.buffers = document.section("buffers")?;
        Ok(document)
    }

    fn check_version(&self) -> Result<(), Cause> {
        let Some(asset) = self.section::<Option<json::Asset>>("asset")? else {
            return Err(Cause::NotGltf("it has no \"asset\" section".into()));
        };
        if let Some(min_version) = asset.min_version
            && min_version != "2.0"
        {
            let reason = format!("it needs a reader of version {min_version:?}");
            return Err(Cause::NotGltf(reason));
        }
        if !asset.version.starts_with("2.") {
            let reason = format!("its version is {:?}", asset.version);
            return Err(Cause::NotGltf(reason));
        }
        Ok(())
    }

    fn check_required_extensions(&self) -> Result<(), Cause> {
        let required: Vec<String> = self.section("extensionsRequired")?;
        for name in required {
            if !ACCEPTED_EXTENSIONS.contains(&name.as_str()) && !is_material_extension(&name) {
                return Err(Cause::Extension(name));
            }
        }
        Ok(())
    }

    /// Parses a section, or returns the default if the file does not have it.
    pub(crate) fn section<T: Deserialize<'a> + Default>(&self, name: &str) -> Result<T, Cause> {
        let Some(text) = self.sections.get(name) else {
            return Ok(T::default());
        };
        // serde's message ends in a line and a column, which count from the section's start.
        serde_json::from_str(text.get()).map_err(|error| {
            inconsistent!("its {name:?} section is wrong: {error} of that section")
        })
    }

    /// The paths, relative to the file, whose bytes [`Self::import`] needs, in order.
    pub fn external_buffers(&self) -> Vec<String> {
        let mut paths = Vec::new();
        for buffer in &self.buffers {
            if let BufferSource::External(uri) = BufferSource::of(buffer) {
                paths.push(percent_decode_str(uri).decode_utf8_lossy().into_owned());
            }
        }
        paths
    }

    /// Returns the bytes of every buffer, each at least as long as the file says it is.
    ///
    /// `external` holds the bytes of each of [`Self::external_buffers`].
    pub(crate) fn buffer_contents<'b>(
        &'b self,
        external: &'b [Vec<u8>],
    ) -> Result<Vec<Cow<'b, [u8]>>, Cause> {
        let mut external = external.iter().map(Vec::as_slice);
        let mut contents = Vec::with_capacity(self.buffers.len());
        for (index, buffer) in self.buffers.iter().enumerate() {
            // A buffer whose bytes are absent counts as empty, and so as cut short.
            let bytes = match BufferSource::of(buffer) {
                BufferSource::BinaryChunk => {
                    Cow::Borrowed(self.binary_chunk.as_deref().unwrap_or_default())
                }
                BufferSource::DataUri(uri) => Cow::Owned(decode_data_uri(uri, index)?),
                BufferSource::External(_) => Cow::Borrowed(external.next().unwrap_or_default()),
            };
            let declared_length = buffer.byte_length.0;
            if (bytes.len() as u64) < declared_length {
                return Err(inconsistent!(
                    "buffer {index} is cut short: it has {} of its {declared_length} bytes",
                    bytes.len()
                ));
            }
            contents.push(bytes);
        }
        Ok(contents)
    }

    /// A .glb with only the file's materials, textures and images, at their own indices, for an
    /// engine's glTF loader to read.
    pub fn materials_only(&self) -> Vec<u8> {
        // The buffers are most of a file, so they are kept only if an image is stored in one.
        let images: Vec<json::Image> = self.section("images").unwrap_or_default();
        let needs_buffers = images.iter().any(|image| image.buffer_view.is_some());

        let mut members = Vec::new();
        for (name, text) in &self.sections {
            let is_kept = match name.as_str() {
                "asset" | "extensionsUsed" => true,
                "materials" | "textures" | "images" | "samplers" => true,
                "buffers" | "bufferViews" => needs_buffers,
                _ => false,
            };
            if is_kept {
                members.push(format!("\"{name}\":{}", text.get()));
            }
        }
        let json = format!("{{{}}}", members.join(","));
        let binary = self.binary_chunk.as_deref().filter(|_| needs_buffers);
        glb::assemble(json.as_bytes(), binary)
    }
}

/// Where the bytes of a buffer are stored.
enum BufferSource<'a> {
    /// In the binary chunk of a .glb.
    BinaryChunk,
    /// In this URI itself, as base64.
    DataUri(&'a str),
    /// In another file, at this percent-encoded path.
    External(&'a str),
}

impl<'a> BufferSource<'a> {
    fn of(buffer: &'a json::Buffer) -> Self {
        match buffer.uri.as_deref() {
            None => Self::BinaryChunk,
            Some(uri) if uri.starts_with("data:") => Self::DataUri(uri),
            Some(uri) => Self::External(uri),
        }
    }
}

/// Decodes the URI of the buffer at `index`. A URI that is not marked as base64 holds no bytes.
fn decode_data_uri(uri: &str, index: usize) -> Result<Vec<u8>, Cause> {
    let (_media_type, encoded) = uri.split_once(";base64,").unwrap_or_default();
    base64::engine::general_purpose::STANDARD
        .decode(encoded)
        .map_err(|error| inconsistent!("buffer {index} is not valid base64: {error}"))
}

/// Whether an extension can be left to the loader that reads [`Document::materials_only`].
fn is_material_extension(name: &str) -> bool {
    match name {
        "KHR_texture_transform" => true,
        // Bevy's loader does not read this one. It replaces the standard material instead of adding
        // to it, so a file that requires it would be drawn without its colours and textures.
        "KHR_materials_pbrSpecularGlossiness" => false,
        _ => name.starts_with("KHR_materials_"),
    }
}

/// Removes what exporters put around the JSON and a parser refuses: a byte order mark at the
/// start, and padding with zeros in place of spaces at the end.
fn trim_json(text: &[u8]) -> &[u8] {
    let byte_order_mark = "\u{feff}".as_bytes();
    let mut text = text.strip_prefix(byte_order_mark).unwrap_or(text);
    while let [rest @ .., 0] = text {
        text = rest;
    }
    text
}

/// Says why `text` is not JSON, naming the common mistakes that the parser's message would hide.
fn explain_bad_json(text: &[u8], error: &serde_json::Error) -> Cause {
    let has_utf16_byte_order_mark = matches!(text, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    let reason = if has_utf16_byte_order_mark {
        "it is saved as UTF-16, and glTF must be UTF-8".into()
    } else if text.starts_with(b"version https://git-lfs") {
        "it is a Git LFS pointer; run `git lfs pull`".into()
    } else {
        error.to_string()
    };
    Cause::NotGltf(reason)
}
