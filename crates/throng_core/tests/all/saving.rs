//! Saving and loading a playback, a bone map and the options of a clip library.
//!
//! Each `_v1.json` holds the first version of a format. It never changes: a new version gets a new
//! file.

use serde_json::Value;
use throng_core::{BoneMap, ClipOptions, Playback};

use crate::fixtures::{bound_playback, full_model, seconds, take_notices};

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

#[test]
fn the_first_saved_format_opens_whole() {
    let saved = include_str!("playback_v1.json");
    let mut playback: Playback = serde_json::from_str(saved).unwrap();
    playback.bind(&full_model());

    // Saving it again gives the same, so nothing was lost on the way in.
    let saved_again = serde_json::to_value(&playback).unwrap();
    assert_eq!(saved_again, serde_json::from_str::<Value>(saved).unwrap());

    assert_eq!(playback.clip_name(), Some("Walk"));
    assert_eq!(playback.time(), 0.5);
    assert!(playback.is_paused());

    // `Walk` was on the way back of a ping-pong cycle, with `Lift` queued behind it.
    playback.resume().advance(seconds(0.6));
    assert_eq!(take_notices(&mut playback), ["step", "loop"]);
    assert_eq!(playback.clip_name(), Some("Lift"));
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
