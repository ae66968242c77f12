//! Crowds in saved scenes.

use bevy::color::palettes::css::RED;
use bevy::prelude::*;
use bevy::reflect::serde::ReflectDeserializer;
use bevy_throng::prelude::*;
use serde::de::DeserializeSeed;

use crate::harness::*;
use crate::saving::{SavedEntity, replace_with_saved, save};

const FROZEN: &str = include_str!("scene_crowd_v1.json");

#[test]
fn a_crowd_saves_and_loads_in_the_middle_of_a_fade() {
    // These handles keep the files loaded while no crowd uses them.
    let (mut test, model) = Test::with_squire();
    let clips = test.load("more_clips.glb");
    let shield = test.load("shield.glb");
    let mut crowd = Crowd::new(model.clone())
        .with_clips(clips.clone(), BoneLengths::Keep)
        .with_root_motion(RootMotion::of("root").with_turn());
    crowd.track_bone("head");
    let variant = Variant::default()
        .hiding(["Helmet"])
        .with_part_tint("Sword", RED)
        .with_prop("forearm.l", Prop::gltf(shield.clone()), default());
    let variant = crowd.add_variant(variant).unwrap();
    let walker = crowd.add(
        Member::at(Vec3::NEG_X)
            .playing("WalkArc")
            .with_variant(variant)
            .with_tag(5),
    );
    let gone = crowd.add(default());
    crowd.add(
        Member::at(Vec3::X)
            .facing(1.0)
            .playing("Cheer")
            .with_tint(RED)
            .with_velocity(Vec3::NEG_Z),
    );
    crowd.remove(gone).unwrap();

    test.record_events::<CharacterReady>();
    let crowd = test.spawn(crowd);
    test.wait_for::<CharacterReady>();
    test.frames(10);
    test.crowd(crowd)
        .member(walker)
        .unwrap()
        .play("Attack")
        .once()
        .fade_in(0.3);
    test.frames(8);
    test.set_paused(true);
    let expected = test.settled_picture();

    let saved = save(&test, &[crowd]);
    let frozen: Vec<SavedEntity> = serde_json::from_str(FROZEN).unwrap();
    for (saved, has_same_ids) in [(saved, true), (frozen, false)] {
        replace_with_saved::<Crowd>(&mut test, &saved);
        test.wait_for::<CharacterReady>();
        assert_same(&test.settled_picture(), &expected, "loaded");
        assert_eq!(test.tracked_bones().len(), 3);

        let loaded = test.single::<With<Crowd>>();
        let mut loaded = test.crowd(loaded);
        assert_eq!(loaded.get(loaded.id_at(0).unwrap()).unwrap().tag(), 5);
        assert_eq!(loaded.contains(walker), has_same_ids);
        assert_eq!(loaded.add(default()).index(), gone.index());
        assert!(!loaded.contains(gone));
    }
}

#[test]
fn saved_members_that_are_wrong_are_refused_with_the_cause() {
    let test = Test::server();
    let registry = test.world().resource::<AppTypeRegistry>().read();
    let scene: Vec<(u64, Vec<serde_json::Value>)> = serde_json::from_str(FROZEN).unwrap();
    let mut components = scene[0].1.iter();
    let members = components
        .find_map(|component| component.pointer("/bevy_throng::Crowd/members"))
        .unwrap();

    let faults = [
        ("/version", "saved in version 99"),
        (
            "/slots/2/state/playback/current/clip",
            "member 2 of the saved crowd",
        ),
    ];
    for (field, cause) in faults {
        let mut members = members.clone();
        *members.pointer_mut(field).unwrap() = 99.into();
        let saved = serde_json::json!({"bevy_throng::Members": members});
        assert_mentions(
            &ReflectDeserializer::new(&registry)
                .deserialize(saved)
                .unwrap_err(),
            cause,
        );
    }
}
