//! Devices that lack a feature, run out of room, or are lost.

use std::process::Command;
use std::sync::Arc;

use bevy::app::PluginGroupBuilder;
use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy::render::batching::gpu_preprocessing::{GpuPreprocessingMode, GpuPreprocessingSupport};
use bevy::render::error_handler::{ErrorType, RenderErrorHandler, RenderErrorPolicy};
use bevy::render::renderer::{RenderDevice, RenderGraph, RenderQueue};
use bevy::render::settings::{WgpuLimits, WgpuSettings, WgpuSettingsPriority};
use bevy::render::{RenderApp, RenderStartup, init_gpu_resource};
use bevy_throng::prelude::*;
use bevy_throng::{CharacterError, GpuStatus, ThrongRenderSystems};
use throng_testing::{Limb, Scratch};

use crate::harness::*;
use crate::motion::check_motion_vectors;

/// The environment variable that tells a test that it has a process to itself.
const ALONE: &str = "THRONG_TEST_ALONE";

/// Runs one test of this binary in a new process, and asserts that it ran and passed.
fn run_in_own_process(test_path: &str) {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", test_path])
        .env(ALONE, "1")
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{printed}");
    assert!(printed.contains("1 passed"), "{printed}");
}

#[test]
fn webgl2_limits_fall_back_to_the_cpu() {
    // Bevy decides once for the whole process whether there are storage buffers.
    if std::env::var_os(ALONE).is_none() {
        run_in_own_process("devices::webgl2_limits_fall_back_to_the_cpu");
        return;
    }
    let settings = WgpuSettings {
        priority: WgpuSettingsPriority::WebGL2,
        limits: WgpuLimits::downlevel_webgl2_defaults(),
        ..default()
    };
    let mut test = Test::drawing_with(plugins(settings), |_| {});
    test.record_events::<CharacterFailed>();

    // A skin that is too large for a uniform buffer is reported, and others are still drawn.
    let folder = Scratch::default();
    let long_limb = test.load(folder.write("long.glb", Limb::bending(300, 1.0).to_glb()));
    test.spawn(Character(long_limb));
    compare_with_bevy(&mut test, &squire(), "Attack", 0.4);
    let failures = test.take_events::<CharacterFailed>();
    assert_eq!(failures.len(), 1);
    assert!(matches!(
        failures[0].error,
        CharacterError::SkinTooLarge {
            joints: 300,
            limit: 256,
            ..
        }
    ));

    // The default back end is the GPU, but the CPU does the work.
    let model = test.load(squire());
    let character = test.spawn((Character(model), Instanced, frozen_at("Run", 0.2)));
    let untinted = test.settled_picture();
    assert_eq!(
        count_warnings("`Instanced` characters are drawn with mesh entities"),
        1
    );
    test.entity(character)
        .insert(Tint::flash(Color::WHITE, 1.0));
    assert_differs(&test.picture(), &untinted, "a tint");
    test.animator(character).play("Walk");
    test.frames(2);
    assert_eq!(test.stats().characters(AnimationBackend::Gpu), 0);
    assert_eq!(test.stats().characters(AnimationBackend::Cpu), 1);
    assert!(!test.world().resource::<GpuStatus>().can_pose());
}

#[test]
fn a_refused_shader_gives_one_error_and_leaves_posing_to_the_cpu() {
    // No compute shader fits such a device, and nothing checks for it beforehand.
    let settings = WgpuSettings {
        constrained_limits: Some(WgpuLimits {
            max_compute_workgroup_size_z: 0,
            ..default()
        }),
        ..default()
    };
    let mut test = Test::drawing_with(plugins(settings), |app| {
        // Bevy's own compute shaders are refused too.
        app.insert_resource(RenderErrorHandler(|error, _, _| {
            let description = &error.description;
            assert!(!description.contains("throng/"), "{description}");
            RenderErrorPolicy::Ignore
        }));
    });
    let model = test.load(squire());
    test.spawn((Character(model), Animator::playing("Run")));
    test.run_until("the fall back", |world| {
        !world.resource::<GpuStatus>().can_pose()
    });
    test.frames(5);

    assert_eq!(test.stats().characters(AnimationBackend::Gpu), 0);
    assert_eq!(test.stats().characters(AnimationBackend::Cpu), 1);
    let message = "on the CPU from now on, because the GPU driver refused the shader";
    assert_eq!(count_errors(message), 1);
}

/// Plugins with Bevy's GPU mesh preprocessing off, as Bevy has it on GLES and on some phones.
pub fn plugins_without_gpu_preprocessing() -> PluginGroupBuilder {
    fn turn_off(world: &mut World) {
        world.insert_resource(GpuPreprocessingSupport {
            max_supported_mode: GpuPreprocessingMode::None,
        });
    }
    plugins(default()).add(|app: &mut App| {
        let render_app = app.sub_app_mut(RenderApp);
        turn_off(render_app.world_mut());
        // Bevy asks the device again when the renderer starts.
        render_app.add_systems(
            RenderStartup,
            turn_off.after(init_gpu_resource::<GpuPreprocessingSupport>),
        );
    })
}

#[test]
fn without_gpu_preprocessing_the_cpu_fills_bevys_own_palettes() {
    let mut test = Test::drawing_with(plugins_without_gpu_preprocessing(), |_| {});
    compare_with_bevy(&mut test, &squire(), "Run", 0.3);
    drop(test);
    check_motion_vectors(plugins_without_gpu_preprocessing(), ());
}

#[test]
fn characters_past_the_devices_limit_wait_for_room() {
    let settings = WgpuSettings {
        priority: WgpuSettingsPriority::WebGPU,
        limits: WgpuLimits {
            max_storage_buffer_binding_size: 128 << 20,
            ..default()
        },
        ..default()
    };
    let mut test = Test::drawing_with(plugins(settings), |_| {});
    test.record_events::<CharacterFailed>();
    let folder = Scratch::default();
    let model = test.load(squire());
    let long_limb = test.load(folder.write("long.glb", Limb::still(1024).to_glb()));
    test.spawn((Character(model), Animator::playing("Run").with_speed(0.0)));
    let expected = test.settled_picture();
    assert_shows_squire(&expected);

    // 128 MiB holds 2,048 palettes of 1,024 matrices. With the squire there, 2,047 fit.
    let crowd = test.spawn_many(2050, (Character(long_limb), OUT_OF_VIEW));
    let picture = test.settled_picture();
    assert_same(&picture, &expected, "those that fit keep drawing");
    let failures = test.take_events::<CharacterFailed>();
    assert_eq!(failures.len(), 3);
    assert!(matches!(
        failures[0].error,
        CharacterError::PalettesFull { .. }
    ));

    // A character that fits has meshes as its children. When three leave, the rest get theirs.
    let mut fitting = crowd;
    fitting.retain(|&character| test.has::<Children>(character));
    test.despawn_all(&fitting[..3]);
    test.frames(1);
    assert_eq!(test.count::<(With<Character>, Without<Children>)>(), 0);
}

#[test]
fn characters_past_bevys_limit_on_skinned_meshes_are_hidden() {
    /// The most skinned meshes that the plugin gives to Bevy. Each character here has one.
    const LIMIT: usize = 131_000;

    let mut test = Test::drawing();
    test.record_events::<CharacterFailed>();
    let folder = Scratch::default();
    let model = test.load(folder.write("tiny.glb", Limb::still(1).to_glb()));
    // These cover next to no pixels, which keeps a software driver quick.
    let tiny = (
        Character(model),
        Transform::from_scale(Vec3::splat(1e-3)),
        NotShadowCaster,
    );

    let batch = vec![tiny.clone(); LIMIT + 100];
    let crowd: Vec<Entity> = test.world_mut().spawn_batch(batch).collect();
    test.frames(2);
    let failures = test.take_events::<CharacterFailed>();
    assert_eq!(failures.len(), 100);
    assert!(matches!(
        failures[0].error,
        CharacterError::TooManyMeshes { .. }
    ));

    // Bevy adds a frame's new skins before it frees the old ones, so leaving and joining in the
    // same frame could overflow it although the total falls.
    test.despawn_all(&crowd[..5000]);
    test.world_mut().spawn_batch(vec![tiny; 4000]);
    test.frames(2);
    let everyone = crowd.len() - 5000 + 4000;
    assert_eq!(test.count::<With<CharacterPart>>(), everyone);
}

/// Destroys the device, and runs frames until Bevy has made another.
pub fn replace_device(test: &mut Test) {
    let old_device = test.world().resource::<RenderDevice>().clone();
    let old_queue = test.world().resource::<RenderQueue>().0.clone();
    old_device.wgpu_device().destroy();
    // Polling delivers the news of the loss. Its own result does not matter.
    _ = old_device.poll(wgpu::PollType::wait_indefinitely());
    test.run_until("a new device", |world| {
        !Arc::ptr_eq(&world.resource::<RenderQueue>().0, &old_queue)
    });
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
    assert_shows_squire(&expected);

    replace_device(&mut test);
    test.frames(12);
    assert_same(&test.settled_picture(), &expected, "on the new device");
}

/// Has the render world destroy its device in the next frame.
#[derive(Resource)]
struct LoseDevice;

fn lose_device(mut commands: Commands, device: Res<RenderDevice>) {
    device.wgpu_device().destroy();
    // Polling makes wgpu free every buffer, those that are mapped included.
    _ = device.poll(wgpu::PollType::wait_indefinitely());
    commands.remove_resource::<LoseDevice>();
}

/// Bevy itself panics if the device is lost any earlier in a frame than this.
#[test]
fn a_device_that_is_lost_before_the_readback_causes_no_panic() {
    let mut test = Test::drawing_with(plugins(default()), |app| {
        let lose_device = lose_device
            .run_if(resource_exists::<LoseDevice>)
            .after(ThrongRenderSystems::Evaluate)
            .before(ThrongRenderSystems::Readback);
        app.sub_app_mut(RenderApp)
            .add_systems(RenderGraph, lose_device);
    });
    test.insert_resource(RenderErrorHandler(|_, _, _| {
        RenderErrorPolicy::Recover(default())
    }));
    let model = test.load(squire());
    test.spawn((
        Character(model),
        Animator::playing("Run"),
        TrackedBones::new(["head"]),
    ));
    test.frames(5);

    test.sub_app_mut(RenderApp).insert_resource(LoseDevice);
    test.update();
    test.update();
    test.frames(15);
    assert_shows_squire(&test.settled_picture());
}
