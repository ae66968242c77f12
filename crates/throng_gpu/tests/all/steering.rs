//! Steering, which changes a pose after blending: overrides, offsets, look-at and two-bone IK.

use std::sync::Arc;

use glam::{Affine3A, DMat4, DVec3, Mat4, Quat, Vec3, Vec3A};
use proptest::prelude::*;
use throng_core::{Bind, Bounds, Evaluator, Joint, Model, Playback, Rig, Steer, Trs};
use throng_gpu::Headless;

use crate::support::{
    Cases, any_fraction, any_vector, check_property, evaluate_on_both, evaluate_one, squire,
};

fn any_direction() -> impl Strategy<Value = Vec3> {
    any_vector(0.5).prop_filter_map("a zero vector has no direction", Vec3::try_normalize)
}

/// A pose to steer from: a walk, with an attack blended over it.
#[derive(Debug)]
struct BasePose {
    walk_phase: f32,
    attack_phase: f32,
    attack_weight: f32,
}

prop_compose! {
    fn any_base_pose()(
        walk_phase in any_fraction(),
        attack_phase in any_fraction(),
        attack_weight in any_fraction(),
    ) -> BasePose {
        BasePose { walk_phase, attack_phase, attack_weight }
    }
}

impl BasePose {
    fn play(&self, model: &Arc<Model>) -> Playback {
        let mut playback = Playback::default();
        playback.bind(model);
        playback.play("Walk").start_phase(self.walk_phase);
        playback
            .layer(1)
            .set_weight(self.attack_weight)
            .play("Attack")
            .start_phase(self.attack_phase);
        playback
    }
}

/// A leg that reaches for a target, after other steering has moved the hips and a forearm.
#[derive(Debug)]
struct ReachCase {
    pose: BasePose,
    place: Affine3A,
    hips_offset: Vec3,
    hips_weight: f32,
    forearm_weight: f32,
    /// The direction from the hip to the target.
    along: Vec3,
    /// The distance to the target, as a fraction of the leg's length.
    extension: f32,
    /// The direction that the knee should bend in, perpendicular to `along`.
    aside: Vec3,
}

prop_compose! {
    fn any_reach_case()(
        pose in any_base_pose(),
        turn in any_direction(),
        position in any_direction(),
        hips_offset in any_direction(),
        hips_weight in any_fraction(),
        forearm_weight in any_fraction(),
        along in any_direction(),
        extension in 0.1..0.98f32,
        roll in 0.0..std::f32::consts::TAU,
    ) -> ReachCase {
        let rotation = Quat::from_scaled_axis(turn);
        ReachCase {
            pose,
            place: Affine3A::from_rotation_translation(rotation, position * 5.0),
            hips_offset: hips_offset * 0.2,
            hips_weight,
            forearm_weight,
            along,
            extension,
            aside: Quat::from_axis_angle(along, roll) * along.any_orthonormal_vector(),
        }
    }
}

fn position(matrix: Mat4) -> Vec3 {
    matrix.w_axis.truncate()
}

fn check_reach(gpu: &mut Headless, model: &Arc<Model>, case: ReachCase) {
    let [hip, knee, foot] =
        ["thigh.l", "shin.l", "foot.l"].map(|name| model.bone_id(name).unwrap().index());
    let bone_length = |joint: usize| model.rig().joints()[joint].rest.translation.length();
    let leg_length = bone_length(knee) + bone_length(foot);

    let mut playback = case.pose.play(model);
    let offset = Steer::offset(case.hips_offset, Quat::from_rotation_y(0.3), Vec3::ONE);
    playback.steer("hips", offset.with_weight(case.hips_weight));
    let replace = Steer::replace(
        None,
        Some(Quat::from_rotation_x(-1.0)),
        Some(Vec3::splat(1.2)),
    );
    playback.steer("forearm.r", replace.with_weight(case.forearm_weight));

    let world_from_hip = playback.program(case.place).unwrap().world_from_joint(hip);
    let hip_position = Vec3::from(world_from_hip.translation);
    let target = hip_position + case.along * leg_length * case.extension;
    let pole = hip_position + case.aside + case.along;
    playback.steer(foot, Steer::reach(target).with_pole(pole));

    let poses = evaluate_one(gpu, (model, playback.program(case.place).unwrap()));
    for joints in poses.both() {
        assert!(position(joints[foot]).distance(target) < 1e-3 * leg_length);
        let thigh = position(joints[knee]) - hip_position;
        let bend_direction = thigh.reject_from(case.along).normalize();
        assert!(bend_direction.dot(case.aside) > 0.999);
    }
}

#[test]
fn ik_reaches_its_target_and_bends_towards_its_pole() {
    let mut gpu = Headless::new().unwrap();
    let model = squire();
    for breakdown in [false, true] {
        gpu.kernel.set_breakdown(breakdown);
        let cases = Cases {
            count: 100,
            seed: 7 + u64::from(breakdown),
        };
        check_property(cases, any_reach_case(), |case| {
            check_reach(&mut gpu, &model, case);
        });
    }
}

#[test]
fn look_at_faces_its_target_as_far_as_its_limit_allows() {
    let mut gpu = Headless::new().unwrap();
    let model = squire();
    let head = model.bone_id("head").unwrap().index();
    let cases = Cases {
        count: 100,
        seed: 8,
    };
    let inputs = (any_base_pose(), any_direction(), 0.0..2.0f32);
    check_property(cases, inputs, |(pose, direction, limit)| {
        let mut playback = pose.play(&model);
        let unsteered = playback
            .program(Affine3A::IDENTITY)
            .unwrap()
            .world_from_joint(head);
        let target = Vec3::from(unsteered.translation) + direction * 3.0;
        playback.steer(head, Steer::look_at(target).with_limit(limit));

        let angle_before = Vec3::from(unsteered.z_axis).angle_between(direction);
        let expected_angle = (angle_before - limit).max(0.0);
        let program = playback.program(Affine3A::IDENTITY).unwrap();
        for joints in evaluate_one(&mut gpu, (&model, program)).both() {
            let angle = joints[head].z_axis.truncate().angle_between(direction);
            assert!((angle - expected_angle).abs() < 2e-3);
        }
    });
}

/// The end joint of a [`straight_limb`].
const TIP: usize = 2;

/// Three joints up the Y axis from the origin, with these two bones between them.
fn straight_limb(bone_lengths: [f32; 2]) -> Arc<Model> {
    let joint = |parent, length: f32| {
        let rest = Trs {
            translation: Vec3A::Y * length,
            ..Trs::IDENTITY
        };
        Joint::new("", parent, rest)
    };
    let joints = vec![
        joint(None, 0.0),
        joint(Some(0), bone_lengths[0]),
        joint(Some(1), bone_lengths[1]),
    ];
    let mut bind = Bind::new(0, Affine3A::IDENTITY);
    bind.vertices = Bounds::around(Vec3::ZERO, Vec3::ONE);
    let rig = Rig::new(joints, vec![bind], vec![]).unwrap();
    Arc::new(Model::new(
        format!("{bone_lengths:?}"),
        Arc::new(rig),
        vec![],
    ))
}

/// Reaches for a target that is either at the limb's root or far beyond its length.
fn check_unreachable(gpu: &mut Headless, bone_lengths: [f32; 2], target: Vec3, pole: Vec3) {
    let model = straight_limb(bone_lengths);
    let is_at_root = target == Vec3::ZERO;
    let look_back = Steer::look_at(Vec3::ZERO)
        .with_limit(0.5)
        .with_weight(if is_at_root { 0.0 } else { 1.0 });
    let mut playback = Playback::default();
    playback.bind(&model);
    playback.steer(TIP, Steer::reach(target).with_pole(pole));
    playback.steer(TIP, look_back);

    // Two such characters are equal only if neither has a NaN.
    let character = (&model, playback.program(Affine3A::IDENTITY).unwrap());
    let poses = evaluate_on_both(gpu, &[character.clone(), character]);
    assert_eq!(poses[0], poses[1]);

    if !is_at_root {
        // The division keeps the length of a huge target from overflowing.
        let direction = (target / target.abs().max_element()).normalize_or_zero();
        let stretched = direction * (bone_lengths[0] + bone_lengths[1]);
        let tip = position(poses[0].gpu[TIP]);
        assert!(
            tip.abs_diff_eq(stretched, 1e-4),
            "{bone_lengths:?} to {target}"
        );
    }
}

#[test]
fn hopeless_limbs_give_finite_and_stable_poses() {
    let mut gpu = Headless::new().unwrap();
    let targets = [
        Vec3::ZERO,
        Vec3::X * 9.0,
        Vec3::Y * 9.0,
        Vec3::NEG_Y * 9.0,
        Vec3::Z * f32::MAX,
    ];
    for bone_lengths in [[1.0, 1.0], [1.0, 0.5], [0.0, 1.0], [1.0, 0.0], [0.0, 0.0]] {
        for target in targets {
            for pole in [Vec3::ZERO, Vec3::Z, target] {
                check_unreachable(&mut gpu, bone_lengths, target, pole);
            }
        }
    }
}

/// Sizes from zero to far beyond those whose square fits an `f32`.
const SIZES: [f32; 15] = [
    0.0, 1e-38, 1e-23, 1e-20, 1e-13, 1e-10, 1e-7, 1.0, 1e7, 1e10, 1e13, 1e17, 1.5e19, 1e20, 1e30,
];
const TARGET: Vec3 = Vec3::new(0.7, 0.9, -0.6);
/// The joints of a [`bent_limb`], below its root.
const UPPER: usize = 1;
const MIDDLE: usize = 2;
const END: usize = 3;

/// A chain of four joints, with a factor on each one's translation and on its scale.
fn bent_limb(lengths: [f32; 4], scales: [Vec3; 4]) -> Arc<Model> {
    let mut joints = Vec::new();
    for index in 0..4 {
        let translation = Vec3::new(0.0, 0.8, 0.1) * lengths[index];
        let rotation = Quat::from_scaled_axis(Vec3::new(0.5, 0.1, 0.2));
        let rest = Trs::new(translation, rotation, scales[index]);
        let parent = index.checked_sub(1).map(|parent| parent as _);
        joints.push(Joint::new("", parent, rest));
    }
    let bind = Bind::new(0, Affine3A::IDENTITY);
    let rig = Rig::new(joints, vec![bind], vec![]).unwrap();
    let name = format!("lengths {lengths:?} and scales {scales:?}");
    Arc::new(Model::new(name, Arc::new(rig), vec![]))
}

/// Limbs in which one translation, one even scale, or both bones together have an odd size.
fn limbs_of_any_size() -> Vec<Arc<Model>> {
    let mut limbs = Vec::new();
    for size in SIZES {
        limbs.push(bent_limb([1.0, 1.0, size, size], [Vec3::ONE; 4]));
        for joint in 0..4 {
            let mut lengths = [1.0; 4];
            lengths[joint] = size;
            limbs.push(bent_limb(lengths, [Vec3::ONE; 4]));

            let mut scales = [Vec3::ONE; 4];
            scales[joint] = Vec3::splat(size);
            limbs.push(bent_limb([1.0; 4], scales));
        }
    }
    limbs
}

/// A limb's joints in the world, in `f64` so that the checks do not overflow.
type Joints = Vec<DMat4>;

/// The pose with this steer on the end joint: from the CPU, from queries and from the GPU.
fn steered_poses(gpu: &mut Headless, model: &Arc<Model>, steer: Steer) -> [Joints; 3] {
    let mut playback = Playback::default();
    playback.bind(model);
    playback.steer(END, steer);
    let program = playback.program(Affine3A::IDENTITY).unwrap();
    let gpu_poses = gpu.evaluate([(model, program.clone())]).unwrap();
    let mut evaluator = Evaluator::default();
    let cpu_pose = evaluator.evaluate(&program);

    let mut poses = [Vec::new(), Vec::new(), Vec::new()];
    for joint in 0..=END {
        poses[0].push(Mat4::from(cpu_pose.world_from_joint(joint)).as_dmat4());
        poses[1].push(Mat4::from(program.world_from_joint(joint)).as_dmat4());
        poses[2].push(gpu_poses[0].joints[joint].as_dmat4());
    }
    poses
}

/// Whether each axis and position is that of the rest pose, to a small part of its own size.
fn is_at_rest(model: &Model, joints: &Joints) -> bool {
    let rest_pose = model.rig().rest_pose();
    rest_pose.iter().zip(joints).all(|(&rest, joint)| {
        let rest = Mat4::from(rest).as_dmat4();
        (0..4).all(|column| {
            let allowed = 1e-4 * rest.col(column).length() + 1e-30;
            joint.col(column).distance(rest.col(column)) <= allowed
        })
    })
}

fn precise_position(joint: DMat4) -> DVec3 {
    joint.w_axis.truncate()
}

#[test]
fn look_at_faces_its_target_or_changes_nothing_at_any_size() {
    let mut gpu = Headless::new().unwrap();
    let steer = Steer::look_at(TARGET).with_forward(Vec3::Z);
    for model in limbs_of_any_size() {
        for joints in steered_poses(&mut gpu, &model, steer) {
            let to_target = TARGET.as_dvec3() - precise_position(joints[END]);
            let forward = joints[END].z_axis.truncate();
            let is_facing = forward.normalize().dot(to_target.normalize()) > 0.9999;
            assert!(
                is_facing || is_at_rest(&model, &joints),
                "{}: {joints:?}",
                model.name()
            );
        }
    }
}

#[test]
fn ik_gets_as_near_as_it_can_or_changes_nothing_at_any_size() {
    let mut gpu = Headless::new().unwrap();
    let reach = Steer::reach(TARGET);
    let target = TARGET.as_dvec3();
    for model in limbs_of_any_size() {
        for steer in [reach, reach.with_pole(Vec3::Z)] {
            for joints in steered_poses(&mut gpu, &model, steer) {
                let [upper, middle, end] =
                    [UPPER, MIDDLE, END].map(|joint| precise_position(joints[joint]));
                let longest = upper.distance(middle) + middle.distance(end);
                let shortest = (upper.distance(middle) - middle.distance(end)).abs();
                let distance = upper.distance(target);
                let best_miss = (distance - longest).max(shortest - distance).max(0.0);
                let allowed = best_miss + 1e-3 * longest + 1e-6 * upper.length();

                let is_finite = joints.iter().all(DMat4::is_finite);
                let is_nearest = is_finite && end.distance(target) <= allowed;
                assert!(
                    is_nearest || is_at_rest(&model, &joints),
                    "{}: {joints:?}",
                    model.name()
                );
            }
        }
    }
}

#[test]
fn uneven_scales_of_any_size_give_finite_poses() {
    let mut gpu = Headless::new().unwrap();
    let steers = [
        Steer::look_at(TARGET).with_limit(1.0),
        Steer::reach(TARGET),
        Steer::reach(TARGET).with_pole(Vec3::Z * f32::MAX),
    ];
    for size in SIZES {
        for scale in [Vec3::new(1.0, size, 1.0), Vec3::new(-size, 1.0, size)] {
            for joint in 0..4 {
                let mut scales = [Vec3::ONE; 4];
                scales[joint] = scale;
                let model = bent_limb([1.0; 4], scales);
                for steer in steers {
                    let poses = steered_poses(&mut gpu, &model, steer);
                    let is_finite = poses.iter().flatten().all(DMat4::is_finite);
                    assert!(is_finite, "{} with {steer:?}", model.name());
                }
            }
        }
    }
}
