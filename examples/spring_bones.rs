//! Shows how to let a cape and a plume swing, collide with the body, and blow in the wind.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_throng::Wind;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

/// He runs round the other two, at this many radians a second.
const TURN_RATE: f32 = 1.8;
const TRACK_RADIUS: f32 = 1.8;

#[derive(Component)]
struct Runner;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "Two capes and plumes on spring bones in a gusty wind, and one without them.",
            distance: 5.5,
        })
        .add_systems(Startup, spawn)
        .add_systems(Update, (run_in_circles, blow))
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let back = Capsule::new(Vec3::NEG_Y * 0.1, Vec3::Y * 0.3, 0.17);
    let leg = Capsule::new(Vec3::ZERO, Vec3::NEG_Y * 0.4, 0.12);
    let cape = SpringChain::below("cape_1")
        .with_stiffness(12.0)
        .with_drag(3.0)
        .with_radius(0.03)
        .with_collider("hips", back)
        .with_collider("thigh.l", leg)
        .with_collider("thigh.r", leg);
    let plume = SpringChain::below("plume_1").with_stiffness(400.0);
    let springs = SpringBones::default().with(cape).with(plume);

    // The cape's bones come with its file.
    let squire = (
        Character(assets.load("squire.glb")),
        Outfit::default().with(assets.load("cape.glb")),
    );
    let standing_at =
        |x| Transform::from_xyz(x, 0.0, 0.0).with_rotation(Quat::from_rotation_y(-FRAC_PI_2));
    commands.spawn((squire.clone(), Animator::playing("Idle"), standing_at(-0.7)));
    commands.spawn((
        squire.clone(),
        Animator::playing("Idle"),
        standing_at(0.4),
        springs.clone(),
    ));
    commands.spawn((squire, Animator::playing("Run"), springs, Runner));
}

fn run_in_circles(mut runner: Single<&mut Transform, With<Runner>>, time: Res<Time>) {
    let turn = Quat::from_rotation_y(TURN_RATE * time.elapsed_secs());
    runner.translation = turn * Vec3::NEG_X * TRACK_RADIUS;
    runner.rotation = turn;
}

fn blow(mut wind: ResMut<Wind>, time: Res<Time>) {
    let gust = 2.5 + 1.5 * (2.0 * time.elapsed_secs()).sin();
    wind.0 = Vec3::X * gust;
}
