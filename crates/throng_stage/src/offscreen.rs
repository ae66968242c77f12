//! An app that draws to an image, and is stepped by hand.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bevy::app::{PluginGroupBuilder, PluginsState, TerminalCtrlCHandlerPlugin};
use bevy::camera::RenderTarget;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::renderer::RenderDevice;
use bevy::render::settings::WgpuSettings;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;

/// An image for cameras to draw to.
#[derive(Resource, Clone)]
pub struct Offscreen(Handle<Image>);

impl Offscreen {
    /// `DefaultPlugins` with no window and no pipelining, which never skips a draw to wait for a shader.
    pub fn plugins(settings: WgpuSettings) -> PluginGroupBuilder {
        DefaultPlugins
            .set(WindowPlugin {
                primary_window: None,
                exit_condition: ExitCondition::DontExit,
                ..default()
            })
            .set(RenderPlugin {
                render_creation: settings.into(),
                synchronous_pipeline_compilation: true,
                ..default()
            })
            .disable::<WinitPlugin>()
            .disable::<TerminalCtrlCHandlerPlugin>()
            .disable::<PipelinedRenderingPlugin>()
    }

    /// Makes the image, and inserts it as a resource too.
    pub fn new(world: &mut World, width: u32, height: u32) -> Self {
        let image =
            Image::new_target_texture(width, height, wgpu::TextureFormat::Rgba8UnormSrgb, None);
        let offscreen = Self(world.resource_mut::<Assets<Image>>().add(image));
        world.insert_resource(offscreen.clone());
        offscreen
    }

    /// The component that points a camera at it.
    pub fn target(&self) -> RenderTarget {
        self.0.clone().into()
    }

    /// Asks for the picture of the next frame. The result is filled in a few frames later.
    pub fn request(&self, world: &mut World) -> Arc<Mutex<Option<image::RgbImage>>> {
        let picture = Arc::new(Mutex::new(None));
        let result = picture.clone();
        world.spawn(Screenshot::image(self.0.clone())).observe(
            move |captured: On<ScreenshotCaptured>| {
                *result.lock().unwrap() = Some(
                    captured
                        .image
                        .clone()
                        .try_into_dynamic()
                        .expect("the target is RGBA")
                        .to_rgb8(),
                );
            },
        );
        picture
    }

    /// The picture of the next frame. More frames run while it is read back.
    pub fn picture(&self, app: &mut App) -> image::RgbImage {
        let picture = self.request(app.world_mut());
        run_until(app, "a screenshot", |_| picture.lock().unwrap().is_some());
        picture.lock().unwrap().take().unwrap()
    }
}

/// Finishes an app's plugins, and makes each `update` a sixtieth of a second.
pub fn start(app: &mut App) {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(
        Duration::from_secs(1) / 60,
    ));
    while app.plugins_state() == PluginsState::Adding {
        bevy::tasks::tick_global_task_pools_on_main_thread();
    }
    app.finish();
    app.cleanup();
}

/// Waits for the GPU, if there is one.
pub fn finish_gpu(app: &App) {
    if let Some(device) = app.world().get_resource::<RenderDevice>() {
        // A lost device is reported by the renderer.
        _ = device.poll(wgpu::PollType::wait_indefinitely());
    }
}

/// Runs frames, at least one, until `is_done`.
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
        assert!(
            started.elapsed() < Duration::from_secs(300),
            "gave up waiting for {awaited}"
        );
        std::thread::yield_now();
    }
}
