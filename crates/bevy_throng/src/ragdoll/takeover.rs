//! Keeps track of what a ragdoll has done to its character's `Animator`, and undoes just that.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use super::bodies::RagdollBodies;
use super::component::Ragdoll;
use super::rest::RagdollAtRest;
use crate::character::Animator;

/// On a character from when it gets a [`Ragdoll`] until that has first started. Bodies may be made
/// again later, but a ragdoll's impulse and velocity are given only once.
#[derive(Component)]
#[component(storage = "SparseSet", clone_behavior = Ignore)]
pub(super) struct NewRagdoll;

/// On a character whose pose a ragdoll has written.
#[derive(Component, Clone, Copy)]
#[component(clone_behavior = Ignore)]
pub(super) struct Takeover {
    fade_out: f32,
    /// Whether the animator is paused by the ragdoll, and not by the game.
    has_paused: bool,
}

impl Takeover {
    /// Pauses the animator if `ragdoll` covers the whole body. `earlier` is what this replaces.
    pub(super) fn begin(
        ragdoll: &Ragdoll,
        earlier: Option<&Self>,
        animator: &mut Animator,
    ) -> Self {
        let is_paused_by_ragdoll = match earlier {
            Some(earlier) => earlier.has_paused,
            // A fallen character that was saved or cloned comes paused, and with its pose.
            None => ragdoll.is_whole_body() && animator.written_weight() == 1.0,
        };
        if is_paused_by_ragdoll {
            animator.resume();
        }

        let has_paused = ragdoll.is_whole_body() && !animator.is_paused();
        if has_paused {
            animator.pause();
        }
        Self {
            fade_out: ragdoll.fade_out,
            has_paused,
        }
    }

    pub(super) fn end(&self, animator: &mut Animator) {
        animator.release_pose(self.fade_out);
        if self.has_paused {
            animator.resume();
        }
    }
}

/// When one `Ragdoll` replaces another, the old bodies stay until the new have taken their speeds.
pub(super) fn mark_new_ragdoll(inserted: On<Insert, Ragdoll>, mut commands: Commands) {
    let mut character = commands.entity(inserted.entity);
    character
        .try_insert(NewRagdoll)
        .try_remove::<RagdollAtRest>();
}

pub(super) fn give_back_to_clips(
    removed: On<Remove, Ragdoll>,
    mut characters: Query<(&Takeover, &mut Animator), Allow<Disabled>>,
    mut commands: Commands,
) {
    if let Ok((takeover, mut animator)) = characters.get_mut(removed.entity) {
        takeover.end(&mut animator);
    }
    let mut character = commands.entity(removed.entity);
    character.try_remove::<(NewRagdoll, Takeover, RagdollBodies, RagdollAtRest)>();
}

/// A disabled character leaves no bodies in the world. It falls on from its pose when it is enabled.
pub(super) fn remove_bodies_of_disabled(
    disabled: On<Add, Disabled>,
    falling: Query<(), (With<RagdollBodies>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    if falling.contains(disabled.entity) {
        commands
            .entity(disabled.entity)
            .try_remove::<RagdollBodies>();
    }
}
