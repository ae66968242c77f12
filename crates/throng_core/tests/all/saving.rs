//! Saving and loading a playback, a bone map and the options of a clip library.
//!
//! Each `_v1.json` holds the first version of a format. It never changes: a new version gets a new
//! file.

use throng_core::glam::{Affine3A, Vec3};
use throng_core::{
    Additive, BlendSpace, BoneMap, ClipOptions, Easing, Mask, Playback, RootMotion, Steer,
};

use crate::fixtures::{bound_playback, full_model, hand_position, seconds, take_notices};

#[test]
fn a_finished_clip_does_not_finish_again_when_it_is_loaded() {
    let mut playback = bound_playback();
    playback.add_event("Walk", 1.0, "drop").play("Walk").once();
    playback.advance(seconds(2.0));
    assert_eq!(take_notices(&mut playback), ["drop", "finish"]);

    let saved = serde_json::to_string(&playback).unwrap();
    let mut loaded: Playback = serde_json::from_str(&saved).unwrap();
    loaded.bind(playback.model().unwrap());
    loaded.advance(seconds(1.0));
    assert!(loaded.is_finished());
    assert!(take_notices(&mut loaded).is_empty());
}

/// What `playback_v1.json` holds.
fn first_sample() -> Playback {
    let mut playback = bound_playback();
    playback.play("Walk").ping_pong().start_phase(1.0);
    playback.advance(seconds(0.5));
    // This has the clock count from here, as one that has been loaded does.
    playback.set_speed(2.0).set_speed(1.0).pause();
    playback
        .queue(2)
        .once()
        .speed(2.0)
        .start_at(0.25)
        .fade_in(0.5)
        .easing(Easing::InOut);
    playback
        .layer(1)
        .set_blend(0.5)
        .set_weight(0.75)
        .set_mask(&Mask::below("hand"))
        .set_additive(Additive::Clip("Pose".into(), 0.0))
        .play(BlendSpace::line([("Lift", 0.0), ("Run", 1.0)]))
        .speed(0.0)
        .start_phase(0.25);
    playback
        .add_event("Walk", 0.25, "step")
        .set_morph("smile", 0.5);
    playback.set_root_motion(RootMotion::of("root").with_turn().handed_over());
    playback.steer(
        "hand",
        Steer::look_at(Vec3::new(1.0, 2.0, 3.0)).with_limit(0.5),
    );
    playback
}

#[test]
fn the_first_saved_format_opens_whole() {
    let saved = include_str!("playback_v1.json");
    let mut playback: Playback = serde_json::from_str(saved).unwrap();
    playback.bind(&full_model());

    // Both save the same, so nothing was lost on the way in.
    let [loaded, expected] = [&playback, &first_sample()].map(serde_json::to_value);
    assert_eq!(loaded.unwrap(), expected.unwrap());

    assert_eq!(playback.clip_name(), Some("Walk"));
    assert_eq!(playback.time(), 0.5);
    assert!(playback.is_paused());

    // `Walk` was on the way back of a ping-pong cycle, with `Lift` queued behind it.
    playback.resume().advance(seconds(0.6));
    assert_eq!(take_notices(&mut playback), ["step", "loop"]);
    assert_eq!(playback.clip_name(), Some("Lift"));
}

#[test]
fn the_third_saved_format_holds_a_written_pose_and_its_fade() {
    let mut playback = bound_playback();
    playback.write_pose(
        [("hand", Affine3A::from_translation(Vec3::splat(5.0)))],
        1.0,
    );
    playback.release_pose(1.0).advance(seconds(0.25));

    let saved = serde_json::to_string(&playback).unwrap();
    for saved in [&saved, include_str!("playback_v3.json")] {
        let mut loaded: Playback = serde_json::from_str(saved).unwrap();
        loaded.bind(playback.model().unwrap());
        assert_eq!(hand_position(&loaded), hand_position(&playback));
        loaded.advance(seconds(0.25));
        assert_eq!(loaded.written_weight(), 0.5);
    }

    let damaged = saved.replace(r#""start":1.0"#, r#""start":7.0"#);
    let message = serde_json::from_str::<Playback>(&damaged)
        .unwrap_err()
        .to_string();
    assert!(message.contains("out of range"), "{message}");
}

fn bone_map() -> BoneMap {
    BoneMap::default().with("Tail1", "tail.001").without("Jaw")
}

#[test]
fn the_first_bone_map_opens_however_it_was_saved() {
    let saved = include_str!("bone_map_v1.json");
    assert_eq!(BoneMap::from_json(saved).unwrap(), bone_map());
    let on_windows = format!("\u{feff}{}", saved.replace('\n', "\r\n"));
    assert_eq!(BoneMap::from_json(&on_windows).unwrap(), bone_map());
}

#[test]
fn a_bone_map_of_another_version_or_shape_is_refused() {
    for (text, cause) in [
        (r#"{"version": 2, "bones": {}}"#, "version 2 of its format"),
        (r#"{"bones": {}}"#, "missing field `version`"),
        (r#"{"version": 1, "bone": {}}"#, "unknown field `bone`"),
    ] {
        let message = BoneMap::from_json(text).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_first_clip_options_open_whole() {
    let options = ClipOptions::retargeted()
        .planting_feet()
        .with_bone_map(bone_map())
        .rename(0, "Fight")
        .cut("Fight", 1.25..2.0, "Kick")
        .mirror("Kick", "KickLeft");
    let saved = include_str!("clip_options_v1.json");
    assert_eq!(serde_json::from_str::<ClipOptions>(saved).unwrap(), options);
}
