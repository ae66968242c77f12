//! Records frames to a file in Chrome's trace format, which Perfetto opens.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bevy::diagnostic::FrameCount;
use bevy::platform::collections::HashMap;
use bevy::platform::time::Instant;
use bevy::prelude::*;
use serde_json::{Value, json};
use throng_gpu::Stage;

use super::ProfileSettings;
use super::timeline::{CpuSpan, Report};
use crate::render::Support;

/// Trigger this to record the next frames to a trace file, in any build.
///
/// ```no_run
/// # fn record(mut commands: bevy::prelude::Commands) {
/// commands.trigger(bevy_throng::RecordTrace::new("crowd.json", 60));
/// # }
/// ```
#[derive(Event, Clone, Debug)]
pub struct RecordTrace {
    path: PathBuf,
    frames: u32,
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

#[derive(Clone, Copy)]
enum Track {
    Main = 1,
    Render,
    Gpu,
}

#[derive(Resource, Default)]
pub(super) struct Recording(Option<Trace>);

struct Trace {
    request: RecordTrace,
    first_frame: u32,
    origin: Instant,
    events: Vec<Value>,
    /// When each frame's upload was submitted. The GPU's clock is not the CPU's, so its spans
    /// are drawn from here.
    submitted: HashMap<u32, Duration>,
    /// The last frame has been heard of from the slowest source that there is.
    is_complete: bool,
    /// What `ProfileSettings::enabled` goes back to.
    was_enabled: bool,
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Recording>().add_observer(start);
}

fn start(
    request: On<RecordTrace>,
    mut recording: ResMut<Recording>,
    mut settings: ResMut<ProfileSettings>,
    frame: Res<FrameCount>,
) {
    if let Some(running) = &recording.0 {
        return warn!(
            "{} is not recorded, because {} is still being recorded.",
            request.path.display(),
            running.request.path.display()
        );
    }
    let names = [
        (Track::Main, "CPU: main world"),
        (Track::Render, "CPU: render world"),
        (Track::Gpu, "GPU"),
    ];
    let events = names.map(|(track, name)| json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": track as u32, "args": {"name": name}}));
    recording.0 = Some(Trace {
        request: request.clone(),
        first_frame: frame.0.wrapping_add(1),
        origin: Instant::now(),
        events: events.into(),
        submitted: HashMap::new(),
        is_complete: false,
        was_enabled: std::mem::replace(&mut settings.enabled, true),
    });
}

impl Recording {
    pub(super) fn add(&mut self, report: &Report) {
        let (Report::Simulated { frame, .. }
        | Report::Drawn { frame, .. }
        | Report::Gpu { frame, .. }) = *report;
        let Some(trace) = self
            .0
            .as_mut()
            .filter(|trace| frame.wrapping_sub(trace.first_frame) < trace.request.frames)
        else {
            return;
        };
        let is_last = frame.wrapping_sub(trace.first_frame) + 1 == trace.request.frames;
        match report {
            Report::Simulated { spans, counts, .. } => {
                let end = trace.add_cpu(Track::Main, frame, spans);
                let args =
                    json!({"gpu": counts.on_gpu, "cpu": counts.on_cpu, "carried": counts.carried});
                trace.events.push(json!({"ph": "C", "name": "characters", "pid": 1, "ts": micros(end), "args": args}));
            }
            Report::Drawn { spans, traffic, .. } => {
                let (upload, others) = spans.split_at(spans.len().min(1));
                let submitted = trace.add_cpu(Track::Render, frame, upload);
                trace.add_cpu(Track::Render, frame, others);
                trace.submitted.insert(frame, submitted);
                trace.is_complete |= is_last && !traffic.has_timestamps;
            }
            Report::Gpu { spans, .. } => {
                let submitted = trace.submitted.remove(&frame).unwrap_or_default();
                for span in spans {
                    trace.add_span(
                        Track::Gpu,
                        span.stage,
                        submitted + span.start,
                        span.duration,
                        json!({"frame": frame, "model": span.model}),
                    );
                }
                trace.is_complete |= is_last;
            }
        }
    }
}

fn micros(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

impl Trace {
    /// Returns when the last span ended.
    fn add_cpu(&mut self, track: Track, frame: u32, spans: &[CpuSpan]) -> Duration {
        spans.iter().fold(Duration::ZERO, |end, span| {
            let start = span.start.saturating_duration_since(self.origin);
            self.add_span(
                track,
                span.stage,
                start,
                span.duration,
                json!({"frame": frame}),
            );
            end.max(start + span.duration)
        })
    }

    fn add_span(
        &mut self,
        track: Track,
        stage: Stage,
        start: Duration,
        duration: Duration,
        args: Value,
    ) {
        let category = if matches!(track, Track::Gpu) {
            "gpu"
        } else {
            "cpu"
        };
        self.events.push(json!({
            "ph": "X", "name": stage.name(), "cat": category, "pid": 1, "tid": track as u32,
            "ts": micros(start), "dur": micros(duration), "args": args,
        }));
    }
}

pub(super) fn finish(
    mut recording: ResMut<Recording>,
    mut settings: ResMut<ProfileSettings>,
    (frame, support): (Res<FrameCount>, Res<Support>),
    mut commands: Commands,
) {
    /// A readback that has not come by then was dropped.
    const MOST_FRAMES_LATE: i64 = 16;
    let patience = if support.draws() { MOST_FRAMES_LATE } else { 0 };
    let is_over = |trace: &mut Trace| {
        trace.is_complete
            || i64::from(frame.0.wrapping_sub(trace.first_frame) as i32) + 1
                >= i64::from(trace.request.frames) + patience
    };
    let Some(Trace {
        request: RecordTrace { path, .. },
        events,
        was_enabled,
        ..
    }) = recording.0.take_if(is_over)
    else {
        return;
    };
    settings.enabled = was_enabled;
    let result = std::fs::write(
        &path,
        json!({"traceEvents": events, "displayTimeUnit": "ms"}).to_string(),
    )
    .map_err(Arc::new);
    match &result {
        Ok(()) => info!(
            "Wrote {}. Open it at https://ui.perfetto.dev.",
            path.display()
        ),
        Err(error) => error!("The trace {} cannot be written: {error}", path.display()),
    }
    commands.trigger(TraceFinished { path, result });
}
