//! How time changes a layer: its clocks and fades move on, and a queued request starts when the
//! animation before it ends.

use std::time::Duration;

use super::animation::ActiveAnimation;
use super::state::LayerState;
use crate::model::Model;
use crate::playback::clock::Span;
use crate::playback::fade::Easing;

/// What a layer played in one step, from which events and other notices are found.
pub(crate) struct ClipProgress<'a> {
    /// As it is after the step.
    pub(crate) animation: &'a ActiveAnimation,
    /// The clip's index in the model. Of a blend space's clips, it is the heaviest.
    pub(crate) clip_index: usize,
    /// The stretch of the clip that was played.
    pub(crate) span: Span,
}

impl LayerState {
    /// The time until the next queued request starts. `None` if there is none, or if the animation
    /// before it will never end.
    #[inline]
    pub(crate) fn time_until_queued(&self) -> Option<Duration> {
        if !self.has_queued() {
            return None;
        }
        match self.playing_animation() {
            Some(animation) => animation.playhead.time_until_end(),
            None => Some(Duration::ZERO),
        }
    }

    /// Moves on by a step, which must not be longer than [`Self::time_until_queued`].
    ///
    /// `report` is given what the current animation played, unless that is held or has been
    /// stopped. Outgoing animations move too, but they fire no events, so they are not reported.
    #[inline]
    pub(crate) fn advance(
        &mut self,
        step: Duration,
        model: &Model,
        report: impl FnOnce(ClipProgress),
    ) {
        let is_queued_due = self.time_until_queued().is_some_and(|wait| wait <= step);

        if let Some(progress) = self.advance_current(step) {
            report(progress);
        }
        if self.is_fading() {
            self.advance_fades(step);
        }
        if is_queued_due {
            self.start_queued(model);
        }
    }

    fn start_queued(&mut self, model: &Model) {
        if let Some(request) = self.queue.pop_front() {
            self.start(request, Some(model));
        } else if let Some(seconds) = self.one_shot_fade {
            self.stop(seconds, Easing::Linear);
        }
    }

    #[inline]
    fn advance_current(&mut self, step: Duration) -> Option<ClipProgress<'_>> {
        let is_started = self.is_started();
        let animation = self.current.as_mut()?;
        let span = animation.advance(step)?;
        if !is_started {
            return None;
        }
        let clip_index = animation.heaviest_clip()?;
        Some(ClipProgress {
            animation,
            clip_index,
            span,
        })
    }

    /// Moves on the outgoing animations, the layer fade and the weight.
    fn advance_fades(&mut self, step: Duration) {
        for animation in &mut self.outgoing {
            animation.advance(step);
        }
        self.layer_fade.advance(step);
        if let Some(settings) = &mut self.settings {
            settings.weight.advance(step);
        }
        self.drop_hidden_animations();
    }
}
