//! Thousands of frames in which characters come, go and change at random.
//!
//! Throughout, readbacks must agree with queries, verify mode must find the GPU's poses equal to
//! the CPU's, and neither GPU memory nor the number of entities may creep up.

use std::collections::{HashMap, VecDeque};

use bevy::prelude::*;
use bevy_throng::Verify;
use bevy_throng::prelude::*;
use proptest::prelude::{Just, Strategy, any, prop_oneof};
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use throng_stage::Offscreen;
use throng_testing::{Limb, Scratch};

use crate::harness::*;

const FRAMES: usize = 10_000;
const MAX_CHARACTERS: usize = 40;
/// The number of joints in each of the models.
const JOINT_COUNTS: [usize; 3] = [3, 5, 20];
/// A bone that all of the models have.
const BONE: &str = "bone2";
/// How many frames of queries are kept. No readback may be older.
const HISTORY_FRAMES: usize = 8;

/// One thing that the game does between two frames.
#[derive(Clone, Debug)]
enum Action {
    Spawn(NewCharacter),
    /// Changes one of the living characters.
    Change(Index, Change),
    SetDefaultBackend,
}

#[derive(Clone, Debug)]
struct NewCharacter {
    /// An index into [`JOINT_COUNTS`].
    model: usize,
    position: Vec3,
    phase: f32,
    is_tracked: bool,
}

#[derive(Clone, Debug)]
enum Change {
    Despawn,
    SetBackend(AnimationBackend),
    Restart {
        layer: usize,
        speed: f32,
        fade: f32,
    },
    /// Holds an index into [`JOINT_COUNTS`].
    SetModel(usize),
    /// Also puts the character back on the default back end.
    SetVisibility(Visibility),
}

/// An action, and the back end that becomes the default if the action is that or cannot be done.
#[derive(Clone, Debug)]
struct Step {
    action: Action,
    default_backend: AnimationBackend,
}

fn any_backend() -> impl Strategy<Value = AnimationBackend> {
    select(BACKENDS.to_vec())
}

/// A character near the camera, in view or just out of it.
fn any_new_character() -> impl Strategy<Value = NewCharacter> {
    let position = (-4.0f32..4.0, 0.0f32..4.0).prop_map(|(x, z)| Vec3::new(x, 0.0, z));
    let fields = (0..JOINT_COUNTS.len(), position, 0.0f32..1.0, any::<bool>());
    fields.prop_map(|(model, position, phase, is_tracked)| NewCharacter {
        model,
        position,
        phase,
        is_tracked,
    })
}

fn any_change() -> impl Strategy<Value = Change> {
    let restart = (0..3usize, -2.0f32..2.0, 0.0f32..1.0)
        .prop_map(|(layer, speed, fade)| Change::Restart { layer, speed, fade });
    let visibility = select(vec![Visibility::Hidden, Visibility::Inherited]);
    prop_oneof![
        2 => Just(Change::Despawn),
        1 => any_backend().prop_map(Change::SetBackend),
        1 => restart,
        1 => (0..JOINT_COUNTS.len()).prop_map(Change::SetModel),
        1 => visibility.prop_map(Change::SetVisibility),
    ]
}

/// Three steps in ten spawn and two despawn, so the crowd stays near [`MAX_CHARACTERS`].
fn any_step() -> impl Strategy<Value = Step> {
    let change = (any::<Index>(), any_change())
        .prop_map(|(character, change)| Action::Change(character, change));
    let action = prop_oneof![
        3 => any_new_character().prop_map(Action::Spawn),
        6 => change,
        1 => Just(Action::SetDefaultBackend),
    ];
    (action, any_backend()).prop_map(|(action, default_backend)| Step {
        action,
        default_backend,
    })
}

/// Where queries put each character's [`BONE`] on one frame.
struct QueriedFrame {
    frame: u32,
    bones: HashMap<Entity, GlobalTransform>,
}

/// The most that was in use on any one of a run of frames.
#[derive(Debug, Default)]
struct Peak {
    gpu_bytes: u64,
    entities: u32,
}

struct Soak {
    test: Test,
    models: Vec<Handle<CharacterAsset>>,
    living: Vec<Entity>,
    /// The newest frame is first.
    history: VecDeque<QueriedFrame>,
    readbacks_checked: usize,
}

impl Soak {
    fn new(folder: &Scratch) -> Self {
        // With a tiny picture, and no ground or shadows to fill, a software driver is quick.
        let mut test = Test::drawing();
        let scenery = test.matching::<Or<(With<Mesh3d>, With<DirectionalLight>)>>();
        test.despawn_all(&scenery);
        let tiny_target = Offscreen::new(test.world_mut(), 16, 12).target();
        let camera = test.camera;
        test.entity(camera).insert(tiny_target);

        test.insert_resource(DetailSettings::default());
        test.init_resource::<Verify>();
        let mut models = Vec::new();
        for joints in JOINT_COUNTS {
            let limb = Limb::bending(joints, 2.0);
            models.push(test.load(folder.write(&format!("{joints}.glb"), limb.to_glb())));
        }
        Self {
            test,
            models,
            living: Vec::new(),
            history: VecDeque::new(),
            readbacks_checked: 0,
        }
    }

    /// Runs frames with up to three random steps before each, and checks each frame's readbacks.
    ///
    /// The steps are only drawn from `runner`, and never shrunk: each frame builds on all those
    /// before it, so every attempt at shrinking would be a whole run in a new app.
    fn run(&mut self, frames: usize, runner: &mut TestRunner) -> Peak {
        let any_steps = proptest::collection::vec(any_step(), 0..4);
        let mut peak = Peak::default();
        for _ in 0..frames {
            for step in any_steps.new_tree(runner).unwrap().current() {
                self.apply(step);
            }
            let frame = self.test.next_frame_number();
            self.test.frames(1);
            self.record_queries(frame);
            self.check_readbacks();

            let gpu_bytes = self.test.stats().gpu_memory().map(|(_, bytes)| bytes).sum();
            peak.gpu_bytes = peak.gpu_bytes.max(gpu_bytes);
            peak.entities = peak.entities.max(self.test.world().entities().len());
        }
        peak
    }

    fn apply(&mut self, step: Step) {
        match step.action {
            Action::Spawn(character) if self.living.len() < MAX_CHARACTERS => self.spawn(character),
            Action::Change(index, change) if !self.living.is_empty() => {
                let character = *index.get(&self.living);
                self.change(character, change);
            }
            _ => self.test.use_backend(step.default_backend),
        }
    }

    fn spawn(&mut self, new: NewCharacter) {
        let character = self.test.spawn((
            Character(self.models[new.model].clone()),
            Animator::playing(0).with_phase(new.phase),
            Transform::from_translation(new.position),
            TrackedBones::new(new.is_tracked.then_some(BONE)),
        ));
        self.living.push(character);
    }

    fn change(&mut self, character: Entity, change: Change) {
        match change {
            Change::Despawn => {
                self.living.retain(|&other| other != character);
                self.test.entity(character).despawn();
            }
            Change::SetBackend(backend) => {
                self.test.entity(character).insert(backend);
            }
            Change::Restart { layer, speed, fade } => {
                let mut animator = self.test.animator(character);
                animator.layer(layer).restart(0).speed(speed).fade_in(fade);
            }
            Change::SetModel(model) => {
                let model = self.models[model].clone();
                self.test.entity(character).insert(Character(model));
            }
            Change::SetVisibility(visibility) => {
                let mut character = self.test.entity(character);
                character.remove::<AnimationBackend>().insert(visibility);
            }
        }
    }

    fn record_queries(&mut self, frame: u32) {
        let mut bones = HashMap::new();
        for &character in &self.living {
            let animator = self.test.get::<Animator>(character);
            let transform = self.test.get::<GlobalTransform>(character);
            bones.insert(character, animator.bone(BONE, transform).unwrap());
        }
        self.history.push_front(QueriedFrame { frame, bones });
        self.history.truncate(HISTORY_FRAMES);
    }

    /// Compares each readback with the query of the frame that it says it is from.
    fn check_readbacks(&mut self) {
        for character in &self.living {
            let readback = self.test.get::<BoneReadback>(*character);
            let (Some(frame), Some(read_back)) = (readback.frame(), readback.get(0)) else {
                continue;
            };
            let queried = self.history.iter().find(|queried| queried.frame == frame);
            let queried = queried.expect("the readback is too old");
            assert_near(read_back, queried.bones[character], 1.0);
            self.readbacks_checked += 1;
        }
    }
}

#[test]
fn ten_thousand_random_frames_stay_right_and_flat() {
    let folder = Scratch::default();
    let mut soak = Soak::new(&folder);
    let mut runner = TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(10),
        failure_persistence: None,
        ..Config::default()
    });
    let first_half = soak.run(FRAMES / 2, &mut runner);
    let second_half = soak.run(FRAMES / 2, &mut runner);

    let readbacks = soak.readbacks_checked;
    assert!(readbacks > 50_000, "only {readbacks} readbacks came");
    let verify = soak.test.world().resource::<Verify>();
    assert!(verify.checked() > 10_000, "{verify:?}");
    assert_eq!(verify.failed(), 0, "{verify:?}");

    // A leak would make the second half need clearly more than the first.
    let peaks = format!("{first_half:?}, then {second_half:?}");
    assert!(first_half.gpu_bytes > 0, "{peaks}");
    assert!(
        second_half.gpu_bytes <= first_half.gpu_bytes * 5 / 4,
        "{peaks}"
    );
    assert!(second_half.entities <= first_half.entities + 64, "{peaks}");
}
