//! Morph targets that a clip animates, and one that is set by hand.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

fn main() {
    let scenery = Scenery {
        caption: "The clip squashes each slime. Its peak is set by hand.",
        distance: 6.0,
    };
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default(), scenery))
        .add_systems(Startup, spawn)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    for (x, share) in [(-1.6, 0.0), (0.0, 0.5), (1.6, 1.0)] {
        let mut animator = Animator::playing("Hop").with_phase(share * 0.6);
        animator.set_morph("Peak", share);
        commands.spawn((
            Character(assets.load("slime.glb")),
            animator,
            Transform::from_xyz(x, 0.0, 0.0),
        ));
    }
}
