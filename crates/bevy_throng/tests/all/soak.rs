//! Thousands of frames of random comings and goings.

use std::collections::{HashMap, VecDeque};

use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use bevy_throng::Verify;
use bevy_throng::prelude::*;
use throng_testing::{Limb, Scratch};

use crate::harness::*;

#[test]
fn ten_thousand_random_frames_stay_right_and_flat() {
    let (mut test, folder, mut random) = (
        Test::drawing(),
        Scratch::default(),
        fastrand::Rng::with_seed(10),
    );
    // With no ground or shadows to fill, the software driver is quick.
    let scenery: Vec<_> = test
        .world_mut()
        .query_filtered::<Entity, Or<(With<Mesh3d>, With<DirectionalLight>)>>()
        .iter(test.world())
        .collect();
    scenery
        .into_iter()
        .for_each(|entity| test.entity(entity).despawn());
    let (camera, target) = (
        test.camera,
        throng_stage::Offscreen::new(test.world_mut(), 16, 12).target(),
    );
    test.entity(camera).insert(target);
    test.insert_resource(DetailSettings::default())
        .init_resource::<Verify>();
    let models = [3, 5, 20].map(|joints| {
        test.load(folder.write(
            &format!("{joints}.glb"),
            Limb::bending(joints, 2.0).to_glb(),
        ))
    });
    let (mut living, mut history) = (
        Vec::<Entity>::new(),
        VecDeque::<(u32, HashMap<Entity, GlobalTransform>)>::new(),
    );
    let (mut readbacks, mut peaks) = (0, [(0, 0); 2]);

    for step in 0..10_000 {
        for _ in 0..random.u8(..4) {
            let (someone, model) = (
                random.choice(&living).copied(),
                Character(models[random.usize(..3)].clone()),
            );
            match (random.u8(..10), someone) {
                (0..=2, _) if living.len() < 40 => {
                    let place =
                        Transform::from_xyz(random.f32() * 8.0 - 4.0, 0.0, random.f32() * 4.0);
                    living.push(test.spawn((
                        model,
                        Animator::playing(0).with_phase(random.f32()),
                        place,
                        TrackedBones::new(random.bool().then_some("bone2")),
                    )));
                }
                (3 | 4, Some(entity)) => {
                    living.retain(|&other| other != entity);
                    test.entity(entity).despawn();
                }
                (5, Some(entity)) => _ = test.entity(entity).insert(BACKENDS[random.usize(..2)]),
                (6, Some(entity)) => {
                    _ = test
                        .animator(entity)
                        .layer(random.usize(..3))
                        .restart(0)
                        .speed(random.f32() * 4.0 - 2.0)
                        .fade_in(random.f32())
                }
                (7, Some(entity)) => _ = test.entity(entity).insert(model),
                (8, Some(entity)) => {
                    _ = test
                        .entity(entity)
                        .remove::<AnimationBackend>()
                        .insert(if random.bool() {
                            Visibility::Hidden
                        } else {
                            Visibility::Inherited
                        })
                }
                _ => test.use_backend(BACKENDS[random.usize(..2)]),
            }
        }
        let frame = test.world().resource::<FrameCount>().0;
        test.frames(1);
        let world = test.world();
        let bone = |entity| {
            world
                .get::<Animator>(entity)
                .unwrap()
                .bone("bone2", world.get(entity).unwrap())
                .unwrap()
        };
        history.push_front((
            frame,
            living
                .iter()
                .map(|&entity| (entity, bone(entity)))
                .collect(),
        ));
        history.truncate(8);
        for &entity in &living {
            let readback = world.get::<BoneReadback>(entity).unwrap();
            if let (Some(from), Some(read)) = (readback.frame(), readback.get(0)) {
                assert_near(
                    read,
                    history.iter().find(|(frame, _)| *frame == from).unwrap().1[&entity],
                    1.0,
                );
                readbacks += 1;
            }
        }
        let peak = &mut peaks[step / 5000];
        *peak = (
            peak.0
                .max(test.stats().gpu_memory().map(|(_, bytes)| bytes).sum()),
            peak.1.max(world.entities().len()),
        );
    }
    let verify = test.world().resource::<Verify>();
    assert!(
        readbacks > 50_000 && verify.checked() > 10_000 && verify.failed() == 0,
        "{readbacks}, {verify:?}"
    );
    assert!(
        peaks[1].0 <= peaks[0].0 * 5 / 4 && peaks[1].1 <= peaks[0].1 + 64,
        "{peaks:?}"
    );
}
