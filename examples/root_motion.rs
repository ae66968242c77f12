//! Shows root motion, in which a clip that travels moves the entity and not only its skeleton.
//!
//! Three squires play the same clip, which walks along an arc. One has no root motion, one is moved
//! by the plugin, and one is moved by the game.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "One snaps back on every loop, one walks a circle, and one is kept inside \
                      a wall by the game.",
            distance: 13.0,
        })
        .add_systems(Startup, spawn)
        .add_systems(Update, move_inside_wall)
        .run();
}

/// The radius of an unseen wall around the origin.
const WALL_RADIUS: f32 = 1.5;

#[derive(Component)]
struct KeptInsideWall;

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let squire = assets.load("squire.glb");

    // With no root motion the entity stays put, so the squire snaps back when the clip loops.
    commands.spawn((
        Character(squire.clone()),
        Animator::playing("WalkArc"),
        Transform::from_xyz(-5.0, 0.0, 0.0),
    ));

    // The travel and the turn of the bone "root" go to the entity's `Transform`.
    let root_motion = RootMotion::of("root").with_turn();
    commands.spawn((
        Character(squire.clone()),
        Animator::playing("WalkArc").with_root_motion(root_motion.clone()),
        Transform::from_xyz(-3.0, 0.0, 0.0),
    ));

    // Motion that is handed over waits for the game to take it, as a character controller would.
    commands.spawn((
        Character(squire),
        Animator::playing("WalkArc").with_root_motion(root_motion.handed_over()),
        KeptInsideWall,
    ));
}

fn move_inside_wall(mut characters: Query<(&mut Animator, &mut Transform), With<KeptInsideWall>>) {
    for (mut animator, mut transform) in &mut characters {
        // This is the motion since the last call, in the character's own space.
        let motion = animator.take_root_motion();
        let destination = transform.transform_point(motion.translation);
        transform.translation = destination.clamp_length_max(WALL_RADIUS);
        transform.rotate_local(motion.rotation);
    }
}
