//! `--benchmark`: plays the battle off screen at 60 steps a second, and times each frame.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_throng::RagdollBodies;
use bevy_throng::prelude::*;
use throng_stage::Offscreen;

const STEP: f32 = 1.0 / 60.0;

pub fn add_offscreen_plugins(app: &mut App) {
    app.add_plugins(Offscreen::plugins(default()));
    Offscreen::new(app.world_mut(), 1920, 1080);
}

pub fn run(mut app: App, seconds: u16) -> Result {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f32(
        STEP,
    )));
    throng_stage::start(&mut app);
    throng_stage::run_until(&mut app, "the soldiers", |world| {
        world
            .query::<&Animator>()
            .iter(world)
            .all(|animator| animator.state().is_some())
    });

    let mut times = Vec::new();
    for _ in 0..=(f32::from(seconds) / STEP) as usize {
        let start = Instant::now();
        app.update();
        throng_stage::finish_gpu(&app);
        times.push(start.elapsed());
    }
    times.sort();
    let [median, slow] = [50, 95].map(|percentile| times[times.len() * percentile / 100]);
    let world = app.world_mut();
    let fallen = world.query::<&Ragdoll>().iter(world).count();
    let falling = world.query::<&RagdollBodies>().iter(world).count();
    println!(
        "Frames: median {median:.1?}, 95th percentile {slow:.1?}. {fallen} have fallen, and {falling} of those still move."
    );

    let picture = app
        .world()
        .resource::<Offscreen>()
        .clone()
        .picture(&mut app);
    Ok(picture.save("battle.png")?)
}
