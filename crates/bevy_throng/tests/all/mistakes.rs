//! Attachments that cannot work. Each gets one warning, and harms nothing else.

use bevy::prelude::*;
use bevy_throng::prelude::*;

use crate::harness::*;

#[test]
fn a_cycle_of_attachments_stays_where_it_is() {
    let mut test = Test::server();
    let model = test.load(squire());
    let place = Transform::from_xyz(1.0, 2.0, 3.0);
    let runner = (Character(model), Animator::playing("Run"), place);

    // Three characters that hold each other, and one that is a child of what it holds.
    let ring = test.spawn_many(3, runner.clone());
    for (index, &character) in ring.iter().enumerate() {
        let holder = ring[(index + 1) % ring.len()];
        test.entity(character)
            .insert(AttachedTo::new(holder, "hand.r"));
    }
    let rider = test.spawn(runner);
    let saddle = test.spawn((AttachedTo::new(rider, "hips"), place));
    test.entity(rider).insert(ChildOf(saddle));
    // This one hangs from the ring, and is no part of it.
    let hat = test.spawn(AttachedTo::new(ring[0], "head"));
    test.frames(10);

    for entity in ring.iter().chain([&rider, &saddle]) {
        assert_eq!(*test.get::<Transform>(*entity), place);
    }
    let head = test.bone(ring[0], "head").translation();
    assert!(
        test.get::<Transform>(hat)
            .translation
            .abs_diff_eq(head, 1e-5)
    );
    assert_eq!(count_warnings("form a cycle"), 1);

    // Despawning follows attachments, and must not go round for ever.
    test.entity(ring[0]).despawn();
    assert!(!test.exists(ring[1]) && !test.exists(hat));
}

#[test]
fn an_attachment_to_something_without_bones_is_reported() {
    let mut test = Test::server();
    let model = test.load(squire());
    let character = test.spawn(Character(model));
    test.spawn(AttachedTo::new(character, "head"));
    test.frames(2);
    assert_eq!(count_warnings("which has no bones"), 0);

    let rock = test.spawn(Transform::IDENTITY);
    let attached = test.spawn_many(3, AttachedTo::new(rock, "head"));
    test.frames(2);
    assert_eq!(count_warnings("which has no bones"), 1);
    let first = attached[0];
    assert_eq!(
        count_warnings(&format!("{first} is attached to {rock}, which")),
        1
    );
}

#[test]
fn an_attachment_to_the_placeholder_is_dropped() {
    let mut test = Test::server();
    let attached_to = AttachedTo::new(Entity::PLACEHOLDER, "head");
    assert_eq!(attached_to.character(), Entity::PLACEHOLDER);
    let entity = test.spawn(attached_to);
    test.frames(2);
    assert!(!test.has::<AttachedTo>(entity));
    assert_eq!(count_warnings("an entity that does not exist"), 1);
}

#[test]
fn a_prop_that_is_attached_to_nothing_is_reported() {
    let mut test = Test::server();
    let shield = test.load(throng_testing::asset("shield.glb"));
    test.spawn_many(3, Prop::gltf(shield));
    test.frames(2);
    assert_eq!(count_warnings("has a `Prop` and no `AttachedTo`"), 1);
}
