//! Shortcuts on [`Playback`] for layer 0, which is the only layer that most characters use.
//!
//! Each does what the method of the same name does on [`Layer`](crate::Layer).

use glam::Vec2;

use super::play::Play;
use crate::playback::clock::PlayMode;
use crate::playback::request::Playable;
use crate::playback::state::Playback;

impl Playback {
    /// Plays a clip or blend space: see [`Layer::play`](crate::Layer::play).
    pub fn play(&mut self, what: impl Into<Playable>) -> Play<'_> {
        self.layer(0).play(what)
    }

    /// Plays it from the start, even if it is already playing.
    pub fn restart(&mut self, what: impl Into<Playable>) -> Play<'_> {
        self.layer(0).restart(what)
    }

    /// Plays it after what is playing: see [`Layer::queue`](crate::Layer::queue).
    pub fn queue(&mut self, what: impl Into<Playable>) -> Play<'_> {
        self.layer(0).queue(what)
    }

    /// Stops layer 0 at once, which leaves the rest pose under any other layers.
    pub fn stop(&mut self) -> &mut Self {
        self.layer(0).stop();
        self
    }

    /// Stops every layer at once.
    pub fn stop_all(&mut self) -> &mut Self {
        for index in 0..self.layers().count() {
            self.layer(index).stop();
        }
        self
    }

    /// Sets the speed of layer 0's clip: see [`Layer::set_speed`](crate::Layer::set_speed). For all
    /// layers and fades, use [`Self::set_time_scale`].
    pub fn set_speed(&mut self, speed: f32) -> &mut Self {
        self.layer(0).set_speed(speed);
        self
    }

    /// See [`Layer::set_mode`](crate::Layer::set_mode).
    pub fn set_mode(&mut self, mode: PlayMode) -> &mut Self {
        self.layer(0).set_mode(mode);
        self
    }

    /// See [`Layer::seek`](crate::Layer::seek).
    pub fn seek(&mut self, seconds: f32) -> &mut Self {
        self.layer(0).seek(seconds);
        self
    }

    /// See [`Layer::seek_phase`](crate::Layer::seek_phase).
    pub fn seek_phase(&mut self, phase: f32) -> &mut Self {
        self.layer(0).seek_phase(phase);
        self
    }

    /// See [`Layer::set_blend`](crate::Layer::set_blend).
    pub fn set_blend(&mut self, position: f32) -> &mut Self {
        self.layer(0).set_blend(position);
        self
    }

    /// See [`Layer::set_blend_2d`](crate::Layer::set_blend_2d).
    pub fn set_blend_2d(&mut self, position: Vec2) -> &mut Self {
        self.layer(0).set_blend_2d(position);
        self
    }

    pub(crate) fn reset_start(&mut self) {
        self.base_layer.reset_start();
    }
}
