//! The ways in which a game learns where a bone is.
//!
//! A query computes the bone on the CPU when it is asked for. A readback delivers the bones named
//! in `TrackedBones` from the back end that posed them, a few frames late. An entity with
//! `AttachedTo` follows a bone by itself.

use std::collections::HashMap;

use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{BoneError, Verify};
use throng_testing::{Expected, corpus};

use crate::harness::*;

/// An animator that does everything at once, for a character that stands at `position`: a long
/// cross-fade, an additive layer, a look-at and two-bone IK.
fn blending_and_steering(position: Vec3) -> Animator {
    let mut animator = Animator::playing("Walk");
    animator.play("Run").fade_in(9.0);
    animator
        .layer(1)
        .set_additive(Additive::FirstFrame)
        .play("Attack");
    let look = Steer::look_at(position + Vec3::ONE).with_limit(0.8);
    let step = Steer::reach(position + Vec3::new(0.2, 0.3, 0.2)).with_pole(position + Vec3::Z);
    animator.steer("head", look).steer("foot.l", step);
    animator
}

#[test]
fn a_query_a_readback_and_the_drawn_palette_agree_under_blending_and_ik() {
    const TRACKED: [&str; 3] = ["hand.r", "foot.l", "plume_2"];
    /// Far from the origin, where rounding is at its worst.
    const POSITION: Vec3 = Vec3::new(1000.0, 0.0, 0.0);

    let mut test = Test::drawing();
    // `Verify` compares the palette that is drawn with the CPU's, which queries use too.
    test.init_resource::<Verify>();
    let model = test.load(squire());
    let camera = test.camera;
    test.get_mut::<Transform>(camera).translation += POSITION;
    let character = test.spawn((
        Character(model),
        blending_and_steering(POSITION),
        TrackedBones::new(TRACKED),
        Transform::from_translation(POSITION),
    ));

    let mut queried_by_frame = HashMap::new();
    let mut bones_compared = 0;
    for step in 0..30 {
        // The back end changes every eight frames, and the character is hidden on every seventh.
        test.use_backend(BACKENDS[step / 8 % 2]);
        let visibility = if step % 7 == 6 {
            Visibility::Hidden
        } else {
            Visibility::Inherited
        };
        test.entity(character).insert(visibility);

        let frame = test.next_frame_number();
        test.frames(1);
        queried_by_frame.insert(frame, TRACKED.map(|name| test.bone(character, name)));

        let readback = test.get::<BoneReadback>(character);
        let Some(readback_frame) = readback.frame() else {
            continue;
        };
        assert!(frame - readback_frame <= 4, "the readback is too late");
        for (read_back, queried) in readback.iter().zip(queried_by_frame[&readback_frame]) {
            assert_near(read_back, queried, 2.0);
            bones_compared += 1;
        }
    }
    assert!(bones_compared > 75, "only {bones_compared} were compared");
    let verify = test.world().resource::<Verify>();
    assert!(verify.checked() > 8, "{verify:?}");
    assert_eq!(verify.failed(), 0, "{verify:?}");
}

#[test]
fn queries_and_readbacks_are_right_by_the_corpus() {
    let Some(corpus) = corpus() else { return };
    let file = corpus.join("khronos-fox/Fox.glb");
    let mut test = Test::drawing();
    let expected = Expected::of(&file);
    assert!(!expected.samples.is_empty(), "{file:?} has no poses");

    // The expected poses name glTF nodes, and the plugin names joints.
    let node_of_joint = throng_gltf::load(&file, &default()).unwrap().nodes;
    let joint_of_node = |node: usize| {
        let joint = node_of_joint.iter().position(|&other| other == Some(node));
        joint.unwrap()
    };

    // Each expected pose gets a character, which tracks all of its joints.
    let model = test.load(&file);
    let mut characters = Vec::new();
    for sample in &expected.samples {
        let animator = match sample.clip {
            Some(clip) => frozen_at(clip, sample.time),
            None => Animator::default(),
        };
        characters.push(test.spawn((
            Character(model.clone()),
            animator,
            TrackedBones::new(0..node_of_joint.len()),
            Visibility::Hidden,
        )));
    }
    test.frames(5);

    for (sample, character) in expected.samples.iter().zip(characters) {
        assert!(!sample.nodes.is_empty(), "a pose of {file:?} has no nodes");
        expected.check(sample, "query", |node| {
            test.bone(character, joint_of_node(node)).to_matrix()
        });
        let readback = test.get::<BoneReadback>(character);
        expected.check(sample, "readback", |node| {
            readback.get(joint_of_node(node)).unwrap().to_matrix()
        });
    }
}

#[test]
fn entities_follow_bones_in_the_same_frame_through_any_chain() {
    // A giant stands on a cart, a rider sits on the giant's head, and the rider holds a lamp.
    let mut test = Test::without_renderer();
    let model = test.load(squire());
    let cart_transform = Transform::from_xyz(3.0, 0.0, 1.0)
        .with_rotation(Quat::from_rotation_y(1.0))
        .with_scale(Vec3::splat(2.0));
    let cart = test.spawn((cart_transform, Visibility::default()));
    let giant = test.spawn((
        Character(model.clone()),
        Animator::playing("Run"),
        ChildOf(cart),
    ));
    let rider = test.spawn((
        Character(model),
        Animator::playing("Wave"),
        AttachedTo::new(giant, "head"),
    ));
    let lamp_offset = Transform::from_xyz(0.0, 0.2, 0.1);
    let lamp = test.spawn((
        AttachedTo::new(rider, "hand.l"),
        BoneOffset(lamp_offset),
        ChildOf(cart),
    ));

    for _ in 0..5 {
        test.get_mut::<Transform>(cart).translation.x += 1.0;
        test.frames(1);
        let giants_head = test.bone(giant, "head");
        assert_near(*test.get(rider), giants_head, 4.0);
        let riders_hand = test.bone(rider, "hand.l");
        assert_near(*test.get(lamp), riders_hand * lamp_offset, 4.0);
    }

    // A misspelt bone is an error that suggests the right one.
    let error = test.animator(giant).bone("hand.R", &default()).unwrap_err();
    assert!(matches!(error, BoneError::Unknown(_)));
    assert_mentions(&error, r#"Did you mean "hand.r"?"#);

    // Despawning the giant takes the whole chain with it.
    test.entity(giant).despawn();
    assert!(!test.exists(lamp));
}

#[test]
fn each_wrong_bone_that_an_entity_is_attached_to_is_refused_once() {
    let mut test = Test::server();
    test.record_events::<RequestRefused>();
    let model = test.load(squire());
    let character = test.spawn(Character(model));
    let follower = test.spawn(Transform::IDENTITY);
    for bone in ["hnad.r", "haed"] {
        test.entity(follower)
            .insert(AttachedTo::new(character, bone));
        test.frames(3);
        assert_eq!(test.take_events::<RequestRefused>().len(), 1, "{bone}");
    }
}
