//! The component that a game inserts to make a character fall.

use avian3d::prelude::CollisionLayers;
use bevy::prelude::*;
use throng_core::{AnimationError, BoneRef, Quantity};

use crate::reflected;

/// Hands a [`Character`](crate::Character) over to physics. Removing it fades back to the clips.
/// Needs the `avian3d` feature, and Avian's `PhysicsPlugins`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_throng::prelude::*;
/// # fn kill(mut commands: Commands, hit: bevy_throng::Hit, direction: Vec3) {
/// let ragdoll = Ragdoll::default().with_impulse(hit.point, direction * 150.0);
/// commands.entity(hit.character).insert(ragdoll);
/// # }
/// ```
///
/// The default covers the whole body. That pauses the [`Animator`](crate::Animator) until it is removed,
/// and keeps the character's `Transform` on the ground under the hips. When it comes to rest, it swaps
/// its [`RagdollBodies`](crate::RagdollBodies) for [`RagdollAtRest`](crate::RagdollAtRest). Insert it
/// again to wake it, or to strike it once more as it falls.
#[derive(Component, Clone, Debug, Reflect)]
#[reflect(Component, Clone, Debug, Default)]
#[component(immutable)]
#[type_path = "bevy_throng"]
pub struct Ragdoll {
    // Saved scenes hold these fields by name.
    /// `None` for the whole body.
    pub(super) top: Option<reflected::BoneRef>,
    pub(super) mass: f32,
    pub(super) fade_out: f32,
    pub(super) freezes: bool,
    /// The bits of the collision layers that it is on, and of those that it collides with.
    memberships: u32,
    filters: u32,
    /// These are for the moment at which it starts, so a scene does not keep them.
    #[reflect(ignore)]
    pub(super) velocity: Option<Vec3>,
    #[reflect(ignore)]
    pub(super) impulse: Option<Impulse>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Impulse {
    pub(super) point: Vec3,
    pub(super) momentum: Vec3,
}

impl Default for Ragdoll {
    fn default() -> Self {
        let layers = CollisionLayers::default();
        Self {
            top: None,
            mass: 70.0,
            fade_out: 0.4,
            freezes: true,
            memberships: layers.memberships.0,
            filters: layers.filters.0,
            velocity: None,
            impulse: None,
        }
    }
}

impl Ragdoll {
    /// Only `bone` and what is below it, such as an arm that hangs limp. The rest plays on.
    pub fn below(bone: impl Into<BoneRef>) -> Self {
        Self {
            top: Some(reflected::BoneRef(bone.into())),
            ..default()
        }
    }

    /// The mass of the whole character, which its bodies share by their volumes. The default is 70.
    #[must_use]
    pub fn with_mass(mut self, mass: f32) -> Self {
        self.mass = mass;
        self
    }

    /// How long the pose takes to fade back to the clips when this is removed. The default is 0.4.
    #[must_use]
    pub fn with_fade_out(mut self, seconds: f32) -> Self {
        self.fade_out = seconds;
        self
    }

    /// The collision layers of its bodies.
    #[must_use]
    pub fn with_layers(mut self, layers: CollisionLayers) -> Self {
        self.memberships = layers.memberships.0;
        self.filters = layers.filters.0;
        self
    }

    /// The velocity that the character's `Transform` has, beside any root motion. The default is
    /// its `LinearVelocity`, or without one, how far the game has moved it in this frame.
    #[must_use]
    pub fn with_velocity(mut self, velocity: Vec3) -> Self {
        self.velocity = Some(velocity);
        self
    }

    /// Strikes it at a point in the world as it starts. The impulse is a mass times a velocity.
    #[must_use]
    pub fn with_impulse(mut self, point: Vec3, impulse: Vec3) -> Self {
        self.impulse = Some(Impulse {
            point,
            momentum: impulse,
        });
        self
    }

    /// Keeps its bodies when it comes to rest, so that it can still be pushed about.
    #[must_use]
    pub fn without_freezing(mut self) -> Self {
        self.freezes = false;
        self
    }

    pub(super) fn is_whole_body(&self) -> bool {
        self.top.is_none()
    }

    pub(super) fn layers(&self) -> CollisionLayers {
        CollisionLayers::from_bits(self.memberships, self.filters)
    }

    /// Checks that physics can work with its numbers.
    pub(super) fn check(&self) -> Result<(), AnimationError> {
        if !self.mass.is_normal() || self.mass < 0.0 {
            return Err(AnimationError::OutOfRange(Quantity::RagdollMass));
        }
        if !(0.0..f32::INFINITY).contains(&self.fade_out) {
            return Err(AnimationError::OutOfRange(Quantity::FadeDuration));
        }
        let is_finite =
            |impulse: Impulse| impulse.point.is_finite() && impulse.momentum.is_finite();
        if !self.velocity.is_none_or(Vec3::is_finite) || !self.impulse.is_none_or(is_finite) {
            return Err(AnimationError::NotFinite(Quantity::RagdollMotion));
        }
        Ok(())
    }
}
