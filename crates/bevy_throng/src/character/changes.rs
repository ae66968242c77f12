//! Finds the characters that the game has changed, so that loading need not read everyone's state.
//!
//! Bevy's change detection is not enough here: moving the clocks on changes nearly every
//! [`Animator`] on every frame. So the system that does it records its change tick, and lists the
//! animators that the game had already changed, since it is about to overwrite their ticks.

use bevy::ecs::change_detection::Tick;
use bevy::prelude::*;
use bevy::utils::Parallel;

use super::animator::Animator;
use super::component::Character;

/// From this many changed characters on, a parallel pass over everyone beats looking each one up.
const MANY_CHANGES: usize = 2048;

#[derive(Resource, Default)]
pub(crate) struct ChangedCharacters {
    /// An animator that was last changed at this tick was changed by the clock, not by the game.
    clock_tick: Tick,
    /// Characters that count as changed whatever their ticks say.
    marked: Parallel<Vec<Entity>>,
}

/// Which characters loading must look at.
pub(super) enum Changes {
    /// These, each listed once.
    Few(Vec<Entity>),
    /// So many that it should look at everyone.
    Many,
}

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

    /// The marked characters, and those among `characters` that the game has changed.
    pub(super) fn take<'a>(
        &mut self,
        characters: impl Iterator<Item = (Entity, Ref<'a, Character>, Ref<'a, Animator>)>,
    ) -> Changes {
        let mut changed = Vec::new();
        self.marked.drain_into(&mut changed);
        for (entity, character, animator) in characters {
            if changed.len() >= MANY_CHANGES {
                break;
            }
            let is_game_change = animator.last_changed() != self.clock_tick;
            if character.is_changed() || (animator.is_changed() && is_game_change) {
                changed.push(entity);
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
