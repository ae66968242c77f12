//! `--fallen`: has everyone fall as a ragdoll, a few at a time, before any frame is timed.

use std::time::Duration;

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_throng::RagdollAtRest;
use bevy_throng::prelude::*;
use throng_stage::run_until;

use crate::crowd::Walker;

/// How many are falling at any time.
const FALLING_AT_ONCE: usize = 200;

/// Runs frames until all lie still. The app must have Avian's plugins.
pub(crate) fn knock_everyone_down(app: &mut App) {
    let world = app.world_mut();
    // Nobody watches the fall, and long frames get it over with sooner.
    let usual_time = world
        .remove_resource::<TimeUpdateStrategy>()
        .unwrap_or_default();
    world.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
        250,
    )));
    world.spawn((RigidBody::Static, Collider::half_space(Vec3::Y)));
    let mut walkers = world.query_filtered::<Entity, With<Walker>>();
    let standing: Vec<Entity> = walkers.iter(world).collect();

    // A place in the list is a place on the ground, so each lot is spread over the field.
    let lot_count = standing.len().div_ceil(FALLING_AT_ONCE);
    let mut falling = world.query_filtered::<(), (With<Ragdoll>, Without<RagdollAtRest>)>();
    for lot in 0..lot_count {
        for &character in standing.iter().skip(lot).step_by(lot_count) {
            let mut character = app.world_mut().entity_mut(character);
            character.remove::<Walker>().insert(Ragdoll::default());
        }
        run_until(app, "most of a lot to fall", |world| {
            falling.iter(world).count() < FALLING_AT_ONCE / 4
        });
    }
    run_until(app, "all to lie still", |world| {
        falling.iter(world).count() == 0
    });
    app.insert_resource(usual_time);
}
