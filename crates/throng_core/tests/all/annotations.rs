//! What belongs to clips: events, windows, curves and sync markers.

use std::sync::Arc;

use throng_core::{BlendSpace, ClipAnnotations, ClipOptions, PlayMode, Playback, RootMotion};

use crate::fixtures::{full_model, root_position, seconds, take_notices};

fn playback_with(annotations: ClipAnnotations) -> Playback {
    let mut playback = Playback::default();
    playback.bind(&Arc::new(
        full_model().with_annotations(&annotations).unwrap(),
    ));
    playback
}

fn notices_during(playback: &mut Playback, time: f64) -> Vec<String> {
    playback.advance(seconds(time));
    take_notices(playback)
}

#[test]
fn a_clips_events_fire_beside_a_characters_own() {
    let mut playback = playback_with(ClipAnnotations::default().event("Walk", 0.25, "shared"));
    playback.play("Walk");
    assert_eq!(notices_during(&mut playback, 0.9), ["shared"]);
    playback.add_event("Walk", 0.1, "own");
    assert_eq!(
        notices_during(&mut playback, 0.9),
        ["loop", "own", "shared"]
    );
}

#[test]
fn a_window_begins_and_ends_in_every_mode_and_direction_even_inside_one_frame() {
    let annotations = ClipAnnotations::default()
        .window("Walk", 0.0..0.25, "early")
        .window("Walk", 0.5..9.0, "late");
    for (mode, speed, expected) in [
        (
            PlayMode::Once,
            1.0,
            "begin early, end early, begin late, finish, end late",
        ),
        (
            PlayMode::Once,
            -1.0,
            "begin late, end late, begin early, finish, end early",
        ),
        (
            PlayMode::Loop,
            0.6,
            "begin early, end early, begin late, loop, end late, begin early",
        ),
        (
            PlayMode::Loop,
            -0.6,
            "begin late, end late, begin early, loop, end early, begin late",
        ),
        (
            PlayMode::PingPong,
            1.0,
            "begin early, end early, begin late, end late, begin early",
        ),
    ] {
        for frame_count in [1, 19, 190] {
            let mut playback = playback_with(annotations.clone());
            playback.play("Walk").mode(mode).speed(speed);
            for _ in 0..frame_count {
                playback.advance(seconds(1.9) / frame_count);
            }
            assert_eq!(
                take_notices(&mut playback).join(", "),
                expected,
                "{mode:?} {speed}"
            );
        }
    }
}

#[test]
fn a_window_ends_when_it_is_interrupted() {
    let interruptions: [fn(&mut Playback); 4] = [
        |playback| _ = playback.stop(),
        |playback| _ = playback.play("Run").fade_in(1.0),
        |playback| _ = playback.restart("Walk"),
        |playback| _ = playback.pause().seek(0.9),
    ];
    for interrupt in interruptions {
        let mut playback =
            playback_with(ClipAnnotations::default().window("Walk", 0.2..0.6, "hit"));
        playback.play("Walk").start_at(0.3);
        assert_eq!(notices_during(&mut playback, 0.1), ["begin hit"]);
        playback.set_speed(0.0).advance(seconds(0.1));
        assert!(playback.is_in_window("hit") && !playback.has_notices());
        interrupt(&mut playback);
        assert_eq!(take_notices(&mut playback), ["interrupt hit"]);
        assert!(!playback.is_in_window("hit"));
    }
}

#[test]
fn a_curve_is_blended_as_the_pose_is() {
    let annotations = ClipAnnotations::default()
        .curve("Lift", "grip", [(0.0, 0.0), (2.0, 8.0)])
        .curve("Pose", "grip", [(0.0, 10.0)]);
    let mut playback = playback_with(annotations);
    playback.play("Lift");
    playback.advance(seconds(0.5));
    assert_eq!(
        (playback.curve("grip"), playback.curve("grp")),
        (Some(2.0), None)
    );
    playback.play("Walk").fade_in(2.0);
    playback.advance(seconds(0.5));
    assert_eq!(playback.curve("grip"), Some(3.0));
    playback.layer(1).play("Run");
    assert_eq!(playback.curve("grip"), Some(3.0));
    playback.layer(1).set_weight(0.5).play("Pose");
    assert_eq!(playback.curve("grip"), Some(6.5));
}

#[test]
fn a_cut_has_its_share_of_the_annotations() {
    let model = full_model();
    let options = ClipOptions::default().cut("Lift", 0.5..1.5, "Middle");
    let with_cut = model.with_library(&model, &options, 0.0).unwrap().model;
    let annotations = ClipAnnotations::default()
        .event("Lift", 0.25, "before")
        .event("Lift", 1.0, "inside")
        .window("Lift", 0.0..0.75, "open")
        .curve("Lift", "grip", [(0.0, 0.0), (2.0, 8.0)]);
    let mut playback = Playback::default();
    playback.bind(&Arc::new(with_cut.with_annotations(&annotations).unwrap()));
    playback.play("Middle").once();
    assert_eq!(
        notices_during(&mut playback, 2.0),
        ["begin open", "end open", "inside", "finish"]
    );
    assert_eq!(playback.curve("grip"), Some(6.0));
}

/// The feet come down at other phases of each clip, and unevenly.
fn gaits() -> ClipAnnotations {
    ClipAnnotations::default()
        .sync_marker("Walk", 0.1, "left")
        .sync_marker("Walk", 0.6, "right")
        .sync_marker("Run", 0.35, "left")
        .sync_marker("Run", 0.05, "right")
}

#[test]
fn a_clip_starts_in_step_by_its_markers_or_else_by_phase() {
    // The walk is half-way from its left foot to its right.
    for (annotations, phase) in [(gaits(), 0.9), (ClipAnnotations::default(), 0.35)] {
        let mut playback = playback_with(annotations);
        playback.play("Walk").start_phase(0.35);
        playback.play("Run").in_step();
        assert!(
            (playback.time() - 0.5 * phase).abs() < 1e-6,
            "{}",
            playback.time()
        );
    }
}

#[test]
fn the_clip_that_fades_out_is_kept_in_step() {
    let ramp = |seconds| [(0.0, 0.0), (seconds, 1.0)];
    let mut playback = playback_with(gaits().curve("Walk", "walk phase", ramp(1.0)));
    playback.play("Walk").start_phase(0.1);
    // The run goes from its left foot to its right in 0.2 s, and the walk in 0.5 s.
    playback.play("Run").in_step().fade_in(0.2);
    playback.advance(seconds(0.1));
    let walk_phase = playback.curve("walk phase").unwrap() / 0.5;
    assert!((walk_phase - 0.35).abs() < 1e-5, "{walk_phase}");
}

#[test]
fn the_clips_of_a_blend_space_are_aligned_by_their_markers() {
    let mut playback = playback_with(gaits().event("Run", 0.35, "left foot"));
    let space = BlendSpace::line([("Walk", 0.0), ("Run", 1.0)]);
    playback.set_blend(0.75).play(&space).start_phase(0.1);
    // The walk is at 0.1 of its way of 1, and the run at 0.7 of its way of 2.
    assert!((root_position(&playback).z - (0.25 * 0.1 + 0.75 * 1.4)).abs() < 1e-5);

    playback.seek_phase(0.05);
    assert_eq!(notices_during(&mut playback, 0.05), ["left foot"]);

    // One whole loop covers the blend of the two strides, although the clips wrap at different times.
    playback.set_root_motion(RootMotion::of("root").handed_over());
    playback.advance(seconds(0.625));
    assert!((playback.take_root_motion().translation.z - 1.75).abs() < 1e-3);
    assert!(root_position(&playback).length() < 1e-5);
}

#[test]
fn wrong_annotations_are_named() {
    let none = ClipAnnotations::default;
    for (annotations, message) in [
        (none().event("Wlak", 0.0, "a"), r#"Did you mean "Walk"?"#),
        (none().event("Walk", f32::NAN, "a"), "NaN or infinite"),
        (none().window("Walk", 1.5..2.0, "a"), r#"The window "a""#),
        (none().curve("Walk", "a", []), r#"The curve "a""#),
    ] {
        let error = full_model().with_annotations(&annotations).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}
