//! Keys as a file stores them, before they are baked into a clip.

use std::ops::{Add, Mul};
use std::sync::Arc;

use glam::{Quat, Vec3A, Vec4};

use crate::error::BuildError;
use crate::math::{slerp, unit_or_identity};

/// A cubic key is an in-tangent, a value and an out-tangent.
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

/// A value that a [`Curve`] can animate: `f32`, `Vec3A` or `Quat`.
pub trait Keyable: sealed::Sealed {}

pub(crate) mod sealed {
    use super::*;

    pub trait Sealed: Copy + Add<Output = Self> + Mul<f32, Output = Self> {
        fn to_vec4(self) -> Vec4;
        fn from_vec4(wide: Vec4) -> Self;
        fn interpolate(self, next: Self, t: f32) -> Self {
            self * (1.0 - t) + next * t
        }
        fn distance_to(self, other: Self) -> f32 {
            self.to_vec4().distance(other.to_vec4())
        }
        /// The nearest valid value.
        fn normalized(self) -> Self {
            self
        }
    }
}

impl Keyable for f32 {}
impl sealed::Sealed for f32 {
    fn to_vec4(self) -> Vec4 {
        Vec4::new(self, 0.0, 0.0, 0.0)
    }
    fn from_vec4(wide: Vec4) -> Self {
        wide.x
    }
}

impl Keyable for Vec3A {}
impl sealed::Sealed for Vec3A {
    fn to_vec4(self) -> Vec4 {
        self.extend(0.0)
    }
    #[inline(always)]
    fn from_vec4(wide: Vec4) -> Self {
        Self::from_vec4(wide)
    }
}

impl Keyable for Quat {}
impl sealed::Sealed for Quat {
    fn to_vec4(self) -> Vec4 {
        self.into()
    }
    #[inline(always)]
    fn from_vec4(wide: Vec4) -> Self {
        Self::from_vec4(wide)
    }
    #[inline(always)]
    fn interpolate(self, next: Self, t: f32) -> Self {
        slerp(self, next, t)
    }
    fn distance_to(self, other: Self) -> f32 {
        (self - other).length().min((self + other).length())
    }
    fn normalized(self) -> Self {
        unit_or_identity(self.into())
    }
}

/// The keys of one channel. Before the first and after the last, the nearest key holds.
#[derive(Clone, Debug)]
pub struct Curve<T> {
    pub(crate) interpolation: Interpolation,
    pub(crate) times: Arc<[f32]>,
    pub(crate) values: Vec<T>,
}

impl<T: Keyable> Curve<T> {
    /// Checks the keys and makes a curve of them. `times` are in seconds and may repeat.
    pub fn new(
        interpolation: Interpolation,
        times: Arc<[f32]>,
        mut values: Vec<T>,
    ) -> Result<Self, BuildError> {
        let per_key = if interpolation == Interpolation::Cubic {
            3
        } else {
            1
        };
        if times.is_empty() {
            return Err(BuildError::NoKeys);
        }
        if values.len() != times.len() * per_key {
            return Err(BuildError::KeyCount {
                values: values.len(),
                expected: times.len() * per_key,
            });
        }
        let bad_value = values.iter().position(|value| !value.to_vec4().is_finite());
        let bad_time = times.iter().position(|time| !time.is_finite());
        if let Some(key) = bad_time.or(bad_value.map(|value| value / per_key)) {
            return Err(BuildError::KeyNotFinite(key));
        }
        if let Some(key) = times.windows(2).position(|pair| pair[1] < pair[0]) {
            return Err(BuildError::TimeGoesBackwards(key + 1));
        }
        if interpolation != Interpolation::Cubic {
            values
                .iter_mut()
                .for_each(|value| *value = value.normalized());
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
            values: vec![value.normalized()],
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
            Interpolation::Cubic if fraction > 0.0 => hermite(self.span(key), fraction),
            Interpolation::Cubic => self.values[key * 3 + 1].normalized(),
        }
    }

    /// Start, start tangent, end tangent and end of the cubic span after `key`, per unit of span.
    fn span(&self, key: usize) -> [T; 4] {
        let seconds = self.times[key + 1] - self.times[key];
        let values = &self.values[key * 3 + 1..];
        [
            values[0],
            values[1] * seconds,
            values[2] * seconds,
            values[3],
        ]
    }

    /// Points whose convex hull holds the whole curve.
    pub(crate) fn hull(&self) -> impl Iterator<Item = T> {
        let cubic = self.interpolation == Interpolation::Cubic;
        let keys = self
            .values
            .iter()
            .skip(usize::from(cubic))
            .step_by(if cubic { 3 } else { 1 });
        let spans = if cubic { self.times.len() - 1 } else { 0 };
        let handles = (0..spans).flat_map(|key| {
            let [start, leaving, arriving, end] = self.span(key);
            [start + leaving * (1.0 / 3.0), end + arriving * (-1.0 / 3.0)]
        });
        keys.copied().chain(handles)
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

    /// The curve of `gain * value + offset`.
    pub(crate) fn scaled(mut self, gain: f32, offset: T) -> Self {
        let cubic = self.interpolation == Interpolation::Cubic;
        for (index, value) in self.values.iter_mut().enumerate() {
            let is_tangent = cubic && index % 3 != 1;
            *value = if is_tangent {
                *value * gain
            } else {
                *value * gain + offset
            };
        }
        self
    }
}

#[inline(always)]
pub(crate) fn hermite<T: Keyable>([start, leaving, arriving, end]: [T; 4], t: f32) -> T {
    let rest = 1.0 - t;
    let toward_end = t * t * (3.0 - 2.0 * t);
    (start * (1.0 - toward_end)
        + leaving * (t * rest * rest)
        + arriving * (-t * t * rest)
        + end * toward_end)
        .normalized()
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
    #[inline]
    pub(crate) fn find(times: &[f32], time: f32) -> Self {
        let [first, .., last] = *times else {
            return Self::default();
        };
        let spans = times.len() - 1;
        if time >= last {
            return Self {
                key: spans as u32,
                fraction: 0.0,
            };
        }
        if time < first || time.is_nan() {
            return Self::default();
        }
        // Most clips have evenly spaced keys, for which this guess is right and spares the search.
        let mut key = (((time - first) / (last - first) * spans as f32) as usize).min(spans - 1);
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

    #[test]
    fn a_step_changes_exactly_at_its_key() {
        let curve = Curve::new(
            Interpolation::Step,
            [0.5, 0.6, 2.0].into(),
            vec![1.0, 2.0, 3.0],
        )
        .unwrap();
        let samples = [0.0, 0.6f32.next_down(), 0.6, 1.9, 2.0, 9.0].map(|time| curve.sample(time));
        assert_eq!(samples, [1.0, 1.0, 2.0, 2.0, 3.0, 3.0]);
    }

    #[test]
    fn a_repeated_time_is_a_jump() {
        let curve = Curve::new(
            Interpolation::Linear,
            [0.0, 1.0, 1.0, 2.0].into(),
            vec![0.0, 1.0, 5.0, 7.0],
        )
        .unwrap();
        assert_eq!(
            [0.5, 1.0, 1.5].map(|time| curve.sample(time)),
            [0.5, 5.0, 6.0]
        );
    }

    #[test]
    fn bad_keys_are_named() {
        let error = |times: &[f32], values: &[f32]| {
            Curve::new(Interpolation::Linear, times.into(), values.into()).unwrap_err()
        };
        assert_eq!(error(&[], &[]), BuildError::NoKeys);
        assert_eq!(
            error(&[0.0, 1.0], &[0.0, f32::NAN]),
            BuildError::KeyNotFinite(1)
        );
        assert_eq!(
            error(&[0.0, 2.0, 1.0], &[0.0; 3]),
            BuildError::TimeGoesBackwards(2)
        );
        assert_eq!(
            error(&[0.0], &[0.0; 2]),
            BuildError::KeyCount {
                values: 2,
                expected: 1
            }
        );
    }
}
