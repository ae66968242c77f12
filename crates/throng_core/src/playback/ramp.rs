//! A weight that moves to a new value over time.

use std::time::Duration;

/// The shape of a fade.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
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
    fn apply(self, t: f32) -> f32 {
        match self {
            Self::Linear => t,
            Self::In => t * t,
            Self::Out => t * (2.0 - t),
            Self::InOut => t * t * (3.0 - 2.0 * t),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Ramp {
    from: f32,
    to: f32,
    /// Nanoseconds, so that a fade ends at the same moment however time is cut into frames.
    length: u64,
    left: u64,
    easing: Easing,
}

impl Ramp {
    pub(super) const fn at(value: f32) -> Self {
        Self {
            from: value,
            to: value,
            length: 0,
            left: 0,
            easing: Easing::Linear,
        }
    }

    pub(super) fn new(from: f32, to: f32, seconds: f32, easing: Easing) -> Self {
        let length = if from == to {
            0
        } else {
            (f64::from(seconds) * 1e9) as u64
        };
        Self {
            from,
            to,
            length,
            left: length,
            easing,
        }
    }

    /// Heads for `to` from wherever it is now.
    pub(super) fn redirect(&mut self, to: f32, seconds: f32, easing: Easing) {
        *self = Self::new(self.value(), to, seconds, easing);
    }

    pub(super) fn target(&self) -> f32 {
        self.to
    }

    #[inline]
    pub(super) fn is_moving(&self) -> bool {
        self.left > 0
    }

    #[inline]
    pub(super) fn value(&self) -> f32 {
        if !self.is_moving() {
            return self.to;
        }
        let done = (self.length - self.left) as f32 / self.length as f32;
        self.from + (self.to - self.from) * self.easing.apply(done)
    }

    pub(super) fn value_after(mut self, step: Duration) -> f32 {
        self.advance(step);
        self.value()
    }

    #[inline]
    pub(super) fn advance(&mut self, step: Duration) {
        if self.is_moving() {
            self.left = self
                .left
                .saturating_sub(step.as_nanos().try_into().unwrap_or(u64::MAX));
        }
    }
}
