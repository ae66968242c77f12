//! Why the plugin cannot follow an `AnimationPlayer`. Each text completes a warning that ends in
//! "because".

use throng_core::BuildError;
use throng_core::backend::GraphError;

/// How deeply a graph's nodes may be nested. A graph with a cycle goes past any depth.
pub(super) const MAX_GRAPH_DEPTH: usize = 256;

/// Why the plugin cannot evaluate the pose that a player describes.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum PlayerError {
    /// One of the active clips cannot be baked.
    #[error(transparent)]
    Clip(#[from] ClipError),
    /// The active part of the graph is too large, or has a bad weight or time.
    #[error("its graph cannot be played: {0}")]
    Graph(#[from] GraphError),
    /// The graph cannot be laid out as a tree.
    #[error("its graph has a cycle, or is nested more than {MAX_GRAPH_DEPTH} deep")]
    CyclicOrTooDeep,
}

/// Why one of Bevy's clips cannot be baked.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum ClipError {
    #[error(
        "a clip animates something of {joint_name:?} other than its transform or morph weights"
    )]
    UnsupportedProperty { joint_name: String },
    #[error("a clip has several curves for one property of {joint_name:?}")]
    SeveralCurves { joint_name: String },
    #[error("a clip cannot be sampled: {0}")]
    Build(#[from] BuildError),
}
