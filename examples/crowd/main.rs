//! A crowd of any glTF character, with keys to change the back end and the count.

mod crowd;
mod headless;

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{ProfileSettings, ThrongOverlayPlugin, Verify};
use clap::Parser;
use throng_stage::{Offscreen, Scenery};

/// A crowd of animated characters.
#[derive(Parser, Resource, Clone)]
struct Arguments {
    /// A .glb or .gltf file [default: the project's own character]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The clip that everyone plays [default: a mix]
    #[arg(long, value_name = "NAME")]
    clip: Option<String>,
    /// How many characters
    #[arg(long, value_name = "N", default_value_t = 500)]
    count: usize,
    /// Where poses are evaluated
    #[arg(long, value_enum, default_value_t = Backend::Gpu)]
    backend: Backend,
    /// Draws off screen, as happens anyway with no display
    #[arg(long)]
    headless: bool,
    /// Quits after this many frames of the crowd [default: 5 when headless]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    frames: Option<u32>,
    /// Saves the last frame [default: crowd.png when headless]
    #[arg(long, value_name = "PNG")]
    screenshot: Option<PathBuf>,
    /// Records the frames, or the first 60, as a trace for Perfetto
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Has an attached GPU debugger capture one frame
    #[arg(long)]
    capture: bool,
    /// Times each stage of the kernel on its own
    #[arg(long)]
    breakdown: bool,
    /// Checks the GPU against the CPU while running
    #[arg(long)]
    verify: bool,
    /// Draws full meshes, and poses everyone on every frame
    #[arg(long)]
    full_detail: bool,
    /// Leaves out the overlay and the caption
    #[arg(long)]
    no_overlay: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Backend {
    Cpu,
    Gpu,
}

const HELP: &str = "Space: CPU or GPU   Up, Down: count   B: breakdown   L: detail levels   T: trace   C: capture   Drag, wheel: camera";

fn main() -> AppExit {
    let mut arguments = Arguments::parse();
    let has_display = !cfg!(target_os = "linux")
        || std::env::var_os("DISPLAY").is_some_and(|display| !display.is_empty());
    arguments.headless |= !has_display;
    if arguments.headless {
        arguments.screenshot.get_or_insert("crowd.png".into());
    }
    if arguments.screenshot.is_some() {
        arguments.frames.get_or_insert(5);
    }
    let (assets, model) = throng_stage::assets_beside(
        arguments
            .model
            .as_deref()
            .unwrap_or(throng_stage::SQUIRE.as_ref()),
    );
    let backend = match arguments.backend {
        Backend::Cpu => AnimationBackend::Cpu,
        Backend::Gpu => AnimationBackend::Gpu,
    };

    let mut app = App::new();
    if arguments.headless {
        app.add_plugins((
            Offscreen::plugins(default()).set(assets),
            bevy::app::ScheduleRunnerPlugin::default(),
        ));
        Offscreen::new(app.world_mut(), 1280, 720);
    } else {
        app.add_plugins(DefaultPlugins.set(assets));
    }
    app.add_plugins((
        ThrongPlugin::default().with_backend(backend),
        Scenery {
            caption: HELP,
            distance: 25.0,
        },
    ));
    if arguments.no_overlay {
        app.add_systems(
            PostStartup,
            |mut caption: Single<&mut Visibility, With<throng_stage::Caption>>| {
                **caption = Visibility::Hidden
            },
        );
    } else {
        app.add_plugins(ThrongOverlayPlugin::default());
    }
    let mut profile = app.world_mut().resource_mut::<ProfileSettings>();
    (profile.breakdown, profile.trace_key, profile.capture_key) = (
        arguments.breakdown,
        Some(KeyCode::KeyT),
        Some(KeyCode::KeyC),
    );
    if arguments.verify {
        app.init_resource::<Verify>();
    }
    if arguments.full_detail {
        app.insert_resource(DetailSettings::OFF);
    }
    let crowd = crowd::Crowd::new(app.world().load_asset(model), arguments.count);
    app.insert_resource(crowd)
        .insert_resource(arguments)
        .add_plugins((crowd::plugin, headless::plugin))
        .add_systems(Update, read_keys)
        .run()
}

fn read_keys(
    keys: Res<ButtonInput<KeyCode>>,
    mut crowd: ResMut<crowd::Crowd>,
    mut backend: ResMut<DefaultBackend>,
    mut profile: ResMut<ProfileSettings>,
    mut detail: ResMut<DetailSettings>,
) {
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::Space => backend.0 = backend.0.toggled(),
            KeyCode::ArrowUp => crowd.count = (crowd.count * 2).clamp(1, 256_000),
            KeyCode::ArrowDown => crowd.count = (crowd.count / 2).max(1),
            KeyCode::KeyB => profile.breakdown ^= true,
            KeyCode::KeyL => {
                *detail = if *detail == DetailSettings::OFF {
                    default()
                } else {
                    DetailSettings::OFF
                }
            }
            _ => {}
        }
    }
}
