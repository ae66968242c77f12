//! Lets a character follow players that are on other entities, as those of a glTF scene are.
//!
//! Whoever inserts [`DrivenByPlayers`] also reads [`PlayersFailed`], and decides what becomes of a
//! character whose players cannot be followed.

use bevy::prelude::*;
use smallvec::SmallVec;

use super::error::PlayerError;

/// The players that a character follows, in place of any on its own entity. If there are several,
/// no two may move the same joint.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct DrivenByPlayers(pub(crate) SmallVec<[PlayerLink; 1]>);

/// One player, and the joints that it moves.
#[derive(Clone, Copy)]
pub(crate) struct PlayerLink {
    /// The entity that has the `AnimationPlayer` and the `AnimationGraphHandle`.
    pub(crate) entity: Entity,
    /// The player moves only this joint and its descendants. `None` for the whole skeleton.
    pub(crate) top_joint: Option<usize>,
}

impl PlayerLink {
    /// A player that moves every joint.
    pub(crate) fn whole_skeleton(entity: Entity) -> Self {
        Self {
            entity,
            top_joint: None,
        }
    }
}

/// Says that a character with [`DrivenByPlayers`] could not follow them in this frame, and holds
/// its last pose. Nothing has been logged.
#[derive(Message)]
pub(crate) struct PlayersFailed {
    pub(crate) character: Entity,
    /// The name of the character's file.
    pub(crate) file_name: String,
    pub(crate) error: PlayerError,
}
