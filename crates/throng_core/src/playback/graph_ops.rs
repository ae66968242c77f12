//! Compiles a blend graph to ops, and keeps them until they are copied into a [`Program`].
//!
//! The rules are those of Bevy's `AnimationGraph`: each channel (one joint's translation, rotation
//! or scale) is blended over only the clips that key it. So in general a pose must carry a weight
//! for each channel, and a node starts from an empty pose and mixes or sums its children into that.
//!
//! Ops work on a stack of at most [`STACK_DEPTH`] poses, and a node holds one of them while its
//! children are evaluated. To make the stack last, the child that needs the most of it is evaluated
//! before the node takes its own place.

use std::cmp::Reverse;
use std::slice;
use std::sync::Arc;

use smallvec::SmallVec;

use super::graph_node::{GraphError, GraphKind, GraphNode};
use crate::model::Model;
use crate::program::{Action, Op, Operand, Program, STACK_DEPTH};
use crate::rig::Stretch;

/// A compiled graph. With no ops it gives the rest pose.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct GraphOps {
    ops: SmallVec<[GraphOp; 2]>,
    /// `None` unless the graph has add nodes.
    stretch: Option<Stretch>,
}

/// An [`Op`] that borrows nothing, so that it can be kept and compared with the next frame's.
#[derive(Clone, Debug, PartialEq)]
struct GraphOp {
    action: Action,
    source: Source,
    weight: f32,
    /// A further factor for each joint.
    mask: Option<Arc<[f32]>>,
}

/// Where a [`GraphOp`] gets its pose.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    /// The clip with this index in the model, at a time in seconds.
    Clip { index: usize, time: f32 },
    /// A pose that keys no channel.
    Empty,
    /// The top of the stack, which is taken off.
    Top,
    /// The pose under the top of the stack, which is taken out.
    Under,
}

impl GraphOp {
    /// Whether the two differ at most in the time of their clip.
    fn is_like(&self, other: &Self) -> bool {
        let has_same_source = match (self.source, other.source) {
            (Source::Clip { index, .. }, Source::Clip { index: other, .. }) => index == other,
            (source, other) => source == other,
        };
        let mask_address = |op: &Self| op.mask.as_ref().map(Arc::as_ptr);
        has_same_source
            && self.action == other.action
            && self.weight == other.weight
            && mask_address(self) == mask_address(other)
    }
}

impl GraphOps {
    #[inline]
    pub(super) fn op_count(&self) -> usize {
        self.ops.len()
    }

    /// Fills an empty list with the ops of a graph that has been checked.
    pub(super) fn compile(&mut self, root: &GraphNode, model: &Model) -> Result<(), GraphError> {
        match plain_blend_clips(root, model) {
            Some(clips) => {
                self.compile_plain_blend(clips);
                Ok(())
            }
            None => self.compile_node(root, 0),
        }
    }

    /// Works out the stretch of a graph that has add nodes. `previous` is what was last played on
    /// this model, whose stretch still holds if only time has passed.
    pub(super) fn find_stretch(&mut self, model: &Model, previous: Option<&Self>) {
        if !self.ops.iter().any(|op| op.action == Action::Sum) {
            return;
        }
        if let Some(previous) = previous
            && previous.ops.len() == self.ops.len()
            && std::iter::zip(&previous.ops, &self.ops).all(|(old, new)| old.is_like(new))
        {
            self.stretch = previous.stretch;
            return;
        }
        let mut program = Program::rest(model);
        self.push_to(&mut program);
        let stretch = program.measure_graph_stretch();
        drop(program);
        self.stretch = Some(stretch);
    }

    /// Blends each clip in by its share of the weight so far, which keeps a running mean.
    fn compile_plain_blend(&mut self, clips: &[GraphNode]) {
        let mut total_weight = 0.0;
        for node in clips {
            let GraphKind::Clip(index, time, _) = node.kind else {
                unreachable!("a plain blend has only clips");
            };
            total_weight += node.weight;
            let (action, weight) = if self.ops.is_empty() {
                (Action::Push, 1.0)
            } else if total_weight > 0.0 {
                (Action::Blend, node.weight / total_weight)
            } else {
                (Action::Blend, 0.0)
            };
            self.ops.push(GraphOp {
                action,
                source: Source::Clip { index, time },
                weight,
                mask: None,
            });
        }
    }

    /// Adds the ops that leave the node's pose on a stack which holds `stack_height` poses so far.
    fn compile_node(
        &mut self,
        node: &GraphNode,
        mut stack_height: usize,
    ) -> Result<(), GraphError> {
        let (action, children) = match &node.kind {
            // A clip reaches here only as the root, where it is a blend of one.
            GraphKind::Clip(..) => (Action::Mix, slice::from_ref(node)),
            GraphKind::Blend(children) => (Action::Mix, children.as_slice()),
            GraphKind::Add(children) => (Action::Sum, children.as_slice()),
        };

        // Evaluate the deepest child first. Its pose waits on the stack until its turn comes.
        let deepest_child = deepest_subtree(children);
        if let Some(deepest_child) = deepest_child {
            self.compile_node(&children[deepest_child], stack_height)?;
            stack_height += 1;
        }

        // Push the empty pose that the children are combined into.
        if stack_height >= STACK_DEPTH {
            return Err(GraphError::TooLarge);
        }
        self.ops.push(GraphOp {
            action: Action::Push,
            source: Source::Empty,
            weight: 1.0,
            mask: None,
        });
        stack_height += 1;

        // Combine the children in their own order, because that affects how rotations come out.
        for (child_index, child) in children.iter().enumerate() {
            let (source, mask) = if let GraphKind::Clip(index, time, mask) = child.kind {
                (Source::Clip { index, time }, mask.cloned())
            } else if Some(child_index) == deepest_child {
                stack_height -= 1;
                (Source::Under, None)
            } else {
                self.compile_node(child, stack_height)?;
                (Source::Top, None)
            };
            self.ops.push(GraphOp {
                action,
                source,
                weight: child.weight,
                mask,
            });
        }
        Ok(())
    }

    /// Copies the ops into `program`.
    pub(super) fn push_to<'a>(&'a self, program: &mut Program<'a>) {
        program.graph_stretch = self.stretch.as_ref();
        for op in &self.ops {
            let operand = match op.source {
                Source::Clip { index, time } => Operand::clip(program.model, index, time),
                Source::Empty => Operand::Rest,
                Source::Top => Operand::Top,
                Source::Under => Operand::Under,
            };
            program.ops.push(Op {
                action: op.action,
                operand,
                weight: op.weight,
                mask: op.mask.as_deref(),
            });
        }
    }
}

/// The graph's clips, if it is a *plain blend*: one clip, or one blend node of clips that have no
/// masks and all key the same channels. That needs no weights for each channel, and no stack.
fn plain_blend_clips<'node, 'mask>(
    root: &'node GraphNode<'mask>,
    model: &Model,
) -> Option<&'node [GraphNode<'mask>]> {
    let nodes = match &root.kind {
        GraphKind::Clip(..) => slice::from_ref(root),
        GraphKind::Blend(children) => children,
        GraphKind::Add(_) => return None,
    };

    let mut previous_channels = None;
    for node in nodes {
        let GraphKind::Clip(index, _, None) = node.kind else {
            return None;
        };
        let channels = model.clips()[index].keyed_channels;
        if previous_channels.is_some_and(|previous| previous != channels) {
            return None;
        }
        previous_channels = Some(channels);
    }
    Some(nodes)
}

/// The index of the node that needs the most stack, and of the first if several do. `None` if no
/// node has children.
fn deepest_subtree(nodes: &[GraphNode]) -> Option<usize> {
    let subtrees = (0..nodes.len()).filter(|&index| !nodes[index].children().is_empty());
    subtrees.min_by_key(|&index| Reverse(nesting_depth(&nodes[index])))
}

/// A measure of the stack that a node needs: how deeply its subtrees nest side by side. The deepest
/// child is evaluated before the node takes a place on the stack, so only the others add a level.
fn nesting_depth(node: &GraphNode) -> usize {
    if node.children().is_empty() {
        return 0;
    }
    let mut deepest = 0;
    let mut second_deepest = 0;
    for child in node.children() {
        let depth = nesting_depth(child);
        second_deepest = second_deepest.max(depth.min(deepest));
        deepest = deepest.max(depth);
    }
    deepest.max(second_deepest + 1)
}
