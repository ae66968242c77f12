//! Finds the characters that loading and settling must look at, without reading everyone's state.

use bevy::ecs::change_detection::Tick;
use bevy::prelude::*;
use bevy::utils::Parallel;

use crate::animator::Animator;
use crate::character::Character;

/// `advance` changes nearly every animator on every frame, so change detection alone cannot tell
/// which ones the game has changed.
#[derive(Resource, Default)]
pub(crate) struct Touched {
    /// Changes with this tick are `advance`'s own.
    pub(crate) advanced_at: Tick,
    /// Those whose change `advance` has written over, and those that still wait for a file.
    pub(crate) noted: Parallel<Vec<Entity>>,
}

impl Touched {
    /// Each of them once, or `None` if they are so many that a parallel pass over all is quicker.
    pub(crate) fn take<'a>(
        &mut self,
        characters: impl Iterator<Item = (Entity, Ref<'a, Character>, Ref<'a, Animator>)>,
    ) -> Option<Vec<Entity>> {
        const MANY: usize = 2048;
        let mut touched = Vec::new();
        self.noted.drain_into(&mut touched);
        let changed = characters.filter(|(_, character, animator)| {
            character.is_changed()
                || (animator.is_changed() && animator.last_changed() != self.advanced_at)
        });
        touched.extend(
            changed
                .map(|(entity, ..)| entity)
                .take(MANY.saturating_sub(touched.len())),
        );
        (touched.len() < MANY).then(|| {
            touched.sort_unstable();
            touched.dedup();
            touched
        })
    }
}
