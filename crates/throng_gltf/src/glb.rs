//! Splits and assembles the .glb container.
//!
//! A .glb is a header, a chunk with the JSON of a .gltf, and an optional binary chunk, which is the
//! buffer that has no URI.

use std::borrow::Cow;

use crate::error::Cause;

const MAGIC: [u8; 4] = *b"glTF";
const VERSION: u32 = 2;

/// The header is three 32-bit words: the magic, the version and the file's length.
const HEADER_BYTES: usize = 12;
const LENGTH_OFFSET: usize = 8;

/// Each chunk starts with two 32-bit words: its length and its type.
const CHUNK_HEADER_BYTES: usize = 8;

/// The contents of a file.
pub(crate) struct Chunks<'a> {
    pub(crate) json: &'a [u8],
    pub(crate) binary: Option<Cow<'a, [u8]>>,
}

/// Splits a .glb into its chunks. Any other file is taken to be a .gltf, which is all JSON.
pub(crate) fn split(bytes: &[u8]) -> Result<Chunks<'_>, Cause> {
    if !bytes.starts_with(&MAGIC) {
        return Ok(Chunks {
            json: bytes,
            binary: None,
        });
    }

    // A file that ends inside its header is reported as needing at least the header.
    let length = declared_length(bytes).unwrap_or(HEADER_BYTES);
    if length < HEADER_BYTES || length > bytes.len() {
        return Err(Cause::NotGltf(format!(
            "it has {} bytes, and its header calls for {length}",
            bytes.len()
        )));
    }
    let glb = gltf::Glb::from_slice(&bytes[..length])
        .map_err(|error| Cause::NotGltf(error.to_string()))?;

    // `glb.json` is a `Cow`, so the same bytes are sliced again to borrow them from the input.
    let json_start = HEADER_BYTES + CHUNK_HEADER_BYTES;
    Ok(Chunks {
        json: &bytes[json_start..json_start + glb.json.len()],
        binary: glb.bin,
    })
}

/// The file's length according to its header, or `None` if the header is cut short.
fn declared_length(bytes: &[u8]) -> Option<usize> {
    let word = bytes.get(LENGTH_OFFSET..)?.first_chunk()?;
    Some(u32::from_le_bytes(*word) as usize)
}

/// Returns the bytes of a .glb with these chunks.
pub(crate) fn assemble(json: &[u8], binary: Option<&[u8]>) -> Vec<u8> {
    let glb = gltf::Glb {
        header: gltf::binary::Header {
            magic: MAGIC,
            version: VERSION,
            // The writer works the length out for itself.
            length: 0,
        },
        json: Cow::Borrowed(json),
        bin: binary.map(Cow::Borrowed),
    };
    // Writing to a `Vec` cannot fail.
    glb.to_vec().unwrap_or_default()
}
