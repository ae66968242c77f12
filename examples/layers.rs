//! A walk, the same with a masked wave on top, and the same with an additive attack.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

fn main() {
    let scenery = Scenery {
        caption: "Plain, masked and additive. Hold Space to fade the layers out.",
        distance: 5.5,
    };
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default(), scenery))
        .add_systems(Startup, spawn)
        .add_systems(Update, fade)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let [plain, mut masked, mut additive] = [(); 3].map(|()| Animator::playing("Walk"));
    masked
        .layer(1)
        .set_mask(&Mask::below("clavicle.l"))
        .play("Wave");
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

fn fade(keys: Res<ButtonInput<KeyCode>>, mut animators: Query<&mut Animator>) {
    let weight = if keys.pressed(KeyCode::Space) {
        0.0
    } else {
        1.0
    };
    for mut animator in &mut animators {
        animator.layer(1).fade_weight(weight, 0.3, Easing::InOut);
    }
}
