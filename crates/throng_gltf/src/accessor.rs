//! Reads accessors of any layout, checking every offset and length first.
//!
//! The `gltf` crate's readers trust the file, and do not read quantised positions.

use std::borrow::Cow;
use std::cell::Cell;

use gltf::json::accessor::{ComponentType, Type};
use gltf::json::validation::Checked;
use gltf::json::{self};

use crate::error::{Cause, inconsistent, item};

pub(crate) struct Accessors<'a> {
    accessors: Vec<json::Accessor>,
    views: Vec<json::buffer::View>,
    buffers: Vec<Cow<'a, [u8]>>,
    allowance: usize,
    spent: Cell<usize>,
}

impl<'a> Accessors<'a> {
    pub(crate) fn new(
        accessors: Vec<json::Accessor>,
        views: Vec<json::buffer::View>,
        buffers: Vec<Cow<'a, [u8]>>,
        input_bytes: usize,
    ) -> Self {
        let allowance = input_bytes.saturating_mul(64).saturating_add(128 << 20);
        Self {
            accessors,
            views,
            buffers,
            allowance,
            spent: Cell::new(0),
        }
    }

    /// Counts memory or work against the file, so that a small file cannot demand a great deal.
    pub(crate) fn charge(&self, bytes: u64, what: impl FnOnce() -> String) -> Result<(), Cause> {
        let spent = usize::try_from(bytes)
            .ok()
            .and_then(|bytes| self.spent.get().checked_add(bytes));
        let spent = spent
            .filter(|&spent| spent <= self.allowance)
            .ok_or_else(|| Cause::TooLarge(what(), self.allowance >> 20))?;
        self.spent.set(spent);
        Ok(())
    }

    pub(crate) fn width(&self, index: usize) -> Result<usize, Cause> {
        match item(&self.accessors, index, "accessor")?.type_ {
            Checked::Valid(Type::Mat2 | Type::Mat3) | Checked::Invalid => Err(inconsistent!(
                "accessor {index} has a type that nothing in a character uses"
            )),
            Checked::Valid(kind) => Ok(kind.multiplicity()),
        }
    }

    /// Elements of `N` floats. Integers are normalised where the accessor says so.
    pub(crate) fn floats<const N: usize>(&self, index: usize) -> Result<Vec<[f32; N]>, Cause> {
        if item(&self.accessors, index, "accessor")?.normalized {
            self.unit_floats(index)
        } else {
            self.read(index, float)
        }
    }

    /// Elements of `N` floats, for data whose integer forms are always normalised.
    pub(crate) fn unit_floats<const N: usize>(&self, index: usize) -> Result<Vec<[f32; N]>, Cause> {
        self.read(index, |kind, bytes| match kind {
            ComponentType::I8 => (float(kind, bytes) / 127.0).max(-1.0),
            ComponentType::U8 => float(kind, bytes) / 255.0,
            ComponentType::I16 => (float(kind, bytes) / 32_767.0).max(-1.0),
            ComponentType::U16 => float(kind, bytes) / 65_535.0,
            ComponentType::U32 | ComponentType::F32 => float(kind, bytes),
        })
    }

    pub(crate) fn integers<const N: usize>(&self, index: usize) -> Result<Vec<[u32; N]>, Cause> {
        self.read(index, integer)
    }

    fn read<T: Copy + Default, const N: usize>(
        &self,
        index: usize,
        decode: impl Fn(ComponentType, &[u8]) -> T,
    ) -> Result<Vec<[T; N]>, Cause> {
        let (accessor, width) = (
            item(&self.accessors, index, "accessor")?,
            self.width(index)?,
        );
        if width != N {
            return Err(inconsistent!(
                "accessor {index} has {width} numbers to an element where {N} are needed"
            ));
        }
        let kind = valid(accessor.component_type, index)?.0;
        let count = accessor.count.0;
        let element =
            |bytes: &[u8]| std::array::from_fn(|lane| decode(kind, &bytes[lane * kind.size()..]));
        let offset = accessor.byte_offset.map_or(0, |offset| offset.0);
        let dense = accessor
            .buffer_view
            .map(|view| self.elements(index, view.value(), offset, count, N * kind.size()))
            .transpose()?;
        self.charge(count.saturating_mul(size_of::<[T; N]>() as u64), || {
            format!("accessor {index}, with {count} elements,")
        })?;
        let mut values: Vec<[T; N]> = match dense {
            Some(elements) => elements.map(element).collect(),
            None => vec![[T::default(); N]; count as usize],
        };
        if let Some(json::accessor::sparse::Sparse {
            count,
            indices,
            values: patch,
            ..
        }) = &accessor.sparse
        {
            let index_kind = valid(indices.component_type, index)?.0;
            let places = self.elements(
                index,
                indices.buffer_view.value(),
                indices.byte_offset.0,
                count.0,
                index_kind.size(),
            )?;
            let patch = self.elements(
                index,
                patch.buffer_view.value(),
                patch.byte_offset.0,
                count.0,
                N * kind.size(),
            )?;
            self.charge(count.0, || format!("sparse accessor {index}"))?;
            for (place, bytes) in places
                .map(|bytes| integer(index_kind, bytes) as usize)
                .zip(patch)
            {
                *values.get_mut(place).ok_or_else(|| {
                    inconsistent!(
                        "sparse accessor {index} sets element {place}, which is past its end"
                    )
                })? = element(bytes);
            }
        }
        Ok(values)
    }

    fn view(&self, index: usize) -> Result<&[u8], Cause> {
        let view = item(&self.views, index, "buffer view")?;
        let buffer = item(&self.buffers, view.buffer.value(), "buffer")?;
        within(
            buffer,
            view.byte_offset.map_or(0, |offset| offset.0),
            view.byte_length.0,
        )
        .ok_or_else(|| inconsistent!("buffer view {index} reaches past the end of its buffer"))
    }

    /// An engine's loader will slice these without looking.
    pub(crate) fn check_images(&self, images: &[json::Image]) -> Result<(), Cause> {
        images
            .iter()
            .flat_map(|image| image.buffer_view)
            .try_for_each(|view| self.view(view.value()).map(drop))
    }

    fn elements(
        &self,
        accessor: usize,
        view: usize,
        offset: u64,
        count: u64,
        size: usize,
    ) -> Result<impl Iterator<Item = &[u8]>, Cause> {
        let bytes = self.view(view)?;
        let stride = self.views[view]
            .byte_stride
            .map_or(0, |stride| stride.0)
            .max(size);
        let length = count.checked_sub(1).map_or(0, |last| {
            last.saturating_mul(stride as u64)
                .saturating_add(size as u64)
        });
        let bytes = within(bytes, offset, length).ok_or_else(|| {
            inconsistent!(
                "accessor {accessor} claims {count} elements, more than the {} bytes of its buffer view hold",
                bytes.len()
            )
        })?;
        Ok(bytes.chunks(stride))
    }
}

fn within(bytes: &[u8], offset: u64, length: u64) -> Option<&[u8]> {
    bytes
        .get(usize::try_from(offset).ok()?..)?
        .get(..usize::try_from(length).ok()?)
}

fn valid<T>(checked: Checked<T>, accessor: usize) -> Result<T, Cause> {
    match checked {
        Checked::Valid(value) => Ok(value),
        Checked::Invalid => Err(inconsistent!(
            "accessor {accessor} has an unknown component type"
        )),
    }
}

fn float(kind: ComponentType, bytes: &[u8]) -> f32 {
    match kind {
        ComponentType::F32 => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        ComponentType::I8 => f32::from(bytes[0] as i8),
        ComponentType::I16 => f32::from(i16::from_le_bytes([bytes[0], bytes[1]])),
        ComponentType::U8 | ComponentType::U16 | ComponentType::U32 => integer(kind, bytes) as f32,
    }
}

fn integer(kind: ComponentType, bytes: &[u8]) -> u32 {
    match kind {
        ComponentType::U8 | ComponentType::I8 => bytes[0].into(),
        ComponentType::U16 | ComponentType::I16 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
        ComponentType::U32 => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        ComponentType::F32 => float(kind, bytes) as u32,
    }
}
