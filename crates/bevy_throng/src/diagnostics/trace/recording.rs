//! Puts the reports of a range of frames on one time axis, and knows when it has them all.
//!
//! Each frame has up to three reports, which arrive in this order: the main world's, the render
//! world's, and a few frames later the GPU's. Only a GPU report with no spans can come sooner.

use std::time::Duration;

use bevy::platform::collections::HashMap;
use bevy::platform::time::Instant;
use throng_gpu::GpuSpan;

use super::chrome::{ChromeTrace, Track};
use crate::timing::{CpuSpan, Report};

pub(super) struct Recording {
    /// The `FrameCount` of the first frame that is recorded. Frame numbers wrap.
    first_frame: u32,
    frame_count: u32,
    /// Zero on the time axis.
    origin: Instant,
    trace: ChromeTrace,
    /// By frame, when its upload was submitted. The GPU's clock is not the CPU's, so a frame's GPU
    /// spans are placed from that moment on.
    upload_times: HashMap<u32, Duration>,
    /// The GPU's latest counts of the instanced characters.
    instanced: throng_instanced::Counts,
    /// Whether the last frame's last report has arrived.
    is_complete: bool,
}

impl Recording {
    pub(super) fn new(first_frame: u32, frame_count: u32) -> Self {
        Self {
            first_frame,
            frame_count,
            origin: Instant::now(),
            trace: ChromeTrace::new(),
            upload_times: HashMap::new(),
            instanced: throng_instanced::Counts::default(),
            is_complete: false,
        }
    }

    /// Adds a report, unless its frame is not among those that are recorded.
    pub(super) fn add(&mut self, report: &Report) {
        let (Report::MainWorld { frame, .. }
        | Report::RenderWorld { frame, .. }
        | Report::Gpu { frame, .. }) = *report;
        // These are kept from any frame, because the first recorded frame's counter needs them.
        if let Report::RenderWorld { traffic, .. } = report {
            self.instanced = traffic.instanced;
        }
        // For a frame before the first, this wraps to a large number.
        let frame_index = frame.wrapping_sub(self.first_frame);
        if frame_index >= self.frame_count {
            return;
        }
        let is_last_frame = frame_index + 1 == self.frame_count;

        match report {
            Report::MainWorld { spans, counts, .. } => {
                let end = self.add_cpu_spans(Track::MainWorld, frame, spans);
                self.trace.add_counts(end, counts);
                self.trace.add_levels(
                    end,
                    &counts.with_instanced(&self.instanced),
                    self.instanced.as_points,
                );
            }
            Report::RenderWorld { spans, traffic, .. } => {
                self.add_render_world_spans(frame, spans);
                // Without timestamps, no report from the GPU will follow.
                self.is_complete |= is_last_frame && !traffic.has_timestamps;
            }
            Report::Gpu { spans, .. } => {
                self.add_gpu_spans(frame, spans);
                self.is_complete |= is_last_frame;
            }
        }
    }

    /// Whether, at the end of `frame`, every report has arrived or has been waited for long enough.
    pub(super) fn is_over(&self, frame: u32, frames_to_wait: u32) -> bool {
        // The index is -1 in the frame in which the trace was asked for.
        let frame_index = frame.wrapping_sub(self.first_frame).cast_signed();
        let frames_passed = i64::from(frame_index) + 1;
        let max_frames = i64::from(self.frame_count) + i64::from(frames_to_wait);
        self.is_complete || frames_passed >= max_frames
    }

    /// The contents of the trace file.
    pub(super) fn into_json(self) -> String {
        self.trace.into_json()
    }

    /// Returns when the last of the spans ended, or zero if there are none.
    fn add_cpu_spans(&mut self, track: Track, frame: u32, spans: &[CpuSpan]) -> Duration {
        let mut end = Duration::ZERO;
        for span in spans {
            let start = span.start.saturating_duration_since(self.origin);
            self.trace.add_cpu_span(track, frame, start, span);
            end = end.max(start + span.duration);
        }
        end
    }

    fn add_render_world_spans(&mut self, frame: u32, spans: &[CpuSpan]) {
        // The render world's first span is the upload.
        let (upload, later_spans) = spans.split_at(spans.len().min(1));
        let upload_time = self.add_cpu_spans(Track::RenderWorld, frame, upload);
        self.upload_times.insert(frame, upload_time);
        self.add_cpu_spans(Track::RenderWorld, frame, later_spans);
    }

    fn add_gpu_spans(&mut self, frame: u32, spans: &[GpuSpan]) {
        let upload_time = self.upload_times.remove(&frame).unwrap_or_default();
        for span in spans {
            self.trace
                .add_gpu_span(frame, upload_time + span.start, span);
        }
    }
}
