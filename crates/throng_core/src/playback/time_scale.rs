//! Runs all of a character's time faster or slower.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The factor is rounded to this many binary places, so that scaling is a sum of whole numbers.
const FRACTION_BITS: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct TimeScale {
    /// Finite, and zero or more.
    pub(super) factor: f32,
    /// The fraction of a nanosecond that is left over. Keeping it makes the total the same however
    /// time is cut into frames.
    remainder: u32,
}

impl Default for TimeScale {
    fn default() -> Self {
        Self {
            factor: 1.0,
            remainder: 0,
        }
    }
}

impl TimeScale {
    /// How much of the character's time passes in `time`.
    #[inline]
    pub(super) fn apply(&mut self, time: Duration) -> Duration {
        if self.factor == 1.0 {
            return time;
        }
        let factor = (f64::from(self.factor) * (1u64 << FRACTION_BITS) as f64) as u128;
        let scaled = time.as_nanos().saturating_mul(factor);
        let total = scaled.saturating_add(self.remainder.into());
        // The cast keeps the low `FRACTION_BITS`, which are the fraction.
        self.remainder = total as u32;
        Duration::from_nanos(u64::try_from(total >> FRACTION_BITS).unwrap_or(u64::MAX))
    }
}
