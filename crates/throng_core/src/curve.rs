//! Keys as a file stores them, and the arithmetic of interpolating between them.
//!
//! A *key* is a value at a time, and a *span* is the interval between two neighbouring keys. The
//! curves of joints are baked into a clip. Those of morph weights stay curves, and are sampled on
//! each frame.

use std::sync::Arc;

use glam::{Quat, Vec3A, Vec4};

use crate::error::BuildError;
use crate::math::{normalize_rotation, slerp, unit_or_identity};

/// A cubic key is an in-tangent, a value and an out-tangent, in that order.
pub(crate) const VALUES_PER_CUBIC_KEY: usize = 3;

/// How a curve gets from one key to the next, as glTF defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// Holds each key until the next.
    Step,
    /// A straight line, or the shorter arc for rotations.
    Linear,
    /// A Hermite spline. Each key has three values: in-tangent, value and out-tangent.
    Cubic,
}

impl Interpolation {
    fn values_per_key(self) -> usize {
        match self {
            Self::Step | Self::Linear => 1,
            Self::Cubic => VALUES_PER_CUBIC_KEY,
        }
    }

    /// The position of a key's own value among its values. In a cubic key a tangent comes first.
    fn value_offset(self) -> usize {
        match self {
            Self::Step | Self::Linear => 0,
            Self::Cubic => 1,
        }
    }
}

/// A value that a [`Curve`] can animate: `f32`, `Vec3A` or `Quat`.
pub trait Keyable: sealed::Sealed {}

impl Keyable for f32 {}
impl Keyable for Vec3A {}
impl Keyable for Quat {}

pub(crate) mod sealed {
    use std::ops::{Add, Mul};

    use glam::Vec4;

    /// The arithmetic behind [`Keyable`](super::Keyable), which other crates cannot implement.
    pub trait Sealed: Copy + Add<Output = Self> + Mul<f32, Output = Self> {
        /// The components, padded with zeros.
        fn to_vec4(self) -> Vec4;

        fn from_vec4(components: Vec4) -> Self;

        /// The value that is `fraction` of the way to `end`, for a fraction in 0..=1.
        fn interpolate(self, end: Self, fraction: f32) -> Self {
            self * (1.0 - fraction) + end * fraction
        }

        /// The distance between the components. For rotations it ignores the sign.
        fn distance_to(self, other: Self) -> f32 {
            self.to_vec4().distance(other.to_vec4())
        }

        /// The nearest valid value. Only rotations, which need unit length, can be invalid.
        fn normalized(self) -> Self {
            self
        }

        /// [`Self::normalized`] for a key as it was given, which may have any length.
        fn normalized_key(self) -> Self {
            self
        }

        /// Makes the values and tangents of a cubic curve that lasts `seconds` safe to interpolate
        /// and then normalise, without changing the result.
        fn rescale_cubic(_values: &mut [Self], _seconds: f64) {}
    }
}

impl sealed::Sealed for f32 {
    fn to_vec4(self) -> Vec4 {
        Vec4::new(self, 0.0, 0.0, 0.0)
    }

    fn from_vec4(components: Vec4) -> Self {
        components.x
    }
}

impl sealed::Sealed for Vec3A {
    fn to_vec4(self) -> Vec4 {
        self.extend(0.0)
    }

    #[inline(always)]
    fn from_vec4(components: Vec4) -> Self {
        Vec3A::from_vec4(components)
    }
}

impl sealed::Sealed for Quat {
    fn to_vec4(self) -> Vec4 {
        self.into()
    }

    #[inline(always)]
    fn from_vec4(components: Vec4) -> Self {
        Quat::from_vec4(components)
    }

    #[inline(always)]
    fn interpolate(self, end: Self, fraction: f32) -> Self {
        slerp(self, end, fraction)
    }

    fn distance_to(self, other: Self) -> f32 {
        let same_sign = (self - other).length();
        let opposite_sign = (self + other).length();
        same_sign.min(opposite_sign)
    }

    fn normalized(self) -> Self {
        unit_or_identity(self.into())
    }

    fn normalized_key(self) -> Self {
        normalize_rotation(self)
    }

    /// Both back ends square the components of each sample in `f32`. A factor common to the whole
    /// curve does not change its rotations, so one is chosen that keeps those squares in range.
    fn rescale_cubic(values: &mut [Self], seconds: f64) {
        const MIN_COMPONENT: f64 = 1e-3;
        const MAX_COMPONENT: f64 = 1e18;

        let largest = values
            .iter()
            .map(|value| value.to_vec4().abs().max_element())
            .fold(0.0, f32::max);
        let largest = f64::from(largest);
        // A tangent is multiplied by the length of its span.
        let largest_in_span = largest * seconds.max(1.0);
        let gain = if largest_in_span > MAX_COMPONENT {
            MAX_COMPONENT / largest_in_span
        } else if largest_in_span > 0.0 && largest_in_span < MIN_COMPONENT {
            1.0 / largest_in_span
        } else {
            return;
        };
        for value in values {
            *value = (value.as_dquat() * gain).as_quat();
        }
    }
}

/// The keys of one channel. Before the first and after the last, the nearest key holds.
#[derive(Clone, Debug)]
pub struct Curve<T> {
    pub(crate) interpolation: Interpolation,
    /// One time for each key, in seconds. They are finite, never decrease, and are never empty.
    pub(crate) times: Arc<[f32]>,
    /// One value for each key, or three for a cubic key. Tangents are per second.
    pub(crate) values: Vec<T>,
}

impl<T: Keyable> Curve<T> {
    /// Checks the keys and makes a curve of them. `times` are in seconds and may repeat.
    pub fn new(
        interpolation: Interpolation,
        times: Arc<[f32]>,
        mut values: Vec<T>,
    ) -> Result<Self, BuildError> {
        check_keys(interpolation, &times, &values)?;
        // A cubic curve is normalised after interpolation instead, as glTF defines it.
        if interpolation == Interpolation::Cubic {
            let seconds = f64::from(times[times.len() - 1]) - f64::from(times[0]);
            T::rescale_cubic(&mut values, seconds);
        } else {
            for value in &mut values {
                *value = value.normalized_key();
            }
        }
        Ok(Self {
            interpolation,
            times,
            values,
        })
    }

    /// A curve that is `value` at all times.
    pub fn constant(value: T) -> Self {
        Self {
            interpolation: Interpolation::Step,
            times: [0.0].into(),
            values: vec![value.normalized_key()],
        }
    }

    /// The time of each key, in seconds.
    pub fn times(&self) -> &[f32] {
        &self.times
    }

    /// The value at `time`, in seconds.
    pub fn sample(&self, time: f32) -> T {
        let Cursor { key, fraction } = Cursor::find(&self.times, time);
        let key = key as usize;
        match self.interpolation {
            Interpolation::Linear if fraction > 0.0 => {
                self.values[key].interpolate(self.values[key + 1], fraction)
            }
            Interpolation::Step | Interpolation::Linear => self.values[key],
            Interpolation::Cubic if fraction > 0.0 => self.cubic_span(key).sample(fraction),
            Interpolation::Cubic => self.key_value(key).normalized(),
        }
    }

    /// The value of a key, without its tangents.
    fn key_value(&self, key: usize) -> T {
        let first_value = key * self.interpolation.values_per_key();
        self.values[first_value + self.interpolation.value_offset()]
    }

    /// The span of a cubic curve from `key` to the next key.
    fn cubic_span(&self, key: usize) -> CubicSpan<T> {
        let (keys, _) = self.values.as_chunks::<VALUES_PER_CUBIC_KEY>();
        let [_, start, out_tangent] = keys[key];
        let [in_tangent, end, _] = keys[key + 1];
        let seconds = self.times[key + 1] - self.times[key];
        CubicSpan {
            start,
            start_tangent: out_tangent * seconds,
            end_tangent: in_tangent * seconds,
            end,
        }
    }

    /// Points whose convex hull holds the whole curve.
    pub(crate) fn hull(&self) -> impl Iterator<Item = T> {
        let cubic_spans = match self.interpolation {
            Interpolation::Step | Interpolation::Linear => 0,
            Interpolation::Cubic => self.times.len() - 1,
        };
        let key_values = (0..self.times.len()).map(|key| self.key_value(key));
        let control_points = (0..cubic_spans).flat_map(|key| self.cubic_span(key).control_points());
        key_values.chain(control_points)
    }

    /// Whether the two curves are equal in every key.
    pub(crate) fn has_same_keys(&self, other: &Self) -> bool
    where
        T: PartialEq,
    {
        self.interpolation == other.interpolation
            && self.times == other.times
            && self.values == other.values
    }

    /// The curve of a linear function of its value.
    pub(crate) fn mapped(mut self, function: impl Fn(T) -> T) -> Self {
        for value in &mut self.values {
            *value = function(*value);
        }
        self
    }

    /// The times at which it jumps from one value to another.
    pub(crate) fn jump_times(&self) -> impl Iterator<Item = f32> {
        let jumps = |&key: &usize| {
            let is_sudden =
                self.interpolation == Interpolation::Step || self.times[key - 1] == self.times[key];
            is_sudden && self.key_value(key - 1).distance_to(self.key_value(key)) > 0.0
        };
        (1..self.times.len())
            .filter(jumps)
            .map(|key| self.times[key])
    }

    /// The value of a cubic curve at a time, before it is normalised, and its change per second.
    pub(crate) fn cubic_value_and_slope(&self, time: f32) -> (T, T) {
        let Cursor { key, fraction } = Cursor::find(&self.times, time);
        let key = key as usize;
        if time < self.times[0] || key + 1 == self.times.len() {
            let value = self.key_value(key);
            return (value, value * 0.0);
        }
        // De Casteljau's construction gives both at once.
        let span = self.cubic_span(key);
        let [first, second] = span.control_points();
        let between = |from: T, to: T| from * (1.0 - fraction) + to * fraction;
        let middle = between(first, second);
        let before = between(between(span.start, first), middle);
        let after = between(middle, between(second, span.end));
        let seconds = self.times[key + 1] - self.times[key];
        (
            between(before, after),
            (after + before * -1.0) * (3.0 / seconds),
        )
    }

    /// The curve of `gain * value + offset`.
    pub(crate) fn scaled(mut self, gain: f32, offset: T) -> Self {
        let values_per_key = self.interpolation.values_per_key();
        for (index, value) in self.values.iter_mut().enumerate() {
            *value = *value * gain;
            let is_tangent = index % values_per_key != self.interpolation.value_offset();
            if !is_tangent {
                *value = *value + offset;
            }
        }
        self
    }
}

fn check_keys<T: Keyable>(
    interpolation: Interpolation,
    times: &[f32],
    values: &[T],
) -> Result<(), BuildError> {
    if times.is_empty() {
        return Err(BuildError::NoKeys);
    }
    let values_per_key = interpolation.values_per_key();
    let expected = times.len() * values_per_key;
    if values.len() != expected {
        return Err(BuildError::KeyCount {
            values: values.len(),
            expected,
        });
    }
    if let Some(key) = times.iter().position(|time| !time.is_finite()) {
        return Err(BuildError::KeyNotFinite(key));
    }
    if let Some(index) = values.iter().position(|value| !value.to_vec4().is_finite()) {
        return Err(BuildError::KeyNotFinite(index / values_per_key));
    }
    if let Some(span) = times.windows(2).position(|span| span[1] < span[0]) {
        return Err(BuildError::TimeGoesBackwards(span + 1));
    }
    Ok(())
}

/// One span of a Hermite spline. Its tangents are per span, not per second.
pub(crate) struct CubicSpan<T> {
    pub(crate) start: T,
    pub(crate) start_tangent: T,
    pub(crate) end_tangent: T,
    pub(crate) end: T,
}

impl<T: Keyable> CubicSpan<T> {
    /// The value at a `fraction` in 0..=1 of the span.
    #[inline(always)]
    pub(crate) fn sample(&self, fraction: f32) -> T {
        let remaining = 1.0 - fraction;
        let end_weight = fraction * fraction * (3.0 - 2.0 * fraction);
        let value = self.start * (1.0 - end_weight)
            + self.start_tangent * (fraction * remaining * remaining)
            + self.end_tangent * (-fraction * fraction * remaining)
            + self.end * end_weight;
        value.normalized()
    }

    /// The two inner control points of the same span as a Bézier curve.
    fn control_points(&self) -> [T; 2] {
        [
            self.start + self.start_tangent * (1.0 / 3.0),
            self.end + self.end_tangent * (-1.0 / 3.0),
        ]
    }
}

/// A place on a list of key times.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Cursor {
    /// The last key at or before the time, or the first key.
    pub(crate) key: u32,
    /// How far on to the next key, in 0..=1. Zero wherever there is no next key to read.
    pub(crate) fraction: f32,
}

impl Cursor {
    /// Finds `time` among `times`, which never decrease and may be empty.
    #[inline]
    pub(crate) fn find(times: &[f32], time: f32) -> Self {
        let [first, .., last] = *times else {
            return Self::default();
        };
        let span_count = times.len() - 1;
        if time >= last {
            return Self {
                key: span_count as u32,
                fraction: 0.0,
            };
        }
        if time < first || time.is_nan() {
            return Self::default();
        }

        // Most clips have evenly spaced keys, for which this guess is right and spares the search.
        let progress = (time - first) / (last - first);
        let guess = (progress * span_count as f32) as usize;
        let mut key = guess.min(span_count - 1);
        if time < times[key] || time >= times[key + 1] {
            key = times.partition_point(|&key_time| key_time <= time) - 1;
        }
        Self {
            key: key as u32,
            fraction: (time - times[key]) / (times[key + 1] - times[key]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn linear(times: &[f32], values: &[f32]) -> Result<Curve<f32>, BuildError> {
        Curve::new(Interpolation::Linear, times.into(), values.into())
    }

    #[test]
    fn a_step_changes_exactly_at_its_key() {
        let times = [0.5, 0.6, 2.0].into();
        let curve = Curve::new(Interpolation::Step, times, vec![1.0, 2.0, 3.0]).unwrap();
        let samples = [0.0, 0.6f32.next_down(), 0.6, 1.9, 2.0, 9.0].map(|time| curve.sample(time));
        assert_eq!(samples, [1.0, 1.0, 2.0, 2.0, 3.0, 3.0]);
    }

    #[test]
    fn a_repeated_time_is_a_jump() {
        let curve = linear(&[0.0, 1.0, 1.0, 2.0], &[0.0, 1.0, 5.0, 7.0]).unwrap();
        let samples = [0.5, 1.0, 1.5].map(|time| curve.sample(time));
        assert_eq!(samples, [0.5, 5.0, 6.0]);
    }

    #[test]
    fn bad_keys_are_named() {
        assert_eq!(linear(&[], &[]).unwrap_err(), BuildError::NoKeys);
        assert_eq!(
            linear(&[0.0, 1.0], &[0.0, f32::NAN]).unwrap_err(),
            BuildError::KeyNotFinite(1)
        );
        assert_eq!(
            linear(&[0.0, 2.0, 1.0], &[0.0; 3]).unwrap_err(),
            BuildError::TimeGoesBackwards(2)
        );
        assert_eq!(
            linear(&[0.0], &[0.0; 2]).unwrap_err(),
            BuildError::KeyCount {
                values: 2,
                expected: 1
            }
        );
    }
}
