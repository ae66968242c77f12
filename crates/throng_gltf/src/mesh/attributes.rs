//! Reads vertex attributes by name, checking that each has one value for every vertex.

use std::collections::BTreeMap;

use crate::accessor::Accessors;
use crate::error::{Cause, inconsistent};

/// The index of the accessor of each attribute, by names such as `NORMAL` and `TEXCOORD_0`.
pub(super) type AttributeMap = BTreeMap<String, usize>;

/// Reads the attributes of a primitive, or of one of its morph targets.
///
/// Each method returns `vertex_count` values, or none if there is no such attribute.
pub(super) struct AttributeReader<'a> {
    pub(super) accessors: &'a Accessors<'a>,
    pub(super) attributes: &'a AttributeMap,
    pub(super) vertex_count: usize,
}

impl AttributeReader<'_> {
    /// Reads floats. Integers are normalised only if the accessor says so.
    pub(super) fn floats<const N: usize>(&self, name: &str) -> Result<Vec<[f32; N]>, Cause> {
        self.read(name, |accessor| self.accessors.floats(accessor))
    }

    /// Reads the joint indices of one set of four influences.
    pub(super) fn joints(&self, set: usize) -> Result<Vec<[u32; 4]>, Cause> {
        let name = format!("JOINTS_{set}");
        self.read(&name, |accessor| self.accessors.integers(accessor))
    }

    /// Reads the skin weights of one set of four influences.
    pub(super) fn weights(&self, set: usize) -> Result<Vec<[f32; 4]>, Cause> {
        let name = format!("WEIGHTS_{set}");
        self.read(&name, |accessor| self.accessors.normalised_floats(accessor))
    }

    /// Reads RGB or RGBA colours as RGBA.
    pub(super) fn colors(&self, name: &str) -> Result<Vec<[f32; 4]>, Cause> {
        self.read(name, |accessor| {
            let is_rgb = self.accessors.components_per_element(accessor)? == 3;
            if !is_rgb {
                // This reads RGBA, and refuses an accessor with any other number of components.
                return self.accessors.normalised_floats(accessor);
            }
            let colors = self.accessors.normalised_floats(accessor)?;
            let budget = &self.accessors.budget;
            budget.charge_for::<[f32; 4]>(colors.len(), || format!("accessor {accessor}"))?;
            let opaque = |[red, green, blue]: [f32; 3]| [red, green, blue, 1.0];
            Ok(colors.into_iter().map(opaque).collect())
        })
    }

    fn read<T>(
        &self,
        name: &str,
        read_accessor: impl FnOnce(usize) -> Result<Vec<T>, Cause>,
    ) -> Result<Vec<T>, Cause> {
        let Some(&accessor) = self.attributes.get(name) else {
            return Ok(Vec::new());
        };
        let values = read_accessor(accessor)?;
        if values.len() != self.vertex_count {
            return Err(inconsistent!(
                "a mesh has {} values of {name} for {} vertices",
                values.len(),
                self.vertex_count
            ));
        }
        Ok(values)
    }
}
