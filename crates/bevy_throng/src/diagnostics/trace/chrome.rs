//! Chrome's trace event format: a JSON list of events, with times in microseconds.
//!
//! An event's `ph` field gives its kind. Three are written here: `M` names a track, `X` is a span
//! with a start and a duration, and `C` is a sample of a counter.

use std::time::Duration;

use serde_json::{Value, json};
use throng_gpu::{GpuSpan, Stage};

use crate::timing::{CpuSpan, PoseCounts};

/// Every event belongs to a process, and these traces have only one.
const PROCESS_ID: u32 = 1;

/// A row in the viewer. The format calls it a thread, and the discriminant is that thread's id.
#[derive(Clone, Copy)]
pub(super) enum Track {
    MainWorld = 1,
    RenderWorld = 2,
    Gpu = 3,
}

impl Track {
    const ALL: [Self; 3] = [Self::MainWorld, Self::RenderWorld, Self::Gpu];

    fn name(self) -> &'static str {
        match self {
            Self::MainWorld => "CPU: main world",
            Self::RenderWorld => "CPU: render world",
            Self::Gpu => "GPU",
        }
    }

    fn category(self) -> &'static str {
        match self {
            Self::MainWorld | Self::RenderWorld => "cpu",
            Self::Gpu => "gpu",
        }
    }
}

/// The events of one file. Every time that is passed in counts from the start of the trace.
pub(super) struct ChromeTrace {
    events: Vec<Value>,
}

impl ChromeTrace {
    /// A trace that has only the names of its tracks.
    pub(super) fn new() -> Self {
        let mut events = Vec::new();
        for track in Track::ALL {
            events.push(json!({
                "ph": "M",
                "name": "thread_name",
                "pid": PROCESS_ID,
                "tid": track as u32,
                "args": {"name": track.name()},
            }));
        }
        Self { events }
    }

    pub(super) fn add_cpu_span(
        &mut self,
        track: Track,
        frame: u32,
        start: Duration,
        span: &CpuSpan,
    ) {
        let details = json!({"frame": frame});
        self.add_span(track, span.stage, start, span.duration, details);
    }

    pub(super) fn add_gpu_span(&mut self, frame: u32, start: Duration, span: &GpuSpan) {
        let details = json!({"frame": frame, "model": span.model});
        self.add_span(Track::Gpu, span.stage, start, span.duration, details);
    }

    /// Adds a point to the graph of how many characters were posed.
    pub(super) fn add_counts(&mut self, time: Duration, counts: &PoseCounts) {
        self.events.push(json!({
            "ph": "C",
            "name": "characters",
            "pid": PROCESS_ID,
            "ts": microseconds(time),
            "args": {"gpu": counts.on_gpu, "cpu": counts.on_cpu, "carried": counts.carried},
        }));
    }

    /// Adds a counter of the characters at each level of detail, and of those that are points.
    pub(super) fn add_levels(&mut self, time: Duration, at_level: &[u32], as_points: u32) {
        let mut series = serde_json::Map::new();
        for (level, &count) in at_level.iter().enumerate() {
            if level == 0 || count > 0 {
                series.insert(format!("level {level}"), count.into());
            }
        }
        series.insert("points".into(), as_points.into());
        self.events.push(json!({
            "ph": "C",
            "name": "levels",
            "pid": PROCESS_ID,
            "ts": microseconds(time),
            "args": series,
        }));
    }

    pub(super) fn into_json(self) -> String {
        json!({"traceEvents": self.events, "displayTimeUnit": "ms"}).to_string()
    }

    /// The viewer shows `details` when the span is selected.
    fn add_span(
        &mut self,
        track: Track,
        stage: Stage,
        start: Duration,
        duration: Duration,
        details: Value,
    ) {
        self.events.push(json!({
            "ph": "X",
            "name": stage.name(),
            "cat": track.category(),
            "pid": PROCESS_ID,
            "tid": track as u32,
            "ts": microseconds(start),
            "dur": microseconds(duration),
            "args": details,
        }));
    }
}

fn microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}
