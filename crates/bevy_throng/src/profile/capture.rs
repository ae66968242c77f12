//! Has an attached GPU debugger capture whole frames.

mod debugger;
#[cfg(windows)]
mod pix;
#[cfg(any(windows, target_os = "linux", target_os = "android"))]
mod renderdoc;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use bevy::prelude::*;
use bevy::render::renderer::RenderDevice;
use bevy::render::settings::{RenderCreation, WgpuSettings};
use bevy::render::{Render, RenderApp, RenderPlugin, RenderSystems};
use wgpu::InstanceFlags;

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
    settings.instance_flags.insert(InstanceFlags::DEBUG);
    settings
        .instance_flags
        .remove(InstanceFlags::DISCARD_HAL_LABELS);
    RenderPlugin {
        render_creation: settings.into(),
        ..default()
    }
}

/// Frames that were asked for and not yet begun.
#[derive(Resource, Clone, Default)]
struct Requested(Arc<AtomicU32>);

/// Frames left in the capture that is running.
#[derive(Resource, Default)]
struct Running(u32);

pub(super) fn plugin(app: &mut App) {
    let has_markers = app
        .get_added_plugins::<RenderPlugin>()
        .first()
        .is_none_or(|plugin| match &plugin.render_creation {
            RenderCreation::Automatic(settings) => {
                settings.instance_flags.contains(InstanceFlags::DEBUG)
            }
            RenderCreation::Manual(_) => true,
        });
    let requested = Requested::default();
    if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
        render_app
            .insert_resource(requested.clone())
            .init_resource::<Running>();
        render_app.add_systems(
            Render,
            (
                begin.before(RenderSystems::ExtractCommands),
                end.after(RenderSystems::PostCleanup),
            ),
        );
    }
    app.add_observer(move |request: On<CaptureFrames>| {
        if debugger::attached().is_none() {
            return warn!("No GPU debugger is attached, so nothing is captured. {}", debugger::HOW_TO_ATTACH);
        }
        if !has_markers {
            warn!("This capture will have no labels or markers. Run with WGPU_DEBUG=1, or use `DefaultPlugins.set(enable_gpu_markers())`.");
        }
        requested.0.store(request.frames, Ordering::Relaxed);
    });
}

fn begin(requested: Res<Requested>, mut running: ResMut<Running>, device: Res<RenderDevice>) {
    if running.0 == 0 {
        running.0 = requested.0.swap(0, Ordering::Relaxed);
        if running.0 > 0 {
            debugger::attached().inspect(|debugger| debugger.begin(device.wgpu_device()));
        }
    }
}

fn end(mut running: ResMut<Running>, device: Res<RenderDevice>) {
    let Some(left) = running.0.checked_sub(1) else {
        return;
    };
    running.0 = left;
    if left == 0 {
        // A capture must hold work that has finished. An error here means that the device is lost.
        _ = device.poll(wgpu::PollType::wait_indefinitely());
        debugger::attached().inspect(|debugger| debugger.end(device.wgpu_device()));
        info!("The GPU capture has ended.");
    }
}
