//! `--benchmark`: plays the battle off screen at 60 steps a second, and times each frame.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_throng::RagdollBodies;
use bevy_throng::prelude::*;
use throng_stage::Offscreen;

const STEPS_PER_SECOND: u32 = 60;

pub fn add_offscreen_plugins(app: &mut App) {
    app.add_plugins(Offscreen::plugins(default()));
    Offscreen::new(app.world_mut(), 1920, 1080);
}

pub fn run(mut app: App, seconds: u16) -> Result {
    let step = Duration::from_secs(1) / STEPS_PER_SECOND;
    app.insert_resource(TimeUpdateStrategy::ManualDuration(step));
    throng_stage::start(&mut app);
    throng_stage::run_until(&mut app, "the soldiers", |world| {
        let mut animators = world.query::<&Animator>();
        let has_started = |animator: &Animator| animator.state().is_some();
        animators.iter(world).all(has_started)
    });

    let mut times = Vec::new();
    for _ in 0..=u32::from(seconds) * STEPS_PER_SECOND {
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

    let offscreen = app.world().resource::<Offscreen>().clone();
    Ok(offscreen.picture(&mut app).save("battle.png")?)
}
