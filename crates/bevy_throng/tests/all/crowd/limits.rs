//! Crowds on devices that are small, full, lost or unable.

use bevy::prelude::*;
use bevy::render::error_handler::{RenderErrorHandler, RenderErrorPolicy};
use bevy::render::settings::{WgpuLimits, WgpuSettings, WgpuSettingsPriority};
use bevy_throng::prelude::*;
use bevy_throng::{CrowdSettings, RayAnswered, SphereAnswered};

use super::{held, held_at};
use crate::devices::{plugins_without_gpu_preprocessing, replace_device};
use crate::harness::*;
use crate::motion::app_showing_motion;

/// wgpu's default limits, but with smaller buffers.
fn app_with_small_buffers() -> Test {
    let settings = WgpuSettings {
        priority: WgpuSettingsPriority::WebGPU,
        features: wgpu::Features::INDIRECT_FIRST_INSTANCE,
        limits: WgpuLimits {
            max_storage_buffer_binding_size: 4 << 20,
            ..default()
        },
        ..default()
    };
    Test::drawing_with(plugins(settings), |_| {})
}

#[test]
fn a_crowd_that_is_too_large_for_one_buffer_has_several() {
    let mut test = app_with_small_buffers();
    test.record_events::<RayAnswered>();
    let model = test.load(squire());
    let mut crowd = Crowd::new(model.clone()).with_shader_access();
    crowd.track_bone("head");
    let first = crowd.add(held("Run", 0.2));
    let crowd = test.spawn(crowd);
    let expected = test.settled_picture();
    assert_shows_squire(&expected);

    // A buffer holds 37,376 of them.
    test.crowd(crowd)
        .member(first)
        .unwrap()
        .set_transform(OUT_OF_VIEW);
    let others = vec![
        Member::from(OUT_OF_VIEW)
            .playing("Run")
            .with_phase(0.2)
            .with_speed(0.0);
        80_000
    ];
    let last = *test.crowd(crowd).add_all(others).last().unwrap();
    test.frames(1);
    test.crowd(crowd)
        .member(last)
        .unwrap()
        .set_position(Vec3::ZERO);
    assert_same(&test.picture(), &expected, "the last of them");

    let bones = test.tracked_bones();
    assert_eq!(bones.len(), 80_001);
    assert!(bones[80_000].translation().length() < 2.0 && bones[79_999].translation().z > 498.0);
    test.crowd(crowd)
        .cast_ray(Ray3d::new(Vec3::new(0.0, 1.1, -5.0), Dir3::Z), 10.0);
    assert_eq!(test.wait_for::<RayAnswered>().hit.unwrap().member, last);

    test.stop_drawing();
    test.shade_members("member.tag = index;");
    test.read_back(crowd);
    let crowd = test.get::<Crowd>(crowd);
    assert!(
        crowd
            .ids()
            .all(|id| crowd.get(id).unwrap().tag() == id.index())
    );
}

/// A file of members that goes away from the camera, added from the farthest on.
fn spawn_file(test: &mut Test, variant: Variant) -> Vec<MemberId> {
    let mut crowd = Crowd::new(test.load(squire()));
    let variant = crowd.add_variant(variant).unwrap();
    let member = |place: i32| {
        held_at(Vec3::new(0.0, 0.0, place as f32 * -1.2), "Run", 0.2).with_variant(variant)
    };
    let ids = crowd.add_all((0..10).rev().map(member));
    test.spawn(crowd);
    test.look_from(Vec3::new(4.0, 2.5, 3.0), Vec3::new(0.0, 0.8, -3.0));
    ids
}

#[test]
fn with_too_little_room_for_meshes_the_farthest_are_points_whatever_their_material() {
    // This material is bright blue, and points show the file's in its place.
    let (mut test, material) = app_showing_motion(plugins(default()));
    let ids = spawn_file(
        &mut test,
        Variant::default().with_materials(CharacterMaterial::all(material)),
    );
    let all_meshes = test.settled_picture();
    assert_eq!(test.stats().characters_by_level().sum::<usize>(), 10);

    test.world_mut().resource_mut::<CrowdSettings>().max_meshes = 3;
    let three_meshes = test.settled_picture();
    assert_eq!(test.stats().characters_by_level().sum::<usize>(), 3);
    assert_eq!(test.stats().characters_as_points(), 7);
    assert_differs(&three_meshes, &all_meshes, "seven are points");

    let crowd = test.single::<With<Crowd>>();
    for &far in &ids[..7] {
        test.crowd(crowd).remove(far).unwrap();
    }
    let only_near = test.settled_picture();
    assert_differs(&only_near, &three_meshes, "the points were seen");
    let has_material = |pixel: &&image::Rgb<u8>| pixel[2] == 255 && pixel[0] < 180;
    let mesh_pixels = |picture: &image::RgbImage| picture.pixels().filter(has_material).count();
    assert!(mesh_pixels(&only_near) > 100);
    assert_eq!(mesh_pixels(&only_near), mesh_pixels(&three_meshes));
}

#[test]
fn members_at_one_distance_share_the_room_for_meshes() {
    let (mut test, model) = Test::with_squire();
    test.insert_resource(DetailSettings::default());
    test.world_mut()
        .resource_mut::<DetailSettings>()
        .point_pixels = 0.0;
    test.world_mut().resource_mut::<CrowdSettings>().max_meshes = 100;
    let mut crowd = Crowd::new(model);
    crowd.extend(vec![held("Run", 0.2); 400]);
    test.spawn(crowd);
    test.look_from(Vec3::new(0.0, 3.0, 30.0), Vec3::ZERO);
    test.frames(5);
    let meshes: usize = test.stats().characters_by_level().sum();
    assert!((60..=100).contains(&meshes), "{meshes}");
    assert_eq!(meshes + test.stats().characters_as_points(), 400);
}

#[test]
fn past_the_devices_room_for_palettes_none_vanish() {
    let mut test = app_with_small_buffers();
    let mut crowd = Crowd::new(test.load(squire()));
    let place = |index: i32| Vec3::new((index % 10 - 5) as f32, 0.0, (index / 10) as f32 * -2.0);
    crowd.extend((0..1500).map(|index| held_at(place(index), "Run", 0.2)));
    test.spawn((crowd, bevy::light::NotShadowCaster));
    test.insert_resource(DetailSettings::default());
    test.world_mut()
        .resource_mut::<DetailSettings>()
        .point_pixels = 0.0;
    test.look_from(Vec3::new(0.0, 3.0, 20.0), Vec3::ZERO);
    test.frames(5);

    // 4 MiB holds 1,170 palettes of 56 matrices.
    let meshes: usize = test.stats().characters_by_level().sum();
    assert!((1100..=1170).contains(&meshes), "{meshes}");
    assert_eq!(meshes + test.stats().characters_as_points(), 1500);
}

#[test]
fn a_crowd_that_has_no_room_is_refused_with_the_numbers_until_it_is_smaller() {
    let (mut test, model) = Test::with_squire();
    test.record_events::<CharacterFailed>();
    test.world_mut().resource_mut::<CrowdSettings>().max_bytes = 50_000;
    let mut crowd = Crowd::new(model);
    crowd.add(held("Run", 0.2));
    let crowd = test.spawn(crowd);
    let expected = test.settled_picture();

    let others = test
        .crowd(crowd)
        .add_all(vec![Member::from(OUT_OF_VIEW); 1023]);
    let error = test.wait_for::<CharacterFailed>().error;
    assert_mentions(&error, "1024 members of squire.glb needs 65792 bytes");
    assert_differs(&test.settled_picture(), &expected, "refused");
    assert!(test.take_events::<CharacterFailed>().is_empty());

    for &id in &others[500..] {
        test.crowd(crowd).remove(id).unwrap();
    }
    assert_same(&test.settled_picture(), &expected, "smaller");
}

#[test]
fn a_device_with_no_compute_refuses_a_crowd_once() {
    let mut test = Test::drawing_with(plugins_without_gpu_preprocessing(), |_| {});
    test.record_events::<CharacterFailed>();
    let mut crowd = Crowd::new(test.load(squire()));
    crowd.extend(vec![Member::default(); 12]);
    test.spawn(crowd);
    test.frames(5);
    let failures = test.take_events::<CharacterFailed>();
    assert_eq!(failures.len(), 1);
    assert_mentions(&failures[0].error, "12 members of");
    assert_mentions(&failures[0].error, "the compute pass cannot run");
}

#[test]
fn a_crowd_comes_back_where_it_had_got_to_after_the_device_is_lost() {
    let (mut test, model) = Test::with_squire();
    test.insert_resource(DetailSettings::default());
    test.insert_resource(RenderErrorHandler(|_, _, _| {
        RenderErrorPolicy::Recover(default())
    }));
    test.record_events::<SphereAnswered>();
    let mut crowd = Crowd::new(model);
    for position in [
        Vec3::NEG_X,
        Vec3::new(-4.0, 0.0, -12.0),
        Vec3::new(-12.0, 0.0, -25.0),
    ] {
        crowd.add(
            Member::at(position)
                .playing("Run")
                .with_velocity(Vec3::X * 4.0),
        );
    }
    let crowd = test.spawn(crowd);
    test.look_from(Vec3::new(1.2, 1.8, 3.2), Vec3::Y);
    test.frames(15);
    test.set_paused(true);
    let expected = test.settled_picture();
    assert_eq!(test.stats().characters_as_points(), 2);

    test.crowd(crowd).find_in_sphere(Vec3::ZERO, 1.0, 5);
    replace_device(&mut test);
    test.frames(15);
    assert_same(&test.settled_picture(), &expected, "on the new device");
    let answers = test.take_events::<SphereAnswered>();
    assert_eq!((answers.len(), answers[0].total), (1, 1));
}
