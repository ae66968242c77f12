//! The raw measurements of a frame: how long each [`Stage`](throng_gpu::Stage) took, and how much
//! work it did.
//!
//! Every other folder records its measurements here. `diagnostics` turns them into statistics and
//! traces.

mod report;
mod timeline;

use bevy::prelude::*;
use bevy::render::RenderApp;

pub(crate) use report::{GpuTraffic, PoseCounts, RenderReports, Report};
pub(crate) use timeline::{CpuSpan, Timeline};

/// What is measured for [`ThrongStats`](crate::ThrongStats). `tracing` spans and GPU debug groups
/// are always there.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[type_path = "bevy_throng"]
pub struct ProfileSettings {
    /// Whether stages are timed and counted. On by default.
    pub enabled: bool,
    /// Runs each stage of each model as a dispatch of its own, to show which is expensive. The
    /// poses are the same, and the kernel is several times slower.
    pub breakdown: bool,
    /// A key that records a trace of 60 frames to `throng-trace.json`.
    pub trace_key: Option<KeyCode>,
    /// A key that has an attached GPU debugger capture one frame.
    pub capture_key: Option<KeyCode>,
}

impl Default for ProfileSettings {
    fn default() -> Self {
        Self {
            enabled: true,
            breakdown: false,
            trace_key: None,
            capture_key: None,
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<ProfileSettings>()
        .init_resource::<ProfileSettings>()
        .init_resource::<Timeline>()
        .init_resource::<PoseCounts>()
        .init_resource::<RenderReports>()
        // Measurements carry the frame's number, even in an app without `FrameCountPlugin`.
        .init_resource::<bevy::diagnostic::FrameCount>();
    if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
        render_app.init_resource::<Timeline>();
    }
}
