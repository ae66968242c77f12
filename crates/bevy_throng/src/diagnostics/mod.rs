//! Tools that show what animation costs, and whether it is right. No other folder depends on them.
//!
//! - `gather` collects the measurements that the other folders have recorded in `timing`. `stats`
//!   keeps the latest of them, `trace` writes a run of frames to a file, and `overlay` shows them.
//! - `capture` has a GPU debugger record whole frames.
//! - `verify` checks the GPU's poses against the CPU's, and `gizmos` draws skeletons and bounds.
//! - `mistakes` warns of components that have been put where they do nothing.

mod capture;
mod gather;
#[cfg(feature = "gizmos")]
mod gizmos;
mod mistakes;
#[cfg(feature = "overlay")]
mod overlay;
mod stats;
mod trace;
mod verify;

use bevy::diagnostic::update_frame_count;
use bevy::prelude::*;

pub use capture::{CaptureFrames, enable_gpu_markers};
#[cfg(feature = "gizmos")]
pub use gizmos::{ShowSkeleton, ThrongGizmoPlugin, ThrongGizmos};
#[cfg(feature = "overlay")]
pub use overlay::{ShowState, ThrongOverlay, ThrongOverlayPlugin};
pub use stats::{ModelCost, ThrongStats};
pub use trace::{RecordTrace, TraceFinished};
pub use verify::{BoneErrors, Finding, Verify};

use crate::timing::ProfileSettings;

/// The file that [`ProfileSettings::trace_key`] writes.
const TRACE_KEY_FILE: &str = "throng-trace.json";
/// How many frames that key records.
const TRACE_KEY_FRAMES: u32 = 60;

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((
        gather::plugin,
        trace::plugin,
        capture::plugin,
        verify::plugin,
        mistakes::plugin,
    ))
    .add_systems(
        Last,
        (read_keys, gather::gather_reports, trace::finish_recording)
            .chain()
            // They need the number of the frame that is ending.
            .before(update_frame_count),
    );
}

/// Starts a trace or a capture when its key is pressed.
fn read_keys(
    settings: Res<ProfileSettings>,
    keyboard: Option<Res<ButtonInput<KeyCode>>>,
    mut commands: Commands,
) {
    let Some(keyboard) = keyboard else {
        return;
    };
    let is_pressed = |key: Option<KeyCode>| key.is_some_and(|key| keyboard.just_pressed(key));
    if is_pressed(settings.trace_key) {
        commands.trigger(RecordTrace::new(TRACE_KEY_FILE, TRACE_KEY_FRAMES));
    }
    if is_pressed(settings.capture_key) {
        commands.trigger(CaptureFrames::new(1));
    }
}
