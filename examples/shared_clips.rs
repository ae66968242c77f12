//! Clips from a file that has a skeleton and no mesh.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

fn main() {
    let scenery = Scenery {
        caption: "Cheer and Bow come from more_clips.glb.",
        distance: 5.5,
    };
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default(), scenery))
        .add_systems(Startup, spawn)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    for (clip, x) in [("Cheer", -1.4), ("Idle", 0.0), ("Bow", 1.4)] {
        let animator =
            Animator::playing(clip).with_clips(assets.load("more_clips.glb"), BoneLengths::Keep);
        commands.spawn((
            Character(assets.load("squire.glb")),
            animator,
            Transform::from_xyz(x, 0.0, 0.0),
        ));
    }
}
