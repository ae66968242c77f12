//! Playback that is no more than one clip and a cross-fade, as plain values.
//!
//! That is all that a member of a crowd has. It is small enough to keep for millions, and converts
//! to and from a whole [`Playback`](super::Playback) with no change in the pose.
//!
//! Crowds are saved with these types, so the names of their fields are a stored format.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::clock::PlayMode;
use super::fade::{Easing, Fade};
use crate::model::Model;

/// A place in a clip, and how that moves.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClipClock {
    /// The clip's index in the model, or `None` for the rest pose.
    pub clip: Option<u32>,
    /// In lengths of the clip: in 0..=1, or in 1..2 on the way back of a ping-pong.
    pub position: f64,
    /// 1 is the clip's own speed, 0 holds it, and less plays it backwards.
    pub speed: f32,
    /// What it does at its ends.
    pub mode: PlayMode,
}

impl ClipClock {
    /// The rest pose.
    pub const REST: Self = Self {
        clip: None,
        position: 0.0,
        speed: 1.0,
        mode: PlayMode::Loop,
    };

    /// The clip's length in seconds. It is zero for the rest pose.
    pub fn duration(&self, model: &Model) -> f32 {
        let clip = self.clip.and_then(|clip| model.clips().get(clip as usize));
        clip.map_or(0.0, |clip| clip.duration())
    }

    /// The time as a fraction of the duration, in 0..=1.
    pub fn phase(&self) -> f64 {
        self.mode.phase_at(self.position)
    }

    /// Jumps to a phase. One outside 0..=1 wraps, or is clamped for a clip that plays once.
    pub fn seek_phase(&mut self, phase: f64) {
        self.position = self.mode.wrap(phase);
    }

    /// Changes the mode, and keeps the phase.
    pub fn set_mode(&mut self, mode: PlayMode) {
        if mode != self.mode {
            let phase = self.phase();
            self.mode = mode;
            self.seek_phase(phase);
        }
    }

    /// Whether it plays once, and has reached its end.
    pub fn is_finished(&self, model: &Model) -> bool {
        let end = if self.speed < 0.0 { 0.0 } else { 1.0 };
        let is_at_end = self.position == end || self.duration(model) <= 0.0;
        self.clip.is_some() && self.mode == PlayMode::Once && is_at_end
    }

    fn advance(&mut self, step: Duration, model: &Model) {
        let duration = f64::from(self.duration(model));
        if duration > 0.0 {
            let clip_seconds = step.as_secs_f64() * f64::from(self.speed);
            self.seek_phase(self.position + clip_seconds / duration);
        }
    }
}

/// A cross-fade that is under way.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CrossFade {
    /// What is fading out.
    pub outgoing: ClipClock,
    /// The length of the whole fade.
    pub length: Duration,
    /// What is left of that.
    pub remaining: Duration,
    /// Its shape.
    pub easing: Easing,
}

impl CrossFade {
    /// The weight of the clip that is fading in.
    pub(super) fn incoming_weight(&self) -> Fade {
        Fade::rising(self.length, self.remaining, self.easing)
    }
}

/// One clip, which may be fading in over one other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlainPlayback {
    /// What was started last.
    pub current: ClipClock,
    /// It is boxed because few have one.
    pub fade: Option<Box<CrossFade>>,
}

impl PlainPlayback {
    /// The rest pose.
    pub const REST: Self = Self {
        current: ClipClock::REST,
        fade: None,
    };

    /// Starts a clip, by a cut if `fade_length` is zero. If that interrupts a fade, only the
    /// heavier of its two clips is kept to fade from.
    pub fn start(&mut self, clock: ClipClock, fade_length: Duration, easing: Easing) {
        let outgoing = match self.fade.take() {
            Some(fade) if fade.incoming_weight().value() < 0.5 => fade.outgoing,
            _ => self.current,
        };
        self.current = clock;
        if !fade_length.is_zero() {
            self.fade = Some(Box::new(CrossFade {
                outgoing,
                length: fade_length,
                remaining: fade_length,
                easing,
            }));
        }
    }

    /// Moves time on.
    pub fn advance(&mut self, step: Duration, model: &Model) {
        self.current.advance(step, model);
        if let Some(fade) = &mut self.fade {
            fade.outgoing.advance(step, model);
            fade.remaining = fade.remaining.saturating_sub(step);
        }
        self.fade.take_if(|fade| fade.remaining.is_zero());
    }

    /// The current clock, and then the outgoing one if there is one.
    pub fn clocks(&self) -> impl Iterator<Item = &ClipClock> {
        let outgoing = self.fade.as_ref().map(|fade| &fade.outgoing);
        std::iter::once(&self.current).chain(outgoing)
    }

    /// The same, for changing them.
    pub fn clocks_mut(&mut self) -> impl Iterator<Item = &mut ClipClock> {
        let outgoing = self.fade.as_mut().map(|fade| &mut fade.outgoing);
        std::iter::once(&mut self.current).chain(outgoing)
    }
}
