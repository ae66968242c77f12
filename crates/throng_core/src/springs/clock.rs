//! Turns a frame's time, and how far a character has moved in it, into a step for its springs.
//!
//! This is where teleports and long frames are dealt with, so both back ends do that alike.

use glam::Vec3A;

/// No bone turns faster than this, in radians a second, however its character is thrown about.
pub const MAX_TURN_RATE: f32 = 40.0;

/// A frame is cut into equal substeps, of which there are at least about this many in a second.
const SUBSTEPS_PER_SECOND: f32 = 120.0;
/// A frame that is over by less than this share of a substep gets no further one.
const SUBSTEP_SLACK: f32 = 0.1;
/// A longer frame is simulated as if it had lasted this long, at the same speeds.
const MAX_SECONDS: f32 = 0.1;
/// A shorter frame counts as none, since rounding would swamp the speeds in it.
const MIN_SECONDS: f32 = 1e-5;
/// The fastest wind along any axis. It keeps the simulation from overflowing.
const MAX_WIND: f32 = 1e6;

/// What moves one character's springs on by one frame.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SpringStep {
    /// It is zero while time stands still.
    pub substep_count: u32,
    /// The length of each substep.
    pub substep_seconds: f32,
    /// Turns a distance that was covered in this frame into a speed.
    pub frames_per_second: f32,
    /// How far the model's origin has moved in the world since the last frame.
    pub travel: Vec3A,
    /// The air's velocity in the world.
    pub wind: Vec3A,
    /// How much of the swing shows, in 0..=1.
    pub weight: f32,
    /// Whether the state is to be ignored. Each bone then starts where its animation has it.
    pub starts_afresh: bool,
}

/// Follows one character from frame to frame, whether or not its springs are simulated.
#[derive(Clone, Debug, Default)]
pub struct SpringClock {
    /// Where the character is. `None` before the first frame.
    position: Option<Vec3A>,
    /// The character's velocity in the last frame that was no teleport. A fresh start assumes it.
    velocity: Vec3A,
    /// The length of this frame.
    seconds: f32,
    /// Where the model's origin was in this frame's step. Root motion moves it within the character.
    origin: Option<Vec3A>,
    /// The same for the last frame. `None` if it had no step, or this frame cannot follow on from it.
    previous_origin: Option<Vec3A>,
}

impl SpringClock {
    /// Starts a frame of `seconds`, at whose end the character is at `position`. A move of more than
    /// `size` in the part of the frame that is simulated is a teleport.
    pub fn tick(&mut self, seconds: f32, position: Vec3A, size: f32) {
        self.seconds = if seconds < MIN_SECONDS { 0.0 } else { seconds };
        self.previous_origin = self.origin.take();
        let Some(previous_position) = self.position.replace(position) else {
            return;
        };

        let travel = position - previous_position;
        let simulated_share = MAX_SECONDS / seconds.max(MAX_SECONDS);
        // This is false for NaN too.
        let is_ordinary_move = travel.length() * simulated_share <= size;
        if !is_ordinary_move {
            self.start_afresh();
        } else if self.seconds > 0.0 {
            self.velocity = travel / self.seconds;
        }
    }

    /// Says that the state is lost, or is not to be used.
    pub fn start_afresh(&mut self) {
        self.previous_origin = None;
    }

    /// This frame's step, for a model whose origin is at `origin` in the world. The step must be
    /// run, because the next one counts on its state.
    pub fn step(&mut self, origin: Vec3A, wind: Vec3A, weight: f32) -> SpringStep {
        self.origin = Some(origin).filter(|origin| origin.is_finite());
        let travel = self
            .origin
            .zip(self.previous_origin)
            .map(|(now, before)| now - before);

        let simulated_seconds = self.seconds.min(MAX_SECONDS);
        let substep_count = (simulated_seconds * SUBSTEPS_PER_SECOND - SUBSTEP_SLACK).ceil();
        let substep_count = substep_count.max(1.0);
        let is_running = self.seconds > 0.0;
        SpringStep {
            substep_count: if is_running { substep_count as u32 } else { 0 },
            substep_seconds: simulated_seconds / substep_count,
            frames_per_second: if is_running {
                self.seconds.recip()
            } else {
                0.0
            },
            travel: travel.unwrap_or(self.velocity * self.seconds),
            wind: if wind.is_finite() {
                wind.clamp(-Vec3A::splat(MAX_WIND), Vec3A::splat(MAX_WIND))
            } else {
                Vec3A::ZERO
            },
            weight,
            starts_afresh: travel.is_none(),
        }
    }
}
