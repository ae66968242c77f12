//! The squire's clips, each a function from a phase in 0..=1 to a pose.
//!
//! Angles are radians about X, Y and Z. Positive X leans the trunk forward and swings a limb back.
//! Y and Z are given for the left side, and mirrored for the right.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, EulerRot, Quat, Vec3, vec3};
use serde_json::json;
use throng_writer::Gltf;

use super::shapes::vectors;
use super::skeleton::{FINGERS, SIDES, Skeleton};

/// Name, seconds and pose.
type Clip = (&'static str, f32, fn(&mut Pose, f32));

pub(super) const OWN: &[Clip] = &[
    ("Idle", 2.4, idle),
    ("Walk", 1.0, |pose, phase| gait(pose, phase, 0.0)),
    ("Run", 0.7, |pose, phase| gait(pose, phase, 1.0)),
    ("Wave", 1.6, wave),
    ("Attack", 1.1, attack),
    ("StepLeft", 1.0, |pose, phase| side_step(pose, phase, 1.0)),
    ("StepRight", 1.0, |pose, phase| side_step(pose, phase, -1.0)),
    ("WalkArc", 1.0, walk_arc),
];
pub(super) const MORE: &[Clip] = &[("Cheer", 0.9, cheer), ("Bow", 2.4, bow)];

const KEYS_PER_SECOND: f32 = 30.0;

pub(super) struct Pose<'a> {
    skeleton: &'a Skeleton,
    rotations: Vec<Quat>,
    root: Vec3,
    /// How far the lower foot is off the ground.
    lift: f32,
}

impl<'a> Pose<'a> {
    /// Standing at ease, with the right hand closed on the sword.
    fn new(skeleton: &'a Skeleton) -> Self {
        let mut pose = Self {
            skeleton,
            rotations: vec![Quat::IDENTITY; skeleton.joints.len()],
            root: Vec3::ZERO,
            lift: 0.0,
        };
        for (side, curl) in [("l", 0.35), ("r", 1.15)] {
            pose.curl(side, curl);
            pose.arm(side, [0.05, 0.0, 0.14], 0.4);
            pose.leg(side, -0.06, 0.04, 0.12);
        }
        pose
    }

    fn turn(&mut self, joint: &str, [x, y, z]: [f32; 3]) {
        let mirror = if joint.ends_with(".r") { -1.0 } else { 1.0 };
        self.rotations[self.skeleton.index(joint)] =
            Quat::from_euler(EulerRot::XZY, x, z * mirror, y * mirror);
    }

    fn curl(&mut self, side: &str, angle: f32) {
        for (finger, link) in FINGERS
            .into_iter()
            .flat_map(|finger| [1, 2, 3].map(|link| (finger, link)))
        {
            self.turn(
                &format!("{finger}_{link}.{side}"),
                [
                    0.0,
                    0.0,
                    if finger == "thumb" {
                        -0.4 * angle
                    } else {
                        -angle
                    },
                ],
            );
        }
    }

    fn arm(&mut self, side: &str, shoulder: [f32; 3], elbow: f32) {
        self.turn(&format!("upper_arm.{side}"), shoulder);
        self.turn(&format!("forearm.{side}"), [-elbow, 0.0, 0.0]);
    }

    /// Keeps the sole level.
    fn leg(&mut self, side: &str, swing: f32, spread: f32, knee: f32) {
        self.turn(&format!("thigh.{side}"), [swing, 0.0, spread]);
        self.turn(&format!("shin.{side}"), [knee, 0.0, 0.0]);
        self.turn(&format!("foot.{side}"), [-swing - knee, 0.0, -spread]);
    }

    /// Shares a bend out over the spine. The head turns back by `steady` of it.
    fn trunk(&mut self, bend: [f32; 3], steady: f32) {
        ["spine", "chest", "upper_chest"]
            .into_iter()
            .for_each(|joint| self.turn(joint, bend.map(|angle| angle / 3.0)));
        ["neck", "head"]
            .into_iter()
            .for_each(|joint| self.turn(joint, bend.map(|angle| -angle * steady / 2.0)));
    }

    fn plume(&mut self, angle: f32) {
        ["plume_1", "plume_2"]
            .into_iter()
            .for_each(|joint| self.turn(joint, [angle, 0.0, 0.0]));
    }

    /// The hips' translation that puts the lower foot on the ground, plus the lift.
    fn hips(&self) -> Vec3 {
        let mut model: Vec<Affine3A> = Vec::new();
        for (index, joint) in self.skeleton.joints.iter().enumerate() {
            let local = Affine3A::from_rotation_translation(
                self.rotations[index],
                self.skeleton.offset(index),
            );
            model.push(joint.parent.map_or(local, |parent| model[parent] * local));
        }
        let soles = ["foot.l", "foot.r", "toe.l", "toe.r"].map(|name| self.skeleton.index(name));
        let lowest = soles
            .map(|joint| model[joint].translation.y - self.skeleton.joints[joint].at.y)
            .into_iter()
            .fold(f32::MAX, f32::min);
        self.skeleton.offset(self.skeleton.index("hips")) + Vec3::Y * (self.lift - lowest)
    }
}

fn idle(pose: &mut Pose, phase: f32) {
    let breath = (TAU * phase).sin();
    pose.trunk([0.03 * breath, 0.06 * (TAU * phase).cos(), 0.0], -1.5);
    pose.plume(0.08 * breath);
    for (side, _) in SIDES {
        pose.arm(
            side,
            [0.05, 0.0, 0.15 + 0.025 * breath],
            0.45 + 0.06 * breath,
        );
        pose.leg(side, -0.08 - 0.03 * breath, 0.05, 0.16 + 0.06 * breath);
    }
}

/// A walk at `effort` 0, and a run at 1. Both put the left foot forward at phase 0.25.
fn gait(pose: &mut Pose, phase: f32, effort: f32) {
    let by_effort = |walk: f32, run: f32| walk + (run - walk) * effort;
    for (side, sign) in SIDES {
        let (forward, passing) = (TAU * phase + (1.0 - sign) * PI / 2.0).sin_cos();
        let recovering = (0.5 + 0.5 * (passing * 0.92 - forward * 0.39)).powi(3);
        let (swing, knee) = (
            -by_effort(0.42, 0.68) * forward - by_effort(0.14, 0.32),
            by_effort(0.12, 0.35) + by_effort(0.95, 1.6) * recovering,
        );
        pose.leg(side, swing, 0.02, knee);
        pose.turn(
            &format!("foot.{side}"),
            [(-swing - knee) * (1.0 - 0.85 * recovering), 0.0, 0.0],
        );
        let arm_swing = by_effort(0.4, 0.75) * forward * if side == "r" { 0.55 } else { 1.0 };
        pose.arm(
            side,
            [arm_swing, 0.0, 0.16],
            by_effort(0.5, 1.25) - 0.2 * forward,
        );
    }
    let stride = (TAU * phase).sin();
    pose.turn("hips", [0.0, -0.1 * stride, 0.0]);
    pose.trunk(
        [by_effort(0.05, 0.3), by_effort(0.22, 0.36) * stride, 0.0],
        0.6,
    );
    pose.plume(by_effort(0.1, 0.22) * (2.0 * TAU * phase).sin());
    pose.lift = 0.13 * effort * stride * stride;
}

/// Walks a sixteenth of a circle, with the travel and the turn on the root.
fn walk_arc(pose: &mut Pose, phase: f32) {
    const RADIUS: f32 = 3.0;
    gait(pose, phase, 0.0);
    let angle = TAU / 16.0 * phase;
    pose.turn("root", [0.0, angle, 0.0]);
    pose.root = vec3(1.0 - angle.cos(), 0.0, angle.sin()) * RADIUS;
}

fn side_step(pose: &mut Pose, phase: f32, direction: f32) {
    let (open, closing) = (TAU * phase).sin_cos();
    for (side, sign) in SIDES {
        let raised = (closing * sign * direction).max(0.0).powi(2);
        pose.leg(
            side,
            -0.15 - 0.35 * raised,
            0.17 + 0.15 * open,
            0.3 + 0.7 * raised,
        );
        pose.arm(side, [0.0, 0.0, 0.28 + 0.08 * open], 0.7);
    }
    pose.trunk([0.08, 0.0, -0.12 * direction], 0.5);
}

fn wave(pose: &mut Pose, phase: f32) {
    idle(pose, phase);
    let swing = (2.0 * TAU * phase).sin();
    pose.turn("clavicle.l", [0.0, 0.0, 0.2]);
    pose.arm("l", [-0.2, 1.45, 1.55 + 0.1 * swing], 1.0 + 0.4 * swing);
    pose.turn("hand.l", [-0.25 * swing, -1.3, 0.0]);
    pose.curl("l", 0.05);
    pose.trunk([0.0, 0.1, 0.08 + 0.02 * swing], 1.8);
}

/// Eases from each value to the next, at the phases given.
fn through<const N: usize>(phase: f32, phases: [f32; N], values: [f32; N]) -> f32 {
    let span = phases
        .partition_point(|&start| start <= phase)
        .clamp(1, N - 1)
        - 1;
    let t = (phase - phases[span]) / (phases[span + 1] - phases[span]);
    values[span] + (values[span + 1] - values[span]) * t * t * (3.0 - 2.0 * t)
}

fn attack(pose: &mut Pose, phase: f32) {
    // Guard, wind up, strike, follow through, guard.
    let track = |values| through(phase, [0.0, 0.36, 0.52, 0.68, 1.0], values);
    pose.arm(
        "r",
        [
            track([-0.3, -2.5, -0.9, -0.6, -0.3]),
            0.0,
            track([0.2, 0.45, 0.0, -0.1, 0.2]),
        ],
        track([1.0, 1.1, 0.15, 0.2, 1.0]),
    );
    pose.turn("hand.r", [track([0.2, 0.1, 1.0, 1.1, 0.2]), 0.0, 0.0]);
    pose.arm("l", [track([-0.2, -0.7, 0.5, 0.6, -0.2]), 0.0, 0.35], 0.9);
    pose.trunk(
        [
            track([0.08, -0.15, 0.4, 0.45, 0.08]),
            track([0.0, -0.5, 0.45, 0.55, 0.0]),
            0.0,
        ],
        0.7,
    );
    let lunge = track([0.3, 0.1, 0.9, 1.0, 0.3]);
    pose.leg("l", -0.35 - 0.4 * lunge, 0.08, 0.35 + 0.5 * lunge);
    pose.leg("r", 0.15 + 0.05 * lunge, 0.08, 0.15 + 0.4 * lunge);
    pose.plume(track([0.0, 0.3, -0.35, 0.25, 0.0]));
}

fn cheer(pose: &mut Pose, phase: f32) {
    let height = (TAU * phase).sin();
    let crouch = (-height).max(0.0);
    for (side, _) in SIDES {
        pose.arm(side, [-2.5 - 0.35 * height, 0.0, 0.45], 0.5 - 0.4 * height);
        pose.leg(side, -0.1 - 0.5 * crouch, 0.08, 0.2 + crouch);
    }
    pose.turn("hand.r", [1.1, 0.0, 0.0]);
    pose.trunk([-0.15 * height, 0.0, 0.0], -1.0);
    pose.plume(-0.3 * height);
    pose.lift = 0.25 * height.max(0.0);
}

fn bow(pose: &mut Pose, phase: f32) {
    let depth = through(phase, [0.0, 0.35, 0.6, 1.0], [0.0, 1.0, 1.0, 0.0]);
    pose.trunk([0.95 * depth, 0.0, 0.0], -0.25);
    pose.arm(
        "l",
        [0.05 - 0.6 * depth, -1.3 * depth, 0.14],
        0.4 + 1.3 * depth,
    );
    pose.arm("r", [0.05, 0.0, 0.14 + 0.7 * depth], 0.4);
}

pub(super) fn write(file: &mut Gltf, skeleton: &Skeleton, clips: &[Clip]) {
    for &(name, seconds, animate) in clips {
        let spans = (seconds * KEYS_PER_SECOND).round() as usize;
        let phases = (0..=spans).map(|key| key as f32 / spans as f32);
        let posed = |phase| {
            let mut pose = Pose::new(skeleton);
            animate(&mut pose, phase);
            pose
        };
        let poses: Vec<_> = phases.clone().map(posed).collect();
        let (all_times, one_time) = (
            file.floats(&phases.map(|phase| [phase * seconds]).collect::<Vec<_>>()),
            file.floats(&[[0.0]]),
        );
        let clip = file.push("animations", json!({"name": name}));
        for joint in 0..skeleton.joints.len() {
            let keys: Vec<_> = poses
                .iter()
                .map(|pose| pose.rotations[joint].to_array())
                .collect();
            let (times, keys) = if keys.iter().all(|key| *key == keys[0]) {
                (one_time, &keys[..1])
            } else {
                (all_times, &keys[..])
            };
            let keys = file.floats(keys);
            file.channel(clip, joint, "rotation", "LINEAR", times, keys);
        }
        let moved: [(_, fn(&Pose) -> Vec3); 2] =
            [("root", |pose| pose.root), ("hips", |pose| pose.hips())];
        for (joint, translation) in moved {
            let keys = vectors(file, &poses.iter().map(translation).collect::<Vec<_>>());
            file.channel(
                clip,
                skeleton.index(joint),
                "translation",
                "LINEAR",
                all_times,
                keys,
            );
        }
    }
}
