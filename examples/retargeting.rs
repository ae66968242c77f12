//! Shows one clip on three different skeletons.
//!
//! The clips are the squire's. The giant has Mixamo's bones, in centimetres and a T-pose. The imp has
//! Unreal's, in an A-pose. Neither needs any set-up.

use bevy::input::common_conditions::input_just_pressed;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

const CLIPS: [&str; 5] = ["Walk", "Run", "Attack", "Wave", "WaveOtherHand"];

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "The squire's clips, retargeted to a giant and an imp. Space plays the next.",
            distance: 6.0,
        })
        .add_systems(Startup, spawn)
        .add_systems(Update, play_next.run_if(input_just_pressed(KeyCode::Space)))
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let clips = assets.load("squire.glb");
    let options = ClipOptions::retargeted()
        .planting_feet()
        .mirror("Wave", "WaveOtherHand");
    for (file, x) in [("giant.glb", -1.5), ("squire.glb", 0.0), ("imp.glb", 1.3)] {
        commands.spawn((
            Character(assets.load(file)),
            Animator::playing(CLIPS[0]).with_library(clips.clone(), options.clone()),
            Transform::from_xyz(x, 0.0, 0.0),
        ));
    }
}

fn play_next(mut animators: Query<&mut Animator>, mut current: Local<usize>) {
    *current = (*current + 1) % CLIPS.len();
    for mut animator in &mut animators {
        animator.play(CLIPS[*current]).fade_in(0.3);
    }
}
