//! Finds the characters that the game has changed, so that loading need not read everyone's state.
//!
//! Bevy's change detection is not enough here: moving the clocks on changes nearly every
//! [`Animator`] on every frame. So the system that does it records its change tick, and lists the
//! animators that the game had already changed, since it is about to overwrite their ticks.

use std::iter::zip;

use bevy::ecs::change_detection::Tick;
use bevy::prelude::*;
use bevy::utils::Parallel;

use super::animator::Animator;
use super::component::Character;
use super::loaded_model::LoadedModel;

/// From this many changed characters on, a parallel pass over everyone beats looking each one up.
const MANY_CHANGES: usize = 2048;

#[derive(Resource, Default)]
pub(crate) struct ChangedCharacters {
    /// An animator that was last changed at this tick was changed by the clock, not by the game.
    clock_tick: Tick,
    /// Characters that count as changed whatever their ticks say.
    marked: Parallel<Vec<Entity>>,
    /// What loading found in this frame.
    latest: Changes,
}

/// Which characters the game has changed.
#[derive(Default)]
pub(crate) enum Changes {
    /// These, each listed once.
    Few(Vec<Entity>),
    /// So many that they are not listed, and everyone counts as changed.
    #[default]
    Many,
}

/// See [`ChangedCharacters::last_writer`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Writer {
    Nobody,
    Clock,
    Game,
}

/// Loading's query, read only.
type Characters<'w, 's> = Query<
    'w,
    's,
    (
        Entity,
        Ref<'static, Character>,
        Ref<'static, Animator>,
        &'static LoadedModel,
    ),
>;

impl ChangedCharacters {
    /// Says that changes made at `tick` only move clocks on.
    pub(crate) fn set_clock_tick(&mut self, tick: Tick) {
        self.clock_tick = tick;
    }

    /// Has loading look at this character when it next runs. Any thread can call it.
    #[inline]
    pub(crate) fn mark(&self, character: Entity) {
        self.marked.borrow_local_mut().push(character);
    }

    /// The characters that had been changed when loading ran in this frame. Only
    /// [`Self::last_writer`] knows of later changes.
    pub(crate) fn latest(&self) -> &Changes {
        &self.latest
    }

    /// Who last wrote to an animator, since the system that has it last ran. After a frame of very
    /// many changes, the game counts as having written to all.
    #[inline]
    pub(crate) fn last_writer(&self, animator: &Ref<Animator>) -> Writer {
        if matches!(self.latest, Changes::Many) {
            Writer::Game
        } else if !animator.is_changed() {
            Writer::Nobody
        } else if animator.last_changed() == self.clock_tick {
            Writer::Clock
        } else {
            Writer::Game
        }
    }

    /// Whether anyone but the clock has changed an animator, since the system that has it last ran.
    #[inline]
    pub(super) fn is_changed_by_game(&self, animator: &Ref<Animator>) -> bool {
        animator.is_changed() && animator.last_changed() != self.clock_tick
    }

    /// Brings [`Self::latest`] up to date.
    pub(super) fn update(&mut self, characters: &Characters) {
        self.latest = self.take(characters);
    }

    /// The marked characters, and those among `characters` that the game has changed.
    fn take(&mut self, characters: &Characters) -> Changes {
        let mut changed = Vec::new();
        self.marked.drain_into(&mut changed);

        // Reading the ticks as slices is several times quicker than going entity by entity.
        let Ok(tables) = characters.contiguous_iter() else {
            return Changes::Many;
        };
        for (entities, characters, animators, _) in tables {
            let is_new = |tick: Tick| {
                tick.is_newer_than(animators.last_run_tick(), animators.this_run_tick())
            };
            let ticks = zip(
                characters.changed_ticks_slice(),
                animators.changed_ticks_slice(),
            );
            for (&entity, (&character_tick, &animator_tick)) in zip(entities, ticks) {
                let is_game_change = animator_tick != self.clock_tick;
                if is_new(character_tick) || (is_game_change && is_new(animator_tick)) {
                    changed.push(entity);
                }
            }
        }
        if changed.len() >= MANY_CHANGES {
            return Changes::Many;
        }
        changed.sort_unstable();
        changed.dedup();
        Changes::Few(changed)
    }
}
