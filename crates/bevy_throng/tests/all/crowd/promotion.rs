//! Members that become characters, and go back.

use bevy::color::palettes::css::RED;
use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{Promoted, PutBack};

use super::held;
use crate::harness::*;

#[test]
fn a_member_is_promoted_and_put_back_with_no_change_in_the_picture() {
    let (mut test, model) = Test::with_squire();
    let shield = Prop::gltf(test.load("shield.glb"));
    let mut crowd = Crowd::new(model).with_root_motion(RootMotion::of("root").with_turn());
    let variant = Variant::default()
        .hiding(["Helmet"])
        .with_prop("forearm.l", shield, default());
    let variant = crowd.add_variant(variant).unwrap();
    let id = crowd.add(
        Member::default()
            .playing("WalkArc")
            .with_variant(variant)
            .with_flash(RED, 0.2),
    );
    let place = Transform::from_xyz(-0.3, 0.0, -0.5).with_rotation(Quat::from_rotation_y(0.5));
    let crowd = test.spawn((crowd, place, NotShadowCaster));
    test.frames(10);
    test.crowd(crowd)
        .member(id)
        .unwrap()
        .play("Attack")
        .fade_in(0.5)
        .easing(Easing::Out);
    test.frames(5);

    test.set_paused(true);
    let as_member = test.settled_picture();
    let character = test.spawn(Promoted::new(crowd, id));
    assert_same(&test.picture(), &as_member, "promoted");
    assert!(test.member(crowd, id).is_hidden());

    // The character goes on with the fade, and is moved by the game.
    test.set_paused(false);
    test.get_mut::<Transform>(character).translation.x += 0.5;
    test.frames(5);
    test.set_paused(true);
    let as_character = test.settled_picture();
    assert_differs(&as_character, &as_member, "later");
    test.entity(character).insert(PutBack);
    assert_same(&test.picture(), &as_character, "put back");
    assert!(!test.exists(character));
    assert_eq!(test.count::<With<Prop>>(), 0);
    assert!(test.member(crowd, id).is_fading());
}

#[test]
fn a_character_waits_to_go_back_until_a_member_can_show_its_pose() {
    let mut test = Test::server();
    let mut crowd = Crowd::new(test.load(squire()));
    let id = crowd.add(held("Run", 0.2));
    let crowd = test.spawn(crowd);
    let character = test.spawn(Promoted::new(crowd, id));
    test.frames(2);
    assert_eq!(test.get::<Animator>(character).clip_name(), Some("Run"));

    test.animator(character).layer(1).play("Wave");
    test.entity(character).insert(PutBack);
    test.frames(3);
    assert!(test.exists(character));
    test.animator(character).layer(1).stop();
    test.frames(1);
    assert!(!test.exists(character));
    assert_eq!(test.member(crowd, id).phase(), 0.2);
}

#[test]
fn a_member_goes_with_its_character_and_is_promoted_only_once() {
    let mut test = Test::server();
    test.record_events::<CharacterFailed>();
    let mut crowd = Crowd::new(test.load(squire()));
    let id = crowd.add(default());
    let crowd = test.spawn(crowd);
    test.frames(1);
    let character = test.spawn(Promoted::new(crowd, id));
    test.frames(1);

    let double = test.spawn(Promoted::new(crowd, id));
    assert_mentions(
        &test.wait_for::<CharacterFailed>().error,
        "promoted already",
    );
    assert!(!test.exists(double));
    assert!(test.crowd(crowd).contains(id));

    test.entity(character).despawn();
    assert!(!test.crowd(crowd).contains(id));

    let other = test.spawn(Transform::default());
    for (entity, cause) in [(crowd, "has been removed"), (other, "not a `Crowd`")] {
        test.spawn(Promoted::new(entity, id));
        assert_mentions(&test.wait_for::<CharacterFailed>().error, cause);
    }
}

#[test]
fn a_member_that_a_rollback_has_brought_back_outlives_its_character() {
    let mut test = Test::server();
    let mut crowd = Crowd::new(test.load(squire()));
    let id = crowd.add(default());
    let crowd = test.spawn(crowd);
    test.frames(1);
    let snapshot = test.get::<Crowd>(crowd).clone();
    let character = test.spawn(Promoted::new(crowd, id));
    test.frames(1);

    test.entity(crowd).insert(snapshot);
    test.entity(character).despawn();
    assert!(!test.member(crowd, id).is_hidden());
}

#[test]
fn a_character_plays_its_queue_before_it_goes_back() {
    let mut test = Test::server();
    let mut crowd = Crowd::new(test.load(squire()));
    let id = crowd.add(default());
    let crowd = test.spawn(crowd);
    let character = test.spawn(Promoted::new(crowd, id));
    test.frames(2);

    test.animator(character).play("Attack").once();
    test.animator(character).queue("Wave").once();
    test.entity(character).insert(PutBack);
    test.frames(2);
    assert!(test.exists(character));

    test.frames(600);
    assert!(!test.exists(character));
    let model = test.get::<Crowd>(crowd).model().unwrap();
    let member = test.member(crowd, id);
    assert_eq!(member.clip(), Some(&model.clip_id("Wave").unwrap().into()));
    assert!(member.is_finished());
}
