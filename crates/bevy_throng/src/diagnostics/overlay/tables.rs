//! The overlay's text. The font has a fixed width, so a table is lines that are padded with spaces:
//! a name, then a column for the CPU and one for the GPU. All times are in milliseconds.

use bevy::diagnostic::DiagnosticsStore;
use throng_gpu::Stage;

use super::history::{BackendCosts, FrameCost, milliseconds};
use crate::diagnostics::stats::ThrongStats;
use crate::diagnostics::verify::Verify;
use crate::pose::AnimationBackend;

/// The width of a table's first column, in characters.
pub(super) const NAME_WIDTH: usize = 24;
/// The width of each of its other two columns.
pub(super) const TIME_WIDTH: usize = 9;

/// How many of Bevy's passes are listed.
const MAX_PASSES: usize = 4;
/// One of Bevy's passes draws skinned meshes if its name contains any of these.
const SKINNING_PASS_NAMES: [&str; 4] = ["pass_3d", "prepass", "shadow", "cascade"];

/// The two times in a row of a table. `None` for one that was not measured.
#[derive(Clone, Copy)]
pub(super) struct Times {
    pub(super) cpu: Option<f32>,
    pub(super) gpu: Option<f32>,
}

impl Times {
    pub(super) fn of_stage(stats: &ThrongStats, stage: Stage) -> Self {
        Self {
            cpu: stats.cpu_time(stage).map(milliseconds),
            gpu: stats.gpu_time(stage).map(milliseconds),
        }
    }
}

/// One line of a table. A name that is too long is cut short.
pub(super) fn row(name: &str, times: Times) -> String {
    let cpu = time_cell(times.cpu);
    let gpu = time_cell(times.gpu);
    format!("{name:<NAME_WIDTH$.NAME_WIDTH$}{cpu}{gpu}")
}

fn header(title: &str) -> String {
    format!(
        "{title:<NAME_WIDTH$}{:>TIME_WIDTH$}{:>TIME_WIDTH$}",
        "CPU", "GPU"
    )
}

fn time_cell(time: Option<f32>) -> String {
    match time {
        Some(time) => format!("{time:>TIME_WIDTH$.3}"),
        None => format!("{:>TIME_WIDTH$}", "-"),
    }
}

fn byte_size(bytes: u64) -> String {
    if bytes < 1_000_000 {
        format!("{:.1} kB", bytes as f64 / 1e3)
    } else {
        format!("{:.1} MB", bytes as f64 / 1e6)
    }
}

/// The table that compares the two back ends. Here a column is a back end, and a row is where its
/// time is spent.
pub(super) fn backend_comparison(costs: &BackendCosts) -> String {
    let of_both_backends = |time_of: fn(FrameCost) -> Option<f32>| Times {
        cpu: costs.cpu_backend.and_then(time_of),
        gpu: costs.gpu_backend.and_then(time_of),
    };
    let lines = [
        header("last ms of back end"),
        row("on the CPU", of_both_backends(|cost| Some(cost.on_cpu))),
        row("on the GPU", of_both_backends(|cost| cost.on_gpu)),
        row(
            "whole frame",
            of_both_backends(|cost| Some(cost.whole_frame)),
        ),
    ];
    lines.join("\n")
}

/// How much work was done, then each model's GPU time in breakdown mode, then what [`Verify`]
/// found.
pub(super) fn counters(stats: &ThrongStats, verify: Option<&Verify>) -> String {
    let on_gpu = stats.characters(AnimationBackend::Gpu);
    let on_cpu = stats.characters(AnimationBackend::Cpu);
    let carried = stats.characters_carried();
    let joints = stats.joints();
    let memory = byte_size(stats.gpu_memory().map(|(_, bytes)| bytes).sum());
    let uploaded = byte_size(stats.bytes_uploaded());
    let read_back = byte_size(stats.bytes_read_back());
    let mut lines = vec![
        format!("posed {on_gpu} on GPU, {on_cpu} on CPU, {carried} carried"),
        format!("{joints} joints, {memory} of GPU memory"),
        format!("{uploaded} uploaded, {read_back} read back"),
        levels(stats),
    ];

    // A model has no CPU time, so its file's name takes that column too.
    let file_width = NAME_WIDTH + TIME_WIDTH;
    for model in stats.models() {
        let file = model.file().escape_debug().to_string();
        let time = time_cell(model.gpu_time(Stage::Evaluate).map(milliseconds));
        lines.push(format!("{file:<file_width$.file_width$}{time}"));
    }

    if let Some(verify) = verify {
        let checked = verify.checked();
        let failed = verify.failed();
        let worst = verify.worst().map_or(0.0, |finding| finding.error);
        lines.push(format!(
            "verified {checked}, failed {failed}, worst {worst:.0e}"
        ));
    }
    lines.join("\n")
}

/// The characters at each level of detail, and those that are points.
fn levels(stats: &ThrongStats) -> String {
    let counts: Vec<String> = stats
        .characters_by_level()
        .map(|count| count.to_string())
        .collect();
    let by_level = if counts.is_empty() {
        "0".into()
    } else {
        counts.join(" ")
    };
    format!(
        "levels {by_level}, {} as points",
        stats.characters_as_points()
    )
}

/// One of Bevy's render passes.
struct Pass<'a> {
    name: &'a str,
    times: Times,
}

impl Pass<'_> {
    /// What passes are ranked by: the GPU's time, or the CPU's where that is not measured.
    fn cost(&self) -> f32 {
        self.times.gpu.or(self.times.cpu).unwrap_or(0.0)
    }
}

/// The table of Bevy's passes that skin and draw, the most expensive first.
pub(super) fn bevy_passes(store: &DiagnosticsStore) -> String {
    let mut passes = Vec::new();
    for diagnostic in store.iter() {
        if let Some(name) = skinning_pass_name(diagnostic.path().as_str()) {
            let times = Times {
                cpu: smoothed_value(store, &format!("render/{name}/elapsed_cpu")),
                gpu: smoothed_value(store, &format!("render/{name}/elapsed_gpu")),
            };
            passes.push(Pass { name, times });
        }
    }
    passes.sort_by(|first, second| second.cost().total_cmp(&first.cost()));

    let mut lines = vec![header("Bevy's passes, ms")];
    for pass in passes.iter().take(MAX_PASSES) {
        lines.push(row(pass.name, pass.times));
    }
    lines.join("\n")
}

/// The name of the pass, if `path` is that of the CPU time of a pass that draws skinned meshes.
/// Every pass has a CPU time, so this finds each of them once.
fn skinning_pass_name(path: &str) -> Option<&str> {
    let name = path.strip_prefix("render/")?.strip_suffix("/elapsed_cpu")?;
    let is_skinning = SKINNING_PASS_NAMES.iter().any(|part| name.contains(part));
    is_skinning.then_some(name)
}

fn smoothed_value(store: &DiagnosticsStore, path: &str) -> Option<f32> {
    let diagnostic = store
        .iter()
        .find(|diagnostic| diagnostic.path().as_str() == path)?;
    Some(diagnostic.smoothed()? as f32)
}
