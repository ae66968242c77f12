//! Has an attached GPU debugger capture whole frames.
//!
//! A game asks in the main world, and the render world begins and ends the capture around its
//! `Render` schedule. `attached` finds the debugger, and each debugger has a file of its own.
//!
//! Markers are the labels and debug groups that give GPU work its names in a capture.

mod attached;
mod debugger;
#[cfg(windows)]
mod pix;
#[cfg(any(windows, target_os = "linux", target_os = "android"))]
mod renderdoc;
mod xcode;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use bevy::prelude::*;
use bevy::render::renderer::RenderDevice;
use bevy::render::settings::{RenderCreation, WgpuSettings};
use bevy::render::{Render, RenderApp, RenderPlugin, RenderSystems};
use wgpu::InstanceFlags;

use attached::{HOW_TO_ATTACH, attached_debugger};

/// Trigger this to have RenderDoc, Xcode or PIX capture the next frames, as one capture.
///
/// The app must have been started from the debugger. PIX needs the `pix` feature. In a release
/// build, see [`enable_gpu_markers`].
#[derive(Event, Clone, Copy, Debug)]
pub struct CaptureFrames {
    frames: u32,
}

impl CaptureFrames {
    /// Captures this many frames.
    pub fn new(frames: u32) -> Self {
        Self { frames }
    }
}

/// A `RenderPlugin` under which GPU debuggers see labels and debug groups. A release build has
/// none otherwise, unless it is run with `WGPU_DEBUG=1`.
///
/// ```no_run
/// # use bevy::prelude::*;
/// App::new().add_plugins(DefaultPlugins.set(bevy_throng::enable_gpu_markers()));
/// ```
pub fn enable_gpu_markers() -> RenderPlugin {
    let mut settings = WgpuSettings::default();
    let flags = &mut settings.instance_flags;
    flags.insert(InstanceFlags::DEBUG);
    flags.remove(InstanceFlags::DISCARD_HAL_LABELS);
    RenderPlugin {
        render_creation: settings.into(),
        ..default()
    }
}

/// The main world's half.
#[derive(Resource)]
struct CaptureRequests {
    /// The length of the capture that has been asked for and has not begun, or zero. It is shared
    /// with [`CaptureState`].
    requested_frames: Arc<AtomicU32>,
    has_markers: bool,
}

/// The render world's half. Only the two systems here use it, so they conflict with no others.
#[derive(Resource)]
struct CaptureState {
    requested_frames: Arc<AtomicU32>,
    /// The frames that the running capture has yet to finish. Zero while none is running.
    frames_left: u32,
}

pub(super) fn plugin(app: &mut App) {
    let requested_frames = Arc::new(AtomicU32::new(0));
    let requests = CaptureRequests {
        requested_frames: Arc::clone(&requested_frames),
        has_markers: has_markers(app),
    };
    app.insert_resource(requests).add_observer(request_capture);

    let Some(render_app) = app.get_sub_app_mut(RenderApp) else {
        return;
    };
    render_app
        .insert_resource(CaptureState {
            requested_frames,
            frames_left: 0,
        })
        .add_systems(
            Render,
            (
                begin_capture.before(RenderSystems::ExtractCommands),
                end_capture.after(RenderSystems::PostCleanup),
            ),
        );
}

/// Whether wgpu passes markers on to a debugger. Where that cannot be told, it is taken to.
fn has_markers(app: &App) -> bool {
    let render_plugins = app.get_added_plugins::<RenderPlugin>();
    let Some(render_plugin) = render_plugins.first() else {
        return true;
    };
    match &render_plugin.render_creation {
        RenderCreation::Automatic(settings) => {
            settings.instance_flags.contains(InstanceFlags::DEBUG)
        }
        RenderCreation::Manual(_) => true,
    }
}

fn request_capture(request: On<CaptureFrames>, requests: Res<CaptureRequests>) {
    if attached_debugger().is_none() {
        warn!("No GPU debugger is attached, so nothing is captured. {HOW_TO_ATTACH}");
        return;
    }
    if !requests.has_markers {
        warn!(
            "This capture will have no labels or markers. Run with WGPU_DEBUG=1, or use \
             `DefaultPlugins.set(enable_gpu_markers())`."
        );
    }
    requests
        .requested_frames
        .store(request.frames, Ordering::Relaxed);
}

/// A capture that is asked for while another is running begins when that one has ended.
fn begin_capture(mut state: ResMut<CaptureState>, device: Res<RenderDevice>) {
    if state.frames_left > 0 {
        return;
    }
    state.frames_left = state.requested_frames.swap(0, Ordering::Relaxed);
    if state.frames_left > 0
        && let Some(debugger) = attached_debugger()
    {
        debugger.begin(device.wgpu_device());
    }
}

/// Counts the frame, and ends the capture if that was its last.
fn end_capture(mut state: ResMut<CaptureState>, device: Res<RenderDevice>) {
    if state.frames_left == 0 {
        return;
    }
    state.frames_left -= 1;
    if state.frames_left > 0 {
        return;
    }

    // A capture must hold only work that has finished, so this waits for the GPU. An error means
    // that the device is lost, and then there is nothing to wait for.
    let _ = device.poll(wgpu::PollType::wait_indefinitely());
    if let Some(debugger) = attached_debugger() {
        debugger.end(device.wgpu_device());
    }
    info!("The GPU capture has ended.");
}
