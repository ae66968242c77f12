//! `--screenshot`: draws off screen until everything has loaded, saves one picture, and quits.

use std::error::Error;
use std::path::Path;

use bevy::app::{PluginGroupBuilder, ScheduleRunnerPlugin};
use bevy::asset::UntypedAssetId;
use bevy::camera::RenderTarget;
use bevy::math::bounding::{Aabb3d, BoundingVolume};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_throng::prelude::*;

use crate::arguments::{Arguments, BAD_INPUT};
use crate::camera::Viewpoint;
use crate::characters::{Ready, SHOWN_SIZE};
use crate::choices::{Choices, Playing};
use crate::files::Files;

const SIDE_PIXELS: u32 = 800;
/// A picture needs less room around the character than a window with a panel does.
const TIGHTER_FRAMING: f32 = 0.85;
/// Bevy takes a few frames to prepare meshes, materials and shadow maps.
const WARM_UP_FRAMES: u32 = 5;

pub fn without_window(plugins: PluginGroupBuilder) -> PluginGroupBuilder {
    let no_window = WindowPlugin {
        primary_window: None,
        exit_condition: ExitCondition::DontExit,
        ..default()
    };
    // Otherwise a mesh is left out of the picture while its shader compiles.
    let patient_renderer = RenderPlugin {
        synchronous_pipeline_compilation: true,
        ..default()
    };
    let plugins = plugins.set(no_window).set(patient_renderer);
    let plugins = plugins
        .disable::<WinitPlugin>()
        .disable::<PipelinedRenderingPlugin>();
    plugins.add(ScheduleRunnerPlugin::default())
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, draw_to_image);
    app.add_systems(Last, (quit_on_bad_input, frame_pose, take_picture));
    // The plugin has logged the cause.
    app.add_observer(|_: On<CharacterFailed>, mut exit: MessageWriter<AppExit>| {
        exit.write(AppExit::from_code(BAD_INPUT));
    });
}

fn draw_to_image(
    mut camera: Single<(&mut RenderTarget, &mut Camera)>,
    mut images: ResMut<Assets<Image>>,
) {
    let image = Image::new_target_texture(
        SIDE_PIXELS,
        SIDE_PIXELS,
        TextureFormat::Rgba8UnormSrgb,
        None,
    );
    let (target, camera) = &mut *camera;
    **target = images.add(image).into();
    camera.is_active = false;
}

fn open_assets(files: &Files) -> impl Iterator<Item = UntypedAssetId> {
    let models = files
        .character
        .iter()
        .chain(&files.clips)
        .map(|file| file.handle.id().untyped());
    models.chain(files.machine.iter().map(|file| file.handle.id().untyped()))
}

/// The cause has been logged.
fn quit_on_bad_input(
    files: Res<Files>,
    choices: Res<Choices>,
    server: Res<AssetServer>,
    mut exit: MessageWriter<AppExit>,
) {
    let has_bad_file = open_assets(&files).any(|id| server.load_state(id).is_failed());
    if has_bad_file || choices.playing == Playing::UnknownClip {
        exit.write(AppExit::from_code(BAD_INPUT));
    }
}

/// A clip may have taken the character far from where it stands at rest.
fn frame_pose(
    main: Single<Entity, With<Ready>>,
    hit_tests: HitTests,
    mut viewpoint: Single<&mut Viewpoint>,
) {
    let shapes = hit_tests.shapes(*main);
    let ends: Vec<Vec3> = shapes
        .iter()
        .flat_map(|shape| [shape.capsule.start, shape.capsule.end])
        .collect();
    if !ends.is_empty() {
        let bounds = Aabb3d::from_point_cloud(Isometry3d::IDENTITY, ends.into_iter());
        let width = 2.0 * bounds.half_size().max_element();
        viewpoint.frame(
            bounds.center().into(),
            TIGHTER_FRAMING * width.max(SHOWN_SIZE),
        );
    }
}

fn take_picture(
    _main: Single<(), With<Ready>>,
    mut camera: Single<(&RenderTarget, &mut Camera)>,
    files: Res<Files>,
    server: Res<AssetServer>,
    mut frames_shown: Local<u32>,
    mut commands: Commands,
) {
    if open_assets(&files).any(|id| server.recursive_dependency_load_state(id).is_loading()) {
        return;
    }
    let (target, camera) = &mut *camera;
    camera.is_active = true;
    *frames_shown += 1;
    if *frames_shown == WARM_UP_FRAMES {
        commands
            .spawn(Screenshot((*target).clone()))
            .observe(save_and_quit);
    }
}

fn save_and_quit(
    captured: On<ScreenshotCaptured>,
    arguments: Res<Arguments>,
    mut exit: MessageWriter<AppExit>,
) {
    let Some(path) = &arguments.screenshot else {
        return;
    };
    if let Err(error) = save(captured.image.clone(), path) {
        error!("{} cannot be written: {error}", path.display());
        exit.write(AppExit::from_code(BAD_INPUT));
    } else {
        exit.write(AppExit::Success);
    }
}

fn save(image: Image, path: &Path) -> Result<(), Box<dyn Error>> {
    Ok(image.try_into_dynamic()?.to_rgb8().save(path)?)
}
