//! The small model that every test plays, and ways to see what a playback does with it.
//!
//! The rig has a bone `root` at the origin, its child `hand` at 1 along X, and a morph target
//! `smile` that rests at 0.25. The clips are:
//!
//! | clip | seconds | what it does |
//! | --- | --- | --- |
//! | `Walk` | 1 | moves the root 1 along Z |
//! | `Run` | 0.5 | moves the root 2 along Z, and turns it 0.4 radians about Y |
//! | `Lift` | 2 | raises the hand 2 along Y, and takes `smile` from 0 to 1 |
//! | `Pose` | 0 | holds the root at twice its size |

use std::sync::Arc;
use std::time::Duration;

use proptest::test_runner::{Config, RngSeed};
use throng_core::glam::{Affine3A, Quat, Vec3, Vec3A};
use throng_core::{
    Clip, ClipCurves, Curve, Interpolation, Joint, Keyable, Model, Morph, Notice, Playback, Rig,
    StateMachine, Trs,
};

const ROOT: usize = 0;
const HAND: usize = 1;
const SMILE: usize = 0;

/// The clips of [`full_model`], in its order.
pub const ALL_CLIPS: [&str; 4] = ["Walk", "Run", "Lift", "Pose"];

/// The model `test.glb`, with all four clips.
pub fn full_model() -> Arc<Model> {
    model_with_clips("test.glb", &ALL_CLIPS)
}

/// A model with some of the clips, in the given order.
pub fn model_with_clips(file: &str, clip_names: &[&str]) -> Arc<Model> {
    let hand_at_rest = Trs {
        translation: Vec3A::X,
        ..Trs::IDENTITY
    };
    let joints = vec![
        Joint::new("root", None, Trs::IDENTITY),
        Joint::new("hand", Some(ROOT), hand_at_rest),
    ];
    let morphs = vec![Morph::new("smile", HAND, 0.25)];
    let rig = Rig::new(joints, vec![], morphs).unwrap();

    let error_bound = 0.0;
    let clips = clip_names
        .iter()
        .map(|name| Arc::new(Clip::bake(&rig, &clip_curves(name), error_bound).unwrap()))
        .collect();
    Arc::new(Model::new(file, Arc::new(rig), clips))
}

fn clip_curves(name: &str) -> ClipCurves {
    let mut clip = ClipCurves::new(name);
    match name {
        "Walk" => {
            let root = clip.joints.entry(ROOT).or_default();
            root.translation = Some(linear(1.0, Vec3A::ZERO, Vec3A::Z));
        }
        "Run" => {
            let root = clip.joints.entry(ROOT).or_default();
            root.translation = Some(linear(0.5, Vec3A::ZERO, Vec3A::Z * 2.0));
            root.rotation = Some(linear(0.5, Quat::IDENTITY, Quat::from_rotation_y(0.4)));
        }
        "Lift" => {
            let hand = clip.joints.entry(HAND).or_default();
            hand.translation = Some(linear(2.0, Vec3A::X, Vec3A::new(1.0, 2.0, 0.0)));
            clip.morphs.insert(SMILE, linear(2.0, 0.0, 1.0));
        }
        "Pose" => {
            let root = clip.joints.entry(ROOT).or_default();
            root.scale = Some(Curve::constant(Vec3A::splat(2.0)));
        }
        _ => panic!("the tests have no clip {name:?}"),
    }
    clip
}

/// A curve that goes evenly from `start` to `end`.
fn linear<T: Keyable>(seconds: f32, start: T, end: T) -> Curve<T> {
    let times = [0.0, seconds].into();
    Curve::new(Interpolation::Linear, times, vec![start, end]).unwrap()
}

/// A playback that is bound to [`full_model`], and plays nothing yet.
pub fn bound_playback() -> Playback {
    let mut playback = Playback::default();
    playback.bind(&full_model());
    playback
}

/// The frozen sample of the first version of a machine's file.
pub const SAMPLE_MACHINE: &str = include_str!("machine_v1.ron");

pub fn sample_machine() -> StateMachine {
    StateMachine::from_ron("sample.ron", SAMPLE_MACHINE).unwrap()
}

pub fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

/// Where the root is, for a character at the origin.
pub fn root_position(playback: &Playback) -> Vec3 {
    joint_position(playback, ROOT)
}

/// Where the hand is, for a character at the origin.
pub fn hand_position(playback: &Playback) -> Vec3 {
    joint_position(playback, HAND)
}

fn joint_position(playback: &Playback, joint: usize) -> Vec3 {
    let program = playback.program(Affine3A::IDENTITY).unwrap();
    program.world_from_joint(joint).translation.into()
}

/// Drains the notices, each as an event's name, `loop`, `finish`, an error's text, or a verb and the
/// name of a window or a state.
pub fn take_notices(playback: &mut Playback) -> Vec<String> {
    let describe = |notice| match notice {
        Notice::Event { name, .. } => name.to_string(),
        Notice::Looped { .. } => "loop".into(),
        Notice::Finished { .. } => "finish".into(),
        Notice::Refused(error) => error.to_string(),
        Notice::WindowBegan { name, .. } => format!("begin {name}"),
        Notice::WindowEnded {
            name,
            is_interrupted: false,
            ..
        } => format!("end {name}"),
        Notice::WindowEnded { name, .. } => format!("interrupt {name}"),
        Notice::StateEntered { state, .. } => format!("enter {state}"),
        Notice::StateLeft { state, .. } => format!("leave {state}"),
        other => panic!("unexpected notice {other:?}"),
    };
    playback.drain_notices().map(describe).collect()
}

/// The settings of a property test that tries the same `cases` on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    }
}
