//! The input that the builders in this folder share.

use gltf::json;

use super::node_extensions::NodeExtensions;
use crate::accessor::Accessors;
use crate::hierarchy::Hierarchy;
use crate::materials::Texturing;
use crate::mesh::Mesh;

/// The sections of the file that parts are made from, and the joints that were made of its nodes.
pub(crate) struct PartSource<'a> {
    pub(crate) nodes: &'a [json::Node],
    /// One for each node.
    pub(crate) node_extensions: &'a [NodeExtensions],
    pub(crate) meshes: &'a [Mesh],
    pub(crate) skins: &'a [json::Skin],
    /// One for each material.
    pub(crate) texturings: &'a [Texturing],
    pub(crate) hierarchy: &'a Hierarchy,
    pub(crate) accessors: &'a Accessors<'a>,
}
