//! The characters that both back ends pose, each as bare playback state with no entity.

use std::sync::Arc;
use std::time::Duration;

use throng_benches::{Outcome, ResolvedWorkload, fail_if_refused};
use throng_core::backend::{SpringClock, SpringRig, SpringState, SpringStep};
use throng_core::glam::{Affine3A, Vec3, Vec3A};
use throng_core::{Model, Playback};

use crate::arguments::Arguments;
use crate::springs::build_springs;

/// The frames that run before those that are timed.
pub(crate) const WARM_UP_FRAMES: u32 = 10;

/// One frame at 60 Hz.
const FRAME_TIME: Duration = Duration::from_nanos(16_666_667);

/// The crowd stands a metre apart, in rows of this many.
const COLUMNS: usize = 100;

pub(crate) struct Member {
    pub(crate) playback: Playback,
    pub(crate) world_from_model: Affine3A,
    /// `None` without `--springs`.
    pub(crate) springs: Option<Box<MemberSprings>>,
}

pub(crate) struct MemberSprings {
    pub(crate) rig: Arc<SpringRig>,
    clock: SpringClock,
    pub(crate) cpu_state: SpringState,
}

impl MemberSprings {
    /// The step of the next frame, in a steady wind.
    pub(crate) fn next_step(&mut self, world_from_model: &Affine3A) -> SpringStep {
        const TELEPORT_DISTANCE: f32 = f32::INFINITY;
        const WIND: Vec3A = Vec3A::X;
        const WEIGHT: f32 = 1.0;
        let position = world_from_model.translation;
        self.clock
            .tick(FRAME_TIME.as_secs_f32(), position, TELEPORT_DISTANCE);
        self.clock.step(position, WIND, WEIGHT)
    }
}

impl Member {
    /// Moves its clips on by a frame, and throws away the events that this raises.
    pub(crate) fn advance(&mut self) {
        self.playback.advance(FRAME_TIME);
        for _notice in self.playback.drain_notices() {}
    }
}

pub(crate) fn build_crowd(
    model: &Arc<Model>,
    workload: &ResolvedWorkload,
    arguments: &Arguments,
) -> Outcome<Vec<Member>> {
    let spring_rig = arguments
        .springs
        .then(|| build_springs(model))
        .transpose()?;
    let mut crowd = Vec::new();
    for index in 0..arguments.workload.count as usize {
        let position = Vec3::new((index % COLUMNS) as f32, 0.0, (index / COLUMNS) as f32);
        let mut playback = Playback::default();
        playback.bind(model);
        workload.start(&mut playback, index);
        workload.steer(&mut playback, position, 1.0);
        if arguments.cross_fade {
            // The fade outlasts the run, so that every frame blends two clips.
            let whole_run = FRAME_TIME * (arguments.frames + WARM_UP_FRAMES);
            playback
                .restart(workload.clip_after(1))
                .start_phase(workload.phase(index + 1))
                .fade_in(1.5 * whole_run.as_secs_f32());
        }
        fail_if_refused(&mut playback)?;
        crowd.push(Member {
            playback,
            world_from_model: Affine3A::from_translation(position),
            springs: spring_rig.clone().map(|rig| {
                Box::new(MemberSprings {
                    rig,
                    clock: SpringClock::default(),
                    cpu_state: SpringState::default(),
                })
            }),
        });
    }
    Ok(crowd)
}
