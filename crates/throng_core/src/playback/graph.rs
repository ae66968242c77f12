//! Plays a tree of clips that something else keeps time for, with the rules of Bevy's
//! `AnimationGraph`: each channel is blended over only the clips that key it.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Playback;
use crate::model::Model;
use crate::program::{Action, Operand, Program, STACK_DEPTH};

/// The most clips that a graph can have active at once.
pub const MAX_GRAPH_CLIPS: usize = 32;

/// An active part of a graph.
#[derive(Clone, Debug)]
pub struct GraphNode<'a> {
    /// Its weight among its siblings.
    pub weight: f32,
    /// What it is.
    pub kind: GraphKind<'a>,
}

/// What a [`GraphNode`] is.
#[derive(Clone, Debug)]
pub enum GraphKind<'a> {
    /// A clip's index in the model, a time, and for each joint 1 or, where it is masked out, 0.
    Clip(usize, f32, Option<&'a Arc<[f32]>>),
    /// The weighted mean of the children, in order.
    Blend(Vec<GraphNode<'a>>),
    /// Their weighted sum, in order.
    Add(Vec<GraphNode<'a>>),
}

/// Why a graph cannot be played.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GraphError {
    /// Past [`MAX_GRAPH_CLIPS`], or the stack. Any 12 clips fit the stack.
    #[error(
        "too many of its clips are active at once: the most is {MAX_GRAPH_CLIPS}, or 12 if they are deeply nested"
    )]
    TooLarge,
    /// A weight or time has no meaning.
    #[error("it has a weight or time that is NaN or huge, or a negative weight under a blend node")]
    BadNumber,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct GraphOp {
    action: Action,
    source: Source,
    weight: f32,
    mask: Option<Arc<[f32]>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    Clip(usize, f32),
    Nothing,
    Top,
    Under,
}

pub(super) type GraphOps = SmallVec<[GraphOp; 2]>;

impl GraphNode<'_> {
    fn children(&self) -> &[Self] {
        match &self.kind {
            GraphKind::Clip(..) => &[],
            GraphKind::Blend(children) | GraphKind::Add(children) => children,
        }
    }

    /// Returns the number of clips.
    fn check(&self) -> Result<usize, GraphError> {
        let (least, most) = if matches!(self.kind, GraphKind::Add(_)) {
            (-1024.0, 1024.0)
        } else {
            (0.0, 1e30)
        };
        match self.kind {
            GraphKind::Clip(_, time, _) if time.is_nan() => Err(GraphError::BadNumber),
            GraphKind::Clip(..) => Ok(1),
            _ if self
                .children()
                .iter()
                .any(|child| !(least..=most).contains(&child.weight)) =>
            {
                Err(GraphError::BadNumber)
            }
            _ => self.children().iter().map(Self::check).sum(),
        }
    }

    /// How deeply its subtrees nest side by side. Working out the deepest first saves stack.
    fn depth(&self) -> usize {
        let depths = self.children().iter().map(Self::depth);
        let (deepest, second) = depths.fold((0, 0), |(deepest, second), depth| {
            (deepest.max(depth), second.max(deepest.min(depth)))
        });
        if self.children().is_empty() {
            0
        } else {
            deepest.max(second + 1)
        }
    }

    /// Clips that key the same channels need no weights for each channel, and so no stack.
    fn compile_flat(&self, model: &Model, ops: &mut GraphOps) -> Option<()> {
        let clips = match &self.kind {
            GraphKind::Clip(..) => std::slice::from_ref(self),
            GraphKind::Blend(children) => children,
            GraphKind::Add(_) => return None,
        };
        let (mut keyed, mut so_far) = (None, 0.0);
        for node in clips {
            let GraphKind::Clip(clip, time, None) = node.kind else {
                return None;
            };
            let own = model.clips()[clip].keyed_channels;
            (*keyed.get_or_insert(own) == own).then_some(())?;
            so_far += node.weight;
            let (action, weight) = if ops.is_empty() {
                (Action::Push, 1.0)
            } else {
                (
                    Action::Blend,
                    if so_far > 0.0 {
                        node.weight / so_far
                    } else {
                        0.0
                    },
                )
            };
            ops.push(GraphOp {
                action,
                source: Source::Clip(clip, time),
                weight,
                mask: None,
            });
        }
        Some(())
    }

    /// Leaves one more pose on a stack that has `height`.
    fn compile(&self, ops: &mut GraphOps, mut height: usize) -> Result<(), GraphError> {
        let (action, children) = match &self.kind {
            GraphKind::Clip(..) => (Action::Mix, std::slice::from_ref(self)),
            GraphKind::Blend(children) => (Action::Mix, &children[..]),
            GraphKind::Add(children) => (Action::Sum, &children[..]),
        };
        let subtrees = children
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, child)| !child.children().is_empty());
        let deepest = subtrees
            .max_by_key(|(_, child)| child.depth())
            .map(|(index, _)| index);
        if let Some(deepest) = deepest {
            children[deepest].compile(ops, height)?;
            height += 1;
        }
        if height >= STACK_DEPTH {
            return Err(GraphError::TooLarge);
        }
        ops.push(GraphOp {
            action: Action::Push,
            source: Source::Nothing,
            weight: 1.0,
            mask: None,
        });
        height += 1;
        for (index, child) in children.iter().enumerate() {
            let (source, mask) = match child.kind {
                GraphKind::Clip(clip, time, mask) => (Source::Clip(clip, time), mask.cloned()),
                _ if Some(index) == deepest => {
                    height -= 1;
                    (Source::Under, None)
                }
                _ => (child.compile(ops, height).map(|()| Source::Top)?, None),
            };
            ops.push(GraphOp {
                action,
                source,
                weight: child.weight,
                mask,
            });
        }
        Ok(())
    }
}

/// Binds `model`, and shows `graph` in place of the layers, or the rest pose for `None`. Returns
/// whether the pose may have changed. On an error the pose stays as it was.
pub fn play_graph(
    playback: &mut Playback,
    model: &Arc<Model>,
    graph: Option<&GraphNode>,
) -> Result<bool, GraphError> {
    let mut ops = GraphOps::new();
    if let Some(graph) = graph {
        if graph.check()? > MAX_GRAPH_CLIPS {
            return Err(GraphError::TooLarge);
        }
        if graph.compile_flat(model, &mut ops).is_none() {
            ops.clear();
            graph.compile(&mut ops, 0)?;
        }
    }
    let is_same_model = playback
        .model()
        .is_some_and(|bound| Arc::ptr_eq(bound, model));
    playback.bind(model);
    let known = &mut playback.extras_mut().graph;
    let is_changed = !is_same_model || known.as_ref() != Some(&ops);
    *known = Some(ops);
    Ok(is_changed)
}

/// Goes back to showing the layers.
pub fn stop_graph(playback: &mut Playback) {
    playback
        .extras
        .iter_mut()
        .for_each(|extras| extras.graph = None);
}

/// Whether a graph is shown in place of the layers.
#[inline]
pub fn plays_graph(playback: &Playback) -> bool {
    playback.graph().is_some()
}

impl Playback {
    #[inline]
    pub(super) fn graph(&self) -> Option<&GraphOps> {
        self.extras.as_ref()?.graph.as_ref()
    }
}

pub(super) fn compile<'a>(ops: &'a GraphOps, program: &mut Program<'a>) {
    for GraphOp {
        action,
        source,
        weight,
        mask,
    } in ops
    {
        let operand = match *source {
            Source::Clip(clip, time) => Operand::clip(program.model, clip, time),
            Source::Nothing => Operand::Rest,
            Source::Top => Operand::Top,
            Source::Under => Operand::Under,
        };
        program.ops.push(crate::program::Op {
            action: *action,
            operand,
            weight: *weight,
            mask: mask.as_deref(),
        });
    }
}
