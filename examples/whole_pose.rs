//! Shows how to read a whole pose, write it somewhere else in the world, and fade back to the clips.
//!
//! The squire on the left runs. The one on the right stands, until he takes on the runner's pose and is
//! carried through the air with it.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

/// In each round he flies for this long, and then stands for as long again.
const FLIGHT_SECONDS: f32 = 2.0;

#[derive(Component)]
struct Flier;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "One squire's whole pose, written to another in world space and then released.",
            distance: 5.0,
        })
        .add_systems(Startup, spawn)
        .add_systems(Update, fly)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let squire = Character(assets.load("squire.glb"));
    commands.spawn((
        squire.clone(),
        Animator::playing("Run"),
        Transform::from_xyz(-1.2, 0.0, 0.0),
    ));
    commands.spawn((
        squire,
        Animator::playing("Idle"),
        Transform::from_xyz(1.0, 0.0, 0.0),
        Flier,
    ));
}

fn fly(
    runner: Single<(&Animator, &GlobalTransform), Without<Flier>>,
    mut flier: Single<&mut Animator, With<Flier>>,
    time: Res<Time>,
) {
    let seconds = time.elapsed_secs() % (2.0 * FLIGHT_SECONDS);
    if seconds > FLIGHT_SECONDS {
        flier.release_pose(0.8);
        return;
    }

    // An error until the model has loaded.
    let (runner, runner_place) = *runner;
    let Ok(pose) = runner.pose(runner_place) else {
        return;
    };
    let lying_in_air = Transform::from_xyz(0.1, 1.0 + 0.2 * seconds, 0.0)
        .with_rotation(Quat::from_rotation_y(FRAC_PI_2) * Quat::from_rotation_x(1.3));
    let bones = pose
        .iter_model()
        .map(|(bone, place)| (bone, lying_in_air * place));
    let weight = (2.0 * seconds).min(1.0);
    flier.write_pose(bones, weight);
}
