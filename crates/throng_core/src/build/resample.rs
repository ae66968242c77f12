//! Finds keys for a curve that can only be sampled.

use crate::curve::{Curve, Interpolation, Keyable};
use crate::error::BuildError;

/// Halvings of one span. The last leaves a step no wider than `f32` can tell apart.
const MOST_HALVINGS: u32 = 20;
/// A noisy curve is not refined past this many keys for each of the first times.
const MOST_KEYS_PER_TIME: usize = 64;

impl<T: Keyable> Curve<T> {
    /// A linear curve that stays within `tolerance` of `value_at`, with no more keys than that takes.
    ///
    /// It starts from `times`, which increase, and halves each span that a straight line misses. A
    /// detail that lies wholly between the quarters of a span is not seen. For rotations the
    /// tolerance is half an angle, in radians.
    pub fn sampled(
        value_at: impl Fn(f32) -> T,
        times: &[f32],
        tolerance: f32,
    ) -> Result<Self, BuildError> {
        let (&first, others) = times.split_first().ok_or(BuildError::NoKeys)?;
        let key_at = |time: f32| (time, value_at(time).normalized());
        let most_keys = MOST_KEYS_PER_TIME * times.len().max(64);
        let mut keys = vec![key_at(first)];
        for &time in others {
            let mut ends = vec![(key_at(time), 0)];
            while let Some((end, halvings)) = ends.pop() {
                let start = keys[keys.len() - 1];
                let inside = |share: f32| start.0 + (end.0 - start.0) * share;
                let can_halve = halvings < MOST_HALVINGS
                    && keys.len() < most_keys
                    && start.0 < inside(0.5)
                    && inside(0.5) < end.0;
                if can_halve
                    && ![0.5, 0.25, 0.75].into_iter().all(|share| {
                        lies_between(start, key_at(inside(share)), end, 0.5 * tolerance)
                    })
                {
                    ends.extend([(end, halvings + 1), (key_at(inside(0.5)), halvings + 1)]);
                } else {
                    keys.push(end);
                }
            }
        }
        let (times, values): (Vec<_>, _) = thinned(&keys, 0.5 * tolerance).into_iter().unzip();
        Self::new(Interpolation::Linear, times.into(), values)
    }
}

fn lies_between<T: Keyable>(start: (f32, T), key: (f32, T), end: (f32, T), tolerance: f32) -> bool {
    let share = if end.0 > start.0 {
        (key.0 - start.0) / (end.0 - start.0)
    } else {
        0.0
    };
    // Below a few ulp, a difference is rounding.
    start.1.interpolate(end.1, share).distance_to(key.1)
        <= tolerance.max(4.0 * f32::EPSILON * key.1.to_vec4().length())
}

/// Drops the keys that lie on the line between those that are kept.
fn thinned<T: Keyable>(keys: &[(f32, T)], tolerance: f32) -> Vec<(f32, T)> {
    const LONGEST_RUN: usize = 32;
    let (mut kept, mut start) = (vec![keys[0]], 0);
    while start + 1 < keys.len() {
        let covers = |end: &usize| {
            keys[start + 1..*end]
                .iter()
                .all(|&key| lies_between(keys[start], key, keys[*end], tolerance))
        };
        start = (start + 2..keys.len().min(start + LONGEST_RUN))
            .take_while(covers)
            .last()
            .unwrap_or(start + 1);
        kept.push(keys[start]);
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bends_and_steps_are_found_and_straight_runs_cost_little() {
        let times: Vec<_> = (0..=60).map(|step| step as f32 / 30.0).collect();
        let wave = |time: f32| (9.0 * time).sin() + f32::from(time > 1.2345);
        let curve = Curve::sampled(wave, &times, 1e-4).unwrap();
        let worst = (0..20_000)
            .map(|step| (step as f32 + 0.37) * 1e-4)
            .map(|time| (curve.sample(time) - wave(time)).abs())
            .fold(0.0, f32::max);
        assert!(worst < 1e-4, "{worst}");
        assert!(
            Curve::sampled(|time| 3.0 * time, &times, 1e-4)
                .unwrap()
                .times()
                .len()
                <= 3
        );
    }
}
