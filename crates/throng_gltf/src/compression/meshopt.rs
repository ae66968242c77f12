//! Unpacks the buffer views of `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use meshopt::ffi;
use serde::Deserialize;

use crate::accessor::{Accessors, checked_slice};
use crate::document::Document;
use crate::error::{Cause, inconsistent, look_up};

#[derive(Deserialize)]
struct View {
    extensions: Option<ViewExtensions>,
}

#[derive(Deserialize)]
struct ViewExtensions {
    #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
    packed: Option<Packed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Packed {
    buffer: usize,
    #[serde(default)]
    byte_offset: u64,
    byte_length: u64,
    byte_stride: usize,
    count: usize,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

pub(super) fn unpack_views(document: &Document, accessors: &mut Accessors) -> Result<(), Cause> {
    let views: Vec<View> = document.section("bufferViews")?;
    for (index, view) in views.into_iter().enumerate() {
        let Some(packed) = view.extensions.and_then(|extensions| extensions.packed) else {
            continue;
        };
        let length = packed.count.saturating_mul(packed.byte_stride);
        // The result exists twice for a moment.
        accessors
            .budget
            .charge_for::<[u8; 2]>(length, || format!("compressed buffer view {index}"))?;
        let buffer = look_up(&accessors.buffers, packed.buffer, "buffer")?;
        let encoded = checked_slice(buffer, packed.byte_offset, packed.byte_length);
        let Some(bytes) = encoded.and_then(|encoded| packed.decode(encoded)) else {
            return Err(inconsistent!(
                "the meshopt data of buffer view {index} is damaged"
            ));
        };

        let byte_stride = accessors.views[index].byte_stride;
        accessors.views[index] = accessors.add_buffer(bytes);
        accessors.views[index].byte_stride = byte_stride;
    }
    Ok(())
}

impl Packed {
    /// Whether the extension allows this stride and count with this mode and filter. meshopt asserts
    /// these rules, so breaking one would abort the process.
    fn is_allowed(&self) -> bool {
        let stride = self.byte_stride;
        match (self.mode, self.filter) {
            (Mode::Attributes, Filter::None | Filter::Exponential) => {
                (4..=256).contains(&stride) && stride.is_multiple_of(4)
            }
            (Mode::Attributes, Filter::Octahedral | Filter::Color) => matches!(stride, 4 | 8),
            (Mode::Attributes, Filter::Quaternion) => stride == 8,
            (Mode::Triangles, Filter::None) => {
                matches!(stride, 2 | 4) && self.count.is_multiple_of(3)
            }
            (Mode::Indices, Filter::None) => matches!(stride, 2 | 4),
            (Mode::Triangles | Mode::Indices, _) => false,
        }
    }

    fn decode(&self, encoded: &[u8]) -> Option<Vec<u8>> {
        if !self.is_allowed() {
            return None;
        }
        let (count, stride) = (self.count, self.byte_stride);
        let length = count.checked_mul(stride)?;
        let mut words = vec![0u32; length.div_ceil(4)];
        let output = words.as_mut_ptr().cast();

        let decode = match self.mode {
            Mode::Attributes => ffi::meshopt_decodeVertexBuffer,
            Mode::Triangles => ffi::meshopt_decodeIndexBuffer,
            Mode::Indices => ffi::meshopt_decodeIndexSequence,
        };
        // SAFETY: `output` has `count * stride` bytes and is aligned for any index or component, and
        // `is_allowed` holds the stride to what the mode takes. The decoders are made for untrusted
        // input: they read nothing outside `encoded`.
        let status = unsafe { decode(output, count, stride, encoded.as_ptr(), encoded.len()) };
        if status != 0 {
            return None;
        }

        let filter: Option<unsafe extern "C" fn(_, usize, usize)> = match self.filter {
            Filter::None => None,
            Filter::Octahedral => Some(ffi::meshopt_decodeFilterOct),
            Filter::Quaternion => Some(ffi::meshopt_decodeFilterQuat),
            Filter::Exponential => Some(ffi::meshopt_decodeFilterExp),
            Filter::Color => Some(ffi::meshopt_decodeFilterColor),
        };
        if let Some(filter) = filter {
            // SAFETY: it rewrites the same bytes in place, and `is_allowed` has checked its stride.
            unsafe { filter(output, count, stride) };
        }
        Some(bytemuck::cast_slice(&words)[..length].to_vec())
    }
}
