//! Splits and assembles the .glb container.
//!
//! A .glb is a header, a chunk with the JSON of a .gltf, and an optional binary chunk, which is the
//! buffer that has no URI. Extensions may add chunks of other types, which a reader must skip.

use std::borrow::Cow;

use crate::error::Cause;

const MAGIC: [u8; 4] = *b"glTF";
const VERSION: u32 = 2;

/// The header is three 32-bit words: the magic, the version and the file's length.
const HEADER_BYTES: usize = 12;
const VERSION_OFFSET: usize = 4;
const LENGTH_OFFSET: usize = 8;

const JSON_CHUNK: [u8; 4] = *b"JSON";
const BINARY_CHUNK: [u8; 4] = *b"BIN\0";

/// The contents of a file.
pub(crate) struct Chunks<'a> {
    pub(crate) json: &'a [u8],
    pub(crate) binary: Option<&'a [u8]>,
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
    let length = header_word(bytes, LENGTH_OFFSET).map_or(HEADER_BYTES, |word| word as usize);
    if length < HEADER_BYTES || length > bytes.len() {
        return Err(Cause::NotGltf(format!(
            "it has {} bytes, and its header calls for {length}",
            bytes.len()
        )));
    }
    let version = header_word(bytes, VERSION_OFFSET).unwrap_or_default();
    if version != VERSION {
        return Err(Cause::NotGltf(format!("it is a .glb of version {version}")));
    }

    let mut rest = &bytes[HEADER_BYTES..length];
    let first = take_chunk(&mut rest)?;
    if first.chunk_type != JSON_CHUNK {
        return Err(Cause::NotGltf("its first chunk is not JSON".into()));
    }
    let mut binary = None;
    while binary.is_none() && !rest.is_empty() {
        let chunk = take_chunk(&mut rest)?;
        if chunk.chunk_type == BINARY_CHUNK {
            binary = Some(chunk.contents);
        }
    }
    Ok(Chunks {
        json: first.contents,
        binary,
    })
}

/// The word of the header at `offset`, or `None` if the header is cut short.
fn header_word(bytes: &[u8], offset: usize) -> Option<u32> {
    let word = bytes.get(offset..)?.first_chunk()?;
    Some(u32::from_le_bytes(*word))
}

struct Chunk<'a> {
    chunk_type: [u8; 4],
    contents: &'a [u8],
}

/// Removes a chunk from the start of `bytes`. It is a 32-bit length, a type, and the contents.
fn take_chunk<'a>(bytes: &mut &'a [u8]) -> Result<Chunk<'a>, Cause> {
    let cut_short = || Cause::NotGltf("one of its chunks is cut short".into());
    let (&length, rest) = bytes.split_first_chunk().ok_or_else(cut_short)?;
    let (&chunk_type, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let length = u32::from_le_bytes(length) as usize;
    let (contents, rest) = rest.split_at_checked(length).ok_or_else(cut_short)?;
    *bytes = rest;
    Ok(Chunk {
        chunk_type,
        contents,
    })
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
