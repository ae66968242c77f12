//! Shows layers, which play more clips on top of the first.
//!
//! All three squires walk on layer 0. The second also waves, on a layer that is masked to one arm.
//! The third attacks on an additive layer, which adds its motion to the walk instead of replacing
//! it.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "Plain, masked and additive. Hold Space to fade the layers out.",
            distance: 5.5,
        })
        .add_systems(Startup, spawn)
        .add_systems(Update, fade_layers)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let plain = Animator::playing("Walk");

    // The mask is the left clavicle and every bone below it in the skeleton.
    let mut masked = Animator::playing("Walk");
    masked
        .layer(1)
        .set_mask(&Mask::below("clavicle.l"))
        .play("Wave");

    // What is added is the difference between the attack and its own first frame.
    let mut additive = Animator::playing("Walk");
    additive
        .layer(1)
        .set_additive(Additive::FirstFrame)
        .set_mask(&Mask::below("spine"))
        .play("Attack");

    for (animator, x) in [(plain, -1.4), (masked, 0.0), (additive, 1.4)] {
        commands.spawn((
            Character(assets.load("squire.glb")),
            animator,
            Transform::from_xyz(x, 0.0, 0.0),
        ));
    }
}

fn fade_layers(keys: Res<ButtonInput<KeyCode>>, mut animators: Query<&mut Animator>) {
    const FADE_SECONDS: f32 = 0.3;

    let is_faded_out = keys.pressed(KeyCode::Space);
    let weight = if is_faded_out { 0.0 } else { 1.0 };
    for mut animator in &mut animators {
        animator
            .layer(1)
            .fade_weight(weight, FADE_SECONDS, Easing::InOut);
    }
}
