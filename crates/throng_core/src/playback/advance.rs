//! Moves a [`Playback`] on in time, and collects the notices and the root motion that this makes.
//!
//! The result must not depend on the frame rate. So a frame is cut into *steps*: one ends wherever
//! a queued clip is due to start, and wherever a blend that makes root motion changes its course.

use std::iter;
use std::time::Duration;

use super::events::{self, ClipEvent, CycleBudget};
use super::layer::LayerState;
use super::state::Playback;

impl Playback {
    /// Stops time for every layer and fade.
    pub fn pause(&mut self) -> &mut Self {
        self.paused = true;
        self
    }

    /// Lets time run again.
    pub fn resume(&mut self) -> &mut Self {
        self.paused = false;
        self
    }

    /// Whether time is stopped.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// Moves time on, unless it is paused or no model is bound.
    ///
    /// The pose and the events are the same for any way of cutting a span of time into calls.
    /// If one call passes a great many loops, they come as one [`Notice`](crate::Notice) with a
    /// count, and so do the passes of each event.
    #[inline]
    pub fn advance(&mut self, time: Duration) {
        let Some(model) = &self.model else {
            return;
        };
        if self.paused || time.is_zero() {
            return;
        }

        // Most of a crowd has one layer, no events and nothing queued, and needs only one step.
        let is_plain = self.extras.is_none() && !self.base_layer.has_queued();
        if is_plain {
            self.base_layer.advance(time, model, |progress| {
                let mut budget = CycleBudget::new(time);
                events::report(&progress, 0, &[], model, &mut budget, &mut self.notices);
            });
        } else if self.graph().is_none() {
            self.advance_in_steps(time);
        }
    }

    fn advance_in_steps(&mut self, frame_time: Duration) {
        let mut budget = CycleBudget::new(frame_time);
        let mut remaining = frame_time;
        while !remaining.is_zero() {
            let max_step = self.time_until_queued(remaining);
            // Root motion looks ahead from where the clocks are, so it is measured first.
            let step = self.accumulate_root_motion(max_step);
            self.advance_layers(step, &mut budget);
            remaining -= step;
        }
    }

    /// The time until a queued clip is due, which may be zero, or `remaining` if that is sooner.
    fn time_until_queued(&self, remaining: Duration) -> Duration {
        let mut step = remaining;
        for layer in self.layers() {
            if let Some(wait) = layer.time_until_queued() {
                step = step.min(wait);
            }
        }
        step
    }

    /// Adds the root motion of the next step, and returns its length, which is at most `max_step`.
    fn accumulate_root_motion(&mut self, max_step: Duration) -> Duration {
        let (Some(tracker), Some(model)) = (self.active_root_motion(), &self.model) else {
            return max_step;
        };
        let step = tracker.measure_step(self.layers(), model, max_step);
        if let Some(tracker) = &mut self.extras_mut().root_motion {
            tracker.accumulate(step.motion);
        }
        step.length
    }

    fn advance_layers(&mut self, step: Duration, budget: &mut CycleBudget) {
        let Some(model) = &self.model else {
            return;
        };
        let mut upper_layers: &mut [LayerState] = &mut [];
        let mut clip_events: &[ClipEvent] = &[];
        if let Some(extras) = &mut self.extras {
            upper_layers = &mut extras.upper_layers;
            clip_events = extras.events.as_slice();
        }

        let layers = iter::once(&mut self.base_layer).chain(upper_layers);
        for (index, layer) in layers.enumerate() {
            layer.advance(step, model, |progress| {
                events::report(
                    &progress,
                    index,
                    clip_events,
                    model,
                    budget,
                    &mut self.notices,
                );
            });
        }
    }
}
