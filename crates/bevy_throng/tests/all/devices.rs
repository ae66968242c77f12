//! Devices that lack something, run out, or are lost.

use bevy::prelude::*;
use bevy::render::batching::gpu_preprocessing::{GpuPreprocessingMode, GpuPreprocessingSupport};
use bevy::render::error_handler::{ErrorType, RenderErrorHandler, RenderErrorPolicy};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::settings::{WgpuLimits, WgpuSettings, WgpuSettingsPriority};
use bevy::render::{RenderApp, RenderStartup, init_gpu_resource};
use bevy_throng::CharacterError;
use bevy_throng::prelude::*;
use throng_testing::{Limb, Scratch, asset};

use crate::harness::*;

#[test]
fn webgl2_limits_fall_back_to_the_cpu() {
    // Bevy decides once for the whole process whether there are storage buffers.
    const ALONE: &str = "THRONG_TEST_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        let output = alone
            .args(["--exact", "devices::webgl2_limits_fall_back_to_the_cpu"])
            .env(ALONE, "1")
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        return assert!(
            output.status.success() && printed.contains("1 passed"),
            "{printed}"
        );
    }
    let settings = WgpuSettings {
        priority: WgpuSettingsPriority::WebGL2,
        limits: WgpuLimits::downlevel_webgl2_defaults(),
        ..default()
    };
    let mut test = Test::drawing_with(plugins(settings), |_| {});
    test.record_events::<CharacterFailed>();
    let long = test.load(Scratch::default().write("long.glb", Limb::bending(300, 1.0).to_glb()));
    test.spawn(Character(long));
    compare_with_bevy(&mut test, &squire(), "Attack", 0.4);
    assert!(matches!(
        test.take_events::<CharacterFailed>()[..],
        [CharacterFailed {
            error: CharacterError::SkinTooLarge {
                joints: 300,
                limit: 256,
                ..
            },
            ..
        }]
    ));

    let model = test.load(squire());
    test.spawn((Character(model), Animator::playing("Run")));
    test.frames(2);
    assert_eq!(
        BACKENDS.map(|backend| test.stats().characters(backend)),
        [0, 1]
    );
}

#[test]
fn without_gpu_preprocessing_the_cpu_fills_bevys_own_palettes() {
    // Bevy does this by itself on GLES and on some phones.
    fn turn_off(world: &mut World) {
        world.insert_resource(GpuPreprocessingSupport {
            max_supported_mode: GpuPreprocessingMode::None,
        });
    }
    let plugins = || {
        plugins(default()).add(|app: &mut App| {
            let render_app = app.sub_app_mut(RenderApp);
            turn_off(render_app.world_mut());
            render_app.add_systems(
                RenderStartup,
                turn_off.after(init_gpu_resource::<GpuPreprocessingSupport>),
            );
        })
    };
    compare_with_bevy(
        &mut Test::drawing_with(plugins(), |_| {}),
        &asset("squire.glb"),
        "Run",
        0.3,
    );
    crate::motion::check_motion_vectors(plugins());
}

#[test]
fn characters_past_the_devices_limit_wait_for_room() {
    let limits = WgpuLimits {
        max_storage_buffer_binding_size: 128 << 20,
        ..WgpuLimits::default()
    };
    let mut test = Test::drawing_with(
        plugins(WgpuSettings {
            priority: WgpuSettingsPriority::WebGPU,
            limits,
            ..default()
        }),
        |_| {},
    );
    test.record_events::<CharacterFailed>();
    let (model, long) = (
        test.load(squire()),
        test.load(Scratch::default().write("long.glb", Limb::still(1024).to_glb())),
    );
    test.spawn((Character(model), Animator::playing("Run").with_speed(0.0)));
    let expected = test.settled_picture();
    let crowd: Vec<_> = (0..2050)
        .map(|_| {
            test.spawn((
                Character(long.clone()),
                Transform::from_xyz(0.0, 0.0, 500.0),
            ))
        })
        .collect();
    assert_same(
        &test.settled_picture(),
        &expected,
        "those that fit keep drawing",
    );
    let failed = test.take_events::<CharacterFailed>();
    assert!(failed.len() == 3 && matches!(failed[0].error, CharacterError::PalettesFull { .. }));

    let leaving: Vec<_> = crowd
        .iter()
        .filter(|&&entity| test.world().get::<Children>(entity).is_some())
        .take(3)
        .collect();
    leaving
        .into_iter()
        .for_each(|&entity| test.entity(entity).despawn());
    test.frames(1);
    assert_eq!(test.count::<(With<Character>, Without<Children>)>(), 0);
}

#[test]
fn characters_past_bevys_limit_on_skinned_meshes_are_hidden() {
    let mut test = Test::drawing();
    test.record_events::<CharacterFailed>();
    let model = test.load(Scratch::default().write("tiny.glb", Limb::still(1).to_glb()));
    let crowd = |count| {
        (0..count)
            .map(|_| {
                (
                    Character(model.clone()),
                    Transform::from_scale(Vec3::splat(1e-3)),
                    bevy::light::NotShadowCaster,
                )
            })
            .collect::<Vec<_>>()
    };
    let first: Vec<_> = test.world_mut().spawn_batch(crowd(131_100)).collect();
    test.frames(2);
    assert!(
        matches!(&test.take_events::<CharacterFailed>()[..], failed if failed.len() == 100 && matches!(failed[0].error, CharacterError::TooManyMeshes { .. }))
    );
    // Bevy adds a frame's new skins before it frees the old ones.
    first[..5000]
        .iter()
        .for_each(|&entity| test.entity(entity).despawn());
    test.world_mut().spawn_batch(crowd(4000));
    test.frames(2);
    assert_eq!(test.count::<With<CharacterPart>>(), 130_100);
}

#[test]
fn characters_come_back_after_the_device_is_lost() {
    let mut test = Test::drawing();
    test.insert_resource(RenderErrorHandler(|error, _, _| {
        assert_eq!(error.ty, ErrorType::DeviceLost, "{}", error.description);
        RenderErrorPolicy::Recover(default())
    }));
    let model = test.load(squire());
    for (x, backend) in [-0.6, 0.6].into_iter().zip(BACKENDS) {
        test.spawn((
            Character(model.clone()),
            frozen_at("Attack", 0.4),
            Transform::from_xyz(x, 0.0, 0.0),
            backend,
        ));
    }
    let expected = test.settled_picture();
    let lost = test
        .world()
        .resource::<RenderDevice>()
        .wgpu_device()
        .clone();
    let queue = test.world().resource::<RenderQueue>().0.clone();
    lost.destroy();
    _ = lost.poll(wgpu::PollType::wait_indefinitely());
    test.run_until("a new device", |world| {
        !std::sync::Arc::ptr_eq(&world.resource::<RenderQueue>().0, &queue)
    });
    test.frames(12);
    assert_same(&test.settled_picture(), &expected, "on the new device");
}
