//! Shows the least that an animated crowd needs: the plugin, and a `Character` and an `Animator` on
//! each entity. This is the README's snippet.

use bevy::prelude::*;
use bevy_throng::prelude::*;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        .add_systems(Startup, spawn)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let squire = assets.load("squire.glb");
    for index in 0..500 {
        let column = (index % 25 - 12) as f32;
        let row = (index / 25) as f32;
        commands.spawn((
            Character(squire.clone()),
            // Each starts at another point of the clip, so that they do not run in step.
            Animator::playing("Run").with_phase(index as f32 * 0.37),
            Transform::from_xyz(column * 1.5, 0.0, row * -1.5),
        ));
    }
    commands.spawn((
        Camera3d::default(),
        Transform::from_xyz(0.0, 5.0, 11.0).looking_at(Vec3::Z * -6.0, Vec3::Y),
    ));
    commands.spawn((
        DirectionalLight::default(),
        Transform::default().looking_to(Vec3::NEG_ONE, Vec3::Y),
    ));
}
