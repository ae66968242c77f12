//! Keeps the time of one playing clip.
//!
//! A *position* counts lengths of the clip and does not wrap. A *phase* is the place in the clip
//! that it shows, in 0..=1.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::mode::{PlayMode, place_on_way_back};
use super::span::Span;

/// The clock of one clip or blend space.
///
/// It does not add up its position frame by frame. It works it out afresh from an origin and a
/// whole number of nanoseconds, so it does not drift, and does not depend on how time was cut into
/// frames. Whatever changes the rate moves the origin to the present position.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Playhead {
    /// The position at which `elapsed` was zero. It is within the first cycle.
    origin: f64,
    elapsed: Duration,
    /// The clip's length in seconds. It is zero until the model is known, and for a clip that is a
    /// single pose. The position then stays at `origin`.
    duration: f32,
    /// 1 is the clip's own speed, 0 holds it, and less plays it backwards.
    speed: f32,
    mode: PlayMode,
    /// Whether it has moved since it started or jumped. Until it has, an event that is exactly
    /// under it has yet to fire.
    has_moved: bool,
}

impl Playhead {
    /// A playhead at the start, or at the end if it is to play once and backwards.
    pub(crate) fn new(mode: PlayMode, speed: f32) -> Self {
        let starts_at_end = mode == PlayMode::Once && speed < 0.0;
        Self {
            origin: if starts_at_end { 1.0 } else { 0.0 },
            elapsed: Duration::ZERO,
            duration: 0.0,
            speed,
            mode,
            has_moved: false,
        }
    }

    pub(crate) fn duration(&self) -> f32 {
        self.duration
    }

    pub(crate) fn speed(&self) -> f32 {
        self.speed
    }

    pub(crate) fn mode(&self) -> PlayMode {
        self.mode
    }

    pub(crate) fn has_moved(&self) -> bool {
        self.has_moved
    }

    #[inline]
    pub(crate) fn position(&self) -> f64 {
        self.position_after(Duration::ZERO)
    }

    /// The position that it will have when `step` has passed.
    #[inline]
    pub(crate) fn position_after(&self, step: Duration) -> f64 {
        if self.duration <= 0.0 {
            return self.origin;
        }
        let elapsed = self.elapsed.saturating_add(step);
        let clip_seconds = elapsed.as_secs_f64() * f64::from(self.speed);
        let position = self.origin + clip_seconds / f64::from(self.duration);
        if self.mode == PlayMode::Once {
            position.clamp(0.0, 1.0)
        } else {
            position
        }
    }

    #[inline]
    pub(crate) fn phase(&self) -> f64 {
        self.mode.phase_at(self.position())
    }

    /// Whether the clip plays once and has reached its end.
    pub(crate) fn is_finished(&self) -> bool {
        self.mode == PlayMode::Once && self.is_final(self.position())
    }

    /// Whether a clip that plays once is over at `position`. One with no length always is.
    #[inline]
    fn is_final(&self, position: f64) -> bool {
        self.duration <= 0.0 || position == self.final_position()
    }

    /// Where a clip that plays once stops.
    fn final_position(&self) -> f64 {
        if self.speed < 0.0 { 0.0 } else { 1.0 }
    }

    /// Jumps to a phase. One outside 0..=1 wraps, or is clamped for a clip that plays once.
    pub(crate) fn seek_phase(&mut self, phase: f64) {
        self.set_origin(phase);
        self.has_moved = false;
    }

    /// Jumps to a time in the clip. The duration must be known by then.
    pub(crate) fn seek_seconds(&mut self, seconds: f32) {
        let phase = if self.duration > 0.0 {
            f64::from(seconds) / f64::from(self.duration)
        } else {
            0.0
        };
        self.seek_phase(phase);
    }

    /// Changes the speed, and keeps the phase.
    pub(crate) fn set_speed(&mut self, speed: f32) {
        if speed != self.speed {
            self.set_origin(self.position());
            self.speed = speed;
        }
    }

    /// Changes the duration, and keeps the phase.
    pub(crate) fn set_duration(&mut self, duration: f32) {
        if duration != self.duration {
            self.set_origin(self.position());
            self.duration = duration;
        }
    }

    /// Changes the mode, and keeps the phase.
    pub(crate) fn set_mode(&mut self, mode: PlayMode) {
        if mode != self.mode {
            let phase = self.phase();
            self.mode = mode;
            self.set_origin(phase);
        }
    }

    /// Restores what [`Self::has_moved`] gave when the playback was saved.
    pub(crate) fn set_has_moved(&mut self, has_moved: bool) {
        self.has_moved = has_moved;
    }

    /// Starts counting time afresh from `position`.
    fn set_origin(&mut self, position: f64) {
        self.origin = self.mode.wrap(position);
        self.elapsed = Duration::ZERO;
    }

    /// The time until a clip that plays once stops. `None` for any other, and once it has stopped.
    pub(crate) fn time_until_finished(&self) -> Option<Duration> {
        if self.mode != PlayMode::Once {
            return None;
        }
        self.time_until_end().filter(|time| !time.is_zero())
    }

    /// The time until it next finishes or ends a cycle. `None` if it never will.
    pub(crate) fn time_until_end(&self) -> Option<Duration> {
        if self.is_finished() || self.duration <= 0.0 {
            return Some(Duration::ZERO);
        }

        let direction = f64::from(self.speed.signum());
        let end_position = match self.mode {
            PlayMode::Once => self.final_position(),
            PlayMode::Loop | PlayMode::PingPong => {
                let period = self.mode.period();
                let whole_cycles = (direction * self.position() / period).floor();
                (whole_cycles + 1.0) * period * direction
            }
        };

        let is_there = |position: f64| (end_position - position) * direction <= 0.0;
        self.time_until(end_position, is_there)
    }

    /// The time until it is at `target`, and so far that `is_there` agrees. `None` if it never will be.
    fn time_until(&self, target: f64, is_there: impl Fn(f64) -> bool) -> Option<Duration> {
        // At a speed of zero this is not finite, and so is no `Duration`.
        let seconds_from_origin =
            (target - self.origin) * f64::from(self.duration) / f64::from(self.speed);
        let time_from_origin = Duration::try_from_secs_f64(seconds_from_origin).ok()?;
        let mut remaining = time_from_origin.saturating_sub(self.elapsed);

        // Rounding can leave that just short, so add ever larger amounts until it is not.
        let mut correction = Duration::from_nanos(1);
        while !is_there(self.position_after(remaining)) {
            remaining = remaining.checked_add(correction)?;
            correction = correction.checked_mul(2)?;
        }
        Some(remaining)
    }

    /// Moves on, and returns the stretch of the clip that it covered. `None` if its speed is zero.
    #[inline]
    pub(crate) fn advance(&mut self, step: Duration) -> Option<Span> {
        let start = self.position();
        let end = self.position_after(step);
        self.elapsed = self.elapsed.saturating_add(step);
        if self.speed == 0.0 {
            return None;
        }

        let is_first_move = !self.has_moved;
        self.has_moved = true;
        Some(Span {
            start,
            end,
            mode: self.mode,
            is_forwards: self.speed > 0.0,
            is_first_move,
            is_finished: self.mode == PlayMode::Once && self.is_final(end),
        })
    }
}

// What windows and exit times ask: whether, and when, it passes a place in its cycle.
impl Playhead {
    fn direction(&self) -> f64 {
        if self.speed < 0.0 { -1.0 } else { 1.0 }
    }

    #[inline]
    fn passes_at(&self, position: f64, place: f64) -> f64 {
        self.mode.passes(position, place, self.direction())
    }

    /// Whether it has entered the stretch between two phases, and not yet left it.
    pub(crate) fn is_between(&self, start: f64, end: f64) -> bool {
        let position = self.position();
        let is_between =
            |start, end| self.passes_at(position, start) != self.passes_at(position, end);
        let is_on_way_back = self.mode == PlayMode::PingPong
            && is_between(place_on_way_back(end), place_on_way_back(start));
        is_between(start, end) || is_on_way_back
    }

    /// Whether it has no length, or plays once and has got through `share` of that.
    pub(crate) fn has_reached_share(&self, share: f64) -> bool {
        let place = self.mode.place_of_share(share, self.direction());
        let is_past = self.mode == PlayMode::Once && self.passes_at(self.position(), place) >= 0.0;
        is_past || self.duration <= 0.0
    }

    /// The time until it next shows a phase, or `limit` if that is sooner.
    pub(crate) fn time_until_phase(&self, phase: f64, limit: Duration) -> Duration {
        let time = self.time_until_place(phase, limit);
        match self.mode {
            PlayMode::PingPong => self.time_until_place(place_on_way_back(phase), time),
            PlayMode::Loop | PlayMode::Once => time,
        }
    }

    /// The time until it is next `share` of the way through a cycle, or `limit` if that is sooner.
    #[inline]
    pub(crate) fn time_until_share(&self, share: f64, limit: Duration) -> Duration {
        self.time_until_place(self.mode.place_of_share(share, self.direction()), limit)
    }

    #[inline]
    fn time_until_place(&self, place: f64, limit: Duration) -> Duration {
        let passes = self.passes_at(self.position(), place);
        let has_passed = |position| self.passes_at(position, place) > passes;
        if !has_passed(self.position_after(limit)) {
            return limit;
        }
        let target = place + self.direction() * (passes + 1.0) * self.mode.spacing();
        self.time_until(target, has_passed)
            .map_or(limit, |time| time.min(limit))
    }
}

/// A [`Playhead`] in the saved format.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedPlayhead {
    /// As bits, because not every reader of text gets the last digit of an `f64` right.
    origin_bits: u64,
    elapsed: Duration,
    duration: f32,
    speed: f32,
    mode: PlayMode,
    has_moved: bool,
}

impl Playhead {
    pub(crate) fn save(&self) -> SavedPlayhead {
        SavedPlayhead {
            origin_bits: self.origin.to_bits(),
            elapsed: self.elapsed,
            duration: self.duration,
            speed: self.speed,
            mode: self.mode,
            has_moved: self.has_moved,
        }
    }
}

impl SavedPlayhead {
    /// `None` if a number is out of range.
    pub(crate) fn load(self) -> Option<Playhead> {
        let origin = f64::from_bits(self.origin_bits);
        let is_valid = (0.0..=self.mode.period()).contains(&origin)
            && (0.0..f32::INFINITY).contains(&self.duration)
            && self.speed.is_finite();
        is_valid.then_some(Playhead {
            origin,
            elapsed: self.elapsed,
            duration: self.duration,
            speed: self.speed,
            mode: self.mode,
            has_moved: self.has_moved,
        })
    }
}
