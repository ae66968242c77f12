//! Cross-fades that can be interrupted, and a clip queued after a one-shot.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

fn main() {
    let scenery = Scenery {
        caption: "1: idle   2: walk   3: run   Space: attack, then idle",
        distance: 4.5,
    };
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default(), scenery))
        .add_systems(Startup, spawn)
        .add_systems(Update, choose)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((
        Character(assets.load("squire.glb")),
        Animator::playing("Walk"),
    ));
}

fn choose(keys: Res<ButtonInput<KeyCode>>, mut animator: Single<&mut Animator>) {
    for (key, clip) in [
        (KeyCode::Digit1, "Idle"),
        (KeyCode::Digit2, "Walk"),
        (KeyCode::Digit3, "Run"),
    ] {
        if keys.pressed(key) {
            animator.play(clip).fade_in(0.4).easing(Easing::InOut);
        }
    }
    if keys.just_pressed(KeyCode::Space) {
        animator.restart("Attack").fade_in(0.1).once();
        animator.queue("Idle").fade_in(0.3);
    }
}
