//! The arithmetic of blending root motion over a stretch of time in which both the weights and
//! the clips' speeds change.
//!
//! A clip that is fading out counts for more if it moves early in the stretch, and a character that
//! turns early ends up elsewhere than one that turns late. So a [`Travel`] holds how early a
//! movement is made, as well as its size. Both are [twists](crate::root_path).

use glam::{DQuat, DVec3, DVec4, Vec4Swizzles};

use super::motion::PreciseMotion;
use crate::playback::clock::PlayMode;
use crate::root_path::{PathPoint, RootPath};

/// A stretch of less than this many clip lengths counts as even. Its lead would be rounding error.
const MIN_STRETCH: f64 = 1e-7;
/// A stretch counts as at most this many clip lengths, so that the motion fits an `f32`.
const MAX_STRETCH: f64 = 1e19;

/// A weight over a stretch of time, as the straight line that fits it.
#[derive(Clone, Copy)]
pub(super) struct Ramp {
    mean: f64,
    /// How much higher it is at the end than at the start.
    rise: f64,
}

impl Ramp {
    /// Fits the weights at the start, the middle and the end. The mean is by Simpson's rule.
    pub(super) fn through(weights: [f32; 3]) -> Self {
        let [start, middle, end] = weights.map(f64::from);
        Self {
            mean: (start + 4.0 * middle + end) / 6.0,
            rise: end - start,
        }
    }
}

/// The movement over a stretch of time. The default is no movement.
#[derive(Clone, Copy, Default)]
pub(super) struct Travel {
    total: DVec4,
    /// How far it is ahead of an even movement with the same total, on average over the stretch.
    lead: DVec4,
}

impl Travel {
    /// The movement between two positions of a clock, which count lengths of the clip and do not
    /// wrap. The clock must move evenly between them.
    pub(super) fn along(path: &RootPath, mode: PlayMode, start: f64, end: f64) -> Self {
        // Every cycle is the same, and small positions keep the precision of the integrals.
        let stretch = (end - start).clamp(-MAX_STRETCH, MAX_STRETCH);
        let start = match mode {
            // This is the same as wrapping, without a division.
            PlayMode::Loop => mode.phase_at(start),
            PlayMode::Once | PlayMode::PingPong => mode.wrap(start),
        };
        let first = point_at(path, mode, start);
        let last = point_at(path, mode, start + stretch);

        let lead = if stretch.abs() < MIN_STRETCH {
            DVec4::ZERO
        } else {
            let mean = (last.integral - first.integral) / stretch;
            mean - (first.twist + last.twist) * 0.5
        };
        Self {
            total: last.twist - first.twist,
            lead,
        }
    }

    /// Adds one term to a weighted mean.
    pub(super) fn add_weighted(&mut self, other: Self, weight: f32) {
        self.total += other.total * f64::from(weight);
        self.lead += other.lead * f64::from(weight);
    }

    /// A blend that moves as `self` does while the weight is 0, and as `other` does while it is 1.
    pub(super) fn lerp(self, other: Self, weight: Ramp) -> Self {
        /// The lead of a movement whose speed falls evenly by 1 over the stretch.
        const LEAD_OF_SLOWING: f64 = 1.0 / 12.0;

        let total = other.total - self.total;
        let lead = other.lead - self.lead;
        Self {
            total: self.total + total * weight.mean - lead * weight.rise,
            lead: self.lead + lead * weight.mean - total * (weight.rise * LEAD_OF_SLOWING),
        }
    }

    /// Where the movement leaves the character. This is exact if it does not turn, or keeps to one
    /// arc, and is otherwise the Magnus expansion to the fourth order.
    pub(super) fn to_motion(self) -> PreciseMotion {
        let yaw = self.total.w;
        let uneven_turn = self.total.xyz() * self.lead.w - self.lead.xyz() * yaw;
        let along_arc = self.total.xyz() + DVec3::Y.cross(uneven_turn);
        let (half_turn, chord_scale) = chord_of_arc(yaw);
        PreciseMotion {
            translation: half_turn * (along_arc * chord_scale),
            yaw,
        }
    }
}

/// The twist that makes `motion` along one arc. Its turn must be in -π..=π.
pub(super) fn twist_of(motion: PreciseMotion) -> DVec4 {
    let (half_turn, chord_scale) = chord_of_arc(motion.yaw);
    let along_arc = half_turn.inverse() * motion.translation / chord_scale;
    along_arc.extend(motion.yaw)
}

/// The turn and the scale that take the way along an arc of `yaw` radians about Y to its chord.
fn chord_of_arc(yaw: f64) -> (DQuat, DVec3) {
    let half_yaw = 0.5 * yaw;
    if half_yaw == 0.0 {
        return (DQuat::IDENTITY, DVec3::ONE);
    }
    let half_turn = DQuat::from_rotation_y(half_yaw);
    let sine = 2.0 * half_turn.y * half_turn.w;
    let ratio = sine / half_yaw;
    (half_turn, DVec3::new(ratio, 1.0, ratio))
}

/// The point at a clock's position, on the path that goes on through all of the clock's cycles.
#[inline]
fn point_at(path: &RootPath, mode: PlayMode, position: f64) -> PathPoint {
    let phase = mode.phase_at(position);
    let point = path.at_phase(phase.clamp(0.0, 1.0));
    let whole = path.end();
    match mode {
        PlayMode::Once => point,
        // Each loop starts from the twist of all the loops before it.
        PlayMode::Loop => {
            let loops = position - phase;
            let carried = whole.twist * loops;
            let earlier_loops = whole.integral * loops + carried * (0.5 * (loops - 1.0));
            PathPoint {
                twist: carried + point.twist,
                integral: earlier_loops + carried * phase + point.integral,
            }
        }
        // The way back undoes the way there, so the path is a mirror image about each cycle's start.
        PlayMode::PingPong => {
            let cycle_start = 2.0 * (position * 0.5).round();
            let side = (position - cycle_start).signum();
            PathPoint {
                twist: point.twist,
                integral: whole.integral * cycle_start + point.integral * side,
            }
        }
    }
}
