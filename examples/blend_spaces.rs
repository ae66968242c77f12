//! One character blends by speed alone, and the other by direction too.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::{Caption, Scenery};

fn main() {
    App::new()
        .add_plugins((
            DefaultPlugins,
            ThrongPlugin::default(),
            Scenery {
                caption: "",
                distance: 5.0,
            },
        ))
        .add_systems(Startup, spawn)
        .add_systems(Update, wander)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let line = BlendSpace::line([("Idle", 0.0), ("Walk", 1.0), ("Run", 3.0)]);
    let plane = BlendSpace::plane([
        ("Idle", Vec2::ZERO),
        ("Walk", Vec2::Y),
        ("Run", Vec2::Y * 3.0),
        ("StepLeft", Vec2::X),
        ("StepRight", Vec2::NEG_X),
    ]);
    for (space, x) in [(line, -0.8), (plane, 0.8)] {
        commands.spawn((
            Character(assets.load("squire.glb")),
            Animator::playing(space),
            Transform::from_xyz(x, 0.0, 0.0),
        ));
    }
}

fn wander(
    time: Res<Time>,
    mut animators: Query<(&mut Animator, &Transform)>,
    mut caption: Single<&mut Text, With<Caption>>,
) {
    let velocity = Vec2::new(
        (time.elapsed_secs() * 0.7).sin(),
        1.5 - 1.5 * (time.elapsed_secs() * 0.4).cos(),
    );
    for (mut animator, transform) in &mut animators {
        if transform.translation.x < 0.0 {
            animator.set_blend(velocity.y);
        } else {
            animator.set_blend_2d(velocity);
        }
    }
    caption.0 = format!("sideways {:+.1}, forward {:.1}", velocity.x, velocity.y);
}
