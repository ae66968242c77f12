//! Ragdolls, with the physics engine Avian.
//!
//! When a character gets a [`Ragdoll`], `start` takes its pose and speeds from `handover`, and `build`
//! spawns a rigid body for each segment of its skeleton, with `joints` between them. Every other bone
//! *rides* on one of those bodies. On each frame `follow` writes the bones back as a written pose, and
//! `rest` takes the bodies away once they lie still. The pose then stays as it was last written.

mod bodies;
mod build;
mod component;
mod follow;
mod handover;
mod joints;
mod rest;
mod start;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

pub use bodies::{RagdollBodies, RagdollBody};
pub use component::Ragdoll;
pub use rest::RagdollAtRest;

use crate::character::{Animator, remove_with_character};
use crate::schedule::{AttachSystems, ThrongSystems};

pub(crate) fn plugin(app: &mut App) {
    remove_with_character::<RagdollBodies>(app);
    remove_with_character::<RagdollAtRest>(app);
    let steps = (
        bodies::despawn_loaded_copies,
        follow::move_anchors,
        start::start_ragdolls,
        follow::write_poses,
        follow::move_characters,
        rest::freeze_still_ragdolls,
    );
    app.register_type::<(Ragdoll, bodies::MadeForRagdoll)>()
        .add_observer(give_back_to_clips)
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

/// This also runs when one `Ragdoll` replaces another, which then starts from the pose as it is.
fn give_back_to_clips(
    discarded: On<Discard, Ragdoll>,
    mut characters: Query<(&Ragdoll, &mut Animator), Allow<Disabled>>,
    mut commands: Commands,
) {
    let Ok((ragdoll, mut animator)) = characters.get_mut(discarded.entity) else {
        return;
    };
    animator.release_pose(ragdoll.fade_out);
    if ragdoll.is_whole_body() {
        animator.resume();
    }
    commands
        .entity(discarded.entity)
        .try_remove::<(RagdollBodies, RagdollAtRest)>();
}
