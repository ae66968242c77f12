//! `--fallen`: has everyone fall as a ragdoll, a few at a time, before any frame is timed.

use std::time::Duration;

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_throng::RagdollAtRest;
use bevy_throng::prelude::*;
use throng_stage::run_until;

use crate::crowd::Walker;

/// The most characters in a *lot*, which are knocked down together.
const MAX_LOT_SIZE: usize = 200;
/// The next lot is knocked down once fewer than this are still falling.
const FEW_FALLING: usize = MAX_LOT_SIZE / 4;
/// Nobody watches the fall, and long frames get it over with sooner.
const FRAME_TIME: Duration = Duration::from_millis(250);

/// Runs frames until all lie still. The app must have Avian's plugins.
pub(crate) fn knock_everyone_down(app: &mut App) {
    let world = app.world_mut();
    let usual_time = world
        .remove_resource::<TimeUpdateStrategy>()
        .unwrap_or_default();
    world.insert_resource(TimeUpdateStrategy::ManualDuration(FRAME_TIME));
    world.spawn((RigidBody::Static, Collider::half_space(Vec3::Y)));
    let mut walkers = world.query_filtered::<Entity, With<Walker>>();
    let standing: Vec<Entity> = walkers.iter(world).collect();

    // Neighbours in the list are neighbours on the ground, so a lot takes every `lot_count`th
    // character, which spreads it over the field.
    let lot_count = standing.len().div_ceil(MAX_LOT_SIZE);
    let mut falling = world.query_filtered::<(), (With<Ragdoll>, Without<RagdollAtRest>)>();
    for lot in 0..lot_count {
        for &character in standing.iter().skip(lot).step_by(lot_count) {
            let mut character = app.world_mut().entity_mut(character);
            character.remove::<Walker>().insert(Ragdoll::default());
        }
        run_until(app, "most of a lot to fall", |world| {
            falling.iter(world).count() < FEW_FALLING
        });
    }
    run_until(app, "all to lie still", |world| {
        falling.iter(world).count() == 0
    });
    app.insert_resource(usual_time);
}
