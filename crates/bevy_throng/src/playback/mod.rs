//! Runs each character's [`Animator`](crate::Animator): moves its clock on, applies its root motion
//! and triggers its events. Nothing here works on joints; that is the `pose` folder's job.
//!
//! A character can follow Bevy's own `AnimationPlayer` instead, which `player` does.

mod advance;
mod events;
#[cfg(feature = "animation_player")]
pub(crate) mod player;

use bevy::prelude::*;

pub use events::{ClipEvent, ClipFinished, ClipLooped};

use crate::schedule::{AdvanceSystems, PrepareSystems};

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, advance::advance.in_set(AdvanceSystems::Clocks));
    app.add_systems(
        PostUpdate,
        advance::bind_and_deliver.in_set(PrepareSystems::BindAndDeliver),
    );
}
