//! Clocks, fades, events, root motion and refusals.

use std::sync::Arc;
use std::time::Duration;

use throng_core::glam::{Affine3A, Quat, Vec3, Vec3A};
use throng_core::*;

fn line<T: Keyable>(seconds: f32, from: T, to: T) -> Option<Curve<T>> {
    Curve::new(Interpolation::Linear, [0.0, seconds].into(), vec![from, to]).ok()
}

/// `Walk` goes 1 along Z in 1 s, `Run` goes 2 in 0.5 s and turns, and `Lift` raises only the hand.
fn model_with(file: &str, order: &[&str]) -> Arc<Model> {
    let joints = vec![
        Joint::new("root", None, Trs::IDENTITY),
        Joint::new(
            "hand",
            Some(0),
            Trs {
                translation: Vec3A::X,
                ..Trs::IDENTITY
            },
        ),
    ];
    let rig = Rig::new(joints, vec![], vec![Morph::new("smile", 1, 0.25)]).unwrap();
    let clip = |&name: &&str| {
        let mut clip = ClipCurves::new(name);
        let joint = clip.joints.entry(usize::from(name == "Lift")).or_default();
        match name {
            "Walk" => joint.translation = line(1.0, Vec3A::ZERO, Vec3A::Z),
            "Run" => {
                (joint.translation, joint.rotation) = (
                    line(0.5, Vec3A::ZERO, Vec3A::Z * 2.0),
                    line(0.5, Quat::IDENTITY, Quat::from_rotation_y(0.4)),
                )
            }
            "Lift" => {
                joint.translation = line(2.0, Vec3A::X, Vec3A::new(1.0, 2.0, 0.0));
                clip.morphs
                    .extend(line(2.0, 0.0, 1.0).map(|curve| (0, curve)));
            }
            _ => joint.scale = Some(Curve::constant(Vec3A::splat(2.0))),
        }
        Arc::new(Clip::bake(&rig, &clip, 0.0).unwrap())
    };
    let clips = order.iter().map(clip).collect();
    Arc::new(Model::new(file, Arc::new(rig), clips))
}

fn bound() -> Playback {
    let mut playback = Playback::default();
    playback.bind(&model_with("test.glb", &["Walk", "Run", "Lift", "Pose"]));
    playback
}

fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

fn hand(playback: &Playback) -> Vec3 {
    playback
        .program(Affine3A::IDENTITY)
        .unwrap()
        .world_from_joint(1)
        .translation
        .into()
}

fn heard(playback: &mut Playback) -> Vec<String> {
    let name = |notice| match notice {
        Notice::Event { name, .. } => name.to_string(),
        Notice::Looped { .. } => "loop".into(),
        Notice::Finished { .. } => "finish".into(),
        Notice::Refused(error) => error.to_string(),
        _ => unreachable!(),
    };
    playback.drain_notices().map(name).collect()
}

/// `total` in a random number of random pieces.
fn cut(total: Duration, random: &mut fastrand::Rng) -> Vec<Duration> {
    let mut marks: Vec<_> = (0..1 << random.u8(..9))
        .map(|_| total.mul_f64(random.f64()))
        .chain([Duration::ZERO, total])
        .collect();
    marks.sort();
    marks.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

#[test]
fn modes_and_speeds_give_the_right_time() {
    use PlayMode::*;
    let cases = [
        (Loop, 1.0, 0.25),
        (Loop, -1.0, 0.75),
        (Loop, 0.0, 0.0),
        (Once, 1.0, 1.0),
        (Once, -0.4, 0.5),
        (PingPong, 1.0, 0.75),
        (PingPong, -2.0, 0.5),
    ];
    for (mode, speed, expected) in cases {
        let mut playback = bound();
        playback.play("Walk").mode(mode).speed(speed);
        playback.advance(seconds(1.25));
        assert!(
            (playback.time() - expected).abs() < 1e-6
                && (hand(&playback).z - expected).abs() < 1e-6,
            "{mode:?} at {speed}"
        );
        assert_eq!(playback.is_finished(), mode == Once && speed == 1.0);
    }
}

#[test]
fn play_can_be_called_every_frame_and_restart_restarts() {
    let mut playback = bound();
    playback.play("Walk");
    playback.advance(seconds(0.5));
    playback.play(0).speed(9.0);
    assert_eq!(
        (playback.time(), playback.speed(), playback.clip_name()),
        (0.5, 1.0, Some("Walk"))
    );
    playback.restart("Walk");
    assert_eq!(playback.time(), 0.0);
}

#[test]
fn requests_wait_for_the_model() {
    let mut playback = Playback::default();
    playback.play("Lift").start_at(1.5);
    playback.layer(1).play("Wlak");
    playback.advance(seconds(9.0));
    assert_eq!((playback.duration(), playback.time()), (None, 1.5));
    playback.bind(bound().model().unwrap());
    assert_eq!((playback.duration(), hand(&playback).y), (Some(2.0), 1.5));
    assert_eq!(
        heard(&mut playback),
        [
            r#"test.glb has no clip "Wlak". Did you mean "Walk"? `throng inspect test.glb` lists all 4."#
        ]
    );
}

#[test]
fn requests_for_clips_that_are_on_their_way_keep_their_order() {
    let mut playback = Playback::default();
    playback.bind(&model_with("test.glb", &["Walk"]));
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
    playback.bind(bound().model().unwrap());
    assert_eq!(
        (
            playback.clip_name(),
            playback.layer_state(1).unwrap().playing()
        ),
        (Some("Run"), None)
    );
    playback.advance(seconds(0.5));
    assert_eq!(
        (heard(&mut playback).join(" "), playback.clip_name()),
        ("finish".into(), Some("Walk"))
    );
    // Against a pose of twice the size, the layer halves the character.
    assert_eq!(hand(&playback), Vec3::X * 0.5);
}

#[test]
fn a_finished_clip_does_not_finish_again_when_it_is_loaded() {
    let mut playback = bound();
    playback.add_event("Walk", 1.0, "drop").play("Walk").once();
    playback.advance(seconds(2.0));
    assert_eq!(heard(&mut playback), ["drop", "finish"]);
    let mut loaded: Playback =
        serde_json::from_str(&serde_json::to_string(&playback).unwrap()).unwrap();
    loaded.bind(playback.model().unwrap());
    loaded.advance(seconds(1.0));
    assert!(loaded.is_finished() && heard(&mut loaded).is_empty());
}

#[test]
fn an_id_follows_its_name_through_a_reload_and_no_further() {
    let run = bound().model().unwrap().clip_id("Run").unwrap();
    assert_eq!(
        model_with("test.glb", &["Run", "Walk"])
            .clip_id(run)
            .unwrap()
            .index(),
        0
    );
    for model in [
        model_with("test.glb", &["Walk", "Lift"]),
        model_with("other.glb", &["Walk", "Run"]),
    ] {
        assert!(matches!(
            model.clip_id(run),
            Err(AnimationError::ForeignId { .. })
        ));
    }
}

#[test]
fn events_fire_once_for_each_crossing() {
    let run = |mode, speed, time| {
        let mut playback = bound();
        playback
            .add_event("Walk", 0.0, "start")
            .add_event("Walk", 0.5, "mid")
            .add_event("Walk", 1.0, "end")
            .add_event("Run", 0.1, "other");
        playback.play("Walk").mode(mode).speed(speed);
        playback.pause().advance(seconds(5.0));
        playback.resume().advance(seconds(time));
        heard(&mut playback).join(" ")
    };
    assert_eq!(
        run(PlayMode::Loop, 1.0, 2.25),
        "start mid end loop start mid end loop start"
    );
    assert_eq!(
        run(PlayMode::Loop, -1.0, 1.25),
        "start end mid start loop end"
    );
    assert_eq!(run(PlayMode::Once, 1.0, 9.0), "start mid end finish");
    assert_eq!(run(PlayMode::Once, -1.0, 9.0), "end mid start finish");
    assert_eq!(
        run(PlayMode::PingPong, 1.0, 2.6),
        "start mid end mid start loop mid"
    );
    assert_eq!(run(PlayMode::Loop, 0.0, 9.0), "");
}

#[test]
fn a_queued_clip_starts_exactly_when_the_last_one_finishes() {
    let mut playback = bound();
    playback.play("Pose").once();
    playback.queue("Run").once();
    playback.queue("Walk").fade_in(0.1);
    playback.advance(seconds(0.75));
    assert_eq!(
        (playback.clip_name(), playback.time()),
        (Some("Walk"), 0.25)
    );
    assert_eq!(heard(&mut playback), ["finish", "finish"]);
}

#[test]
fn events_and_root_motion_do_not_depend_on_how_time_is_cut() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut start = bound();
        start
            .set_root_motion(RootMotion::of("root").with_turn().handed_over())
            .set_blend(random.f32());
        for (clip, time) in [
            ("Walk", 0.0),
            ("Walk", random.f32()),
            ("Run", 0.5),
            ("Run", random.f32() * 0.5),
        ] {
            start.add_event(clip, time, format!("{clip} {time}"));
        }
        let pick = |random: &mut fastrand::Rng| -> Playable {
            random
                .choice([
                    "Walk".into(),
                    "Run".into(),
                    BlendSpace::line([("Walk", 0.0), ("Run", 1.0)]).into(),
                ])
                .unwrap()
        };
        let mode = |random: &mut fastrand::Rng| {
            random
                .choice([PlayMode::Loop, PlayMode::Once, PlayMode::PingPong])
                .unwrap()
        };
        start.play(pick(&mut random));
        start
            .restart(pick(&mut random))
            .mode(mode(&mut random))
            .speed(random.f32() * 4.0 - 2.0)
            .fade_in(random.f32());
        start
            .queue(pick(&mut random))
            .mode(mode(&mut random))
            .fade_in(random.f32() * f32::from(random.bool()));

        let total = seconds(random.f64() * 6.0);
        let run = |steps: Vec<Duration>| {
            let (mut playback, mut place) = (start.clone(), Affine3A::IDENTITY);
            for step in steps {
                playback.advance(step);
                let motion = playback.take_root_motion();
                place *= Affine3A::from_rotation_translation(motion.rotation, motion.translation);
            }
            (heard(&mut playback), hand(&playback), place)
        };
        let (whole, pieces) = (run(vec![total]), run(cut(total, &mut random)));
        assert_eq!((&whole.0, whole.1), (&pieces.0, pieces.1), "seed {seed}");
        assert!(
            whole
                .2
                .abs_diff_eq(pieces.2, 1e-4 * (1.0 + whole.2.translation.length())),
            "seed {seed}: {} and {}",
            whole.2,
            pieces.2
        );
    }
}

#[test]
fn root_motion_moves_the_character_to_where_the_pose_would_have_been() {
    let (mut plain, mut rooted) = (bound(), bound());
    rooted.set_root_motion(RootMotion::of("root").with_turn());
    for playback in [&mut plain, &mut rooted] {
        playback.play("Run");
        playback.advance(seconds(0.4));
    }
    let motion = rooted.take_root_motion();
    assert!(hand(&rooted).abs_diff_eq(Vec3::X, 1e-6));
    assert!((motion.translation + motion.rotation * hand(&rooted)).abs_diff_eq(hand(&plain), 1e-5));

    rooted
        .set_root_motion(RootMotion::of("root").with_axes(false, false, true))
        .restart("Walk");
    rooted.advance(seconds(1000.5));
    assert!(
        rooted
            .take_root_motion()
            .translation
            .abs_diff_eq(Vec3::Z * 1000.5, 1e-3)
    );
}

#[test]
fn a_fade_can_be_interrupted_on_every_frame_without_a_jump() {
    let (mut playback, mut random) = (bound(), fastrand::Rng::with_seed(5));
    playback.layer(2).set_additive(Additive::FirstFrame);
    for _ in 0..2000 {
        let (before, smile) = (hand(&playback), playback.morph_weights().sum::<f32>());
        let layer = playback.layer(random.usize(..3));
        match random.u8(..10) {
            0 => _ = layer.fade_out(0.3, Easing::In),
            _ => {
                _ = layer
                    .restart(random.usize(..4))
                    .start_phase(random.f32())
                    .fade_in(0.2 + random.f32())
                    .easing(Easing::InOut)
            }
        }
        assert!(
            hand(&playback).abs_diff_eq(before, 2e-5)
                && (playback.morph_weights().sum::<f32>() - smile).abs() < 1e-5
        );
        assert!(backend::ops(&playback.program(Affine3A::IDENTITY).unwrap()).len() < 24);
        playback.advance(seconds(0.016));
    }
}

#[test]
fn a_joint_that_a_clip_does_not_key_goes_back_to_rest() {
    let mut playback = bound();
    playback.play("Lift").start_at(1.0);
    playback.play("Walk").speed(0.0).fade_in(1.0);
    playback.advance(seconds(0.5));
    assert_eq!(
        (hand(&playback).y, playback.morph_weights().collect()),
        (0.75, vec![0.5])
    );
    playback.advance(seconds(0.5));
    assert_eq!(hand(&playback), Vec3::X);
    assert_eq!(
        playback
            .set_morph("smile", 3.0)
            .morph_weights()
            .collect::<Vec<_>>(),
        [3.0]
    );
}

#[test]
fn a_blend_space_keeps_its_clips_in_step() {
    let mut playback = bound();
    playback
        .set_blend(0.5)
        .play(BlendSpace::line([("Walk", 0.0), ("Run", 1.0)]));
    playback.advance(seconds(0.375));
    assert_eq!(playback.duration(), Some(0.75));
    let root = |playback: &Playback| {
        playback
            .program(Affine3A::IDENTITY)
            .unwrap()
            .world_from_joint(0)
            .translation
            .z
    };
    assert_eq!(
        [
            root(&playback),
            root(playback.set_blend(0.0)),
            root(playback.set_blend(1.0))
        ],
        [0.75, 0.5, 1.0]
    );
}

#[test]
fn bad_requests_are_reported_once_and_change_nothing() {
    let requests: [(&str, fn(&mut Playback, f32)); 12] = [
        ("speed", |playback, bad| _ = playback.set_speed(bad)),
        ("speed", |playback, bad| _ = playback.play("Run").speed(bad)),
        ("time", |playback, bad| _ = playback.seek(bad)),
        ("time", |playback, bad| {
            _ = playback.add_event("Walk", bad, "step")
        }),
        ("fade", |playback, bad| {
            _ = playback.play("Run").fade_in(bad)
        }),
        ("weight", |playback, bad| {
            _ = playback.layer(1).set_weight(bad)
        }),
        ("weight", |playback, bad| {
            _ = playback
                .layer(1)
                .set_mask(&Mask::none().with_bone("hand", bad))
        }),
        ("weight", |playback, bad| {
            _ = playback.set_morph("smile", bad)
        }),
        ("blend space", |playback, bad| _ = playback.set_blend(bad)),
        ("steering", |playback, bad| {
            _ = playback.steer("hand", Steer::look_at(Vec3::splat(bad)))
        }),
        ("no layer 16", |playback, _| {
            _ = playback.layer(MAX_LAYERS).play("Run")
        }),
        (r#"no bone "hnad". Did you mean "hand"?"#, |playback, _| {
            _ = playback.steer("hnad", Steer::look_at(Vec3::X))
        }),
    ];
    for ((cause, request), bad) in requests
        .into_iter()
        .flat_map(|request| [f32::NAN, f32::INFINITY].map(|bad| (request, bad)))
    {
        let mut playback = bound();
        playback.play("Walk");
        playback.layer(1).set_weight(0.5).play("Lift");
        let mut untouched = playback.clone();
        (0..3).for_each(|_| request(&mut playback, bad));
        [&mut playback, &mut untouched]
            .into_iter()
            .for_each(|playback| playback.advance(seconds(0.7)));
        assert!(
            matches!(&heard(&mut playback)[..], [error] if error.contains(cause)),
            "{cause}"
        );
        assert_eq!(hand(&playback), hand(&untouched), "{cause}");
    }
}

#[test]
fn a_clock_is_as_smooth_after_thirty_days() {
    let mut playback = bound();
    playback.play("Walk").speed(1.1);
    for _ in 0..30 * 24 {
        playback.advance(Duration::from_secs(3600));
        playback.drain_notices().for_each(drop);
    }
    for _ in 0..100 {
        let before = playback.time();
        playback.advance(Duration::from_millis(4));
        assert!(((playback.time() - before).rem_euclid(1.0) - 0.0044).abs() < 1e-6);
    }
}

#[test]
fn the_first_saved_format_opens_whole() {
    let saved = include_str!("playback_v1.json");
    let mut playback: Playback = serde_json::from_str(saved).unwrap();
    playback.bind(bound().model().unwrap());
    assert_eq!(
        serde_json::to_value(&playback).unwrap(),
        serde_json::from_str::<serde_json::Value>(saved).unwrap()
    );
    assert_eq!(
        (playback.clip_name(), playback.time(), playback.is_paused()),
        (Some("Walk"), 0.5, true)
    );
    playback.resume().advance(seconds(0.6));
    assert_eq!(
        (heard(&mut playback).join(" "), playback.clip_name()),
        ("step loop".into(), Some("Lift"))
    );
}
