use std::sync::Arc;

use fastrand::Rng;
use glam::{Affine3A, Mat4, Quat, Vec3, Vec3A};
use throng_core::*;
use throng_gpu::Headless;

fn squire() -> Arc<Model> {
    throng_gltf::load(throng_testing::asset("squire.glb"), &Default::default())
        .unwrap()
        .model
}

fn direction(random: &mut Rng) -> Vec3 {
    (Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5).normalize()
}

fn walking(model: &Arc<Model>, random: &mut Rng) -> Playback {
    let mut playback = Playback::default();
    playback.bind(model);
    playback.play("Walk").start_phase(random.f32());
    playback
        .layer(1)
        .set_weight(random.f32())
        .play("Attack")
        .start_phase(random.f32());
    playback
}

fn position(matrix: Mat4) -> Vec3 {
    matrix.w_axis.truncate()
}

#[test]
fn ik_reaches_its_target_and_bends_towards_its_pole() {
    let (mut gpu, model, mut random) = (Headless::new().unwrap(), squire(), Rng::with_seed(7));
    let [hip, knee, foot] =
        ["thigh.l", "shin.l", "foot.l"].map(|name| model.bone_id(name).unwrap().index());
    let length: f32 = [knee, foot]
        .map(|joint| model.rig().joints()[joint].rest.translation.length())
        .iter()
        .sum();
    for breakdown in [false, true]
        .into_iter()
        .flat_map(|breakdown| [breakdown; 100])
    {
        let place = Affine3A::from_rotation_translation(
            Quat::from_scaled_axis(direction(&mut random)),
            direction(&mut random) * 5.0,
        );
        let mut playback = walking(&model, &mut random);
        playback.steer(
            "hips",
            Steer::offset(
                direction(&mut random) * 0.2,
                Quat::from_rotation_y(0.3),
                Vec3::ONE,
            )
            .with_weight(random.f32()),
        );
        playback.steer(
            "forearm.r",
            Steer::replace(
                None,
                Some(Quat::from_rotation_x(-1.0)),
                Some(Vec3::splat(1.2)),
            )
            .with_weight(random.f32()),
        );
        let root = Vec3::from(
            playback
                .program(place)
                .unwrap()
                .world_from_joint(hip)
                .translation,
        );
        let along = direction(&mut random);
        let (target, aside) = (
            root + along * length * (0.1 + 0.88 * random.f32()),
            along.cross(direction(&mut random)).normalize(),
        );
        playback.steer(foot, Steer::reach(target).with_pole(root + aside + along));
        gpu.kernel.set_breakdown(breakdown);
        for joints in
            crate::on_both(&mut gpu, &[(&model, playback.program(place).unwrap())]).concat()
        {
            assert!(position(joints[foot]).distance(target) < 1e-3 * length);
            assert!(
                (position(joints[knee]) - root)
                    .reject_from(along)
                    .normalize()
                    .dot(aside)
                    > 0.999
            );
        }
    }
}

#[test]
fn look_at_faces_its_target_as_far_as_its_limit_allows() {
    let (mut gpu, model, mut random) = (Headless::new().unwrap(), squire(), Rng::with_seed(8));
    let head = model.bone_id("head").unwrap().index();
    for _ in 0..100 {
        let mut playback = walking(&model, &mut random);
        let before = playback
            .program(Affine3A::IDENTITY)
            .unwrap()
            .world_from_joint(head);
        let (toward, limit) = (direction(&mut random), random.f32() * 2.0);
        playback.steer(
            head,
            Steer::look_at(Vec3::from(before.translation) + toward * 3.0).with_limit(limit),
        );
        let wanted = Vec3::from(before.z_axis).angle_between(toward);
        for joints in crate::on_both(
            &mut gpu,
            &[(&model, playback.program(Affine3A::IDENTITY).unwrap())],
        )
        .concat()
        {
            assert!(
                (joints[head].z_axis.truncate().angle_between(toward) - (wanted - limit).max(0.0))
                    .abs()
                    < 2e-3
            );
        }
    }
}

#[test]
fn hopeless_limbs_give_finite_and_stable_poses() {
    let mut gpu = Headless::new().unwrap();
    for lengths in [[1.0, 1.0], [1.0, 0.5], [0.0, 1.0], [1.0, 0.0], [0.0, 0.0]] {
        let link = |parent, length: f32| {
            Joint::new(
                "",
                parent,
                Trs {
                    translation: Vec3A::Y * length,
                    ..Trs::IDENTITY
                },
            )
        };
        let mut bind = Bind::new(0, Affine3A::IDENTITY);
        bind.vertices = Bounds::around(Vec3::ZERO, Vec3::ONE);
        let rig = Rig::new(
            vec![
                link(None, 0.0),
                link(Some(0), lengths[0]),
                link(Some(1), lengths[1]),
            ],
            vec![bind],
            vec![],
        )
        .unwrap();
        let model = Arc::new(Model::new(format!("{lengths:?}"), Arc::new(rig), vec![]));
        for target in [
            Vec3::ZERO,
            Vec3::X * 9.0,
            Vec3::Y * 9.0,
            Vec3::NEG_Y * 9.0,
            Vec3::Z * f32::MAX,
        ] {
            for pole in [Vec3::ZERO, Vec3::Z, target] {
                let mut playback = Playback::default();
                playback.bind(&model);
                playback
                    .steer(2, Steer::reach(target).with_pole(pole))
                    .steer(
                        2,
                        Steer::look_at(Vec3::ZERO)
                            .with_limit(0.5)
                            .with_weight(f32::from(target != Vec3::ZERO)),
                    );
                let program = (&model, playback.program(Affine3A::IDENTITY).unwrap());
                let poses = crate::on_both(&mut gpu, &[program.clone(), program]);
                assert_eq!(poses[0], poses[1]);
                let stretched = (target / target.abs().max_element()).normalize_or_zero()
                    * (lengths[0] + lengths[1]);
                assert!(
                    target == Vec3::ZERO || position(poses[0][1][2]).abs_diff_eq(stretched, 1e-4),
                    "{lengths:?} to {target}"
                );
            }
        }
    }
}
