//! A glTF prop, a mesh and a light, each fixed to a bone.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{ShowSkeleton, ThrongGizmoPlugin};
use throng_stage::Scenery;

fn main() {
    let scenery = Scenery {
        caption: "A shield, a halo in place of the helmet, and a light on the sword's tip.",
        distance: 4.5,
    };
    App::new()
        .add_plugins((
            DefaultPlugins,
            ThrongPlugin::default(),
            ThrongGizmoPlugin::default(),
            scenery,
        ))
        .add_systems(Startup, spawn)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let attacker = (
        Character(assets.load("squire.glb")),
        Animator::playing("Attack").with_speed(0.5),
    );
    commands.spawn((
        attacker.clone(),
        ShowSkeleton,
        Transform::from_xyz(1.3, 0.0, -0.5),
    ));
    let squire = commands
        .spawn((
            attacker,
            HiddenParts::new(["Helmet"]),
            Transform::from_xyz(-0.7, 0.0, 0.0),
        ))
        .id();
    let at = |bone, x, y, z| {
        (
            AttachedTo::new(squire, bone),
            BoneOffset(Transform::from_xyz(x, y, z)),
        )
    };

    commands.spawn((
        Prop::gltf(assets.load("shield.glb")),
        at("forearm.l", 0.07, -0.12, 0.0),
    ));
    let gold = assets.add(StandardMaterial::from_color(Color::srgb(1.0, 0.8, 0.2)));
    commands.spawn((
        Prop::mesh(assets.add(Torus::new(0.13, 0.17).into()), gold),
        at("head", 0.0, 0.42, 0.0),
    ));
    commands.spawn((
        PointLight {
            color: Color::srgb(1.0, 0.4, 0.1),
            intensity: 60_000.0,
            ..default()
        },
        at("hand.r", 0.03, -0.085, 0.75),
    ));
}
