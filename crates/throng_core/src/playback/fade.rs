//! A weight that moves to a new value over time.
//!
//! A layer uses one for each cross-fade between clips, one to fade itself in and out, and one for
//! the weight that the game gives it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

const NANOS_PER_SECOND: f64 = 1e9;

/// The shape of a fade.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Easing {
    /// An even rate.
    #[default]
    Linear,
    /// Starts slowly: `t²`.
    In,
    /// Ends slowly: `1 - (1 - t)²`.
    Out,
    /// Starts and ends slowly: `3t² - 2t³`.
    InOut,
}

impl Easing {
    /// How far the weight has moved when `progress` of the time has passed. Both are in 0..=1.
    fn apply(self, progress: f32) -> f32 {
        match self {
            Self::Linear => progress,
            Self::In => progress * progress,
            Self::Out => progress * (2.0 - progress),
            Self::InOut => progress * progress * (3.0 - 2.0 * progress),
        }
    }
}

/// A weight on its way from one value to another, or resting at the second.
///
/// Time is kept in whole nanoseconds, so that a fade ends at the same moment however time is cut
/// into frames.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fade {
    start: f32,
    target: f32,
    total_nanos: u64,
    /// Counts down from `total_nanos`. At zero the weight is `target`.
    remaining_nanos: u64,
    easing: Easing,
}

impl Fade {
    /// A weight that stays at `value`.
    pub(super) const fn constant(value: f32) -> Self {
        Self {
            start: value,
            target: value,
            total_nanos: 0,
            remaining_nanos: 0,
            easing: Easing::Linear,
        }
    }

    /// A fade over `seconds`. One that has nowhere to go is over at once.
    pub(super) fn new(start: f32, target: f32, seconds: f32, easing: Easing) -> Self {
        let total_nanos = if start == target {
            0
        } else {
            (f64::from(seconds) * NANOS_PER_SECOND) as u64
        };
        Self {
            start,
            target,
            total_nanos,
            remaining_nanos: total_nanos,
            easing,
        }
    }

    /// A fade from 0 to 1 that has `remaining` of its `length` still to go.
    pub(super) fn rising(length: Duration, remaining: Duration, easing: Easing) -> Self {
        let nanos = |time: Duration| u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
        Self {
            start: 0.0,
            target: 1.0,
            total_nanos: nanos(length),
            remaining_nanos: nanos(remaining.min(length)),
            easing,
        }
    }

    /// Whether it could have been made here. One that has been loaded may be anything.
    pub(super) fn is_valid(&self) -> bool {
        // A fade that starts from another may be a rounding error outside 0..=1.
        let is_weight = |value: f32| (-1e-3..=1.001).contains(&value);
        is_weight(self.start) && is_weight(self.target) && self.remaining_nanos <= self.total_nanos
    }

    /// Its length and its easing, if it goes from 0 to 1.
    pub(super) fn shape_of_rise(&self) -> Option<(Duration, Easing)> {
        let is_whole_rise = self.start == 0.0 && self.target == 1.0;
        is_whole_rise.then(|| (Duration::from_nanos(self.total_nanos), self.easing))
    }

    /// Starts a new fade from the present value, so that the weight does not jump.
    pub(super) fn fade_to(&mut self, target: f32, seconds: f32, easing: Easing) {
        *self = Self::new(self.value(), target, seconds, easing);
    }

    pub(super) fn target(&self) -> f32 {
        self.target
    }

    #[inline]
    pub(super) fn is_running(&self) -> bool {
        self.remaining_nanos > 0
    }

    /// The length of the whole fade.
    pub(super) fn seconds(&self) -> f32 {
        self.total_nanos as f32 / NANOS_PER_SECOND as f32
    }

    /// The degree of the polynomial in time that the weight follows while the fade runs.
    pub(super) fn degree(&self) -> u32 {
        match self.easing {
            Easing::Linear => 1,
            Easing::In | Easing::Out => 2,
            Easing::InOut => 3,
        }
    }

    pub(super) fn remaining(&self) -> Duration {
        Duration::from_nanos(self.remaining_nanos)
    }

    #[inline]
    pub(super) fn value(&self) -> f32 {
        if !self.is_running() {
            return self.target;
        }
        let elapsed_nanos = self.total_nanos - self.remaining_nanos;
        let progress = elapsed_nanos as f32 / self.total_nanos as f32;
        self.start + (self.target - self.start) * self.easing.apply(progress)
    }

    /// The value that it will have when `step` has passed.
    #[inline]
    pub(super) fn value_after(&self, step: Duration) -> f32 {
        let mut later = *self;
        later.advance(step);
        later.value()
    }

    #[inline]
    pub(super) fn advance(&mut self, step: Duration) {
        if self.is_running() {
            let step_nanos = u64::try_from(step.as_nanos()).unwrap_or(u64::MAX);
            self.remaining_nanos = self.remaining_nanos.saturating_sub(step_nanos);
        }
    }
}
