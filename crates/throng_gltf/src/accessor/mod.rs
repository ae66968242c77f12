//! Reads the arrays of numbers in a file's buffers, checking every offset and length first.
//!
//! In glTF an *accessor* is an array of *elements*, such as positions, and each element is a few
//! *components*, such as x, y and z. The elements lie in a *buffer view*, which is a range of a
//! buffer. A *sparse* accessor then replaces some of them with elements that are listed apart.
//!
//! The `gltf` crate's readers are not used, because they trust the file and do not read quantised
//! positions.

mod component;

use std::borrow::Cow;

use gltf::json;
use gltf::json::accessor::sparse::Sparse;
use gltf::json::accessor::{ComponentType, Type};
use gltf::json::validation::Checked;

use crate::budget::Budget;
use crate::error::{Cause, inconsistent, look_up};

/// A file's accessors and the data behind them. Each `index` is that of an accessor in the file.
pub(crate) struct Accessors<'a> {
    pub(crate) accessors: Vec<json::Accessor>,
    pub(crate) views: Vec<json::buffer::View>,
    pub(crate) buffers: Vec<Cow<'a, [u8]>>,
    /// The import's limit on memory. Every read is charged to it.
    pub(crate) budget: Budget,
}

/// Where a run of elements lies. Nothing in it has been checked against the file.
struct ElementRange {
    /// The index of the buffer view.
    view: usize,
    /// The bytes from the start of the view to the first element.
    offset: u64,
    count: u64,
    /// The size of one element, without any padding. Never zero.
    element_bytes: usize,
}

impl Accessors<'_> {
    /// The number of components in each of an accessor's elements.
    pub(crate) fn components_per_element(&self, index: usize) -> Result<usize, Cause> {
        match look_up(&self.accessors, index, "accessor")?.type_ {
            // The columns of these matrices can be padded, which nothing here allows for.
            Checked::Valid(Type::Mat2 | Type::Mat3) | Checked::Invalid => Err(inconsistent!(
                "accessor {index} has a type that nothing in a character uses"
            )),
            Checked::Valid(element_type) => Ok(element_type.multiplicity()),
        }
    }

    /// Reads elements of `N` floats. Integers are normalised only if the accessor says so.
    pub(crate) fn floats<const N: usize>(&self, index: usize) -> Result<Vec<[f32; N]>, Cause> {
        if look_up(&self.accessors, index, "accessor")?.normalized {
            self.normalised_floats(index)
        } else {
            self.read(index, component::to_float)
        }
    }

    /// Reads elements of `N` floats, scaling integers to 0..=1 or -1..=1 whatever the accessor
    /// says. This is for rotations, weights and colours, whose integer forms mean nothing else.
    pub(crate) fn normalised_floats<const N: usize>(
        &self,
        index: usize,
    ) -> Result<Vec<[f32; N]>, Cause> {
        self.read(index, component::to_normalised_float)
    }

    /// Reads elements of `N` indices, of vertices or of joints.
    pub(crate) fn integers<const N: usize>(&self, index: usize) -> Result<Vec<[u32; N]>, Cause> {
        self.read(index, component::to_integer)
    }

    fn read<T: Copy + Default, const N: usize>(
        &self,
        index: usize,
        decode_component: impl Fn(ComponentType, &[u8]) -> T,
    ) -> Result<Vec<[T; N]>, Cause> {
        let accessor = look_up(&self.accessors, index, "accessor")?;
        let components = self.components_per_element(index)?;
        if components != N {
            return Err(inconsistent!(
                "accessor {index} has {components} numbers to an element where {N} are needed"
            ));
        }
        let component_type = require_valid(accessor.component_type, index)?.0;
        let element_bytes = N * component_type.size();
        let decode_element = |bytes: &[u8]| {
            std::array::from_fn(|component| {
                decode_component(component_type, &bytes[component * component_type.size()..])
            })
        };

        // The range is checked before the budget, so that a wrong count is reported as one.
        let count = accessor.count.0;
        let stored_elements = match accessor.buffer_view {
            Some(view) => {
                let range = ElementRange {
                    view: view.value(),
                    offset: accessor.byte_offset.map_or(0, |offset| offset.0),
                    count,
                    element_bytes,
                };
                Some(self.elements(index, range)?)
            }
            None => None,
        };
        let decoded_bytes = count.saturating_mul(size_of::<[T; N]>() as u64);
        self.budget.charge(decoded_bytes, || {
            format!("accessor {index}, with {count} elements,")
        })?;

        // An accessor without a buffer view starts as zeros.
        let mut values: Vec<[T; N]> = match stored_elements {
            Some(elements) => elements.map(decode_element).collect(),
            None => vec![[T::default(); N]; count as usize],
        };
        if let Some(sparse) = &accessor.sparse {
            for (target, bytes) in self.sparse_elements(index, sparse, element_bytes)? {
                let Some(value) = values.get_mut(target) else {
                    return Err(inconsistent!(
                        "sparse accessor {index} sets element {target}, which is past its end"
                    ));
                };
                *value = decode_element(bytes);
            }
        }
        Ok(values)
    }

    /// Yields the index and the new bytes of each element that a sparse accessor replaces.
    fn sparse_elements(
        &self,
        index: usize,
        sparse: &Sparse,
        element_bytes: usize,
    ) -> Result<impl Iterator<Item = (usize, &[u8])>, Cause> {
        let count = sparse.count.0;
        let target_type = require_valid(sparse.indices.component_type, index)?.0;
        let target_range = ElementRange {
            view: sparse.indices.buffer_view.value(),
            offset: sparse.indices.byte_offset.0,
            count,
            element_bytes: target_type.size(),
        };
        let replacement_range = ElementRange {
            view: sparse.values.buffer_view.value(),
            offset: sparse.values.byte_offset.0,
            count,
            element_bytes,
        };
        let targets = self.elements(index, target_range)?;
        let replacements = self.elements(index, replacement_range)?;
        self.budget
            .charge(count, || format!("sparse accessor {index}"))?;

        let targets = targets.map(move |bytes| component::to_integer(target_type, bytes) as usize);
        Ok(targets.zip(replacements))
    }

    /// Yields the bytes of each element in `range`. A slice may run on past its element, since a
    /// view can interleave several accessors. `index` is only for the error.
    fn elements(
        &self,
        index: usize,
        range: ElementRange,
    ) -> Result<impl Iterator<Item = &[u8]>, Cause> {
        let view_bytes = self.view_bytes(range.view)?;
        let stride = match self.views[range.view].byte_stride {
            Some(stride) => stride.0.max(range.element_bytes),
            None => range.element_bytes,
        };

        // The last element needs no padding after it, so it may take less than a stride.
        let length = match range.count.checked_sub(1) {
            Some(last) => last
                .saturating_mul(stride as u64)
                .saturating_add(range.element_bytes as u64),
            None => 0,
        };
        let Some(bytes) = checked_slice(view_bytes, range.offset, length) else {
            return Err(inconsistent!(
                "accessor {index} claims {} elements, more than the {} bytes of its buffer view hold",
                range.count,
                view_bytes.len()
            ));
        };
        Ok(bytes.chunks(stride))
    }

    /// Adds a buffer of these bytes, and returns a view of all of it.
    pub(crate) fn add_buffer(&mut self, bytes: Vec<u8>) -> json::buffer::View {
        let view = json::buffer::View {
            buffer: json::Index::new(self.buffers.len() as u32),
            byte_length: bytes.len().into(),
            byte_offset: None,
            byte_stride: None,
            name: None,
            target: None,
            extensions: None,
            extras: json::Extras::default(),
        };
        self.buffers.push(Cow::Owned(bytes));
        view
    }

    /// The bytes of a buffer view, if it lies inside its buffer.
    pub(crate) fn view_bytes(&self, view_index: usize) -> Result<&[u8], Cause> {
        let view = look_up(&self.views, view_index, "buffer view")?;
        let buffer = look_up(&self.buffers, view.buffer.value(), "buffer")?;
        let offset = view.byte_offset.map_or(0, |offset| offset.0);
        checked_slice(buffer, offset, view.byte_length.0).ok_or_else(|| {
            inconsistent!("buffer view {view_index} reaches past the end of its buffer")
        })
    }
}

/// Returns `length` bytes from `offset`, or `None` if they are not all there.
pub(crate) fn checked_slice(bytes: &[u8], offset: u64, length: u64) -> Option<&[u8]> {
    let offset = usize::try_from(offset).ok()?;
    let length = usize::try_from(length).ok()?;
    bytes.get(offset..)?.get(..length)
}

/// Unwraps a component type of the accessor at `index`, unless it is one that glTF does not have.
fn require_valid<T>(component_type: Checked<T>, index: usize) -> Result<T, Cause> {
    match component_type {
        Checked::Valid(valid) => Ok(valid),
        Checked::Invalid => Err(inconsistent!(
            "accessor {index} has an unknown component type"
        )),
    }
}
