//! What instanced characters upload and keep on the GPU, and what the statistics say of them.

use bevy::prelude::*;
use bevy_throng::Stage;
use bevy_throng::prelude::*;

use super::square_of_places;
use crate::harness::*;

/// An app with a crowd of 400 that plays on, from near the camera to far from it.
fn app_with_crowd() -> (Test, Vec<Entity>) {
    let mut test = Test::drawing();
    test.insert_resource(DetailSettings::default());
    test.look_from(Vec3::new(0.0, 2.0, 17.5), Vec3::ZERO);
    let model = test.load(squire());
    let mut crowd = Vec::new();
    for (index, place) in square_of_places(20, 1.5).enumerate() {
        let animator = Animator::playing(index % 3).with_phase(index as f32 * 0.37);
        crowd.push(test.spawn((Character(model.clone()), Instanced, animator, place)));
    }
    test.frames(5);
    (test, crowd)
}

#[test]
fn a_crowd_that_plays_on_uploads_only_its_changed_transforms() {
    let (mut test, crowd) = app_with_crowd();
    let idle_bytes = test.stats().bytes_uploaded();
    assert!(idle_bytes < 1500, "{idle_bytes}");
    for _ in 0..50 {
        test.frames(1);
        assert_eq!(test.stats().bytes_uploaded(), idle_bytes);
    }

    // The report of a frame arrives in the next.
    for &character in &crowd[..100] {
        test.get_mut::<Transform>(character).translation.x += 0.01;
    }
    test.frames(2);
    assert_eq!(test.stats().bytes_uploaded(), idle_bytes + 100 * 20);
}

#[test]
fn only_meshes_have_palettes_and_every_stage_is_reported() {
    let (mut test, crowd) = app_with_crowd();
    let stats = test.stats();
    let meshes: usize = stats.characters_by_level().sum();
    let points = stats.characters_as_points();
    assert!((1..60).contains(&meshes), "{meshes}");
    assert!((200..400).contains(&points), "{points}");
    assert!(stats.characters(AnimationBackend::Gpu) >= meshes + points);
    assert!(stats.cpu_time(Stage::Rows).is_some());
    for stage in [
        Stage::Rows,
        Stage::Cull,
        Stage::Evaluate,
        Stage::Meshes,
        Stage::Points,
    ] {
        assert!(stats.gpu_time(stage).is_some(), "{stage}");
    }
    let palette_bytes = 56 * size_of::<Mat4>() as u64;
    assert!(test.gpu_bytes("throng/instanced/palettes") < 100 * palette_bytes);
    assert_eq!(test.gpu_bytes("throng/palettes"), 0);

    // Characters with mesh entities are counted by level too.
    test.despawn_all(&crowd[1..]);
    test.entity(crowd[0])
        .remove::<Instanced>()
        .insert(Transform::IDENTITY);
    test.frames(5);
    assert_eq!(test.stats().characters_by_level().sum::<usize>(), 1);
    assert_eq!(test.stats().characters_as_points(), 0);
}

#[test]
fn distant_characters_on_the_cpu_have_fewer_joints_and_the_same_picture() {
    let (mut test, crowd) = app_with_crowd();
    for &character in &crowd {
        test.animator(character).pause();
    }
    test.look_from(Vec3::new(0.0, 30.0, 45.0), Vec3::ZERO);
    let joint_count = test
        .get::<Animator>(crowd[0])
        .model()
        .unwrap()
        .rig()
        .joints()
        .len();
    for is_instanced in [true, false] {
        test.set_instanced(is_instanced);
        test.use_backend(AnimationBackend::Gpu);
        let with_all_joints = test.settled_picture();

        test.use_backend(AnimationBackend::Cpu);
        test.world_mut()
            .resource_mut::<DetailSettings>()
            .full_rate_pixels = 0.0;
        for &character in &crowd {
            test.animator(character).set_changed();
        }
        test.frames(1);
        let posed = test.stats().characters(AnimationBackend::Cpu);
        assert_eq!(posed, crowd.len());
        assert!(
            test.stats().joints() < posed * joint_count * 2 / 3,
            "{}",
            test.stats().joints()
        );
        let differing = count_differing_pixels(&test.picture(), &with_all_joints);
        assert!(differing < crowd.len() / 2, "{differing}");
    }
}
