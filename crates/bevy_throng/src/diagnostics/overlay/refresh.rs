//! Writes the latest figures into the overlay's nodes, a few times a second. All times are in
//! milliseconds.

use std::time::Duration;

use bevy::diagnostic::DiagnosticsStore;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use throng_gpu::Stage;

use super::history::{BackendCosts, FrameTimes, milliseconds};
use super::panel::{PanelShape, PanelText};
use super::tables::{self, Times};
use crate::diagnostics::stats::ThrongStats;
use crate::diagnostics::verify::Verify;
use crate::pose::{AnimationBackend, DefaultBackend, GpuStatus};

/// Numbers that change on every frame cannot be read, and laying text out is not free.
const REFRESH_INTERVAL: Duration = Duration::from_millis(200);

/// The least time that a full bar stands for, so that nothing is divided by zero.
const MIN_FULL_SCALE: f32 = 1e-6;

/// Everything that the panel shows.
#[derive(SystemParam)]
pub(super) struct Figures<'w> {
    stats: Res<'w, ThrongStats>,
    frame_times: Res<'w, FrameTimes>,
    backend_costs: Res<'w, BackendCosts>,
    diagnostics: Res<'w, DiagnosticsStore>,
    default_backend: Res<'w, DefaultBackend>,
    gpu: Res<'w, GpuStatus>,
    verify: Option<Res<'w, Verify>>,
    time: Res<'w, Time<Real>>,
}

pub(super) fn refresh_panel(
    figures: Figures,
    mut texts: Query<(&PanelText, &mut Text)>,
    mut shapes: Query<(&PanelShape, &mut Node)>,
    mut next_refresh: Local<Duration>,
) {
    let now = figures.time.elapsed();
    if now < *next_refresh {
        return;
    }
    *next_refresh = now + REFRESH_INTERVAL;

    for (&content, mut text) in &mut texts {
        text.0 = figures.text(content);
    }

    // The longest bar is as wide as the panel, and the tallest column as high as the graph.
    let longest_stage = figures.longest_stage_time();
    let longest_frame = figures.longest_frame_time();
    for (&shape, mut node) in &mut shapes {
        match shape {
            PanelShape::StageRow(stage) => {
                let times = figures.stage_times(stage);
                let has_run = times.cpu.is_some() || times.gpu.is_some();
                node.display = if has_run {
                    Display::Flex
                } else {
                    Display::None
                };
            }
            PanelShape::CpuBar(stage) => {
                node.width = bar_length(figures.stage_times(stage).cpu, longest_stage);
            }
            PanelShape::GpuBar(stage) => {
                node.width = bar_length(figures.stage_times(stage).gpu, longest_stage);
            }
            PanelShape::GraphColumn(index) => {
                let frame_time = figures.frame_times.0.get(index).copied();
                node.height = bar_length(frame_time, longest_frame);
            }
        }
    }
}

/// A time that was not measured has a bar of no length.
fn bar_length(time: Option<f32>, full_scale: f32) -> Val {
    percent(100.0 * time.unwrap_or(0.0) / full_scale)
}

impl Figures<'_> {
    fn text(&self, content: PanelText) -> String {
        match content {
            PanelText::Stage(stage) => tables::row(stage.name(), self.stage_times(stage)),
            PanelText::FrameTime => {
                let latest = milliseconds(self.time.delta());
                let longest = self.longest_frame_time();
                format!("frame {latest:.1} ms, graph to {longest:.1} ms")
            }
            PanelText::Counters => tables::counters(&self.stats, self.verify.as_deref()),
            PanelText::BevyPasses => tables::bevy_passes(&self.diagnostics),
            PanelText::BackendComparison => tables::backend_comparison(&self.backend_costs),
            PanelText::SwitchButton if !self.gpu.can_pose() => "This GPU cannot pose".to_owned(),
            PanelText::SwitchButton => match self.default_backend.0.toggled() {
                AnimationBackend::Cpu => "Switch to the CPU".to_owned(),
                AnimationBackend::Gpu => "Switch to the GPU".to_owned(),
            },
        }
    }

    fn stage_times(&self, stage: Stage) -> Times {
        Times::of_stage(&self.stats, stage)
    }

    /// The longest time that any stage took, on either the CPU or the GPU.
    fn longest_stage_time(&self) -> f32 {
        let mut longest = MIN_FULL_SCALE;
        for &stage in Stage::ALL {
            let times = self.stage_times(stage);
            longest = longest.max(times.cpu.unwrap_or(0.0));
            longest = longest.max(times.gpu.unwrap_or(0.0));
        }
        longest
    }

    /// The longest of the frames in the graph.
    fn longest_frame_time(&self) -> f32 {
        let frame_times = self.frame_times.0.iter().copied();
        frame_times.fold(MIN_FULL_SCALE, f32::max)
    }
}
