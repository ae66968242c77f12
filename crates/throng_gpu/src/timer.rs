//! Marks each stage on the GPU with a debug group and a pair of timestamps.
//!
//! A *span* is one marked stretch of GPU work. The timestamps of a frame's spans are read back
//! without waiting, so their times arrive a few frames later.

use std::time::Duration;

use wgpu::{BufferUsages, Features};

use crate::buffer::create_buffer;
use crate::readback::Readback;
use crate::stage::Stage;

/// Spans after this many in one frame are marked but not timed.
const MAX_SPANS: u32 = 1024;
const QUERIES_PER_SPAN: u32 = 2;
const SPAN_BYTES: u64 = size_of::<SpanTicks>() as u64;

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

/// Times stages without stalling. Where the device has no timestamps, it only marks them.
#[derive(Debug)]
pub struct GpuTimer {
    /// `None` if it only marks stages.
    queries: Option<Queries>,
    /// The spans of the frame that is being recorded, with no times yet.
    spans: Vec<GpuSpan>,
    readback: Readback<FrameSpans>,
}

#[derive(Debug)]
struct Queries {
    device: wgpu::Device,
    set: wgpu::QuerySet,
    /// The buffer that the queries are resolved into, as [`SpanTicks`].
    resolved: wgpu::Buffer,
    nanoseconds_per_tick: f64,
}

/// The spans of a frame whose timestamps are on their way back.
#[derive(Debug)]
struct FrameSpans {
    frame: u64,
    spans: Vec<GpuSpan>,
}

/// The two queries that one span writes.
#[derive(Clone, Copy)]
struct SpanQueries<'a> {
    set: &'a wgpu::QuerySet,
    begin: u32,
    end: u32,
}

/// The results of those two queries.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct SpanTicks {
    begin: u64,
    end: u64,
}

impl Queries {
    fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let label = "throng/timestamps";
        let set = device.create_query_set(&wgpu::QuerySetDescriptor {
            label: Some(label),
            ty: wgpu::QueryType::Timestamp,
            count: QUERIES_PER_SPAN * MAX_SPANS,
        });
        let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
        Self {
            device: device.clone(),
            set,
            resolved: create_buffer(device, label, SPAN_BYTES * u64::from(MAX_SPANS), usage),
            nanoseconds_per_tick: queue.get_timestamp_period().into(),
        }
    }

    /// The time from one timestamp to another, or zero if they are out of order.
    fn time_between(&self, earlier: u64, later: u64) -> Duration {
        let ticks = later.saturating_sub(earlier);
        Duration::from_nanos((ticks as f64 * self.nanoseconds_per_tick) as u64)
    }
}

impl GpuTimer {
    /// A timer that only makes debug groups.
    pub fn off() -> Self {
        Self {
            queries: None,
            spans: Vec::new(),
            readback: Readback::new("throng/readback/timestamps"),
        }
    }

    /// A timer that takes timestamps too, if the device has them.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let mut timer = Self::off();
        if device.features().contains(Features::TIMESTAMP_QUERY) {
            timer.queries = Some(Queries::new(device, queue));
        }
        timer
    }

    /// Whether it takes timestamps.
    pub fn is_timing(&self) -> bool {
        self.queries.is_some()
    }

    /// Records a compute pass as one span.
    pub fn compute_pass(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        stage: Stage,
        model: Option<&str>,
        record: impl FnOnce(&mut wgpu::ComputePass),
    ) {
        let queries = self.add_span(stage, model);
        let timestamp_writes = queries.map(|queries| wgpu::ComputePassTimestampWrites {
            query_set: queries.set,
            beginning_of_pass_write_index: Some(queries.begin),
            end_of_pass_write_index: Some(queries.end),
        });
        // wgpu makes a debug group of the pass's label.
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some(stage.name()),
            timestamp_writes,
        });
        record(&mut pass);
    }

    /// Records copies as one span. They are timed only where timestamps work outside passes, and
    /// never on macOS, where such timestamps can make a window flicker.
    pub fn copies<T>(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        stage: Stage,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> T,
    ) -> T {
        let queries = if self.can_time_copies() {
            self.add_span(stage, None)
        } else {
            None
        };
        encoder.push_debug_group(stage.name());
        if let Some(queries) = queries {
            encoder.write_timestamp(queries.set, queries.begin);
        }
        let result = record(encoder);
        if let Some(queries) = queries {
            encoder.write_timestamp(queries.set, queries.end);
        }
        encoder.pop_debug_group();
        result
    }

    /// Asks for the spans recorded since the last call, to be reported as those of `frame`.
    pub fn end_frame(&mut self, encoder: &mut wgpu::CommandEncoder, frame: u64) {
        let Some(queries) = &self.queries else {
            return;
        };
        if self.spans.is_empty() {
            return;
        }
        let spans = std::mem::take(&mut self.spans);
        let query_count = QUERIES_PER_SPAN * spans.len() as u32;
        let bytes = SPAN_BYTES * spans.len() as u64;
        encoder.resolve_query_set(&queries.set, 0..query_count, &queries.resolved, 0);
        self.readback.request(
            &queries.device,
            encoder,
            &[(&queries.resolved, 0..bytes)],
            FrameSpans { frame, spans },
        );
    }

    /// Hands over each frame whose spans have arrived, oldest first.
    pub fn collect(&mut self, mut take: impl FnMut(u64, Vec<GpuSpan>)) {
        let Some(queries) = &self.queries else {
            return;
        };
        self.readback.collect(|mut arrived, bytes| {
            let all_ticks: Vec<SpanTicks> = bytemuck::pod_collect_to_vec(bytes);
            let frame_begin = all_ticks[0].begin;
            for (span, ticks) in arrived.spans.iter_mut().zip(all_ticks) {
                span.start = queries.time_between(frame_begin, ticks.begin);
                span.duration = queries.time_between(ticks.begin, ticks.end);
            }
            take(arrived.frame, arrived.spans);
        });
    }

    fn can_time_copies(&self) -> bool {
        let Some(queries) = &self.queries else {
            return false;
        };
        let features = queries.device.features();
        !cfg!(target_os = "macos") && features.contains(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS)
    }

    /// Adds a span to the frame, and returns its queries. Returns `None` if it cannot be timed.
    fn add_span(&mut self, stage: Stage, model: Option<&str>) -> Option<SpanQueries<'_>> {
        let queries = self.queries.as_ref()?;
        let index = self.spans.len() as u32;
        if index >= MAX_SPANS {
            return None;
        }
        self.spans.push(GpuSpan {
            stage,
            model: model.map(String::from),
            start: Duration::ZERO,
            duration: Duration::ZERO,
        });
        let begin = QUERIES_PER_SPAN * index;
        Some(SpanQueries {
            set: &queries.set,
            begin,
            end: begin + 1,
        })
    }
}
