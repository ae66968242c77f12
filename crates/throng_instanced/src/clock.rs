//! Gives a row a clock that the GPU can read on any frame, so that just playing on uploads nothing.
//!
//! A clock's position is a fraction of a cycle in fixed point: an origin, plus a rate times the
//! time. Whole cycles fall off the top of the integers, so it is as exact after days as at first.
//!
//! The character's own playback stays the authority. The CPU reads the row's clock just as the GPU
//! will, and sets it again if the two disagree, or will.

use std::time::Duration;

use throng_core::PlayMode;
use throng_core::backend::SteadyClip;

use crate::layout::{CLOCK_HELD, CLOCK_TURNS_ROUND, Clock};

/// The steps of a position in one cycle.
pub(crate) const STEPS_PER_CYCLE: f64 = (1u64 << 32) as f64;

/// A clock is set again once its time is off by this share of the clip. It is a few times what
/// rounding to an `f32` can cause.
const TOLERANCE: f32 = 4.0 * f32::EPSILON;

/// The time of one frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameClock {
    nanoseconds: u64,
}

impl FrameClock {
    /// `elapsed` must move on by as much as the playbacks do from frame to frame.
    pub fn new(elapsed: Duration) -> Self {
        Self {
            nanoseconds: elapsed.as_nanos() as u64,
        }
    }

    /// The time that it was made from.
    pub fn elapsed(self) -> Duration {
        Duration::from_nanos(self.nanoseconds)
    }

    pub(crate) fn since(self, earlier: Self) -> Duration {
        self.elapsed().saturating_sub(earlier.elapsed())
    }

    pub(crate) fn words(self) -> [u32; 2] {
        split(self.nanoseconds)
    }

    /// A clock that shows `steady` in this frame. It returns `old` unchanged if that still has the
    /// right clip, rate and time. `address` and `duration` are those of the clip.
    #[inline]
    pub fn follow(self, old: Clock, steady: &SteadyClip, address: u32, duration: f32) -> Clock {
        let shows_it = |clock: Clock| {
            (self.time_of(clock, duration) - steady.time).abs() <= TOLERANCE * duration
        };
        if steady.rate == 0.0 {
            return Clock::held(address, steady.time);
        }
        let new = self.running(steady, address);
        let runs_alike = old.clip == new.clip && old.rate == new.rate;
        if runs_alike && shows_it(old) {
            old
        } else {
            new
        }
    }

    fn running(self, steady: &SteadyClip, address: u32) -> Clock {
        // A clip that plays once is the first half of a ping-pong. It is held from the frame in
        // which it finishes.
        let flag = match steady.mode {
            PlayMode::Loop => 0,
            _ => CLOCK_TURNS_ROUND,
        };
        let rate = fixed_rate(steady.rate * cycles_per_length(steady.mode));
        let position = (steady.position * cycles_per_length(steady.mode) * STEPS_PER_CYCLE) as u32;
        Clock {
            clip: address | flag,
            origin: position.wrapping_sub(self.steps_at(rate)),
            rate: split(rate),
        }
    }

    /// The twin of `time_of` in `pose.wgsl`.
    #[inline]
    fn time_of(self, clock: Clock, duration: f32) -> f32 {
        const CYCLES_PER_STEP: f32 = 1.0 / STEPS_PER_CYCLE as f32;
        if clock.clip & CLOCK_HELD != 0 {
            return f32::from_bits(clock.origin);
        }
        let position = clock.origin.wrapping_add(self.steps_at(join(clock.rate)));
        if clock.clip & CLOCK_TURNS_ROUND != 0 {
            return position.min(!position) as f32 * (2.0 * CYCLES_PER_STEP) * duration;
        }
        position as f32 * CYCLES_PER_STEP * duration
    }

    /// How far a clock of this rate has moved since time zero, less whole cycles.
    #[inline]
    pub(crate) fn steps_at(self, rate: u64) -> u32 {
        (rate.wrapping_mul(self.nanoseconds) >> 32) as u32
    }
}

impl Clock {
    /// A clock that stays at `time` in the clip at `address`.
    #[inline]
    pub fn held(address: u32, time: f32) -> Self {
        Self {
            clip: address | CLOCK_HELD,
            origin: time.to_bits(),
            rate: [0; 2],
        }
    }
}

/// The share of a cycle that one length of the clip takes.
#[inline]
pub(crate) fn cycles_per_length(mode: PlayMode) -> f64 {
    if mode == PlayMode::Loop { 1.0 } else { 0.5 }
}

/// What each nanosecond adds to a position, where 2⁶⁴ is a whole cycle.
#[inline]
pub(crate) fn fixed_rate(cycles_per_second: f64) -> u64 {
    let rate = cycles_per_second * 1e-9 * STEPS_PER_CYCLE * STEPS_PER_CYCLE;
    // Converting through a signed integer wraps a negative rate.
    (rate + 0.5f64.copysign(rate)) as i64 as u64
}

/// The low word, and then the high one.
pub(crate) fn split(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

/// The reverse of [`split`].
pub(crate) fn join([low, high]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[cfg(test)]
mod tests {
    use super::*;

    const DURATION: f32 = 1.3;
    const ADDRESS: u32 = 7;

    fn steady_after(seconds: f64, speed: f64, mode: PlayMode) -> SteadyClip {
        let rate = speed / f64::from(DURATION);
        let period = if mode == PlayMode::Loop { 1.0 } else { 2.0 };
        let position = (0.37 + rate * seconds).rem_euclid(period);
        let phase = 1.0 - (1.0 - position).abs();
        SteadyClip {
            clip: 0,
            time: (phase * f64::from(DURATION)) as f32,
            position,
            rate,
            mode,
            is_lasting: true,
        }
    }

    #[test]
    fn a_clock_that_is_set_after_a_month_needs_no_setting_for_an_hour() {
        let month = Duration::from_secs(30 * 86_400);
        for mode in [PlayMode::Loop, PlayMode::PingPong] {
            for speed in [1.0, -0.3, 17.0] {
                let follow = |old, since: Duration| {
                    let steady = steady_after(since.as_secs_f64(), speed, mode);
                    FrameClock::new(month + since).follow(old, &steady, ADDRESS, DURATION)
                };
                let first = follow(Clock::default(), Duration::ZERO);
                for step in 1..3600 {
                    assert_eq!(
                        follow(first, Duration::from_micros(step * 1_000_003)),
                        first
                    );
                }
            }
        }
    }

    #[test]
    fn a_clock_follows_a_change_that_does_not_show_yet() {
        let start = FrameClock::new(Duration::from_secs(5));
        let later = FrameClock::new(Duration::from_secs(9));
        let changes = [
            (0.0, PlayMode::Loop),
            (2.0, PlayMode::Loop),
            (1.0, PlayMode::PingPong),
        ];
        for (old_speed, old_mode) in changes {
            let old = start.follow(
                Clock::default(),
                &steady_after(0.0, old_speed, old_mode),
                ADDRESS,
                DURATION,
            );
            let new = start.follow(
                old,
                &steady_after(0.0, 1.0, PlayMode::Loop),
                ADDRESS,
                DURATION,
            );
            let expected = steady_after(4.0, 1.0, PlayMode::Loop).time;
            assert!((later.time_of(new, DURATION) - expected).abs() < 1e-5);
        }
    }

    #[test]
    fn a_clock_follows_a_seek_and_a_pause() {
        let now = FrameClock::new(Duration::from_secs(5));
        let first = now.follow(
            Clock::default(),
            &steady_after(0.0, 1.0, PlayMode::Loop),
            ADDRESS,
            DURATION,
        );

        let sought = steady_after(0.001, 1.0, PlayMode::Loop);
        let second = now.follow(first, &sought, ADDRESS, DURATION);
        assert!((now.time_of(second, DURATION) - sought.time).abs() < 1e-6);

        let paused = SteadyClip {
            rate: 0.0,
            ..sought
        };
        let third = now.follow(second, &paused, ADDRESS, DURATION);
        assert_eq!(FrameClock::default().time_of(third, DURATION), sought.time);
    }
}
