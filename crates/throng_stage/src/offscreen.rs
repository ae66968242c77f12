//! Draws to an image in place of a window, and reads that image back.

use std::sync::{Arc, Mutex};

use bevy::app::PluginGroupBuilder;
use bevy::camera::RenderTarget;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::settings::WgpuSettings;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use image::RgbImage;

use crate::stepping::run_until;

/// An image for cameras to draw to.
#[derive(Resource, Clone)]
pub struct Offscreen(Handle<Image>);

impl Offscreen {
    /// `DefaultPlugins` with no window, set up so that each `update` draws its own frame in full.
    ///
    /// Rendering is not pipelined, and a draw waits for its shader to compile in place of being
    /// skipped.
    pub fn plugins(settings: WgpuSettings) -> PluginGroupBuilder {
        let plugins = DefaultPlugins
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
            .disable::<WinitPlugin>();

        // Bevy has neither of these on the web.
        #[cfg(not(target_arch = "wasm32"))]
        let plugins = plugins
            .disable::<bevy::app::TerminalCtrlCHandlerPlugin>()
            .disable::<bevy::render::pipelined_rendering::PipelinedRenderingPlugin>();
        plugins
    }

    /// Makes the image. The result is also inserted as a resource, in place of any earlier one.
    pub fn new(world: &mut World, width: u32, height: u32) -> Self {
        let format = wgpu::TextureFormat::Rgba8UnormSrgb;
        let image = Image::new_target_texture(width, height, format, None);
        let offscreen = Self(world.add_asset(image));
        world.insert_resource(offscreen.clone());
        offscreen
    }

    /// The component that points a camera at the image.
    pub fn target(&self) -> RenderTarget {
        self.0.clone().into()
    }

    /// Asks for the picture of the next frame. The result is filled in a few frames later.
    pub fn request(&self, world: &mut World) -> Arc<Mutex<Option<RgbImage>>> {
        let picture = Arc::new(Mutex::new(None));
        let destination = picture.clone();
        let store = move |captured: On<ScreenshotCaptured>| {
            let image = captured.image.clone();
            let rgba = image.try_into_dynamic().expect("the target is RGBA");
            *destination.lock().unwrap() = Some(rgba.to_rgb8());
        };
        let screenshot = Screenshot::image(self.0.clone());
        world.spawn(screenshot).observe(store);
        picture
    }

    /// The picture of the next frame. More frames run while it is read back.
    pub fn picture(&self, app: &mut App) -> RgbImage {
        let picture = self.request(app.world_mut());
        run_until(app, "a screenshot", |_| picture.lock().unwrap().is_some());
        picture.lock().unwrap().take().unwrap()
    }
}
