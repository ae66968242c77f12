//! Characters in saved scenes, and loader settings in `.meta` files.

use bevy::asset::{EphemeralHandleBehavior, HandleDeserializeProcessor, HandleSerializeProcessor};
use bevy::prelude::*;
use bevy::reflect::serde::{ReflectDeserializer, ReflectSerializer};
use bevy::world_serialization::DynamicWorldBuilder;
use bevy_throng::CharacterLoaderSettings;
use bevy_throng::prelude::*;
use serde::de::DeserializeSeed;
use throng_testing::asset;

use crate::harness::*;

#[test]
fn a_scene_with_characters_saves_and_loads() {
    let mut test = Test::drawing();
    let (model, clips, shield) =
        (test.load(squire()), test.load(asset("more_clips.glb")), test.load(asset("shield.glb")));
    let material =
        test.world().load_asset::<StandardMaterial>(format!("{}#DefaultMaterial/std", asset("shield.glb").display()));
    test.until("a material", |world| world.resource::<AssetServer>().is_loaded(&material));
    let mut animator = held("Cheer", 0.2).with_clips(clips, BoneLengths::Keep);
    animator
        .steer("head", Steer::look_at(Vec3::X))
        .pause()
        .layer(1)
        .set_mask(&Mask::below("hips").with_branch("spine", 0.0))
        .set_weight(0.6)
        .play("Run");
    let looks = (
        HiddenParts::new(["Helmet"]),
        CharacterMaterial::part("Sword", material),
        TrackedBones::new(["head"]),
        AnimationBackend::Cpu,
    );
    let character = test.spawn((Character(model), animator, looks));
    let prop = test.spawn((
        Prop::gltf(shield),
        AttachedTo::new(character, "forearm.l"),
        BoneOffset(Transform::from_xyz(0.1, 0.0, 0.0)),
    ));
    let expected = test.settled_picture();

    let (registry, mut server) =
        (test.world().resource::<AppTypeRegistry>().clone(), test.world().resource::<AssetServer>().clone());
    let mut scene = DynamicWorldBuilder::from_world(test.world(), &registry.read())
        .extract_entities([character, prop].into_iter())
        .build();
    for component in scene.entities.iter_mut().flat_map(|entity| &mut entity.components) {
        let processor = HandleSerializeProcessor { ephemeral_handle_behavior: EphemeralHandleBehavior::Error };
        let text =
            serde_json::to_string(&ReflectSerializer::with_processor(&**component, &registry.read(), &processor))
                .unwrap();
        let (registry, mut processor) = (registry.read(), HandleDeserializeProcessor { load_from_path: &mut server });
        *component = ReflectDeserializer::with_processor(&registry, &mut processor)
            .deserialize(&mut serde_json::Deserializer::from_str(&text))
            .unwrap();
    }
    test.entity(character).despawn();
    assert_differs(&test.settled_picture(), &expected, "gone");
    scene.write_to_world(test.world_mut(), &mut default()).unwrap();
    assert_same(&test.settled_picture(), &expected, "loaded");
    assert_eq!(test.count::<(With<BoneReadback>, With<AnimationBackend>)>(), 1);
}

#[test]
fn settings_that_a_file_leaves_out_take_their_defaults() {
    let settings: CharacterLoaderSettings =
        serde_json::from_str(r#"{"error_bound": 0.0, "scene": {"Name": "Hero"}}"#).unwrap();
    assert_eq!(
        (settings.error_bound, settings.scene, settings.detail_errors),
        (0.0, bevy_throng::SceneChoice::Name("Hero".into()), CharacterLoaderSettings::default().detail_errors)
    );
}
