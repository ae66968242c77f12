//! The events about a character as a whole: that it is ready, or that something went wrong. Each
//! targets the character's entity. The events of its clips are in the `playback` folder.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use throng_core::AnimationError;

use super::error::CharacterError;
use crate::log_once::LogOnce;

/// The character's model and clips have loaded. Triggered again after each reload or change of
/// those, but not for another [`Outfit`](crate::Outfit).
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct CharacterReady {
    /// The character.
    pub entity: Entity,
}

/// Something that the character needs could not be had. Other characters carry on.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct CharacterFailed {
    /// The character.
    pub entity: Entity,
    /// What went wrong.
    pub error: CharacterError,
    /// The [`Prop`](crate::Prop) that is left out, if that is all. The character is still drawn.
    pub prop: Option<Entity>,
}

/// A name or number was wrong, so the request changed nothing.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct RequestRefused {
    /// The character.
    pub entity: Entity,
    /// What was wrong.
    pub error: AnimationError,
}

/// Reports a problem both ways: in the log, once, and as an event on the character, every time.
#[derive(SystemParam)]
pub(crate) struct CharacterEvents<'w, 's> {
    /// A system's other commands go here too, so that they stay in order with the events.
    pub(crate) commands: Commands<'w, 's>,
    pub(crate) log: Res<'w, LogOnce>,
}

impl CharacterEvents<'_, '_> {
    /// Triggers [`CharacterFailed`].
    pub(crate) fn fail(&mut self, character: Entity, error: CharacterError) {
        self.log.error(&error);
        self.commands.trigger(CharacterFailed {
            entity: character,
            error,
            prop: None,
        });
    }

    /// Triggers [`CharacterFailed`] for a prop that is left out.
    pub(crate) fn fail_prop(&mut self, character: Entity, prop: Entity, error: CharacterError) {
        self.log.error(&error);
        self.commands.trigger(CharacterFailed {
            entity: character,
            error,
            prop: Some(prop),
        });
    }

    /// Triggers [`RequestRefused`].
    pub(crate) fn refuse(&mut self, character: Entity, error: AnimationError) {
        self.log.error(&error);
        self.commands.trigger(RequestRefused {
            entity: character,
            error,
        });
    }
}
