//! What the plugin tells observers. Each event targets the character's entity.

use bevy::prelude::*;
use throng_core::{AnimationError, ClipId, Notice};

use crate::error::{CharacterError, Log};

/// The character's model and clips have loaded. Triggered again after each reload or change.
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

/// A clip passed an event that [`add_event`](throng_core::Playback::add_event) put on it.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct ClipEvent {
    /// The character.
    pub entity: Entity,
    /// The layer that plays the clip.
    pub layer: usize,
    /// The clip.
    pub clip: ClipId,
    /// The event's name.
    pub name: String,
    /// The event's time in the clip, in seconds.
    pub time: f32,
}

/// A clip looped, or came back to its start in ping-pong mode.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct ClipLooped {
    /// The character.
    pub entity: Entity,
    /// The layer that plays the clip.
    pub layer: usize,
    /// The clip.
    pub clip: ClipId,
}

/// A clip that plays once reached its end.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct ClipFinished {
    /// The character.
    pub entity: Entity,
    /// The layer that plays the clip.
    pub layer: usize,
    /// The clip.
    pub clip: ClipId,
}

/// Logs problems and triggers events.
#[derive(bevy::ecs::system::SystemParam)]
pub(crate) struct Herald<'w, 's> {
    pub(crate) commands: Commands<'w, 's>,
    pub(crate) log: Res<'w, Log>,
}

impl Herald<'_, '_> {
    pub(crate) fn fail(&mut self, entity: Entity, error: CharacterError) {
        self.log.error(&error);
        self.commands.trigger(CharacterFailed { entity, error });
    }

    pub(crate) fn refuse(&mut self, entity: Entity, error: AnimationError) {
        self.log.error(&error);
        self.commands.trigger(RequestRefused { entity, error });
    }

    pub(crate) fn announce(&mut self, entity: Entity, notice: Notice) {
        match notice {
            Notice::Event { layer, clip, name, time, .. } => {
                self.commands.trigger(ClipEvent { entity, layer, clip, name: name.into(), time })
            }
            Notice::Looped { layer, clip, .. } => self.commands.trigger(ClipLooped { entity, layer, clip }),
            Notice::Finished { layer, clip, .. } => self.commands.trigger(ClipFinished { entity, layer, clip }),
            Notice::Refused(error) => self.refuse(entity, error),
            _ => {}
        }
    }
}
