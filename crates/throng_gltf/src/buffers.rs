//! Finds where each of a file's buffers is stored.
//!
//! Any number of buffers can name the same file. Such buffers share one [`BufferSource`], so that
//! the file is read once, and counts once towards the import's budget.

use std::borrow::Cow;
use std::collections::HashMap;

use base64::Engine;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;

use crate::error::{Cause, inconsistent};
use crate::extensions::MESHOPT;

#[derive(Default)]
pub(crate) struct Buffers {
    /// The buffers, at their indices in the file.
    pub(crate) list: Vec<Buffer>,
    /// The decoded path of each distinct external file, as its first buffer spells it.
    pub(crate) paths: Vec<String>,
}

pub(crate) struct Buffer {
    /// As the file has it, which is percent-encoded.
    pub(crate) uri: Option<String>,
    pub(crate) declared_length: u64,
    pub(crate) source: BufferSource,
}

/// Where the bytes of a buffer are stored. Buffers with equal sources have the same bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum BufferSource {
    /// In the binary chunk of a .glb.
    BinaryChunk,
    /// As base64, in the URI of the buffer at this index.
    DataUri(usize),
    /// In the file at this index of [`Buffers::paths`].
    External(usize),
}

/// A buffer as the file has it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BufferEntry {
    uri: Option<String>,
    byte_length: u64,
    #[serde(default)]
    extensions: Value,
}

impl BufferEntry {
    /// Whether it is only for readers that cannot unpack the file's compressed data.
    fn is_fallback(&self) -> bool {
        MESHOPT
            .iter()
            .any(|&name| self.extensions[name]["fallback"] == true)
    }
}

impl Buffers {
    pub(crate) fn new(section: Vec<BufferEntry>) -> Self {
        let mut buffers = Self::default();
        let mut index_of_path = HashMap::new();
        for (index, mut buffer) in section.into_iter().enumerate() {
            if buffer.is_fallback() {
                buffer.uri = None;
                buffer.byte_length = 0;
            }
            let source = match buffer.uri.as_deref() {
                None => BufferSource::BinaryChunk,
                Some(uri) if uri.starts_with("data:") => BufferSource::DataUri(index),
                Some(uri) => {
                    let path = percent_decode_str(uri).decode_utf8_lossy();
                    let next_index = buffers.paths.len();
                    let path_index = *index_of_path.entry(simplify(&path)).or_insert(next_index);
                    if path_index == next_index {
                        buffers.paths.push(path.into_owned());
                    }
                    BufferSource::External(path_index)
                }
            };
            buffers.list.push(Buffer {
                uri: buffer.uri,
                declared_length: buffer.byte_length,
                source,
            });
        }
        buffers
    }

    /// Returns the bytes of every buffer, each at least as long as the file says it is.
    ///
    /// `external` holds the bytes of each of [`Self::paths`].
    pub(crate) fn contents<'a>(
        &self,
        binary_chunk: Option<&'a [u8]>,
        external: &'a [Vec<u8>],
    ) -> Result<Vec<Cow<'a, [u8]>>, Cause> {
        let mut contents = Vec::with_capacity(self.list.len());
        for (index, buffer) in self.list.iter().enumerate() {
            // A buffer whose bytes are absent counts as empty, and so as cut short.
            let bytes = match buffer.source {
                BufferSource::BinaryChunk => Cow::Borrowed(binary_chunk.unwrap_or_default()),
                BufferSource::DataUri(_) => {
                    let uri = buffer.uri.as_deref().unwrap_or_default();
                    Cow::Owned(decode_data_uri(uri, index)?)
                }
                BufferSource::External(path_index) => {
                    let bytes = external.get(path_index).map(Vec::as_slice);
                    Cow::Borrowed(bytes.unwrap_or_default())
                }
            };
            let declared_length = buffer.declared_length;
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
}

/// Removes the detours from a path, so that `a.bin`, `./a.bin` and `b/../a.bin` are equal.
fn simplify(path: &str) -> String {
    let mut segments: Vec<&str> = Vec::new();
    for segment in path.split('/') {
        let is_in_subfolder = segments.last().is_some_and(|&last| last != "..");
        match segment {
            "" | "." => {}
            ".." if is_in_subfolder => {
                segments.pop();
            }
            _ => segments.push(segment),
        }
    }
    let root = if path.starts_with('/') { "/" } else { "" };
    format!("{root}{}", segments.join("/"))
}

/// Decodes the URI of the buffer at `index`. A URI that is not marked as base64 holds no bytes.
pub(crate) fn decode_data_uri(uri: &str, index: usize) -> Result<Vec<u8>, Cause> {
    let (_media_type, encoded) = uri.split_once(";base64,").unwrap_or_default();
    base64::engine::general_purpose::STANDARD
        .decode(encoded)
        .map_err(|error| inconsistent!("buffer {index} is not valid base64: {error}"))
}
