//! Reads the extensions that decide whether a node's mesh is drawn, and how many times.
//!
//! `KHR_node_visibility` hides a node and all below it. `EXT_mesh_gpu_instancing` draws a node's
//! mesh once for each *instance*, which is a transform relative to the node.

use std::collections::BTreeMap;

use glam::{Affine3A, Quat, Vec3, Vec4};
use serde::Deserialize;

use crate::accessor::Accessors;
use crate::error::{Cause, inconsistent};
use crate::warning::{Warning, Warnings};

const INSTANCE_ATTRIBUTES: [&str; 3] = ["TRANSLATION", "ROTATION", "SCALE"];

/// What the `gltf` crate's own type leaves out of a node.
#[derive(Deserialize)]
pub(crate) struct NodeExtensions {
    extensions: Option<Extensions>,
}

#[derive(Deserialize)]
struct Extensions {
    #[serde(rename = "KHR_node_visibility")]
    visibility: Option<Visibility>,
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    instancing: Option<Instancing>,
}

#[derive(Deserialize)]
struct Visibility {
    visible: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct Instancing {
    /// The accessor of each attribute, which has an element for each instance.
    #[serde(default)]
    attributes: BTreeMap<String, usize>,
}

impl NodeExtensions {
    /// Whether the node itself is marked as hidden, whatever its ancestors are.
    pub(super) fn is_hidden(&self) -> bool {
        let extensions = self.extensions.as_ref();
        let visible = extensions.and_then(|extensions| extensions.visibility.as_ref()?.visible);
        visible == Some(false)
    }

    pub(super) fn instancing(&self) -> Option<&Instancing> {
        self.extensions.as_ref()?.instancing.as_ref()
    }
}

impl Instancing {
    /// Returns the transform of each instance, of which there is at least one.
    pub(super) fn read(
        &self,
        node: usize,
        accessors: &Accessors,
        warnings: &mut Warnings,
    ) -> Result<Vec<Affine3A>, Cause> {
        for name in self.attributes.keys() {
            if !INSTANCE_ATTRIBUTES.contains(&name.as_str()) {
                warnings.add(Warning::AttributeIgnored(format!("{name} of an instance")));
            }
        }
        let translations = self.attribute("TRANSLATION", |index| accessors.floats(index))?;
        let rotations = self.attribute("ROTATION", |index| accessors.normalised_floats(index))?;
        let scales = self.attribute("SCALE", |index| accessors.floats(index))?;

        let lengths = [translations.len(), rotations.len(), scales.len()];
        let count = lengths.into_iter().fold(1, usize::max);
        if lengths.iter().any(|&length| length != 0 && length != count) {
            return Err(inconsistent!(
                "the instances of node {node} have attributes of different lengths"
            ));
        }
        let budget = &accessors.budget;
        budget.charge_for::<Affine3A>(count, || format!("node {node}, with {count} instances,"))?;

        let mut instances = Vec::with_capacity(count);
        for index in 0..count {
            let translation = translations
                .get(index)
                .copied()
                .map_or(Vec3::ZERO, Vec3::from);
            let rotation = rotations.get(index).copied().map_or(Vec4::W, Vec4::from);
            let rotation = Quat::from_vec4(rotation.normalize_or(Vec4::W));
            let scale = scales.get(index).copied().map_or(Vec3::ONE, Vec3::from);
            instances.push(Affine3A::from_scale_rotation_translation(
                scale,
                rotation,
                translation,
            ));
        }
        Ok(instances)
    }

    /// Reads an attribute, which is empty if the node does not have it.
    fn attribute<T>(
        &self,
        name: &str,
        read_accessor: impl FnOnce(usize) -> Result<Vec<T>, Cause>,
    ) -> Result<Vec<T>, Cause> {
        match self.attributes.get(name) {
            Some(&accessor) => read_accessor(accessor),
            None => Ok(Vec::new()),
        }
    }
}
