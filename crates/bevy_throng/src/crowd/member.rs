//! One member as a plain value, which is what a game adds to a crowd and reads from it.

use bevy::prelude::*;
use throng_core::backend::ClipClock;
use throng_core::{ClipRef, PlayMode};
use throng_instanced::crowd::MemberState;

use super::id::VariantId;
use crate::mesh::{pack_color, unpack_color};

/// One character of a [`Crowd`](crate::Crowd). Build one to [`add`](crate::Crowd::add) it, or
/// [`get`](crate::Crowd::get) a copy of one to read it.
///
/// ```
/// # use bevy::{color::palettes::css::*, prelude::*};
/// # use bevy_throng::prelude::*;
/// let member = Member::at(Vec3::X).facing(1.5).playing("Walk").with_phase(0.3).with_tint(RED);
/// ```
///
/// Its transform and velocity are in the space of the crowd's entity. While any number in them is
/// NaN or infinite, it is hidden.
#[derive(Clone, Debug)]
pub struct Member {
    /// The index of its clip is not used, since that depends on the crowd.
    pub(super) state: MemberState,
    pub(super) clip: Option<ClipRef>,
    /// Whether its phase has been set. If not, it starts where its clip does.
    pub(super) has_phase: bool,
    /// That of its clip. It is zero unless this comes from a crowd whose model has loaded.
    pub(super) duration: f32,
    pub(super) is_finished: bool,
}

impl Default for Member {
    /// A member at the origin, in the rest pose.
    fn default() -> Self {
        Self {
            state: MemberState::NEW,
            clip: None,
            has_phase: false,
            duration: 0.0,
            is_finished: false,
        }
    }
}

impl From<Transform> for Member {
    fn from(transform: Transform) -> Self {
        let mut member = Self::at(transform.translation);
        member.state.rotation = transform.rotation;
        member.state.scale = transform.scale;
        member
    }
}

// Building one.
impl Member {
    /// A member at a position, in the rest pose. `Member::from` takes a whole `Transform`.
    pub fn at(position: Vec3) -> Self {
        let mut member = Self::default();
        member.state.position = position.as_dvec3();
        member
    }

    /// Turns it by an angle about Y, in radians. At zero, a glTF character faces +Z.
    #[must_use]
    pub fn facing(mut self, yaw: f32) -> Self {
        self.state.rotation = Quat::from_rotation_y(yaw);
        self
    }

    /// Scales it by the same factor on every axis.
    #[must_use]
    pub fn with_scale(mut self, scale: f32) -> Self {
        self.state.scale = Vec3::splat(scale);
        self
    }

    /// Has the GPU move it by this much in each second.
    #[must_use]
    pub fn with_velocity(mut self, velocity: Vec3) -> Self {
        self.state.velocity = velocity;
        self
    }

    /// Gives it a clip, which it loops unless it has another mode.
    #[must_use]
    pub fn playing(mut self, clip: impl Into<ClipRef>) -> Self {
        self.clip = Some(clip.into());
        self
    }

    /// Starts it at a fraction of the clip's duration. A random one puts a crowd out of step.
    #[must_use]
    pub fn with_phase(mut self, phase: f32) -> Self {
        self.state.playback.current.position = phase.into();
        self.has_phase = true;
        self
    }

    /// Sets the speed: 1 is the clip's own, 0 holds it, and less plays it backwards.
    #[must_use]
    pub fn with_speed(mut self, speed: f32) -> Self {
        self.state.playback.current.speed = speed;
        self
    }

    /// Sets what the clip does at its end.
    #[must_use]
    pub fn with_mode(mut self, mode: PlayMode) -> Self {
        self.state.playback.current.mode = mode;
        self
    }

    /// Gives it a colour, as [`Tint::color`](crate::Tint::color) does.
    #[must_use]
    pub fn with_tint(mut self, color: impl Into<Color>) -> Self {
        self.state.color = pack_color(color.into().to_linear());
        self
    }

    /// Gives it a flash, as [`Tint::set_flash`](crate::Tint::set_flash) does.
    #[must_use]
    pub fn with_flash(mut self, color: impl Into<Color>, strength: f32) -> Self {
        self.state.flash = pack_color(color.into().to_linear().with_alpha(strength));
        self
    }

    /// Gives it a number of your own, which a material's shader reads as it would a `MeshTag`.
    #[must_use]
    pub fn with_tag(mut self, tag: u32) -> Self {
        self.state.tag = tag;
        self
    }

    /// Dresses it in one of its crowd's variants.
    #[must_use]
    pub fn with_variant(mut self, variant: VariantId) -> Self {
        self.state.variant = variant.0;
        self
    }
}

// Reading one.
impl Member {
    /// Where it is.
    pub fn position(&self) -> Vec3 {
        self.state.position.as_vec3()
    }

    /// Its position, rotation and scale.
    pub fn transform(&self) -> Transform {
        transform_of(&self.state)
    }

    /// How far it moves in each second, apart from any root motion.
    pub fn velocity(&self) -> Vec3 {
        self.state.velocity
    }

    /// Its clip, or `None` in the rest pose. A crowd whose model has loaded gives a [`ClipRef::Id`].
    pub fn clip(&self) -> Option<&ClipRef> {
        self.clip.as_ref()
    }

    /// Its time as a fraction of the clip's duration, in 0..=1.
    pub fn phase(&self) -> f32 {
        self.clock().phase() as f32
    }

    /// Its time in the clip, in seconds. It is zero until its crowd's model has loaded.
    pub fn time(&self) -> f32 {
        (self.clock().phase() * f64::from(self.duration)) as f32
    }

    /// The speed of its clip.
    pub fn speed(&self) -> f32 {
        self.state.playback.current.speed
    }

    /// What its clip does at its end.
    pub fn mode(&self) -> PlayMode {
        self.state.playback.current.mode
    }

    /// Whether it plays its clip once, and has reached the end.
    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// Whether a cross-fade is under way.
    pub fn is_fading(&self) -> bool {
        self.state.playback.fade.is_some()
    }

    /// The colour of its tint, which is kept at eight bits a channel.
    pub fn tint(&self) -> Color {
        unpack_color(self.state.color).into()
    }

    /// The strength of its flash.
    pub fn flash_strength(&self) -> f32 {
        unpack_color(self.state.flash).alpha
    }

    /// Its tag.
    pub fn tag(&self) -> u32 {
        self.state.tag
    }

    /// Its variant.
    pub fn variant(&self) -> VariantId {
        VariantId(self.state.variant)
    }

    /// Whether it has been hidden, or is [`Promoted`](crate::Promoted).
    pub fn is_hidden(&self) -> bool {
        self.state.is_hidden
    }

    /// Its clock, with the position brought into the first cycle.
    fn clock(&self) -> ClipClock {
        let mut clock = self.state.playback.current;
        clock.seek_phase(clock.position);
        clock
    }
}

pub(super) fn transform_of(member: &MemberState) -> Transform {
    Transform {
        translation: member.position.as_vec3(),
        rotation: member.rotation,
        scale: member.scale,
    }
}
