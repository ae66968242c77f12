//! Instanced characters that come and go, on devices that are small, lost or unable.

use bevy::ecs::entity_disabling::Disabled;
use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy::render::error_handler::{RenderErrorHandler, RenderErrorPolicy};
use bevy::render::settings::{WgpuLimits, WgpuSettings, WgpuSettingsPriority};
use bevy_throng::InstancedProxy;
use bevy_throng::prelude::*;
use throng_testing::{Limb, Scratch};

use super::square_of_places;
use crate::devices::replace_device;
use crate::harness::*;

#[test]
fn a_character_that_is_gone_leaves_nothing_behind() {
    let mut test = Test::drawing();
    test.insert_resource(DetailSettings::default());
    let model = test.load(squire());
    let stays = test.spawn((
        Character(model.clone()),
        Instanced,
        frozen_at("Wave", 0.3),
        Transform::from_xyz(-1.0, 0.0, 0.0),
    ));
    let alone = test.settled_picture();
    let leaver = (Character(model.clone()), Instanced, frozen_at("Run", 0.2));

    let ways_to_go: [fn(&mut EntityWorldMut); 3] = [
        |entity| _ = entity.insert(Disabled),
        |entity| _ = entity.remove::<Character>(),
        |entity| _ = entity.clear(),
    ];
    for go in ways_to_go {
        let character = test.spawn(leaver.clone());
        let last = test.spawn((leaver.clone(), OUT_OF_VIEW));
        assert_differs(&test.picture(), &alone, "spawned");
        go(&mut test.entity(character));
        assert_same(&test.picture(), &alone, "gone");
        test.despawn_all(&[character, last]);
    }

    // A disabled character comes back, and so do proxies that a game has cleared away.
    test.entity(stays).insert(Disabled);
    test.frames(3);
    test.entity(stays).remove::<Disabled>();
    assert_same(&test.picture(), &alone, "enabled");
    let proxies = test.matching::<With<InstancedProxy>>();
    test.despawn_all(&proxies);
    assert_same(&test.picture(), &alone, "with new proxies");

    // A clone takes a row of its own.
    let clone = test.entity(stays).clone_and_spawn();
    test.entity(stays).despawn();
    assert_same(&test.picture(), &alone, "the clone");

    test.entity(clone).despawn();
    test.frames(4);
    assert_eq!(test.count::<With<InstancedProxy>>(), 0);
    assert!(
        test.stats()
            .gpu_memory()
            .all(|(label, _)| !label.contains("instanced"))
    );
}

#[test]
fn a_reloaded_file_shows_its_new_skeleton() {
    let mut test = Test::drawing();
    let folder = Scratch::default();
    let path = folder.write("limb.glb", Limb::bending(4, 1.0).to_glb());
    let model = test.load(&path);
    let place = test.fit_in_view(&model);
    test.record_events::<CharacterReady>();
    test.spawn((Character(model), Instanced, frozen_at("Bend", 0.8), place));
    let before = test.settled_picture();

    test.take_events::<CharacterReady>();
    folder.write("limb.glb", Limb::bending(9, -2.0).to_glb());
    test.asset_server()
        .reload(bevy::asset::AssetPath::from_path_buf(path));
    while test.take_events::<CharacterReady>().is_empty() {
        test.frames(1);
    }
    test.frames(2);
    assert_differs(
        &test.assert_instancing_changes_nothing("reloaded"),
        &before,
        "reloaded",
    );
}

#[test]
fn meshes_and_points_come_back_after_the_device_is_lost() {
    let mut test = Test::drawing();
    test.insert_resource(DetailSettings::default());
    test.insert_resource(RenderErrorHandler(|_, _, _| {
        RenderErrorPolicy::Recover(default())
    }));
    let model = test.load(squire());
    for distance in [0.0, 12.0] {
        let place = Transform::from_xyz(-0.3 * distance, 0.0, -distance);
        test.spawn((
            Character(model.clone()),
            Instanced,
            frozen_at("Attack", 0.4),
            Tint::part("Body", Color::srgb(0.3, 0.3, 1.0)),
            place,
        ));
    }
    test.look_from(Vec3::new(1.2, 1.8, 3.2), Vec3::Y);
    let expected = test.settled_picture();
    assert_eq!(test.stats().characters_as_points(), 1);

    replace_device(&mut test);
    test.frames(15);
    assert_same(&test.settled_picture(), &expected, "on the new device");
}

#[test]
fn a_device_that_cannot_instance_draws_mesh_entities_and_says_so_once() {
    let settings = WgpuSettings {
        disabled_features: Some(wgpu::Features::INDIRECT_FIRST_INSTANCE),
        ..default()
    };
    let mut test = Test::drawing_with(plugins(settings), |_| {});
    let model = test.load(squire());
    test.spawn_many(2, (Character(model), Instanced));
    assert_shows_squire(&test.settled_picture());
    assert_eq!(test.count::<With<CharacterPart>>(), 2);
    assert_eq!(count_warnings("cannot start an indirect draw"), 1);
}

/// Draws 900 characters of 200 joints, who are all near enough to be meshes, with buffers of 8 MiB.
fn past_the_room_of_small_buffers(animator: Animator) -> Test {
    let settings = WgpuSettings {
        priority: WgpuSettingsPriority::WebGPU,
        features: wgpu::Features::INDIRECT_FIRST_INSTANCE,
        limits: WgpuLimits {
            max_storage_buffer_binding_size: 8 << 20,
            ..default()
        },
        ..default()
    };
    let mut test = Test::drawing_with(plugins(settings), |_| {});
    test.world_mut()
        .resource_mut::<DetailSettings>()
        .point_pixels = 1e-3;
    let folder = Scratch::default();
    let model = test.load(folder.write("limb.glb", Limb::bending(200, 1.0).to_glb()));
    let size = test.fit_in_view(&model) * Transform::from_scale(Vec3::splat(0.1));
    for place in square_of_places(30, 0.03) {
        test.spawn((
            Character(model.clone()),
            Instanced,
            NotShadowCaster,
            animator.clone(),
            place * size,
        ));
    }
    test.frames(5);
    test
}

#[test]
fn past_the_room_for_poses_characters_that_blend_are_still_drawn() {
    let mut animator = Animator::playing("Bend");
    animator.layer(1).set_weight(0.5).play("Bend").speed(0.5);
    let test = past_the_room_of_small_buffers(animator);

    // 8 MiB holds 873 poses of 200 joints.
    assert_eq!(count_warnings("The rest show only their main clip"), 1);
    assert_eq!(test.stats().characters_by_level().sum::<usize>(), 655);
    assert_eq!(test.stats().characters_as_points(), 900 - 655);
}

#[test]
fn past_the_room_for_palettes_characters_are_points_within_default_limits() {
    let test = past_the_room_of_small_buffers(Animator::playing("Bend"));

    // 8 MiB holds 655 palettes of 200 matrices.
    assert_eq!(test.stats().characters_by_level().sum::<usize>(), 655);
    assert_eq!(test.stats().characters_as_points(), 900 - 655);
}

#[test]
fn bevys_limit_on_skinned_meshes_does_not_apply() {
    const COUNT: usize = 140_000;
    let mut test = Test::drawing();
    test.record_events::<CharacterFailed>();
    let model = test.load(squire());
    let character = (Character(model), Instanced, frozen_at("Run", 0.2));
    test.spawn(character.clone());
    let alone = test.settled_picture();
    let first = test.single::<With<Character>>();
    test.entity(first).insert(OUT_OF_VIEW);

    test.world_mut()
        .spawn_batch(vec![(character.clone(), OUT_OF_VIEW); COUNT]);
    test.frames(1);
    test.spawn(character);
    assert_same(&test.picture(), &alone, "the last of them");
    assert!(test.take_events::<CharacterFailed>().is_empty());
}
