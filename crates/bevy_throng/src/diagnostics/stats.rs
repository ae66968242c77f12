//! The latest measurements, as a resource that a game can read. `gather` keeps it up to date.
//!
//! In breakdown mode ([`ProfileSettings::breakdown`](crate::ProfileSettings::breakdown)) the GPU
//! times each stage of each model by itself, and those spans carry the model's file.

use std::collections::BTreeSet;
use std::ops::Add;
use std::time::Duration;

use bevy::prelude::*;
use throng_gpu::{GpuSpan, Stage};

use crate::pose::AnimationBackend;
use crate::timing::{CpuSpan, GpuTraffic, PoseCounts, Report};

/// What animation cost in the latest frame that has been measured. GPU times are a few frames old.
///
/// The times are in Bevy's `DiagnosticsStore` too, in milliseconds, under paths such as
/// `throng/extract/cpu` and `throng/evaluate/gpu`.
#[derive(Resource, Clone, Debug, Default)]
pub struct ThrongStats {
    main_world_spans: Vec<CpuSpan>,
    render_world_spans: Vec<CpuSpan>,
    gpu_spans: Vec<GpuSpan>,
    /// The frame that `gpu_spans` are from. `None` until the GPU has reported.
    gpu_frame: Option<u32>,
    counts: PoseCounts,
    traffic: GpuTraffic,
}

impl ThrongStats {
    /// The wall-clock time that a stage took on the CPU. `None` if it did not run there.
    pub fn cpu_time(&self, stage: Stage) -> Option<Duration> {
        let spans = self.main_world_spans.iter().chain(&self.render_world_spans);
        spans
            .filter(|span| span.stage == stage)
            .map(|span| span.duration)
            .reduce(Duration::add)
    }

    /// The time that a stage took on the GPU. `None` if it did not run there, or if the device
    /// has not timed it. In breakdown mode, [`Stage::Evaluate`] is the sum of its five stages.
    pub fn gpu_time(&self, stage: Stage) -> Option<Duration> {
        total_gpu_time(self.gpu_spans.iter(), stage)
    }

    /// The `FrameCount` of the frame that the GPU times are from.
    pub fn gpu_frame(&self) -> Option<u32> {
        self.gpu_frame
    }

    /// In breakdown mode, the GPU time of each model.
    pub fn models(&self) -> impl Iterator<Item = ModelCost<'_>> {
        let spans = &self.gpu_spans;
        let files: BTreeSet<&str> = spans
            .iter()
            .filter_map(|span| span.model.as_deref())
            .collect();
        files.into_iter().map(|file| ModelCost { file, spans })
    }

    /// The characters that a back end posed. Those unseen or unchanged are not posed at all.
    pub fn characters(&self, backend: AnimationBackend) -> usize {
        match backend {
            AnimationBackend::Gpu => self.counts.on_gpu + self.traffic.instanced.on_clocks as usize,
            AnimationBackend::Cpu => self.counts.on_cpu,
        }
    }

    /// The distant characters that kept their pose and only moved.
    pub fn characters_carried(&self) -> usize {
        self.counts.carried
    }

    /// How many characters are drawn at each level of detail, from the full mesh down to the
    /// coarsest that any has. Each counts once, at the finest level that it has in any camera.
    ///
    /// The GPU counts the [`Instanced`](crate::Instanced) ones, so their share is a few frames old.
    pub fn characters_by_level(&self) -> impl Iterator<Item = usize> {
        let counts = self.counts.with_instanced(&self.traffic.instanced);
        let level_count = counts
            .iter()
            .rposition(|&count| count > 0)
            .map_or(0, |last| last + 1);
        counts
            .into_iter()
            .take(level_count)
            .map(|count| count as usize)
    }

    /// The instanced characters that are drawn as points, in every camera that sees them.
    pub fn characters_as_points(&self) -> usize {
        self.traffic.instanced.as_points as usize
    }

    /// The joints that both back ends evaluated.
    pub fn joints(&self) -> usize {
        self.counts.joints + self.traffic.instanced.joints as usize
    }

    /// The bytes sent to the GPU.
    pub fn bytes_uploaded(&self) -> u64 {
        self.traffic.bytes_uploaded
    }

    /// The bytes copied back from the GPU.
    pub fn bytes_read_back(&self) -> u64 {
        self.traffic.bytes_read_back
    }

    /// The label and size in bytes of each of the plugin's GPU buffers and textures.
    pub fn gpu_memory(&self) -> impl Iterator<Item = (&str, u64)> {
        self.traffic.memory.iter().copied()
    }

    /// Replaces the figures that came from the same source as `report`.
    pub(super) fn update(&mut self, report: Report) {
        match report {
            Report::MainWorld { spans, counts, .. } => {
                self.main_world_spans = spans;
                self.counts = counts;
            }
            Report::RenderWorld { spans, traffic, .. } => {
                self.render_world_spans = spans;
                self.traffic = traffic;
            }
            Report::Gpu { frame, spans } => {
                // A frame with no spans is reported at once, and so overtakes earlier frames whose
                // times are still being read back. Those must not replace it.
                let is_out_of_date = self
                    .gpu_frame
                    .is_some_and(|latest| frame.wrapping_sub(latest).cast_signed() < 0);
                if !is_out_of_date {
                    self.gpu_spans = spans;
                    self.gpu_frame = Some(frame);
                }
            }
        }
    }
}

/// The GPU time of one model's characters, in breakdown mode.
#[derive(Clone, Copy, Debug)]
pub struct ModelCost<'a> {
    file: &'a str,
    /// All of the frame's spans, those of other models too.
    spans: &'a [GpuSpan],
}

impl ModelCost<'_> {
    /// The model's file.
    pub fn file(&self) -> &str {
        self.file
    }

    /// The time of one stage, or of all five for [`Stage::Evaluate`].
    pub fn gpu_time(&self, stage: Stage) -> Option<Duration> {
        let is_of_model = |span: &&GpuSpan| span.model.as_deref() == Some(self.file);
        total_gpu_time(self.spans.iter().filter(is_of_model), stage)
    }
}

/// Adds up the spans that belong to `stage`. `None` if there are none.
fn total_gpu_time<'a>(spans: impl Iterator<Item = &'a GpuSpan>, stage: Stage) -> Option<Duration> {
    spans
        .filter(|span| belongs_to_stage(span, stage))
        .map(|span| span.duration)
        .reduce(Duration::add)
}

fn belongs_to_stage(span: &GpuSpan, stage: Stage) -> bool {
    // Only the spans that a breakdown splits `Evaluate` into name a model.
    let is_part_of_evaluate = span.model.is_some();
    span.stage == stage || (stage == Stage::Evaluate && is_part_of_evaluate)
}
