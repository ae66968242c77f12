//! Collects the measurements at the end of each frame, and passes them on: to [`ThrongStats`], to
//! the trace that is being recorded, and to Bevy's `DiagnosticsStore`.

use std::mem;
use std::time::Duration;

use bevy::diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, FrameCount, RegisterDiagnostic};
use bevy::prelude::*;
use throng_gpu::Stage;

use super::stats::ThrongStats;
use super::trace::TraceRecorder;
use crate::timing::{PoseCounts, ProfileSettings, RenderReports, Report, Timeline};

/// The paths of every stage, built once so that no frame has to format them.
#[derive(Resource)]
pub(super) struct DiagnosticPaths(Vec<StagePaths>);

/// Where one stage's times go in Bevy's `DiagnosticsStore`.
struct StagePaths {
    stage: Stage,
    cpu: DiagnosticPath,
    gpu: DiagnosticPath,
}

pub(super) fn plugin(app: &mut App) {
    let mut paths = Vec::new();
    for &stage in Stage::ALL {
        let cpu = DiagnosticPath::new(format!("{stage}/cpu"));
        let gpu = DiagnosticPath::new(format!("{stage}/gpu"));
        for path in [&cpu, &gpu] {
            app.register_diagnostic(Diagnostic::new(path.clone()).with_suffix(" ms"));
        }
        paths.push(StagePaths { stage, cpu, gpu });
    }
    app.init_resource::<ThrongStats>()
        .insert_resource(DiagnosticPaths(paths));
}

pub(super) fn gather_reports(
    mut timeline: ResMut<Timeline>,
    mut render_reports: ResMut<RenderReports>,
    counts: Res<PoseCounts>,
    frame: Res<FrameCount>,
    settings: Res<ProfileSettings>,
    mut stats: ResMut<ThrongStats>,
    mut recorder: ResMut<TraceRecorder>,
    paths: Res<DiagnosticPaths>,
    mut diagnostics: Diagnostics,
) {
    // Both are emptied even while profiling is off, so that they cannot grow without end.
    let spans = timeline.take_spans();
    let render_reports = mem::take(&mut render_reports.0);
    if !settings.enabled {
        *stats = ThrongStats::default();
        return;
    }

    let main_report = Report::MainWorld {
        frame: frame.0,
        spans,
        counts: *counts,
    };
    for report in render_reports.into_iter().chain([main_report]) {
        recorder.record(&report);
        stats.update(report);
    }

    for StagePaths { stage, cpu, gpu } in &paths.0 {
        add_time(&mut diagnostics, cpu, stats.cpu_time(*stage));
        add_time(&mut diagnostics, gpu, stats.gpu_time(*stage));
    }
}

/// Adds a measurement in milliseconds, if there is one.
fn add_time(diagnostics: &mut Diagnostics, path: &DiagnosticPath, time: Option<Duration>) {
    if let Some(time) = time {
        diagnostics.add_measurement(path, || time.as_secs_f64() * 1e3);
    }
}
