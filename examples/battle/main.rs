//! A small game: two armies fight in front of a crowd, and you help the red one.
//!
//! [`armies`] spawns the soldiers, [`combat`] has them march, strike and fall, [`orders`] is what the
//! player can do, and [`spectators`] look on. [`benchmark`] runs it all without a window.

mod armies;
mod benchmark;
mod combat;
mod orders;
mod spectators;

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_throng::ThrongPickingPlugin;
use bevy_throng::prelude::*;
use clap::Parser;
use throng_stage::Scenery;

use armies::Field;

/// Two armies fight in front of a crowd.
#[derive(Parser)]
struct Arguments {
    /// How many soldiers the two armies have together
    #[arg(long, value_name = "N", default_value_t = 800)]
    soldiers: usize,
    /// Fights for this many seconds off screen, prints the frame times, and saves battle.png
    #[arg(long, value_name = "SECONDS")]
    benchmark: Option<u16>,
}

fn main() -> Result {
    let arguments = Arguments::parse();
    let mut app = App::new();
    if arguments.benchmark.is_some() {
        benchmark::add_offscreen_plugins(&mut app);
    } else {
        app.add_plugins(DefaultPlugins);
    }
    app.add_plugins((
        ThrongPlugin::default(),
        ThrongPickingPlugin::default(),
        PhysicsPlugins::default(),
    ));
    // The examples' ground, light, camera and caption. A game does not need this.
    app.add_plugins(Scenery {
        caption: "",
        distance: 22.0,
    });
    // Nearly everyone moves on every frame, so looking for those who do not is wasted.
    app.insert_resource(StaticTransformOptimizations::Disabled);
    app.insert_resource(Field::for_soldiers(arguments.soldiers));
    app.add_plugins((
        armies::plugin,
        combat::plugin,
        orders::plugin,
        spectators::plugin,
    ));

    if let Some(seconds) = arguments.benchmark {
        return benchmark::run(app, seconds);
    }
    app.run();
    Ok(())
}
