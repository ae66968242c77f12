//! Playback at a fixed step, with a pose that moves smoothly between the ticks.
//!
//! A frame falls somewhere between two ticks. Before the last tick, a copy of the playback is kept,
//! and each frame moves that on by as much of the tick as has passed. So what is drawn is exactly
//! what the playback went through, one tick late, and drawing never changes the playback itself.

use std::time::Duration;

use super::state::{BetweenTicks, Playback};

/// Advances by one tick. `is_last` says that a frame will be drawn before the next.
///
/// From now until [`show_between_ticks`], the pose is that of the tick.
#[inline]
pub fn advance_tick(playback: &mut Playback, step: Duration, is_last: bool) {
    let is_moving = playback.model.is_some() && !step.is_zero() && !playback.is_still();
    if is_moving {
        let copy = is_last.then(|| Box::new(playback.clone()));
        playback.extras_mut().between_ticks = BetweenTicks {
            copy,
            has_new_pose: true,
            ..BetweenTicks::default()
        };
    } else if let Some(extras) = &mut playback.extras {
        extras.between_ticks.forget_copy();
    }
    playback.advance(step);
}

/// Has the playback show the pose that it had `elapsed` into its last tick. Returns whether that
/// may differ from the pose that it showed before.
#[inline]
pub fn show_between_ticks(playback: &mut Playback, elapsed: Duration) -> bool {
    let Some(extras) = &mut playback.extras else {
        return false;
    };
    let between = &mut extras.between_ticks;
    let has_new_pose = std::mem::take(&mut between.has_new_pose);
    let Some(copy) = &mut between.copy else {
        return has_new_pose;
    };
    let step = elapsed.saturating_sub(between.elapsed);
    copy.advance(step);
    copy.notices.get_mut().clear();
    between.elapsed += step;
    between.is_shown = true;
    has_new_pose || !step.is_zero()
}

/// Whether it has a pose from between two ticks. A snapshot that has replaced it has none.
#[inline]
pub fn is_between_ticks(playback: &Playback) -> bool {
    let extras = playback.extras.as_ref();
    extras.is_some_and(|extras| extras.between_ticks.copy.is_some())
}
