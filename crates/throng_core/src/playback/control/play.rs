//! Starts animations: `play`, `restart` and `queue`, and the options that can follow them.
//!
//! Each returns a [`Play`], which collects the options into one request and submits that when it
//! is dropped. So the request is checked as a whole, and a bad option leaves the layer as it was.

use super::layer::Layer;
use crate::playback::clock::PlayMode;
use crate::playback::fade::Easing;
use crate::playback::request::{Playable, Request, Start, When};
use crate::playback::retries::Retry;
use crate::playback::state::Playback;

impl<'a> Layer<'a> {
    /// Plays a clip or blend space, and drops whatever was queued. If it is already playing this
    /// does nothing, options included, so it can be called every frame.
    pub fn play(self, what: impl Into<Playable>) -> Play<'a> {
        Play::new(self, what.into(), When::UnlessPlaying)
    }

    /// Like [`Self::play`], but starts again even if it is already playing.
    pub fn restart(self, what: impl Into<Playable>) -> Play<'a> {
        Play::new(self, what.into(), When::Now)
    }

    /// Plays it when everything before it has finished; a looping clip first ends its cycle.
    /// Does nothing if it is already last in line, so it can be called every frame.
    pub fn queue(self, what: impl Into<Playable>) -> Play<'a> {
        Play::new(self, what.into(), When::Queued)
    }
}

/// The options of a clip that is about to play. The request takes effect, whole or not at all,
/// when this is dropped at the end of the statement.
#[derive(Debug)]
pub struct Play<'a> {
    layer: Layer<'a>,
    /// It is `None` only once `drop` has moved it out.
    request: Option<Request>,
    when: When,
}

impl<'a> Play<'a> {
    fn new(layer: Layer<'a>, playable: Playable, when: When) -> Self {
        Self {
            layer,
            request: Some(Request::new(playable)),
            when,
        }
    }

    /// Cross-fades to it over `seconds`, in place of cutting.
    pub fn fade_in(self, seconds: f32) -> Self {
        self.set_option(|request| request.fade = seconds)
    }

    /// Shapes the fade, which is otherwise linear.
    pub fn easing(self, easing: Easing) -> Self {
        self.set_option(|request| request.easing = easing)
    }

    /// Plays it once and holds the last pose. With a negative speed it starts from the end.
    pub fn once(self) -> Self {
        self.mode(PlayMode::Once)
    }

    /// Plays it once, and then fades the layer out over `seconds`, unless something is queued.
    pub fn one_shot(self, seconds: f32) -> Self {
        self.once()
            .set_option(|request| request.one_shot_fade = Some(seconds))
    }

    /// Starts a looping clip in step with the one that it replaces, and keeps that one in step while
    /// it fades out. They go by their [sync markers](crate::ClipAnnotations::sync_marker), or else by
    /// their phases.
    pub fn in_step(self) -> Self {
        self.set_option(|request| request.is_in_step = true)
    }

    /// Plays it there and back, for ever.
    pub fn ping_pong(self) -> Self {
        self.mode(PlayMode::PingPong)
    }

    /// Sets what it does at its end, which is otherwise to loop.
    pub fn mode(self, mode: PlayMode) -> Self {
        self.set_option(|request| request.mode = mode)
    }

    /// Sets its speed, which is otherwise 1.
    pub fn speed(self, speed: f32) -> Self {
        self.set_option(|request| request.speed = speed)
    }

    /// Starts it at a time in seconds.
    pub fn start_at(self, seconds: f32) -> Self {
        self.set_option(|request| request.start = Some(Start::Seconds(seconds)))
    }

    /// Starts it at a fraction of its duration. A random one puts a crowd out of step.
    pub fn start_phase(self, phase: f32) -> Self {
        self.set_option(|request| request.start = Some(Start::Phase(phase)))
    }

    fn set_option(mut self, set: impl FnOnce(&mut Request)) -> Self {
        if let Some(request) = &mut self.request {
            set(request);
        }
        self
    }
}

impl Drop for Play<'_> {
    fn drop(&mut self) {
        if let Some(request) = self.request.take() {
            let Layer { playback, index } = &mut self.layer;
            playback.submit(*index, request, self.when);
        }
    }
}

impl Playback {
    /// Checks a request to play something on a layer, and then starts, queues or refuses it.
    pub(in crate::playback) fn submit(&mut self, layer: usize, request: Request, when: When) {
        let model = self.model.as_deref();
        let is_redundant = self
            .layer_state(layer)
            .is_some_and(|state| state.is_redundant(&request.what, when, model));

        // A game may repeat a request on every frame. Its names were found the first time, so
        // only its numbers are checked again.
        let model_for_names = if is_redundant { None } else { model };
        let checked = request.check(model_for_names);

        // Earlier requests that wait for their clips must not undo this one when they are retried.
        let is_wrong = checked
            .as_ref()
            .is_err_and(|error| !error.is_unknown_clip());
        if !is_wrong && let Some(extras) = &mut self.extras {
            if when != When::Queued {
                extras.retries.forget_plays(layer);
            } else if checked.is_ok() {
                extras.retries.queue_behind_plays(layer, &request);
            }
        }

        if let Err(error) = checked {
            let retry = Retry::Play {
                layer,
                request,
                when,
            };
            self.refuse_and_retry_later(error, retry);
        } else if !is_redundant {
            self.change_layer(layer, |state, model| {
                state.play(request, when, model);
                Ok(())
            });
        }
    }
}
