//! `throng_viewer`: shows a character as `bevy_throng` plays it, for those who make characters.
//!
//! Two resources say what is wanted: `files` has what is open, and `choices` what has been picked.
//! `characters` makes the scene match them, and the `panel` shows and changes them. With
//! `--screenshot` there is no window and no panel, and `screenshot` takes the picture.

mod arguments;
mod camera;
mod characters;
mod choices;
mod files;
mod messages;
mod panel;
mod scenery;
mod screenshot;

use bevy::asset::{AssetMetaCheck, UnapprovedPathMode};
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{ThrongGizmoPlugin, ThrongOverlayPlugin};
use clap::Parser;

use arguments::{Arguments, BAD_INPUT};
use choices::Choices;

fn main() -> AppExit {
    let arguments = Arguments::parse();
    if arguments.screenshot.is_none() && !has_display() {
        eprintln!(
            "error: there is no X11 display to open a window on. `--screenshot PNG` needs none."
        );
        return AppExit::from_code(BAD_INPUT);
    }

    let mut app = App::new();
    let plugins = DefaultPlugins.set(assets_from_anywhere()).set(LogPlugin {
        level: bevy::log::Level::WARN,
        custom_layer: messages::copy_from_log,
        ..default()
    });
    match &arguments.screenshot {
        Some(_) => app.add_plugins(screenshot::without_window(plugins)),
        None => app.add_plugins(plugins.set(window())),
    };
    app.add_plugins((ThrongPlugin::default(), ThrongGizmoPlugin::default()));
    app.insert_resource(Choices::from(&arguments));
    app.insert_resource(arguments.clone());
    app.add_plugins((
        files::plugin,
        messages::plugin,
        scenery::plugin,
        camera::plugin,
        characters::plugin,
    ));
    match &arguments.screenshot {
        Some(_) => app.add_plugins(screenshot::plugin),
        None => app.add_plugins((ThrongOverlayPlugin::default(), panel::plugin)),
    };
    app.run()
}

fn has_display() -> bool {
    !cfg!(target_os = "linux")
        || std::env::var_os("DISPLAY").is_some_and(|display| !display.is_empty())
}

/// The viewer gives every file by its absolute path.
fn assets_from_anywhere() -> AssetPlugin {
    AssetPlugin {
        file_path: String::new(),
        meta_check: AssetMetaCheck::Never,
        unapproved_path_mode: UnapprovedPathMode::Allow,
        ..default()
    }
}

fn window() -> WindowPlugin {
    let window = Window {
        title: "throng_viewer".into(),
        ..default()
    };
    WindowPlugin {
        primary_window: Some(window),
        ..default()
    }
}
