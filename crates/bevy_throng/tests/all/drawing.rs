//! Our pictures against Bevy's own.

use bevy::camera::visibility::RenderLayers;
use bevy::core_pipeline::prepass::{DeferredPrepass, DepthPrepass};
use bevy::pbr::DefaultOpaqueRendererMethod;
use bevy::prelude::*;
use bevy::render::occlusion_culling::OcclusionCulling;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy_throng::FullDetail;
use bevy_throng::prelude::*;
use throng_testing::{Limb, Scratch, asset, corpus, corpus_models};

use crate::harness::*;

#[test]
fn characters_look_as_they_do_on_bevys_player() {
    let mut test = Test::drawing();
    compare_with_bevy(&mut test, &squire(), "Attack", 0.4);
    compare_with_bevy(&mut test, &asset("slime.glb"), "Hop", 0.3);
    compare_with_bevy(
        &mut test,
        &Scratch::default().write("long.glb", Limb::bending(300, 3.0).to_glb()),
        "Bend",
        0.3,
    );
    let Some(corpus) = corpus() else { return };
    for (file, clip) in [
        ("khronos-fox/Fox.glb", "Run"),
        ("kaykit-adventurers/Knight.glb", "Running_A"),
        ("quaternius-robot-expressive/RobotExpressive.glb", "Dance"),
    ] {
        compare_with_bevy(&mut test, &corpus.join(file), clip, 0.3);
    }
}

#[test]
fn every_corpus_file_draws_as_bevy_draws_it() {
    // Bevy refuses the first, draws nothing of the second, whose texture is missing, and neither
    // renormalises the third's weights nor normalises the fourth's 8-bit rotations.
    let bevy_is_wrong = [
        "Animation_NodeMisc_08",
        "interpolation_test",
        "Animation_Skin_12",
        "Animation_SamplerType_01",
    ];
    let (mut test, mut wrong) = (Test::drawing(), Vec::new());
    let empty = test.settled_picture();
    for file in corpus_models() {
        let model = test.load(&file);
        let (place, clip) = (
            test.fit_in_view(&model)
                .with_rotation(Quat::from_rotation_x(0.2)),
            test.model(&model).clips().len().checked_sub(1),
        );
        let character = test.spawn((
            Character(model.clone()),
            clip.map_or_else(default, |clip| frozen_at(clip, 0.3)),
            place,
        ));
        let ours = test.settled_picture();
        let has_mesh = test.count::<With<CharacterPart>>() > 0;
        test.entity(character).despawn();
        if bevy_is_wrong
            .iter()
            .any(|name| file.file_stem().unwrap() == *name)
        {
            assert_differs(&ours, &empty, &format!("{file:?}"));
        } else if has_mesh {
            let stock = test.spawn_bevy_scene(&file, clip, 0.3, place);
            let theirs = test.picture();
            if !look_the_same(&ours, &theirs) {
                wrong.push(save_pictures(
                    &ours,
                    &theirs,
                    &file.file_stem().unwrap().to_string_lossy(),
                ));
            }
            test.entity(stock).despawn();
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn deferred_rendering_and_occlusion_culling_work() {
    let mut test = Test::drawing_with(plugins(default()), |app| {
        _ = app.insert_resource(DefaultOpaqueRendererMethod::deferred())
    });
    let camera = test.camera;
    test.entity(camera)
        .insert((DepthPrepass, DeferredPrepass, OcclusionCulling));
    compare_with_bevy(&mut test, &squire(), "Run", 0.2);
}

#[test]
fn toggling_and_growing_buffers_never_change_the_picture() {
    let mut test = Test::drawing();
    let model = test.load(squire());
    let stock = test.spawn_bevy_scene(squire(), Some(3), 0.3, Transform::from_xyz(-0.8, 0.0, 0.0));
    let alone = test.settled_picture();
    let first = test.spawn((
        Character(model.clone()),
        frozen_at("Run", 0.2),
        Transform::from_xyz(0.8, 0.0, 0.0),
    ));
    let expected = test.picture();
    assert_differs(&alone, &expected, "ours beside a stock mesh");

    let hidden_stock = Transform::from_xyz(0.0, -2.5, -3.0);
    let mut extras = Vec::new();
    for (round, backend) in BACKENDS.into_iter().cycle().take(6).enumerate() {
        test.use_backend(backend);
        extras.extend((0..8 << round).map(|_| {
            test.spawn((
                Character(model.clone()),
                Transform::from_xyz(0.0, 0.0, 500.0),
            ))
        }));
        if round % 2 == 1 {
            test.animator(first).set_changed();
        }
        assert_same(&test.picture(), &expected, &format!("round {round}"));
        extras.extend((0..round).map(|_| test.spawn_bevy_scene(squire(), None, 0.0, hidden_stock)));
        assert_same(
            &test.picture(),
            &expected,
            &format!("round {round}, with more stock meshes"),
        );
    }
    extras
        .into_iter()
        .for_each(|extra| test.entity(extra).despawn());
    assert_same(&test.picture(), &expected, "after shrinking");
    assert!(
        test.stats()
            .gpu_memory()
            .any(|(label, bytes)| label == "throng/palettes" && bytes < 200_000)
    );
    test.entity(first).despawn();
    assert_same(&test.picture(), &alone, "the stock mesh alone again");
    test.entity(stock).despawn();
}

#[test]
fn a_character_is_posed_only_when_it_is_seen_and_changed() {
    let mut test = Test::drawing();
    let model = test.load(squire());
    let character = test.spawn((Character(model), frozen_at("Wave", 0.3)));
    let expected = test.settled_picture();
    let posed = |test: &Test| test.stats().characters(AnimationBackend::Gpu);
    assert_eq!((posed(&test), test.stats().bytes_uploaded()), (0, 0));

    test.entity(character)
        .insert(Transform::from_xyz(0.0, 0.0, 500.0));
    test.animator(character).play("Run");
    test.frames(3);
    assert_eq!(posed(&test), 0);
    test.entity(character)
        .insert((Transform::IDENTITY, frozen_at("Wave", 0.3)));
    assert_same(&test.picture(), &expected, "back in view");

    // Out of the camera's sight, with its shadow in it.
    test.entity(character)
        .insert(Transform::from_xyz(-3.0, 5.0, 4.0));
    let shadow = test.picture();
    test.animator(character).play("Run");
    assert_differs(&test.picture(), &shadow, "the shadow moves");
    assert_eq!(posed(&test), 1);
}

#[test]
fn each_camera_sees_its_own_layers_with_pipelined_rendering() {
    let mut test = Test::drawing_with(
        plugins(default()).enable::<PipelinedRenderingPlugin>(),
        |_| {},
    );
    compare_with_bevy(&mut test, &squire(), "Run", 0.2);
    let (empty, model) = (test.settled_picture(), test.load(squire()));
    test.spawn((
        Character(model),
        Animator::playing("Run"),
        RenderLayers::layer(1),
    ));
    assert_same(&test.settled_picture(), &empty, "another layer");
    let camera = test.camera;
    let second = test.entity(camera).clone_and_spawn_with_opt_in(|builder| {
        _ = builder.allow::<(Camera3d, Transform, bevy::camera::RenderTarget, Msaa)>()
    });
    test.entity(second).insert((
        Camera {
            order: 1,
            ..default()
        },
        RenderLayers::layer(1),
    ));
    let with_second = test.settled_picture();
    assert_differs(
        &with_second,
        &test.settled_picture(),
        "it runs in the second camera",
    );
}

#[test]
fn distant_characters_get_less_detail_and_still_follow_their_transforms() {
    let mut test = Test::drawing();
    let model = test.load(squire());
    let places = [
        Vec3::ZERO,
        Vec3::new(-6.0, 0.0, -16.0),
        Vec3::new(-3.0, 0.0, -16.0),
    ];
    let characters = places.map(|place| {
        test.spawn((
            Character(model.clone()),
            frozen_at("Run", 0.2),
            Transform::from_translation(place),
        ))
    });
    test.entity(characters[2]).insert(FullDetail);
    let vertices = |test: &mut Test| {
        let world = test.world();
        characters.map(|character| {
            world
                .resource::<Assets<Mesh>>()
                .get(
                    world
                        .get::<Mesh3d>(world.get::<Children>(character).unwrap()[0])
                        .unwrap(),
                )
                .unwrap()
                .count_vertices()
        })
    };
    test.frames(1);
    let [full, ..] = vertices(&mut test);
    let mut settings = DetailSettings::default();
    settings.pixel_error = 0.25;
    // It would show them all large, if they were on its layer.
    let target = test.world().resource::<throng_stage::Offscreen>().target();
    let portrait = Projection::from(OrthographicProjection {
        scale: 1e-3,
        ..OrthographicProjection::default_3d()
    });
    let portrait = test.spawn((
        Camera3d::default(),
        Camera {
            order: 1,
            ..default()
        },
        target,
        portrait,
        bevy::camera::visibility::RenderLayers::layer(1),
    ));
    test.insert_resource(settings.clone()).update();
    assert!(
        matches!(vertices(&mut test), [near, far, kept] if near == full && far < full / 2 && kept == full)
    );
    test.entity(portrait).despawn();

    (settings.pixel_error, settings.full_rate_pixels) = (0.0, 1000.0);
    test.animator(characters[0])
        .layer(1)
        .set_weight(0.5)
        .play("Wave")
        .speed(0.0);
    test.frames(4);
    for backend in BACKENDS {
        test.use_backend(backend);
        test.insert_resource(settings.clone());
        let mut carried = 0;
        for step in 0..8 {
            test.entity(characters[0]).insert(
                Transform::from_xyz(step as f32 * 0.1, 0.0, 0.0)
                    .with_rotation(Quat::from_rotation_y(step as f32)),
            );
            let requested = test
                .world()
                .resource::<throng_stage::Offscreen>()
                .clone()
                .request(test.world_mut());
            test.frames(1);
            carried += test.stats().characters_carried();
            let posed_in_full = test.settled_picture();
            assert_same(
                requested.lock().unwrap().as_ref().unwrap(),
                &posed_in_full,
                &format!("step {step} on {backend:?}"),
            );
        }
        assert!(carried > 0, "{backend:?}");
    }
}
