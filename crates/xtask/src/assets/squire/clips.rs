//! The squire's clips. Each is a function that sets a [`Pose`] for a *phase*, which runs from 0 at
//! the clip's start to 1 at its end.
//!
//! The numbers are angles in radians, chosen for how they look. Three together are about X, Y and
//! Z, where positive X leans the trunk forward and swings a limb back.

use std::f32::consts::{PI, TAU};

use glam::vec3;

use super::pose::Pose;
use super::skeleton::Side::{self, Left, Right};

pub(super) struct Clip {
    pub(super) name: &'static str,
    pub(super) seconds: f32,
    /// Turns the standing pose into the clip's pose at a phase.
    pub(super) animate: fn(&mut Pose, f32),
}

const fn clip(name: &'static str, seconds: f32, animate: fn(&mut Pose, f32)) -> Clip {
    Clip {
        name,
        seconds,
        animate,
    }
}

/// The clips of squire.glb.
pub(super) const MAIN_CLIPS: &[Clip] = &[
    clip("Idle", 2.4, idle),
    clip("Walk", 1.0, walk),
    clip("Run", 0.7, run),
    clip("Wave", 1.6, wave),
    clip("Attack", 1.1, attack),
    clip("StepLeft", 1.0, step_left),
    clip("StepRight", 1.0, step_right),
    clip("WalkArc", 1.0, walk_arc),
];

/// The clips of more_clips.glb.
pub(super) const MORE_CLIPS: &[Clip] = &[clip("Cheer", 0.9, cheer), clip("Bow", 2.4, bow)];

/// Breathes once, and looks from side to side.
fn idle(pose: &mut Pose, phase: f32) {
    let breath = (TAU * phase).sin();
    let glance = (TAU * phase).cos();
    pose.bend_trunk([0.03 * breath, 0.06 * glance, 0.0], -1.5);
    pose.tip_plume(0.08 * breath);
    for side in Side::BOTH {
        let shoulder = [0.05, 0.0, 0.15 + 0.025 * breath];
        pose.set_arm(side, shoulder, 0.45 + 0.06 * breath);
        pose.set_leg(side, -0.08 - 0.03 * breath, 0.05, 0.16 + 0.06 * breath);
    }
}

fn walk(pose: &mut Pose, phase: f32) {
    gait(pose, phase, 0.0);
}

fn run(pose: &mut Pose, phase: f32) {
    gait(pose, phase, 1.0);
}

/// Takes two steps on the spot: a walk at `effort` 0, and a run at 1. Both put the left foot
/// forward at phase 0.25, so that they can be blended.
fn gait(pose: &mut Pose, phase: f32, effort: f32) {
    let by_effort = |walk: f32, run: f32| walk + (run - walk) * effort;
    for side in Side::BOTH {
        // `forward` is 1 with this leg in front. `passing` is 1 as it swings past the other leg.
        let cycle_offset = if side == Left { 0.0 } else { PI };
        let (forward, passing) = (TAU * phase + cycle_offset).sin_cos();

        // `lifted` peaks at 1 just before the leg passes. It bends the knee and lets the foot hang.
        let lifted = (0.5 + 0.5 * (passing * 0.92 - forward * 0.39)).powi(3);
        let swing = -by_effort(0.42, 0.68) * forward - by_effort(0.14, 0.32);
        let knee = by_effort(0.12, 0.35) + by_effort(0.95, 1.6) * lifted;
        let ankle = (-swing - knee) * (1.0 - 0.85 * lifted);
        pose.set_leg(side, swing, 0.02, knee);
        pose.rotate_on_side(side, "foot", [ankle, 0.0, 0.0]);

        // Each arm swings against its leg, and the one that carries the sword swings less.
        let arm_freedom = if side == Right { 0.55 } else { 1.0 };
        let arm_swing = by_effort(0.4, 0.75) * forward * arm_freedom;
        let elbow = by_effort(0.5, 1.25) - 0.2 * forward;
        pose.set_arm(side, [arm_swing, 0.0, 0.16], elbow);
    }

    // The hips turn with the stride, and the shoulders against it. Only a run leaves the ground.
    let stride = (TAU * phase).sin();
    let bounce = (2.0 * TAU * phase).sin();
    let lean = by_effort(0.05, 0.3);
    let twist = by_effort(0.22, 0.36) * stride;
    pose.rotate("hips", [0.0, -0.1 * stride, 0.0]);
    pose.bend_trunk([lean, twist, 0.0], 0.6);
    pose.tip_plume(by_effort(0.1, 0.22) * bounce);
    pose.jump_height = 0.13 * effort * stride * stride;
}

/// Walks a sixteenth of a circle to the left, with the travel and the turn on the root joint.
fn walk_arc(pose: &mut Pose, phase: f32) {
    const RADIUS: f32 = 3.0;
    walk(pose, phase);
    let angle = TAU / 16.0 * phase;
    pose.rotate("root", [0.0, angle, 0.0]);
    pose.root_translation = vec3(1.0 - angle.cos(), 0.0, angle.sin()) * RADIUS;
}

fn step_left(pose: &mut Pose, phase: f32) {
    side_step(pose, phase, Left);
}

fn step_right(pose: &mut Pose, phase: f32) {
    side_step(pose, phase, Right);
}

/// Steps sideways on the spot. The leading leg is raised while the legs open, and the other while
/// they close.
fn side_step(pose: &mut Pose, phase: f32, towards: Side) {
    let (openness, opening_speed) = (TAU * phase).sin_cos();
    for side in Side::BOTH {
        let leads = if side == towards { 1.0 } else { -1.0 };
        let raised = (opening_speed * leads).max(0.0).powi(2);
        let swing = -0.15 - 0.35 * raised;
        let spread = 0.17 + 0.15 * openness;
        let knee = 0.3 + 0.7 * raised;
        pose.set_leg(side, swing, spread, knee);
        pose.set_arm(side, [0.0, 0.0, 0.28 + 0.08 * openness], 0.7);
    }
    pose.bend_trunk([0.08, 0.0, -0.12 * towards.sign()], 0.5);
}

/// Waves the open left hand twice.
fn wave(pose: &mut Pose, phase: f32) {
    idle(pose, phase);
    let swing = (2.0 * TAU * phase).sin();
    pose.rotate_on_side(Left, "clavicle", [0.0, 0.0, 0.2]);
    pose.set_arm(Left, [-0.2, 1.45, 1.55 + 0.1 * swing], 1.0 + 0.4 * swing);
    pose.rotate_on_side(Left, "hand", [-0.25 * swing, -1.3, 0.0]);
    pose.curl_fingers(Left, 0.05);
    pose.bend_trunk([0.0, 0.1, 0.08 + 0.02 * swing], 1.8);
}

/// Swings the sword down from overhead, with a lunge.
fn attack(pose: &mut Pose, phase: f32) {
    // The five keys are: on guard, wound up, striking, following through, and on guard again.
    let keyed = |values| ease_between_keys(phase, [0.0, 0.36, 0.52, 0.68, 1.0], values);

    let sword_arm_swing = keyed([-0.3, -2.5, -0.9, -0.6, -0.3]);
    let sword_arm_spread = keyed([0.2, 0.45, 0.0, -0.1, 0.2]);
    let elbow = keyed([1.0, 1.1, 0.15, 0.2, 1.0]);
    let wrist = keyed([0.2, 0.1, 1.0, 1.1, 0.2]);
    pose.set_arm(Right, [sword_arm_swing, 0.0, sword_arm_spread], elbow);
    pose.rotate_on_side(Right, "hand", [wrist, 0.0, 0.0]);

    let free_arm_swing = keyed([-0.2, -0.7, 0.5, 0.6, -0.2]);
    pose.set_arm(Left, [free_arm_swing, 0.0, 0.35], 0.9);

    let lean = keyed([0.08, -0.15, 0.4, 0.45, 0.08]);
    let twist = keyed([0.0, -0.5, 0.45, 0.55, 0.0]);
    pose.bend_trunk([lean, twist, 0.0], 0.7);
    pose.tip_plume(keyed([0.0, 0.3, -0.35, 0.25, 0.0]));

    let lunge = keyed([0.3, 0.1, 0.9, 1.0, 0.3]);
    pose.set_leg(Left, -0.35 - 0.4 * lunge, 0.08, 0.35 + 0.5 * lunge);
    pose.set_leg(Right, 0.15 + 0.05 * lunge, 0.08, 0.15 + 0.4 * lunge);
}

/// Jumps with both arms up, then crouches for the next jump.
fn cheer(pose: &mut Pose, phase: f32) {
    let height = (TAU * phase).sin();
    let crouch = (-height).max(0.0);
    for side in Side::BOTH {
        pose.set_arm(side, [-2.5 - 0.35 * height, 0.0, 0.45], 0.5 - 0.4 * height);
        pose.set_leg(side, -0.1 - 0.5 * crouch, 0.08, 0.2 + crouch);
    }
    pose.rotate_on_side(Right, "hand", [1.1, 0.0, 0.0]);
    pose.bend_trunk([-0.15 * height, 0.0, 0.0], -1.0);
    pose.tip_plume(-0.3 * height);
    pose.jump_height = 0.25 * height.max(0.0);
}

/// Bows with the left arm across the chest, holds it, and straightens up.
fn bow(pose: &mut Pose, phase: f32) {
    let depth = ease_between_keys(phase, [0.0, 0.35, 0.6, 1.0], [0.0, 1.0, 1.0, 0.0]);
    pose.bend_trunk([0.95 * depth, 0.0, 0.0], -0.25);
    let left_shoulder = [0.05 - 0.6 * depth, -1.3 * depth, 0.14];
    pose.set_arm(Left, left_shoulder, 0.4 + 1.3 * depth);
    pose.set_arm(Right, [0.05, 0.0, 0.14 + 0.7 * depth], 0.4);
}

/// The value at `phase` of a curve that has `values` at `key_phases`, and a smoothstep between each
/// key and the next.
fn ease_between_keys<const N: usize>(phase: f32, key_phases: [f32; N], values: [f32; N]) -> f32 {
    let keys_passed = key_phases.partition_point(|&key_phase| key_phase <= phase);
    let next = keys_passed.clamp(1, N - 1);
    let previous = next - 1;
    let progress = (phase - key_phases[previous]) / (key_phases[next] - key_phases[previous]);
    let change = values[next] - values[previous];
    values[previous] + change * progress * progress * (3.0 - 2.0 * progress)
}
