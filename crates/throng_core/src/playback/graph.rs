//! Shows a blend graph on a [`Playback`], in place of its layers.
//!
//! This is how a character follows Bevy's `AnimationPlayer`. The player keeps the time, and on each
//! frame the engine passes its active clips here as a tree of [`GraphNode`]s. The layers keep their
//! state meanwhile, and do not advance.

use std::sync::Arc;

pub use super::graph_node::{GraphError, GraphKind, GraphNode};
use super::graph_ops::GraphOps;
use super::state::Playback;
use crate::model::Model;

/// Binds `model`, and shows `graph` in place of the layers, or the rest pose for `None`. Returns
/// whether the pose may have changed. On an error the pose stays as it was.
pub fn play_graph(
    playback: &mut Playback,
    model: &Arc<Model>,
    graph: Option<&GraphNode>,
) -> Result<bool, GraphError> {
    let mut ops = GraphOps::default();
    if let Some(root) = graph {
        root.check()?;
        ops.compile(root, model)?;
    }

    let previous = playback.graph().filter(|_| playback.is_bound_to(model));
    ops.find_stretch(model, previous);
    let has_changed = previous != Some(&ops);
    playback.bind(model);
    playback.extras_mut().graph = Some(ops);
    Ok(has_changed)
}

/// Goes back to showing the layers.
pub fn stop_graph(playback: &mut Playback) {
    if let Some(extras) = &mut playback.extras {
        extras.graph = None;
    }
}

/// Whether a graph is shown in place of the layers.
#[inline]
pub fn plays_graph(playback: &Playback) -> bool {
    playback.graph().is_some()
}
