//! `--rays`: casts rays into the crowd on each frame, and times that.
//!
//! Each starts at head height somewhere among the crowd, and is aimed at the knees of someone else, as
//! a shot across a battlefield is. So it passes through the bounds of many on its way.

use std::time::{Duration, Instant};

use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use bevy_throng::prelude::*;

use crate::crowd::Population;

// In metres above the ground.
const HEAD_HEIGHT: f32 = 1.7;
const KNEE_HEIGHT: f32 = 0.4;

/// How many rays to cast, and the results of the last frame's.
#[derive(Resource, Clone, Copy, Default)]
pub(crate) struct Rays {
    per_frame: u32,
    /// The time that all of them took, which includes finding out where everyone is.
    pub(crate) time: Duration,
    pub(crate) hit_count: u32,
}

pub(crate) fn start_casting(app: &mut App, per_frame: u32) {
    app.insert_resource(Rays {
        per_frame,
        ..default()
    });
    app.add_systems(Update, cast_rays);
}

fn cast_rays(
    mut hit_tests: HitTests,
    mut rays: ResMut<Rays>,
    population: Res<Population>,
    frame: Res<FrameCount>,
) {
    let mut random = fastrand::Rng::with_seed(frame.0.into());
    let width = population.grid.width();
    let mut point_at = |height: f32| {
        let across = (Vec2::new(random.f32(), random.f32()) - 0.5) * width;
        Vec3::new(across.x, height, across.y)
    };

    let started = Instant::now();
    rays.hit_count = 0;
    for _ in 0..rays.per_frame {
        let origin = point_at(HEAD_HEIGHT);
        let direction = Dir3::new(point_at(KNEE_HEIGHT) - origin).unwrap_or(Dir3::NEG_Y);
        let hit = hit_tests.cast_ray(Ray3d::new(origin, direction), 2.0 * width, |_| true);
        rays.hit_count += u32::from(hit.is_some());
    }
    rays.time = started.elapsed();
}
