//! Marks each stage on the GPU with a debug group and a pair of timestamps.
//!
//! A *span* is one marked stretch of GPU work. The timestamps of a frame's spans are written to
//! `queries`, and read back without waiting, so their times arrive a few frames later.

mod queries;
mod span;

use wgpu::Features;

pub use span::GpuSpan;

use crate::stage::Stage;
use queries::{Queries, SpanQueries};

/// Times stages without stalling. Where the device has no timestamps, it only marks them.
#[derive(Debug)]
pub struct GpuTimer {
    /// `None` if it only marks stages.
    queries: Option<Queries>,
}

impl GpuTimer {
    /// A timer that only makes debug groups.
    pub fn off() -> Self {
        Self { queries: None }
    }

    /// A timer that takes timestamps too, if the device has them.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let has_timestamps = device.features().contains(Features::TIMESTAMP_QUERY);
        Self {
            queries: has_timestamps.then(|| Queries::new(device, queue)),
        }
    }

    /// Has it ask for a frame's times only once the GPU has finished that frame, as it always does
    /// on Metal. The plugin does so on every device, so that its tests cover what Metal needs.
    #[doc(hidden)]
    pub fn resolving_late(mut self) -> Self {
        if let Some(queries) = &mut self.queries {
            queries.resolves_late = true;
        }
        self
    }

    /// Whether it takes timestamps.
    pub fn is_timing(&self) -> bool {
        self.queries.is_some()
    }

    /// Whether it could have timed the frame that is being recorded, but has had nothing to time.
    #[doc(hidden)]
    pub fn is_idle(&self) -> bool {
        self.queries.as_ref().is_some_and(Queries::is_idle)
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
    /// never on Metal, where such timestamps can make a window flicker.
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

    /// Asks for the spans recorded since the last call, to be reported as those of `frame`. A
    /// timer that resolves late, as on Metal, asks in a later call, once the GPU has finished them.
    pub fn end_frame(&mut self, encoder: &mut wgpu::CommandEncoder, frame: u64) {
        if let Some(queries) = &mut self.queries {
            queries.end_frame(encoder, frame);
        }
    }

    /// Hands over each frame whose spans have arrived, oldest first. A stage for which the device
    /// has lost a timestamp is left out of its frame.
    pub fn collect(&mut self, take: impl FnMut(u64, Vec<GpuSpan>)) {
        if let Some(queries) = &mut self.queries {
            queries.collect(take);
        }
    }

    fn can_time_copies(&self) -> bool {
        self.queries
            .as_ref()
            .is_some_and(Queries::can_time_outside_passes)
    }

    /// Adds a span to the frame, and returns its queries. Returns `None` if it cannot be timed.
    fn add_span(&mut self, stage: Stage, model: Option<&str>) -> Option<SpanQueries<'_>> {
        self.queries.as_mut()?.add_span(stage, model)
    }
}
