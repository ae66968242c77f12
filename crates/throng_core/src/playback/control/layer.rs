//! [`Layer`], the handle through which a game adjusts one layer.
//!
//! Its methods that start an animation are in `play`, beside the options that they return.

use glam::Vec2;

use crate::error::{AnimationError, Quantity};
use crate::model::Model;
use crate::playback::clock::PlayMode;
use crate::playback::fade::Easing;
use crate::playback::layer::{Additive, AdditiveReference, LayerState};
use crate::playback::mask::Mask;
use crate::playback::request::Start;
use crate::playback::retries::Retry;
use crate::playback::state::Playback;

/// Controls one layer. [`Playback::layer`] gives it.
#[derive(Debug)]
pub struct Layer<'a> {
    pub(super) playback: &'a mut Playback,
    /// It may be too high. Each request through the handle is then refused.
    pub(super) index: usize,
}

impl Playback {
    /// Controls a layer, below [`MAX_LAYERS`](crate::MAX_LAYERS). Higher layers apply on top of
    /// lower ones.
    pub fn layer(&mut self, index: usize) -> Layer<'_> {
        Layer {
            playback: self,
            index,
        }
    }
}

impl Layer<'_> {
    /// Stops at once, leaving the layers below, or the rest pose.
    pub fn stop(self) -> Self {
        self.fade_out(0.0, Easing::Linear)
    }

    /// Stops over `seconds`. A fade out that is already under way carries on as it is.
    pub fn fade_out(self, seconds: f32, easing: Easing) -> Self {
        let mut is_accepted = false;
        let handle = self.change(|layer, _| {
            Quantity::FadeDuration.not_negative(seconds)?;
            layer.stop(seconds, easing);
            is_accepted = true;
            Ok(())
        });
        if is_accepted && let Some(extras) = &mut handle.playback.extras {
            extras.retries.forget_plays(handle.index);
        }
        handle
    }

    /// Sets the speed of what is playing: 1 is the clip's own, 0 holds it, and less plays it
    /// backwards.
    pub fn set_speed(self, speed: f32) -> Self {
        self.change(|layer, _| {
            Quantity::Speed.finite(speed)?;
            if let Some(playhead) = layer.playhead_mut() {
                playhead.set_speed(speed);
            }
            Ok(())
        })
    }

    /// Sets what the playing clip does at its end.
    pub fn set_mode(self, mode: PlayMode) -> Self {
        self.change(|layer, _| {
            if let Some(playhead) = layer.playhead_mut() {
                playhead.set_mode(mode);
            }
            Ok(())
        })
    }

    /// Jumps to a time in seconds. The jump itself fires no events and makes no root motion.
    /// A time outside the clip wraps, or is clamped for a clip that plays once.
    pub fn seek(self, seconds: f32) -> Self {
        self.seek_to(Start::Seconds(seconds))
    }

    /// Like [`Self::seek`], to a fraction of the duration.
    pub fn seek_phase(self, phase: f32) -> Self {
        self.seek_to(Start::Phase(phase))
    }

    fn seek_to(self, target: Start) -> Self {
        self.change(|layer, _| {
            target.check()?;
            layer.seek(target);
            Ok(())
        })
    }

    /// Sets the position in a one-dimensional blend space. It stays for later spaces too.
    pub fn set_blend(self, position: f32) -> Self {
        self.set_blend_2d(Vec2::new(position, 0.0))
    }

    /// Sets the position in a two-dimensional blend space. It stays for later spaces too.
    pub fn set_blend_2d(self, position: Vec2) -> Self {
        self.change(|layer, model| {
            Quantity::BlendPosition.finite(position.x)?;
            Quantity::BlendPosition.finite(position.y)?;
            layer.set_blend_position(position, model);
            Ok(())
        })
    }

    /// Sets the layer's weight, which is clamped to 0..=1. What is left goes to the layers below.
    pub fn set_weight(self, weight: f32) -> Self {
        self.fade_weight(weight, 0.0, Easing::Linear)
    }

    /// Moves the weight to a new value over `seconds`. A fade to the same value carries on as it
    /// is.
    pub fn fade_weight(self, weight: f32, seconds: f32, easing: Easing) -> Self {
        self.change_upper_layer(|layer, _| {
            layer.settings_mut().fade_weight(weight, seconds, easing)
        })
    }

    /// Limits the layer to some bones. [`Mask::all`] lifts the limit.
    pub fn set_mask(self, mask: &Mask) -> Self {
        self.change_upper_layer(|layer, model| layer.settings_mut().set_mask(mask, model))
    }

    /// Makes the layer add its clips' difference from `reference` to the layers below.
    pub fn set_additive(self, reference: Additive) -> Self {
        let mut reference = AdditiveReference::new(reference);
        if let Some(model) = self.playback.model()
            && let Err(error) = reference.bind(model)
        {
            let retry = Retry::SetAdditive {
                layer: self.index,
                reference: reference.pose,
            };
            self.playback.refuse_and_retry_later(error, retry);
            return self;
        }
        self.set_reference(Some(reference))
    }

    /// Makes the layer replace the layers below, as a new layer does.
    pub fn set_override(self) -> Self {
        self.set_reference(None)
    }

    /// Sets a reference pose whose clip has been found. An earlier one that waits for its clip
    /// must not come back when it is retried, unless this one is refused.
    fn set_reference(self, reference: Option<AdditiveReference>) -> Self {
        let mut is_accepted = false;
        let handle = self.change_upper_layer(|layer, _| {
            layer.set_additive(reference)?;
            is_accepted = true;
            Ok(())
        });
        if is_accepted && let Some(extras) = &mut handle.playback.extras {
            extras.retries.forget_additive(handle.index);
        }
        handle
    }

    /// Runs `change` on the layer's state, and refuses the request if it fails.
    fn change(
        self,
        change: impl FnOnce(&mut LayerState, Option<&Model>) -> Result<(), AnimationError>,
    ) -> Self {
        self.playback.change_layer(self.index, change);
        self
    }

    /// Like [`Self::change`], for what the base layer refuses: a weight, a mask or a reference
    /// pose.
    fn change_upper_layer(
        self,
        change: impl FnOnce(&mut LayerState, Option<&Model>) -> Result<(), AnimationError>,
    ) -> Self {
        if self.index == 0 {
            self.playback.refuse(AnimationError::BaseLayer);
            return self;
        }
        self.change(change)
    }
}
