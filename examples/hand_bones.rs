//! 500 characters, with a marker on every right hand, placed from the GPU's readback.

use bevy::diagnostic::FrameCount;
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
                distance: 12.0,
            },
        ))
        .add_systems(Startup, spawn)
        .add_systems(Update, place_markers)
        .run();
}

#[derive(Component)]
struct MarkerOf(Entity);

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let glow = StandardMaterial {
        base_color: Color::srgb(1.0, 0.1, 0.8),
        unlit: true,
        ..default()
    };
    let marker = (
        Mesh3d(assets.add(Sphere::new(0.1).mesh().uv(10, 6))),
        MeshMaterial3d(assets.add(glow)),
    );
    for index in 0..500 {
        let animator = Animator::playing(fastrand::usize(..5)).with_phase(fastrand::f32());
        let place = Transform::from_xyz(
            (index % 25 - 12) as f32 * 1.6,
            0.0,
            3.0 - (index / 25) as f32 * 1.6,
        );
        let character = commands
            .spawn((
                Character(assets.load("squire.glb")),
                animator,
                place,
                TrackedBones::new(["hand.r"]),
            ))
            .id();
        commands.spawn((marker.clone(), MarkerOf(character)));
    }
}

fn place_markers(
    mut markers: Query<(&MarkerOf, &mut Transform)>,
    readbacks: Query<&BoneReadback>,
    now: Res<FrameCount>,
    mut caption: Single<&mut Text, With<Caption>>,
) {
    for (marker, mut transform) in &mut markers {
        if let Some(hand) = readbacks
            .get(marker.0)
            .ok()
            .and_then(|readback| readback.get(0))
        {
            transform.translation = hand.translation();
        }
    }
    if let Some(frame) = readbacks.iter().find_map(BoneReadback::frame) {
        caption.0 = format!(
            "The markers are {} frames behind.",
            now.0.wrapping_sub(frame)
        );
    }
}
