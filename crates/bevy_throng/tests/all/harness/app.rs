//! Builds the app of a test, with as much of Bevy as the test needs, and runs its frames.

use std::ops::{Deref, DerefMut};

use bevy::app::{PluginGroupBuilder, Plugins};
use bevy::asset::UnapprovedPathMode;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::diagnostic::FrameCount;
use bevy::light::DirectionalLightShadowMap;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_resource::PipelineCache;
use bevy::render::renderer::RenderDevice;
use bevy::render::settings::WgpuSettings;
use bevy_throng::ThrongStats;
use bevy_throng::prelude::*;
use throng_stage::{BevyPlayersPlugin, Offscreen};

pub const BACKENDS: [AnimationBackend; 2] = [AnimationBackend::Gpu, AnimationBackend::Cpu];

// Pictures and shadow maps are small, because the tests also run on a software driver.
pub(super) const PICTURE_WIDTH: u32 = 192;
pub(super) const PICTURE_HEIGHT: u32 = 144;
const SHADOW_MAP_SIZE: usize = 512;

/// A started app that has `ThrongPlugin`.
pub struct Test {
    app: App,
    /// The camera of a drawing app. It is `Entity::PLACEHOLDER` in the others.
    pub camera: Entity,
}

impl Deref for Test {
    type Target = App;

    fn deref(&self) -> &App {
        &self.app
    }
}

impl DerefMut for Test {
    fn deref_mut(&mut self) -> &mut App {
        &mut self.app
    }
}

impl Test {
    /// An app like a game server's, with nothing but time, assets and the plugin.
    pub fn server() -> Self {
        Self::new((MinimalPlugins, asset_plugin()), |_| {})
    }

    /// All of Bevy but the renderer, so it has transforms, visibility and Bevy scenes.
    pub fn without_renderer() -> Self {
        let no_adapter = WgpuSettings {
            backends: None,
            ..default()
        };
        Self::new((plugins(no_adapter), BevyPlayersPlugin), |_| {})
    }

    /// A renderer, a camera that looks at the origin, a ground, and a sun with shadows.
    ///
    /// Detail levels are off, so that pictures can be compared with those of a Bevy scene. A few
    /// frames have run.
    pub fn drawing() -> Self {
        Self::drawing_with(plugins(default()), |_| {})
    }

    /// [`Self::drawing`] with other plugins. `prepare` is as in [`Self::new`].
    pub fn drawing_with(plugins: PluginGroupBuilder, prepare: impl FnOnce(&mut App)) -> Self {
        Self::drawing_with_plugin(plugins, ThrongPlugin::default(), prepare)
    }

    /// The same with other settings of our own plugin.
    pub fn drawing_with_plugin(
        plugins: PluginGroupBuilder,
        plugin: ThrongPlugin,
        prepare: impl FnOnce(&mut App),
    ) -> Self {
        let mut test = Self::with_plugin((plugins, BevyPlayersPlugin), plugin, prepare);
        let world = test.world_mut();
        world.insert_resource(DetailSettings::OFF);
        world.insert_resource(DirectionalLightShadowMap {
            size: SHADOW_MAP_SIZE,
        });
        throng_stage::spawn_ground(world);
        world.spawn(throng_stage::sun(12.0));
        test.camera = spawn_camera(world);
        test.frames(4);
        test.wait_for_shaders();
        test
    }

    /// Shaders load in the background. On a busy machine, the first frames are drawn without them.
    fn wait_for_shaders(&mut self) {
        const MAX_FRAMES: usize = 2000;
        // Under WebGL2's limits, Bevy queues a pipeline that it never compiles.
        let limits = self.world().resource::<RenderDevice>().limits();
        if limits.max_storage_buffers_per_shader_stage == 0 {
            return;
        }
        for _ in 0..MAX_FRAMES {
            // With pipelined rendering, the render world is on another thread.
            let render_world = self.get_sub_app(RenderApp).map(SubApp::world);
            let pipelines = render_world.and_then(World::get_resource::<PipelineCache>);
            if pipelines.is_none_or(|pipelines| pipelines.waiting_pipelines().count() == 0) {
                return;
            }
            self.frames(2);
        }
        panic!("a shader never loaded");
    }

    /// An app with `plugins` and `ThrongPlugin`. No frame has run.
    ///
    /// `prepare` can change the app after the plugins are added and before they are finished.
    pub fn new<M>(plugins: impl Plugins<M>, prepare: impl FnOnce(&mut App)) -> Self {
        Self::with_plugin(plugins, ThrongPlugin::default(), prepare)
    }

    /// The same with other settings of our own plugin.
    pub fn with_plugin<M>(
        plugins: impl Plugins<M>,
        plugin: ThrongPlugin,
        prepare: impl FnOnce(&mut App),
    ) -> Self {
        super::log::install();
        let mut app = App::new();
        app.add_plugins(plugins);
        app.add_plugins(plugin);
        prepare(&mut app);
        throng_stage::start(&mut app);
        Self {
            app,
            camera: Entity::PLACEHOLDER,
        }
    }

    /// Runs `count` frames, and waits for the GPU after each.
    pub fn frames(&mut self, count: usize) {
        for _ in 0..count {
            self.run_until("a frame", |_| true);
        }
    }

    /// Runs frames, at least one, until `is_done`. If it gives up, the panic names `awaited`.
    pub fn run_until(&mut self, awaited: &str, is_done: impl FnMut(&mut World) -> bool) {
        throng_stage::run_until(self, awaited, is_done);
    }

    /// The `FrameCount` that the systems of the next frame will see.
    pub fn next_frame_number(&self) -> u32 {
        self.world().resource::<FrameCount>().0
    }

    /// Sets the back end of every character that has no `AnimationBackend` of its own.
    pub fn use_backend(&mut self, backend: AnimationBackend) {
        self.insert_resource(DefaultBackend(backend));
    }

    pub fn stats(&self) -> &ThrongStats {
        self.world().resource()
    }

    /// The size of the plugin's buffer or texture that has this label.
    #[track_caller]
    pub fn gpu_bytes(&self, label: &str) -> u64 {
        let mut allocations = self.stats().gpu_memory();
        let Some((_, bytes)) = allocations.find(|(name, _)| *name == label) else {
            panic!("nothing on the GPU is labelled {label}");
        };
        bytes
    }
}

/// Bevy's plugins for an app that draws off screen, on a device with these settings.
pub fn plugins(settings: WgpuSettings) -> PluginGroupBuilder {
    Offscreen::plugins(settings)
        .set(asset_plugin())
        .disable::<LogPlugin>()
}

/// Finds relative paths in the project's `assets/`, and allows absolute paths to anywhere.
pub fn asset_plugin() -> AssetPlugin {
    AssetPlugin {
        file_path: throng_testing::asset("").display().to_string(),
        unapproved_path_mode: UnapprovedPathMode::Allow,
        ..default()
    }
}

/// Spawns a camera that frames a person at the origin, and sees only ground behind them.
fn spawn_camera(world: &mut World) -> Entity {
    let offscreen = Offscreen::new(world, PICTURE_WIDTH, PICTURE_HEIGHT);
    let camera = (
        Camera3d::default(),
        offscreen.target(),
        Transform::from_xyz(1.2, 2.2, 3.2).looking_at(Vec3::Y * 0.75, Vec3::Y),
        Msaa::Off,
        Tonemapping::None,
        DebandDither::Disabled,
    );
    world.spawn(camera).id()
}
