//! Reads what a VRM avatar adds to glTF: which node is which bone of the body, its facing, and
//! its spring bones.

mod springs;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use throng_core::humanoid::Role;
use throng_core::{Rig, SpringChain};

use crate::document::Document;
use crate::warning::Warnings;
use springs::SpringReader;

#[derive(Default, Deserialize)]
struct Extensions {
    #[serde(rename = "VRM")]
    version_0: Option<Value>,
    #[serde(rename = "VRMC_vrm")]
    version_1: Option<Value>,
    #[serde(rename = "VRMC_springBone")]
    springs: Option<Value>,
}

/// What a file's VRM extensions say. It is empty for a file that has none.
#[derive(Default)]
pub(crate) struct Avatar {
    /// True for VRM 0.x. Any other glTF file faces +Z.
    pub(crate) faces_negative_z: bool,
    /// The index of each humanoid bone's node, by the bone's name in VRM 1.0.
    nodes: BTreeMap<String, u64>,
    /// The spring bones, as each version has them. At most one is not null.
    springs_0: Value,
    springs_1: Value,
}

impl Avatar {
    /// Never fails: a humanoid bone that is malformed is skipped, and the rest are used.
    pub(crate) fn of(document: &Document) -> Self {
        let extensions: Extensions = document.section("extensions").unwrap_or_default();
        let mut avatar = Self {
            springs_1: extensions.springs.unwrap_or_default(),
            ..Self::default()
        };
        if let Some(vrm) = extensions.version_1 {
            let bones = vrm["humanoid"]["humanBones"].as_object();
            for (name, bone) in bones.into_iter().flatten() {
                avatar.add(name.clone(), bone);
            }
        } else if let Some(vrm) = extensions.version_0 {
            avatar.faces_negative_z = true;
            if avatar.springs_1.is_null() {
                avatar.springs_0 = vrm["secondaryAnimation"].clone();
            }
            let bones = vrm["humanoid"]["humanBones"].as_array();
            for bone in bones.into_iter().flatten() {
                // Version 1.0 renamed the bones of the thumb.
                let name = bone["bone"].as_str().unwrap_or_default();
                let name = name.replace("ThumbProximal", "ThumbMetacarpal");
                avatar.add(name.replace("ThumbIntermediate", "ThumbProximal"), bone);
            }
        }
        avatar
    }

    fn add(&mut self, name: String, bone: &Value) {
        if let Some(node) = bone["node"].as_u64() {
            self.nodes.insert(name, node);
        }
    }

    /// Its spring bones, by their indices in `rig`.
    pub(crate) fn springs(
        &self,
        rig: &Rig,
        joint_of_node: &[Option<usize>],
        warnings: &mut Warnings,
    ) -> Vec<SpringChain> {
        let mut reader = SpringReader::new(rig, joint_of_node);
        reader.read_version_0(&self.springs_0);
        reader.read_version_1(&self.springs_1);
        reader.finish(warnings)
    }

    /// The joint that has each role.
    pub(crate) fn roles(&self, joint_of_node: &[Option<usize>]) -> Vec<(Role, usize)> {
        let with_joint = |role: Role| {
            let node = usize::try_from(*self.nodes.get(&role.to_string())?).ok()?;
            Some((role, (*joint_of_node.get(node)?)?))
        };
        Role::usual().into_iter().filter_map(with_joint).collect()
    }
}
