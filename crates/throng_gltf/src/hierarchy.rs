//! Turns the file's tree of nodes into the joints of a rig.
//!
//! A node becomes a joint if it is in the chosen scene, if a skin in that scene uses it, or if it
//! is above such a node. The exception is a node that only holds a skinned mesh, since glTF ignores
//! its transform. Joints are in depth-first order, so each comes after its parent.
//!
//! The file refers to nodes and the rig refers to joints, so [`Hierarchy`] maps each to the other.

use glam::{Affine3A, Mat4, Quat, Vec3};
use gltf::json;
use throng_core::{Joint, Trs};

use crate::error::{Cause, inconsistent, look_up};
use crate::mesh::Mesh;
use crate::scene::Scene;

/// The rest transform of the extra root joint that turns a model round.
const HALF_TURN_ABOUT_Y: Trs = Trs {
    rotation: Quat::from_xyzw(0.0, 1.0, 0.0, 0.0),
    ..Trs::IDENTITY
};

/// The rig's joints, and how they correspond to the file's nodes.
pub(crate) struct Hierarchy {
    pub(crate) joints: Vec<Joint>,
    /// For each joint, its node. Only the root that turns the model round has none.
    pub(crate) node_of_joint: Vec<Option<usize>>,
    /// For each node, its joint, or `None` if the rig does not need the node.
    pub(crate) joint_of_node: Vec<Option<usize>>,
    /// The nodes of the chosen scene, parents first.
    pub(crate) scene_nodes: Vec<usize>,
    /// For each node, its parent node.
    pub(crate) parent_of_node: Vec<Option<usize>>,
}

impl Hierarchy {
    /// Builds the joints of `scene`, or of the whole file if there is no scene.
    ///
    /// This checks the index of each skin in the scene, and of each joint of those skins, so later
    /// steps can rely on them.
    pub(crate) fn new(
        nodes: &[json::Node],
        skins: &[json::Skin],
        meshes: &[Mesh],
        scene: Option<&Scene>,
        is_turned_round: bool,
    ) -> Result<Self, Cause> {
        let tree = NodeTree::new(nodes)?;
        let scene_nodes = tree.nodes_in(scene)?;
        let is_joint = tree.select_joints(&scene_nodes, skins, meshes)?;

        let mut hierarchy = Self {
            joints: Vec::new(),
            node_of_joint: Vec::new(),
            joint_of_node: vec![None; nodes.len()],
            scene_nodes,
            parent_of_node: tree.parents,
        };
        let mut extra_root = None;
        if is_turned_round {
            let joint = Joint::new("", None, HALF_TURN_ABOUT_Y);
            extra_root = Some(hierarchy.add_joint(joint, None));
        }
        for &node in &tree.depth_first {
            if !is_joint[node] {
                continue;
            }
            let parent = match hierarchy.parent_of_node[node] {
                Some(parent_node) => hierarchy.joint_of_node[parent_node],
                None => extra_root,
            };
            let name = nodes[node].name.clone().unwrap_or_default();
            let joint = Joint::new(name, parent, rest_transform(&nodes[node]));
            hierarchy.add_joint(joint, Some(node));
        }
        Ok(hierarchy)
    }

    /// Returns the index of the new joint.
    fn add_joint(&mut self, joint: Joint, node: Option<usize>) -> usize {
        let index = self.joints.len();
        self.joints.push(joint);
        self.node_of_joint.push(node);
        if let Some(node) = node {
            self.joint_of_node[node] = Some(index);
        }
        index
    }
}

/// The file's nodes, checked to have no cycle and at most one parent each.
struct NodeTree<'a> {
    nodes: &'a [json::Node],
    /// For each node, its parent.
    parents: Vec<Option<usize>>,
    /// Every node, each after its parent.
    depth_first: Vec<usize>,
}

impl<'a> NodeTree<'a> {
    fn new(nodes: &'a [json::Node]) -> Result<Self, Cause> {
        let parents = find_parents(nodes)?;
        let depth_first = depth_first_order(nodes, &parents)?;
        Ok(Self {
            nodes,
            parents,
            depth_first,
        })
    }

    /// The scene's roots and every node below them, parents first. With no scene, all nodes.
    fn nodes_in(&self, scene: Option<&Scene>) -> Result<Vec<usize>, Cause> {
        let Some(scene) = scene else {
            return Ok(self.depth_first.clone());
        };
        let mut is_in_scene = vec![false; self.nodes.len()];
        for &root in &scene.nodes {
            look_up(self.nodes, root, "node")?;
            is_in_scene[root] = true;
        }
        let mut scene_nodes = Vec::new();
        for &node in &self.depth_first {
            if let Some(parent) = self.parents[node] {
                is_in_scene[node] |= is_in_scene[parent];
            }
            if is_in_scene[node] {
                scene_nodes.push(node);
            }
        }
        Ok(scene_nodes)
    }

    /// Returns, for each node, whether it becomes a joint.
    fn select_joints(
        &self,
        scene_nodes: &[usize],
        skins: &[json::Skin],
        meshes: &[Mesh],
    ) -> Result<Vec<bool>, Cause> {
        let mut is_joint = vec![false; self.nodes.len()];

        // Select the scene's nodes, except those that only hold a skinned mesh.
        let mesh_is_only_skinned: Vec<bool> = meshes.iter().map(Mesh::is_only_skinned).collect();
        let mut used_skins = Vec::new();
        for &index in scene_nodes {
            let node = &self.nodes[index];
            let has_only_skinned_mesh = node
                .mesh
                .is_some_and(|mesh| mesh_is_only_skinned.get(mesh.value()) == Some(&true));
            let only_holds_skinned_mesh = node.skin.is_some() && has_only_skinned_mesh;
            is_joint[index] = !only_holds_skinned_mesh;
            if let Some(skin) = node.skin {
                used_skins.push(skin.value());
            }
        }

        // Add the joints of the scene's skins, which may lie outside the scene. Many nodes can
        // share a skin, so each skin is visited once.
        used_skins.sort_unstable();
        used_skins.dedup();
        for skin in used_skins {
            for joint in &look_up(skins, skin, "skin")?.joints {
                look_up(self.nodes, joint.value(), "node")?;
                is_joint[joint.value()] = true;
            }
        }

        // Add every ancestor of a joint. Going backwards visits children before their parents.
        for &node in self.depth_first.iter().rev() {
            if let Some(parent) = self.parents[node] {
                is_joint[parent] |= is_joint[node];
            }
        }
        Ok(is_joint)
    }
}

fn children(node: &json::Node) -> impl DoubleEndedIterator<Item = usize> {
    node.children.iter().flatten().map(|child| child.value())
}

fn find_parents(nodes: &[json::Node]) -> Result<Vec<Option<usize>>, Cause> {
    let mut parents = vec![None; nodes.len()];
    for (parent, node) in nodes.iter().enumerate() {
        for child in children(node) {
            look_up(nodes, child, "node")?;
            if let Some(first_parent) = parents[child] {
                return Err(inconsistent!(
                    "node {child} is a child of both node {first_parent} and node {parent}"
                ));
            }
            parents[child] = Some(parent);
        }
    }
    Ok(parents)
}

/// Orders the nodes without recursion, since a file can nest them to any depth.
fn depth_first_order(nodes: &[json::Node], parents: &[Option<usize>]) -> Result<Vec<usize>, Cause> {
    // Siblings go on the stack in reverse, so that they come off it in the file's order.
    let roots = (0..nodes.len()).filter(|&node| parents[node].is_none());
    let mut stack: Vec<usize> = roots.rev().collect();
    let mut order = Vec::with_capacity(nodes.len());
    let mut is_visited = vec![false; nodes.len()];
    while let Some(node) = stack.pop() {
        order.push(node);
        is_visited[node] = true;
        stack.extend(children(&nodes[node]).rev());
    }

    // No root leads to a node whose chain of parents runs into a cycle.
    if let Some(node) = is_visited.iter().position(|&visited| !visited) {
        return Err(inconsistent!(
            "its nodes form a cycle, at or above node {node}"
        ));
    }
    Ok(order)
}

/// A node's transform relative to its parent, when no clip moves it.
fn rest_transform(node: &json::Node) -> Trs {
    if let Some(columns) = &node.matrix {
        let parent_from_node = Affine3A::from_mat4(Mat4::from_cols_array(columns));
        return Trs::from_affine(parent_from_node);
    }
    let translation = node.translation.map_or(Vec3::ZERO, Vec3::from);
    let rotation = node
        .rotation
        .map_or(Quat::IDENTITY, |rotation| Quat::from_array(rotation.0));
    let scale = node.scale.map_or(Vec3::ONE, Vec3::from);
    Trs::new(translation, rotation, scale)
}
