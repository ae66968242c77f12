//! Levels of detail (LOD): a character that is small on screen gets a simpler mesh, and is posed
//! on only some frames. On the others it is "carried": it keeps its pose, and follows its
//! transform.

use bevy::camera::visibility::{NoFrustumCulling, RenderLayers};
use bevy::prelude::*;
use bevy_throng::FullDetail;
use bevy_throng::prelude::*;

use crate::harness::*;

/// The vertices in the mesh that a character's first part is drawn with.
fn vertex_count(test: &Test, character: Entity) -> usize {
    let part = test.get::<Children>(character)[0];
    let Mesh3d(mesh) = test.get(part);
    test.asset(mesh).count_vertices()
}

/// Spawns a camera that would show every character very large, if any were on its render layer.
fn spawn_close_up_camera_on_another_layer(test: &mut Test) -> Entity {
    let target = test.offscreen().target();
    test.spawn((
        Camera3d::default(),
        Camera {
            order: 1,
            ..default()
        },
        target,
        Projection::from(OrthographicProjection {
            scale: 1e-3,
            ..OrthographicProjection::default_3d()
        }),
        RenderLayers::layer(1),
    ))
}

/// Moves a character in steps, and asserts that the first frame of each looks like a later one,
/// by when it has been posed in full. Returns how many characters those first frames carried.
fn move_and_compare(test: &mut Test, character: Entity, backend: AnimationBackend) -> usize {
    let mut carried = 0;
    for step in 0..8 {
        let transform = Transform::from_xyz(step as f32 * 0.1, 0.0, 0.0)
            .with_rotation(Quat::from_rotation_y(step as f32));
        test.entity(character).insert(transform);

        // `Test::picture` would run on past the frame whose statistics are wanted.
        let requested = test.offscreen().request(test.world_mut());
        test.frames(1);
        carried += test.stats().characters_carried();

        let posed_in_full = test.settled_picture();
        let first_frame = requested.lock().unwrap().take().unwrap();
        let context = format!("step {step} on {backend:?}");
        assert_same(&first_frame, &posed_in_full, &context);
    }
    carried
}

#[test]
fn distant_characters_get_less_detail_and_still_follow_their_transforms() {
    let mut test = Test::drawing();
    let model = test.load(squire());
    let runner = (Character(model), frozen_at("Run", 0.2));
    let near = test.spawn((runner.clone(), Transform::IDENTITY));
    let far = test.spawn((runner.clone(), Transform::from_xyz(-6.0, 0.0, -16.0)));
    let far_in_full = test.spawn((runner, Transform::from_xyz(-3.0, 0.0, -16.0)));
    test.entity(far_in_full).insert(FullDetail);
    test.frames(1);
    let full_mesh = vertex_count(&test, near);

    // With detail levels on, only the far character without `FullDetail` gets a simpler mesh.
    let mut settings = DetailSettings::default();
    settings.pixel_error = 0.25;
    let close_up_camera = spawn_close_up_camera_on_another_layer(&mut test);
    test.insert_resource(settings.clone());
    test.update();
    assert_eq!(vertex_count(&test, near), full_mesh);
    assert!(vertex_count(&test, far) < full_mesh / 2);
    assert_eq!(vertex_count(&test, far_in_full), full_mesh);
    test.entity(close_up_camera).despawn();

    // These settings keep meshes whole, and make even the near character small enough to carry.
    // Carrying is used only where it saves time, so a second layer makes its pose costly.
    settings.pixel_error = 0.0;
    settings.full_rate_pixels = 1000.0;
    test.animator(near)
        .layer(1)
        .set_weight(0.5)
        .play("Wave")
        .speed(0.0);
    test.frames(4);
    for backend in BACKENDS {
        test.use_backend(backend);
        test.insert_resource(settings.clone());
        let carried = move_and_compare(&mut test, near, backend);
        assert!(carried > 0, "{backend:?}");
    }
}

#[test]
fn one_frame_with_a_degenerate_transform_leaves_no_trace() {
    let mut test = Test::drawing();
    let model = test.load(squire());
    let place = Transform::from_xyz(0.3, 0.1, 0.2);
    let mut animator = frozen_at("Run", 0.2);
    // A second layer makes the pose costly enough to be carried on the GPU too.
    animator.layer(1).set_weight(0.5).play("Wave").speed(0.0);
    // Without culling, it counts as drawn wherever it is.
    let character = test.spawn((Character(model), animator, place, NoFrustumCulling));
    let expected = test.settled_picture();
    assert_shows_squire(&expected);

    let mut settings = DetailSettings::OFF;
    settings.full_rate_pixels = f32::MAX;
    test.insert_resource(settings);
    let degenerate_transforms = [
        place.with_scale(Vec3::splat(1e-9)),
        place.with_scale(Vec3::new(1.0, 1e-9, 1.0)),
        place.with_scale(Vec3::NAN),
        place.with_translation(Vec3::NAN),
        place.with_translation(Vec3::splat(1e9)),
    ];
    for backend in BACKENDS {
        test.use_backend(backend);
        for degenerate in degenerate_transforms {
            // The character is posed on one frame in four. Both frames here must fall between.
            while !(test.next_frame_number() + character.index_u32() + 3).is_multiple_of(4) {
                test.entity(character).insert(place);
                test.animator(character).set_changed();
                test.frames(1);
            }
            test.entity(character).insert(degenerate);
            test.frames(1);
            test.entity(character).insert(place);
            assert_same(
                &test.picture(),
                &expected,
                &format!("{degenerate:?} on {backend:?}"),
            );
        }
    }
}
