//! The ways in which a clip can repeat, and how each maps a clock's position to a place in the
//! clip.
//!
//! A *position* counts lengths of the clip and does not wrap. A *phase* is in 0..=1.

use serde::{Deserialize, Serialize};

/// What a clip does when it reaches an end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

impl PlayMode {
    /// How many lengths of the clip make one cycle. A ping-pong cycle goes there and back.
    pub(super) fn period(self) -> f64 {
        match self {
            Self::Loop | Self::Once => 1.0,
            Self::PingPong => 2.0,
        }
    }

    /// The position in the first cycle that shows the same pose, moving the same way.
    pub(crate) fn wrap(self, position: f64) -> f64 {
        match self {
            Self::Once => position.clamp(0.0, 1.0),
            Self::Loop | Self::PingPong => position.rem_euclid(self.period()),
        }
    }

    /// The phase that a position shows. For a clip that plays once, `position` must be in 0..=1.
    #[inline]
    pub(crate) fn phase_at(self, position: f64) -> f64 {
        match self {
            Self::Loop => position - fast_floor(position),
            Self::Once => position,
            Self::PingPong => {
                let nearest_cycle_start = 2.0 * (position * 0.5).round();
                (position - nearest_cycle_start).abs()
            }
        }
    }
}

/// The same as `f64::floor`, which is a library call on x86-64 unless the whole game is built for
/// newer processors.
#[inline]
pub(super) fn fast_floor(value: f64) -> f64 {
    /// Every whole number below this is exact both as an `i64` and as an `f64`.
    const MAX_EXACT: f64 = 1e15;

    if (0.0..MAX_EXACT).contains(&value) {
        value as i64 as f64
    } else {
        value.floor()
    }
}
