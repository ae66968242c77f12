//! Reads the file's meshes.
//!
//! A glTF mesh is a list of *primitives*, each a set of vertices with one material. A [`Primitive`]
//! reads itself into a [`Geometry`](crate::geometry::Geometry). Which nodes use a mesh, and which
//! joints move it, is the concern of the `parts` module.

mod attributes;
mod indices;
mod influences;
mod primitive;

use serde::Deserialize;

pub(crate) use primitive::{GeometrySource, Primitive, Skinning, check_positions_are_finite};

/// A mesh as the file has it.
#[derive(Deserialize)]
pub(crate) struct Mesh {
    pub(crate) name: Option<String>,
    pub(crate) primitives: Vec<Primitive>,
    /// The weight of each morph target at rest, unless the node gives weights of its own.
    pub(crate) weights: Option<Vec<f32>>,
    #[serde(default)]
    extras: serde_json::Value,
}

impl Mesh {
    /// Whether a skin is all that moves the mesh: it has no rigid primitive and no morph target,
    /// either of which would need the mesh's node to be a joint.
    pub(crate) fn is_only_skinned(&self) -> bool {
        self.primitives.iter().all(Primitive::has_skin_attributes) && self.morph_target_count() == 0
    }

    /// The number of morph targets. If the primitives disagree, this is the largest.
    pub(crate) fn morph_target_count(&self) -> usize {
        let counts = self.primitives.iter().map(Primitive::morph_target_count);
        counts.max().unwrap_or(0)
    }

    /// The names of the morph targets, which may be fewer than the targets. glTF has no field for
    /// them. By convention exporters put them in `extras.targetNames`, of the mesh or of each of
    /// its primitives.
    pub(crate) fn morph_target_names(&self) -> &[serde_json::Value] {
        let of_primitives = self.primitives.iter().map(|primitive| &primitive.extras);
        let mut lists = std::iter::once(&self.extras)
            .chain(of_primitives)
            .filter_map(|extras| extras["targetNames"].as_array());
        lists
            .find(|names| !names.is_empty())
            .map_or(&[], Vec::as_slice)
    }
}
