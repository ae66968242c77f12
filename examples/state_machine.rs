//! Shows a state machine from a file, on one character and on a crowd behind it.
//!
//! The game only sets parameters. `assets/soldier.machine.ron` decides what is played.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{ShowState, ThrongOverlayPlugin};
use throng_stage::Scenery;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        .add_plugins(ThrongOverlayPlugin::default())
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "Up and Down change the speed. Space attacks.",
            distance: 6.0,
        })
        .add_systems(Startup, spawn)
        .add_systems(Update, steer)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let squire = assets.load("squire.glb");
    let machines = StateMachines::new(assets.load("soldier.machine.ron"));
    commands.spawn((Character(squire.clone()), machines.clone(), ShowState));

    let mut crowd = Crowd::new(squire);
    crowd.extend((0..400).map(|index| {
        let place = Vec3::new((index % 20 - 10) as f32, 0.0, (-3 - index / 20) as f32);
        Member::at(place * 1.5).with_phase(fastrand::f32())
    }));
    commands.spawn((crowd, machines));
}

fn steer(
    mut captain: Single<&mut Animator>,
    mut crowd: Single<&mut Crowd>,
    mut speed: Local<f32>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
) -> Result {
    let push =
        f32::from(keys.pressed(KeyCode::ArrowUp)) - f32::from(keys.pressed(KeyCode::ArrowDown));
    *speed = (*speed + 2.0 * push * time.delta_secs()).clamp(0.0, 3.0);
    let attacks = keys.just_pressed(KeyCode::Space);

    captain.set_float("speed", *speed);
    if attacks {
        captain.fire("attack");
    }
    for id in crowd.ids().collect::<Vec<MemberId>>() {
        let mut member = crowd.member(id)?;
        member.set_float("speed", *speed);
        if attacks && fastrand::bool() {
            member.fire("attack");
        }
    }
    Ok(())
}
