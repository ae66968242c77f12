//! The changes that a game can make to one member.

use std::time::Duration;

use bevy::prelude::*;
use throng_core::backend::ClipClock;
use throng_core::{AnimationError, ClipRef, Easing, Parameter, PlayMode, Quantity};
use throng_instanced::crowd::{Fields, MemberState};

use super::id::VariantId;
use super::members::{ClipRequest, Members};
use crate::mesh::pack_color;

/// One member of a crowd, for changing it. [`Crowd::member`](crate::Crowd::member) gives it.
///
/// Only what is changed is sent to the GPU. A wrong clip, speed, phase or fade changes nothing, is logged once,
/// and triggers [`RequestRefused`](crate::RequestRefused) on the crowd.
pub struct MemberMut<'a> {
    pub(super) members: &'a mut Members,
    pub(super) index: u32,
}

impl MemberMut<'_> {
    /// Moves it.
    pub fn set_position(&mut self, position: Vec3) -> &mut Self {
        self.edit(Fields::POSITION, |member| {
            member.position = position.as_dvec3()
        })
    }

    /// Turns it.
    pub fn set_rotation(&mut self, rotation: Quat) -> &mut Self {
        self.edit(Fields::ROTATION, |member| member.rotation = rotation)
    }

    /// Turns it to an angle about Y, in radians.
    pub fn face(&mut self, yaw: f32) -> &mut Self {
        self.set_rotation(Quat::from_rotation_y(yaw))
    }

    /// Scales it.
    pub fn set_scale(&mut self, scale: Vec3) -> &mut Self {
        self.edit(Fields::SCALE, |member| member.scale = scale)
    }

    /// Moves, turns and scales it.
    pub fn set_transform(&mut self, transform: Transform) -> &mut Self {
        self.set_position(transform.translation)
            .set_rotation(transform.rotation)
            .set_scale(transform.scale)
    }

    /// See [`Member::with_velocity`](crate::Member::with_velocity).
    pub fn set_velocity(&mut self, velocity: Vec3) -> &mut Self {
        self.edit(Fields::VELOCITY, |member| member.velocity = velocity)
    }

    /// Plays a clip. If it is already playing this does nothing, options included, so it can be
    /// called on every frame.
    pub fn play(&mut self, clip: impl Into<ClipRef>) -> MemberPlay<'_> {
        MemberPlay::new(self.members, self.index, clip.into(), false)
    }

    /// Like [`Self::play`], but starts again even if it is already playing.
    pub fn restart(&mut self, clip: impl Into<ClipRef>) -> MemberPlay<'_> {
        MemberPlay::new(self.members, self.index, clip.into(), true)
    }

    /// Goes back to the rest pose at once.
    pub fn stop(&mut self) -> &mut Self {
        self.members
            .start_clip(self.index, ClipClock::REST, Duration::ZERO, Easing::Linear);
        self
    }

    /// Changes the speed of its clip, and keeps the phase.
    pub fn set_speed(&mut self, speed: f32) -> &mut Self {
        if !speed.is_finite() {
            return self.refuse(AnimationError::NotFinite(Quantity::Speed));
        }
        self.edit(Fields::PLAYBACK, |member| {
            member.playback.current.speed = speed
        })
    }

    /// Changes what its clip does at its end, and keeps the phase.
    pub fn set_mode(&mut self, mode: PlayMode) -> &mut Self {
        self.edit(Fields::PLAYBACK, |member| {
            member.playback.current.set_mode(mode)
        })
    }

    /// Jumps to a fraction of the clip's duration. One outside 0..=1 wraps, or is clamped for a clip
    /// that plays once.
    pub fn seek_phase(&mut self, phase: f32) -> &mut Self {
        if !phase.is_finite() {
            return self.refuse(AnimationError::NotFinite(Quantity::Time));
        }
        self.members.report_if_finished(self.index);
        self.edit(Fields::PLAYBACK, |member| {
            member.playback.current.seek_phase(phase.into())
        })
    }

    /// Changes its colour. White changes nothing.
    pub fn set_tint(&mut self, color: impl Into<Color>) -> &mut Self {
        let color = pack_color(color.into().to_linear());
        self.edit(Fields::COLOR, |member| member.color = color)
    }

    /// See [`Tint::set_flash`](crate::Tint::set_flash).
    pub fn set_flash(&mut self, color: impl Into<Color>, strength: f32) -> &mut Self {
        let flash = pack_color(color.into().to_linear().with_alpha(strength));
        self.edit(Fields::FLASH, |member| member.flash = flash)
    }

    /// See [`Member::with_tag`](crate::Member::with_tag).
    pub fn set_tag(&mut self, tag: u32) -> &mut Self {
        self.edit(Fields::TAG, |member| member.tag = tag)
    }

    /// Dresses it in another of the crowd's variants.
    pub fn set_variant(&mut self, variant: VariantId) -> &mut Self {
        self.edit(Fields::VARIANT, |member| member.variant = variant.0)
    }

    /// A hidden member plays and moves on, but is not drawn, and no ray or sphere finds it.
    pub fn set_hidden(&mut self, is_hidden: bool) -> &mut Self {
        self.edit(Fields::HIDDEN, |member| member.is_hidden = is_hidden)
    }

    /// Sets a float parameter of the crowd's [`StateMachines`](crate::StateMachines) for this member.
    pub fn set_float(&mut self, name: &str, value: f32) -> &mut Self {
        self.set_parameter(name, Parameter::Float(value))
    }

    /// Sets a bool parameter.
    pub fn set_bool(&mut self, name: &str, value: bool) -> &mut Self {
        self.set_parameter(name, Parameter::Bool(value))
    }

    /// Fires a trigger.
    pub fn fire(&mut self, trigger: &str) -> &mut Self {
        self.set_parameter(trigger, Parameter::Trigger(true))
    }

    /// Sets a parameter of any type.
    pub fn set_parameter(&mut self, name: &str, value: Parameter) -> &mut Self {
        match self.members.set_parameter(self.index, name, value) {
            Ok(()) => self,
            Err(error) => self.refuse(error),
        }
    }

    fn edit(&mut self, fields: Fields, change: impl FnOnce(&mut MemberState)) -> &mut Self {
        self.members.edit(self.index, fields, change);
        self
    }

    fn refuse(&mut self, error: AnimationError) -> &mut Self {
        self.members.refuse(error);
        self
    }
}

/// The options of a clip that a member is about to play. The request takes effect, whole or not at
/// all, when this is dropped at the end of the statement.
pub struct MemberPlay<'a> {
    members: &'a mut Members,
    index: u32,
    request: ClipRequest,
    fade_seconds: f32,
    easing: Easing,
    restarts: bool,
}

impl<'a> MemberPlay<'a> {
    fn new(members: &'a mut Members, index: u32, clip: ClipRef, restarts: bool) -> Self {
        Self {
            members,
            index,
            request: ClipRequest {
                clip,
                mode: PlayMode::Loop,
                speed: 1.0,
                phase: None,
            },
            fade_seconds: 0.0,
            easing: Easing::Linear,
            restarts,
        }
    }

    /// Cross-fades to it over `seconds`, in place of cutting. If that interrupts another fade, it
    /// starts from whichever of that one's two clips has more weight.
    pub fn fade_in(mut self, seconds: f32) -> Self {
        self.fade_seconds = seconds;
        self
    }

    /// Shapes the fade, which is otherwise linear.
    pub fn easing(mut self, easing: Easing) -> Self {
        self.easing = easing;
        self
    }

    /// Plays it once and holds the last pose. With a negative speed it starts from the end.
    pub fn once(self) -> Self {
        self.mode(PlayMode::Once)
    }

    /// Sets what it does at its end, which is otherwise to loop.
    pub fn mode(mut self, mode: PlayMode) -> Self {
        self.request.mode = mode;
        self
    }

    /// Sets its speed, which is otherwise 1.
    pub fn speed(mut self, speed: f32) -> Self {
        self.request.speed = speed;
        self
    }

    /// Starts it at a fraction of its duration.
    pub fn start_phase(mut self, phase: f32) -> Self {
        self.request.phase = Some(phase.into());
        self
    }

    fn submit(&mut self) -> Result<(), AnimationError> {
        if !self.fade_seconds.is_finite() {
            return Err(AnimationError::NotFinite(Quantity::FadeDuration));
        }
        if self.fade_seconds < 0.0 {
            return Err(AnimationError::Negative(Quantity::FadeDuration));
        }
        let clock = self.members.clock_for(&self.request)?;
        if self.restarts || self.members.clip_of(self.index) != clock.clip {
            let fade = Duration::try_from_secs_f32(self.fade_seconds).unwrap_or(Duration::MAX);
            self.members
                .start_clip(self.index, clock, fade, self.easing);
        }
        Ok(())
    }
}

impl Drop for MemberPlay<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.submit() {
            self.members.refuse(error);
        }
    }
}
