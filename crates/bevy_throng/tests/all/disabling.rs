//! Characters and ordinary skinned meshes with Bevy's `Disabled`, as in a game that pools entities.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_throng::prelude::*;

use crate::harness::*;

/// Spawns and despawns another character, which overwrites whatever palette space is free.
fn overwrite_free_palette(test: &mut Test) {
    let model = test.load(squire());
    let other = test.spawn((Character(model), frozen_at("Wave", 0.5)));
    test.frames(2);
    test.entity(other).despawn();
}

#[test]
fn a_pooled_character_is_drawn_only_while_it_is_enabled() {
    let mut test = Test::drawing();
    test.record_events::<CharacterReady>();
    let empty = test.picture();
    let model = test.load(squire());
    let runner = (Character(model), frozen_at("Run", 0.2));
    let never_disabled = test.spawn(runner.clone());
    let expected = test.settled_picture();
    assert_differs(&expected, &empty, "never disabled");
    test.entity(never_disabled).despawn();

    let pooled = test.spawn((runner, Disabled));
    for _ in 0..2 {
        assert_same(&test.settled_picture(), &empty, "disabled");
        overwrite_free_palette(&mut test);
        test.entity(pooled).remove::<Disabled>();
        assert_same(&test.picture(), &expected, "enabled");
        test.entity(pooled).insert(Disabled);
    }

    // It was enabled twice, but became ready only once.
    let mut ready = test.take_events::<CharacterReady>();
    ready.retain(|event| event.entity == pooled);
    assert_eq!(ready.len(), 1);
}

fn is_visible_next_frame(test: &mut Test, entity: Entity) -> bool {
    test.frames(1);
    test.get::<InheritedVisibility>(entity).get()
}

#[test]
fn what_follows_a_bone_is_hidden_with_its_character() {
    let mut test = Test::without_renderer();
    let model = test.load(squire());
    let character = test.spawn(Character(model));
    let torch = test.spawn((Visibility::Inherited, AttachedTo::new(character, "hand.r")));
    let flame = test.spawn((Visibility::Inherited, ChildOf(torch)));
    assert!(is_visible_next_frame(&mut test, flame));

    test.entity(character).insert(Visibility::Hidden);
    assert!(!is_visible_next_frame(&mut test, flame));
    test.entity(character).insert(Visibility::Inherited);
    assert!(is_visible_next_frame(&mut test, flame));

    test.entity(character).insert(Disabled);
    assert!(!is_visible_next_frame(&mut test, flame));
    test.entity(character).remove::<Disabled>();
    assert!(is_visible_next_frame(&mut test, flame));
}

#[test]
fn an_ordinary_skinned_mesh_can_be_disabled_and_enabled() {
    let mut test = Test::drawing();
    let root = test.spawn_bevy_scene(squire(), Some(RUN_CLIP), 0.2, Transform::IDENTITY);
    let expected = test.settled_picture();
    assert_shows_squire(&expected);

    test.entity(root).insert_recursive::<Children>(Disabled);
    test.frames(3);
    test.entity(root).remove_recursive::<Children, Disabled>();
    assert_same(&test.settled_picture(), &expected, "enabled");
}
