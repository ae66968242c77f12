//! The crowd on the stands beyond the last lane. One who is clicked on waves.

use bevy::prelude::*;
use bevy_throng::MemberHit;
use bevy_throng::prelude::*;

use crate::armies::{Field, Team};

const ROWS: usize = 12;
/// How much further back and higher each row is than the one before.
const STEP: Vec3 = Vec3::new(0.0, 0.6, -1.2);
const SEATS_PER_LANE: usize = 4;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_stands);
}

fn spawn_stands(mut commands: Commands, field: Res<Field>, assets: Res<AssetServer>) -> Result {
    let mut crowd = Crowd::new(assets.load("squire.glb"));
    let unarmed = crowd.add_variant(Variant::default().hiding(["Sword", "Helmet"]))?;
    let seats = SEATS_PER_LANE * field.lanes.len();
    let bench_size = Vec3::new(seats as f32 + 1.0, 2.0 * STEP.y, -STEP.z);
    let bench = assets.add(Mesh::from(Cuboid::from_size(bench_size)));
    let stone = assets.add(StandardMaterial::from(Color::srgb(0.7, 0.66, 0.58)));

    for row in 0..ROWS {
        let middle = Vec3::Z * Field::z_of_lane(field.lanes.len() + 2) + STEP * (row + 1) as f32;
        let under_feet = Transform::from_translation(middle - Vec3::Y * STEP.y);
        commands.spawn((
            Mesh3d(bench.clone()),
            MeshMaterial3d(stone.clone()),
            under_feet,
        ));

        crowd.extend((0..seats).map(|seat| {
            let x = seat as f32 - 0.5 * seats as f32 + 0.5 * fastrand::f32();
            let team = if x < 0.0 { Team::Red } else { Team::Blue };
            let clip = if fastrand::bool() { "Wave" } else { "Idle" };
            Member::at(middle.with_x(x))
                .playing(clip)
                .with_phase(fastrand::f32())
                .with_tint(team.color())
                .with_variant(unarmed)
        }));
    }
    commands.spawn(crowd).observe(wave_back);
    Ok(())
}

fn wave_back(click: On<Pointer<Click>>, mut crowd: Single<&mut Crowd>) -> Result {
    if let Some(hit) = click.hit.extra_as::<MemberHit>() {
        crowd.member(hit.member)?.play("Wave").fade_in(0.2);
    }
    Ok(())
}
