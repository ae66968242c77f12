//! Characters in scenes that are saved through reflection, and loader settings in `.meta` files.

use bevy::asset::{EphemeralHandleBehavior, HandleDeserializeProcessor, HandleSerializeProcessor};
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use bevy::reflect::serde::{ReflectDeserializer, ReflectSerializer};
use bevy::world_serialization::{DynamicEntity, DynamicWorldBuilder};
use bevy_throng::prelude::*;
use bevy_throng::{CharacterLoaderSettings, FullDetail, SceneChoice};
use image::RgbImage;
use serde::Deserialize;
use serde::de::DeserializeSeed;

use crate::harness::*;

/// An entity as JSON. Bevy's scene files hold the same as RON.
///
/// `scene_v1.json` has each as an array of the two fields, so their order matters.
#[derive(Deserialize)]
pub struct SavedEntity {
    /// From `Entity::to_bits`.
    bits: u64,
    components: Vec<serde_json::Value>,
}

/// Copies the reflected components of some entities.
fn extract_scene(test: &Test, entities: &[Entity]) -> DynamicWorld {
    let registry = test.world().resource::<AppTypeRegistry>().read();
    DynamicWorldBuilder::from_world(test.world(), &registry)
        .extract_entities(entities.iter().copied())
        .build()
}

pub fn spawn_scene(test: &mut Test, scene: &DynamicWorld) {
    scene
        .write_to_world(test.world_mut(), &mut default())
        .unwrap();
}

/// Despawns the one entity that has a `C`, and loads `saved` in its place.
pub fn replace_with_saved<C: Component>(test: &mut Test, saved: &[SavedEntity]) {
    let original = test.single::<With<C>>();
    test.entity(original).despawn();
    let scene = deserialize(test, saved);
    spawn_scene(test, &scene);
}

/// Serialises some entities. Handles become asset paths, and one that has no path is a failure.
pub fn save(test: &Test, entities: &[Entity]) -> Vec<SavedEntity> {
    let scene = extract_scene(test, entities);
    let registry = test.world().resource::<AppTypeRegistry>().read();
    let handles_as_paths = HandleSerializeProcessor {
        ephemeral_handle_behavior: EphemeralHandleBehavior::Error,
    };

    let mut saved = Vec::new();
    for entity in &scene.entities {
        let mut components = Vec::new();
        for component in &entity.components {
            let serializer =
                ReflectSerializer::with_processor(&**component, &registry, &handles_as_paths);
            components.push(serde_json::to_value(serializer).unwrap());
        }
        saved.push(SavedEntity {
            bits: entity.entity.to_bits(),
            components,
        });
    }
    saved
}

/// The reverse of [`save`], short of spawning anything.
pub fn deserialize(test: &Test, saved: &[SavedEntity]) -> DynamicWorld {
    let registry = test.world().resource::<AppTypeRegistry>().read();
    let mut server = test.asset_server().clone();
    let mut paths_as_handles = HandleDeserializeProcessor {
        load_from_path: &mut server,
    };

    let mut entities = Vec::new();
    for entity in saved {
        let mut components = Vec::new();
        for component in &entity.components {
            let deserializer =
                ReflectDeserializer::with_processor(&registry, &mut paths_as_handles);
            components.push(deserializer.deserialize(component).unwrap());
        }
        entities.push(DynamicEntity {
            entity: Entity::from_bits(entity.bits),
            components,
        });
    }
    DynamicWorld {
        resources: Vec::new(),
        entities,
    }
}

/// A paused animator with as much state to save as possible: borrowed clips, steering and a masked
/// layer.
fn elaborate_animator(clips: Handle<CharacterAsset>) -> Animator {
    let mut animator = frozen_at("Cheer", 0.2).with_clips(clips, BoneLengths::Keep);
    animator.steer("head", Steer::look_at(Vec3::X)).pause();
    animator
        .layer(1)
        .set_mask(&Mask::below("hips").with_branch("spine", 0.0))
        .set_weight(0.6)
        .play("Run");
    animator
}

/// Despawns the app's one character, loads `saved` in its place, and asserts that all is as it was.
#[track_caller]
fn assert_restores(test: &mut Test, saved: &[SavedEntity], expected: &RgbImage, context: &str) {
    let original = test.single::<With<Character>>();
    test.entity(original).despawn();
    assert_differs(&test.settled_picture(), expected, "gone");

    let scene = deserialize(test, saved);
    spawn_scene(test, &scene);
    drop(scene);
    assert_same(&test.settled_picture(), expected, context);

    // The components that do not show in a picture are back too.
    let complete = test.count::<(With<BoneReadback>, With<AnimationBackend>, With<FullDetail>)>();
    assert_eq!(complete, 1);

    // The saved `Children` named parts that were not saved. None of those is left in it.
    let restored = test.single::<With<Character>>();
    let parts = test.count::<With<CharacterPart>>();
    assert_eq!(test.get::<Children>(restored).len(), parts);
}

#[test]
fn a_scene_with_characters_saves_and_loads() {
    // The paths are relative, as they are in `scene_v1.json`. These handles keep the files loaded
    // while no character uses them.
    let mut test = Test::drawing();
    let model = test.load("squire.glb");
    let clips = test.load("more_clips.glb");
    let shield = test.load("shield.glb");
    let material: Handle<StandardMaterial> =
        test.world().load_asset("shield.glb#DefaultMaterial/std");
    test.run_until("a material", |world| {
        world.resource::<AssetServer>().is_loaded(&material)
    });

    test.record_events::<CharacterReady>();
    let character = test.spawn((
        Character(model.clone()),
        elaborate_animator(clips.clone()),
        HiddenParts::new(["Helmet"]),
        CharacterMaterial::part("Sword", material.clone()),
        TrackedBones::new(["head"]),
        AnimationBackend::Cpu,
        FullDetail,
    ));
    let prop = test.spawn((
        Prop::gltf(shield.clone()),
        AttachedTo::new(character, "forearm.l"),
        BoneOffset(Transform::from_xyz(0.1, 0.0, 0.0)),
    ));
    test.wait_for::<CharacterReady>();
    let expected = test.settled_picture();

    let saved = save(&test, &[character, prop]);
    assert_restores(&mut test, &saved, &expected, "saved by this code");

    let released: Vec<SavedEntity> = serde_json::from_str(include_str!("scene_v1.json")).unwrap();
    assert_restores(
        &mut test,
        &released,
        &expected,
        "saved by the first release",
    );
}

#[test]
fn an_instanced_character_with_a_tint_saves_and_loads() {
    let mut test = Test::drawing();
    let model = test.load("squire.glb");
    let mut tint = Tint::color(Color::srgb(1.0, 0.5, 1.0)).with_part("Helmet", Color::BLACK);
    tint.set_part_flash("Sword", Color::srgb(0.0, 1.0, 1.0), 0.75);
    let character = test.spawn((
        Character(model.clone()),
        Instanced,
        frozen_at("Run", 0.2),
        tint,
    ));
    let expected = test.settled_picture();
    assert_shows_squire(&expected);

    let saved = save(&test, &[character]);
    let frozen = serde_json::from_str(include_str!("scene_instanced_v1.json")).unwrap();
    for saved in [saved, frozen] {
        replace_with_saved::<Character>(&mut test, &saved);
        assert_same(&test.settled_picture(), &expected, "loaded");
        assert_eq!(test.count::<With<Instanced>>(), 1);
        assert_eq!(test.count::<With<CharacterPart>>(), 0);
    }
}

#[test]
fn detail_settings_of_the_first_release_load() {
    let test = Test::drawing();
    let released = serde_json::json!({"bevy_throng::DetailSettings": {
        "pixel_error": 2.0, "full_rate_pixels": 10.0, "frame_budget": null,
    }});
    let registry = test.world().resource::<AppTypeRegistry>().read();
    let value = ReflectDeserializer::new(&registry)
        .deserialize(released)
        .unwrap();
    let settings = DetailSettings::from_reflect(&*value).unwrap();
    assert_eq!(settings.pixel_error, 2.0);
    assert_eq!(
        settings.point_pixels,
        DetailSettings::default().point_pixels
    );
}

#[test]
fn a_scene_that_has_the_parts_too_does_not_double_them() {
    let mut test = Test::drawing();
    let model = test.load("squire.glb");
    let character = test.spawn((Character(model), frozen_at("Run", 0.2)));
    let expected = test.settled_picture();
    assert_shows_squire(&expected);

    let part = test.get::<Children>(character)[0];
    let scene = extract_scene(&test, &[character, part]);
    test.entity(character).despawn();
    spawn_scene(&mut test, &scene);
    assert_same(&test.settled_picture(), &expected, "loaded");
    assert_eq!(test.count::<With<SkinnedMesh>>(), 1);
}

#[test]
fn settings_that_a_file_leaves_out_take_their_defaults() {
    let json = r#"{"error_bound": 0.0, "scene": {"Name": "Hero"}}"#;
    let settings: CharacterLoaderSettings = serde_json::from_str(json).unwrap();
    assert_eq!(settings.error_bound, 0.0);
    assert_eq!(settings.scene, SceneChoice::Name("Hero".into()));
    let defaults = CharacterLoaderSettings::default();
    assert_eq!(settings.detail_errors, defaults.detail_errors);
}
