//! [`SpringChain`], the game's description of some bones that swing, and its builders.
//!
//! The names of the fields are part of the saved format.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::error::{AnimationError, Quantity};
use crate::id::BoneRef;
use crate::math::Capsule;

/// Bones that swing behind their animation, as a cape, a ponytail or a tail does.
///
/// ```
/// # use throng_core::{Capsule, SpringChain, glam::Vec3};
/// let cape = SpringChain::below("cape_1")
///     .with_stiffness(30.0)
///     .with_collider("hips", Capsule::sphere(Vec3::ZERO, 0.18));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpringChain {
    pub(super) bone: BoneRef,
    /// If this is set, the chain is that one bone, with its tip here.
    pub(super) tip: Option<Vec3>,
    pub(super) stiffness: f32,
    pub(super) damping: f32,
    pub(super) drag: f32,
    pub(super) gravity: Vec3,
    pub(super) radius: f32,
    pub(super) colliders: Vec<(BoneRef, Capsule)>,
}

impl SpringChain {
    /// `bone` and all below it. Each points at its first child, and the last of a branch at the far
    /// end of its vertices.
    pub fn below(bone: impl Into<BoneRef>) -> Self {
        Self {
            bone: bone.into(),
            tip: None,
            stiffness: 60.0,
            damping: 6.0,
            drag: 1.0,
            gravity: Vec3::new(0.0, -9.81, 0.0),
            radius: 0.0,
            colliders: Vec::new(),
        }
    }

    /// `bone` alone, with its weight at `tip`, which is in the bone's own space.
    pub fn single(bone: impl Into<BoneRef>, tip: Vec3) -> Self {
        Self {
            tip: Some(tip),
            ..Self::below(bone)
        }
    }

    /// How hard each tip is pulled to where the animation has it: the acceleration for each unit of
    /// distance. The default is 60, and 0 hangs like a rope. More than 10,000 makes no difference.
    #[must_use]
    pub fn with_stiffness(mut self, stiffness: f32) -> Self {
        self.stiffness = stiffness;
        self
    }

    /// How quickly swinging dies down, as a rate for each second. The default is 6. At twice the
    /// square root of the stiffness, a bone no longer overshoots.
    #[must_use]
    pub fn with_damping(mut self, damping: f32) -> Self {
        self.damping = damping;
        self
    }

    /// How quickly each tip takes on the speed of the air, as a rate for each second. This is what
    /// makes a chain trail behind a runner, and blow in the wind. The default is 1.
    #[must_use]
    pub fn with_drag(mut self, drag: f32) -> Self {
        self.drag = drag;
        self
    }

    /// An acceleration in the world. The default is 9.81 downwards.
    #[must_use]
    pub fn with_gravity(mut self, gravity: Vec3) -> Self {
        self.gravity = gravity;
        self
    }

    /// How far each tip stays from the colliders, in its bone's units. The default is 0.
    #[must_use]
    pub fn with_radius(mut self, radius: f32) -> Self {
        self.radius = radius;
        self
    }

    /// Adds a sphere or a capsule on a bone, which the chain's tips stay out of.
    #[must_use]
    pub fn with_collider(mut self, bone: impl Into<BoneRef>, shape: Capsule) -> Self {
        self.colliders.push((bone.into(), shape));
        self
    }

    /// Checks that every number is finite, and that no rate or radius is negative.
    pub(super) fn check(&self) -> Result<(), AnimationError> {
        for value in [self.stiffness, self.damping, self.drag, self.radius] {
            Quantity::Spring.not_negative(value)?;
        }
        if !self.gravity.is_finite() || !self.tip.is_none_or(Vec3::is_finite) {
            return Err(AnimationError::NotFinite(Quantity::Spring));
        }
        for (_, shape) in &self.colliders {
            AnimationError::check_capsule(shape)?;
        }
        Ok(())
    }
}
