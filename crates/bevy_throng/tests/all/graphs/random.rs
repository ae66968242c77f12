//! Strategies for random animation graphs, and for what their clips are doing.
//!
//! They yield a [`GraphRecipe`], which is plain data that a failure can print. Building it gives
//! Bevy's own graph and player.

use std::ops::Range;
use std::time::Duration;

use bevy::animation::AnimationTargetId;
use bevy::prelude::*;
use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::prelude::{Just, Strategy, any, prop_oneof};
use proptest::sample::{Index, select};

use super::comparison::PlayerState;

const MASK_GROUPS: usize = 3;
/// Weights go above one, since Bevy allows it.
const WEIGHTS: Range<f32> = 0.1..1.3;

#[derive(Clone, Debug)]
pub struct GraphRecipe {
    /// For each joint, whether it is in each mask group.
    mask_groups: Vec<[bool; MASK_GROUPS]>,
    blends: Vec<BlendNode>,
    /// Never empty.
    clips: Vec<ClipNode>,
}

/// What every kind of node has.
#[derive(Clone, Debug)]
struct NodeSettings {
    /// Picks among the root and the blend nodes.
    parent: Index,
    /// A bit for each mask group that the node leaves alone.
    mask: AnimationMask,
    weight: f32,
}

#[derive(Clone, Debug)]
struct BlendNode {
    settings: NodeSettings,
    is_additive: bool,
}

#[derive(Clone, Debug)]
struct ClipNode {
    settings: NodeSettings,
    /// An index into the file's clips.
    clip: usize,
    start: Start,
    seek_time: f32,
    speed: f32,
    mode: Mode,
}

#[derive(Clone, Debug)]
enum Start {
    /// Through `AnimationTransitions`, which fades out the last clip that was started that way.
    Transition { seconds: f32 },
    /// Straight on the player.
    Play { weight: f32 },
}

#[derive(Clone, Copy, Debug)]
enum Mode {
    Once,
    Repeat,
    Paused,
}

/// A graph of up to six blend nodes and eleven clip nodes, for a file with this many joints and
/// clips.
pub fn any_graph(joint_count: usize, clip_count: usize) -> impl Strategy<Value = GraphRecipe> {
    let groups_of_joint = [weighted(1.0 / 3.0); MASK_GROUPS];
    let mask_groups = vec(groups_of_joint, joint_count);
    let blends = vec(any_blend_node(), 0..7);
    let clips = vec(any_clip_node(clip_count), 1..12);
    (mask_groups, blends, clips).prop_map(|(mask_groups, blends, clips)| GraphRecipe {
        mask_groups,
        blends,
        clips,
    })
}

fn any_node_settings() -> impl Strategy<Value = NodeSettings> {
    let mask = prop_oneof![
        2 => Just(0),
        1 => 0..(1u64 << MASK_GROUPS),
    ];
    (any::<Index>(), mask, WEIGHTS).prop_map(|(parent, mask, weight)| NodeSettings {
        parent,
        mask,
        weight,
    })
}

fn any_blend_node() -> impl Strategy<Value = BlendNode> {
    (any_node_settings(), weighted(0.25)).prop_map(|(settings, is_additive)| BlendNode {
        settings,
        is_additive,
    })
}

fn any_clip_node(clip_count: usize) -> impl Strategy<Value = ClipNode> {
    let start = prop_oneof![
        (0.1f32..1.1).prop_map(|seconds| Start::Transition { seconds }),
        WEIGHTS.prop_map(|weight| Start::Play { weight }),
    ];
    let seek_time = 0.0f32..1.0;
    let speed = -2.0f32..2.0;
    let mode = select(vec![Mode::Once, Mode::Repeat, Mode::Paused]);
    let fields = (
        any_node_settings(),
        0..clip_count,
        start,
        seek_time,
        speed,
        mode,
    );
    fields.prop_map(|(settings, clip, start, seek_time, speed, mode)| ClipNode {
        settings,
        clip,
        start,
        seek_time,
        speed,
        mode,
    })
}

impl GraphRecipe {
    /// Makes the graph for a file with these joints and clips, and a player that plays all of it.
    pub fn build(
        &self,
        joints: &[AnimationTargetId],
        clips: &[Handle<AnimationClip>],
    ) -> (AnimationGraph, PlayerState) {
        let mut graph = AnimationGraph::new();
        self.add_mask_groups(&mut graph, joints);
        let parents = self.add_blend_nodes(&mut graph);

        let mut state = PlayerState::default();
        for node in &self.clips {
            let NodeSettings {
                parent,
                mask,
                weight,
            } = node.settings;
            let clip = clips[node.clip].clone();
            let index = graph.add_clip_with_mask(clip, mask, weight, *parent.get(&parents));
            node.play(index, &mut state);
        }
        (graph, state)
    }

    fn add_mask_groups(&self, graph: &mut AnimationGraph, joints: &[AnimationTargetId]) {
        for (&joint, groups) in joints.iter().zip(&self.mask_groups) {
            for (group, &is_member) in groups.iter().enumerate() {
                if is_member {
                    graph.add_target_to_mask_group(joint, group as u32);
                }
            }
        }
    }

    /// Returns the nodes that can have children: the root, and then those that were added.
    fn add_blend_nodes(&self, graph: &mut AnimationGraph) -> Vec<AnimationNodeIndex> {
        let mut parents = vec![graph.root];
        for blend in &self.blends {
            let NodeSettings {
                parent,
                mask,
                weight,
            } = blend.settings;
            // Choosing among the newer half of the nodes makes deep graphs likely.
            let parent = *parent.get(&parents[parents.len() / 2..]);
            let index = if blend.is_additive {
                graph.add_additive_blend_with_mask(mask, weight, parent)
            } else {
                graph.add_blend_with_mask(mask, weight, parent)
            };
            parents.push(index);
        }
        parents
    }
}

impl ClipNode {
    /// Starts this clip, which is the node `index` of the graph.
    fn play(&self, index: AnimationNodeIndex, state: &mut PlayerState) {
        let animation = match self.start {
            Start::Transition { seconds } => {
                let duration = Duration::from_secs_f32(seconds);
                state.transitions.play(&mut state.player, index, duration)
            }
            Start::Play { weight } => state.player.play(index).set_weight(weight),
        };
        animation
            .set_seek_time(self.seek_time)
            .set_speed(self.speed);
        match self.mode {
            Mode::Once => {}
            Mode::Repeat => {
                animation.repeat();
            }
            Mode::Paused => {
                animation.pause();
            }
        }
    }
}
