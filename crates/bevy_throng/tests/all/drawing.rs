//! Characters look as the same file does on Bevy's own player, however the renderer is set up.

use std::path::Path;

use bevy::camera::RenderTarget;
use bevy::camera::visibility::RenderLayers;
use bevy::core_pipeline::prepass::{DeferredPrepass, DepthPrepass};
use bevy::pbr::DefaultOpaqueRendererMethod;
use bevy::prelude::*;
use bevy::render::occlusion_culling::OcclusionCulling;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy_throng::prelude::*;
use image::RgbImage;
use throng_testing::{Limb, Scratch, asset, corpus, corpus_models};

use crate::harness::*;

#[test]
fn characters_look_as_they_do_on_bevys_player() {
    let mut test = Test::drawing();
    compare_with_bevy(&mut test, &squire(), "Attack", 0.4);
    // The slime has morph targets, and the limb has more joints than a workgroup has threads.
    compare_with_bevy(&mut test, &asset("slime.glb"), "Hop", 0.3);
    let folder = Scratch::default();
    let long_limb = folder.write("long.glb", Limb::bending(300, 3.0).to_glb());
    compare_with_bevy(&mut test, &long_limb, "Bend", 0.3);

    let Some(corpus) = corpus() else { return };
    for (file, clip) in [
        ("khronos-fox/Fox.glb", "Run"),
        ("kaykit-adventurers/Knight.glb", "Running_A"),
        ("quaternius-robot-expressive/RobotExpressive.glb", "Dance"),
    ] {
        compare_with_bevy(&mut test, &corpus.join(file), clip, 0.3);
    }
}

/// The files of the corpus that Bevy cannot be the reference for.
const BEVY_DRAWS_WRONGLY: [&str; 4] = [
    // Bevy refuses this file.
    "Animation_NodeMisc_08",
    // Its texture is missing, so Bevy draws nothing.
    "interpolation_test",
    // Bevy does not renormalise its weights.
    "Animation_Skin_12",
    // Bevy does not normalise its 8-bit rotations.
    "Animation_SamplerType_01",
];

/// A file of the corpus as the plugin draws it, and what Bevy needs to draw the same.
struct CorpusPicture {
    picture: RgbImage,
    /// The file's last clip, if it has any.
    clip: Option<usize>,
    transform: Transform,
    /// False for a file that holds only clips.
    has_mesh: bool,
    /// Keeps the file loaded while Bevy draws it.
    _model: Handle<CharacterAsset>,
}

impl CorpusPicture {
    /// How far into the clip the picture is taken, in seconds.
    const TIME: f32 = 0.3;

    fn take(test: &mut Test, file: &Path) -> Self {
        let model = test.load(file);
        // A slight tilt keeps a flat model from lying in the same plane as the ground.
        let tilt = Quat::from_rotation_x(0.2);
        let transform = test.fit_in_view(&model).with_rotation(tilt);
        let clip = test.model(&model).clips().len().checked_sub(1);
        let animator = match clip {
            Some(clip) => frozen_at(clip, Self::TIME),
            None => Animator::default(),
        };

        let character = test.spawn((Character(model.clone()), animator, transform));
        let picture = test.settled_picture();
        let has_mesh = test.count::<With<CharacterPart>>() > 0;
        test.entity(character).despawn();
        Self {
            picture,
            clip,
            transform,
            has_mesh,
            _model: model,
        }
    }
}

#[test]
fn every_corpus_file_draws_as_bevy_draws_it() {
    if corpus().is_none() {
        return;
    }
    let files = corpus_models();
    let mut test = Test::drawing();
    let empty = test.settled_picture();

    let mut mismatches = Vec::new();
    let mut compared = 0;
    let mut visible = 0;
    for file in &files {
        let name = file.file_stem().unwrap().to_string_lossy();
        let ours = CorpusPicture::take(&mut test, file);
        if BEVY_DRAWS_WRONGLY.contains(&&*name) {
            assert_differs(&ours.picture, &empty, &format!("{file:?}"));
            continue;
        }
        if !ours.has_mesh {
            continue;
        }

        let scene = test.spawn_bevy_scene(file, ours.clip, CorpusPicture::TIME, ours.transform);
        let bevys_picture = test.picture();
        test.entity(scene).despawn();
        if !look_the_same(&ours.picture, &bevys_picture) {
            mismatches.push(save_pictures(&ours.picture, &bevys_picture, &name));
        }
        compared += 1;
        if clearly_differ(&ours.picture, &empty) {
            visible += 1;
        }
    }
    assert!(mismatches.is_empty(), "{mismatches:#?}");

    // There would be no mismatch either if the corpus were empty, if the plugin made no meshes, or
    // if everything were out of the picture.
    let total = files.len();
    assert!(compared > total / 2, "compared {compared} of {total} files");
    assert!(visible > 0, "all {compared} pictures were empty");
}

#[test]
fn deferred_rendering_and_occlusion_culling_work() {
    let mut test = Test::drawing_with(plugins(default()), |app| {
        app.insert_resource(DefaultOpaqueRendererMethod::deferred());
    });
    let camera = test.camera;
    test.entity(camera)
        .insert((DepthPrepass, DeferredPrepass, OcclusionCulling));
    compare_with_bevy(&mut test, &squire(), "Run", 0.2);
}

/// The palettes of characters and of Bevy's own skinned meshes share the same buffers, so each must
/// survive the other making those buffers grow or shrink.
#[test]
fn toggling_and_growing_buffers_never_change_the_picture() {
    const LEFT: Transform = Transform::from_xyz(-0.8, 0.0, 0.0);
    const RIGHT: Transform = Transform::from_xyz(0.8, 0.0, 0.0);
    const UNDERGROUND: Transform = Transform::from_xyz(0.0, -2.5, -3.0);

    let mut test = Test::drawing();
    let model = test.load(squire());
    let scene = test.spawn_bevy_scene(squire(), Some(WAVE_CLIP), 0.3, LEFT);
    let scene_alone = test.settled_picture();
    let character = test.spawn((Character(model.clone()), frozen_at("Run", 0.2), RIGHT));
    let both = test.picture();
    assert_differs(&scene_alone, &both, "a character beside a Bevy scene");

    // Each round changes the back end, then adds unseen characters, then unseen Bevy scenes.
    let mut unseen = Vec::new();
    for round in 0..6 {
        test.use_backend(BACKENDS[round % 2]);
        let newcomers = test.spawn_many(8 << round, (Character(model.clone()), OUT_OF_VIEW));
        unseen.extend(newcomers);
        // On odd rounds the character is posed again, and on even ones it keeps its old palette.
        if round % 2 == 1 {
            test.animator(character).set_changed();
        }
        assert_same(&test.picture(), &both, &format!("round {round}"));

        for _ in 0..round {
            unseen.push(test.spawn_bevy_scene(squire(), None, 0.0, UNDERGROUND));
        }
        let context = format!("round {round}, with more Bevy scenes");
        assert_same(&test.picture(), &both, &context);
    }

    test.despawn_all(&unseen);
    assert_same(&test.picture(), &both, "after shrinking");
    assert!(test.gpu_bytes("throng/palettes") < 200_000);

    test.entity(character).despawn();
    assert_same(&test.picture(), &scene_alone, "the Bevy scene alone again");
    test.entity(scene).despawn();
}

/// Adds a camera that draws over the test's own, from the same place, and sees only `layers`.
fn add_second_camera(test: &mut Test, layers: RenderLayers) {
    let first = test.camera;
    let second = test.entity(first).clone_and_spawn_with_opt_in(|builder| {
        builder.allow::<(Camera3d, Transform, RenderTarget, Msaa)>();
    });
    let draws_later = Camera {
        order: 1,
        ..default()
    };
    test.entity(second).insert((draws_later, layers));
}

#[test]
fn each_camera_sees_its_own_layers_with_pipelined_rendering() {
    let pipelined = plugins(default()).enable::<PipelinedRenderingPlugin>();
    let mut test = Test::drawing_with(pipelined, |_| {});
    compare_with_bevy(&mut test, &squire(), "Run", 0.2);

    let empty = test.settled_picture();
    let model = test.load(squire());
    test.spawn((
        Character(model),
        Animator::playing("Run"),
        RenderLayers::layer(1),
    ));
    assert_same(&test.settled_picture(), &empty, "another layer");

    add_second_camera(&mut test, RenderLayers::layer(1));
    let earlier = test.settled_picture();
    let later = test.settled_picture();
    assert_differs(&earlier, &later, "it runs in the second camera");
}
