//! Playback with no renderer at all.

use std::time::Duration;

use bevy::ecs::schedule::ScheduleLabel;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_testing::asset;

use crate::harness::*;

#[test]
fn events_and_root_motion_reach_the_game() {
    let mut test = Test::server();
    test.record_events::<CharacterReady>();
    test.record_events::<ClipEvent>();
    test.record_events::<ClipLooped>();
    test.record_events::<ClipFinished>();
    let mut animator =
        Animator::playing("WalkArc").with_root_motion(RootMotion::of("root").with_turn());
    animator
        .add_event("WalkArc", 0.25, "step")
        .layer(1)
        .set_mask(&Mask::below("spine"))
        .play("Attack")
        .once();
    let model = test.start_loading(squire());
    let character = test.spawn((
        Character(model),
        animator,
        Transform::from_scale(Vec3::splat(2.0)),
    ));
    test.wait_for::<CharacterReady>();
    test.frames(241);
    assert_eq!(
        test.take_events::<ClipEvent>()
            .iter()
            .map(|event| (event.entity, &*event.name))
            .collect::<Vec<_>>(),
        [(character, "step"); 4]
    );
    let finished = test.take_events::<ClipFinished>().remove(0);
    assert_eq!(
        (
            test.take_events::<ClipLooped>().len(),
            finished.layer,
            &*finished.clip_name
        ),
        (4, 1, "Attack")
    );
    // A quarter of a circle of radius 3, at twice the size.
    let place = *test.world().get::<Transform>(character).unwrap();
    assert!(
        place.translation.distance(Vec3::new(6.0, 0.0, 6.0)) < 0.06
            && place.back().dot(Vec3::X) > 0.999,
        "{place:?}"
    );
}

#[test]
fn time_can_be_scaled_paused_stepped_and_rolled_back() {
    let mut test = Test::server();
    let model = test.load(squire());
    let character = test.spawn((Character(model), Animator::playing("Idle")));
    test.frames(1);
    let mut after = |change: fn(&mut Time<Virtual>, &mut Animator)| {
        test.world_mut()
            .resource_scope(|world, mut time: Mut<Time<Virtual>>| {
                change(&mut time, &mut world.get_mut(character).unwrap())
            });
        test.frames(6);
        (test.animator(character).time() * 100.0).round()
    };
    assert_eq!(after(|time, _| time.set_relative_speed(2.0)), 20.0);
    assert_eq!(after(|time, _| time.pause()), 20.0);
    assert_eq!(
        after(|time, animator| (
            time.unpause(),
            animator
                .set_manual(true)
                .advance(Duration::from_millis(500))
        )
            .1),
        70.0
    );

    let (snapshot, hand) = (
        test.animator(character).clone(),
        test.bone(character, "hand.l"),
    );
    test.animator(character).play("Wave");
    assert_ne!(test.bone(character, "hand.l"), hand);
    test.entity(character).insert(snapshot);
    assert_eq!(test.bone(character, "hand.l"), hand);
}

#[test]
fn borrowed_clips_can_be_asked_for_at_once_and_are_shared() {
    let mut test = Test::server();
    test.record_events::<RequestRefused>();
    let model = test.load(squire());
    let veteran = test.spawn((Character(model.clone()), Animator::playing("Idle")));
    test.frames(2);
    let clips = test.start_loading(asset("more_clips.glb"));
    test.animator(veteran)
        .add_clips(clips.clone(), BoneLengths::Keep)
        .play("Bow")
        .fade_in(0.1);
    let recruit = test.spawn((
        Character(model),
        Animator::playing("Cheer").with_clips(clips, BoneLengths::Keep),
    ));
    test.run_until("the clips", |world| {
        world.get::<Animator>(recruit).unwrap().clip().is_some()
    });
    let [veteran, recruit] = [veteran, recruit].map(|entity| test.animator(entity).clone());
    assert_eq!(
        (
            veteran.clip_name(),
            recruit.clip_name(),
            test.take_events::<RequestRefused>().len()
        ),
        (Some("Bow"), Some("Cheer"), 0)
    );
    assert!(std::sync::Arc::ptr_eq(
        veteran.model().unwrap(),
        recruit.model().unwrap()
    ));
}

#[test]
fn a_wrong_request_is_heard_from_any_schedule_and_in_any_crowd() {
    for schedule in [First.intern(), Update.intern(), Last.intern()] {
        let mut test = Test::server();
        test.record_events::<RequestRefused>();
        test.add_systems(schedule, |mut asking: Query<&mut Animator, Added<Name>>| {
            asking
                .iter_mut()
                .for_each(|mut animator| _ = animator.play("Runn"));
        });
        let character = (Character(test.load(squire())), Animator::playing("Run"));
        let crowd: Vec<_> = test
            .world_mut()
            .spawn_batch(vec![character; 3000])
            .collect();
        test.frames(3);
        for asking in [&crowd[..1], &crowd[1..]] {
            test.world_mut()
                .insert_batch(asking.iter().map(|&entity| (entity, Name::new("asks"))));
            test.frames(2);
            assert_eq!(
                test.take_events::<RequestRefused>().len(),
                asking.len(),
                "{schedule:?}"
            );
        }
    }
}
