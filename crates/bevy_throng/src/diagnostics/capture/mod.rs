//! Has an attached GPU debugger capture whole frames.
//!
//! A game asks in the main world, and the render world begins and ends the capture around its
//! `Render` schedule. `attached` finds the debugger, and each debugger has a file of its own.

mod attached;
mod debugger;
mod markers;
#[cfg(windows)]
mod pix;
#[cfg(any(windows, target_os = "linux", target_os = "android"))]
mod renderdoc;
mod xcode;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use bevy::prelude::*;
use bevy::render::renderer::{RenderAdapterInfo, RenderDevice};
use bevy::render::{Render, RenderApp, RenderSystems};
use wgpu::InstanceFlags;

pub use markers::enable_gpu_markers;

use attached::{HOW_TO_ATTACH, attached_debugger};
use debugger::CaptureError;
use markers::Flaw;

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

/// The main world's half.
#[derive(Resource)]
struct CaptureRequests {
    /// The length of the capture that has been asked for and has not begun, or zero. It is shared
    /// with [`CaptureState`].
    requested_frames: Arc<AtomicU32>,
    instance_flags: Option<InstanceFlags>,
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
        instance_flags: markers::instance_flags(app),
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

fn request_capture(
    request: On<CaptureFrames>,
    requests: Res<CaptureRequests>,
    adapter: Option<Res<RenderAdapterInfo>>,
) {
    if attached_debugger().is_none() {
        warn!("No GPU debugger is attached, so nothing is captured. {HOW_TO_ATTACH}");
        return;
    }
    if let (Some(adapter), Some(flags)) = (adapter, requests.instance_flags)
        && let Some(flaw) = Flaw::of(adapter.backend, flags)
    {
        warn!("{flaw}");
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
    let frames = state.requested_frames.swap(0, Ordering::Relaxed);
    if frames == 0 {
        return;
    }
    let debugger = attached_debugger().ok_or(CaptureError::Detached);
    match debugger.and_then(|debugger| debugger.begin(device.wgpu_device())) {
        Ok(()) => state.frames_left = frames,
        Err(cause) => error!("The GPU capture did not start, because {cause}."),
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
    let debugger = attached_debugger().ok_or(CaptureError::Detached);
    match debugger.and_then(|debugger| debugger.end(device.wgpu_device())) {
        Ok(Some(file)) => info!("The GPU capture is in {}.", file.display()),
        Ok(None) => info!("The GPU capture has been handed to the debugger."),
        Err(cause) => error!("The GPU capture has failed, because {cause}."),
    }
}
