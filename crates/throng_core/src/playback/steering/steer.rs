//! [`Steer`], the game's description of a change to one bone, and its builders.
//!
//! The names of these types and their fields are part of the saved format.

use std::f32::consts::PI;
use std::mem;

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::error::{AnimationError, Quantity};

/// A change to one bone, made after all blending. [`Playback::steer`](crate::Playback::steer)
/// applies it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Steer {
    pub(super) goal: Goal,
    /// As it was given. It is clamped to 0..=1 when it is used.
    pub(super) weight: f32,
}

/// The kinds of steering. [`Steer`]'s constructors say what each does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Goal {
    /// A part that is `None` stays as it is animated.
    Replace {
        translation: Option<Vec3>,
        rotation: Option<Quat>,
        scale: Option<Vec3>,
    },
    Offset {
        translation: Vec3,
        rotation: Quat,
        scale: Vec3,
    },
    LookAt {
        /// A point in the world.
        target: Vec3,
        /// An axis in the bone's own space. `None` means the model's +Z in the rest pose.
        forward: Option<Vec3>,
        /// The largest turn, in radians. It is clamped to 0..=π when it is used.
        limit: f32,
    },
    /// Two-bone IK.
    Reach {
        /// A point in the world.
        target: Vec3,
        /// A point in the world that the limb bends towards.
        pole: Option<Vec3>,
    },
}

impl Steer {
    fn new(goal: Goal) -> Self {
        Self { goal, weight: 1.0 }
    }

    /// Replaces the parts of the bone's local transform that are given.
    pub fn replace(translation: Option<Vec3>, rotation: Option<Quat>, scale: Option<Vec3>) -> Self {
        Self::new(Goal::Replace {
            translation,
            rotation,
            scale,
        })
    }

    /// Moves the bone in its parent's space, and turns and scales it in its own.
    pub fn offset(translation: Vec3, rotation: Quat, scale: Vec3) -> Self {
        Self::new(Goal::Offset {
            translation,
            rotation,
            scale,
        })
    }

    /// Turns the bone to face a point in the world.
    pub fn look_at(target: Vec3) -> Self {
        Self::new(Goal::LookAt {
            target,
            forward: None,
            limit: PI,
        })
    }

    /// Two-bone IK: turns the bone's parent and grandparent to put it on a point in the world,
    /// or as near as the limb allows.
    pub fn reach(target: Vec3) -> Self {
        Self::new(Goal::Reach { target, pole: None })
    }

    /// How much of the change is made, clamped to 0..=1. The default is all of it.
    #[must_use]
    pub fn with_weight(mut self, weight: f32) -> Self {
        self.weight = weight;
        self
    }

    /// For look-at: the most that the bone turns from its animated direction, in radians.
    #[must_use]
    pub fn with_limit(mut self, radians: f32) -> Self {
        if let Goal::LookAt { limit, .. } = &mut self.goal {
            *limit = radians;
        }
        self
    }

    /// For look-at: the axis, in the bone's own space, that points at the target. The default
    /// is the one that points along the model's +Z, glTF's forward, in the rest pose.
    #[must_use]
    pub fn with_forward(mut self, axis: Vec3) -> Self {
        if let Goal::LookAt { forward, .. } = &mut self.goal {
            *forward = Some(axis);
        }
        self
    }

    /// For IK: a point in the world that the knee or elbow bends towards. Without one, the limb
    /// bends the way that it is animated.
    #[must_use]
    pub fn with_pole(mut self, point: Vec3) -> Self {
        if let Goal::Reach { pole, .. } = &mut self.goal {
            *pole = Some(point);
        }
        self
    }

    pub(super) fn is_same_kind_as(&self, other: &Self) -> bool {
        mem::discriminant(&self.goal) == mem::discriminant(&other.goal)
    }

    /// Checks that every number is finite.
    pub(crate) fn check(&self) -> Result<(), AnimationError> {
        Quantity::Weight.finite(self.weight)?;
        if !self.goal.is_finite() {
            return Err(AnimationError::NotFinite(Quantity::Steering));
        }
        Ok(())
    }
}

impl Goal {
    fn is_finite(&self) -> bool {
        match *self {
            Self::Replace {
                translation,
                rotation,
                scale,
            } => {
                translation.is_none_or(Vec3::is_finite)
                    && rotation.is_none_or(Quat::is_finite)
                    && scale.is_none_or(Vec3::is_finite)
            }
            Self::Offset {
                translation,
                rotation,
                scale,
            } => translation.is_finite() && rotation.is_finite() && scale.is_finite(),
            Self::LookAt {
                target,
                forward,
                limit,
            } => target.is_finite() && forward.is_none_or(Vec3::is_finite) && limit.is_finite(),
            Self::Reach { target, pole } => target.is_finite() && pole.is_none_or(Vec3::is_finite),
        }
    }
}
