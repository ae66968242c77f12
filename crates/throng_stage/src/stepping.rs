//! Runs an app one frame at a time, in place of `App::run`.
//!
//! Call [`start`] once, after adding the plugins. Then [`run_until`] runs frames.

use std::time::{Duration, Instant};

use bevy::app::PluginsState;
use bevy::prelude::*;
use bevy::render::renderer::RenderDevice;
use bevy::time::TimeUpdateStrategy;

/// How long [`run_until`] waits. A software driver on a busy machine can need minutes.
const TIMEOUT: Duration = Duration::from_secs(300);

/// Finishes an app's plugins, and makes each `update` a sixtieth of a second of game time.
pub fn start(app: &mut App) {
    let frame_time = Duration::from_secs(1) / 60;
    app.insert_resource(TimeUpdateStrategy::ManualDuration(frame_time));
    while app.plugins_state() == PluginsState::Adding {
        #[cfg(not(target_arch = "wasm32"))]
        bevy::tasks::tick_global_task_pools_on_main_thread();
    }
    app.finish();
    app.cleanup();
}

/// Waits until the GPU, if there is one, has done all that was submitted to it.
pub fn finish_gpu(app: &App) {
    if let Some(device) = app.world().get_resource::<RenderDevice>() {
        // The result is ignored because the renderer reports a lost device itself.
        _ = device.poll(wgpu::PollType::wait_indefinitely());
    }
}

/// Runs frames, at least one, until `is_done`. It waits for the GPU after each.
///
/// `awaited` says what is being waited for, in the panic's message.
///
/// # Panics
///
/// After five minutes, or if the app asks to exit, as it does on any GPU error.
pub fn run_until(app: &mut App, awaited: &str, mut is_done: impl FnMut(&mut World) -> bool) {
    let started = Instant::now();
    loop {
        app.update();
        finish_gpu(app);
        assert!(
            app.should_exit().is_none(),
            "the app quit while waiting for {awaited}"
        );
        if is_done(app.world_mut()) {
            return;
        }
        assert!(started.elapsed() < TIMEOUT, "gave up waiting for {awaited}");
        std::thread::yield_now();
    }
}
