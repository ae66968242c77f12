//! Moves each character's clock on, and delivers what comes of it: root motion and events.
//!
//! [`advance`] does that for everyone before `Update`. The game may then make requests, or step an
//! animator by hand, so [`bind_and_deliver`] delivers the results of those in the same frame.

use std::time::Duration;

use bevy::ecs::query::QueryData;
use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_core::{Motion, Notice, RootMotion, backend};
use throng_gpu::Stage;

use super::events::trigger_notice;
use crate::character::{
    Animator, ChangedCharacters, Character, CharacterEvents, LoadedModel, PendingAnimators,
};
use crate::schedule::large_batches;
use crate::timing::Timeline;

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Playing {
    entity: Entity,
    character: &'static Character,
    loaded: &'static mut LoadedModel,
    pub(super) animator: &'static mut Animator,
    transform: &'static mut Transform,
}

pub(super) fn advance(
    mut characters: Query<Playing>,
    mut notices: NoticeQueue,
    mut changed_characters: ResMut<ChangedCharacters>,
    time: Res<Time>,
    ticks: SystemChangeTick,
    timeline: Res<Timeline>,
) {
    changed_characters.set_clock_tick(ticks.this_run());
    let span = timeline.span(Stage::Advance);
    let pending = notices.pending();
    characters
        .par_iter_mut()
        .batching_strategy(large_batches())
        .for_each(|mut playing| {
            // Moving the clock overwrites the change tick, which would hide a change by the game.
            if playing.animator.is_changed() {
                changed_characters.mark(playing.entity);
            }
            playing.advance_clock(time.delta());
            playing.apply_root_motion();
            playing.collect_notices(Refusals::Keep, pending);
        });
    drop(span);
    notices.trigger_events(&characters);
}

/// Binds animators to their new models, and delivers what has happened since [`advance`].
pub(super) fn bind_and_deliver(
    mut characters: Query<Playing>,
    mut notices: NoticeQueue,
    mut pending_animators: ResMut<PendingAnimators>,
    timeline: Res<Timeline>,
) {
    let span = timeline.span(Stage::Advance);
    for entity in pending_animators.0.drain(..) {
        let Ok(mut playing) = characters.get_mut(entity) else {
            continue;
        };
        let refusals = if playing.has_all_its_files() {
            playing.bind_if_complete();
            Refusals::Deliver
        } else {
            Refusals::Keep
        };
        playing.apply_root_motion();
        playing.collect_notices(refusals, &notices.pending);
    }
    drop(span);
    notices.trigger_events(&characters);
}

/// What to do with an animator's refused requests. They are kept back until all of its files are
/// there, because a clip that it lacks may be in a library that is still loading.
#[derive(Clone, Copy)]
pub(super) enum Refusals {
    Keep,
    Deliver,
}

impl PlayingItem<'_, '_> {
    /// Whether the plugin moves its time on.
    #[inline]
    pub(super) fn follows_clock(&self) -> bool {
        self.loaded.model.is_some() && !self.animator.is_manual()
    }

    #[inline]
    fn advance_clock(&mut self, delta: Duration) {
        if !self.follows_clock() {
            return;
        }
        if self.animator.is_still() {
            // The pose stays as it is, and an unchanged animator is not posed again.
            self.animator.bypass_change_detection().advance(delta);
        } else {
            self.animator.advance(delta);
        }
    }

    fn has_all_its_files(&self) -> bool {
        self.loaded
            .is_complete_for(&self.character.0, &self.animator)
    }

    /// Gives the animator the model and the machines that it lacks, once all of its files are there.
    #[inline]
    pub(super) fn bind_if_complete(&mut self) {
        if !self.loaded.is_missing_from(&self.animator) || !self.has_all_its_files() {
            return;
        }
        let loaded = self.loaded.bypass_change_detection();
        if let Some(model) = loaded.model_to_bind(&self.animator) {
            self.animator.bind(model);
        }
        loaded.machines.give_to(&mut self.animator);
    }

    /// Moves the character by the root motion that has built up, unless the game takes that itself.
    #[inline]
    pub(super) fn apply_root_motion(&mut self) {
        let animator = self.animator.bypass_change_detection();
        if !animator.root_motion().is_some_and(RootMotion::is_applied) {
            return;
        }
        let motion = animator.take_root_motion();
        if motion != Motion::default()
            && let Some(unapplied_travel) = backend::unapplied_travel(animator)
        {
            move_by(&mut self.transform, unapplied_travel, motion);
        }
    }

    #[inline]
    pub(super) fn collect_notices(
        &mut self,
        refusals: Refusals,
        pending: &Parallel<Vec<PendingNotice>>,
    ) {
        let animator = self.animator.bypass_change_detection();
        if !animator.has_notices() {
            return;
        }
        let character = self.entity;
        let with_character = |notice| PendingNotice { character, notice };
        let mut pending = pending.borrow_local_mut();
        match refusals {
            // Crossings are the notices of time passing: a clip's events, its loops and its end.
            Refusals::Keep => pending.extend(animator.drain_crossings().map(with_character)),
            Refusals::Deliver => pending.extend(animator.drain_notices().map(with_character)),
        }
    }
}

/// Applies `motion`, which is in the character's own space.
///
/// Far from the origin, an `f32` is too coarse for one frame's step: at 100 km it moves 8 mm at a
/// time. So what rounding leaves out is kept in `unapplied_travel`, and added to the next step.
fn move_by(transform: &mut Transform, unapplied_travel: &mut Vec3, motion: Motion) {
    let step = transform.rotation * (transform.scale * motion.translation);
    let travel = step + *unapplied_travel;
    let start = transform.translation;
    transform.translation = start + travel;
    let left_out = travel - (transform.translation - start);
    // One frame with a NaN transform must not spoil all later ones.
    *unapplied_travel = if left_out.is_finite() {
        left_out
    } else {
        Vec3::ZERO
    };

    let is_mirrored = transform.scale.x * transform.scale.z < 0.0;
    let turn = if is_mirrored {
        motion.rotation.inverse()
    } else {
        motion.rotation
    };
    transform.rotation = (transform.rotation * turn).normalize();
}

/// Something that happened to an animator, and has yet to be triggered as an event.
pub(super) struct PendingNotice {
    character: Entity,
    notice: Notice,
}

/// Gathers notices from many threads, and triggers their events from one.
#[derive(SystemParam)]
pub(super) struct NoticeQueue<'w, 's> {
    pending: Local<'s, Parallel<Vec<PendingNotice>>>,
    /// Empty between calls, and kept for its memory.
    sorted: Local<'s, Vec<PendingNotice>>,
    events: CharacterEvents<'w, 's>,
}

impl NoticeQueue<'_, '_> {
    pub(super) fn pending(&self) -> &Parallel<Vec<PendingNotice>> {
        &self.pending
    }

    pub(super) fn trigger_events(&mut self, characters: &Query<Playing>) {
        // The order must not depend on how the threads shared the work. The sort is stable, so each
        // character's own events stay in order.
        self.pending.drain_into(&mut self.sorted);
        self.sorted
            .sort_by_key(|pending| pending.character.index_u32());

        for PendingNotice { character, notice } in self.sorted.drain(..) {
            let playing = characters.get(character).ok();
            let model = playing.and_then(|playing| playing.animator.model());
            trigger_notice(
                &mut self.events,
                character,
                notice,
                model.map(AsRef::as_ref),
            );
        }
    }
}
