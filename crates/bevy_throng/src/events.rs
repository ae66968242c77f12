//! What the plugin tells observers. Each event targets the character's entity.

use bevy::prelude::*;
use throng_core::{AnimationError, ClipId, Model, Notice};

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
    /// The clip's name.
    pub clip_name: String,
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
    /// The clip's name.
    pub clip_name: String,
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
    /// The clip's name.
    pub clip_name: String,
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
        self.commands.trigger(CharacterFailed {
            entity,
            error,
            prop: None,
        });
    }

    pub(crate) fn fail_prop(&mut self, entity: Entity, prop: Entity, error: CharacterError) {
        self.log.error(&error);
        self.commands.trigger(CharacterFailed {
            entity,
            error,
            prop: Some(prop),
        });
    }

    pub(crate) fn refuse(&mut self, entity: Entity, error: AnimationError) {
        self.log.error(&error);
        self.commands.trigger(RequestRefused { entity, error });
    }

    pub(crate) fn announce(&mut self, entity: Entity, notice: Notice, model: Option<&Model>) {
        let name_of = |clip: ClipId| {
            let found =
                model.and_then(|model| Some(&model.clips()[model.clip_id(clip).ok()?.index()]));
            found.map_or_else(String::new, |clip| clip.name().into())
        };
        match notice {
            Notice::Event {
                layer,
                clip,
                name,
                time,
                ..
            } => self.commands.trigger(ClipEvent {
                entity,
                layer,
                clip,
                clip_name: name_of(clip),
                name: name.into(),
                time,
            }),
            Notice::Looped { layer, clip, .. } => self.commands.trigger(ClipLooped {
                entity,
                layer,
                clip,
                clip_name: name_of(clip),
            }),
            Notice::Finished { layer, clip, .. } => self.commands.trigger(ClipFinished {
                entity,
                layer,
                clip,
                clip_name: name_of(clip),
            }),
            Notice::Refused(error) => self.refuse(entity, error),
            _ => {}
        }
    }
}
