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

    /// How many times a clock that is at `position` has passed `place` of its cycle, counted from
    /// any start. A clock that is exactly there has passed it. `direction` is 1 or -1.
    #[inline]
    pub(super) fn passes(self, position: f64, place: f64, direction: f64) -> f64 {
        (direction * (position - place) / self.spacing()).floor()
    }

    /// The distance between two passes of one place. A clip that plays once has no second pass, so
    /// it gets a distance that is longer than the clip.
    pub(super) fn spacing(self) -> f64 {
        match self {
            Self::Loop => 1.0,
            Self::Once | Self::PingPong => 2.0,
        }
    }

    /// The place that is `share` of the way through a cycle, going in `direction`.
    pub(super) fn place_of_share(self, share: f64, direction: f64) -> f64 {
        let from_start = if direction < 0.0 { 1.0 - share } else { share };
        from_start * self.period()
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

/// The place in a ping-pong cycle that shows `phase` on the way back.
#[inline]
pub(super) fn place_on_way_back(phase: f64) -> f64 {
    PlayMode::PingPong.period() - phase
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
