//! A wrong request is ignored, and reported once however often it is made.

use throng_core::glam::Vec3;
use throng_core::{MAX_LAYERS, Mask, Playback, Steer};

use crate::fixtures::{bound_playback, hand_position, seconds, take_notices};

/// Makes a wrong request three times, and checks that it leaves the pose alone and gives one error,
/// whose text has `cause` in it. It does so with NaN and with infinity as the request's bad number.
#[track_caller]
fn assert_refused(cause: &str, request: fn(&mut Playback, f32)) {
    for bad_number in [f32::NAN, f32::INFINITY] {
        let mut playback = bound_playback();
        playback.play("Walk");
        playback.layer(1).set_weight(0.5).play("Lift");
        let mut untouched = playback.clone();

        for _ in 0..3 {
            request(&mut playback, bad_number);
        }
        playback.advance(seconds(0.7));
        untouched.advance(seconds(0.7));

        let notices = take_notices(&mut playback);
        assert_eq!(notices.len(), 1, "{notices:?}");
        assert!(notices[0].contains(cause), "{notices:?}");
        assert_eq!(hand_position(&playback), hand_position(&untouched));
    }
}

#[test]
fn bad_requests_are_reported_once_and_change_nothing() {
    assert_refused("speed", |playback, bad| {
        playback.set_speed(bad);
    });
    assert_refused("speed", |playback, bad| {
        playback.play("Run").speed(bad);
    });
    assert_refused("time", |playback, bad| {
        playback.seek(bad);
    });
    assert_refused("time", |playback, bad| {
        playback.add_event("Walk", bad, "step");
    });
    assert_refused("fade", |playback, bad| {
        playback.play("Run").fade_in(bad);
    });
    assert_refused("weight", |playback, bad| {
        playback.layer(1).set_weight(bad);
    });
    assert_refused("weight", |playback, bad| {
        let mask = Mask::none().with_bone("hand", bad);
        playback.layer(1).set_mask(&mask);
    });
    assert_refused("weight", |playback, bad| {
        playback.set_morph("smile", bad);
    });
    assert_refused("blend space", |playback, bad| {
        playback.set_blend(bad);
    });
    assert_refused("steering", |playback, bad| {
        playback.steer("hand", Steer::look_at(Vec3::splat(bad)));
    });
    assert_refused("no layer 16", |playback, _| {
        playback.layer(MAX_LAYERS).play("Run");
    });
    assert_refused(r#"no bone "hnad". Did you mean "hand"?"#, |playback, _| {
        playback.steer("hnad", Steer::look_at(Vec3::X));
    });
}

#[test]
fn a_refused_request_creates_no_layer() {
    let mut playback = bound_playback();
    playback.layer(3).set_weight(f32::NAN);
    playback.layer(2).set_mask(&Mask::below("hnad"));
    assert!(playback.layer_state(1).is_none());
}
