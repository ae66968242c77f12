//! Written poses, which put bones at matrices in the world.

use std::time::Duration;

use glam::{Affine3A, Mat4, Quat, Vec3};
use throng_core::{Playback, RootMotion, Steer};
use throng_gpu::Headless;

use crate::support::{evaluate_one, squire};

/// Some of the bones, with unwritten ones between them.
const BONES: [&str; 7] = [
    "forearm.l",
    "hips",
    "chest",
    "head",
    "upper_arm.l",
    "thigh.r",
    "foot.r",
];

fn lying_far_away(scale: Vec3) -> Affine3A {
    Affine3A::from_scale_rotation_translation(
        scale,
        Quat::from_rotation_x(1.4),
        Vec3::new(7.0, 0.3, -4.0),
    )
}

/// A running squire who has [`BONES`] written as they are in an attack at `place`.
fn with_written_attack(place: Affine3A, weight: f32) -> (Playback, Vec<Affine3A>) {
    let model = squire();
    let mut playback = Playback::default();
    playback.bind(&model);
    playback.play("Attack").start_phase(0.4);
    let attack = playback.program(place).unwrap();
    let matrices = BONES.map(|bone| attack.world_from_joint(model.bone_id(bone).unwrap().index()));
    drop(attack);

    playback.play("WalkArc").start_phase(0.7);
    playback.set_root_motion(RootMotion::of("root").with_turn());
    playback.steer("foot.r", Steer::reach(Vec3::Y));
    playback.steer("spine", Steer::look_at(Vec3::X));
    playback.write_pose(BONES.into_iter().zip(matrices), weight);
    (playback, matrices.into())
}

#[test]
fn written_bones_are_where_they_were_put_on_both_back_ends() {
    let mut gpu = Headless::new().unwrap();
    for scale in [Vec3::ONE, Vec3::splat(0.5), Vec3::new(-1.0, 1.0, 1.0)] {
        let (playback, expected) = with_written_attack(lying_far_away(scale), 1.0);
        let model = playback.model().unwrap();
        let standing =
            Affine3A::from_scale_rotation_translation(scale, Quat::from_rotation_y(1.0), Vec3::X);
        let poses = evaluate_one(&mut gpu, (model, playback.program(standing).unwrap()));
        for (bone, &expected) in BONES.iter().zip(&expected) {
            for pose in poses.both() {
                let actual = pose[model.bone_id(*bone).unwrap().index()];
                assert!(
                    actual.abs_diff_eq(Mat4::from(expected), 1e-4),
                    "{bone} at {scale}: {actual}"
                );
            }
        }
    }
}

#[test]
fn a_fade_back_keeps_limbs_whole_and_ends_on_the_clips() {
    let mut gpu = Headless::new().unwrap();
    let (mut playback, _) = with_written_attack(lying_far_away(Vec3::ONE), 1.0);
    let model = playback.model().unwrap().clone();
    let joint = |bone: &str| model.bone_id(bone).unwrap().index();
    let mut weights = Vec::new();
    for _ in 0..5 {
        playback.release_pose(1.0);
        weights.push(playback.written_weight());
        let pose = evaluate_one(
            &mut gpu,
            (&model, playback.program(Affine3A::IDENTITY).unwrap()),
        )
        .gpu;
        let upper_arm = pose[joint("upper_arm.l")]
            .w_axis
            .distance(pose[joint("forearm.l")].w_axis);
        assert!((upper_arm - 0.2427).abs() < 1e-3, "{upper_arm}");
        let neck = pose[joint("neck")]
            .w_axis
            .distance(pose[joint("head")].w_axis);
        assert!(neck < 0.2, "{neck}");
        playback.advance(Duration::from_millis(250));
    }
    assert_eq!(weights, [1.0, 0.84375, 0.5, 0.15625, 0.0]);
    let hips = playback
        .program(Affine3A::IDENTITY)
        .unwrap()
        .world_from_joint(joint("hips"));
    assert!(hips.translation.length() < 1.0, "{hips}");
}
