//! Saving and loading a playback.
//!
//! `playback_v1.json` holds what the first release saves. It never changes: a new format gets a
//! new file.

use serde_json::Value;
use throng_core::Playback;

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
