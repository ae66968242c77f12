//! One clip that walks an arc, used three ways.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

fn main() {
    let caption = "One snaps back on every loop, one walks a circle, and one is kept inside a wall by the game.";
    App::new()
        .add_plugins((
            DefaultPlugins,
            ThrongPlugin::default(),
            Scenery {
                caption,
                distance: 13.0,
            },
        ))
        .add_systems(Startup, spawn)
        .add_systems(Update, move_by_hand)
        .run();
}

#[derive(Component)]
struct Walled;

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let (squire, walk, root) = (
        Character(assets.load("squire.glb")),
        Animator::playing("WalkArc"),
        RootMotion::of("root").with_turn(),
    );
    commands.spawn((
        squire.clone(),
        walk.clone(),
        Transform::from_xyz(-5.0, 0.0, 0.0),
    ));
    commands.spawn((
        squire.clone(),
        walk.clone().with_root_motion(root.clone()),
        Transform::from_xyz(-3.0, 0.0, 0.0),
    ));
    commands.spawn((squire, walk.with_root_motion(root.handed_over()), Walled));
}

fn move_by_hand(mut characters: Query<(&mut Animator, &mut Transform), With<Walled>>) {
    for (mut animator, mut transform) in &mut characters {
        let motion = animator.take_root_motion();
        transform.translation = transform
            .transform_point(motion.translation)
            .clamp_length_max(1.5);
        transform.rotate_local(motion.rotation);
    }
}
