//! Lowers detail while frames take longer than [`DetailSettings::frame_budget`], and restores it
//! afterwards.

use std::time::Duration;

use bevy::prelude::*;

use super::lod::DetailSettings;

const MAX_FACTOR: f32 = 8.0;
/// The factor rises by this much on each slow frame, and falls more gently on each fast one.
const RISE: f32 = 1.03;
const FALL: f32 = 1.01;
/// Detail comes back only while frames take less than this share of the budget.
const COMFORTABLE_SHARE: f32 = 0.95;
/// The weight of the latest frame in the running mean.
const SMOOTHING: f32 = 0.1;
/// A frame counts as at most this many budgets. One hitch, such as a load, says nothing about the
/// device.
const MAX_BUDGETS_PER_FRAME: u32 = 3;

/// What the pixel thresholds of [`DetailSettings`] are multiplied by, to keep within the budget.
#[derive(Resource)]
pub(crate) struct BudgetFactor {
    /// From 1, for full detail, to [`MAX_FACTOR`].
    pub(crate) factor: f32,
    mean_frame_seconds: f32,
}

impl Default for BudgetFactor {
    fn default() -> Self {
        Self {
            factor: 1.0,
            mean_frame_seconds: 0.0,
        }
    }
}

impl BudgetFactor {
    fn update(&mut self, frame_time: Duration, budget: Duration) {
        let longest_frame = budget.saturating_mul(MAX_BUDGETS_PER_FRAME);
        let frame_seconds = frame_time.min(longest_frame).as_secs_f32();
        self.mean_frame_seconds += (frame_seconds - self.mean_frame_seconds) * SMOOTHING;

        let budget_seconds = budget.as_secs_f32();
        if self.mean_frame_seconds > budget_seconds {
            self.factor = (self.factor * RISE).min(MAX_FACTOR);
        } else if self.mean_frame_seconds < budget_seconds * COMFORTABLE_SHARE {
            self.factor = (self.factor / FALL).max(1.0);
        }
    }
}

pub(super) fn follow_frame_budget(
    settings: Res<DetailSettings>,
    time: Res<Time<Real>>,
    mut budget_factor: ResMut<BudgetFactor>,
) {
    match settings.frame_budget {
        Some(budget) => budget_factor.update(time.delta(), budget),
        None => *budget_factor = BudgetFactor::default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_frames_lower_detail_and_fast_ones_restore_it() {
        let budget = Duration::from_millis(18);
        let mut budget_factor = BudgetFactor::default();
        let mut factor_after = |frames, millis| {
            for _ in 0..frames {
                budget_factor.update(Duration::from_millis(millis), budget);
            }
            budget_factor.factor
        };
        assert_eq!(factor_after(100, 10), 1.0);
        assert_eq!(factor_after(1, 900), 1.0, "one hitch changes nothing");
        assert_eq!(factor_after(200, 30), 8.0);
        assert_eq!(factor_after(400, 16), 1.0);
    }
}
