//! The components that a game spawns, [`Character`], [`Animator`], [`Outfit`] and
//! [`StateMachines`], and how a character gets from its asset handles to a loaded model.
//!
//! Loading ends with the character's [`LoadedModel`] filled in, which is what the later folders
//! read. Problems on the way become a [`CharacterError`] and an event.

mod animator;
mod changes;
mod component;
mod error;
mod events;
mod files;
mod library;
mod loaded_model;
mod loading;
mod machines;
mod model_loader;
mod outfit;

use bevy::prelude::*;

pub use animator::Animator;
pub(crate) use changes::{ChangedCharacters, Changes, Writer};
pub use component::Character;
pub(crate) use component::{add_to_every_character, remove_with_character};
pub use error::{CharacterError, SwapFailure};
pub(crate) use events::CharacterEvents;
pub use events::{CharacterFailed, CharacterReady, RequestRefused};
pub(crate) use files::{CharacterFiles, LoadStatus};
pub(crate) use library::Library;
pub(crate) use loaded_model::LoadedModel;
pub(crate) use loading::{PendingAnimators, load_in_tick, read_new_files, uses_file};
pub use machines::StateMachines;
pub(crate) use model_loader::{ModelLoader, ModelRequest};
pub use outfit::Outfit;
pub(crate) use outfit::WornParts;

use crate::schedule::PrepareSystems;

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<(Character, Animator, Outfit, StateMachines)>()
        .init_resource::<ChangedCharacters>()
        .init_resource::<PendingAnimators>()
        .add_plugins(component::plugin)
        .add_observer(loading::revisit_when_enabled)
        .add_systems(
            PostUpdate,
            (
                (loading::mark_changed_requests, loading::load_characters)
                    .chain()
                    .in_set(PrepareSystems::Load),
                loading::trigger_ready.in_set(PrepareSystems::Ready),
            ),
        );
}
