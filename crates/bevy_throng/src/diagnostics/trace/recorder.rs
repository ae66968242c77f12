//! Starts a recording when a game asks for one, and writes its file when it is over.
//!
//! Profiling is on for as long as a trace is being recorded, whatever the game had set.

use std::path::PathBuf;
use std::sync::Arc;

use bevy::diagnostic::FrameCount;
use bevy::prelude::*;

use super::events::{RecordTrace, TraceFinished};
use super::recording::Recording;
use crate::timing::{ProfileSettings, Report};

/// Records one trace at a time.
#[derive(Resource)]
pub(in crate::diagnostics) struct TraceRecorder {
    active: Option<ActiveTrace>,
    /// How long after a trace's last frame it is written, even if some reports are missing.
    frames_to_wait: u32,
}

struct ActiveTrace {
    path: PathBuf,
    recording: Recording,
    /// What [`ProfileSettings::enabled`] goes back to afterwards.
    was_profiling: bool,
}

impl TraceRecorder {
    pub(super) fn new(frames_to_wait: u32) -> Self {
        Self {
            active: None,
            frames_to_wait,
        }
    }

    /// Adds a report to the trace, if one is being recorded.
    pub(in crate::diagnostics) fn record(&mut self, report: &Report) {
        if let Some(active) = &mut self.active {
            active.recording.add(report);
        }
    }

    /// Removes the active trace, if it is over at the end of `frame`.
    fn take_finished(&mut self, frame: u32) -> Option<ActiveTrace> {
        self.active
            .take_if(|active| active.recording.is_over(frame, self.frames_to_wait))
    }
}

pub(super) fn start_recording(
    request: On<RecordTrace>,
    mut recorder: ResMut<TraceRecorder>,
    mut settings: ResMut<ProfileSettings>,
    frame: Res<FrameCount>,
) {
    if let Some(active) = &recorder.active {
        warn!(
            "{} is not recorded, because {} is still being recorded.",
            request.path.display(),
            active.path.display()
        );
        return;
    }
    let next_frame = frame.0.wrapping_add(1);
    recorder.active = Some(ActiveTrace {
        path: request.path.clone(),
        recording: Recording::new(next_frame, request.frames),
        was_profiling: settings.enabled,
    });
    settings.enabled = true;
}

pub(in crate::diagnostics) fn finish_recording(
    mut recorder: ResMut<TraceRecorder>,
    mut settings: ResMut<ProfileSettings>,
    frame: Res<FrameCount>,
    mut commands: Commands,
) {
    let Some(finished) = recorder.take_finished(frame.0) else {
        return;
    };
    settings.enabled = finished.was_profiling;

    let path = finished.path;
    let result = std::fs::write(&path, finished.recording.into_json()).map_err(Arc::new);
    match &result {
        Ok(()) => info!(
            "Wrote {}. Open it at https://ui.perfetto.dev.",
            path.display()
        ),
        Err(error) => error!("The trace {} cannot be written: {error}", path.display()),
    }
    commands.trigger(TraceFinished { path, result });
}
