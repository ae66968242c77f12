//! Levels of detail (LOD): a character that is small on screen gets a simpler mesh, and is posed
//! on only some frames. On the others it is "carried": it keeps its pose, and follows its
//! transform.

use bevy::camera::visibility::{NoFrustumCulling, RenderLayers};
use bevy::prelude::*;
use bevy_throng::FullDetail;
use bevy_throng::prelude::*;
use image::RgbImage;
use throng_testing::corpus;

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

#[test]
fn the_level_follows_the_body_and_not_the_entity() {
    let mut test = Test::drawing();
    let model = test.load(squire());
    let root_bone = test.model(&model).bone_id("hips").unwrap();
    let far_away = Transform::from_xyz(0.0, 0.0, -60.0);
    let character = test.spawn((Character(model), frozen_at("Run", 0.2), far_away));
    test.frames(1);
    let full_mesh = vertex_count(&test, character);
    let mut settings = DetailSettings::default();
    settings.pixel_error = 0.25;
    test.insert_resource(settings);

    let moved_to_camera = Steer::offset(Vec3::Z * 60.0, Quat::IDENTITY, Vec3::ONE);
    let made_huge = Steer::offset(Vec3::ZERO, Quat::IDENTITY, Vec3::splat(15.0));
    for steer in [moved_to_camera, made_huge] {
        test.entity(character).insert(frozen_at("Run", 0.2));
        test.frames(1);
        assert!(vertex_count(&test, character) < full_mesh / 2);
        test.animator(character).steer(root_bone, steer);
        test.frames(1);
        assert_eq!(vertex_count(&test, character), full_mesh);
    }
}

/// The light of all pixels together, in linear units.
fn total_light(picture: &RgbImage) -> f32 {
    let luminance = |&image::Rgb([red, green, blue])| Color::srgb_u8(red, green, blue).luminance();
    picture.pixels().map(luminance).sum()
}

#[test]
fn a_far_crowd_is_as_bright_with_levels_as_without() {
    const CROWD_SIDE: usize = 12;
    // MSAA would be no measure: it shades a tiny triangle with normals from far outside it.
    const SUPERSAMPLING: u32 = 3;

    let mut files = vec![(squire(), "Run")];
    if let Some(corpus) = corpus() {
        files.push((
            corpus.join("mesh2motion/human-addon-animations.glb"),
            "Crawl",
        ));
        files.push((corpus.join("kaykit-adventurers/Knight.glb"), "Running_A"));
    }
    // There is nothing but the crowd, a sun and a black sky.
    let mut test = Test::drawing();
    let ground = test.single::<With<Mesh3d>>();
    test.entity(ground).despawn();
    test.insert_resource(ClearColor(Color::BLACK));
    test.enlarge_picture(SUPERSAMPLING);
    let mut with_levels = DetailSettings::default();
    with_levels.pixel_error *= SUPERSAMPLING as f32;

    for (file, clip) in files {
        let model = test.load(&file);
        let size = test.fit_in_view(&model);
        let mut crowd = Vec::new();
        for index in 0..CROWD_SIDE * CROWD_SIDE {
            let cell = Vec3::new(
                (index % CROWD_SIDE) as f32,
                0.0,
                (index / CROWD_SIDE) as f32,
            );
            let place = Transform::from_translation(cell * 1.7 - Vec3::new(9.0, 0.0, 9.0))
                .with_rotation(Quat::from_rotation_y(index as f32));
            let animator = frozen_at(clip, (index as f32 * 0.037) % 0.6);
            crowd.push(test.spawn((Character(model.clone()), animator, place * size)));
        }
        // The sun is behind the first camera, and in front of the second.
        for position in [Vec3::new(0.0, 22.0, 18.0), Vec3::new(10.0, 14.0, -22.0)] {
            test.look_from(position, Vec3::ZERO);
            test.insert_resource(DetailSettings::OFF);
            let full = total_light(&test.settled_picture());
            let full_mesh = vertex_count(&test, crowd[0]);
            test.insert_resource(with_levels.clone());
            let ratio = total_light(&test.settled_picture()) / full;

            println!("{file:?}: {ratio}");
            assert!(vertex_count(&test, crowd[0]) < full_mesh / 2);
            assert!((0.95..1.05).contains(&ratio), "{file:?}: {ratio}");
        }
        test.despawn_all(&crowd);
    }
}
