//! The numbers that the overlay shows, and their wording.

use std::collections::VecDeque;
use std::fmt::Write;
use std::time::Duration;

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use throng_gpu::Stage;

use crate::{AnimationBackend, ThrongStats, Verify};

pub(super) const GRAPH_FRAMES: usize = 100;

#[derive(Resource, Default)]
pub(super) struct Figures {
    /// Milliseconds, oldest first.
    pub(super) frames: VecDeque<f32>,
    /// The last figures of the CPU back end, and of the GPU one.
    last: [Option<Totals>; 2],
    /// The back end that did most of the work, and for how many frames it has.
    streak: (usize, u32),
}

/// Milliseconds, smoothed.
#[derive(Clone, Copy)]
struct Totals {
    cpu: f32,
    gpu: Option<f32>,
    frame: f32,
}

pub(super) fn millis(time: Duration) -> f32 {
    time.as_secs_f32() * 1e3
}

pub(super) fn sample(mut figures: ResMut<Figures>, stats: Res<ThrongStats>, time: Res<Time<Real>>) {
    /// Timings arrive this many frames late, and would be put down to the wrong back end.
    const SETTLING_FRAMES: u32 = 3;
    if figures.frames.len() == GRAPH_FRAMES {
        figures.frames.pop_front();
    }
    figures.frames.push_back(millis(time.delta()));
    let (on_cpu, on_gpu) = (
        stats.characters(AnimationBackend::Cpu),
        stats.characters(AnimationBackend::Gpu),
    );
    let backend = usize::from(on_gpu > on_cpu);
    figures.streak = (
        backend,
        if backend == figures.streak.0 && on_cpu + on_gpu > 0 {
            figures.streak.1.saturating_add(1)
        } else {
            0
        },
    );
    if figures.streak.1 < SETTLING_FRAMES {
        return;
    }
    let gpu = [Stage::Upload, Stage::Evaluate, Stage::Readback]
        .into_iter()
        .filter_map(|stage| stats.gpu_time(stage));
    let now = Totals {
        cpu: Stage::ALL
            .iter()
            .filter_map(|&stage| stats.cpu_time(stage))
            .map(millis)
            .sum(),
        gpu: gpu.map(millis).reduce(|sum, time| sum + time),
        frame: millis(time.delta()),
    };
    let before = figures.last[backend]
        .filter(|_| figures.streak.1 > SETTLING_FRAMES)
        .unwrap_or(now);
    let smooth = |before: f32, now: f32| before.lerp(now, 0.1);
    let gpu = now.gpu.map(|now| smooth(before.gpu.unwrap_or(now), now));
    figures.last[backend] = Some(Totals {
        cpu: smooth(before.cpu, now.cpu),
        gpu,
        frame: smooth(before.frame, now.frame),
    });
}

/// A dash for a time that was not measured.
pub(super) fn cell(millis: Option<f32>) -> String {
    millis.map_or_else(|| format!("{:>9}", "-"), |millis| format!("{millis:>9.3}"))
}

fn size(bytes: u64) -> String {
    if bytes < 1_000_000 {
        format!("{:.1} kB", bytes as f64 / 1e3)
    } else {
        format!("{:.1} MB", bytes as f64 / 1e6)
    }
}

impl Figures {
    pub(super) fn comparison(&self) -> String {
        let rows: [(_, fn(Totals) -> Option<f32>); 3] = [
            ("on the CPU", |totals| Some(totals.cpu)),
            ("on the GPU", |totals| totals.gpu),
            ("whole frame", |totals| Some(totals.frame)),
        ];
        rows.into_iter().fold(
            format!("{:<24}{:>9}{:>9}", "last ms of back end", "CPU", "GPU"),
            |text, (name, pick)| {
                let [cpu, gpu] = self.last.map(|totals| cell(totals.and_then(pick)));
                format!("{text}\n{name:<24}{cpu}{gpu}")
            },
        )
    }
}

pub(super) fn counters(stats: &ThrongStats, verify: Option<&Verify>) -> String {
    let mut text = format!(
        "posed {} on GPU, {} on CPU, {} carried\n{} joints, {} of GPU memory\n{} uploaded, {} read back",
        stats.characters(AnimationBackend::Gpu),
        stats.characters(AnimationBackend::Cpu),
        stats.characters_carried(),
        stats.joints(),
        size(stats.gpu_memory().map(|(_, bytes)| bytes).sum()),
        size(stats.bytes_uploaded()),
        size(stats.bytes_read_back()),
    );
    for model in stats.models() {
        _ = write!(
            text,
            "\n{:<33.33}{}",
            model.file().escape_debug().to_string(),
            cell(model.gpu_time(Stage::Evaluate).map(millis))
        );
    }
    if let Some(verify) = verify {
        _ = write!(
            text,
            "\nverified {}, failed {}, worst {:.0e}",
            verify.checked(),
            verify.failed(),
            verify.worst().map_or(0.0, |worst| worst.error)
        );
    }
    text
}

/// Bevy's passes that skin and draw, dearest first.
pub(super) fn passes(store: &DiagnosticsStore) -> String {
    const SHOWN: usize = 4;
    let latest = |path: &str| {
        store
            .iter()
            .find(|diagnostic| diagnostic.path().as_str() == path)
            .and_then(|found| Some(found.smoothed()? as f32))
    };
    let names = store.iter().filter_map(|diagnostic| {
        diagnostic
            .path()
            .as_str()
            .strip_prefix("render/")?
            .strip_suffix("/elapsed_cpu")
    });
    let skinning = names.filter(|name| {
        ["pass_3d", "prepass", "shadow", "cascade"]
            .iter()
            .any(|kind| name.contains(kind))
    });
    let mut rows: Vec<_> = skinning
        .map(|name| {
            (
                name,
                ["cpu", "gpu"].map(|side| latest(&format!("render/{name}/elapsed_{side}"))),
            )
        })
        .collect();
    rows.sort_by(|a, b| {
        b.1[1]
            .or(b.1[0])
            .unwrap_or(0.0)
            .total_cmp(&a.1[1].or(a.1[0]).unwrap_or(0.0))
    });
    let header = format!("{:<24}{:>9}{:>9}", "Bevy's passes, ms", "CPU", "GPU");
    rows.into_iter()
        .take(SHOWN)
        .fold(header, |text, (name, [cpu, gpu])| {
            format!("{text}\n{name:<24.24}{}{}", cell(cpu), cell(gpu))
        })
}
