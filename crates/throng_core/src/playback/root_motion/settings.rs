//! The game's choice of which movement counts as root motion.
//!
//! The names of the fields are part of the saved format.

use glam::BVec3;
use serde::{Deserialize, Serialize};

use crate::id::BoneRef;

/// Which bone's movement is root motion, along which of the model's axes, and who applies it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RootMotion {
    pub(super) bone: BoneRef,
    /// The model's axes along which travel is taken.
    pub(super) axes: BVec3,
    /// Whether the turn about Y is taken.
    pub(super) turn: bool,
    /// Whether the engine moves the character. If not, the game collects the motion.
    applied: bool,
}

impl RootMotion {
    /// The travel of `bone` over the ground (X and Z), without its turn, applied to the character.
    pub fn of(bone: impl Into<BoneRef>) -> Self {
        Self {
            bone: bone.into(),
            axes: BVec3::new(true, false, true),
            turn: false,
            applied: true,
        }
    }

    /// Chooses the axes of travel. Movement along the others stays in the pose.
    #[must_use]
    pub fn with_axes(mut self, x: bool, y: bool, z: bool) -> Self {
        self.axes = BVec3::new(x, y, z);
        self
    }

    /// Takes the bone's turn about Y as well.
    #[must_use]
    pub fn with_turn(mut self) -> Self {
        self.turn = true;
        self
    }

    /// Leaves the motion for the game to collect with
    /// [`Playback::take_root_motion`](crate::Playback::take_root_motion).
    #[must_use]
    pub fn handed_over(mut self) -> Self {
        self.applied = false;
        self
    }

    /// Whether the engine moves the character, in place of the game.
    pub fn is_applied(&self) -> bool {
        self.applied
    }
}
