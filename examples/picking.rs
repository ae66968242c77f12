//! Shows how to point at and click on characters, and on the members of a crowd.

use bevy::color::palettes::css::GOLD;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{Hit, MemberHit, ThrongPickingPlugin};
use throng_stage::{Caption, Scenery};

fn main() {
    App::new()
        .add_plugins((
            DefaultPlugins,
            ThrongPlugin::default(),
            ThrongPickingPlugin::default(),
        ))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "Point at the three in front, and click on them or on the crowd behind.",
            distance: 6.0,
        })
        .add_systems(Startup, (spawn_characters, spawn_crowd))
        .run();
}

fn spawn_characters(mut commands: Commands, assets: Res<AssetServer>) {
    for x in [-1.4, 0.0, 1.4] {
        commands
            .spawn((
                Character(assets.load("squire.glb")),
                Animator::playing("Idle"),
                Transform::from_xyz(x, 0.0, 0.0),
            ))
            .observe(light_up)
            .observe(put_out)
            .observe(name_bone);
    }
}

fn light_up(over: On<Pointer<Over>>, mut commands: Commands) {
    commands.entity(over.entity).insert(Tint::flash(GOLD, 0.5));
}

fn put_out(out: On<Pointer<Out>>, mut commands: Commands) {
    commands.entity(out.entity).remove::<Tint>();
}

fn name_bone(click: On<Pointer<Click>>, mut caption: Single<&mut Text, With<Caption>>) {
    if let Some(hit) = click.hit.extra_as::<Hit>() {
        caption.0 = format!("You clicked on the {}.", hit.bone_name);
    }
}

fn spawn_crowd(mut commands: Commands, assets: Res<AssetServer>) {
    let mut crowd = Crowd::new(assets.load("squire.glb"));
    for index in 0..36 {
        let place = Vec3::new((index % 12 - 7) as f32, 0.0, -3.0 - (index / 12) as f32) * 1.2;
        crowd.add(
            Member::at(place)
                .playing("Idle")
                .with_phase(index as f32 * 0.37),
        );
    }
    commands.spawn(crowd).observe(wave_back);
}

fn wave_back(click: On<Pointer<Click>>, mut crowds: Query<&mut Crowd>) -> Result {
    if let Some(hit) = click.hit.extra_as::<MemberHit>() {
        let mut crowd = crowds.get_mut(click.entity)?;
        crowd.member(hit.member)?.play("Wave").fade_in(0.2);
    }
    Ok(())
}
