//! Rays, spheres and finished clips.

use std::collections::HashSet;

use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{MemberHit, MembersFinished, RayAnswered, SphereAnswered};

use super::held_at;
use crate::harness::*;

fn cast(
    test: &mut Test,
    crowd: Entity,
    origin: Vec3,
    direction: Dir3,
    length: f32,
) -> Option<MemberHit> {
    let query = test
        .crowd(crowd)
        .cast_ray(Ray3d::new(origin, direction), length);
    let answer = test.wait_for::<RayAnswered>();
    assert_eq!((answer.entity, answer.query), (crowd, query));
    answer.hit
}

#[test]
fn a_ray_finds_the_nearest_posed_body() {
    let (mut test, model) = Test::with_squire();
    test.record_events::<RayAnswered>();
    let mut crowd = Crowd::new(model.clone());
    let file = crowd.add_all((0..300).map(|place| held_at(Vec3::Z * place as f32, "Idle", 0.0)));
    let waver = crowd.add(held_at(Vec3::X * 5.0, "Wave", 0.4));
    let crowd = test.spawn((crowd, Transform::from_xyz(0.0, 0.0, 100.0)));

    let chest = Vec3::new(0.0, 1.2, 500.0);
    let hit = cast(&mut test, crowd, chest, Dir3::NEG_Z, f32::INFINITY).unwrap();
    assert_eq!(hit.member, file[299]);
    assert!((399.05..399.3).contains(&hit.point.z), "{hit:?}");
    assert!((hit.distance - (500.0 - hit.point.z)).abs() < 1e-3);
    assert!(cast(&mut test, crowd, chest, Dir3::NEG_Z, 100.0).is_none());
    assert!(cast(&mut test, crowd, chest, Dir3::Z, 1000.0).is_none());
    assert!(cast(&mut test, crowd, Vec3::NAN, Dir3::Z, 1000.0).is_none());
    test.crowd(crowd)
        .member(file[299])
        .unwrap()
        .set_hidden(true);
    assert_eq!(
        cast(&mut test, crowd, chest, Dir3::NEG_Z, 1000.0)
            .unwrap()
            .member,
        file[298]
    );

    // One that is removed while the ray is under way is looked through.
    let ray = Ray3d::new(chest, Dir3::NEG_Z);
    let query = test.crowd(crowd).cast_ray(ray, 1000.0);
    test.frames(1);
    test.crowd(crowd).remove(file[298]).unwrap();
    let answer = test.wait_for::<RayAnswered>();
    assert_eq!(
        (answer.query, answer.hit.unwrap().member),
        (query, file[297])
    );

    // It meets a raised hand, and passes there once the hand is down.
    let place = Transform::from_xyz(5.0, 0.0, 100.0);
    let character = test.spawn((Character(model), super::holding("Wave", 0.4), place));
    test.frames(1);
    let hands = ["hand.l", "hand.r"].map(|hand| test.bone(character, hand).translation());
    let raised = if hands[0].y > hands[1].y {
        hands[0]
    } else {
        hands[1]
    };
    let hit = cast(&mut test, crowd, raised + Vec3::Z * 3.0, Dir3::NEG_Z, 10.0).unwrap();
    assert_eq!(hit.member, waver);
    test.crowd(crowd).member(waver).unwrap().play("Idle");
    assert!(cast(&mut test, crowd, raised + Vec3::Z * 3.0, Dir3::NEG_Z, 10.0).is_none());
}

#[test]
fn a_sphere_lists_the_members_in_it_and_never_one_that_came_later() {
    let (mut test, model) = Test::with_squire();
    test.stop_drawing();
    test.record_events::<SphereAnswered>();
    let mut crowd = Crowd::new(model);
    let line = crowd.add_all((0..1000).map(|place| Member::at(Vec3::X * place as f32)));
    crowd.find_in_sphere(Vec3::new(500.0, 10.0, 0.0), 2.5, 100);
    let crowd = test.spawn((crowd, Transform::from_xyz(0.0, 10.0, 0.0)));
    let answer = test.wait_for::<SphereAnswered>();
    assert_eq!(
        (answer.members.as_slice(), answer.total),
        (&line[498..=502], 5)
    );

    test.crowd(crowd).find_in_sphere(Vec3::ZERO, 1e6, 10);
    let answer = test.wait_for::<SphereAnswered>();
    assert_eq!((answer.members.len(), answer.total), (10, 1000));

    test.crowd(crowd).find_in_sphere(Vec3::Y * 10.0, 1.5, 10);
    test.frames(1);
    test.crowd(crowd).remove(line[0]).unwrap();
    test.crowd(crowd).add(default());
    assert_eq!(test.wait_for::<SphereAnswered>().members, [line[1]]);

    // More than one frame takes are all answered, in order.
    let asked: Vec<_> = (0..150)
        .map(|_| test.crowd(crowd).find_in_sphere(Vec3::ZERO, 1.0, 1))
        .collect();
    test.frames(8);
    let answered = test.take_events::<SphereAnswered>();
    assert!(answered.iter().map(|answer| answer.query).eq(asked));
}

#[test]
fn each_finished_clip_is_heard_of_once_in_bounded_lists() {
    let (mut test, model) = Test::with_squire();
    test.stop_drawing();
    test.record_events::<MembersFinished>();
    let attack = test.model(&model).clip_id("Attack").unwrap();
    let once = Member::default()
        .playing("Attack")
        .with_mode(PlayMode::Once);
    let mut crowd = Crowd::new(model);
    let mut expected = crowd.add_all(vec![once.clone().with_phase(0.95); 10_000]);
    expected.push(crowd.add(once.clone().with_phase(1.0)));
    expected.push(crowd.add(once.clone().with_speed(-20.0)));
    crowd.add(once.with_speed(0.0));
    crowd.add(Member::default().playing("Attack").with_speed(20.0));
    let crowd = test.spawn(crowd);
    test.frames(15);

    let mut heard = HashSet::new();
    for event in test.take_events::<MembersFinished>() {
        assert!(event.members.len() <= 4096);
        for (member, clip) in event.members {
            assert_eq!(clip, attack);
            assert!(heard.insert(member));
        }
    }
    assert_eq!(heard, expected.iter().copied().collect());

    // Changing a member that has finished is no news, and playing its clip again is.
    test.crowd(crowd)
        .member(expected[0])
        .unwrap()
        .set_speed(2.0)
        .set_tag(1);
    test.crowd(crowd)
        .member(expected[1])
        .unwrap()
        .restart("Attack")
        .once()
        .speed(30.0);
    test.frames(10);
    let events = test.take_events::<MembersFinished>();
    assert_eq!(events.len(), 1);
    assert_eq!(events[0].members, [(expected[1], attack)]);
}
