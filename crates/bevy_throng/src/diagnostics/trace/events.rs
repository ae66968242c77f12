//! The event that asks for a trace, and the one that says how it ended.

use std::path::PathBuf;
use std::sync::Arc;

use bevy::prelude::*;

/// Trigger this to record the next frames to a trace file, in any build.
///
/// ```no_run
/// # fn record(mut commands: bevy::prelude::Commands) {
/// commands.trigger(bevy_throng::RecordTrace::new("crowd.json", 60));
/// # }
/// ```
#[derive(Event, Clone, Debug)]
pub struct RecordTrace {
    pub(super) path: PathBuf,
    pub(super) frames: u32,
}

impl RecordTrace {
    /// Records `frames` frames, from the next one on, and writes them to `path`.
    pub fn new(path: impl Into<PathBuf>, frames: u32) -> Self {
        Self {
            path: path.into(),
            frames,
        }
    }
}

/// Triggered when a trace has been written, or could not be.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct TraceFinished {
    /// The file.
    pub path: PathBuf,
    /// Whether it was written.
    pub result: Result<(), Arc<std::io::Error>>,
}
