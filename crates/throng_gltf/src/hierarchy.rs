//! Picks the nodes that become joints, and puts each after its parent.

use glam::{Affine3A, Mat4, Quat, Vec3};
use gltf::json;
use serde::Deserialize;
use throng_core::{Joint, Trs};

use crate::error::{Cause, inconsistent, item};
use crate::options::{ImportOptions, SceneChoice};

/// A scene as the file has it. The `gltf` crate's own type refuses one without nodes.
#[derive(Deserialize)]
pub(crate) struct Scene {
    name: Option<String>,
    #[serde(default)]
    nodes: Vec<usize>,
}

pub(crate) struct Hierarchy {
    pub(crate) joints: Vec<Joint>,
    /// For each joint, its node.
    pub(crate) nodes: Vec<Option<usize>>,
    /// For each node, its joint.
    pub(crate) joint_of: Vec<Option<usize>>,
    /// The nodes of the chosen scene, parents first.
    pub(crate) in_scene: Vec<usize>,
}

impl Hierarchy {
    /// `only_holds_skin` tells the nodes whose own transform moves nothing.
    pub(crate) fn new(
        nodes: &[json::Node],
        skins: &[json::Skin],
        roots: Option<&[usize]>,
        options: &ImportOptions,
        only_holds_skin: impl Fn(&json::Node) -> bool,
    ) -> Result<Self, Cause> {
        let parents = parents(nodes)?;
        let order = depth_first(nodes, &parents)?;
        let mut shown = vec![roots.is_none(); nodes.len()];
        for &root in roots.unwrap_or_default() {
            item(nodes, root, "node")?;
            shown[root] = true;
        }
        for &node in &order {
            shown[node] |= parents[node].is_some_and(|parent| shown[parent]);
        }
        let in_scene: Vec<_> = order.iter().copied().filter(|&node| shown[node]).collect();

        let mut needed: Vec<_> = nodes
            .iter()
            .zip(&shown)
            .map(|(node, &shown)| shown && !only_holds_skin(node))
            .collect();
        let mut used_skins: Vec<_> = in_scene
            .iter()
            .flat_map(|&node| nodes[node].skin)
            .map(|skin| skin.value())
            .collect();
        used_skins.sort_unstable();
        used_skins.dedup();
        for skin in used_skins {
            for joint in &item(skins, skin, "skin")?.joints {
                item(nodes, joint.value(), "node")?;
                needed[joint.value()] = true;
            }
        }
        for &node in order.iter().rev() {
            if let (true, Some(parent)) = (needed[node], parents[node]) {
                needed[parent] = true;
            }
        }

        let mut hierarchy = Self {
            joints: Vec::new(),
            nodes: Vec::new(),
            joint_of: vec![None; nodes.len()],
            in_scene,
        };
        let top = options.face_negative_z.then(|| {
            hierarchy.joints.push(Joint::new(
                "",
                None,
                Trs {
                    rotation: Quat::from_xyzw(0.0, 1.0, 0.0, 0.0),
                    ..Trs::IDENTITY
                },
            ));
            hierarchy.nodes.push(None);
            0
        });
        for node in order.into_iter().filter(|&node| needed[node]) {
            let parent = parents[node]
                .and_then(|parent| hierarchy.joint_of[parent])
                .or(top);
            hierarchy.joint_of[node] = Some(hierarchy.joints.len());
            hierarchy.joints.push(Joint::new(
                nodes[node].name.clone().unwrap_or_default(),
                parent,
                rest(&nodes[node]),
            ));
            hierarchy.nodes.push(Some(node));
        }
        Ok(hierarchy)
    }
}

/// The roots of the chosen scene. `None` for a file without scenes, all of whose nodes are used.
pub(crate) fn scene_roots<'a>(
    scenes: &'a [Scene],
    default: Option<usize>,
    choice: &SceneChoice,
) -> Result<Option<&'a [usize]>, Cause> {
    let (found, wanted) = match choice {
        SceneChoice::Default if scenes.is_empty() => return Ok(None),
        SceneChoice::Default => (
            Some(item(scenes, default.unwrap_or(0), "scene")?),
            String::new(),
        ),
        SceneChoice::Index(index) => (scenes.get(*index), index.to_string()),
        SceneChoice::Name(name) => (
            scenes
                .iter()
                .find(|scene| scene.name.as_ref() == Some(name)),
            format!("{name:?}"),
        ),
    };
    found.map(|scene| Some(&scene.nodes[..])).ok_or_else(|| {
        let listed = scenes
            .iter()
            .enumerate()
            .map(|(index, scene)| format!("{index} {:?}", scene.name.as_deref().unwrap_or("")));
        Cause::NoSuchScene(wanted, listed.collect::<Vec<_>>().join(", "))
    })
}

fn children(node: &json::Node) -> impl DoubleEndedIterator<Item = usize> {
    node.children.iter().flatten().map(|child| child.value())
}

fn parents(nodes: &[json::Node]) -> Result<Vec<Option<usize>>, Cause> {
    let mut parents = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for child in children(node) {
            item(nodes, child, "node")?;
            if let Some(other) = parents[child].replace(index) {
                return Err(inconsistent!(
                    "node {child} is a child of both node {other} and node {index}"
                ));
            }
        }
    }
    Ok(parents)
}

fn depth_first(nodes: &[json::Node], parents: &[Option<usize>]) -> Result<Vec<usize>, Cause> {
    let mut waiting: Vec<_> = (0..nodes.len())
        .rev()
        .filter(|&node| parents[node].is_none())
        .collect();
    let (mut order, mut reached) = (Vec::with_capacity(nodes.len()), vec![false; nodes.len()]);
    while let Some(node) = waiting.pop() {
        order.push(node);
        reached[node] = true;
        waiting.extend(children(&nodes[node]).rev());
    }
    match reached.iter().position(|reached| !reached) {
        Some(node) => Err(inconsistent!(
            "its nodes form a cycle, at or above node {node}"
        )),
        None => Ok(order),
    }
}

fn rest(node: &json::Node) -> Trs {
    match node.matrix {
        Some(matrix) => Trs::from_affine(Affine3A::from_mat4(Mat4::from_cols_array(&matrix))),
        None => Trs::new(
            node.translation.map_or(Vec3::ZERO, Vec3::from),
            node.rotation
                .map_or(Quat::IDENTITY, |rotation| Quat::from_array(rotation.0)),
            node.scale.map_or(Vec3::ONE, Vec3::from),
        ),
    }
}
