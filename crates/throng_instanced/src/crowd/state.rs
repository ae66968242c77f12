//! The CPU's copy of one member, and how time changes that.

use std::sync::Arc;
use std::time::Duration;

use glam::{DVec3, Quat, Vec3};
use serde::{Deserialize, Serialize};
use throng_core::backend::{self, PlainPlayback};
use throng_core::{Model, Playback, RootMotion};

/// One member at one time. Crowds are saved with this, so the names of its fields are a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemberState {
    /// In the crowd's space. Many small steps are added to it, which an `f32` would lose.
    pub position: DVec3,
    /// In the crowd's space.
    pub rotation: Quat,
    /// Along its own axes.
    pub scale: Vec3,
    /// In the crowd's space, for each second.
    pub velocity: Vec3,
    /// What it plays.
    pub playback: PlainPlayback,
    /// The colour of its tint, as `tint.wgsl` reads it.
    pub color: u32,
    /// The flash of its tint.
    pub flash: u32,
    /// A number of the game's own, for its materials.
    pub tag: u32,
    /// Its index among the crowd's variants.
    pub variant: u16,
    /// Whether the game has hidden it.
    pub is_hidden: bool,
}

impl MemberState {
    /// At the origin, in the rest pose, with no tint.
    pub const NEW: Self = Self {
        position: DVec3::ZERO,
        rotation: Quat::IDENTITY,
        scale: Vec3::ONE,
        velocity: Vec3::ZERO,
        playback: PlainPlayback::REST,
        color: u32::MAX,
        flash: 0,
        tag: 0,
        variant: 0,
        is_hidden: false,
    };

    /// Whether it has anything that is in [`MemberExtras`](crate::layout::MemberExtras).
    #[inline]
    pub fn needs_extras(&self) -> bool {
        self.playback.fade.is_some() || self.flash != 0 || self.tag != 0
    }

    /// Whether its transform is a reflection.
    #[inline]
    pub fn is_mirrored(&self) -> bool {
        self.scale.element_product() < 0.0
    }
}

/// Moves members on in time, as the GPU does. The result is the same for a step of any length.
#[derive(Clone, Copy)]
pub struct Mover<'a> {
    /// The model that they play.
    pub model: &'a Arc<Model>,
    /// The crowd's settings, if its members follow their clips' root motion.
    pub root_motion: Option<&'a RootMotion>,
}

impl Mover<'_> {
    /// A whole playback that shows the member's pose, and goes on as the member would.
    pub fn playback(&self, plain: &PlainPlayback) -> Playback {
        let mut playback = backend::from_plain(plain, self.model);
        if let Some(settings) = self.root_motion {
            playback.set_root_motion(settings.clone());
        }
        playback
    }

    /// Moves its clocks and its transform on.
    pub fn advance(&self, member: &mut MemberState, step: Duration) {
        if step.is_zero() {
            return;
        }
        if self.root_motion.is_some() {
            self.apply_root_motion(member, step);
        }
        // A member with a bad velocity is hidden, and is still in its place once that is mended.
        if member.velocity.is_finite() {
            member.position += member.velocity.as_dvec3() * step.as_secs_f64();
        }
        member.playback.advance(step, self.model);
    }

    fn apply_root_motion(&self, member: &mut MemberState, step: Duration) {
        let mut playback = self.playback(&member.playback);
        playback.advance(step);
        let motion = playback.take_root_motion();

        let travel = member.rotation * (member.scale * motion.translation);
        if travel.is_finite() {
            member.position += travel.as_dvec3();
        }
        // In a mirror, a turn goes the other way.
        let turn = if member.scale.x * member.scale.z < 0.0 {
            motion.rotation.inverse()
        } else {
            motion.rotation
        };
        member.rotation = (member.rotation * turn).normalize();
    }
}
