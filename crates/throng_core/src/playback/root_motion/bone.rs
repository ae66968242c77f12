//! Measures how the root bone, the one that the settings name, moves in a single clip.

use glam::{Affine3A, DQuat, DVec3, DVec4};

use super::motion::PreciseMotion;
use super::travel::twist_of;
use crate::math::Trs;
use crate::model::Model;
use crate::playback::clock::PlayMode;
use crate::program::{Operand, Program};
use crate::root_path::{PathSource, RootPath};

/// A path has a point at each key, and enough between keys to be about this many seconds apart.
const PATH_SPACING: f32 = 0.002;
/// A long clip's points are further apart, so that about this many lie between its keys.
const MAX_POINTS_BETWEEN_KEYS: f32 = 4096.0;

/// The root bone in one clip.
pub(super) struct RootInClip<'a> {
    source: PathSource,
    model: &'a Model,
    clip_index: usize,
    /// The bone in model space, at time 0.
    first_frame: Affine3A,
}

impl<'a> RootInClip<'a> {
    #[inline]
    pub(super) fn new(source: PathSource, model: &'a Model, clip_index: usize) -> Self {
        Self {
            source,
            model,
            clip_index,
            first_frame: sample_joint(model, clip_index, source.joint, 0.0),
        }
    }

    /// The exact motion between two positions of a clock, which count lengths of the clip and do
    /// not wrap when it loops.
    #[inline]
    pub(super) fn motion(&self, mode: PlayMode, start: f64, end: f64) -> PreciseMotion {
        let duration = f64::from(self.model.clips()[self.clip_index].duration());
        let motion_up_to = |phase: f64| self.motion_up_to((phase * duration) as f32);

        // Go back to the first frame, through the whole clip once for each loop, and on to the end.
        let mut motion = motion_up_to(mode.phase_at(start)).inverse();
        if mode == PlayMode::Loop && end.floor() != start.floor() {
            let loop_count = (end.floor() - start.floor()) as i64;
            motion = motion.then(motion_up_to(1.0).repeated(loop_count));
        }
        motion = motion.then(motion_up_to(mode.phase_at(end)));
        motion.with_shortest_turn()
    }

    /// Measures a whole cycle of the clip, for blends to read.
    #[cold]
    pub(super) fn path(&self, mode: PlayMode) -> RootPath {
        let times = self.path_times();
        let duration = f64::from(times[times.len() - 1]);
        if duration == 0.0 {
            return RootPath::new(vec![0.0, 1.0], &[DVec4::ZERO]);
        }

        let mut phases = vec![0.0];
        let mut steps = Vec::new();
        let mut previous = self.motion_up_to(0.0);
        for &time in &times[1..] {
            let motion = self.motion_up_to(time);
            let step = previous.inverse().then(motion);
            phases.push(f64::from(time) / duration);
            steps.push(twist_of(step.with_shortest_turn()));
            previous = motion;
        }

        // The way there is half of a ping-pong cycle, and the way back undoes it step by step.
        if mode == PlayMode::PingPong {
            for phase in &mut phases {
                *phase *= 0.5;
            }
            for index in (0..steps.len()).rev() {
                phases.push(1.0 - phases[index]);
                steps.push(-steps[index]);
            }
        }
        RootPath::new(phases, &steps)
    }

    /// The times of a path's points, which rise from 0 to the clip's duration.
    fn path_times(&self) -> Vec<f32> {
        let clip = &self.model.clips()[self.clip_index];
        let spacing = PATH_SPACING.max(clip.duration() / MAX_POINTS_BETWEEN_KEYS);
        let mut keys = clip.key_times_of(self.model.rig().chain(self.source.joint));
        keys.retain(|&time| time > 0.0);
        keys.push(clip.duration());

        let mut times = vec![0.0];
        let mut previous_key = 0.0;
        for key in keys {
            let span = key - previous_key;
            let parts = (span / spacing).ceil();
            for part in 1..parts as usize {
                times.push(previous_key + span * (part as f32 / parts));
            }
            times.push(key);
            previous_key = key;
        }
        times.dedup();
        times
    }

    /// The motion from the first frame to a time in seconds.
    fn motion_up_to(&self, time: f32) -> PreciseMotion {
        let model_from_root = sample_joint(self.model, self.clip_index, self.source.joint, time);
        motion_between(self.source, self.first_frame, model_from_root)
    }
}

/// A joint in model space, at a time in one clip.
fn sample_joint(model: &Model, clip_index: usize, joint: usize, time: f32) -> Affine3A {
    let mut program = Program::rest(model);
    program.push(Operand::clip(model, clip_index, time));
    program.model_from_joint(joint)
}

/// The movement that carries the root bone from one place in model space to another, less whatever
/// `source` leaves in the pose.
pub(super) fn motion_between(source: PathSource, start: Affine3A, end: Affine3A) -> PreciseMotion {
    let yaw = if source.turn {
        let start_rotation = Trs::from_affine(start).rotation.as_dquat();
        let end_rotation = Trs::from_affine(end).rotation.as_dquat();
        let turn = end_rotation * start_rotation.inverse();
        // This is the angle of the part of the turn that is a twist about Y.
        2.0 * turn.y.atan2(turn.w)
    } else {
        0.0
    };

    // The turn is about the model's origin, so it also moves a bone that is away from there.
    let turned_start = DQuat::from_rotation_y(yaw) * start.translation.as_dvec3();
    let travel = end.translation.as_dvec3() - turned_start;
    PreciseMotion {
        translation: DVec3::select(source.axes, travel, DVec3::ZERO),
        yaw,
    }
}
