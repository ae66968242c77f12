//! The events that clips cause as they play. Each targets the character's entity.
//!
//! `throng_core` knows nothing of Bevy, so a playback collects these as [`Notice`]s, and
//! [`trigger_notice`] turns each into its event.

use bevy::prelude::*;
use smol_str::SmolStr;
use throng_core::{ClipId, Model, Notice};

use crate::character::CharacterEvents;

/// A clip passed an event, from [`ClipAnnotations`](crate::ClipAnnotations) or from
/// [`add_event`](throng_core::Playback::add_event).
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
    /// How many passes this stands for. It is 1, unless the frame had too many to report each.
    pub count: u64,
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
    /// How many loops this stands for. It is 1, unless the frame had too many to report each.
    pub count: u64,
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

/// A clip entered one of its [windows](crate::ClipAnnotations::window).
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct ClipWindowBegan {
    /// The character.
    pub entity: Entity,
    /// The layer that plays the clip.
    pub layer: usize,
    /// The clip.
    pub clip: ClipId,
    /// The window's name.
    pub name: SmolStr,
}

/// A window that had begun is over.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct ClipWindowEnded {
    /// The character.
    pub entity: Entity,
    /// The layer that played the clip.
    pub layer: usize,
    /// The clip.
    pub clip: ClipId,
    /// The window's name.
    pub name: SmolStr,
    /// Whether the clip was stopped, replaced or moved before it had played through the window.
    pub is_interrupted: bool,
}

/// One of a character's [`StateMachines`](crate::StateMachines) entered a state, or started in it.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct StateEntered {
    /// The character.
    pub entity: Entity,
    /// The machine's layer.
    pub layer: usize,
    /// The state's name.
    pub state: SmolStr,
}

/// One of them left a state. That comes just before it enters the next, as the fade starts.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct StateLeft {
    /// The character.
    pub entity: Entity,
    /// The machine's layer.
    pub layer: usize,
    /// The state's name.
    pub state: SmolStr,
}

/// Triggers the event that `notice` stands for. `model` is the one that the character plays.
pub(super) fn trigger_notice(
    events: &mut CharacterEvents,
    entity: Entity,
    notice: Notice,
    model: Option<&Model>,
) {
    match notice {
        Notice::Event {
            layer,
            clip,
            name,
            time,
            count,
            ..
        } => events.commands.trigger(ClipEvent {
            entity,
            layer,
            clip,
            clip_name: clip_name(model, clip),
            name: name.into(),
            time,
            count,
        }),
        Notice::Looped {
            layer, clip, count, ..
        } => events.commands.trigger(ClipLooped {
            entity,
            layer,
            clip,
            clip_name: clip_name(model, clip),
            count,
        }),
        Notice::Finished { layer, clip, .. } => events.commands.trigger(ClipFinished {
            entity,
            layer,
            clip,
            clip_name: clip_name(model, clip),
        }),
        Notice::WindowBegan {
            layer, clip, name, ..
        } => events.commands.trigger(ClipWindowBegan {
            entity,
            layer,
            clip,
            name,
        }),
        Notice::WindowEnded {
            layer,
            clip,
            name,
            is_interrupted,
            ..
        } => events.commands.trigger(ClipWindowEnded {
            entity,
            layer,
            clip,
            name,
            is_interrupted,
        }),
        Notice::StateEntered { layer, state, .. } => events.commands.trigger(StateEntered {
            entity,
            layer,
            state,
        }),
        Notice::StateLeft { layer, state, .. } => events.commands.trigger(StateLeft {
            entity,
            layer,
            state,
        }),
        Notice::Refused(error) => events.refuse(entity, error),
        _ => {}
    }
}

/// Empty if the clip has gone, as it may have in a reload since the notice was made.
fn clip_name(model: Option<&Model>, clip: ClipId) -> String {
    let Some(model) = model else {
        return String::new();
    };
    match model.clip_id(clip) {
        Ok(current) => model.clips()[current.index()].name().into(),
        Err(_) => String::new(),
    }
}
