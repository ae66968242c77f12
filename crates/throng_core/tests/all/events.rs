//! Which events, loops and ends a clip reports, and in what order.

use throng_core::PlayMode;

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
