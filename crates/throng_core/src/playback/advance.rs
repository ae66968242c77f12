//! Moves a [`Playback`] on in time, and collects the notices and the root motion that this makes.
//!
//! The result must not depend on the frame rate. So a frame is cut into *steps*: one ends wherever
//! a queued clip is due to start, wherever a blend that makes root motion changes its course, at
//! each edge of a window, and wherever time alone may make a state machine move on.

use std::iter;
use std::time::Duration;

use super::events::{self, CycleBudget};
use super::state::{Extras, Playback};
use super::windows;
use crate::error::Quantity;

/// One call is cut at most `MIN_CUTS + CUTS_PER_SECOND * seconds` times for windows and state machines,
/// and never more than `MAX_CUTS`. It then runs to its end, so that no speed can stall a frame.
const MIN_CUTS: f32 = 16.0;
const CUTS_PER_SECOND: f32 = 240.0;
const MAX_CUTS: f32 = 16_384.0;

impl Playback {
    /// Stops time for every layer, fade and state machine.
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

    /// Runs time faster or slower for every layer and fade, on top of each clip's own speed. It
    /// stays until it is set again, and must not be negative.
    pub fn set_time_scale(&mut self, scale: f32) -> &mut Self {
        self.attempt(|playback| {
            playback.extras_mut().time_scale.factor = Quantity::Speed.not_negative(scale)?;
            Ok(())
        })
    }

    /// See [`Self::set_time_scale`]. It is 1 at first.
    #[inline]
    pub fn time_scale(&self) -> f32 {
        let extras = self.extras.as_ref();
        extras.map_or(1.0, |extras| extras.time_scale.factor)
    }

    /// Moves time on, unless it is paused or no model is bound.
    ///
    /// The pose and the events are the same for any way of cutting a span of time into calls.
    /// If one call passes a great many loops, they come as one [`Notice`](crate::Notice) with a
    /// count, and so do the passes of each event.
    #[inline]
    pub fn advance(&mut self, time: Duration) {
        if self.model.is_none() || self.paused || time.is_zero() {
            return;
        }
        let mut own_time = time;
        if let Some(extras) = &mut self.extras {
            own_time = extras.time_scale.apply(time);
            extras.fade_written_pose(own_time);
            if extras.graph.is_some() {
                return;
            }
        }

        // Most of a crowd has one layer and nothing queued, and needs only one step.
        let is_plain = self.time_moves_only_base_layer() && !own_time.is_zero();
        if is_plain
            && let Some(model) = &self.model
            && !model.has_windows
        {
            self.base_layer.advance(own_time, model, |progress| {
                let mut budget = CycleBudget::new(time);
                let extras = self.extras.as_ref();
                let own_events = extras.map_or(&[][..], |extras| extras.events.as_slice());
                let notices = self.notices.get_mut();
                events::report(&progress, 0, own_events, model, &mut budget, notices);
            });
        } else {
            self.advance_in_steps(time, own_time);
        }
    }

    /// Whether the base layer plays on as it is, and time does nothing else.
    #[inline]
    pub(super) fn time_moves_only_base_layer(&self) -> bool {
        let extras = self.extras.as_deref();
        !self.base_layer.has_queued() && !extras.is_some_and(Extras::has_timed_parts)
    }

    /// `own_time` is `frame_time` after the time scale.
    fn advance_in_steps(&mut self, frame_time: Duration, own_time: Duration) {
        // `advance_layers` does nothing without the extras.
        self.extras.get_or_insert_default();
        let mut remaining = own_time;
        let mut budget = CycleBudget::new(frame_time);
        let mut cuts_left = (MIN_CUTS + CUTS_PER_SECOND * frame_time.as_secs_f32()).min(MAX_CUTS);

        self.run_machines();
        while !remaining.is_zero() {
            self.open_first_windows();
            let mut max_step = self.time_until_queued(remaining);
            if cuts_left >= 1.0 {
                let until_cut = self.time_until_cut(max_step);
                if until_cut < max_step {
                    cuts_left -= 1.0;
                }
                max_step = until_cut;
            }
            // Root motion looks ahead from where the clocks are, so it is measured first.
            let step = self.accumulate_root_motion(max_step);
            self.advance_layers(step, &mut budget);
            self.run_machines();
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

    /// The time until a window's edge or a machine's exit time, or `limit` if that is sooner.
    fn time_until_cut(&self, limit: Duration) -> Duration {
        let (Some(model), Some(extras)) = (&self.model, &self.extras) else {
            return limit;
        };
        let mut time = limit;
        if model.has_windows {
            for layer in self.layers() {
                time = windows::time_until_edge(layer, model, time);
            }
        }
        for run in extras.machines.runs() {
            if let Some(layer) = self.layer_state(run.layer()) {
                time = run.time_until_due(layer, time);
            }
        }
        time
    }

    /// Opens the windows that a clip is inside as it starts to move.
    fn open_first_windows(&mut self) {
        let (Some(model), Some(extras)) = (&self.model, &mut self.extras) else {
            return;
        };
        if !model.has_windows {
            return;
        }
        let layers = iter::once(&self.base_layer).chain(&extras.upper_layers);
        for (index, layer) in layers.enumerate() {
            let animation = layer.playing_animation();
            if let Some(moving) = animation.filter(|animation| animation.playhead.speed() != 0.0) {
                let notices = self.notices.get_mut();
                extras.windows.follow(index, moving, model, notices);
            }
        }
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
        let (Some(model), Some(extras)) = (&self.model, &mut self.extras) else {
            return;
        };
        let notices = self.notices.get_mut();
        let layers = iter::once(&mut self.base_layer).chain(&mut extras.upper_layers);
        for (index, layer) in layers.enumerate() {
            let mut played = None;
            layer.advance(step, model, |progress| {
                let own_events = extras.events.as_slice();
                events::report(&progress, index, own_events, model, budget, notices);
                if model.has_windows {
                    extras
                        .windows
                        .follow(index, progress.animation, model, notices);
                }
                played = Some(progress.span);
            });
            // A queued clip may have started.
            extras.windows.end_interrupted(index, layer, model, notices);
            extras.machines.note_step(index, step, played);
        }
    }
}

impl Extras {
    /// Moves on the fade of a written pose that has been released, and drops the pose at its end.
    #[inline]
    fn fade_written_pose(&mut self, step: Duration) {
        if let Some(written) = &mut self.written_pose
            && written.weight.is_running()
        {
            written.weight.advance(step);
            if !written.weight.is_running() {
                self.written_pose = None;
            }
        }
    }

    /// Whether time passing does anything but move the base layer on.
    #[inline]
    fn has_timed_parts(&self) -> bool {
        !self.upper_layers.is_empty()
            || self.graph.is_some()
            || self.root_motion.is_some()
            || !self.machines.are_at_rest()
    }
}
