//! How clips are found by name or id when a model arrives late, gains clips or is reloaded.

use throng_core::glam::Vec3;
use throng_core::{Additive, AnimationError, Easing, Playback};

use crate::fixtures::{full_model, hand_position, model_with_clips, seconds, take_notices};

#[test]
fn requests_wait_for_the_model() {
    let mut playback = Playback::default();
    playback.play("Lift").start_at(1.5);
    playback.layer(1).play("Wlak");

    // Time does not pass until there is a model.
    playback.advance(seconds(9.0));
    assert_eq!(playback.duration(), None);
    assert_eq!(playback.time(), 1.5);

    playback.bind(&full_model());
    assert_eq!(playback.duration(), Some(2.0));
    assert_eq!(hand_position(&playback).y, 1.5);
    let error = r#"test.glb has no clip "Wlak". Did you mean "Walk"? `throng inspect test.glb` lists all 4."#;
    assert_eq!(take_notices(&mut playback), [error]);
}

#[test]
fn requests_for_clips_that_are_on_their_way_keep_their_order() {
    // The first model has only `Walk`, so each request for another clip must wait.
    let mut playback = Playback::default();
    playback.bind(&model_with_clips("test.glb", &["Walk"]));
    playback.play("Walk");
    playback.play("Run").once();
    playback.queue("Walk");
    playback.layer(1).play("Lift");
    playback.layer(1).stop();
    playback
        .layer(2)
        .set_additive(Additive::Clip("Pose".into(), 0.0))
        .play("Walk")
        .speed(0.0);

    playback.bind(&full_model());
    assert_eq!(playback.clip_name(), Some("Run"));
    assert_eq!(playback.layer_state(1).unwrap().playing(), None);

    playback.advance(seconds(0.5));
    assert_eq!(take_notices(&mut playback), ["finish"]);
    assert_eq!(playback.clip_name(), Some("Walk"));
    // Against a pose of twice the size, layer 2 halves the character.
    assert_eq!(hand_position(&playback), Vec3::X * 0.5);
}

#[test]
fn an_id_follows_its_name_through_a_reload_and_no_further() {
    let run = full_model().clip_id("Run").unwrap();

    let reordered = model_with_clips("test.glb", &["Run", "Walk"]);
    assert_eq!(reordered.clip_id(run).unwrap().index(), 0);

    let without_run = model_with_clips("test.glb", &["Walk", "Lift"]);
    let other_file = model_with_clips("other.glb", &["Walk", "Run"]);
    for model in [without_run, other_file] {
        let lookup = model.clip_id(run);
        assert!(matches!(lookup, Err(AnimationError::ForeignId { .. })));
    }
}

#[test]
fn a_request_that_waits_for_its_clip_can_be_taken_back() {
    let mut playback = Playback::default();
    playback.bind(&model_with_clips("test.glb", &["Walk"]));
    let missing = Additive::Clip("Pose".into(), 0.0);
    playback
        .layer(1)
        .set_additive(missing.clone())
        .set_override()
        .play("Walk");
    playback
        .layer(2)
        .set_additive(missing)
        .set_additive(Additive::FirstFrame)
        .play("Walk");
    playback.add_event("Run", 0.1, "step").remove_event("step");

    playback.bind(&full_model());
    playback.play("Run");
    playback.advance(seconds(0.25));
    assert!(!take_notices(&mut playback).contains(&"step".into()));
    // Layer 1 walks a quarter, and layer 2 adds another. Neither is measured against `Pose`.
    assert_eq!(hand_position(&playback), Vec3::new(1.0, 0.0, 0.5));
}

#[test]
fn a_refused_request_does_not_take_back_one_that_waits() {
    let mut playback = Playback::default();
    playback.bind(&model_with_clips("test.glb", &["Walk"]));
    playback.play("Run");
    playback.play("Walk").speed(f32::NAN);
    playback.layer(0).fade_out(-1.0, Easing::Linear);

    playback.bind(&full_model());
    assert_eq!(playback.clip_name(), Some("Run"));
}
