//! Playback at Bevy's fixed step, in place of once in each frame.
//!
//! Each tick moves the animators on before `FixedUpdate`, and delivers what the game's requests have
//! caused after it. Nothing in a tick depends on the frames. After a frame's last tick,
//! [`interpolate`] sets the pose and the place that are drawn.

use std::time::Duration;

use bevy::ecs::change_detection::Tick;
use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;
use throng_core::{RootMotion, backend};
use throng_gpu::Stage;

use super::advance::{NoticeQueue, Playing, Refusals, bind_and_deliver};
use crate::character::{Animator, ChangedCharacters, add_to_every_character, load_in_tick};
use crate::schedule::{ThrongSystems, large_batches};
use crate::timing::Timeline;

pub(super) fn plugin(app: &mut App) {
    add_to_every_character::<TickTransforms>(app);
    app.add_systems(
        FixedFirst,
        restore_transforms.in_set(ThrongSystems::Restore),
    )
    .add_systems(
        FixedPreUpdate,
        (note_transforms, advance_tick)
            .chain()
            .in_set(ThrongSystems::Advance),
    )
    .add_systems(
        FixedPostUpdate,
        (load_in_tick(), bind_and_deliver)
            .chain()
            .in_set(ThrongSystems::Prepare),
    )
    .add_systems(
        RunFixedMainLoop,
        interpolate
            .in_set(ThrongSystems::Interpolate)
            .in_set(RunFixedMainLoopSystems::AfterFixedMainLoop),
    );
}

fn advance_tick(
    mut characters: Query<Playing>,
    mut notices: NoticeQueue,
    time: Res<Time<Fixed>>,
    timeline: Res<Timeline>,
) {
    let span = timeline.span(Stage::Advance);
    let is_last_of_frame = time.overstep() < time.timestep();
    let pending = notices.pending();
    characters
        .par_iter_mut()
        .batching_strategy(large_batches())
        .for_each(|mut playing| {
            // A snapshot that has just been loaded must not miss this tick.
            playing.bind_if_complete();
            let step = if playing.follows_clock() {
                time.timestep()
            } else {
                Duration::ZERO
            };
            // It is `interpolate` that says whether the pose has changed.
            let animator = playing.animator.bypass_change_detection();
            backend::advance_tick(animator, step, is_last_of_frame);
            playing.apply_root_motion();
            playing.collect_notices(Refusals::Keep, pending);
        });
    drop(span);
    notices.trigger_events(&characters);
}

/// The places of a character that root motion moves. It is `None` for any other.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
struct TickTransforms(Option<Box<Places>>);

struct Places {
    before_tick: Transform,
    /// `None` while the `Transform` is that of the last tick.
    swapped: Option<Swapped>,
}

/// What `interpolate` found in a `Transform`, and what it left there.
struct Swapped {
    after_tick: Transform,
    drawn: Transform,
    /// The `Transform`'s change tick after that.
    written_at: Tick,
    /// Whether the animator had a pose from between ticks.
    had_pose: bool,
}

impl Places {
    /// The last tick's transform, but with whatever the game has set since, which is not interpolated.
    fn take_after_tick(&mut self, transform: &Mut<Transform>, animator: &Animator) -> Transform {
        let mut restored = **transform;
        let Some(swapped) = self.swapped.take() else {
            return restored;
        };
        // A rollback may restore the very transform that was drawn, which comparing values would miss.
        // It shows in the animator, because a snapshot has no pose from between ticks.
        let is_rolled_back = transform.last_changed() != swapped.written_at
            && swapped.had_pose
            && !backend::is_between_ticks(animator);
        if restored.translation == swapped.drawn.translation && !is_rolled_back {
            restored.translation = swapped.after_tick.translation;
        } else {
            self.before_tick.translation = restored.translation;
        }
        if restored.rotation == swapped.drawn.rotation && !is_rolled_back {
            restored.rotation = swapped.after_tick.rotation;
        } else {
            self.before_tick.rotation = restored.rotation;
        }
        restored
    }

    fn interpolate(&mut self, transform: &mut Mut<Transform>, animator: &Animator, fraction: f32) {
        let after_tick = self.take_after_tick(transform, animator);
        let before = self.before_tick;
        let mut drawn = after_tick;
        drawn.translation += (before.translation - after_tick.translation) * (1.0 - fraction);
        if before.rotation != after_tick.rotation {
            drawn.rotation = before.rotation.slerp(after_tick.rotation, fraction);
        }
        transform.set_if_neq(drawn);
        self.swapped = Some(Swapped {
            after_tick,
            drawn,
            written_at: transform.last_changed(),
            had_pose: backend::is_between_ticks(animator),
        });
    }
}

fn restore_transforms(mut characters: Query<(&mut TickTransforms, &mut Transform, &Animator)>) {
    characters
        .par_iter_mut()
        .batching_strategy(large_batches())
        .for_each(|(mut transforms, mut transform, animator)| {
            if let Some(places) = &mut transforms.bypass_change_detection().0 {
                let restored = places.take_after_tick(&transform, animator);
                transform.set_if_neq(restored);
            }
        });
}

fn note_transforms(mut characters: Query<(&mut TickTransforms, &Transform, &Animator)>) {
    characters
        .par_iter_mut()
        .batching_strategy(large_batches())
        .for_each(|(mut transforms, &before_tick, animator)| {
            let slot = &mut transforms.bypass_change_detection().0;
            let is_moved = animator.root_motion().is_some_and(RootMotion::is_applied);
            if !is_moved || animator.is_manual() {
                *slot = None;
                return;
            }
            let places = Places {
                before_tick,
                swapped: None,
            };
            match slot {
                // This keeps the allocation.
                Some(old) => **old = places,
                None => *slot = Some(Box::new(places)),
            }
        });
}

fn interpolate(
    mut characters: Query<(Entity, &mut Animator, &mut TickTransforms, &mut Transform)>,
    mut changed_characters: ResMut<ChangedCharacters>,
    time: Res<Time<Fixed>>,
    ticks: SystemChangeTick,
    timeline: Res<Timeline>,
) {
    changed_characters.set_clock_tick(ticks.this_run());
    let _span = timeline.span(Stage::Advance);
    characters
        .par_iter_mut()
        .batching_strategy(large_batches())
        .for_each(|(entity, mut animator, mut transforms, mut transform)| {
            // Moving the clock overwrites the change tick, which would hide a change by the game.
            if animator.is_changed() {
                changed_characters.mark(entity);
            }
            if backend::show_between_ticks(animator.bypass_change_detection(), time.overstep()) {
                animator.set_changed();
            }
            if let Some(places) = &mut transforms.bypass_change_detection().0 {
                places.interpolate(&mut transform, &animator, time.overstep_fraction());
            }
        });
}
