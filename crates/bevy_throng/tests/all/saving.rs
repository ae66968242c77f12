//! Characters in saved scenes, and loader settings in `.meta` files.

use bevy::asset::{EphemeralHandleBehavior, HandleDeserializeProcessor, HandleSerializeProcessor};
use bevy::prelude::*;
use bevy::reflect::serde::{ReflectDeserializer, ReflectSerializer};
use bevy::world_serialization::{DynamicEntity, DynamicWorldBuilder};
use bevy_throng::prelude::*;
use bevy_throng::{CharacterLoaderSettings, FullDetail};
use serde::de::DeserializeSeed;

use crate::harness::*;

/// The bits of each entity, and its components. Bevy's scene files hold the same as RON.
type Saved = Vec<(u64, Vec<serde_json::Value>)>;

fn save(test: &mut Test, entities: [Entity; 2]) -> Saved {
    let registry = test.world().resource::<AppTypeRegistry>().read();
    let scene = DynamicWorldBuilder::from_world(test.world(), &registry)
        .extract_entities(entities.into_iter())
        .build();
    let processor = HandleSerializeProcessor {
        ephemeral_handle_behavior: EphemeralHandleBehavior::Error,
    };
    let save = |entity: DynamicEntity| {
        let components = entity.components.iter().map(|component| {
            serde_json::to_value(ReflectSerializer::with_processor(
                &**component,
                &registry,
                &processor,
            ))
            .unwrap()
        });
        (entity.entity.to_bits(), components.collect())
    };
    scene.entities.into_iter().map(save).collect()
}

fn load(test: &mut Test, saved: Saved) {
    let (registry, mut server) = (
        test.world().resource::<AppTypeRegistry>().clone(),
        test.world().resource::<AssetServer>().clone(),
    );
    let mut load = |component: serde_json::Value| {
        let (registry, mut processor) = (
            registry.read(),
            HandleDeserializeProcessor {
                load_from_path: &mut server,
            },
        );
        ReflectDeserializer::with_processor(&registry, &mut processor)
            .deserialize(&component)
            .unwrap()
    };
    let entities = saved.into_iter().map(|(bits, components)| DynamicEntity {
        entity: Entity::from_bits(bits),
        components: components.into_iter().map(&mut load).collect(),
    });
    let scene = DynamicWorld {
        resources: Vec::new(),
        entities: entities.collect(),
    };
    scene
        .write_to_world(test.world_mut(), &mut default())
        .unwrap();
}

#[test]
fn a_scene_with_characters_saves_and_loads() {
    let mut test = Test::drawing();
    let (model, clips, shield) = (
        test.load("squire.glb"),
        test.load("more_clips.glb"),
        test.load("shield.glb"),
    );
    let material = test
        .world()
        .load_asset::<StandardMaterial>("shield.glb#DefaultMaterial/std");
    test.run_until("a material", |world| {
        world.resource::<AssetServer>().is_loaded(&material)
    });
    let mut animator = frozen_at("Cheer", 0.2).with_clips(clips.clone(), BoneLengths::Keep);
    animator
        .steer("head", Steer::look_at(Vec3::X))
        .pause()
        .layer(1)
        .set_mask(&Mask::below("hips").with_branch("spine", 0.0))
        .set_weight(0.6)
        .play("Run");
    let looks = (
        HiddenParts::new(["Helmet"]),
        CharacterMaterial::part("Sword", material.clone()),
        TrackedBones::new(["head"]),
        AnimationBackend::Cpu,
        FullDetail,
    );
    let character = test.spawn((Character(model.clone()), animator, looks));
    let prop = test.spawn((
        Prop::gltf(shield.clone()),
        AttachedTo::new(character, "forearm.l"),
        BoneOffset(Transform::from_xyz(0.1, 0.0, 0.0)),
    ));
    let expected = test.settled_picture();

    let saved = save(&mut test, [character, prop]);
    let released = serde_json::from_str(include_str!("scene_v1.json")).unwrap();
    for (scene, what) in [
        (saved, "saved now"),
        (released, "saved by the first release"),
    ] {
        let character = test
            .world_mut()
            .query_filtered::<Entity, With<Character>>()
            .single(test.world())
            .unwrap();
        test.entity(character).despawn();
        assert_differs(&test.settled_picture(), &expected, "gone");
        load(&mut test, scene);
        assert_same(&test.settled_picture(), &expected, what);
        assert_eq!(
            test.count::<(With<BoneReadback>, With<AnimationBackend>, With<FullDetail>)>(),
            1
        );
        let mut children = test
            .world_mut()
            .query_filtered::<&Children, With<Character>>();
        assert_eq!(
            children.single(test.world()).unwrap().len(),
            test.count::<With<CharacterPart>>()
        );
    }
}

#[test]
fn a_scene_that_has_the_parts_too_does_not_double_them() {
    let mut test = Test::drawing();
    let model = test.load("squire.glb");
    let character = test.spawn((Character(model), frozen_at("Run", 0.2)));
    let expected = test.settled_picture();
    let part = test.world().get::<Children>(character).unwrap()[0];
    let registry = test.world().resource::<AppTypeRegistry>().clone();
    let scene = DynamicWorldBuilder::from_world(test.world(), &registry.read())
        .extract_entities([character, part].into_iter())
        .build();
    test.entity(character).despawn();
    scene
        .write_to_world(test.world_mut(), &mut default())
        .unwrap();
    assert_same(&test.settled_picture(), &expected, "loaded");
    assert_eq!(test.count::<With<bevy::mesh::skinning::SkinnedMesh>>(), 1);
}

#[test]
fn settings_that_a_file_leaves_out_take_their_defaults() {
    let settings: CharacterLoaderSettings =
        serde_json::from_str(r#"{"error_bound": 0.0, "scene": {"Name": "Hero"}}"#).unwrap();
    assert_eq!(
        (settings.error_bound, settings.scene, settings.detail_errors),
        (
            0.0,
            bevy_throng::SceneChoice::Name("Hero".into()),
            CharacterLoaderSettings::default().detail_errors
        )
    );
}
