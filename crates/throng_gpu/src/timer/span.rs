//! Turns a frame's timestamps into the times of its spans.

use std::time::Duration;

use crate::stage::Stage;

/// How long the GPU spent on one stage.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GpuSpan {
    /// The stage.
    pub stage: Stage,
    /// The file of the model, in a [breakdown](crate::Kernel::set_breakdown).
    pub model: Option<String>,
    /// When it began, after the frame's first span began.
    pub start: Duration,
    /// How long it took.
    pub duration: Duration,
}

/// The timestamps at the two ends of a span.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct SpanTicks {
    begin: u64,
    end: u64,
}

impl GpuSpan {
    /// One that has no times yet.
    pub(super) fn new(stage: Stage, model: Option<&str>) -> Self {
        Self {
            stage,
            model: model.map(String::from),
            start: Duration::ZERO,
            duration: Duration::ZERO,
        }
    }

    /// The stage whose total it counts towards. All spans of a breakdown make up `Evaluate`.
    fn whole_stage(&self) -> Stage {
        match self.model {
            Some(_) => Stage::Evaluate,
            None => self.stage,
        }
    }
}

impl SpanTicks {
    pub(super) const MISSING: Self = Self { begin: 0, end: 0 };

    /// A timestamp that was never written reads as zero, or on Metal sometimes as all ones.
    fn is_missing(self) -> bool {
        self.begin == 0 || self.end == u64::MAX || self.end < self.begin
    }
}

/// Gives each span its times. A stage that lacks any is left out whole, since its total would be wrong.
pub(super) fn with_times(
    spans: Vec<GpuSpan>,
    ticks: &[SpanTicks],
    nanoseconds_per_tick: f64,
) -> Vec<GpuSpan> {
    let time_between = |earlier: u64, later: u64| {
        let ticks = later.saturating_sub(earlier);
        Duration::from_nanos((ticks as f64 * nanoseconds_per_tick) as u64)
    };
    let incomplete_stages: Vec<Stage> = std::iter::zip(&spans, ticks)
        .filter(|(_, ticks)| ticks.is_missing())
        .map(|(span, _)| span.whole_stage())
        .collect();

    let mut first_begin = None;
    let mut timed_spans = Vec::new();
    for (mut span, ticks) in std::iter::zip(spans, ticks) {
        if incomplete_stages.contains(&span.whole_stage()) {
            continue;
        }
        let frame_begin = *first_begin.get_or_insert(ticks.begin);
        span.start = time_between(frame_begin, ticks.begin);
        span.duration = time_between(ticks.begin, ticks.end);
        timed_spans.push(span);
    }
    timed_spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stage_that_lacks_a_timestamp_is_left_out_whole() {
        for (begin, end) in [(0, 0), (0, 150), (140, 0), (140, u64::MAX), (u64::MAX, 150)] {
            let rows = [
                (Stage::Cull, None, begin, end),
                (Stage::Upload, None, 200, 210),
                (Stage::Cull, None, 220, 230),
                (Stage::Sample, Some("a.glb"), 240, 250),
                (Stage::Blend, Some("a.glb"), begin, end),
                (Stage::Points, None, 300, 300),
            ];
            let spans = rows.map(|(stage, model, ..)| GpuSpan::new(stage, model));
            let ticks = rows.map(|(.., begin, end)| SpanTicks { begin, end });
            let times: Vec<_> = with_times(spans.into(), &ticks, 2.0)
                .iter()
                .map(|span| (span.stage, span.start.as_nanos(), span.duration.as_nanos()))
                .collect();
            assert_eq!(times, [(Stage::Upload, 0, 20), (Stage::Points, 200, 0)]);
        }
    }
}
