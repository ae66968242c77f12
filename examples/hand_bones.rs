//! Shows how to learn where a bone is on many characters at once, by reading it back from the GPU.
//!
//! `TrackedBones` names the bones, and `BoneReadback` holds their world transforms a few frames
//! later. Here that puts a marker on the right hand of each of 500 squires. For a bone that must
//! not lag, use `AttachedTo` or the `Bones` system parameter.

use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::{Caption, Scenery};

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "",
            distance: 12.0,
        })
        .add_systems(Startup, spawn)
        .add_systems(Update, (place_markers, show_delay))
        .run();
}

/// The position of the right hand in each character's list of tracked bones.
const RIGHT_HAND: usize = 0;

#[derive(Component)]
struct Marker {
    character: Entity,
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let ball = assets.add(Sphere::new(0.1).mesh().uv(10, 6));
    let pink = assets.add(StandardMaterial {
        base_color: Color::srgb(1.0, 0.1, 0.8),
        unlit: true,
        ..default()
    });
    for index in 0..500 {
        let column = (index % 25 - 12) as f32;
        let row = (index / 25) as f32;
        // A clip can be given by index. The first five are Idle, Walk, Run, Wave and Attack.
        let clip = fastrand::usize(..5);
        let character = commands
            .spawn((
                Character(assets.load("squire.glb")),
                Animator::playing(clip).with_phase(fastrand::f32()),
                Transform::from_xyz(column * 1.6, 0.0, 3.0 - row * 1.6),
                TrackedBones::new(["hand.r"]),
            ))
            .id();
        commands.spawn((
            Marker { character },
            Mesh3d(ball.clone()),
            MeshMaterial3d(pink.clone()),
        ));
    }
}

fn place_markers(mut markers: Query<(&Marker, &mut Transform)>, readbacks: Query<&BoneReadback>) {
    for (marker, mut transform) in &mut markers {
        let Ok(readback) = readbacks.get(marker.character) else {
            continue;
        };
        // This is `None` until the first readback has arrived.
        if let Some(hand) = readback.get(RIGHT_HAND) {
            transform.translation = hand.translation();
        }
    }
}

fn show_delay(
    readbacks: Query<&BoneReadback>,
    frame_count: Res<FrameCount>,
    mut caption: Single<&mut Text, With<Caption>>,
) {
    if let Some(readback_frame) = readbacks.iter().find_map(BoneReadback::frame) {
        let delay = frame_count.0.wrapping_sub(readback_frame);
        caption.0 = format!("The markers are {delay} frames behind.");
    }
}
