//! Opens a .gltf or .glb, and finds its buffers.

use std::borrow::Cow;
use std::collections::BTreeMap;

use base64::Engine;
use gltf::json;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::error::{Cause, ImportError, inconsistent};

/// Required extensions that are read here.
const GEOMETRY_EXTENSIONS: [&str; 3] = [
    "KHR_mesh_quantization",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
];

/// Required extensions that only concern whoever reads [`Document::materials_only`].
fn is_material_extension(name: &str) -> bool {
    name == "KHR_texture_transform"
        || (name.starts_with("KHR_materials_") && name != "KHR_materials_pbrSpecularGlossiness")
}

/// A file that has been opened but not yet imported, for callers that read buffers themselves.
pub struct Document<'a> {
    pub(crate) file: String,
    sections: BTreeMap<String, &'a RawValue>,
    binary: Option<Cow<'a, [u8]>>,
    buffers: Vec<json::Buffer>,
    pub(crate) size: usize,
}

impl<'a> Document<'a> {
    /// Opens the bytes of a .gltf or .glb. `file` is the name that errors will give.
    pub fn parse(file: &str, bytes: &'a [u8]) -> Result<Self, ImportError> {
        Self::open(file, bytes).map_err(|cause| ImportError::new(file, cause))
    }

    fn open(file: &str, bytes: &'a [u8]) -> Result<Self, Cause> {
        let (text, binary) = if bytes.starts_with(b"glTF") {
            split_glb(bytes)?
        } else {
            (bytes, None)
        };
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        // Some exporters pad the JSON chunk with zeros in place of spaces.
        let text = &text[..text
            .iter()
            .rposition(|&byte| byte != 0)
            .map_or(0, |last| last + 1)];
        let sections = serde_json::from_slice(text).map_err(|error| {
            Cause::NotGltf(match text {
                [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                    "it is saved as UTF-16, and glTF must be UTF-8".into()
                }
                _ if text.starts_with(b"version https://git-lfs") => {
                    "it is a Git LFS pointer; run `git lfs pull`".into()
                }
                _ => error.to_string(),
            })
        })?;
        let mut document = Self {
            file: file.into(),
            sections,
            binary,
            buffers: Vec::new(),
            size: bytes.len(),
        };
        match document.section::<Option<json::Asset>>("asset")? {
            Some(json::Asset {
                min_version: Some(least),
                ..
            }) if least != "2.0" => {
                return Err(Cause::NotGltf(format!(
                    "it needs a reader of version {least:?}"
                )));
            }
            Some(asset) if asset.version.starts_with("2.") => {}
            Some(asset) => {
                return Err(Cause::NotGltf(format!(
                    "its version is {:?}",
                    asset.version
                )));
            }
            None => return Err(Cause::NotGltf("it has no \"asset\" section".into())),
        }
        let required: Vec<String> = document.section("extensionsRequired")?;
        if let Some(name) = required
            .into_iter()
            .find(|name| !GEOMETRY_EXTENSIONS.contains(&&**name) && !is_material_extension(name))
        {
            return Err(Cause::Extension(name));
        }
        document.buffers = document.section("buffers")?;
        Ok(document)
    }

    /// A top-level section, or its default if the file has none.
    pub(crate) fn section<T: Deserialize<'a> + Default>(&self, name: &str) -> Result<T, Cause> {
        let Some(raw) = self.sections.get(name) else {
            return Ok(T::default());
        };
        serde_json::from_str(raw.get()).map_err(|error| {
            inconsistent!("its {name:?} section is wrong: {error} of that section")
        })
    }

    /// The paths, relative to the file, whose bytes [`Self::import`] needs, in order.
    pub fn external_buffers(&self) -> Vec<String> {
        let uris = self
            .buffers
            .iter()
            .filter_map(|buffer| buffer.uri.as_deref());
        uris.filter(|uri| !uri.starts_with("data:"))
            .map(|uri| {
                percent_encoding::percent_decode_str(uri)
                    .decode_utf8_lossy()
                    .into()
            })
            .collect()
    }

    pub(crate) fn buffers<'b>(
        &'b self,
        external: &'b [Vec<u8>],
    ) -> Result<Vec<Cow<'b, [u8]>>, Cause> {
        let mut external = external.iter();
        let buffers = self.buffers.iter().enumerate().map(|(index, buffer)| {
            let bytes = match buffer.uri.as_deref() {
                None => self.binary.as_deref().map(Cow::from),
                Some(uri) if uri.starts_with("data:") => {
                    let encoded = uri
                        .split_once(";base64,")
                        .map_or("", |(_, encoded)| encoded);
                    let decoded = base64::engine::general_purpose::STANDARD.decode(encoded);
                    Some(
                        decoded
                            .map_err(|error| {
                                inconsistent!("buffer {index} is not valid base64: {error}")
                            })?
                            .into(),
                    )
                }
                Some(_) => external.next().map(|bytes| Cow::from(&bytes[..])),
            };
            let (bytes, claimed) = (bytes.unwrap_or_default(), buffer.byte_length.0);
            if (bytes.len() as u64) < claimed {
                return Err(inconsistent!(
                    "buffer {index} is cut short: it has {} of its {claimed} bytes",
                    bytes.len()
                ));
            }
            Ok(bytes)
        });
        buffers.collect()
    }

    /// A .glb with only the file's materials, textures and images, at their own indices, for an
    /// engine's glTF loader to read.
    pub fn materials_only(&self) -> Vec<u8> {
        let images: Vec<json::Image> = self.section("images").unwrap_or_default();
        let embeds_images = images.iter().any(|image| image.buffer_view.is_some());
        let kept =
            self.sections
                .iter()
                .filter(|(name, _)| match name.as_str() {
                    "asset" | "materials" | "textures" | "images" | "samplers"
                    | "extensionsUsed" => true,
                    "buffers" | "bufferViews" => embeds_images,
                    _ => false,
                });
        let members: Vec<_> = kept
            .map(|(name, raw)| format!("\"{name}\":{}", raw.get()))
            .collect();
        let text = format!("{{{}}}", members.join(",")).into_bytes();
        let binary = self
            .binary
            .as_deref()
            .filter(|_| embeds_images)
            .map(Cow::from);
        let header = gltf::binary::Header {
            magic: *b"glTF",
            version: 2,
            length: 0,
        };
        // Writing to a `Vec` cannot fail, and works the length out for itself.
        gltf::Glb {
            header,
            json: text.into(),
            bin: binary,
        }
        .to_vec()
        .unwrap_or_default()
    }
}

type Chunks<'a> = (&'a [u8], Option<Cow<'a, [u8]>>);

fn split_glb(bytes: &[u8]) -> Result<Chunks<'_>, Cause> {
    const HEADER: usize = 12;
    let claimed = bytes
        .get(8..)
        .and_then(<[u8]>::first_chunk)
        .map_or(HEADER, |length| u32::from_le_bytes(*length) as usize);
    if claimed < HEADER || claimed > bytes.len() {
        return Err(Cause::NotGltf(format!(
            "it has {} bytes, and its header calls for {claimed}",
            bytes.len()
        )));
    }
    let glb = gltf::Glb::from_slice(&bytes[..claimed])
        .map_err(|error| Cause::NotGltf(error.to_string()))?;
    // The JSON chunk comes first, after its own eight bytes of length and type.
    Ok((&bytes[HEADER + 8..][..glb.json.len()], glb.bin))
}
