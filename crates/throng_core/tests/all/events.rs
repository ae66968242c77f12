//! Which events, loops and ends a clip reports, and in what order.

use throng_core::{MAX_LAYERS, Notice, PlayMode, Playback};

use crate::fixtures::{bound_playback, seconds, take_notices};

/// The notices of playing the one-second `Walk` for `time` seconds, with an event at each end and
/// one in the middle. Neither an event on another clip nor time spent paused may add to them.
fn notices_of_walk(mode: PlayMode, speed: f32, time: f64) -> String {
    let mut playback = bound_playback();
    playback
        .add_event("Walk", 0.0, "start")
        .add_event("Walk", 0.5, "mid")
        .add_event("Walk", 1.0, "end")
        .add_event("Run", 0.1, "other");
    playback.play("Walk").mode(mode).speed(speed);
    playback.pause().advance(seconds(5.0));
    playback.resume().advance(seconds(time));
    take_notices(&mut playback).join(" ")
}

#[test]
fn events_fire_once_for_each_crossing() {
    assert_eq!(
        notices_of_walk(PlayMode::Loop, 1.0, 2.25),
        "start mid end loop start mid end loop start"
    );
    assert_eq!(
        notices_of_walk(PlayMode::Loop, -1.0, 1.25),
        "start end mid start loop end"
    );
    assert_eq!(
        notices_of_walk(PlayMode::Once, 1.0, 9.0),
        "start mid end finish"
    );
    assert_eq!(
        notices_of_walk(PlayMode::Once, -1.0, 9.0),
        "end mid start finish"
    );
    assert_eq!(
        notices_of_walk(PlayMode::PingPong, 1.0, 2.6),
        "start mid end mid start loop mid"
    );
    assert_eq!(notices_of_walk(PlayMode::Loop, 0.0, 9.0), "");
}

/// What the drained notices of a playback add up to.
#[derive(Debug, Default, PartialEq)]
struct Totals {
    notices: usize,
    loops: u64,
    events: u64,
}

fn take_totals(playback: &mut Playback) -> Totals {
    let mut totals = Totals::default();
    for notice in playback.drain_notices() {
        totals.notices += 1;
        match notice {
            Notice::Looped { count, .. } => totals.loops += count,
            Notice::Event { count, .. } => totals.events += count,
            _ => {}
        }
    }
    totals
}

#[test]
fn a_huge_speed_gives_few_notices_whose_counts_add_up() {
    // A mode, a speed, and the loops in a quarter of a second. Each passes the event 2^20 times.
    let cases = [
        (PlayMode::Loop, 4_194_304.0, 1 << 20),
        (PlayMode::Loop, -4_194_304.0, 1 << 20),
        (PlayMode::PingPong, 4_194_304.0, 1 << 19),
    ];
    for (mode, speed, loops) in cases {
        let mut playback = bound_playback();
        playback.add_event("Walk", 0.5, "mid");
        playback.play("Walk").mode(mode).speed(speed);
        for _frame in 0..3 {
            playback.advance(seconds(0.25));
            let totals = take_totals(&mut playback);
            assert!(totals.notices <= 3, "{totals:?}");
            assert_eq!((totals.loops, totals.events), (loops, 1 << 20));
        }
    }

    let mut playback = bound_playback();
    playback.play("Walk").speed(f32::MAX);
    playback.advance(seconds(0.25));
    assert_eq!(take_totals(&mut playback).loops, u64::MAX);
}

#[test]
fn all_layers_and_steps_of_a_frame_share_one_limit() {
    let mut playback = bound_playback();
    playback.play("Run").speed(4.0).once();
    playback.queue("Lift");
    for layer in 1..MAX_LAYERS {
        playback.layer(layer).play("Walk").speed(64.0);
    }
    playback.advance(seconds(0.25));

    // The queue cuts the frame into two steps, and 23 loops may be listed.
    let totals = take_totals(&mut playback);
    assert_eq!(totals.loops, 15 * 16);
    assert!(totals.notices <= 23 + 2 * MAX_LAYERS, "{totals:?}");
}

#[test]
fn a_long_frame_at_an_ordinary_speed_lists_every_pass() {
    let mut playback = bound_playback();
    playback.add_event("Walk", 0.5, "mid").play("Walk");
    playback.advance(seconds(1000.0));
    let expected = Totals {
        notices: 2000,
        loops: 1000,
        events: 1000,
    };
    assert_eq!(take_totals(&mut playback), expected);
}
