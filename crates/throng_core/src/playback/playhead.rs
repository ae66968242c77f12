//! The clock of one clip.

use std::time::Duration;

/// What a clip does when it reaches an end.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
#[non_exhaustive]
pub enum PlayMode {
    /// Starts again from the other end.
    #[default]
    Loop,
    /// Stops, and holds that pose.
    Once,
    /// Turns round.
    PingPong,
}

/// Something that a playhead passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Crossing {
    /// A marker at the end that is being left, which comes before the end's own crossing.
    Marker(usize),
    Looped,
    Finished,
    /// A marker at the end that a loop starts from.
    MarkerAfterLoop(usize),
}

/// One step reports at most this many passes of each marker, so that no speed can hang a frame.
const MOST_CROSSINGS: usize = 65_536;

/// A position counts lengths of the clip and does not wrap. It is always worked out afresh from
/// a whole number of nanoseconds, so it does not drift, and does not depend on how time was cut
/// into frames.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Playhead {
    origin: f64,
    elapsed: Duration,
    duration: f32,
    speed: f32,
    mode: PlayMode,
    /// It has not moved since it was placed, so a marker right under it has yet to fire.
    pub(super) fresh: bool,
}

impl Playhead {
    pub(super) fn new(mode: PlayMode, speed: f32) -> Self {
        let origin = if mode == PlayMode::Once && speed < 0.0 {
            1.0
        } else {
            0.0
        };
        Self {
            origin,
            elapsed: Duration::ZERO,
            duration: 0.0,
            speed,
            mode,
            fresh: true,
        }
    }

    pub(super) fn duration(&self) -> f32 {
        self.duration
    }

    pub(super) fn speed(&self) -> f32 {
        self.speed
    }

    pub(super) fn mode(&self) -> PlayMode {
        self.mode
    }

    #[inline]
    pub(super) fn position_after(&self, step: Duration) -> f64 {
        if self.duration <= 0.0 {
            return self.origin;
        }
        let seconds = self.elapsed.saturating_add(step).as_secs_f64() * f64::from(self.speed);
        let position = self.origin + seconds / f64::from(self.duration);
        if self.mode == PlayMode::Once {
            position.clamp(0.0, 1.0)
        } else {
            position
        }
    }

    #[inline]
    pub(super) fn position(&self) -> f64 {
        self.position_after(Duration::ZERO)
    }

    /// Where in the clip a position is, in 0..=1.
    #[inline]
    pub(super) fn phase_at(&self, position: f64) -> f64 {
        match self.mode {
            PlayMode::Loop => position - floor(position),
            PlayMode::Once => position,
            PlayMode::PingPong => (position - 2.0 * (position * 0.5).round()).abs(),
        }
    }

    #[inline]
    pub(super) fn phase(&self) -> f64 {
        self.phase_at(self.position())
    }

    /// The phase that [`Self::seek_phase`] takes to get back here, facing the same way.
    pub(super) fn place_in_cycle(&self) -> f32 {
        (if self.mode == PlayMode::Once {
            self.position()
        } else {
            self.position().rem_euclid(self.period())
        }) as f32
    }

    pub(super) fn is_finished(&self) -> bool {
        self.mode == PlayMode::Once
            && (self.duration <= 0.0 || self.position() == self.last_position())
    }

    fn last_position(&self) -> f64 {
        if self.speed < 0.0 { 0.0 } else { 1.0 }
    }

    fn period(&self) -> f64 {
        if self.mode == PlayMode::PingPong {
            2.0
        } else {
            1.0
        }
    }

    fn restart_clock(&mut self, position: f64) {
        self.origin = match self.mode {
            PlayMode::Once => position.clamp(0.0, 1.0),
            PlayMode::Loop | PlayMode::PingPong => position.rem_euclid(self.period()),
        };
        self.elapsed = Duration::ZERO;
    }

    pub(super) fn seek_phase(&mut self, phase: f64) {
        self.restart_clock(phase);
        self.fresh = true;
    }

    pub(super) fn seek(&mut self, seconds: f32) {
        self.seek_phase(if self.duration > 0.0 {
            f64::from(seconds) / f64::from(self.duration)
        } else {
            0.0
        });
    }

    pub(super) fn set_speed(&mut self, speed: f32) {
        if speed != self.speed {
            self.restart_clock(self.position());
            self.speed = speed;
        }
    }

    /// Keeps the phase.
    pub(super) fn set_duration(&mut self, duration: f32) {
        if duration != self.duration {
            self.restart_clock(self.position());
            self.duration = duration;
        }
    }

    pub(super) fn set_mode(&mut self, mode: PlayMode) {
        if mode != self.mode {
            let phase = self.phase();
            self.mode = mode;
            self.restart_clock(phase);
        }
    }

    /// The time until it next finishes or loops. `None` if it never will.
    pub(super) fn time_to_end(&self) -> Option<Duration> {
        if self.is_finished() || self.duration <= 0.0 {
            return Some(Duration::ZERO);
        }
        let (direction, period) = (f64::from(self.speed.signum()), self.period());
        let end = match self.mode {
            PlayMode::Once => self.last_position(),
            PlayMode::Loop | PlayMode::PingPong => {
                ((direction * self.position() / period).floor() + 1.0) * period * direction
            }
        };
        let from_origin = (end - self.origin) * f64::from(self.duration) / f64::from(self.speed);
        let mut left = Duration::try_from_secs_f64(from_origin)
            .ok()?
            .saturating_sub(self.elapsed);
        // Rounding can leave that a hair short of the end.
        let mut nudge = Duration::from_nanos(1);
        while (end - self.position_after(left)) * direction > 0.0 {
            left = left.checked_add(nudge)?;
            nudge = nudge.checked_mul(2)?;
        }
        Some(left)
    }

    /// Moves on, and reports in order what was passed. `markers` are indices with their phases.
    #[inline]
    pub(super) fn advance(
        &mut self,
        step: Duration,
        markers: impl Iterator<Item = (usize, f64)>,
        mut report: impl FnMut(Crossing),
    ) {
        let (from, to) = (self.position(), self.position_after(step));
        self.elapsed = self.elapsed.saturating_add(step);
        if self.speed == 0.0 {
            return;
        }
        let fresh = std::mem::take(&mut self.fresh);
        let mut markers = markers.peekable();
        let inside_one_length = floor(from) == floor(to) && to != floor(to) && from != floor(from);
        if inside_one_length && markers.peek().is_none() {
            return;
        }
        let mut passed = Passed {
            playhead: self,
            from,
            to,
            fresh,
            found: smallvec::SmallVec::new(),
        };
        passed.find_ends();
        markers.for_each(|(marker, phase)| passed.find_marker(marker, phase));
        passed
            .found
            .sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        passed
            .found
            .into_iter()
            .for_each(|(_, crossing)| report(crossing));
    }
}

/// `f64::floor` is a library call on x86-64, unless the whole game is built for newer processors.
#[inline]
fn floor(value: f64) -> f64 {
    if (0.0..1e15).contains(&value) {
        value as i64 as f64
    } else {
        value.floor()
    }
}

/// The crossings of one step. A place is crossed if it is after `from` and not after `to`.
struct Passed<'a> {
    playhead: &'a Playhead,
    from: f64,
    to: f64,
    fresh: bool,
    /// Each with its position along the direction of play.
    found: smallvec::SmallVec<[(f64, Crossing); 4]>,
}

impl Passed<'_> {
    fn find_ends(&mut self) {
        let playhead = self.playhead;
        if playhead.mode != PlayMode::Once {
            self.find_repeats(0.0, false, Crossing::Looped);
        } else if playhead.is_finished() && (self.fresh || self.from != self.to) {
            self.found.push((f64::INFINITY, Crossing::Finished));
        }
    }

    fn find_marker(&mut self, marker: usize, phase: f64) {
        let forwards = self.playhead.speed > 0.0;
        match self.playhead.mode {
            PlayMode::Once => {
                let direction = if forwards { 1.0 } else { -1.0 };
                let [from, at, to] =
                    [self.from, phase, self.to].map(|position| position * direction);
                if (at > from || (self.fresh && at == from)) && at <= to {
                    self.found.push((at, Crossing::Marker(marker)));
                }
            }
            PlayMode::Loop => {
                let entered_here = phase == if forwards { 0.0 } else { 1.0 };
                let crossing = if entered_here {
                    Crossing::MarkerAfterLoop(marker)
                } else {
                    Crossing::Marker(marker)
                };
                // A loop that starts at time 0 has not been at the end, which shares that position.
                self.find_repeats(phase, self.fresh && !(forwards && phase == 1.0), crossing);
            }
            PlayMode::PingPong => {
                self.find_repeats(phase, self.fresh, Crossing::Marker(marker));
                if phase > 0.0 && phase < 1.0 {
                    self.find_repeats(2.0 - phase, self.fresh, Crossing::Marker(marker));
                }
            }
        }
    }

    /// Finds the crossings of `offset` plus any whole number of periods.
    fn find_repeats(&mut self, offset: f64, include_start: bool, crossing: Crossing) {
        let (direction, period) = (
            f64::from(self.playhead.speed.signum()),
            self.playhead.period(),
        );
        let [from, to] =
            [self.from, self.to].map(|position| (position - offset) * direction / period);
        let first = if include_start {
            from.ceil()
        } else {
            from.floor() + 1.0
        };
        let count = ((to.floor() - first + 1.0) as usize).min(MOST_CROSSINGS);
        self.found.extend((0..count).map(|repeat| {
            (
                (first + repeat as f64) * period + offset * direction,
                crossing,
            )
        }));
    }
}
