//! Shows a crowd of any glTF character, with the plugin's overlay and profiling tools.
//!
//! This is the demo that `cargo xtask demo` runs, and `--help` lists its options. For code to copy,
//! start with the `minimal` example.
//!
//! [`crowd`] spawns the characters, [`controls`] reads the keys, and [`recording`] saves
//! screenshots and traces, and ends a run that has a set length.

mod arguments;
mod controls;
mod crowd;
mod recording;

use std::path::Path;

use bevy::app::ScheduleRunnerPlugin;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{ProfileSettings, ThrongOverlayPlugin, Verify};
use throng_stage::{Caption, Offscreen, Scenery};

use arguments::Arguments;
use crowd::Population;

fn main() -> AppExit {
    let arguments = Arguments::from_command_line();
    let default_model = Path::new(throng_stage::SQUIRE);
    let model_file = arguments.model.as_deref().unwrap_or(default_model);
    let (asset_plugin, model_path) = throng_stage::assets_beside(model_file);

    let mut app = App::new();
    if arguments.headless {
        app.add_plugins(Offscreen::plugins(default()).set(asset_plugin));
        app.add_plugins(ScheduleRunnerPlugin::default());
        Offscreen::new(app.world_mut(), 1280, 720);
    } else {
        app.add_plugins(DefaultPlugins.set(asset_plugin).set(window_plugin()));
    }
    app.add_plugins(ThrongPlugin::default().with_backend(arguments.backend.into()));
    app.add_plugins(Scenery {
        caption: controls::HELP,
        distance: 25.0,
    });
    add_profiling_tools(&mut app, &arguments);
    if arguments.full_detail {
        app.insert_resource(DetailSettings::OFF);
    }

    let model = app.world().load_asset(model_path);
    app.insert_resource(Population::new(model, arguments.count, arguments.instanced));
    app.insert_resource(arguments);
    app.add_plugins((crowd::plugin, recording::plugin, controls::plugin));
    app.run()
}

/// On the web, the window fills the page.
fn window_plugin() -> WindowPlugin {
    let window = Window {
        fit_canvas_to_parent: true,
        ..default()
    };
    WindowPlugin {
        primary_window: Some(window),
        ..default()
    }
}

fn add_profiling_tools(app: &mut App, arguments: &Arguments) {
    if arguments.no_overlay {
        app.add_systems(PostStartup, hide_caption);
    } else {
        app.add_plugins(ThrongOverlayPlugin::default());
    }

    let mut profile = app.world_mut().resource_mut::<ProfileSettings>();
    profile.breakdown = arguments.breakdown;
    profile.trace_key = Some(KeyCode::KeyT);
    profile.capture_key = Some(KeyCode::KeyC);

    if arguments.verify {
        app.init_resource::<Verify>();
    }
}

fn hide_caption(mut caption: Single<&mut Visibility, With<Caption>>) {
    **caption = Visibility::Hidden;
}
