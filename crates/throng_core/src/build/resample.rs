//! Finds linear keys for a function of time that can only be sampled.
//!
//! It first *refines*: it halves each span until a straight line follows the function. It then
//! *thins*: it drops the keys that a longer line passes anyway. Each gets half of the tolerance.

use crate::curve::{Curve, Interpolation, Keyable};
use crate::error::BuildError;

/// The most times that one span is halved. By then a step is as narrow as `f32` can tell.
const MAX_HALVINGS: u32 = 20;
/// A noisy function is not refined past this many keys for each of the starting times.
const MAX_KEYS_PER_TIME: usize = 64;
/// For that limit, fewer starting times than this count as this many.
const MIN_COUNTED_TIMES: usize = 64;
/// Where in a span the function is compared with a straight line.
const PROBE_FRACTIONS: [f32; 3] = [0.5, 0.25, 0.75];
/// Thinning joins keys that are fewer than this many places apart, which keeps its cost linear.
const THINNING_WINDOW: usize = 32;
/// A difference below this fraction of a value is rounding, whatever the tolerance.
const ROUNDING: f32 = 4.0 * f32::EPSILON;

#[derive(Clone, Copy)]
struct Key<T> {
    time: f32,
    value: T,
}

/// The end of a span that has yet to be checked. The span starts at the last key that was kept.
struct PendingSpan<T> {
    end: Key<T>,
    halvings: u32,
}

impl<T: Keyable> Curve<T> {
    /// A linear curve that stays within `tolerance` of `value_at`, with no more keys than that
    /// takes.
    ///
    /// It starts from `times`, which increase, and halves each span that a straight line misses. A
    /// detail that lies wholly between the quarters of a span is not seen. For rotations the
    /// tolerance is half an angle, in radians.
    pub fn sampled(
        value_at: impl Fn(f32) -> T,
        times: &[f32],
        tolerance: f32,
    ) -> Result<Self, BuildError> {
        if times.is_empty() {
            return Err(BuildError::NoKeys);
        }
        let key_at = |time: f32| Key {
            time,
            value: value_at(time).normalized(),
        };
        let refined = refine(key_at, times, 0.5 * tolerance);
        let keys = thin(&refined, 0.5 * tolerance);
        Self::new(
            Interpolation::Linear,
            keys.iter().map(|key| key.time).collect(),
            keys.iter().map(|key| key.value).collect(),
        )
    }
}

/// The keys at `times`, which are not empty, and those between them that `tolerance` calls for.
fn refine<T: Keyable>(
    key_at: impl Fn(f32) -> Key<T>,
    times: &[f32],
    tolerance: f32,
) -> Vec<Key<T>> {
    let max_keys = MAX_KEYS_PER_TIME * times.len().max(MIN_COUNTED_TIMES);
    let mut keys = vec![key_at(times[0])];
    let mut pending = Vec::new();
    for &time in &times[1..] {
        pending.push(PendingSpan {
            end: key_at(time),
            halvings: 0,
        });
        while let Some(PendingSpan { end, halvings }) = pending.pop() {
            let start = keys[keys.len() - 1];
            let time_at = |fraction: f32| start.time + (end.time - start.time) * fraction;
            let line_fits_at =
                |fraction| is_on_line(key_at(time_at(fraction)), start, end, tolerance);

            let middle = time_at(0.5);
            let has_middle = start.time < middle && middle < end.time;
            let can_halve = has_middle && halvings < MAX_HALVINGS && keys.len() < max_keys;
            if !can_halve || PROBE_FRACTIONS.into_iter().all(line_fits_at) {
                keys.push(end);
                continue;
            }
            // The first half goes on top, so that the keys come out in order.
            for end in [end, key_at(middle)] {
                pending.push(PendingSpan {
                    end,
                    halvings: halvings + 1,
                });
            }
        }
    }
    keys
}

/// Drops the keys that lie on the line between those that are kept.
fn thin<T: Keyable>(keys: &[Key<T>], tolerance: f32) -> Vec<Key<T>> {
    let line_fits = |start: usize, end: usize| {
        let mut skipped = keys[start + 1..end].iter();
        skipped.all(|&key| is_on_line(key, keys[start], keys[end], tolerance))
    };
    let mut kept = vec![keys[0]];
    let mut start = 0;
    while start + 1 < keys.len() {
        let window_end = keys.len().min(start + THINNING_WINDOW);
        let mut end = start + 1;
        while end + 1 < window_end && line_fits(start, end + 1) {
            end += 1;
        }
        kept.push(keys[end]);
        start = end;
    }
    kept
}

/// Whether interpolating from `start` to `end` passes within `tolerance` of `key`.
fn is_on_line<T: Keyable>(key: Key<T>, start: Key<T>, end: Key<T>, tolerance: f32) -> bool {
    let fraction = if end.time > start.time {
        (key.time - start.time) / (end.time - start.time)
    } else {
        0.0
    };
    let on_line = start.value.interpolate(end.value, fraction);
    let rounding = ROUNDING * key.value.to_vec4().length();
    on_line.distance_to(key.value) <= tolerance.max(rounding)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two seconds at 30 frames a second.
    fn frame_times() -> Vec<f32> {
        (0..=60).map(|frame| frame as f32 / 30.0).collect()
    }

    #[test]
    fn bends_and_steps_are_found() {
        let wave_with_step = |time: f32| (9.0 * time).sin() + f32::from(time > 1.2345);
        let curve = Curve::sampled(wave_with_step, &frame_times(), 1e-4).unwrap();
        for step in 0..20_000 {
            let time = (step as f32 + 0.37) * 1e-4;
            let error = (curve.sample(time) - wave_with_step(time)).abs();
            assert!(error < 1e-4, "{error} at {time} s");
        }
    }

    #[test]
    fn a_straight_run_takes_few_keys() {
        let curve = Curve::sampled(|time| 3.0 * time, &frame_times(), 1e-4).unwrap();
        assert!(curve.times().len() <= 3);
    }
}
