//! Shows blend spaces, which mix clips by a parameter such as the character's velocity.
//!
//! Each clip has a position in the space, and those nearest to the parameter are blended. The
//! squire on the left blends along a line, by speed. The one on the right blends over a plane, by
//! direction too.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::{Caption, Scenery};

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "",
            distance: 5.0,
        })
        .add_systems(Startup, spawn)
        .add_systems(Update, set_velocity)
        .run();
}

/// What a character's blend space is laid out by.
#[derive(Component)]
enum BlendsBy {
    Speed,
    Velocity,
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let by_speed = BlendSpace::line([("Idle", 0.0), ("Walk", 1.0), ("Run", 3.0)]);
    commands.spawn((
        Character(assets.load("squire.glb")),
        Animator::playing(by_speed),
        BlendsBy::Speed,
        Transform::from_xyz(-0.8, 0.0, 0.0),
    ));

    // X is the speed to the character's left, and Y its speed forward.
    let by_velocity = BlendSpace::plane([
        ("Idle", Vec2::new(0.0, 0.0)),
        ("Walk", Vec2::new(0.0, 1.0)),
        ("Run", Vec2::new(0.0, 3.0)),
        ("StepLeft", Vec2::new(1.0, 0.0)),
        ("StepRight", Vec2::new(-1.0, 0.0)),
    ]);
    commands.spawn((
        Character(assets.load("squire.glb")),
        Animator::playing(by_velocity),
        BlendsBy::Velocity,
        Transform::from_xyz(0.8, 0.0, 0.0),
    ));
}

fn set_velocity(
    time: Res<Time>,
    mut characters: Query<(&mut Animator, &BlendsBy)>,
    mut caption: Single<&mut Text, With<Caption>>,
) {
    // A game would take these from its input or its physics.
    let seconds = time.elapsed_secs();
    let sideways = (seconds * 0.7).sin();
    let forward = 1.5 - 1.5 * (seconds * 0.4).cos();

    for (mut animator, blends_by) in &mut characters {
        match blends_by {
            BlendsBy::Speed => animator.set_blend(forward),
            BlendsBy::Velocity => animator.set_blend_2d(Vec2::new(sideways, forward)),
        };
    }
    caption.0 = format!("sideways {sideways:+.1}, forward {forward:.1}");
}
