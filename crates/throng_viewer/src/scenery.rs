//! The ground and the light, which are plain so that they leave a material's colours alone.

use bevy::light::NotShadowCaster;
use bevy::prelude::*;

const BACKGROUND: Color = Color::srgb(0.3, 0.32, 0.36);
const GROUND: Color = Color::srgb(0.4, 0.41, 0.43);
const GROUND_RADIUS: f32 = 1_000.0;

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(BACKGROUND));
    app.insert_resource(GlobalAmbientLight {
        brightness: 600.0,
        ..default()
    });
    app.add_systems(Startup, (spawn_ground, spawn_light));
}

fn spawn_ground(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let disc = Circle::new(GROUND_RADIUS).mesh().build();
    let facing_up = Quat::from_rotation_arc(Vec3::Z, Vec3::Y);
    let matt = StandardMaterial {
        reflectance: 0.0,
        ..GROUND.into()
    };
    commands.spawn((
        Mesh3d(meshes.add(disc.rotated_by(facing_up))),
        MeshMaterial3d(materials.add(matt)),
        NotShadowCaster,
    ));
}

fn spawn_light(mut commands: Commands) {
    commands.spawn((
        DirectionalLight {
            illuminance: 4_000.0,
            shadow_maps_enabled: true,
            ..default()
        },
        Transform::default().looking_to(Vec3::new(0.5, -1.0, -0.8), Vec3::Y),
    ));
}
