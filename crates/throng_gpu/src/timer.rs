//! Marks each stage on the GPU with a debug group and a pair of timestamps.

use std::time::Duration;

use wgpu::Features;

use crate::buffer::create;
use crate::readback::Readback;
use crate::stage::Stage;

/// Spans after this many in one frame are marked but not timed.
const MOST_SPANS: u32 = 1024;

/// How long the GPU spent on one stage.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GpuSpan {
    /// The stage.
    pub stage: Stage,
    /// The file of the model, in a breakdown.
    pub model: Option<String>,
    /// When it began, after the frame's first span began.
    pub start: Duration,
    /// How long it took.
    pub duration: Duration,
}

/// Times stages without stalling. Where the device has no timestamps, it only marks them.
#[derive(Debug)]
pub struct GpuTimer {
    queries: Option<Queries>,
    spans: Vec<GpuSpan>,
    readback: Readback<(u64, Vec<GpuSpan>)>,
}

#[derive(Debug)]
struct Queries {
    device: wgpu::Device,
    set: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    nanoseconds_per_tick: f64,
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
        let label = "throng/timestamps";
        let queries = device
            .features()
            .contains(Features::TIMESTAMP_QUERY)
            .then(|| Queries {
                device: device.clone(),
                set: device.create_query_set(&wgpu::QuerySetDescriptor {
                    label: Some(label),
                    ty: wgpu::QueryType::Timestamp,
                    count: 2 * MOST_SPANS,
                }),
                resolved: create(
                    device,
                    label,
                    16 * u64::from(MOST_SPANS),
                    wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC,
                ),
                nanoseconds_per_tick: queue.get_timestamp_period().into(),
            });
        Self {
            queries,
            ..Self::off()
        }
    }

    /// Whether it takes timestamps.
    pub fn is_timing(&self) -> bool {
        self.queries.is_some()
    }

    /// The query set, and the first of the span's two queries.
    fn begin(
        &mut self,
        stage: Stage,
        model: Option<&str>,
        needs: Features,
    ) -> Option<(&wgpu::QuerySet, u32)> {
        let index = self.spans.len() as u32;
        let queries = self
            .queries
            .as_ref()
            .filter(|queries| index < MOST_SPANS && queries.device.features().contains(needs))?;
        self.spans.push(GpuSpan {
            stage,
            model: model.map(String::from),
            start: Duration::ZERO,
            duration: Duration::ZERO,
        });
        Some((&queries.set, 2 * index))
    }

    /// Records a compute pass as one span.
    pub fn compute_pass(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        stage: Stage,
        model: Option<&str>,
        record: impl FnOnce(&mut wgpu::ComputePass),
    ) {
        let timestamp_writes =
            self.begin(stage, model, Features::empty())
                .map(|(query_set, first)| wgpu::ComputePassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: Some(first),
                    end_of_pass_write_index: Some(first + 1),
                });
        // A pass's label is its debug group.
        record(
            &mut encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                label: Some(stage.name()),
                timestamp_writes,
            }),
        );
    }

    /// Records copies as one span. They are timed only where timestamps work outside passes, and
    /// never on macOS, where such timestamps can make a window flicker.
    pub fn copies<T>(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        stage: Stage,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> T,
    ) -> T {
        let is_safe = !cfg!(target_os = "macos");
        let queries = is_safe
            .then(|| self.begin(stage, None, Features::TIMESTAMP_QUERY_INSIDE_ENCODERS))
            .flatten();
        encoder.push_debug_group(stage.name());
        queries.inspect(|&(set, first)| encoder.write_timestamp(set, first));
        let result = record(encoder);
        queries.inspect(|&(set, first)| encoder.write_timestamp(set, first + 1));
        encoder.pop_debug_group();
        result
    }

    /// Asks for the spans recorded since the last call, to be reported as those of `frame`.
    pub fn end_frame(&mut self, encoder: &mut wgpu::CommandEncoder, frame: u64) {
        let (Some(queries), count @ 1..) = (&self.queries, 2 * self.spans.len() as u32) else {
            return;
        };
        encoder.resolve_query_set(&queries.set, 0..count, &queries.resolved, 0);
        let contents = (frame, std::mem::take(&mut self.spans));
        self.readback.request(
            &queries.device,
            encoder,
            &[(&queries.resolved, 0..8 * u64::from(count))],
            contents,
        );
    }

    /// Hands over each frame whose spans have arrived, oldest first.
    pub fn collect(&mut self, mut take: impl FnMut(u64, Vec<GpuSpan>)) {
        let Some(queries) = &self.queries else { return };
        let between = |from: u64, to: u64| {
            Duration::from_nanos(
                (to.saturating_sub(from) as f64 * queries.nanoseconds_per_tick) as u64,
            )
        };
        self.readback.collect(|(frame, mut spans), bytes| {
            let ticks: Vec<[u64; 2]> = bytemuck::pod_collect_to_vec(bytes);
            for (span, &[begin, end]) in spans.iter_mut().zip(&ticks) {
                (span.start, span.duration) = (between(ticks[0][0], begin), between(begin, end));
            }
            take(frame, spans);
        });
    }
}
