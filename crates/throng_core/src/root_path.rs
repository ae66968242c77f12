//! The movement of a root bone through one clip, as a table from which the movement over any
//! stretch of the clip is read in constant time.
//!
//! A *twist* is a movement as the moving character feels it: X, Y and Z are how far it goes along
//! its own axes, which turn with it, and W is its turn about Y in radians. Unlike transforms,
//! twists can be added up and blended. Playback fills the tables and blends what it reads from
//! them, and the model keeps them, so that all of its characters share one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use glam::{BVec3, DVec4};

use crate::curve::Cursor;

/// The twist that a root bone has made since the start of a clip, at every time in the clip.
#[derive(Debug)]
pub(crate) struct RootPath {
    /// The time of each point, in seconds. They rise from 0 to the clip's duration.
    times: Vec<f32>,
    /// Between two points the twist grows evenly.
    points: Vec<PathPoint>,
    turns: bool,
}

/// One place on a [`RootPath`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PathPoint {
    /// The twist since the start.
    pub(crate) twist: DVec4,
    /// The integral of `twist` over the phase, since the start. It gives the mean of any stretch.
    pub(crate) integral: DVec4,
}

impl RootPath {
    /// A path through `times`, which rise from 0 to the clip's duration. `steps` has the twist from
    /// each time to the next.
    pub(crate) fn new(times: Vec<f32>, steps: &[DVec4]) -> Self {
        let duration = f64::from(times[times.len() - 1]);
        let mut point = PathPoint::default();
        let mut points = vec![point];
        for (span, &step) in times.windows(2).zip(steps) {
            let phase_step = (f64::from(span[1]) - f64::from(span[0])) / duration;
            point = point.moved(step, phase_step);
            points.push(point);
        }
        Self {
            times,
            points,
            turns: steps.iter().any(|step| step.w != 0.0),
        }
    }

    /// Whether the bone turns at any time.
    pub(crate) fn turns(&self) -> bool {
        self.turns
    }

    /// The point at the end of the clip.
    #[inline]
    pub(crate) fn end(&self) -> PathPoint {
        self.points[self.points.len() - 1]
    }

    /// The point at a fraction of the clip's duration, in 0..=1.
    #[inline]
    pub(crate) fn at_phase(&self, phase: f64) -> PathPoint {
        let [.., duration] = self.times[1..] else {
            return PathPoint::default();
        };
        let time = phase * f64::from(duration);
        let key = Cursor::find(&self.times, time as f32).key as usize;
        let key = key.min(self.times.len() - 2);

        // The cursor's own fraction is too coarse, because two integrals are subtracted later.
        let start_time = f64::from(self.times[key]);
        let elapsed = time - start_time;
        let fraction = elapsed / (f64::from(self.times[key + 1]) - start_time);
        let step = self.points[key + 1].twist - self.points[key].twist;
        self.points[key].moved(step * fraction, elapsed / f64::from(duration))
    }
}

impl PathPoint {
    /// The point that is reached by making `step` evenly over `phase_step`.
    #[inline]
    fn moved(self, step: DVec4, phase_step: f64) -> Self {
        Self {
            twist: self.twist + step,
            integral: self.integral + (self.twist + step * 0.5) * phase_step,
        }
    }
}

/// A path for each clip of a model. Each is measured when its clip is first blended.
pub(crate) type ClipPaths = Arc<[OnceLock<RootPath>]>;

/// Which movement a path follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PathSource {
    pub(crate) joint: usize,
    /// The model's axes along which travel is taken.
    pub(crate) axes: BVec3,
    /// Whether the turn about Y is taken.
    pub(crate) turn: bool,
}

/// The paths of one model, for each source that its characters have used.
#[derive(Debug, Default)]
pub(crate) struct RootPathCache(Mutex<HashMap<PathSource, ClipPaths>>);

impl RootPathCache {
    /// The paths of `source`, in a model that has `clip_count` clips.
    pub(crate) fn get(&self, source: PathSource, clip_count: usize) -> ClipPaths {
        let mut by_source = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let unmeasured = || (0..clip_count).map(|_| OnceLock::new()).collect();
        by_source.entry(source).or_insert_with(unmeasured).clone()
    }
}
