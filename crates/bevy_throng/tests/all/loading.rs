//! Files that fail to load, that change while they are in use, or that belong to Bevy's glTF
//! loader.

use std::path::Path;
use std::sync::Arc;

use bevy::asset::AssetPath;
use bevy::asset::processor::{AssetProcessor, FileTransactionLogFactory};
use bevy::gltf::GltfPlugin;
use bevy::gltf::convert_coordinates::GltfConvertCoordinates;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{CharacterError, GltfCharacters};
use throng_testing::{Limb, Scratch};

use crate::harness::*;

/// The time in a limb's only clip, "Bend", that the pictures here are taken at.
const BEND_TIME: f32 = 0.6;

/// Asserts that a character of this file fails, with a message that names the file and `cause`.
#[track_caller]
fn assert_fails_to_load(test: &mut Test, file: &Path, cause: &str) {
    let model = test.start_loading(file);
    let character = test.spawn(Character(model));
    let failure = test.wait_for::<CharacterFailed>();
    assert_eq!(failure.entity, character);
    assert_mentions(&failure.error, file.to_str().unwrap());
    assert_mentions(&failure.error, cause);
}

#[test]
fn bad_files_and_names_are_reported_and_others_carry_on() {
    let mut test = Test::server();
    let folder = Scratch::default();
    test.record_events::<CharacterFailed>();
    test.record_events::<RequestRefused>();
    let model = test.start_loading(squire());
    let healthy = test.spawn((Character(model.clone()), Animator::playing("Run")));

    test.spawn((Character(model), Animator::playing("Runn")));
    assert_mentions(
        &test.wait_for::<RequestRefused>().error,
        r#"squire.glb has no clip "Runn". Did you mean "Run"?"#,
    );

    let truncated = folder.write("half.glb", &Limb::still(1).to_glb()[..99]);
    assert_fails_to_load(&mut test, &folder.path("gone.glb"), "not found");
    assert_fails_to_load(&mut test, &truncated, "not a whole glTF 2.0 file");

    let labelled = test.world().load_asset("squire.glb#Scene0");
    test.spawn(Character(labelled));
    let error = test.wait_for::<CharacterFailed>().error;
    assert!(matches!(error, CharacterError::Labelled { .. }), "{error}");

    test.spawn(Character::default());
    let error = test.wait_for::<CharacterFailed>().error;
    assert!(matches!(error, CharacterError::NoFile), "{error}");

    // The healthy character still plays, and no failure is reported twice.
    let time_before = test.animator(healthy).time();
    test.frames(3);
    assert_ne!(test.animator(healthy).time(), time_before);
    assert!(test.take_events::<CharacterFailed>().is_empty());
}

/// Reloads a file, and runs frames until a character is ready again.
fn reload(test: &mut Test, file: &Path) {
    // An earlier event must not end the wait.
    test.take_events::<CharacterReady>();
    let path = AssetPath::from_path_buf(file.into());
    test.asset_server().reload(path);
    test.wait_for::<CharacterReady>();
}

/// Replaces a character that is frozen at [`BEND_TIME`] with a Bevy scene of `file`, and asserts
/// that the two look the same.
#[track_caller]
fn assert_bevy_draws_the_same(test: &mut Test, character: Entity, file: impl AsRef<Path>) {
    let ours = test.settled_picture();
    test.entity(character).despawn();
    assert_differs(&ours, &test.settled_picture(), "gone");
    test.spawn_bevy_scene(file, Some(0), BEND_TIME, Transform::IDENTITY);
    assert_same(&ours, &test.settled_picture(), "Bevy's");
}

#[test]
fn a_reload_of_a_model_or_its_clips_updates_live_characters() {
    let mut test = Test::drawing();
    let folder = Scratch::default();
    test.record_events::<CharacterReady>();
    let model_file = folder.write("limb.glb", Limb::still(2).to_glb());
    let clips_file = folder.write("clips.glb", Limb::bending(3, 1.0).to_glb());
    let model = test.load(&model_file);
    let clips = test.load(&clips_file);
    let animator = frozen_at("Bend", BEND_TIME).with_clips(clips, BoneLengths::FromClip);
    let character = test.spawn((Character(model), animator));
    test.wait_for::<CharacterReady>();
    let before = test.settled_picture();

    folder.write("clips.glb", Limb::bending(3, -3.0).to_glb());
    reload(&mut test, &clips_file);
    assert_differs(&test.settled_picture(), &before, "new clips");

    // With three joints, the model is the same as the one in the file of clips.
    folder.write("limb.glb", Limb::still(3).to_glb());
    reload(&mut test, &model_file);
    assert_bevy_draws_the_same(&mut test, character, &clips_file);
}

/// Spawns a character of a file that a `.meta` file gives to Bevy's glTF loader, and asserts that
/// this is reported.
#[track_caller]
fn spawn_and_expect_other_loader(test: &mut Test, file: impl AsRef<Path>) -> Entity {
    let model = test.start_loading(file);
    let character = test.spawn((Character(model), frozen_at("Bend", BEND_TIME)));
    let error = test.wait_for::<CharacterFailed>().error;
    assert!(
        matches!(error, CharacterError::OtherLoader { .. }),
        "{error}"
    );
    character
}

/// Takes the way in that such a file has, which is to load it as a `Gltf` and hand that to
/// `GltfCharacters`. Runs frames until the character is ready, and returns the `Gltf`.
fn load_through_gltf(test: &mut Test, character: Entity, file: impl AsRef<Path>) -> Handle<Gltf> {
    let gltf = test.start_loading(file);
    let model = test.world_mut().resource_mut::<GltfCharacters>().get(&gltf);
    test.entity(character).insert(Character(model));
    test.wait_for::<CharacterReady>();
    gltf
}

#[test]
fn a_file_that_belongs_to_bevys_loader_is_reported_and_has_a_way_in() {
    let mut test = Test::drawing();
    let folder = Scratch::default();
    test.record_events::<CharacterFailed>();
    test.record_events::<CharacterReady>();
    let file = folder.write("limb.glb", Limb::bending(3, 1.0).to_glb());
    let path = AssetPath::from_path_buf(file.clone());
    let server = test.asset_server();
    bevy::tasks::block_on(server.write_default_loader_meta_file_for_path(path)).unwrap();

    let character = spawn_and_expect_other_loader(&mut test, &file);
    let _gltf = load_through_gltf(&mut test, character, &file);

    folder.write("limb.glb", Limb::bending(4, -1.0).to_glb());
    reload(&mut test, &file);
    assert_bevy_draws_the_same(&mut test, character, &file);
}

/// A drawing app whose asset processor reads from one folder and writes to another.
fn app_with_asset_processor(sources: &Scratch, processed: &Scratch) -> Test {
    let assets = AssetPlugin {
        mode: AssetMode::Processed,
        use_asset_processor_override: Some(true),
        file_path: sources.path("").display().to_string(),
        processed_file_path: processed.path("Default").display().to_string(),
        ..default()
    };
    Test::drawing_with(plugins(default()).set(assets), |app| {
        // The processor would otherwise keep its log in the repository.
        let log = FileTransactionLogFactory {
            file_path: processed.path("log"),
        };
        let processor = app.world().resource::<AssetProcessor>();
        processor.data().set_log_factory(Box::new(log)).unwrap();
    })
}

#[test]
fn a_processed_file_is_reported_and_has_the_same_way_in() {
    let sources = Scratch::default();
    let processed = Scratch::default();
    sources.write("limb.glb", Limb::bending(3, 1.0).to_glb());
    let mut test = app_with_asset_processor(&sources, &processed);
    test.record_events::<CharacterFailed>();
    test.record_events::<CharacterReady>();

    let character = spawn_and_expect_other_loader(&mut test, "limb.glb");
    assert!(processed.path("Default/limb.glb.meta").exists());

    let _gltf = load_through_gltf(&mut test, character, "limb.glb");
    assert_bevy_draws_the_same(&mut test, character, "limb.glb");
}

#[test]
fn bevys_coordinate_conversion_is_followed() {
    let converting = GltfPlugin {
        convert_coordinates: GltfConvertCoordinates {
            rotate_scene_entity: true,
            rotate_meshes: true,
        },
        ..default()
    };
    let mut test = Test::drawing_with(plugins(default()).set(converting), |_| {});
    compare_with_bevy(&mut test, &squire(), "Attack", 0.4);
}

fn mesh_count(test: &Test) -> usize {
    test.world().resource::<Assets<Mesh>>().len()
}

#[test]
fn changing_models_frees_the_old_one() {
    let mut test = Test::drawing();
    let folder = Scratch::default();
    let big = test.load(squire());
    let small = test.load(folder.write("limb.glb", Limb::bending(2, 1.0).to_glb()));
    let big_model = Arc::downgrade(&test.model(&big));
    let meshes_before = mesh_count(&test);

    // The character takes the only handle to each file.
    let character = test.spawn((Character(big), Animator::playing(0)));
    test.frames(10);
    let big_key_bytes = test.gpu_bytes("throng/clip_keys");
    test.entity(character).insert(Character(small));
    test.frames(10);

    assert!(test.gpu_bytes("throng/clip_keys") < big_key_bytes);
    assert_eq!(big_model.strong_count(), 0);
    assert_eq!(mesh_count(&test), meshes_before + 1);
}

#[test]
fn a_missing_texture_in_any_slot_leaves_the_character_drawn() {
    let mut test = Test::drawing();
    let folder = Scratch::default();
    let model = test.load(folder.write("limb.glb", Limb::still(2).to_glb()));
    let empty = test.settled_picture();
    let character = test.spawn(Character(model));
    let expected = test.settled_picture();
    assert_differs(&expected, &empty, "the limb");

    // The rarer slots of glTF need features of Bevy that the tests lack. This one stands in for them.
    let mesh = test.get::<Children>(character)[0];
    let material = test.get::<MeshMaterial3d<StandardMaterial>>(mesh).0.clone();
    let missing: Handle<Image> = test.start_loading(folder.path("missing.png"));
    test.edit_asset(&material, |material| material.depth_map = Some(missing));
    test.run_until("the texture to be dropped", |world| {
        let materials = world.resource::<Assets<StandardMaterial>>();
        materials.get(&material).unwrap().depth_map.is_none()
    });
    assert_same(&test.settled_picture(), &expected, "without the texture");
}
