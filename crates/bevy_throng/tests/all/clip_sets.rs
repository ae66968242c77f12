//! Clips that are borrowed from other files exist once, in memory and on the GPU.

use std::sync::{Arc, Weak};

use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{CharacterError, Clip, Model};
use throng_testing::{Limb, Scratch, asset};

use crate::harness::*;

/// Runs frames until the character plays a model with `clip`, and returns that model.
fn model_once_it_has(test: &mut Test, character: Entity, clip: &str) -> Arc<Model> {
    test.run_until(clip, |world| {
        let model = world.get::<Animator>(character).unwrap().model();
        model.is_some_and(|model| model.clip_id(clip).is_ok())
    });
    test.get::<Animator>(character).model().unwrap().clone()
}

fn clip_named(model: &Model, name: &str) -> Arc<Clip> {
    model.clips()[model.clip_id(name).unwrap().index()].clone()
}

fn borrowing(libraries: &[&Handle<CharacterAsset>]) -> Animator {
    let mut animator = Animator::default();
    for &library in libraries {
        animator.add_clips(library.clone(), BoneLengths::Keep);
    }
    animator
}

/// Loads a copy of one of the project's files, which is another asset with the same contents.
fn load_copy(test: &mut Test, folder: &Scratch, name: &str) -> Handle<CharacterAsset> {
    let bytes = std::fs::read(asset(name)).unwrap();
    test.load(folder.write(name, bytes))
}

#[test]
fn a_crowd_with_two_libraries_shares_one_model() {
    let mut test = Test::server();
    let folder = Scratch::default();
    let body = test.load(squire());
    let first = test.load(asset("more_clips.glb"));
    let second = load_copy(&mut test, &folder, "more_clips.glb");
    test.record_events::<CharacterReady>();

    let crowd = test.spawn_many(
        1000,
        (Character(body.clone()), borrowing(&[&first, &second])),
    );
    let model = model_once_it_has(&mut test, crowd[0], "Cheer");
    test.frames(2);

    let library_length = test.model(&first).clips().len();
    let own_length = test.model(&body).clips().len();
    assert_eq!(model.clips().len(), own_length + 2 * library_length);
    for &character in &crowd {
        let played = test.get::<Animator>(character).model().unwrap();
        assert!(Arc::ptr_eq(played, &model));
    }
    assert_eq!(test.take_events::<CharacterReady>().len(), crowd.len());
}

#[test]
fn any_mix_of_libraries_and_bodies_shares_the_clips() {
    let mut test = Test::server();
    let folder = Scratch::default();
    let body = test.load(squire());
    let twin = load_copy(&mut test, &folder, "squire.glb");
    let library = test.load(asset("more_clips.glb"));

    let characters = [
        test.spawn((Character(body.clone()), borrowing(&[&library]))),
        test.spawn((Character(body.clone()), borrowing(&[&twin, &library]))),
        test.spawn((Character(body.clone()), borrowing(&[&library, &twin]))),
        test.spawn((Character(twin.clone()), borrowing(&[&library]))),
    ];
    let models = characters.map(|character| model_once_it_has(&mut test, character, "Cheer"));
    for name in ["Run", "Cheer"] {
        let clip = clip_named(&models[0], name);
        for model in &models[1..] {
            assert!(Arc::ptr_eq(&clip_named(model, name), &clip), "{name}");
        }
    }
}

#[test]
fn a_character_plays_on_while_a_library_is_baked() {
    let mut test = Test::server();
    let body = test.load(squire());
    let library = test.load(asset("more_clips.glb"));
    let character = test.spawn((Character(body), Animator::playing("Run")));
    model_once_it_has(&mut test, character, "Run");
    test.record_events::<RequestRefused>();

    let time = test.get::<Animator>(character).time();
    test.animator(character)
        .add_clips(library, BoneLengths::Keep);
    test.frames(1);
    assert_eq!(test.get::<Animator>(character).clip_name(), Some("Run"));
    assert_ne!(test.get::<Animator>(character).time(), time);

    test.animator(character).play("Cheer");
    model_once_it_has(&mut test, character, "Cheer");
    assert_eq!(test.get::<Animator>(character).clip_name(), Some("Cheer"));
    assert!(test.take_events::<RequestRefused>().is_empty());
}

#[test]
fn a_set_lasts_as_long_as_its_file() {
    let mut test = Test::server();
    let body = test.load(squire());
    let library = test.load(asset("more_clips.glb"));
    let character = test.spawn((Character(body.clone()), borrowing(&[&library])));
    let model = model_once_it_has(&mut test, character, "Cheer");
    let baked: Weak<Clip> = Arc::downgrade(&clip_named(&model, "Cheer"));
    drop(model);

    // With the set kept, the next character that wants it is ready in its first frame.
    test.entity(character).despawn();
    test.frames(3);
    let character = test.spawn((Character(body.clone()), borrowing(&[&library])));
    test.frames(1);
    assert!(test.get::<Animator>(character).model().is_some());

    test.entity(character).despawn();
    drop(library);
    test.run_until("the clips to be freed", |_| baked.strong_count() == 0);
    assert!(!test.model(&body).clips().is_empty());
}

#[test]
fn a_library_that_does_not_fit_is_reported_and_the_others_play() {
    let mut test = Test::server();
    let folder = Scratch::default();
    test.record_events::<CharacterFailed>();
    let body = test.load(squire());
    let stranger = test.load(folder.write("limb.glb", Limb::bending(3, 1.0).to_glb()));
    let library = test.load(asset("more_clips.glb"));

    let character = test.spawn((Character(body), borrowing(&[&stranger, &library])));
    let model = model_once_it_has(&mut test, character, "Cheer");
    assert!(model.clip_id("Bend").is_err());
    let failures = test.take_events::<CharacterFailed>();
    let [CharacterFailed { error, .. }] = &failures[..] else {
        panic!("expected one failure, not {failures:?}");
    };
    assert!(matches!(error, CharacterError::Clips { .. }), "{error}");
    assert_mentions(error, "limb.glb");
    assert_mentions(error, "no bone name in common");
    assert_mentions(error, "ClipOptions::retargeted()");
}

#[test]
fn a_library_is_retargeted_once_for_characters_and_crowds_with_its_events() {
    let mut test = Test::server();
    test.record_events::<ClipEvent>();
    let imp = test.load(asset("imp.glb"));
    let library = test.load(squire());
    let options = ClipOptions::retargeted().cut("Attack", 0.3..0.6, "Swing");
    let mut animator = Animator::playing("Swing").with_library(library.clone(), options.clone());
    animator
        .add_event("Attack", 0.1, "wind up")
        .add_event("Attack", 0.5, "hit");
    let crowd = test.spawn(Crowd::new(imp.clone()).with_library(library, options));
    let character = test.spawn((Character(imp), animator));

    assert_eq!(test.wait_for::<ClipEvent>().name, "hit");
    let model = test.get::<Animator>(character).model().unwrap();
    assert!(Arc::ptr_eq(
        model,
        test.get::<Crowd>(crowd).model().unwrap()
    ));
}

/// Spawns a character in view, and returns the most bytes that any frame uploads until it is drawn.
fn peak_upload_for(test: &mut Test, character: impl Bundle) -> u64 {
    let character = test.spawn(character);
    let mut peak = 0;
    let mut frames_drawn = 0;
    test.run_until("the character to be drawn", |world| {
        let stats = world.resource::<bevy_throng::ThrongStats>();
        peak = peak.max(stats.bytes_uploaded());
        if world.get::<Children>(character).is_some() {
            frames_drawn += 1;
        }
        frames_drawn > 4
    });
    peak
}

#[test]
fn adding_a_set_uploads_that_set_alone() {
    let mut test = Test::drawing();
    let folder = Scratch::default();
    let body = test.load(squire());
    let twin = load_copy(&mut test, &folder, "squire.glb");
    let library = test.load(asset("more_clips.glb"));
    let own_bytes = test.model(&body).clip_bytes() as u64;
    let library_bytes = test.model(&library).clip_bytes() as u64;

    let first = peak_upload_for(&mut test, Character(body.clone()));
    assert!(first > own_bytes / 2, "{first} of {own_bytes}");

    let with_library = peak_upload_for(&mut test, (Character(body), borrowing(&[&library])));
    assert!(
        with_library > library_bytes / 2,
        "{with_library} of {library_bytes}"
    );
    assert!(
        with_library < library_bytes + own_bytes / 2,
        "{with_library} of {library_bytes}"
    );

    // The twin has a skeleton of its own to upload, but no clip.
    let of_twin = peak_upload_for(&mut test, (Character(twin), borrowing(&[&library])));
    assert!(of_twin < own_bytes / 4, "{of_twin} of {own_bytes}");
}
