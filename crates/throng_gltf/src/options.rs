//! The settings that a caller passes to an import.

use serde::{Deserialize, Serialize};

/// How a file is imported.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The most that baking may move a joint or vertex, as a fraction of the model's size. Zero
    /// keeps every key at full precision.
    pub error_bound: f32,
    /// The scene that holds the character. Other scenes are left out.
    pub scene: SceneChoice,
    /// Turns the model round, so that glTF's forward, +Z, becomes -Z. The turn is an extra,
    /// nameless root joint.
    pub face_negative_z: bool,
    /// Keeps the file's own keys, unbaked, in [`Imported::curves`](crate::Imported::curves).
    pub keep_curves: bool,
}

impl Default for ImportOptions {
    fn default() -> Self {
        Self {
            error_bound: throng_core::DEFAULT_ERROR_BOUND,
            scene: SceneChoice::Default,
            face_negative_z: false,
            keep_curves: false,
        }
    }
}

/// One of a file's scenes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SceneChoice {
    /// The scene that the file marks as its default, or else the first.
    #[default]
    Default,
    /// The scene at this index.
    Index(usize),
    /// The first scene with this name.
    Name(String),
}
