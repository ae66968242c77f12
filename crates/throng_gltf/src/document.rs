//! Opens a .gltf or .glb, checks that it can be read, and finds its buffers.
//!
//! A *section* is a top-level member of the file's JSON, such as `nodes` or `animations`. Sections
//! stay as text until a step of the import asks for one. So a section that a character does not
//! use need only be valid JSON, and the materials can be passed on without being understood.

use std::collections::BTreeMap;

use gltf::json;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::buffers::Buffers;
use crate::error::{Cause, ImportError, inconsistent};
use crate::formats::describe_other_format;
use crate::{extensions, glb, whole_numbers};

/// A file that has been opened but not yet imported, for callers that read buffers themselves.
pub struct Document<'a> {
    /// The name that errors give.
    pub(crate) file_name: String,
    /// The length of the .gltf or .glb, without its external buffers.
    pub(crate) file_bytes: usize,
    /// The unparsed text of each section, by name.
    sections: BTreeMap<String, &'a RawValue>,
    pub(crate) binary_chunk: Option<&'a [u8]>,
    pub(crate) buffers: Buffers,
}

impl<'a> Document<'a> {
    /// Opens the bytes of a .gltf or .glb. `file` is the name that errors will give.
    pub fn parse(file: &str, bytes: &'a [u8]) -> Result<Self, ImportError> {
        Self::open(file, bytes).map_err(|cause| ImportError::new(file, cause))
    }

    fn open(file_name: &str, bytes: &'a [u8]) -> Result<Self, Cause> {
        let chunks = glb::split(bytes)?;
        let text = trim_json(chunks.json);
        let sections = serde_json::from_slice(text)
            .map_err(|error| explain_bad_json(file_name, text, &error))?;
        let mut document = Self {
            file_name: file_name.into(),
            file_bytes: bytes.len(),
            sections,
            binary_chunk: chunks.binary,
            buffers: Buffers::default(),
        };
        document.check_version()?;
        extensions::check_required(document.section("extensionsRequired")?)?;
        document.buffers = Buffers::new(document.section("buffers")?);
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

    /// Parses a section, or returns the default if the file does not have it.
    pub(crate) fn section<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T, Cause> {
        let Some(text) = self.section_text(name) else {
            return Ok(T::default());
        };
        // Few files write an integer as `81.0`, so the text is rewritten only if it is refused.
        let parsed = serde_json::from_str(text)
            .or_else(|_| serde_json::from_str(&whole_numbers::as_integers(text)));
        // serde's message ends in a line and a column, which count from the section's start.
        parsed.map_err(|error| {
            inconsistent!("its {name:?} section is wrong: {error} of that section")
        })
    }

    /// The JSON of a section, if the file has it.
    pub(crate) fn section_text(&self, name: &str) -> Option<&'a str> {
        self.sections.get(name).map(|text| text.get())
    }

    /// At most how many objects the JSON has. It counts braces, so those in strings count too.
    pub(crate) fn max_object_count(&self) -> usize {
        let sections = self.sections.values();
        sections.map(|text| text.get().matches('{').count()).sum()
    }

    /// The paths, relative to the file and percent-decoded, whose bytes [`Self::import`] needs, in
    /// order. A file that several buffers name is listed once.
    pub fn external_buffers(&self) -> Vec<String> {
        self.buffers.paths.clone()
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
fn explain_bad_json(file_name: &str, text: &[u8], error: &serde_json::Error) -> Cause {
    let has_utf16_byte_order_mark = matches!(text, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    let reason = if has_utf16_byte_order_mark {
        "it is saved as UTF-16, and glTF must be UTF-8".into()
    } else if text.starts_with(b"version https://git-lfs") {
        "it is a Git LFS pointer; run `git lfs pull`".into()
    } else {
        describe_other_format(file_name, text).unwrap_or_else(|| error.to_string())
    };
    Cause::NotGltf(reason)
}
