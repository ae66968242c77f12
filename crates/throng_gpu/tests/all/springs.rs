//! Spring bones, which both back ends simulate from frame to frame.

use std::sync::Arc;
use std::time::Duration;

use glam::{Affine3A, Mat4, Quat, Vec3, Vec3A};
use throng_core::backend::{SpringClock, SpringRig, SpringState};
use throng_core::{Capsule, Evaluator, Model, Playback, SpringChain, Steer};
use throng_gpu::transfer::Springs;
use throng_gpu::{BoneRows, BoneSlot, GpuTimer, Headless, Outputs, PoseList, Targets};

use crate::support::{new_encoder, read_matrices, squire};

/// The end of each of the two chains of [`chains`].
const ENDS: [&str; 2] = ["middle_3.l", "plume_2"];

/// A whole arm with its fingers, which is a tree, and the plume.
fn chains() -> Vec<SpringChain> {
    let torso = Capsule::new(Vec3::NEG_Y * 0.2, Vec3::Y * 0.3, 0.2);
    vec![
        SpringChain::below("upper_arm.l")
            .with_collider("hips", torso)
            .with_radius(0.02),
        SpringChain::below("plume_1").with_stiffness(300.0),
    ]
}

struct Swinger {
    model: Arc<Model>,
    playback: Playback,
    place: Affine3A,
    wind: Vec3A,
    rig: Arc<SpringRig>,
    clock: SpringClock,
    state: SpringState,
}

impl Swinger {
    fn new(clip: Option<&str>, chains: &[SpringChain]) -> Self {
        let model = squire();
        let mut playback = Playback::default();
        playback.bind(&model);
        if let Some(clip) = clip {
            playback.play(clip);
        }
        let mut errors = Vec::new();
        let rig = Arc::new(SpringRig::new(&model, chains, &mut errors));
        assert_eq!(errors, []);
        Self {
            model,
            playback,
            place: Affine3A::IDENTITY,
            wind: Vec3A::ZERO,
            rig,
            clock: SpringClock::default(),
            state: SpringState::default(),
        }
    }

    /// Runs a frame on the CPU, and returns every joint. The same frame is added to `list`.
    fn frame_into(
        &mut self,
        seconds: f32,
        list: &mut PoseList,
        first_cell: u32,
        first_slot: u32,
    ) -> Vec<Affine3A> {
        self.playback.advance(Duration::from_secs_f32(seconds));
        self.clock
            .tick(seconds, self.place.translation, self.model.rig().size());
        let program = self.playback.program(self.place).unwrap();
        let step = self
            .clock
            .step(program.world_from_model().translation, self.wind, 1.0);

        let joint_count = self.model.rig().joints().len();
        let tracked: Vec<_> = (0..joint_count).zip((first_slot..).map(BoneSlot)).collect();
        let mut outputs = Outputs::default();
        outputs.tracked = &tracked;
        outputs.springs = Some(Springs {
            rig: &self.rig,
            step,
            first_cell,
        });
        list.push(&self.model, &program, &outputs);

        let mut evaluator = Evaluator::default();
        let pose = evaluator.evaluate_with_springs(&program, &self.rig, &step, &mut self.state);
        pose.world_from_joints().collect()
    }

    /// Runs a frame on the CPU, and returns where a bone is relative to the character.
    fn frame(&mut self, seconds: f32, bone: &str) -> Vec3A {
        let joints = self.frame_into(seconds, &mut PoseList::default(), 0, 0);
        joints[self.model.bone_id(bone).unwrap().index()].translation - self.place.translation
    }

    /// Where a bone is after three seconds of standing.
    fn settled(&mut self, bone: &str) -> Vec3A {
        let places = (0..180).map(|_| self.frame(1.0 / 60.0, bone));
        places.last().unwrap()
    }

    fn animated(&self, bone: &str) -> Vec3A {
        let program = self.playback.program(self.place).unwrap();
        let joint = self.model.bone_id(bone).unwrap().index();
        program.world_from_joint(joint).translation - self.place.translation
    }
}

/// Running in a circle, and speeding up from a standstill.
fn place_at(seconds: f32) -> Affine3A {
    let turn = Quat::from_rotation_y(seconds * seconds * 0.5);
    Affine3A::from_rotation_translation(turn, turn * Vec3::NEG_X * 2.0)
}

/// Runs a frame of `list`, and returns the tracked bones.
fn run_on_gpu(gpu: &mut Headless, list: &PoseList, bone_count: usize) -> Vec<Mat4> {
    let palettes = gpu.matrix_buffer("palettes", 1).unwrap();
    let bones = gpu.matrix_buffer("bones", bone_count).unwrap();
    let mut targets = Targets::new(&palettes);
    targets.tracked_bones = Some(&bones);
    let mut encoder = new_encoder(gpu);
    gpu.kernel.upload(&mut encoder, &[list], &targets).unwrap();
    gpu.kernel
        .dispatch(&mut encoder, &targets, &mut GpuTimer::off());
    gpu.finish(encoder).unwrap();

    let matrices = read_matrices(gpu, &bones);
    let floats: &[f32] = bytemuck::cast_slice(&matrices);
    let rows: &[BoneRows] = bytemuck::cast_slice(&floats[..12 * bone_count]);
    rows.iter().map(|&rows| rows.into()).collect()
}

#[test]
fn the_kernel_agrees_with_the_cpu_through_anything_that_a_game_does() {
    let mut gpu = Headless::new().unwrap();
    let mut swingers: Vec<Swinger> = ["Run", "Attack", "Wave", "Walk", "Run", "Idle"]
        .map(|clip| Swinger::new(Some(clip), &chains()))
        .into();
    let model = swingers[0].model.clone();
    for swinger in &mut swingers {
        swinger.model = model.clone();
        swinger.playback.bind(&model);
    }
    swingers[1]
        .playback
        .steer("hand.l", Steer::reach(Vec3::new(0.0, 1.5, 1.0)));
    swingers[2].wind = Vec3A::new(4.0, 0.0, 1.0);
    swingers[3].playback.layer(1).set_weight(0.5).play("Attack");

    let joint_count = model.rig().joints().len();
    let mut seconds = 0.0;
    let mut largest_swing = 0.0f32;
    for frame in 0..90 {
        // The stages run apart for a while, which also has the scratch memory grow under the state.
        gpu.kernel.set_breakdown((30..40).contains(&frame));
        let frame_seconds = match frame {
            20 => 0.0,
            50 => 2.0,
            _ => [1.0 / 60.0, 1.0 / 144.0, 1.0 / 25.0][frame % 3],
        };
        seconds += frame_seconds;

        let mut list = PoseList::default();
        let mut expected = Vec::new();
        for (index, swinger) in swingers.iter_mut().enumerate() {
            swinger.place = place_at(seconds);
            match (index, frame) {
                (0, 60..) => swinger.place.translation.x += 50.0,
                (4, 10) => swinger.place.matrix3 *= 0.0,
                (4, _) => swinger.place.matrix3 *= 0.5,
                (5, _) => swinger.place.matrix3.x_axis *= -1.0,
                _ => {}
            }
            let first_cell = 100 * index as u32;
            expected.extend(swinger.frame_into(
                frame_seconds,
                &mut list,
                first_cell,
                expected.len() as u32,
            ));
        }

        let actual = run_on_gpu(&mut gpu, &list, expected.len());
        for (index, (actual, expected)) in actual.iter().zip(&expected).enumerate() {
            let distance = actual
                .w_axis
                .truncate()
                .distance(expected.translation.into());
            assert!(
                distance < 1e-3,
                "frame {frame}, character {}, joint {}: {distance}",
                index / joint_count,
                index % joint_count
            );
        }
        let hand = expected[model.bone_id(ENDS[0]).unwrap().index()].translation
            - swingers[0].place.translation;
        largest_swing = largest_swing.max(hand.distance(swingers[0].animated(ENDS[0])));
    }
    assert!(largest_swing > 0.1, "{largest_swing}");
}

#[test]
fn the_frame_rate_hardly_changes_the_motion() {
    // Each rate has a frame at every tenth of a second.
    let path_at = |rate: usize, bone: &str| -> Vec<Vec3A> {
        let mut swinger = Swinger::new(Some("Walk"), &chains());
        swinger.place = place_at(0.0);
        swinger.frame(0.0, bone);
        let places = (1..=2 * rate).map(|frame| {
            swinger.place = place_at(frame as f32 / rate as f32);
            swinger.frame(1.0 / rate as f32, bone)
        });
        let places: Vec<Vec3A> = places.collect();
        places
            .chunks(rate / 10)
            .map(|tenth| tenth[tenth.len() - 1])
            .collect()
    };
    // The fingertip is the last of seven links, which are knocked about by a collider.
    for (bone, tolerance) in [("plume_2", 0.002), ("hand.l", 0.01), ("middle_3.l", 0.06)] {
        let reference = path_at(1000, bone);
        for rate in [30, 60, 90, 140, 240] {
            let path = path_at(rate, bone);
            let distances = path
                .iter()
                .zip(&reference)
                .map(|(own, other)| own.distance(*other));
            let worst = distances.fold(0.0, f32::max);
            assert!(
                worst < tolerance,
                "{bone} at {rate} frames a second: {worst}"
            );
        }
    }
}

#[test]
fn gravity_wind_and_stiffness_balance_where_they_should() {
    // The shin is 0.36 long, and hangs almost straight down.
    let shin = |chain: fn(SpringChain) -> SpringChain| {
        let tip = Vec3::new(0.0, -0.36, -0.015);
        Swinger::new(None, &[chain(SpringChain::single("shin.l", tip))])
    };
    let lean_of = |mut swinger: Swinger| {
        let offset = swinger.settled("foot.l") - swinger.animated("shin.l");
        offset.x / -offset.y
    };

    let mut in_wind = shin(|chain| chain.with_stiffness(0.0).with_drag(2.0));
    in_wind.wind = Vec3A::X * 3.0;
    let lean = lean_of(in_wind);
    assert!((lean - 2.0 * 3.0 / 9.81).abs() < 0.01, "{lean}");

    let lean = lean_of(shin(|chain| {
        chain.with_stiffness(50.0).with_gravity(Vec3::X * 9.0)
    }));
    assert!((lean - 9.0 / (50.0 * 0.36)).abs() < 0.01, "{lean}");
}

#[test]
fn a_tip_stays_out_of_its_colliders() {
    let ball = Capsule::sphere(Vec3::new(-0.05, -0.68, 0.0), 0.12);
    let chain = SpringChain::single("shin.l", Vec3::new(0.0, -0.36, -0.015));
    let mut swinger = Swinger::new(
        None,
        &[chain.with_radius(0.03).with_collider("thigh.l", ball)],
    );
    let centre = swinger.animated("thigh.l") + Vec3A::from(ball.start);
    assert!(swinger.animated("foot.l").distance(centre) < 0.08);
    let distance = swinger.settled("foot.l").distance(centre);
    assert!((distance - 0.15).abs() < 0.005, "{distance}");
}

#[test]
fn springs_come_after_ik() {
    let stiff = SpringChain::below("upper_arm.l").with_gravity(Vec3::ZERO);
    let mut swinger = Swinger::new(None, &[stiff]);
    let target = Vec3::new(0.4, 1.3, 0.3);
    swinger.frame(1.0 / 60.0, "hand.l");
    swinger.playback.steer("hand.l", Steer::reach(target));
    assert!(swinger.frame(1.0 / 60.0, "hand.l").distance(target.into()) > 0.2);
    assert!(swinger.settled("hand.l").distance(target.into()) < 0.005);
}

#[test]
fn no_jump_makes_them_fly_about() {
    let jumps: [(&str, fn(&mut Swinger) -> f32); 5] = [
        ("a teleport", |swinger| {
            swinger.place =
                Affine3A::from_rotation_translation(Quat::from_rotation_y(3.0), Vec3::splat(500.0));
            1.0 / 60.0
        }),
        ("a long frame", |swinger| {
            swinger.place.translation.z += 1.0;
            10.0
        }),
        ("a return to view", |swinger| {
            for _ in 0..3 {
                swinger.place.translation.z += 0.001;
                swinger
                    .clock
                    .tick(1.0 / 60.0, swinger.place.translation, 2.0);
            }
            swinger.place.matrix3 = Affine3A::from_rotation_y(3.0).matrix3;
            1.0 / 60.0
        }),
        ("a frame at NaN", |swinger| {
            swinger.place = Affine3A::NAN;
            swinger.frame(1.0 / 60.0, ENDS[0]);
            swinger.place = Affine3A::IDENTITY;
            1.0 / 60.0
        }),
        ("a frame of no time", |_| 1e-9),
    ];
    // Even at the start, the arm drops a little and is pushed off the body.
    let mut at_start = Swinger::new(None, &chains());
    let swings = (0..60).map(|_| {
        at_start
            .frame(1.0 / 60.0, ENDS[0])
            .distance(at_start.animated(ENDS[0]))
    });
    let usual_swing = swings.fold(0.0, f32::max);
    assert!(usual_swing < 0.15, "{usual_swing}");

    for (name, jump) in jumps {
        let mut swinger = Swinger::new(None, &chains());
        swinger.settled(ENDS[0]);
        let mut seconds = jump(&mut swinger);
        for frame in 0..60 {
            let swing = swinger
                .frame(seconds, ENDS[0])
                .distance(swinger.animated(ENDS[0]));
            assert!(
                swing < usual_swing + 0.02,
                "{frame} frames after {name}: {swing}"
            );
            seconds = 1.0 / 60.0;
        }
    }
}

#[test]
fn extreme_settings_give_a_finite_pose() {
    for value in [0.0, 1e-30, 1e30, f32::MAX] {
        let chain = SpringChain::below("upper_arm.l")
            .with_stiffness(value)
            .with_damping(value)
            .with_drag(value)
            .with_radius(value)
            .with_gravity(Vec3::splat(value))
            .with_collider("hips", Capsule::sphere(Vec3::ZERO, value));
        let mut swinger = Swinger::new(Some("Run"), &[chain]);
        swinger.wind = Vec3A::splat(value);
        assert!(swinger.settled(ENDS[0]).length() < 2.5, "{value}");
    }
}
