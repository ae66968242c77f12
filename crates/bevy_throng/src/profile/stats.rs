//! The latest figures, as a resource and as Bevy diagnostics.

use std::time::Duration;

use bevy::diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, FrameCount, RegisterDiagnostic};
use bevy::prelude::*;
use throng_gpu::{GpuSpan, Stage};

use super::ProfileSettings;
use super::timeline::{Counts, CpuSpan, Report, Timeline, Traffic};
use super::trace::Recording;
use crate::character::AnimationBackend;
use crate::render::Link;

/// What animation cost in the latest frame that has been measured. GPU times are a few frames old.
///
/// The times are in Bevy's `DiagnosticsStore` too, in milliseconds, under paths such as
/// `throng/extract/cpu` and `throng/evaluate/gpu`.
#[derive(Resource, Clone, Debug, Default)]
pub struct ThrongStats {
    simulated: Vec<CpuSpan>,
    drawn: Vec<CpuSpan>,
    gpu: Vec<GpuSpan>,
    gpu_frame: Option<u32>,
    counts: Counts,
    traffic: Traffic,
}

/// The GPU time of one model's characters, in breakdown mode.
#[derive(Clone, Copy, Debug)]
pub struct ModelCost<'a> {
    file: &'a str,
    spans: &'a [GpuSpan],
}

impl ModelCost<'_> {
    /// The model's file.
    pub fn file(&self) -> &str {
        self.file
    }

    /// The time of one stage, or of all five for [`Stage::Evaluate`].
    pub fn gpu_time(&self, stage: Stage) -> Option<Duration> {
        total_gpu(
            self.spans
                .iter()
                .filter(|span| span.model.as_deref() == Some(self.file)),
            stage,
        )
    }
}

fn total_gpu<'a>(spans: impl Iterator<Item = &'a GpuSpan>, stage: Stage) -> Option<Duration> {
    let counts =
        |span: &&GpuSpan| span.stage == stage || (stage == Stage::Evaluate && span.model.is_some());
    spans
        .filter(counts)
        .map(|span| span.duration)
        .reduce(|sum, time| sum + time)
}

impl ThrongStats {
    /// The wall-clock time that a stage took on the CPU. `None` if it did not run there.
    pub fn cpu_time(&self, stage: Stage) -> Option<Duration> {
        let spans = self
            .simulated
            .iter()
            .chain(&self.drawn)
            .filter(|span| span.stage == stage);
        spans
            .map(|span| span.duration)
            .reduce(|sum, time| sum + time)
    }

    /// The time that a stage took on the GPU. `None` if it did not run there, or if the device
    /// has no timestamps. In breakdown mode, [`Stage::Evaluate`] is the sum of its five stages.
    pub fn gpu_time(&self, stage: Stage) -> Option<Duration> {
        total_gpu(self.gpu.iter(), stage)
    }

    /// The `FrameCount` of the frame that the GPU times are from.
    pub fn gpu_frame(&self) -> Option<u32> {
        self.gpu_frame
    }

    /// In breakdown mode, the GPU time of each model.
    pub fn models(&self) -> impl Iterator<Item = ModelCost<'_>> {
        let files: std::collections::BTreeSet<_> = self
            .gpu
            .iter()
            .filter_map(|span| span.model.as_deref())
            .collect();
        files.into_iter().map(|file| ModelCost {
            file,
            spans: &self.gpu,
        })
    }

    /// The characters that a back end posed. Those unseen or unchanged are not posed at all.
    pub fn characters(&self, backend: AnimationBackend) -> usize {
        match backend {
            AnimationBackend::Gpu => self.counts.on_gpu,
            AnimationBackend::Cpu => self.counts.on_cpu,
        }
    }

    /// The distant characters that kept their pose and only moved.
    pub fn characters_carried(&self) -> usize {
        self.counts.carried
    }

    /// The joints that both back ends evaluated.
    pub fn joints(&self) -> usize {
        self.counts.joints
    }

    /// The bytes sent to the GPU.
    pub fn bytes_uploaded(&self) -> u64 {
        self.traffic.uploaded
    }

    /// The bytes copied back from it.
    pub fn bytes_read_back(&self) -> u64 {
        self.traffic.read_back
    }

    /// The label and size in bytes of each of the plugin's GPU buffers and textures.
    pub fn gpu_memory(&self) -> impl Iterator<Item = (&str, u64)> {
        self.traffic.memory.iter().copied()
    }
}

/// For each stage, the paths of its CPU and GPU diagnostics.
#[derive(Resource)]
pub(super) struct Paths(Vec<(Stage, [DiagnosticPath; 2])>);

pub(super) fn plugin(app: &mut App) {
    let paths = Stage::ALL.iter().map(|&stage| {
        (
            stage,
            ["cpu", "gpu"].map(|side| DiagnosticPath::new(format!("{stage}/{side}"))),
        )
    });
    let paths = Paths(paths.collect());
    for path in paths.0.iter().flat_map(|(_, paths)| paths) {
        app.register_diagnostic(Diagnostic::new(path.clone()).with_suffix(" ms"));
    }
    app.init_resource::<ThrongStats>().insert_resource(paths);
}

pub(super) fn gather(
    (mut stats, mut timeline, mut recording): (
        ResMut<ThrongStats>,
        ResMut<Timeline>,
        ResMut<Recording>,
    ),
    (link, settings, paths, frame): (Res<Link>, Res<ProfileSettings>, Res<Paths>, Res<FrameCount>),
    mut diagnostics: Diagnostics,
) {
    let (spans, reports) = (
        timeline.take_spans(),
        std::mem::take(&mut link.lock().reports),
    );
    if !settings.enabled {
        *stats = default();
        return;
    }
    for report in reports.into_iter().chain([Report::Simulated {
        frame: frame.0,
        spans,
        counts: timeline.counts,
    }]) {
        recording.add(&report);
        match report {
            Report::Simulated { spans, counts, .. } => {
                (stats.simulated, stats.counts) = (spans, counts)
            }
            Report::Drawn { spans, traffic, .. } => (stats.drawn, stats.traffic) = (spans, traffic),
            Report::Gpu { frame, spans } => (stats.gpu, stats.gpu_frame) = (spans, Some(frame)),
        }
    }
    for (stage, paths) in &paths.0 {
        for (path, time) in paths
            .iter()
            .zip([stats.cpu_time(*stage), stats.gpu_time(*stage)])
        {
            if let Some(time) = time {
                diagnostics.add_measurement(path, || time.as_secs_f64() * 1e3);
            }
        }
    }
}
