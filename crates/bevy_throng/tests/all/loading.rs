//! Files that fail, change, or belong to another loader.

use bevy::asset::AssetPath;
use bevy::asset::processor::{AssetProcessor, FileTransactionLogFactory};
use bevy::gltf::GltfPlugin;
use bevy::gltf::convert_coordinates::GltfConvertCoordinates;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{CharacterError, GltfCharacters};
use throng_testing::{Limb, Scratch};

use crate::harness::*;

#[test]
fn bad_files_and_names_are_reported_and_others_carry_on() {
    let (mut test, folder) = (Test::server(), Scratch::default());
    test.record_events::<CharacterFailed>();
    test.record_events::<RequestRefused>();
    let model = test.start_loading(squire());
    let good = test.spawn((Character(model.clone()), Animator::playing("Run")));
    test.spawn((Character(model), Animator::playing("Runn")));
    assert!(
        test.wait_for::<RequestRefused>()
            .error
            .to_string()
            .contains(r#"squire.glb has no clip "Runn". Did you mean "Run"?"#)
    );
    for (file, cause) in [
        (folder.path("gone.glb"), "not found"),
        (
            folder.write("half.glb", &Limb::still(1).to_glb()[..99]),
            "not a whole glTF 2.0 file",
        ),
    ] {
        let handle = test.start_loading(&file);
        let character = test.spawn(Character(handle));
        let failed = test.wait_for::<CharacterFailed>();
        let message = failed.error.to_string();
        assert!(
            failed.entity == character
                && message.contains(file.to_str().unwrap())
                && message.contains(cause),
            "{message}"
        );
    }
    let labelled = test.world().load_asset("squire.glb#Scene0");
    test.spawn(Character(labelled));
    assert!(matches!(
        test.wait_for::<CharacterFailed>().error,
        CharacterError::Labelled { .. }
    ));
    test.spawn(Character::default());
    assert!(matches!(
        test.wait_for::<CharacterFailed>().error,
        CharacterError::NoFile
    ));
    let before = test.animator(good).time();
    test.frames(3);
    assert!(
        test.animator(good).time() != before && test.take_events::<CharacterFailed>().is_empty()
    );
}

fn reload(test: &mut Test, file: &std::path::Path) {
    test.take_events::<CharacterReady>();
    test.world()
        .resource::<AssetServer>()
        .reload(AssetPath::from_path_buf(file.into()));
    test.wait_for::<CharacterReady>();
}

/// For a character that holds its first clip at 0.6 s.
#[track_caller]
fn assert_bevy_draws_the_same(
    test: &mut Test,
    character: Entity,
    file: impl AsRef<std::path::Path>,
) {
    let ours = test.settled_picture();
    test.entity(character).despawn();
    assert_differs(&ours, &test.settled_picture(), "gone");
    test.spawn_bevy_scene(file, Some(0), 0.6, Transform::IDENTITY);
    assert_same(&ours, &test.settled_picture(), "Bevy's");
}

#[test]
fn a_reload_of_a_model_or_its_clips_updates_live_characters() {
    let (mut test, folder) = (Test::drawing(), Scratch::default());
    test.record_events::<CharacterReady>();
    let (file, clips) = (
        folder.write("limb.glb", Limb::still(2).to_glb()),
        folder.write("clips.glb", Limb::bending(3, 1.0).to_glb()),
    );
    let (model, library) = (test.load(&file), test.load(&clips));
    let character = test.spawn((
        Character(model),
        frozen_at("Bend", 0.6).with_clips(library, BoneLengths::FromClip),
    ));
    let first = test.settled_picture();
    folder.write("clips.glb", Limb::bending(3, -3.0).to_glb());
    reload(&mut test, &clips);
    assert_differs(&test.settled_picture(), &first, "new clips");

    folder.write("limb.glb", Limb::still(3).to_glb());
    reload(&mut test, &file);
    assert_bevy_draws_the_same(&mut test, character, &clips);
}

#[test]
fn a_file_that_belongs_to_bevys_loader_is_reported_and_has_a_way_in() {
    let (mut test, folder) = (Test::drawing(), Scratch::default());
    test.record_events::<CharacterFailed>();
    test.record_events::<CharacterReady>();
    let file = folder.write("limb.glb", Limb::bending(3, 1.0).to_glb());
    let server = test.world().resource::<AssetServer>().clone();
    bevy::tasks::block_on(
        server.write_default_loader_meta_file_for_path(AssetPath::from_path_buf(file.clone())),
    )
    .unwrap();
    let stuck = test.start_loading(&file);
    let character = test.spawn((Character(stuck), frozen_at("Bend", 0.6)));
    assert!(matches!(
        test.wait_for::<CharacterFailed>().error,
        CharacterError::OtherLoader { .. }
    ));

    let gltf = test.start_loading(&file);
    let model = test.world_mut().resource_mut::<GltfCharacters>().get(&gltf);
    test.entity(character).insert(Character(model));
    test.wait_for::<CharacterReady>();
    folder.write("limb.glb", Limb::bending(4, -1.0).to_glb());
    reload(&mut test, &file);
    assert_bevy_draws_the_same(&mut test, character, &file);
}

#[test]
fn a_processed_file_is_reported_and_has_the_same_way_in() {
    let (sources, processed) = (Scratch::default(), Scratch::default());
    sources.write("limb.glb", Limb::bending(3, 1.0).to_glb());
    let assets = AssetPlugin {
        mode: AssetMode::Processed,
        use_asset_processor_override: Some(true),
        file_path: sources.path("").display().to_string(),
        processed_file_path: processed.path("Default").display().to_string(),
        ..default()
    };
    let mut test = Test::drawing_with(plugins(default()).set(assets), |app| {
        let log = FileTransactionLogFactory {
            file_path: processed.path("log"),
        };
        app.world()
            .resource::<AssetProcessor>()
            .data()
            .set_log_factory(Box::new(log))
            .unwrap();
    });
    test.record_events::<CharacterFailed>();
    test.record_events::<CharacterReady>();
    let stuck = test.start_loading("limb.glb");
    let character = test.spawn((Character(stuck), frozen_at("Bend", 0.6)));
    assert!(matches!(
        test.wait_for::<CharacterFailed>().error,
        CharacterError::OtherLoader { .. }
    ));
    assert!(processed.path("Default/limb.glb.meta").exists());

    let gltf = test.start_loading("limb.glb");
    let model = test.world_mut().resource_mut::<GltfCharacters>().get(&gltf);
    test.entity(character).insert(Character(model));
    test.wait_for::<CharacterReady>();
    assert_bevy_draws_the_same(&mut test, character, "limb.glb");
}

#[test]
fn bevys_coordinate_conversion_is_followed() {
    let convert_coordinates = GltfConvertCoordinates {
        rotate_scene_entity: true,
        rotate_meshes: true,
    };
    let mut test = Test::drawing_with(
        plugins(default()).set(GltfPlugin {
            convert_coordinates,
            ..default()
        }),
        |_| {},
    );
    compare_with_bevy(&mut test, &squire(), "Attack", 0.4);
}

#[test]
fn changing_models_frees_the_old_one() {
    let (mut test, folder) = (Test::drawing(), Scratch::default());
    let (big, small) = (
        test.load(squire()),
        test.load(folder.write("limb.glb", Limb::bending(2, 1.0).to_glb())),
    );
    let (rig, meshes_before) = (
        std::sync::Arc::downgrade(&test.model(&big)),
        test.world().resource::<Assets<Mesh>>().len(),
    );
    let character = test.spawn((Character(big), Animator::playing(0)));
    let key_bytes = |test: &mut Test| {
        test.frames(10);
        test.stats()
            .gpu_memory()
            .find(|(label, _)| *label == "throng/clip_keys")
            .unwrap()
            .1
    };
    let before = key_bytes(&mut test);
    test.entity(character).insert(Character(small));
    assert!(key_bytes(&mut test) < before && rig.strong_count() == 0);
    assert_eq!(
        test.world().resource::<Assets<Mesh>>().len(),
        meshes_before + 1
    );
}
