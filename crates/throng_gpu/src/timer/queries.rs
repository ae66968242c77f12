//! The query sets that timestamps are written to, and their way back to the CPU.
//!
//! *Resolving* a set copies its timestamps into a buffer. Metal does not make that wait for the passes
//! that write them, and so gives mostly zeros (<https://github.com/gfx-rs/wgpu/issues/9414>). A frame
//! can therefore keep its set until the GPU has finished with it, and be resolved by a later one.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wgpu::{Backend, BufferUsages, Features};

use super::span::{GpuSpan, SpanTicks, with_times};
use crate::buffer::create_buffer;
use crate::readback::Readback;
use crate::stage::Stage;

const LABEL: &str = "throng/timestamps";
/// Spans after this many in one frame are marked but not timed, and so their stages have no time.
const MAX_SPANS: u32 = 1024;
/// While this many frames wait to be resolved, new ones are not timed. Metal allows few query sets.
const MAX_UNRESOLVED_FRAMES: usize = 6;
const QUERIES_PER_SPAN: u32 = 2;
const SPAN_BYTES: u64 = size_of::<SpanTicks>() as u64;

#[derive(Debug)]
pub(super) struct Queries {
    device: wgpu::Device,
    is_metal: bool,
    nanoseconds_per_tick: f64,
    /// Whether a frame is resolved only once the GPU has finished it.
    pub(super) resolves_late: bool,
    /// The frame that is being recorded, from its first span on.
    recording: Option<Recording>,
    /// Oldest first.
    unresolved: VecDeque<EndedFrame>,
    idle_sets: Vec<wgpu::QuerySet>,
    /// The buffer that the queries are resolved into, as [`SpanTicks`].
    resolved: wgpu::Buffer,
    /// Each request has its frame's number and spans.
    readback: Readback<(u64, Vec<GpuSpan>)>,
}

/// One frame's spans, with no times yet, and the set that their timestamps go to.
#[derive(Debug)]
struct Recording {
    set: wgpu::QuerySet,
    spans: Vec<GpuSpan>,
}

#[derive(Debug)]
struct EndedFrame {
    number: u64,
    recording: Recording,
    /// Set when the GPU has finished the frame.
    is_finished: Arc<AtomicBool>,
}

/// The two queries that one span writes.
#[derive(Clone, Copy)]
pub(super) struct SpanQueries<'a> {
    pub(super) set: &'a wgpu::QuerySet,
    pub(super) begin: u32,
    pub(super) end: u32,
}

impl Queries {
    pub(super) fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let is_metal =
            cfg!(target_vendor = "apple") && device.adapter_info().backend == Backend::Metal;
        let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
        Self {
            device: device.clone(),
            is_metal,
            nanoseconds_per_tick: queue.get_timestamp_period().into(),
            resolves_late: is_metal,
            recording: None,
            unresolved: VecDeque::new(),
            idle_sets: Vec::new(),
            resolved: create_buffer(device, LABEL, SPAN_BYTES * u64::from(MAX_SPANS), usage),
            readback: Readback::new("throng/readback/timestamps"),
        }
    }

    pub(super) fn can_time_outside_passes(&self) -> bool {
        let features = self.device.features();
        !self.is_metal && features.contains(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS)
    }

    pub(super) fn is_idle(&self) -> bool {
        self.recording.is_none() && self.unresolved.len() < MAX_UNRESOLVED_FRAMES
    }

    /// `None` if the span cannot be timed.
    pub(super) fn add_span(
        &mut self,
        stage: Stage,
        model: Option<&str>,
    ) -> Option<SpanQueries<'_>> {
        if self.unresolved.len() >= MAX_UNRESOLVED_FRAMES {
            return None;
        }
        let recording = self.recording.get_or_insert_with(|| Recording {
            set: self
                .idle_sets
                .pop()
                .unwrap_or_else(|| create_set(&self.device)),
            spans: Vec::new(),
        });
        let index = recording.spans.len() as u32;
        recording.spans.push(GpuSpan::new(stage, model));
        if index >= MAX_SPANS {
            return None;
        }
        let begin = QUERIES_PER_SPAN * index;
        Some(SpanQueries {
            set: &recording.set,
            begin,
            end: begin + 1,
        })
    }

    pub(super) fn end_frame(&mut self, encoder: &mut wgpu::CommandEncoder, number: u64) {
        if let Some(recording) = self.recording.take() {
            let is_finished = Arc::new(AtomicBool::new(false));
            if self.resolves_late {
                let flag = is_finished.clone();
                encoder.on_submitted_work_done(move || flag.store(true, Ordering::Relaxed));
            }
            self.unresolved.push_back(EndedFrame {
                number,
                recording,
                is_finished,
            });
        }

        let resolves_late = self.resolves_late;
        let is_due =
            |frame: &mut EndedFrame| !resolves_late || frame.is_finished.load(Ordering::Relaxed);
        while let Some(frame) = self.unresolved.pop_front_if(is_due) {
            self.resolve(encoder, frame);
        }
    }

    pub(super) fn collect(&mut self, mut take: impl FnMut(u64, Vec<GpuSpan>)) {
        self.readback.collect(|(number, spans), bytes| {
            let mut ticks: Vec<SpanTicks> = bytemuck::pod_collect_to_vec(bytes);
            ticks.resize(spans.len(), SpanTicks::MISSING);
            take(number, with_times(spans, &ticks, self.nanoseconds_per_tick));
        });
    }

    fn resolve(&mut self, encoder: &mut wgpu::CommandEncoder, frame: EndedFrame) {
        let Recording { set, spans } = frame.recording;
        let timed_count = MAX_SPANS.min(spans.len() as u32);
        let query_count = QUERIES_PER_SPAN * timed_count;
        encoder.resolve_query_set(&set, 0..query_count, &self.resolved, 0);
        self.idle_sets.push(set);

        let bytes = SPAN_BYTES * u64::from(timed_count);
        let ranges = [(&self.resolved, 0..bytes)];
        self.readback
            .request(&self.device, encoder, &ranges, (frame.number, spans));
    }
}

fn create_set(device: &wgpu::Device) -> wgpu::QuerySet {
    device.create_query_set(&wgpu::QuerySetDescriptor {
        label: Some(LABEL),
        ty: wgpu::QueryType::Timestamp,
        count: QUERIES_PER_SPAN * MAX_SPANS,
    })
}
