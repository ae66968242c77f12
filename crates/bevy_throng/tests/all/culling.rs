//! Characters that need no new pose cost nothing, and are right as soon as they need one again.

use bevy::prelude::*;
use bevy_throng::prelude::*;

use crate::harness::*;

/// How many characters the last frame posed.
fn posed(test: &Test) -> usize {
    test.stats().characters(AnimationBackend::Gpu)
}

#[test]
fn a_character_is_posed_only_when_it_is_seen_and_changed() {
    let mut test = Test::drawing();
    let model = test.load(squire());

    // It is seen, but does not change.
    let character = test.spawn((Character(model), frozen_at("Wave", 0.3)));
    let expected = test.settled_picture();
    assert_shows_squire(&expected);
    assert_eq!(posed(&test), 0);
    assert_eq!(test.stats().bytes_uploaded(), 0);

    // It changes, but is not seen.
    test.entity(character).insert(OUT_OF_VIEW);
    test.animator(character).play("Run");
    test.frames(3);
    assert_eq!(posed(&test), 0);

    test.entity(character)
        .insert((Transform::IDENTITY, frozen_at("Wave", 0.3)));
    assert_same(&test.picture(), &expected, "back in view");

    // It is out of the camera's sight, towards the sun, so only its shadow is seen.
    test.entity(character)
        .insert(Transform::from_xyz(-3.0, 5.0, 4.0));
    let waving_shadow = test.picture();
    test.animator(character).play("Run");
    assert_differs(&test.picture(), &waving_shadow, "the shadow moves");
    assert_eq!(posed(&test), 1);
}
