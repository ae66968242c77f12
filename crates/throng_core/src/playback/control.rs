//! The handles through which a layer is told what to play.

use glam::Vec2;

use super::entry::{Playable, Request, Start};
use super::layer::{Additive, LayerState, Style};
use super::mask::Mask;
use super::playhead::PlayMode;
use super::ramp::{Easing, Ramp};
use super::retry::Retry;
use super::{MAX_LAYERS, Playback};
use crate::error::{AnimationError, Quantity};
use crate::model::Model;

/// Controls one layer. [`Playback::layer`] gives it.
#[derive(Debug)]
pub struct Layer<'a> {
    pub(super) playback: &'a mut Playback,
    pub(super) index: usize,
}

impl<'a> Layer<'a> {
    /// Plays a clip or blend space, and drops whatever was queued. If it is already playing this
    /// does nothing, options included, so it can be called every frame.
    pub fn play(self, what: impl Into<Playable>) -> Play<'a> {
        self.request(what.into(), When::UnlessPlaying)
    }

    /// Like [`Self::play`], but starts again even if it is already playing.
    pub fn restart(self, what: impl Into<Playable>) -> Play<'a> {
        self.request(what.into(), When::Now)
    }

    /// Plays it when everything before it has finished; a looping clip first ends its cycle.
    /// Does nothing if it is already last in line, so it can be called every frame.
    pub fn queue(self, what: impl Into<Playable>) -> Play<'a> {
        self.request(what.into(), When::Afterwards)
    }

    fn request(self, what: Playable, when: When) -> Play<'a> {
        Play {
            layer: self,
            request: Some(Request::new(what)),
            when,
        }
    }

    /// Stops at once, leaving the layers below, or the rest pose.
    pub fn stop(self) -> Self {
        self.fade_out(0.0, Easing::Linear)
    }

    /// Stops over `seconds`. A fade out that is already under way carries on as it is.
    pub fn fade_out(self, seconds: f32, easing: Easing) -> Self {
        self.playback.forget_retries(self.index);
        self.change(|layer, _| {
            layer.stop(Quantity::FadeDuration.not_negative(seconds)?, easing);
            Ok(())
        })
    }

    /// Sets the speed of what is playing: 1 is the clip's own, 0 holds it, and less plays it backwards.
    pub fn set_speed(self, speed: f32) -> Self {
        self.change(|layer, _| {
            Quantity::Speed.finite(speed)?;
            layer
                .current
                .iter_mut()
                .for_each(|entry| entry.playhead.set_speed(speed));
            Ok(())
        })
    }

    /// Sets what the playing clip does at its end.
    pub fn set_mode(self, mode: PlayMode) -> Self {
        self.change(|layer, _| {
            layer
                .current
                .iter_mut()
                .for_each(|entry| entry.playhead.set_mode(mode));
            Ok(())
        })
    }

    /// Jumps to a time in seconds. The jump itself fires no events and makes no root motion.
    /// A time outside the clip wraps, or is clamped for a clip that plays once.
    pub fn seek(self, seconds: f32) -> Self {
        self.jump(seconds, Start::Seconds)
    }

    /// Like [`Self::seek`], to a fraction of the duration.
    pub fn seek_phase(self, phase: f32) -> Self {
        self.jump(phase, Start::Phase)
    }

    fn jump(self, value: f32, unit: fn(f32) -> Start) -> Self {
        self.change(|layer, _| {
            Quantity::Time.finite(value)?;
            layer
                .current
                .iter_mut()
                .for_each(|entry| entry.seek(unit(value)));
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
            Quantity::BlendPosition
                .finite(position.x)
                .and(Quantity::BlendPosition.finite(position.y))?;
            if std::mem::replace(&mut layer.position, position) != position
                && let (Some(entry), Some(model)) = (&mut layer.current, model)
            {
                entry.update_mix(model, position);
            }
            Ok(())
        })
    }

    /// Sets the layer's weight, which is clamped to 0..=1. What is left goes to the layers below.
    pub fn set_weight(self, weight: f32) -> Self {
        self.fade_weight(weight, 0.0, Easing::Linear)
    }

    /// Moves the weight to a new value over `seconds`. A fade to the same value carries on as it is.
    pub fn fade_weight(self, weight: f32, seconds: f32, easing: Easing) -> Self {
        self.restyle(|style, _| {
            let weight = Quantity::Weight.finite(weight)?.clamp(0.0, 1.0);
            if Quantity::FadeDuration.not_negative(seconds)? == 0.0 {
                style.weight = Ramp::at(weight);
            } else if weight != style.weight.target() {
                style.weight.redirect(weight, seconds, easing);
            }
            Ok(())
        })
    }

    /// Limits the layer to some bones. [`Mask::all`] lifts the limit.
    pub fn set_mask(self, mask: &Mask) -> Self {
        self.restyle(|style, model| {
            if style.mask.as_ref().is_none_or(|(known, _)| known != mask) {
                mask.check()?;
                let weights = model.map(|model| mask.weights(model)).transpose()?;
                style.mask = (*mask != Mask::all()).then(|| (mask.clone(), weights));
            }
            Ok(())
        })
    }

    /// Makes the layer add its clips' difference from `reference` to the layers below.
    pub fn set_additive(self, reference: Additive) -> Self {
        self.set_reference(Some(reference))
    }

    /// Makes the layer replace the layers below, as a new layer does.
    pub fn set_override(self) -> Self {
        self.set_reference(None)
    }

    fn set_reference(self, reference: Option<Additive>) -> Self {
        let found = reference
            .as_ref()
            .zip(self.playback.model())
            .map(|(reference, model)| reference.clip_index(model));
        if let (Some(Err(error)), Some(reference)) = (&found, &reference) {
            self.playback.refuse_for_now(
                error.clone(),
                Retry::Additive(self.index, reference.clone()),
            );
            return self;
        }
        let (index, mut changed) = (found.and_then(Result::ok).unwrap_or(0), false);
        let layer = self.restyle(|style, _| {
            if let Some(Additive::Clip(_, time)) = reference {
                Quantity::Time.finite(time)?;
            }
            changed = style.additive.is_some() != reference.is_some();
            style.additive = reference.map(|reference| (reference, index));
            Ok(())
        });
        if !changed {
            return layer;
        }
        // A frozen pose is either a difference or a whole pose, and cannot become the other.
        layer.change(|layer, _| {
            layer
                .fading
                .iter_mut()
                .for_each(|entry| entry.frozen = None);
            Ok(())
        })
    }

    fn restyle(
        self,
        change: impl FnOnce(&mut Style, Option<&Model>) -> Result<(), AnimationError>,
    ) -> Self {
        let is_base = self.index == 0;
        self.change(|layer, model| {
            if is_base {
                Err(AnimationError::BaseLayer)
            } else {
                change(layer.style.get_or_insert_default(), model)
            }
        })
    }

    pub(super) fn change(
        mut self,
        change: impl FnOnce(&mut LayerState, Option<&Model>) -> Result<(), AnimationError>,
    ) -> Self {
        self.change_in_place(change);
        self
    }

    fn change_in_place(
        &mut self,
        change: impl FnOnce(&mut LayerState, Option<&Model>) -> Result<(), AnimationError>,
    ) {
        let index = self.index;
        self.playback.attempt(
            |Playback {
                 base,
                 extras,
                 model,
                 ..
             }| {
                let layer = match index {
                    0 => base,
                    MAX_LAYERS.. => return Err(AnimationError::NoSuchLayer(index)),
                    _ => {
                        let layers = &mut extras.get_or_insert_default().layers;
                        layers.resize_with(layers.len().max(index), LayerState::default);
                        &mut layers[index - 1]
                    }
                };
                change(layer, model.as_deref())
            },
        );
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum When {
    Now,
    UnlessPlaying,
    Afterwards,
}

/// The options of a clip that is about to play. The request takes effect, whole or not at all,
/// when this is dropped at the end of the statement.
#[derive(Debug)]
pub struct Play<'a> {
    layer: Layer<'a>,
    request: Option<Request>,
    when: When,
}

impl Play<'_> {
    /// Cross-fades to it over `seconds`, in place of cutting.
    pub fn fade_in(self, seconds: f32) -> Self {
        self.with(|request| request.fade = seconds)
    }

    /// Shapes the fade, which is otherwise linear.
    pub fn easing(self, easing: Easing) -> Self {
        self.with(|request| request.easing = easing)
    }

    /// Plays it once and holds the last pose. With a negative speed it starts from the end.
    pub fn once(self) -> Self {
        self.mode(PlayMode::Once)
    }

    /// Plays it there and back, for ever.
    pub fn ping_pong(self) -> Self {
        self.mode(PlayMode::PingPong)
    }

    /// Sets what it does at its end, which is otherwise to loop.
    pub fn mode(self, mode: PlayMode) -> Self {
        self.with(|request| request.mode = mode)
    }

    /// Sets its speed, which is otherwise 1.
    pub fn speed(self, speed: f32) -> Self {
        self.with(|request| request.speed = speed)
    }

    /// Starts it at a time in seconds.
    pub fn start_at(self, seconds: f32) -> Self {
        self.with(|request| request.start = Some(Start::Seconds(seconds)))
    }

    /// Starts it at a fraction of its duration. A random one puts a crowd out of step.
    pub fn start_phase(self, phase: f32) -> Self {
        self.with(|request| request.start = Some(Start::Phase(phase)))
    }

    fn with(mut self, option: impl FnOnce(&mut Request)) -> Self {
        self.request.as_mut().map(option);
        self
    }
}

impl Drop for Play<'_> {
    fn drop(&mut self) {
        if let Some(request) = self.request.take() {
            self.layer.submit(request, self.when);
        }
    }
}

impl Layer<'_> {
    pub(super) fn submit(&mut self, request: Request, when: When) {
        let (index, model) = (self.index, self.playback.model.as_deref());
        let is_redundant = self.playback.layer_state(index).is_some_and(|layer| {
            let is_playing = layer
                .active()
                .is_some_and(|entry| entry.plays(&request.what, model));
            match when {
                When::Now => false,
                When::UnlessPlaying => is_playing,
                When::Afterwards => layer
                    .queue
                    .back()
                    .map_or(is_playing, |last| last.what == request.what),
            }
        });
        let checked = request.check(model.filter(|_| !is_redundant));
        if when != When::Afterwards {
            self.playback.forget_retries(index);
        } else if checked.is_ok() {
            self.playback.queue_after_retries(index, &request);
        }
        match checked {
            Err(error) => self
                .playback
                .refuse_for_now(error, Retry::Play(index, request, when)),
            Ok(()) if is_redundant => {}
            Ok(()) => self.change_in_place(|layer, model| {
                if when == When::Afterwards && layer.active().is_some() {
                    layer.queue.push_back(request);
                } else {
                    layer.queue.clear();
                    layer.start(request, model);
                }
                Ok(())
            }),
        }
    }
}
