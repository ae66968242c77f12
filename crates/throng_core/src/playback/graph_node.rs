//! A blend graph as an engine describes it: a tree whose leaves are clips, each at some time, and
//! whose other nodes blend or add their children. It mirrors the active part of Bevy's
//! `AnimationGraph`.
//!
//! This module checks such a tree, and `graph_ops` compiles it.

use std::ops::RangeInclusive;
use std::sync::Arc;

/// The most clips that a graph can have active at once.
pub const MAX_GRAPH_CLIPS: usize = 32;

/// The weights that the children of a blend node may have. Their sum cannot overflow an `f32`.
const BLEND_WEIGHTS: RangeInclusive<f32> = 0.0..=1e30;

/// The weights that the children of an add node may have. These scale the pose itself, so their
/// range is far narrower.
const ADD_WEIGHTS: RangeInclusive<f32> = -1024.0..=1024.0;

/// An active part of a graph.
#[derive(Clone, Debug)]
pub struct GraphNode<'a> {
    /// Its weight among its siblings.
    pub weight: f32,
    /// Whether it is a clip, or how it combines its children.
    pub kind: GraphKind<'a>,
}

/// What a [`GraphNode`] is.
#[derive(Clone, Debug)]
pub enum GraphKind<'a> {
    /// A clip: its index in the model, its time in seconds, and its mask, if it has one. The mask
    /// has 1 for each joint that the clip moves, and 0 for each that is masked out.
    Clip(usize, f32, Option<&'a Arc<[f32]>>),
    /// The weighted mean of the children, in order.
    Blend(Vec<GraphNode<'a>>),
    /// The weighted sum of the children, in order.
    Add(Vec<GraphNode<'a>>),
}

/// Why a graph cannot be played.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GraphError {
    /// It has more than `MAX_GRAPH_CLIPS` clips, or is nested too deeply for a program's stack
    /// of poses. Any 12 clips fit the stack.
    #[error(
        "too many of its clips are active at once: the most is {MAX_GRAPH_CLIPS}, or 12 if they are deeply nested"
    )]
    TooLarge,
    /// A weight or time has no meaning.
    #[error("it has a weight or time that is NaN or huge, or a negative weight under a blend node")]
    BadNumber,
}

impl GraphNode<'_> {
    pub(super) fn children(&self) -> &[Self] {
        match &self.kind {
            GraphKind::Clip(..) => &[],
            GraphKind::Blend(children) | GraphKind::Add(children) => children,
        }
    }

    /// Checks the numbers in the tree below this node, and that it has few enough clips.
    pub(super) fn check(&self) -> Result<(), GraphError> {
        if self.check_and_count_clips()? > MAX_GRAPH_CLIPS {
            return Err(GraphError::TooLarge);
        }
        Ok(())
    }

    fn check_and_count_clips(&self) -> Result<usize, GraphError> {
        let allowed_weights = match self.kind {
            GraphKind::Clip(_, time, _) if time.is_nan() => return Err(GraphError::BadNumber),
            GraphKind::Clip(..) => return Ok(1),
            GraphKind::Blend(_) => BLEND_WEIGHTS,
            GraphKind::Add(_) => ADD_WEIGHTS,
        };

        let mut clip_count = 0;
        for child in self.children() {
            if !allowed_weights.contains(&child.weight) {
                return Err(GraphError::BadNumber);
            }
            clip_count += child.check_and_count_clips()?;
        }
        Ok(clip_count)
    }
}
