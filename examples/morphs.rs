//! Shows morph targets (blend shapes): some that a clip animates, and one that the game sets.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "The clip squashes each slime. The game sets the morph target \"Peak\".",
            distance: 6.0,
        })
        .add_systems(Startup, spawn)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    for (x, peak_weight) in [(-1.6, 0.0), (0.0, 0.5), (1.6, 1.0)] {
        // The phase only keeps the slimes from hopping in step.
        let mut animator = Animator::playing("Hop").with_phase(peak_weight * 0.6);
        animator.set_morph("Peak", peak_weight);
        commands.spawn((
            Character(assets.load("slime.glb")),
            animator,
            Transform::from_xyz(x, 0.0, 0.0),
        ));
    }
}
