//! The changes that a program makes to single joints after blending.
//!
//! Playback compiles them from a game's requests, with the bones resolved and the targets moved
//! from the world to model space. The `steer` stage applies them.

use glam::{Vec2, Vec3, Vec3A};

use crate::math::Trs;

/// One change to one joint, in the terms that both back ends need.
#[derive(Clone, Copy, Debug)]
pub struct Steering {
    /// The joint's index in the rig. For IK it is the end of the limb.
    pub joint: usize,
    /// How much of the change is made, in 0..=1.
    pub weight: f32,
    /// What is done.
    pub kind: SteeringKind,
}

/// What a [`Steering`] does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SteeringKind {
    /// Blends towards another local transform.
    Replace {
        /// The new local transform.
        to: Trs,
        /// For translation, rotation and scale: 1 if it is replaced, and 0 if it is left alone.
        channels: Vec3,
    },
    /// Adds a difference, as an additive layer does.
    Offset(Trs),
    /// Turns the joint to face a point.
    LookAt {
        /// The point, in model space.
        target: Vec3A,
        /// The axis that should point at it, in the joint's space. If zero, nothing turns.
        forward: Vec3A,
        /// The cosine and sine of half the largest angle that the joint may turn by.
        half_limit: Vec2,
    },
    /// Two-bone IK: turns the joint's parent and grandparent to put the joint on a point.
    Reach {
        /// The point, in model space.
        target: Vec3A,
        /// A point in model space that the limb bends towards. Without one, it keeps its bend.
        pole: Option<Vec3A>,
    },
}
