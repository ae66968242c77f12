//! What animation costs: statistics, traces and GPU captures.

mod capture;
#[cfg(feature = "overlay")]
mod overlay;
mod stats;
mod timeline;
mod trace;

use bevy::prelude::*;

pub use capture::{CaptureFrames, enable_gpu_markers};
#[cfg(feature = "overlay")]
pub use overlay::{ThrongOverlay, ThrongOverlayPlugin};
pub use stats::{ModelCost, ThrongStats};
pub(crate) use timeline::{Counts, Report, Timeline, Traffic};
pub use trace::{RecordTrace, TraceFinished};

/// What is measured for [`ThrongStats`]. `tracing` spans and GPU debug groups are always there.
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
    app.init_resource::<ProfileSettings>()
        .register_type::<ProfileSettings>()
        .init_resource::<Timeline>()
        .add_plugins((stats::plugin, trace::plugin, capture::plugin))
        .add_systems(
            Last,
            (read_keys, stats::gather, trace::finish)
                .chain()
                .before(bevy::diagnostic::update_frame_count),
        );
}

fn read_keys(
    settings: Res<ProfileSettings>,
    keys: Option<Res<ButtonInput<KeyCode>>>,
    mut commands: Commands,
) {
    let is_pressed = |key: Option<KeyCode>| {
        key.zip(keys.as_ref())
            .is_some_and(|(key, keys)| keys.just_pressed(key))
    };
    if is_pressed(settings.trace_key) {
        commands.trigger(RecordTrace::new("throng-trace.json", 60));
    }
    if is_pressed(settings.capture_key) {
        commands.trigger(CaptureFrames::new(1));
    }
}
