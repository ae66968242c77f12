//! Shows how to attach things to bones: a glTF prop, a mesh made in code, and a light.
//!
//! `AttachedTo` makes any entity follow a bone. With a `Prop`, the thing is drawn as a part of the
//! character. A second squire shows the skeleton, through `ShowSkeleton`.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{ShowSkeleton, ThrongGizmoPlugin};
use throng_stage::Scenery;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        .add_plugins(ThrongGizmoPlugin::default())
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "A shield, a halo in place of the helmet, and a light on the sword's tip.",
            distance: 4.5,
        })
        .add_systems(Startup, spawn)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let model = assets.load("squire.glb");
    let slow_attack = Animator::playing("Attack").with_speed(0.5);
    commands.spawn((
        Character(model.clone()),
        slow_attack.clone(),
        ShowSkeleton,
        Transform::from_xyz(1.3, 0.0, -0.5),
    ));
    let squire = commands
        .spawn((
            Character(model),
            slow_attack,
            HiddenParts::new(["Helmet"]),
            Transform::from_xyz(-0.7, 0.0, 0.0),
        ))
        .id();

    // A prop from a glTF file. `BoneOffset` is its transform relative to the bone.
    commands.spawn((
        Prop::gltf(assets.load("shield.glb")),
        AttachedTo::new(squire, "forearm.l"),
        BoneOffset(Transform::from_xyz(0.07, -0.12, 0.0)),
    ));

    // A prop from any mesh and material.
    let halo = assets.add(Mesh::from(Torus::new(0.13, 0.17)));
    let gold = assets.add(StandardMaterial::from_color(Color::srgb(1.0, 0.8, 0.2)));
    commands.spawn((
        Prop::mesh(halo, gold),
        AttachedTo::new(squire, "head"),
        BoneOffset(Transform::from_xyz(0.0, 0.42, 0.0)),
    ));

    // An ordinary entity, whose transform follows the bone.
    commands.spawn((
        PointLight {
            color: Color::srgb(1.0, 0.4, 0.1),
            intensity: 60_000.0,
            ..default()
        },
        AttachedTo::new(squire, "hand.r"),
        BoneOffset(Transform::from_xyz(0.03, -0.085, 0.75)),
    ));
}
