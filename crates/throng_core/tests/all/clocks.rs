//! The time of a playing clip: modes, speeds, restarts, the queue, and very long runs.

use std::time::Duration;

use throng_core::PlayMode;

use crate::fixtures::{bound_playback, hand_position, seconds, take_notices};

#[test]
fn modes_and_speeds_give_the_right_time() {
    // A mode, a speed, and the time in the one-second clip after 1.25 seconds.
    let cases = [
        (PlayMode::Loop, 1.0, 0.25),
        (PlayMode::Loop, -1.0, 0.75),
        (PlayMode::Loop, 0.0, 0.0),
        (PlayMode::Once, 1.0, 1.0),
        (PlayMode::Once, -0.4, 0.5),
        (PlayMode::PingPong, 1.0, 0.75),
        (PlayMode::PingPong, -2.0, 0.5),
    ];
    for (mode, speed, expected_time) in cases {
        let mut playback = bound_playback();
        playback.play("Walk").mode(mode).speed(speed);
        playback.advance(seconds(1.25));

        // `Walk` goes 1 along Z in a second, so the pose tells the time too.
        for time in [playback.time(), hand_position(&playback).z] {
            assert!((time - expected_time).abs() < 1e-6, "{mode:?} at {speed}");
        }
        let should_finish = mode == PlayMode::Once && speed == 1.0;
        assert_eq!(playback.is_finished(), should_finish);
    }
}

#[test]
fn play_can_be_called_every_frame_and_restart_restarts() {
    let mut playback = bound_playback();
    playback.play("Walk");
    playback.advance(seconds(0.5));

    // Clip 0 is `Walk`, so this changes nothing, not even the speed.
    playback.play(0).speed(9.0);
    assert_eq!(playback.time(), 0.5);
    assert_eq!(playback.speed(), 1.0);
    assert_eq!(playback.clip_name(), Some("Walk"));

    playback.restart("Walk");
    assert_eq!(playback.time(), 0.0);
}

#[test]
fn a_queued_clip_starts_exactly_when_the_last_one_finishes() {
    let mut playback = bound_playback();
    playback.play("Pose").once();
    playback.queue("Run").once();
    playback.queue("Walk").fade_in(0.1);

    // `Pose` takes no time and `Run` takes half a second, which leaves a quarter for `Walk`.
    playback.advance(seconds(0.75));
    assert_eq!(playback.clip_name(), Some("Walk"));
    assert_eq!(playback.time(), 0.25);
    assert_eq!(take_notices(&mut playback), ["finish", "finish"]);
}

#[test]
fn a_clock_is_as_smooth_after_thirty_days() {
    let mut playback = bound_playback();
    playback.play("Walk").speed(1.1);
    for _hour in 0..30 * 24 {
        playback.advance(Duration::from_hours(1));
        // Dropping the iterator discards the hour's thousands of loops.
        drop(playback.drain_notices());
    }

    for _frame in 0..100 {
        let time_before = playback.time();
        playback.advance(Duration::from_millis(4));
        let time_moved = (playback.time() - time_before).rem_euclid(1.0);
        assert!((time_moved - 0.0044).abs() < 1e-6);
    }
}
