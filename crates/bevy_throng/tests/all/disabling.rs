//! Characters and ordinary skinned meshes with Bevy's `Disabled`.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_throng::prelude::*;

use crate::harness::*;

#[test]
fn a_pooled_character_is_drawn_only_while_it_is_enabled() {
    let mut test = Test::drawing();
    test.record_events::<CharacterReady>();
    let (empty, model) = (test.picture(), test.load(squire()));
    let bundle = (Character(model), frozen_at("Run", 0.2));
    let plain = test.spawn(bundle.clone());
    let expected = test.settled_picture();
    test.entity(plain).despawn();

    let pooled = test.spawn((bundle, Disabled));
    for _ in 0..2 {
        assert_same(&test.settled_picture(), &empty, "disabled");
        // Another character takes the slots that it had.
        let other = (Character(test.load(squire())), frozen_at("Wave", 0.5));
        let other = test.spawn(other);
        test.frames(2);
        test.entity(other).despawn();
        test.entity(pooled).remove::<Disabled>();
        assert_same(&test.picture(), &expected, "enabled");
        test.entity(pooled).insert(Disabled);
    }
    assert_eq!(
        test.take_events::<CharacterReady>()
            .iter()
            .filter(|ready| ready.entity == pooled)
            .count(),
        1
    );
}

#[test]
fn what_follows_a_bone_is_hidden_with_its_character() {
    let mut test = Test::without_renderer();
    let model = test.load(squire());
    let character = test.spawn(Character(model));
    let torch = test.spawn((Visibility::Inherited, AttachedTo::new(character, "hand.r")));
    let flame = test.spawn((Visibility::Inherited, ChildOf(torch)));
    let mut is_shown_after = |change: fn(EntityWorldMut)| {
        change(test.entity(character));
        test.frames(1);
        test.world()
            .get::<InheritedVisibility>(flame)
            .unwrap()
            .get()
    };
    assert!(is_shown_after(|_| {}));
    assert!(!is_shown_after(
        |mut character| _ = character.insert(Visibility::Hidden)
    ));
    assert!(is_shown_after(
        |mut character| _ = character.insert(Visibility::Inherited)
    ));
    assert!(!is_shown_after(
        |mut character| _ = character.insert(Disabled)
    ));
    assert!(is_shown_after(
        |mut character| _ = character.remove::<Disabled>()
    ));
}

#[test]
fn an_ordinary_skinned_mesh_can_be_disabled_and_enabled() {
    let mut test = Test::drawing();
    let root = test.spawn_bevy_scene(squire(), Some(2), 0.2, Transform::IDENTITY);
    let expected = test.settled_picture();
    test.entity(root).insert_recursive::<Children>(Disabled);
    test.frames(3);
    test.entity(root).remove_recursive::<Children, Disabled>();
    assert_same(&test.settled_picture(), &expected, "enabled");
}
