//! An `AnimationGraph`, laid out for one model so that its active part is quick to find.
//!
//! A graph may have hundreds of clips, of which a player has a few active. So each frame's work
//! starts from those few and climbs to the root, and never visits the rest.
//!
//! Three kinds of node meet here. Bevy's graph has nodes with an `AnimationNodeIndex`. The tree has
//! a [`TreeNode`] for each, found by its position in a list. The active part is given back as
//! `throng_core`'s [`GraphNode`], which is what an animator plays.

use std::sync::Arc;

use bevy::animation::graph::{AnimationMask, AnimationNodeType};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use smallvec::SmallVec;
use throng_core::backend::{GraphKind, GraphNode};

use super::error::{ClipError, MAX_GRAPH_DEPTH, PlayerError};
use super::joint_ids::target_ids;
use crate::asset::CharacterData;

/// The position of a tree's root, which is its own parent.
const ROOT: usize = 0;

/// Bounds the size of a tree. Nodes with several parents can double it at each level.
const MAX_POSITION: usize = 1 << 20;

/// For each of Bevy's clips, the index of its baked clip in a model, or why it has none.
pub(super) type ClipIndices = HashMap<AssetId<AnimationClip>, Result<usize, ClipError>>;

/// For each joint, 1 if a clip moves it and 0 if not. `None` if the clip moves every joint.
type JointMask = Option<Arc<[f32]>>;

#[derive(Default)]
pub(super) struct GraphTree {
    /// In depth-first order, so the descendants of a node come straight after it.
    nodes: Vec<TreeNode>,
    /// For each node of Bevy's graph, its positions in `nodes`: one for each path from the root.
    positions: Vec<SmallVec<[usize; 1]>>,
}

struct TreeNode {
    index_in_graph: AnimationNodeIndex,
    /// Its parent's position.
    parent: usize,
    /// One past the position of its last descendant.
    subtree_end: usize,
    /// `None` for a blend or add node, and for a clip that has not loaded.
    clip: Option<TreeClip>,
}

struct TreeClip {
    /// Its index in the model. A clip that cannot be baked is an error only while it is active.
    index: Result<usize, ClipError>,
    mask: JointMask,
}

/// A clip that a player is playing, with a weight other than zero.
struct ActiveClip<'a> {
    position: usize,
    node: GraphNode<'a>,
}

impl GraphTree {
    /// Lays `graph` out for a character. With a `top_joint`, its clips move only that joint and its
    /// descendants.
    pub(super) fn new(
        graph: &AnimationGraph,
        top_joint: Option<usize>,
        data: &CharacterData,
        clip_indices: &ClipIndices,
    ) -> Result<Self, PlayerError> {
        let mut builder = TreeBuilder {
            graph,
            top_joint,
            data,
            clip_indices,
            masked_groups_of_clips: HashMap::new(),
            masks: HashMap::new(),
            tree: Self::default(),
        };
        let above_root = NodesAbove {
            parent: ROOT,
            depth: 0,
            masked_groups: 0,
        };
        builder.add_subtree(graph.root, above_root)?;
        Ok(builder.tree)
    }

    /// The part of the graph that `player` has active, or `None` if it plays nothing. Weights are
    /// read from `graph` as it is in this frame.
    #[inline]
    pub(super) fn active(
        &self,
        graph: &AnimationGraph,
        player: &AnimationPlayer,
    ) -> Result<Option<GraphNode<'_>>, PlayerError> {
        let mut clips: SmallVec<[ActiveClip; 4]> = SmallVec::new();
        for (&index_in_graph, animation) in player.playing_animations() {
            if animation.weight() == 0.0 {
                continue;
            }
            for &position in self.positions_of(index_in_graph) {
                if let Some(clip) = &self.nodes[position].clip
                    && let Some(graph_node) = graph.get(index_in_graph)
                {
                    // Bevy's time is NaN in a repeating clip of no length, and `max` makes that 0.
                    let time = animation.seek_time().max(0.0);
                    let node = GraphNode {
                        weight: animation.weight() * graph_node.weight,
                        kind: GraphKind::Clip(clip.index.clone()?, time, clip.mask.as_ref()),
                    };
                    clips.push(ActiveClip { position, node });
                }
            }
        }
        if clips.is_empty() {
            return Ok(None);
        }
        clips.sort_unstable_by_key(|clip| clip.position);
        Ok(Some(self.active_subtree(graph, ROOT, &clips)))
    }

    #[inline]
    fn positions_of(&self, index_in_graph: AnimationNodeIndex) -> &[usize] {
        match self.positions.get(index_in_graph.index()) {
            Some(positions) => positions,
            None => &[],
        }
    }

    /// The active part of the subtree at `position`. `clips` are the active clips in that subtree,
    /// sorted by position, and there is at least one.
    fn active_subtree<'a>(
        &self,
        graph: &AnimationGraph,
        position: usize,
        clips: &[ActiveClip<'a>],
    ) -> GraphNode<'a> {
        if clips[0].position == position {
            return clips[0].node.clone();
        }

        // The clips under one child are next to each other, so each turn takes a run of them.
        let mut children: SmallVec<[GraphNode; 2]> = SmallVec::new();
        let mut remaining = clips;
        while let Some(first) = remaining.first() {
            let child = self.child_towards(position, first.position);
            let child_end = self.nodes[child].subtree_end;
            let clip_count = remaining.partition_point(|clip| clip.position < child_end);
            let (under_child, later) = remaining.split_at(clip_count);
            children.push(self.active_subtree(graph, child, under_child));
            remaining = later;
        }

        let graph_node = graph.get(self.nodes[position].index_in_graph);
        let kind = match graph_node.map(|node| &node.node_type) {
            Some(AnimationNodeType::Add) => GraphKind::Add(children.into_vec()),
            // A blend of one pose is that pose, and leaving it out saves an allocation.
            _ if children.len() == 1 => children.remove(0).kind,
            _ => GraphKind::Blend(children.into_vec()),
        };
        GraphNode {
            weight: graph_node.map_or(0.0, |node| node.weight),
            kind,
        }
    }

    /// The child of `ancestor` that is `descendant`, or that has it in its subtree.
    #[inline]
    fn child_towards(&self, ancestor: usize, descendant: usize) -> usize {
        let mut child = descendant;
        while self.nodes[child].parent != ancestor {
            child = self.nodes[child].parent;
        }
        child
    }

    /// Adds a node at the next position.
    fn push(&mut self, node: TreeNode) {
        let index = node.index_in_graph.index();
        if self.positions.len() <= index {
            self.positions.resize(index + 1, SmallVec::new());
        }
        self.positions[index].push(self.nodes.len());
        self.nodes.push(node);
    }
}

/// What a node inherits from the nodes above it.
#[derive(Clone, Copy)]
struct NodesAbove {
    /// Its parent's position.
    parent: usize,
    /// How many nodes are above it.
    depth: usize,
    /// A bit for each of Bevy's mask groups that a node above it has masked out.
    masked_groups: AnimationMask,
}

struct TreeBuilder<'a> {
    graph: &'a AnimationGraph,
    top_joint: Option<usize>,
    data: &'a CharacterData,
    clip_indices: &'a ClipIndices,
    /// The groups that each clip node has masked out. Bevy keeps one mask for a node, however many
    /// paths lead to it: that of the path through the lowest indices, which is the first here.
    masked_groups_of_clips: HashMap<AnimationNodeIndex, AnimationMask>,
    /// Clips with the same groups masked out share one mask.
    masks: HashMap<AnimationMask, JointMask>,
    tree: GraphTree,
}

impl TreeBuilder<'_> {
    /// Adds a node of Bevy's graph, and then all of its descendants.
    fn add_subtree(
        &mut self,
        index_in_graph: AnimationNodeIndex,
        above: NodesAbove,
    ) -> Result<(), PlayerError> {
        let Some(graph_node) = self.graph.get(index_in_graph) else {
            return Ok(());
        };
        let position = self.tree.nodes.len();
        if above.depth > MAX_GRAPH_DEPTH || position > MAX_POSITION {
            return Err(PlayerError::CyclicOrTooDeep);
        }

        let masked_groups = above.masked_groups | graph_node.mask;
        let mut clip = None;
        let mut children = Vec::new();
        match &graph_node.node_type {
            AnimationNodeType::Clip(handle) => {
                let first_path = self.masked_groups_of_clips.entry(index_in_graph);
                let masked_groups = *first_path.or_insert(masked_groups);
                clip = self.clip(handle.id(), masked_groups);
            }
            AnimationNodeType::Blend | AnimationNodeType::Add => {
                children.extend(self.graph.graph.neighbors(index_in_graph));
            }
        }
        self.tree.push(TreeNode {
            index_in_graph,
            parent: above.parent,
            subtree_end: position + 1,
            clip,
        });

        // Bevy blends children in the order of their indices.
        children.sort_unstable();
        let above_children = NodesAbove {
            parent: position,
            depth: above.depth + 1,
            masked_groups,
        };
        for child in children {
            self.add_subtree(child, above_children)?;
        }
        self.tree.nodes[position].subtree_end = self.tree.nodes.len();
        Ok(())
    }

    /// `None` if the clip has not loaded.
    fn clip(
        &mut self,
        id: AssetId<AnimationClip>,
        masked_groups: AnimationMask,
    ) -> Option<TreeClip> {
        let index = self.clip_indices.get(&id)?.clone();
        let mask = self.shared_mask(masked_groups);
        Some(TreeClip { index, mask })
    }

    fn shared_mask(&mut self, masked_groups: AnimationMask) -> JointMask {
        if let Some(mask) = self.masks.get(&masked_groups) {
            return mask.clone();
        }
        let joint_count = self.data.model.rig().joints().len();
        let weights: Arc<[f32]> = (0..joint_count)
            .map(|joint| f32::from(self.moves_joint(joint, masked_groups)))
            .collect();
        let mask = weights.contains(&0.0).then_some(weights);
        self.masks.insert(masked_groups, mask.clone());
        mask
    }

    /// Whether a clip that has these groups masked out moves `joint`.
    fn moves_joint(&self, joint: usize, masked_groups: AnimationMask) -> bool {
        let target = target_ids(self.data)[joint];
        let joint_groups = target.and_then(|target| self.graph.mask_groups.get(&target));
        if joint_groups.is_some_and(|groups| groups & masked_groups != 0) {
            return false;
        }
        let Some(top_joint) = self.top_joint else {
            return true;
        };
        let mut up_to_root = self.data.model.rig().chain(joint);
        up_to_root.any(|ancestor| ancestor == top_joint)
    }
}
