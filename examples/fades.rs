//! Shows cross-fades between clips, and a clip that is queued to follow another.
//!
//! A fade can be interrupted by another at any time.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "1: idle   2: walk   3: run   Space: attack, then idle",
            distance: 4.5,
        })
        .add_systems(Startup, spawn)
        .add_systems(Update, choose_clip)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let mut animator = Animator::default();
    animator.play("Attack").once();
    animator.queue("Run").fade_in(0.5);
    commands.spawn((Character(assets.load("squire.glb")), animator));
}

fn choose_clip(keys: Res<ButtonInput<KeyCode>>, mut animator: Single<&mut Animator>) {
    let clip_of_key = [
        (KeyCode::Digit1, "Idle"),
        (KeyCode::Digit2, "Walk"),
        (KeyCode::Digit3, "Run"),
    ];
    for (key, clip) in clip_of_key {
        // `play` lets a clip that is already playing go on, so it can be called on every frame.
        if keys.pressed(key) {
            animator.play(clip).fade_in(0.4).easing(Easing::InOut);
        }
    }

    // `restart` always starts from the beginning.
    if keys.just_pressed(KeyCode::Space) {
        animator.restart("Attack").fade_in(0.1).once();
        animator.queue("Idle").fade_in(0.3);
    }
}
