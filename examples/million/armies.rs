//! Draws the soldiers up in regiments, which march past each other in lanes.

use std::f32::consts::PI;

use bevy::prelude::*;
use bevy_throng::prelude::*;
use fastrand::Rng;
use throng_stage::{Grid, Orbit};

use crate::Arguments;
use crate::fly::Flying;

/// The soldiers along each side of a regiment.
const REGIMENT_SIDE: usize = 20;
const REGIMENT_SIZE: usize = REGIMENT_SIDE * REGIMENT_SIDE;
/// The distances between soldiers, and between the middles of regiments, in metres.
const SOLDIER_SPACING: f32 = 1.3;
const REGIMENT_SPACING: f32 = 31.0;
/// Metres in a second.
const MARCHING_SPEED: f32 = 1.2;

const ARMY_COLORS: [Color; 4] = [
    Color::WHITE,
    Color::srgb(1.0, 0.5, 0.4),
    Color::srgb(1.0, 0.95, 0.45),
    Color::srgb(0.6, 1.0, 0.65),
];

/// Members can be added before the model has loaded. These wait only to be scaled to its size.
pub fn fill_crowd(
    ready: On<CharacterReady>,
    mut crowds: Query<&mut Crowd>,
    assets: Res<Assets<CharacterAsset>>,
    arguments: Res<Arguments>,
    camera: Single<Entity, With<Camera3d>>,
    mut commands: Commands,
) -> Result {
    let mut crowd = crowds.get_mut(ready.entity)?;
    // The event comes again if the file is reloaded.
    let Some(asset) = assets.get(crowd.file()).filter(|_| crowd.is_empty()) else {
        return Ok(());
    };
    let bounds = asset.model().rig().rest_bounds();
    let scale = Grid::new(1, bounds.min, bounds.max).place(0).scale.x;

    let lane_count = arguments.count.div_ceil(REGIMENT_SIZE).isqrt().max(1);
    let mut random = Rng::with_seed(1);
    crowd.extend((0..arguments.count).map(|index| {
        soldier(index, lane_count, &mut random)
            .with_scale(scale)
            .playing(&arguments.clip)
    }));

    let start =
        Transform::from_xyz(9.0, 9.0, 26.0).looking_at(Vec3::new(-12.0, 0.0, -24.0), Vec3::Y);
    commands
        .entity(*camera)
        .remove::<Orbit>()
        .insert((Flying, start));
    Ok(())
}

/// The field starts at the origin, and stretches away towards -Z.
fn soldier(index: usize, lane_count: usize, random: &mut Rng) -> Member {
    let regiment = index / REGIMENT_SIZE;
    let lane = regiment % lane_count;
    let centre = Vec2::new(
        lane as f32 - (lane_count / 2) as f32,
        -((regiment / lane_count) as f32),
    );

    let file = index % REGIMENT_SIDE;
    let rank = index % REGIMENT_SIZE / REGIMENT_SIDE;
    let in_regiment = Vec2::new(file as f32, rank as f32) - 0.5 * REGIMENT_SIDE as f32;
    let jitter = Vec2::new(random.f32(), random.f32()) * 0.2;
    let place = centre * REGIMENT_SPACING + in_regiment * SOLDIER_SPACING + jitter;

    // A regiment is nearly in step with itself, and not at all with the others.
    let phase = regiment as f32 * 0.37 + random.f32() * 0.15;
    let yaw = if lane.is_multiple_of(2) { PI } else { 0.0 };
    Member::at(Vec3::new(place.x, 0.0, place.y))
        .facing(yaw)
        .with_velocity(Quat::from_rotation_y(yaw) * Vec3::Z * MARCHING_SPEED)
        .with_phase(phase)
        .with_tint(ARMY_COLORS[lane % ARMY_COLORS.len()])
}
