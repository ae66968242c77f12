//! What acts on one layer, and what on all of them.

use throng_core::{BlendSpace, Easing, Playable};

use crate::fixtures::{bound_playback, seconds};

#[test]
fn a_time_scale_and_stop_all_reach_every_layer_and_their_plain_twins_do_not() {
    let mut playback = bound_playback();
    playback.play("Walk");
    playback.layer(1).play("Lift").fade_in(1.0);
    playback
        .set_speed(0.5)
        .set_time_scale(2.0)
        .advance(seconds(0.25));
    let upper = playback.layer_state(1).unwrap();
    assert_eq!(
        (playback.time(), upper.time(), upper.shown_weight()),
        (0.25, 0.5, 0.5)
    );

    assert!(playback.stop().layer_state(1).unwrap().playing().is_some());
    assert!(
        playback
            .stop_all()
            .layer_state(1)
            .unwrap()
            .playing()
            .is_none()
    );
}

#[test]
fn the_shown_weight_follows_a_fade_out_and_the_weight_does_not() {
    let mut playback = bound_playback();
    playback.layer(1).set_weight(0.5).play("Lift");
    playback.layer(1).fade_out(1.0, Easing::Linear);
    playback.advance(seconds(0.5));
    let upper = playback.layer_state(1).unwrap();
    assert_eq!((upper.weight(), upper.shown_weight()), (0.5, 0.25));
}

#[test]
fn the_queue_can_be_read_and_keeps_a_one_shot_from_letting_go() {
    let mut playback = bound_playback();
    playback.play("Run").one_shot(0.1);
    playback.queue("Lift").once();
    assert!(
        playback
            .layer_state(0)
            .unwrap()
            .queued()
            .eq([&Playable::from("Lift")])
    );
    playback.advance(seconds(5.0));
    assert_eq!(playback.layer_state(0).unwrap().queued().len(), 0);
    assert!(playback.is_finished() && playback.clip_name() == Some("Lift"));
}

#[test]
fn a_single_pose_does_not_hurry_the_clips_that_it_is_blended_with() {
    let mut playback = bound_playback();
    playback.play(BlendSpace::line([
        ("Pose", 0.0),
        ("Walk", 1.0),
        ("Run", 2.0),
    ]));
    for (position, duration) in [(0.0, 0.0), (0.01, 1.0), (0.5, 1.0), (1.5, 0.75)] {
        assert_eq!(playback.set_blend(position).duration(), Some(duration));
    }
}
