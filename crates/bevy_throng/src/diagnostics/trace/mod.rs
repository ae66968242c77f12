//! Records the measurements of a run of frames to a file, which Perfetto opens.
//!
//! `events` is what a game triggers and observes. `recorder` starts and ends a recording,
//! `recording` puts each report on the time axis, and `chrome` knows the file's format.

mod chrome;
mod events;
mod recorder;
mod recording;

use bevy::prelude::*;

pub use events::{RecordTrace, TraceFinished};
pub(super) use recorder::{TraceRecorder, finish_recording};

use crate::schedule::has_renderer;

/// How many frames a trace waits for the reports of its last frame. A GPU readback that has not
/// arrived by then has been dropped.
const MAX_FRAMES_LATE: u32 = 16;

pub(super) fn plugin(app: &mut App) {
    // Only the render world and the GPU report late.
    let frames_to_wait = if has_renderer(app) {
        MAX_FRAMES_LATE
    } else {
        0
    };
    app.insert_resource(TraceRecorder::new(frames_to_wait))
        .add_observer(recorder::start_recording);
}
