//! Times stages on the CPU. The main world and the render world each have a [`Timeline`].

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bevy::log::tracing::span::EnteredSpan;
use bevy::platform::time::Instant;
use bevy::prelude::*;
use throng_gpu::Stage;

/// The spans that a world has recorded in this frame.
///
/// It locks inside, so that systems which only share a timeline can still run in parallel.
#[derive(Resource, Default)]
pub(crate) struct Timeline {
    spans: Mutex<Vec<CpuSpan>>,
}

/// The time that one system spent on a stage. A stage can have several in a frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CpuSpan {
    pub(crate) stage: Stage,
    pub(crate) start: Instant,
    pub(crate) duration: Duration,
}

impl Timeline {
    /// Times a stage, inside its `tracing` span, until the result is dropped.
    pub(crate) fn span(&self, stage: Stage) -> SpanGuard<'_> {
        SpanGuard {
            timeline: self,
            stage,
            _tracing_span: stage.span().entered(),
            start: Instant::now(),
        }
    }

    /// Removes the spans that have ended since the last call.
    pub(crate) fn take_spans(&mut self) -> Vec<CpuSpan> {
        self.lock().drain(..).collect()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<CpuSpan>> {
        self.spans.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Adds a span to its timeline when it is dropped.
pub(crate) struct SpanGuard<'a> {
    timeline: &'a Timeline,
    stage: Stage,
    start: Instant,
    _tracing_span: EnteredSpan,
}

impl Drop for SpanGuard<'_> {
    fn drop(&mut self) {
        let span = CpuSpan {
            stage: self.stage,
            start: self.start,
            duration: self.start.elapsed(),
        };
        self.timeline.lock().push(span);
    }
}
