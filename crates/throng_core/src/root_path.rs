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

/// The twist that a root bone makes in one cycle of a clip, as an even movement plus an *offset*.
///
/// The offset is how far the bone is ahead of the even movement. It and its integrals end a cycle
/// as they began it, so a stretch is read in the same way however many cycles it crosses.
#[derive(Debug)]
pub(crate) struct RootPath {
    /// The twist of a whole cycle.
    per_cycle: DVec4,
    /// The place of each point in the cycle. There are at least two, which rise from 0 to 1.
    phases: Vec<f64>,
    /// Between two points the offset changes evenly.
    points: Vec<PathPoint>,
    /// The cycle is cut into equal *cells*, about one for each point. This has the index of the
    /// point that each cell starts from, which spares a read from searching the whole path.
    cell_starts: Vec<u32>,
    turns: bool,
}

/// One place on a [`RootPath`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PathPoint {
    /// The offset, its integral over the phase, the integral of that, and the integral of that.
    /// These are enough to weight a movement by any cubic curve.
    pub(crate) integrals: [DVec4; 4],
}

impl RootPath {
    /// A path through `phases`, which rise from 0 to 1. `steps` has the twist from each phase to
    /// the next, and is not empty.
    pub(crate) fn new(phases: Vec<f64>, steps: &[DVec4]) -> Self {
        let per_cycle: DVec4 = steps.iter().sum();
        let walk_from = |first: PathPoint| {
            let mut point = first;
            let mut points = Vec::with_capacity(phases.len());
            points.push(point);
            for (span, &step) in phases.windows(2).zip(steps) {
                let phase_step = span[1] - span[0];
                point = point.moved(step - per_cycle * phase_step, phase_step);
                points.push(point);
            }
            points
        };

        // Over a cycle, an integral gains the mean of what it integrates. Taking that mean away
        // makes it end where it began.
        let mut first = PathPoint::default();
        let mut points = walk_from(first);
        for order in 1..first.integrals.len() {
            let gain = points[steps.len()].integrals[order] - first.integrals[order];
            first.integrals[order - 1] -= gain;
            points = walk_from(first);
        }
        Self {
            per_cycle,
            cell_starts: cell_starts(&phases),
            phases,
            points,
            turns: steps.iter().any(|step| step.w != 0.0),
        }
    }

    /// Whether the bone turns at any time.
    pub(crate) fn turns(&self) -> bool {
        self.turns
    }

    /// The twist of a whole cycle.
    pub(crate) fn per_cycle(&self) -> DVec4 {
        self.per_cycle
    }

    /// The point at a fraction of the cycle, in 0..=1.
    #[inline]
    pub(crate) fn at_phase(&self, phase: f64) -> PathPoint {
        let index = self.index_before(phase);
        let point = &self.points[index];
        let next_point = &self.points[index + 1];

        // Rounding can give two very close keys the same phase.
        let span = (self.phases[index + 1] - self.phases[index]).max(f64::MIN_POSITIVE);
        let elapsed = phase - self.phases[index];
        let change = next_point.integrals[0] - point.integrals[0];
        point.moved(change * (elapsed / span), elapsed)
    }

    /// The index of the last point that is not after `phase`, leaving out the one at the end.
    #[inline]
    fn index_before(&self, phase: f64) -> usize {
        let cell = cell_of(phase, self.phases.len());
        let first = self.cell_starts[cell] as usize;
        let last = self.cell_starts[cell + 1] as usize;
        first + self.phases[first + 1..=last].partition_point(|&start| start <= phase)
    }
}

/// The cell that holds a phase in 0..=1.
#[inline]
fn cell_of(phase: f64, cell_count: usize) -> usize {
    let last_cell = cell_count as u32 - 1;
    (phase * f64::from(last_cell)) as u32 as usize
}

/// For each cell, and for one past the last, the index of the last point in an earlier cell. That
/// is never the point at the end, and it is 0 if there is none.
fn cell_starts(phases: &[f64]) -> Vec<u32> {
    let cell_count = phases.len();
    let inner_phases = &phases[1..phases.len() - 1];
    let start_of = |cell| inner_phases.partition_point(|&phase| cell_of(phase, cell_count) < cell);
    (0..=cell_count).map(|cell| start_of(cell) as u32).collect()
}

impl PathPoint {
    /// The point that is reached if the offset changes evenly by `change` over `phase_step`.
    #[inline]
    fn moved(&self, change: DVec4, phase_step: f64) -> Self {
        // Each line is a Taylor series, which is exact for an even change.
        let [offset, first, second, third] = self.integrals;
        let half_step = phase_step * 0.5;
        let third_step = phase_step * (1.0 / 3.0);
        Self {
            integrals: [
                offset + change,
                first + (offset + change * 0.5) * phase_step,
                second + (first + (offset + change * (1.0 / 3.0)) * half_step) * phase_step,
                third
                    + (second + (first + (offset + change * 0.25) * third_step) * half_step)
                        * phase_step,
            ],
        }
    }

    /// Adds one term to a weighted mean.
    #[inline]
    pub(crate) fn add_weighted(&mut self, other: &Self, weight: f64) {
        for (sum, &term) in self.integrals.iter_mut().zip(&other.integrals) {
            *sum += term * weight;
        }
    }
}

/// The paths of one clip. Each is measured when it is first blended.
#[derive(Debug, Default)]
pub(crate) struct ClipPath {
    /// For a clip that loops, or plays once.
    pub(crate) one_way: OnceLock<RootPath>,
    /// For a clip that plays as a ping-pong.
    pub(crate) there_and_back: OnceLock<RootPath>,
}

/// The paths of each clip of a model.
pub(crate) type ClipPaths = Arc<[ClipPath]>;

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
        let unmeasured = || (0..clip_count).map(|_| ClipPath::default()).collect();
        by_source.entry(source).or_insert_with(unmeasured).clone()
    }
}
