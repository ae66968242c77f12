//! Parts: the mesh entities that the plugin spawns under a character to draw it.
//!
//! Meshes of a file that share a material are merged into one part. A prop, which is a mesh that
//! the game attaches to a bone, becomes a part too.

use bevy::camera::visibility::RenderLayers;
use bevy::light::{NotShadowCaster, NotShadowReceiver};
use bevy::mesh::MeshTag;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_testing::{asset, corpus};

use crate::harness::*;

/// For each part, the names of the meshes merged into it, joined by "+". The list is sorted.
fn part_names(test: &mut Test) -> Vec<String> {
    let mut names = Vec::new();
    for part in test.matching::<With<CharacterPart>>() {
        let merged: Vec<_> = test.get::<CharacterPart>(part).names().collect();
        names.push(merged.join("+"));
    }
    names.sort();
    names
}

#[test]
fn parts_merge_hide_and_take_components_from_their_character() {
    let mut test = Test::drawing();
    test.record_events::<RequestRefused>();
    let model = test.load(squire());
    let character = test.spawn((
        Character(model),
        NotShadowCaster,
        NotShadowReceiver,
        MeshTag(7),
        RenderLayers::from_layers(&[0, 3]),
    ));
    let whole = test.picture();
    assert_eq!(part_names(&mut test), ["Sword+Body+Helmet"]);

    // One of the merged meshes can be hidden, and a misspelt name beside it is reported.
    test.entity(character)
        .insert(HiddenParts::new(["Helmet", "Helmut"]));
    assert_differs(&test.picture(), &whole, "no helmet");
    assert_mentions(
        &test.take_events::<RequestRefused>()[0].error,
        r#"squire.glb has no part "Helmut". Did you mean "Helmet"?"#,
    );
    test.entity(character).remove::<HiddenParts>();
    assert_same(&test.picture(), &whole, "the helmet is back");

    // A mesh with a material of its own is a part of its own, and so is a prop.
    let black = test.add_material(Color::BLACK);
    test.entity(character)
        .insert(CharacterMaterial::part("Helmet", black));
    let shield = test.load(asset("shield.glb"));
    test.spawn((Prop::gltf(shield), AttachedTo::new(character, "forearm.l")));
    assert_differs(&test.picture(), &whole, "a black helmet and a shield");
    assert_eq!(part_names(&mut test), ["Helmet", "Shield", "Sword+Body"]);

    // All three have the character's components, and lose those that it loses.
    for part in test.matching::<With<CharacterPart>>() {
        assert_eq!(test.get::<CharacterPart>(part).character(), character);
        assert_eq!(test.get::<MeshTag>(part).0, 7);
        assert!(test.has::<NotShadowCaster>(part));
        assert!(test.has::<NotShadowReceiver>(part));
        assert!(test.has::<RenderLayers>(part));
    }
    test.entity(character).remove::<NotShadowCaster>();
    test.frames(1);
    let shadowless_parts = test.count::<(With<CharacterPart>, With<NotShadowCaster>)>();
    assert_eq!(shadowless_parts, 0);

    test.entity(character).remove::<Character>();
    test.frames(1);
    assert_eq!(test.count::<With<CharacterPart>>(), 0);
}

/// The part that draws a prop.
fn part_of_prop(test: &mut Test, prop: Entity) -> Entity {
    let parts = test.matching::<With<CharacterPart>>();
    let draws_prop = |part: &Entity| test.get::<CharacterPart>(*part).prop() == Some(prop);
    parts.into_iter().find(draws_prop).unwrap()
}

#[test]
fn a_part_keeps_its_entity_and_comes_back_if_that_is_despawned() {
    let mut test = Test::drawing();
    let model = test.load(squire());
    let shield = Prop::gltf(test.load(asset("shield.glb")));
    let character = test.spawn(Character(model));
    let first_prop = test.spawn((shield.clone(), AttachedTo::new(character, "forearm.l")));
    let second_prop = test.spawn((shield, AttachedTo::new(character, "head")));

    // Taking one prop away leaves the other's part as it is.
    test.frames(1);
    let part = part_of_prop(&mut test, second_prop);
    test.entity(first_prop).despawn();
    test.frames(1);
    assert_eq!(part_of_prop(&mut test, second_prop), part);
    let expected = test.settled_picture();
    assert_shows_squire(&expected);

    // A prop whose file is missing is reported, and does not keep the parts from coming back.
    test.record_events::<CharacterFailed>();
    let missing = Prop::gltf(test.start_loading("no_shield.glb"));
    let missing_prop = test.spawn((missing, AttachedTo::new(character, "head")));
    assert_eq!(test.wait_for::<CharacterFailed>().prop, Some(missing_prop));
    test.entity(character).despawn_children();
    assert_same(&test.picture(), &expected, "its children were despawned");
}

#[test]
fn knight_is_one_entity_and_a_face_can_be_set_by_hand() {
    let Some(corpus) = corpus() else { return };
    let mut test = Test::drawing();
    let knight = test.load(corpus.join("kaykit-adventurers/Knight.glb"));
    let character = test.spawn(Character(knight));
    test.frames(1);
    assert_eq!(test.count::<With<CharacterPart>>(), 1);

    // The robot is enlarged and sunk into the ground, so that its face is large in the picture.
    let robot = test.load(corpus.join("quaternius-robot-expressive/RobotExpressive.glb"));
    let close_up = Transform::from_xyz(0.0, -7.0, 0.0).with_scale(Vec3::splat(2.5));
    let transform = test.fit_in_view(&robot) * close_up;
    test.entity(character).insert((Character(robot), transform));
    let calm = test.settled_picture();
    test.animator(character).set_morph("Surprised", 1.0);
    assert_differs(&test.picture(), &calm, "surprised");
    test.animator(character).clear_morph("Surprised");
    assert_same(&test.picture(), &calm, "calm again");
}
