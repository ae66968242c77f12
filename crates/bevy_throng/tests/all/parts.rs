use bevy::camera::visibility::RenderLayers;
use bevy::light::{NotShadowCaster, NotShadowReceiver};
use bevy::mesh::MeshTag;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_testing::{asset, corpus};

use crate::harness::*;

fn names(test: &mut Test) -> Vec<String> {
    let mut names: Vec<_> = test
        .world_mut()
        .query::<&CharacterPart>()
        .iter(test.world())
        .map(|part| part.names().collect::<Vec<_>>().join("+"))
        .collect();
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
    assert_eq!(names(&mut test), ["Sword+Body+Helmet"]);

    test.entity(character)
        .insert(HiddenParts::new(["Helmet", "Helmut"]));
    assert_differs(&test.picture(), &whole, "no helmet");
    assert!(
        test.take_events::<RequestRefused>()[0]
            .error
            .to_string()
            .contains(r#"squire.glb has no part "Helmut". Did you mean "Helmet"?"#)
    );
    test.entity(character).remove::<HiddenParts>();
    assert_same(&test.picture(), &whole, "the helmet is back");

    let black = test.world_mut().add_asset::<StandardMaterial>(Color::BLACK);
    test.entity(character)
        .insert(CharacterMaterial::part("Helmet", black));
    let shield = test.load(asset("shield.glb"));
    test.spawn((Prop::gltf(shield), AttachedTo::new(character, "forearm.l")));
    assert_differs(&test.picture(), &whole, "a black helmet and a shield");
    assert_eq!(names(&mut test), ["Helmet", "Shield", "Sword+Body"]);
    let mut parts = test
        .world_mut()
        .query_filtered::<(&CharacterPart, &MeshTag), (
            With<NotShadowCaster>,
            With<NotShadowReceiver>,
            With<RenderLayers>,
        )>();
    assert_eq!(
        parts
            .iter(test.world())
            .map(|(part, tag)| (part.character(), tag.0))
            .collect::<Vec<_>>(),
        [(character, 7); 3]
    );

    test.entity(character).remove::<NotShadowCaster>();
    test.frames(1);
    assert_eq!(
        test.count::<(With<CharacterPart>, With<NotShadowCaster>)>(),
        0
    );
    test.entity(character).remove::<Character>();
    test.frames(1);
    assert_eq!(test.count::<With<CharacterPart>>(), 0);
}

#[test]
fn a_part_keeps_its_entity_and_comes_back_if_that_is_despawned() {
    let mut test = Test::drawing();
    let (model, shield) = (test.load(squire()), test.load(asset("shield.glb")));
    let character = test.spawn(Character(model));
    let props = ["forearm.l", "head"]
        .map(|bone| test.spawn((Prop::gltf(shield.clone()), AttachedTo::new(character, bone))));
    let entity_of_last = |test: &mut Test| {
        test.frames(1);
        let mut parts = test.world_mut().query::<(Entity, &CharacterPart)>();
        parts
            .iter(test.world())
            .find(|(_, part)| part.prop() == Some(props[1]))
            .unwrap()
            .0
    };
    let before = entity_of_last(&mut test);
    test.entity(props[0]).despawn();
    assert_eq!(entity_of_last(&mut test), before);

    let expected = test.settled_picture();
    test.record_events::<CharacterFailed>();
    let missing = test.start_loading("no_shield.glb");
    let missing = test.spawn((Prop::gltf(missing), AttachedTo::new(character, "head")));
    assert_eq!(test.wait_for::<CharacterFailed>().prop, Some(missing));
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

    let robot = test.load(corpus.join("quaternius-robot-expressive/RobotExpressive.glb"));
    let place =
        test.fit_in_view(&robot) * Transform::from_xyz(0.0, -7.0, 0.0).with_scale(Vec3::splat(2.5));
    test.entity(character).insert((Character(robot), place));
    let calm = test.settled_picture();
    test.animator(character).set_morph("Surprised", 1.0);
    assert_differs(&test.picture(), &calm, "surprised");
    test.animator(character).clear_morph("Surprised");
    assert_same(&test.picture(), &calm, "calm again");
}
