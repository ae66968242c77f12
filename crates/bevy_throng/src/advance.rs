//! Moves each character's clock on, and delivers what came of it.

use std::sync::Arc;
use std::time::Duration;

use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_core::{Notice, RootMotion};
use throng_gpu::Stage;

use crate::animator::Animator;
use crate::character::Character;
use crate::events::Herald;
use crate::loading::Loaded;
use crate::profile::Timeline;
use crate::touched::Touched;

#[derive(SystemParam)]
pub(crate) struct Playbacks<'w, 's> {
    characters: Query<
        'w,
        's,
        (
            Entity,
            &'static Character,
            &'static Loaded,
            &'static mut Animator,
            &'static mut Transform,
        ),
    >,
    herald: Herald<'w, 's>,
    timeline: Res<'w, Timeline>,
    notices: Local<'s, Parallel<Vec<(Entity, Notice)>>>,
    in_order: Local<'s, Vec<(Entity, Notice)>>,
}

pub(crate) fn advance(
    mut playbacks: Playbacks,
    mut touched: ResMut<Touched>,
    time: Res<Time>,
    ticks: SystemChangeTick,
) {
    touched.advanced_at = ticks.this_run();
    let (span, notices) = (playbacks.timeline.span(Stage::Advance), &*playbacks.notices);
    playbacks
        .characters
        .par_iter_mut()
        .batching_strategy(crate::schedule::light_work())
        .for_each(|character| {
            let (entity, _, _, animator, _) = &character;
            if animator.is_changed() {
                touched.noted.borrow_local_mut().push(*entity);
            }
            step(character, Some(time.delta()), notices);
        });
    drop(span);
    playbacks.announce();
}

/// Binds new models, and delivers what requests and manual steps have caused since `advance`.
pub(crate) fn settle(mut playbacks: Playbacks, mut unsettled: ResMut<Unsettled>) {
    let span = playbacks.timeline.span(Stage::Advance);
    let mut characters = playbacks.characters.iter_many_mut(unsettled.0.drain(..));
    while let Some(character) = characters.fetch_next() {
        step(character, None, &playbacks.notices);
    }
    drop(span);
    playbacks.announce();
}

/// The few characters that [`settle`] has work for. Loading finds them.
#[derive(Resource, Default)]
pub(crate) struct Unsettled(pub(crate) Vec<Entity>);

#[inline]
fn needs_binding(loaded: &Loaded, animator: &Animator) -> bool {
    loaded.model.as_ref().is_some_and(|model| {
        animator
            .model()
            .is_none_or(|bound| !Arc::ptr_eq(bound, model))
    }) && !throng_core::backend::plays_graph(animator)
}

#[inline]
pub(crate) fn needs_settling(loaded: &Loaded, animator: &Animator) -> bool {
    animator.has_notices() || animator.root_motion().is_some() || needs_binding(loaded, animator)
}

/// `time` is `None` when settling.
#[inline]
fn step(
    (entity, character, loaded, mut animator, mut transform): (
        Entity,
        &Character,
        &Loaded,
        Mut<Animator>,
        Mut<Transform>,
    ),
    time: Option<Duration>,
    notices: &Parallel<Vec<(Entity, Notice)>>,
) {
    let is_answered = time.is_none() && loaded.answers(character, &animator);
    match (time, &loaded.model) {
        // A pose that time does not change need not be evaluated again.
        (Some(time), Some(_)) if !animator.is_manual() && animator.is_still() => {
            animator.bypass_change_detection().advance(time)
        }
        (Some(time), Some(_)) if !animator.is_manual() => animator.advance(time),
        (None, Some(model)) if is_answered && needs_binding(loaded, &animator) => {
            animator.bind(model)
        }
        _ => {}
    }
    let animator = animator.bypass_change_detection();
    if animator.root_motion().is_some_and(RootMotion::is_applied) {
        let motion = animator.take_root_motion();
        if motion != default() {
            transform.translation = transform.transform_point(motion.translation);
            // A mirrored character turns the other way.
            let turn = if transform.scale.x * transform.scale.z < 0.0 {
                motion.rotation.inverse()
            } else {
                motion.rotation
            };
            transform.rotation = (transform.rotation * turn).normalize();
        }
    }
    if animator.has_notices() {
        let mut notices = notices.borrow_local_mut();
        if is_answered {
            notices.extend(animator.drain_notices().map(|notice| (entity, notice)));
        } else {
            notices.extend(animator.drain_crossings().map(|notice| (entity, notice)));
        }
    }
}

impl Playbacks<'_, '_> {
    fn announce(&mut self) {
        // The order must not depend on how the threads shared the work.
        self.notices.drain_into(&mut self.in_order);
        self.in_order.sort_by_key(|(entity, _)| entity.index_u32());
        for (entity, notice) in self.in_order.drain(..) {
            let model = self
                .characters
                .get(entity)
                .ok()
                .and_then(|(.., animator, _)| animator.model());
            self.herald
                .announce(entity, notice, model.map(|model| &**model));
        }
    }
}
