//! Playback in an app with no renderer at all, such as a game server.

use std::sync::Arc;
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

    let root_motion = RootMotion::of("root").with_turn();
    let mut animator = Animator::playing("WalkArc").with_root_motion(root_motion);
    animator.add_event("WalkArc", 0.25, "step");
    animator
        .layer(1)
        .set_mask(&Mask::below("spine"))
        .play("Attack")
        .once();
    let model = test.start_loading(squire());
    let twice_the_size = Transform::from_scale(Vec3::splat(2.0));
    let character = test.spawn((Character(model), animator, twice_the_size));
    test.wait_for::<CharacterReady>();

    // "WalkArc" is one second long, so this is just over four loops.
    test.frames(4 * 60 + 1);
    assert_eq!(test.take_events::<ClipLooped>().len(), 4);
    let steps = test.take_events::<ClipEvent>();
    assert_eq!(steps.len(), 4);
    for step in steps {
        assert_eq!(step.entity, character);
        assert_eq!(step.name, "step");
    }
    let finished = &test.take_events::<ClipFinished>()[0];
    assert_eq!(finished.layer, 1);
    assert_eq!(finished.clip_name, "Attack");

    // Four loops walk a quarter of a circle of radius 3, or of radius 6 at twice the size.
    let transform = test.get::<Transform>(character);
    let end_of_arc = Vec3::new(6.0, 0.0, 6.0);
    let miss = transform.translation.distance(end_of_arc);
    assert!(miss < 0.06, "{transform:?}");
    // A glTF character faces +Z, which Bevy calls back.
    assert!(transform.back().dot(Vec3::X) > 0.999, "{transform:?}");
}

fn game_clock(test: &mut Test) -> Mut<'_, Time<Virtual>> {
    test.world_mut().resource_mut()
}

/// Runs frames for a tenth of a second, and returns the time of the character's clip, rounded to
/// hundredths of a second.
fn hundredths_after_a_tenth(test: &mut Test, character: Entity) -> f32 {
    test.frames(6);
    (test.animator(character).time() * 100.0).round()
}

#[test]
fn time_can_be_scaled_paused_stepped_and_rolled_back() {
    let mut test = Test::server();
    let model = test.load(squire());
    let character = test.spawn((Character(model), Animator::playing("Idle")));
    test.frames(1);

    game_clock(&mut test).set_relative_speed(2.0);
    assert_eq!(hundredths_after_a_tenth(&mut test, character), 20.0);

    game_clock(&mut test).pause();
    assert_eq!(hundredths_after_a_tenth(&mut test, character), 20.0);

    // A manual animator ignores the clock, and moves only by what it is given.
    game_clock(&mut test).unpause();
    test.animator(character)
        .set_manual(true)
        .advance(Duration::from_millis(500));
    assert_eq!(hundredths_after_a_tenth(&mut test, character), 70.0);

    // Putting a copy of the animator back restores the pose at once.
    let snapshot = test.animator(character).clone();
    let hand = test.bone(character, "hand.l");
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
    let old_character = test.spawn((Character(model.clone()), Animator::playing("Idle")));
    test.frames(2);

    // Both characters ask for a clip of a file that has not loaded yet.
    let clips = test.start_loading(asset("more_clips.glb"));
    test.animator(old_character)
        .add_clips(clips.clone(), BoneLengths::Keep)
        .play("Bow")
        .fade_in(0.1);
    let new_character = test.spawn((
        Character(model),
        Animator::playing("Cheer").with_clips(clips, BoneLengths::Keep),
    ));
    test.run_until("the clips", |world| {
        let animator = world.get::<Animator>(new_character).unwrap();
        animator.clip().is_some()
    });
    assert!(test.take_events::<RequestRefused>().is_empty());

    let old = test.get::<Animator>(old_character);
    let new = test.get::<Animator>(new_character);
    assert_eq!(old.clip_name(), Some("Bow"));
    assert_eq!(new.clip_name(), Some("Cheer"));
    assert!(Arc::ptr_eq(old.model().unwrap(), new.model().unwrap()));
}

/// Makes a character ask, once, for a clip that it does not have.
#[derive(Component)]
struct AsksForMissingClip;

fn ask_for_missing_clip(mut animators: Query<&mut Animator, Added<AsksForMissingClip>>) {
    for mut animator in &mut animators {
        animator.play("Runn");
    }
}

#[test]
fn a_wrong_request_is_heard_from_any_schedule_and_in_any_crowd() {
    for schedule in [First.intern(), Update.intern(), Last.intern()] {
        let mut test = Test::server();
        test.record_events::<RequestRefused>();
        test.add_systems(schedule, ask_for_missing_clip);
        let model = test.load(squire());
        let batch = vec![(Character(model), Animator::playing("Run")); 3000];
        let crowd: Vec<Entity> = test.world_mut().spawn_batch(batch).collect();
        test.frames(3);

        // First one character asks, and then all the others at once.
        for askers in [&crowd[..1], &crowd[1..]] {
            let markers = askers.iter().map(|&entity| (entity, AsksForMissingClip));
            test.world_mut().insert_batch(markers);
            test.frames(2);
            let refusals = test.take_events::<RequestRefused>();
            assert_eq!(refusals.len(), askers.len(), "{schedule:?}");
        }
    }
}

#[test]
fn root_motion_covers_the_same_ground_far_from_the_origin() {
    let far_out = Vec3::new(100_000.0, 0.0, -100_000.0);
    // The gap between two `f32` there.
    let resolution = 1.0 / 128.0;

    let mut test = Test::server();
    let model = test.load(squire());
    for speed in [1.0, 0.1] {
        let animator = Animator::playing("WalkArc")
            .with_speed(speed)
            .with_root_motion(RootMotion::of("root").with_turn());
        let walker = (Character(model.clone()), animator);
        let near = test.spawn((walker.clone(), Transform::IDENTITY));
        let far = test.spawn((walker, Transform::from_translation(far_out)));
        test.frames(240);

        let expected = test.get::<Transform>(near).translation;
        let travelled = test.get::<Transform>(far).translation - far_out;
        assert!(expected.length() > 10.0 * resolution, "{expected}");
        assert!(
            travelled.abs_diff_eq(expected, resolution),
            "{travelled} for {expected}"
        );
    }
}
