//! Snapshots: a restore repeats nothing, and loses nothing.

use std::sync::Arc;
use std::time::Duration;

use proptest::prelude::*;
use throng_core::glam::Vec3;
use throng_core::{
    Additive, ClipAnnotations, Easing, Mask, Model, Motion, Playback, RootMotion, Steer,
};

use crate::fixtures::{
    ALL_CLIPS, bound_playback, full_model, hand_position, model_with_clips, sample_machine,
    seconds, seeded, take_notices,
};

const TICK: Duration = Duration::from_nanos(31_250_000);

fn with_pending_event_and_motion() -> Playback {
    let mut playback = bound_playback();
    playback.set_root_motion(RootMotion::of("root"));
    playback.add_event("Walk", 0.25, "step").play("Walk");
    playback.advance(seconds(0.5));
    playback
}

fn take_all(playback: &mut Playback) -> (Vec<String>, f32) {
    (
        take_notices(playback),
        playback.take_root_motion().translation.z,
    )
}

#[test]
fn a_restore_repeats_nothing_that_has_been_delivered() {
    let mut original = with_pending_event_and_motion();
    let snapshot = original.clone();
    assert_eq!(take_all(&mut original), (vec!["step".into()], 0.5));
    assert_eq!(take_all(&mut snapshot.clone()), (vec![], 0.0));

    let mut restored = snapshot;
    restored.advance(seconds(1.0));
    assert_eq!(
        take_all(&mut restored),
        (vec!["loop".into(), "step".into()], 1.0)
    );
}

#[test]
fn a_restore_loses_nothing_that_has_yet_to_be_delivered() {
    let mut playback = with_pending_event_and_motion();
    let snapshot = playback.clone();
    playback.advance(seconds(1.0));
    playback = snapshot.clone();
    assert_eq!(take_all(&mut playback), (vec!["step".into()], 0.5));
    playback = snapshot;
    assert_eq!(take_all(&mut playback), (vec![], 0.0));
}

fn annotated(model: &Model) -> Arc<Model> {
    let annotations = ClipAnnotations::default()
        .event("Run", 0.2, "step")
        .window("Lift", 0.3..1.5, "lifting")
        .sync_marker("Walk", 0.1, "left")
        .sync_marker("Run", 0.3, "left");
    Arc::new(model.with_annotations(&annotations).unwrap())
}

fn start() -> Playback {
    let mut playback = Playback::default();
    playback.bind(&annotated(&full_model()));
    playback.set_root_motion(RootMotion::of("root").with_turn().handed_over());
    playback.layer(0).set_machine(&sample_machine());
    playback.layer(1).set_mask(&Mask::below("hand"));
    playback.layer(2).set_additive(Additive::FirstFrame);
    playback
}

/// What the game does in one tick: a kind of request, and a number in 0..1 for it.
type Input = (u8, f32);

fn apply(playback: &mut Playback, (kind, number): Input) {
    let clip = ALL_CLIPS[(number * 4.0) as usize];
    match kind {
        0 | 1 => _ = playback.set_float("x", number * 4.0),
        2 => _ = playback.set_float("pace", number * 3.0 - 0.5),
        3 => _ = playback.set_bool("armed", number > 0.5),
        4 => _ = playback.fire(if number > 0.7 { "lift" } else { "wave" }),
        5 | 6 => {
            _ = playback
                .layer(1)
                .restart(clip)
                .fade_in(2.0)
                .easing(Easing::Out)
        }
        7 | 8 => {
            _ = playback
                .layer(2)
                .restart(clip)
                .fade_in(2.0)
                .one_shot(number)
        }
        9 => _ = playback.layer(1).queue(clip).ping_pong().fade_in(number),
        10 => _ = playback.layer(1).fade_weight(number, 0.5, Easing::In),
        11 => _ = playback.layer(2).fade_out(number, Easing::InOut),
        12 => _ = playback.set_time_scale(0.5 + number),
        13 => _ = playback.steer("hand", Steer::look_at(Vec3::splat(number))),
        _ => {}
    }
}

/// All that a game can see of one tick.
#[derive(Debug, PartialEq)]
struct Seen {
    notices: Vec<String>,
    motion: Motion,
    hand: Vec3,
    morphs: Vec<f32>,
}

fn run(playback: &mut Playback, inputs: &[Input], frames_per_tick: u32) -> Vec<Seen> {
    let mut ticks = Vec::new();
    for &input in inputs {
        for _ in 0..frames_per_tick {
            playback.advance(TICK / frames_per_tick);
        }
        apply(playback, input);
        ticks.push(Seen {
            notices: take_notices(playback),
            motion: playback.take_root_motion(),
            hand: hand_position(playback),
            morphs: playback.morph_weights().collect(),
        });
    }
    ticks
}

fn any_inputs() -> impl Strategy<Value = Vec<Input>> {
    prop::collection::vec((0..24u8, 0.0f32..1.0), 1..120)
}

fn load(saved: &str, model: &Arc<Model>) -> Playback {
    let mut playback: Playback = serde_json::from_str(saved).unwrap();
    playback.bind(model);
    playback.layer(0).set_machine(&sample_machine());
    playback
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_kind_of_snapshot_replays_bit_for_bit(before in any_inputs(), after in any_inputs()) {
        let mut original = start();
        run(&mut original, &before, 1);
        let saved = serde_json::to_string(&original).unwrap();
        let cloned = original.clone();
        let loaded = load(&saved, original.model().unwrap());
        let mut moved = original.clone();
        moved.bind(&annotated(&model_with_clips("other.glb", &["Pose", "Lift", "Run", "Walk"])));

        let expected = run(&mut original, &after, 1);
        for mut snapshot in [cloned, loaded, moved] {
            prop_assert_eq!(&run(&mut snapshot, &after, 1), &expected);
        }
    }

    #[test]
    fn a_machine_does_not_depend_on_how_time_is_cut(inputs in any_inputs()) {
        let whole = run(&mut start(), &inputs, 1);
        for (mut cut, mut whole) in run(&mut start(), &inputs, 5).into_iter().zip(whole) {
            // Notices are in order only within each layer.
            cut.notices.sort();
            whole.notices.sort();
            prop_assert_eq!((cut.notices, cut.hand), (whole.notices, whole.hand));
        }
    }
}

/// A playback in the middle of everything that can be saved.
fn busy() -> Playback {
    let mut playback = start();
    playback
        .add_event("Walk", 0.5, "own")
        .set_morph("smile", 0.75);
    let mut inputs = vec![
        (5, 0.1),
        (5, 0.3),
        (5, 0.1),
        (5, 0.6),
        (5, 0.3),
        (12, 0.3),
        (13, 0.5),
    ];
    inputs.extend([(7, 0.6), (9, 0.1), (10, 0.5), (0, 0.4), (4, 0.9)]);
    inputs.extend([(23, 0.0); 6]);
    run(&mut playback, &inputs, 1);
    playback
}

#[test]
fn the_second_saved_format_opens_whole() {
    let mut original = busy();
    let mut loaded = load(include_str!("playback_v2.json"), original.model().unwrap());
    assert!(loaded.is_in_window("lifting") && loaded.state() == Some("Lift"));
    let waiting = [(23, 0.0); 100];
    for (loaded, original) in
        run(&mut loaded, &waiting, 1)
            .iter()
            .zip(run(&mut original, &waiting, 1))
    {
        assert_eq!(
            (&loaded.notices, &loaded.morphs),
            (&original.notices, &original.morphs)
        );
        assert!(loaded.hand.abs_diff_eq(original.hand, 1e-5));
    }
}

#[test]
fn damaged_saves_are_refused() {
    let saved = serde_json::to_string(&busy()).unwrap();
    for (old, new) in [
        (r#""origin_bits":0"#, r#""origin_bits":9221120237041090560"#),
        (r#""target":1.0"#, r#""target":7.0"#),
        (r#""layer":0"#, r#""layer":9"#),
        (r#""factor":"#, r#""factor":-"#),
    ] {
        let error = serde_json::from_str::<Playback>(&saved.replace(old, new)).unwrap_err();
        assert!(error.to_string().contains("out of range"), "{error}");
    }
}
