//! Runs each character's [`Animator`](crate::Animator): moves its clock on, applies its root motion
//! and triggers its events. Nothing here works on joints; that is the `pose` folder's job.
//!
//! `advance` does that on each frame, or `fixed_step` on each tick.
//!
//! A character can follow Bevy's own `AnimationPlayer` instead, which `player` does.

mod advance;
mod events;
mod fixed_step;
#[cfg(feature = "animation_player")]
pub(crate) mod player;

use bevy::prelude::*;

pub use events::{
    ClipEvent, ClipFinished, ClipLooped, ClipWindowBegan, ClipWindowEnded, StateEntered, StateLeft,
};

use crate::schedule::{AdvanceSystems, PrepareSystems};

/// How often the characters' time moves on.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Step {
    #[default]
    Frame,
    Fixed,
}

pub(crate) fn build(app: &mut App, step: Step) {
    app.insert_resource(step);
    match step {
        Step::Frame => app.add_systems(PreUpdate, advance::advance.in_set(AdvanceSystems::Clocks)),
        Step::Fixed => app.add_plugins(fixed_step::plugin),
    };
    app.add_systems(
        PostUpdate,
        advance::bind_and_deliver.in_set(PrepareSystems::BindAndDeliver),
    );
}
