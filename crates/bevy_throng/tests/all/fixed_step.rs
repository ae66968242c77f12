//! Playback in Bevy's fixed step: the same on every tick at any frame rate, and smooth between ticks.

use std::time::Duration;

use bevy::app::FixedMain;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_throng::prelude::*;
use bevy_throng::{MachineAsset, Playback, StateMachine};

use crate::harness::*;

/// All that a game can see of its character in one tick.
#[derive(Clone, Debug, PartialEq)]
struct Seen {
    saved: String,
    transform: Transform,
    hand: Option<GlobalTransform>,
    events: Vec<String>,
}

#[derive(Resource)]
struct Game {
    /// The character that is spawned in the first tick.
    soldier: (Character, StateMachines),
    /// What has been heard in this tick.
    events: Vec<String>,
    /// One for each tick so far.
    history: Vec<Seen>,
    snapshots: Vec<(Animator, Transform)>,
}

/// Makes requests that are random, but the same for each tick of any run.
fn play(mut game: ResMut<Game>, mut animators: Query<&mut Animator>, mut commands: Commands) {
    let Ok(mut animator) = animators.single_mut() else {
        let mut animator = Animator::default().with_root_motion(RootMotion::of("root"));
        // At its whole weight, waving would stop the walk.
        animator.layer(1).set_weight(0.5);
        commands.spawn((
            game.soldier.clone(),
            animator,
            Transform::from_xyz(900.0, 0.0, 900.0),
        ));
        return;
    };
    let mut random = fastrand::Rng::with_seed(game.history.len() as u64);
    match random.u32(0..40) {
        _ if game.history.len() % 300 == 20 => _ = animator.fire("attack"),
        0..4 => _ = animator.set_float("speed", random.f32() * 3.0 - 0.5),
        4 => {
            _ = animator
                .layer(1)
                .restart("Wave")
                .fade_in(random.f32())
                .one_shot(0.2)
        }
        _ => {}
    }
    game.events.push("requests".into());
}

fn record(mut game: ResMut<Game>, character: Single<(&Animator, &Transform)>) {
    let (animator, &transform) = *character;
    let seen = Seen {
        saved: serde_json::to_string::<Playback>(animator).unwrap(),
        transform,
        hand: animator.bone("hand.r", &transform.into()).ok(),
        events: std::mem::take(&mut game.events),
    };
    game.history.push(seen);
    game.snapshots.push((animator.clone(), transform));
}

fn fixed_server() -> Test {
    let plugin = ThrongPlugin::default().with_fixed_step();
    Test::with_plugin((MinimalPlugins, asset_plugin()), plugin, |_| {})
}

fn set_frame_rate(test: &mut Test, rate: u32) {
    test.insert_resource(TimeUpdateStrategy::ManualDuration(
        Duration::from_secs(1) / rate,
    ));
}

const TICK_COUNT: usize = 400;

fn play_game(frame_rate: u32) -> Test {
    let mut test = fixed_server();
    let squire = test.load(squire());
    let annotations = ClipAnnotations::default()
        .event("WalkArc", 0.5, "step")
        .window("Attack", 0.3..0.6, "hit");
    test.world_mut()
        .resource_mut::<AnnotatedFiles>()
        .insert(squire.clone(), annotations);
    // Of the squire's gaits, only this one leaves its place.
    let text = std::fs::read_to_string(throng_testing::asset("soldier.machine.ron")).unwrap();
    let machine = StateMachine::from_ron("travelling", &text.replace("Walk", "WalkArc")).unwrap();
    let machines = StateMachines::new(test.world_mut().add_asset::<MachineAsset>(machine));
    test.insert_resource(Game {
        soldier: (Character(squire), machines),
        events: Vec::new(),
        history: Vec::new(),
        snapshots: Vec::new(),
    });
    test.add_systems(FixedUpdate, play)
        .add_systems(FixedLast, record)
        .add_observer(|event: On<ClipEvent>, mut game: ResMut<Game>| {
            game.events.push(event.name.clone())
        })
        .add_observer(|event: On<ClipWindowEnded>, mut game: ResMut<Game>| {
            game.events.push(event.name.to_string())
        })
        .add_observer(|event: On<StateEntered>, mut game: ResMut<Game>| {
            game.events.push(event.state.to_string())
        });
    set_frame_rate(&mut test, frame_rate);
    test.run_until("the ticks", |world| {
        world.resource::<Game>().history.len() >= TICK_COUNT
    });
    test
}

fn history_of(test: &Test) -> Vec<Seen> {
    test.world().resource::<Game>().history[..TICK_COUNT].to_vec()
}

#[track_caller]
fn assert_same_ticks(actual: &[Seen], expected: &[Seen]) {
    for (tick, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert_eq!(actual, expected, "tick {tick}");
    }
}

#[test]
fn every_tick_is_the_same_at_12_60_and_144_frames_a_second() {
    let expected = history_of(&play_game(60));
    for name in ["step", "hit", "Move", "Attack"] {
        // Each comes inside its tick, before the game's own systems.
        let has_it_first = |seen: &Seen| seen.events.first().is_some_and(|event| event == name);
        assert!(expected.iter().any(has_it_first), "{name}");
    }
    let place_at = |tick: usize| expected[tick].transform.translation;
    assert!(place_at(TICK_COUNT - 1).distance(place_at(0)) > 0.3);
    for frame_rate in [12, 144] {
        assert_same_ticks(&history_of(&play_game(frame_rate)), &expected);
    }
}

#[test]
fn rolling_back_and_replaying_gives_the_same_ticks_from_a_clone_or_a_save() {
    let mut test = play_game(60);
    let expected = history_of(&test);
    let character = test.single::<With<Character>>();
    for (round, tick) in (3..TICK_COUNT - 1).step_by(37).enumerate() {
        let mut game = test.world_mut().resource_mut::<Game>();
        game.history.truncate(tick + 1);
        game.snapshots.truncate(tick + 1);
        let (mut animator, transform) = game.snapshots[tick].clone();
        if round % 2 == 1 {
            *animator = serde_json::from_str(&expected[tick].saved).unwrap();
        }
        test.entity(character).insert((animator, transform));
        for _ in tick + 1..TICK_COUNT {
            test.world_mut().run_schedule(FixedMain);
        }
        assert_same_ticks(&history_of(&test), &expected);
        test.frames(2);
    }
}

#[test]
fn a_rollback_to_the_very_place_that_was_drawn_is_not_missed() {
    // Each frame is one tick, so it draws the tick before.
    let mut test = play_game(64);
    let character = test.single::<With<Character>>();
    let start = *test.get::<Transform>(character);
    for _ in 0..150 {
        test.frames(1);
        let mut game = test.world_mut().resource_mut::<Game>();
        let last = game.history.pop().unwrap();
        game.snapshots.pop();
        let snapshot = game.snapshots.last().unwrap().clone();
        test.entity(character).insert(snapshot);
        test.world_mut().run_schedule(FixedMain);
        assert_eq!(test.world().resource::<Game>().history.last(), Some(&last));
    }
    assert_ne!(*test.get::<Transform>(character), start);
}

#[test]
fn the_drawn_pose_and_place_are_those_of_one_tick_ago() {
    let step = Duration::from_millis(50);
    let mut test = fixed_server();
    test.insert_resource(Time::<Fixed>::from_duration(step));
    let model = test.load(squire());
    let mut animator = Animator::playing("WalkArc").with_root_motion(RootMotion::of("root"));
    animator.queue("Run").fade_in(0.12);
    let character = test.spawn((Character(model.clone()), animator.clone()));
    test.run_until("the first tick", |world| {
        world.get::<Animator>(character).unwrap().time() > 0.0
    });

    // The reference is advanced by hand, on every frame.
    animator.bind(&test.model(&model));
    animator.advance(test.world().resource::<Time<Fixed>>().overstep());
    let mut travel = Vec3::ZERO;
    for _ in 0..90 {
        travel += animator.take_root_motion().translation;
        let place = *test.get::<Transform>(character);
        // The place goes in a straight line between ticks, and the pose is exact.
        assert!(
            place.translation.abs_diff_eq(travel, 0.01),
            "{place:?} and {travel}"
        );
        let expected = animator.bone("hand.r", &place.into()).unwrap();
        assert_near(test.bone(character, "hand.r"), expected, 1.0);
        test.frames(1);
        animator.advance(Duration::from_secs(1) / 60);
    }

    // What the game sets between ticks is kept.
    test.get_mut::<Transform>(character).translation = Vec3::X * 50.0;
    test.frames(4);
    assert_eq!(test.get::<Transform>(character).translation.x, 50.0);
}

#[test]
fn each_way_of_drawing_shows_the_interpolated_pose() {
    let mut test = Test::drawing_with_plugin(
        plugins(default()),
        ThrongPlugin::default().with_fixed_step(),
        |_| {},
    );
    test.insert_resource(Time::<Fixed>::from_hz(4.0));
    let model = test.load(squire());
    for is_instanced in [false, true] {
        let character = test.spawn((Character(model.clone()), Animator::playing("Run")));
        if is_instanced {
            test.entity(character).insert(Instanced);
        }
        test.run_until("a frame between ticks", |world| {
            let has_ticked = world.get::<Animator>(character).unwrap().time() > 0.3;
            has_ticked && world.resource::<Time<Fixed>>().overstep_fraction() > 0.4
        });
        test.world_mut().resource_mut::<Time<Virtual>>().pause();
        let drawn = test.settled_picture();

        let lag = 0.25
            - test
                .world()
                .resource::<Time<Fixed>>()
                .overstep()
                .as_secs_f32();
        let time = test.get::<Animator>(character).time() - lag;
        test.entity(character).insert(frozen_at("Run", time));
        assert_same(&drawn, &test.settled_picture(), "between ticks");
        assert_shows_squire(&drawn);
        test.entity(character).despawn();
        test.world_mut().resource_mut::<Time<Virtual>>().unpause();
    }
}

#[test]
fn a_snapshot_that_is_stepped_by_hand_repeats_nothing() {
    let mut test = Test::server();
    test.record_events::<ClipEvent>();
    let model = test.load(squire());
    let mut animator = Animator::playing("WalkArc").with_root_motion(RootMotion::of("root"));
    animator.set_manual(true).add_event("WalkArc", 0.25, "step");
    let character = test.spawn((Character(model), animator));
    test.frames(1);
    test.animator(character).advance(Duration::from_millis(500));
    let cloned = test.animator(character).clone();
    let mut loaded = cloned.clone();
    *loaded = serde_json::from_value(serde_json::to_value(&*cloned).unwrap()).unwrap();
    test.frames(1);
    let place = *test.get::<Transform>(character);
    assert!(place.translation.length() > 0.2 && test.take_events::<ClipEvent>().len() == 1);

    for snapshot in [cloned, loaded] {
        test.animator(character).restore(snapshot);
        assert_eq!(test.get::<Animator>(character).clip_name(), Some("WalkArc"));
        test.frames(2);
        assert_eq!(*test.get::<Transform>(character), place);
        assert!(test.take_events::<ClipEvent>().is_empty());
    }
}
