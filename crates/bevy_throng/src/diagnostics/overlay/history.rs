//! The overlay's figures that span several frames: the recent frame times for its graph, and what
//! each back end cost when it was last in use. All times are in milliseconds.

use std::collections::VecDeque;
use std::time::Duration;

use bevy::prelude::*;
use throng_gpu::Stage;

use crate::diagnostics::stats::ThrongStats;
use crate::pose::AnimationBackend;

/// How many frames the graph shows.
pub(super) const GRAPH_FRAMES: usize = 100;

/// Timings arrive up to this many frames late. So for this long after a switch, they may still be
/// those of the other back end.
const SETTLING_FRAMES: u32 = 10;

/// How far a smoothed time moves towards each new measurement, in 0..=1.
const SMOOTHING: f32 = 0.1;

/// The stages that make up the GPU's time. `Evaluate` includes the five stages inside it.
const GPU_STAGES: [Stage; 8] = [
    Stage::Upload,
    Stage::Rows,
    Stage::Members,
    Stage::Cull,
    Stage::Evaluate,
    Stage::Meshes,
    Stage::Points,
    Stage::Readback,
];

pub(super) fn milliseconds(time: Duration) -> f32 {
    time.as_secs_f32() * 1e3
}

/// The lengths of the last [`GRAPH_FRAMES`] frames, oldest first.
#[derive(Resource, Default)]
pub(super) struct FrameTimes(pub(super) VecDeque<f32>);

pub(super) fn record_frame_time(mut frame_times: ResMut<FrameTimes>, time: Res<Time<Real>>) {
    if frame_times.0.len() == GRAPH_FRAMES {
        frame_times.0.pop_front();
    }
    frame_times.0.push_back(milliseconds(time.delta()));
}

/// The smoothed cost of each back end, from when it last posed most of the characters. `None` for
/// one that never has.
#[derive(Resource)]
pub(super) struct BackendCosts {
    pub(super) cpu_backend: Option<FrameCost>,
    pub(super) gpu_backend: Option<FrameCost>,
    /// The back end that posed most of the characters in the last frame.
    busiest: AnimationBackend,
    /// The frames since `busiest` changed, or since one in which nobody was posed.
    steady_frames: u32,
}

impl Default for BackendCosts {
    fn default() -> Self {
        Self {
            cpu_backend: None,
            gpu_backend: None,
            busiest: AnimationBackend::Cpu,
            steady_frames: 0,
        }
    }
}

impl BackendCosts {
    fn update_busiest(&mut self, stats: &ThrongStats) {
        let on_cpu = stats.characters(AnimationBackend::Cpu);
        let on_gpu = stats.characters(AnimationBackend::Gpu);
        let busiest = if on_gpu > on_cpu {
            AnimationBackend::Gpu
        } else {
            AnimationBackend::Cpu
        };
        let is_steady = busiest == self.busiest && on_cpu + on_gpu > 0;
        self.busiest = busiest;
        self.steady_frames = if is_steady {
            self.steady_frames.saturating_add(1)
        } else {
            0
        };
    }

    /// Adds a measurement to the cost of the busiest back end.
    fn add(&mut self, measured: FrameCost) {
        let cost = match self.busiest {
            AnimationBackend::Cpu => &mut self.cpu_backend,
            AnimationBackend::Gpu => &mut self.gpu_backend,
        };
        // The first measurement after a switch replaces the old cost, which may be of another
        // scene.
        let is_first = self.steady_frames == SETTLING_FRAMES;
        *cost = match *cost {
            Some(previous) if !is_first => Some(previous.smoothed_towards(measured)),
            _ => Some(measured),
        };
    }
}

pub(super) fn record_backend_cost(
    mut costs: ResMut<BackendCosts>,
    stats: Res<ThrongStats>,
    time: Res<Time<Real>>,
) {
    costs.update_busiest(&stats);
    if costs.steady_frames >= SETTLING_FRAMES {
        costs.add(FrameCost::measure(&stats, time.delta()));
    }
}

/// What animation costs in one frame.
#[derive(Clone, Copy)]
pub(super) struct FrameCost {
    pub(super) on_cpu: f32,
    /// `None` if the device has no timestamps.
    pub(super) on_gpu: Option<f32>,
    /// The length of the frame, with everything else that the game does.
    pub(super) whole_frame: f32,
}

impl FrameCost {
    fn measure(stats: &ThrongStats, frame_time: Duration) -> Self {
        let cpu_times = Stage::ALL.iter().filter_map(|&stage| stats.cpu_time(stage));
        let gpu_times = GPU_STAGES.iter().filter_map(|&stage| stats.gpu_time(stage));
        Self {
            on_cpu: cpu_times.map(milliseconds).sum(),
            on_gpu: gpu_times.map(milliseconds).reduce(|sum, time| sum + time),
            whole_frame: milliseconds(frame_time),
        }
    }

    fn smoothed_towards(self, measured: Self) -> Self {
        let on_gpu = match (self.on_gpu, measured.on_gpu) {
            (Some(previous), Some(latest)) => Some(previous.lerp(latest, SMOOTHING)),
            (_, latest) => latest,
        };
        Self {
            on_cpu: self.on_cpu.lerp(measured.on_cpu, SMOOTHING),
            on_gpu,
            whole_frame: self.whole_frame.lerp(measured.whole_frame, SMOOTHING),
        }
    }
}
