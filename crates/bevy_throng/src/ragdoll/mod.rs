//! Ragdolls, with the physics engine Avian.
//!
//! When a character gets a [`Ragdoll`], `start` measures its `start_pose`, and `build` spawns a rigid
//! body for each segment of its skeleton, with `joints` between them. Every other bone *rides* on, or
//! moves rigidly with, one of those bodies.
//!
//! On each frame `follow` writes the bones back as a written pose, and `rest` takes the bodies away
//! once they lie still. The pose then stays as it was last written.
//!
//! `takeover` pauses the animator, and gives the pose back to it when the `Ragdoll` is removed.

mod bodies;
mod build;
mod component;
mod follow;
mod joints;
mod rest;
mod rigid_bodies;
mod start;
mod start_pose;
mod takeover;

use bevy::prelude::*;

pub use bodies::{RagdollBodies, RagdollBody};
pub use component::Ragdoll;
pub use rest::RagdollAtRest;

use crate::character::remove_with_character;
use crate::schedule::{AttachSystems, ThrongSystems};

pub(crate) fn plugin(app: &mut App) {
    remove_with_character::<RagdollBodies>(app);
    remove_with_character::<RagdollAtRest>(app);
    remove_with_character::<takeover::Takeover>(app);
    let steps = (
        bodies::despawn_loaded_copies,
        rest::wake_on_other_skeletons,
        follow::move_anchors,
        start::start_ragdolls,
        follow::write_poses,
        follow::move_characters,
        rest::freeze_still_ragdolls,
    );
    app.register_type::<(Ragdoll, bodies::MadeForRagdoll)>()
        .add_observer(takeover::mark_new_ragdoll)
        .add_observer(takeover::give_back_to_clips)
        .add_observer(takeover::remove_bodies_of_disabled)
        .add_systems(
            PostUpdate,
            (
                steps.chain().in_set(AttachSystems::Ragdolls),
                rest::carry_resting_poses
                    .after(TransformSystems::Propagate)
                    .before(ThrongSystems::Cull),
            ),
        );
}
