//! Shows a million soldiers on the march, as the members of one `Crowd`.
//!
//! `cargo xtask demo million` runs it, and `--help` lists its options. [`armies`] fills the crowd,
//! and [`fly`] moves the camera. Once the crowd is filled, the CPU has nothing to do for it.

mod armies;
mod fly;

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use bevy_throng::ThrongOverlayPlugin;
use bevy_throng::prelude::*;
use clap::Parser;
use throng_stage::{Offscreen, Scenery};

/// A field of marching armies.
#[derive(Parser, Resource, Clone)]
struct Arguments {
    /// How many soldiers
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    count: usize,
    /// A .glb or .gltf file [default: the project's own character]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The clip that they march to
    #[arg(long, value_name = "NAME", default_value = "Walk")]
    clip: String,
    /// Opens no window, and saves one picture
    #[arg(long, value_name = "PNG")]
    screenshot: Option<PathBuf>,
}

/// The overlay takes this many frames to fill with figures.
const FRAMES_BEFORE_SCREENSHOT: u32 = 40;

fn main() -> Result {
    let arguments = Arguments::parse();
    let default_model = Path::new(throng_stage::SQUIRE);
    let model_file = arguments.model.as_deref().unwrap_or(default_model);
    let (asset_plugin, model_path) = throng_stage::assets_beside(model_file);

    let mut app = App::new();
    if arguments.screenshot.is_some() {
        app.add_plugins(Offscreen::plugins(default()).set(asset_plugin));
        Offscreen::new(app.world_mut(), 1920, 1080);
    } else {
        app.add_plugins(DefaultPlugins.set(asset_plugin));
    }
    app.add_plugins((ThrongPlugin::default(), ThrongOverlayPlugin::default()));
    // The examples' ground, light, camera and caption. A game does not need this.
    app.add_plugins(Scenery {
        caption: "W, A, S, D: fly   Q, E: down, up   Shift: faster   Drag: look",
        distance: 30.0,
    });
    app.insert_resource(arguments.clone());
    app.add_plugins(fly::plugin);

    let model = app.world().load_asset(model_path);
    app.world_mut()
        .spawn(Crowd::new(model))
        .observe(armies::fill_crowd)
        .observe(quit_on_failure);

    match &arguments.screenshot {
        Some(path) => save_screenshot(app, path),
        None if app.run().is_success() => Ok(()),
        None => Err("the demo failed".into()),
    }
}

/// The plugin has logged the cause.
fn quit_on_failure(_: On<CharacterFailed>) {
    std::process::exit(2);
}

fn save_screenshot(mut app: App, path: &Path) -> Result {
    throng_stage::start(&mut app);
    let mut shown_frames = 0;
    throng_stage::run_until(&mut app, "the armies", |world| {
        let mut cameras = world.query_filtered::<(), With<fly::Flying>>();
        shown_frames += cameras.iter(world).count() as u32;
        shown_frames == FRAMES_BEFORE_SCREENSHOT
    });
    let offscreen = app.world().resource::<Offscreen>().clone();
    offscreen.picture(&mut app).save(path)?;
    println!("Wrote {}", path.display());
    Ok(())
}
