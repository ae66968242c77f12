//! Shows how to play clips from another file, so that many models can share one set of them.
//!
//! `more_clips.glb` has a skeleton and clips, but no mesh. Its bones are matched to the squire's by
//! name.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "Cheer and Bow come from more_clips.glb.",
            distance: 5.5,
        })
        .add_systems(Startup, spawn)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let more_clips = assets.load("more_clips.glb");
    // "Idle" is the squire's own clip, which it can still play.
    for (clip, x) in [("Cheer", -1.4), ("Idle", 0.0), ("Bow", 1.4)] {
        commands.spawn((
            Character(assets.load("squire.glb")),
            // The squire keeps its own proportions, whatever those of the other skeleton are.
            Animator::playing(clip).with_clips(more_clips.clone(), BoneLengths::Keep),
            Transform::from_xyz(x, 0.0, 0.0),
        ));
    }
}
