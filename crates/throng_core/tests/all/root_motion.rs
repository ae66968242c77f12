//! Root motion takes the root bone's movement out of the pose, and hands exactly that to the game.

use std::sync::Arc;

use throng_core::backend::play_graph;
use throng_core::glam::{DVec3, Quat, Vec3, Vec3A};
use throng_core::{
    BlendSpace, Clip, ClipCurves, Curve, Easing, Interpolation, Joint, Model, Motion, PlayMode,
    Playback, Rig, RootMotion, Trs,
};

use crate::fixtures::{bound_playback, hand_position, seconds};

#[test]
fn root_motion_moves_the_character_to_where_the_pose_would_have_been() {
    let mut plain = bound_playback();
    let mut with_root_motion = bound_playback();
    with_root_motion.set_root_motion(RootMotion::of("root").with_turn());
    for playback in [&mut plain, &mut with_root_motion] {
        playback.play("Run");
        playback.advance(seconds(0.4));
    }

    // The pose stays in place, and the motion carries it to where the plain pose is.
    let motion = with_root_motion.take_root_motion();
    let hand_in_place = hand_position(&with_root_motion);
    assert!(hand_in_place.abs_diff_eq(Vec3::X, 1e-6));
    let moved_hand = motion.translation + motion.rotation * hand_in_place;
    assert!(moved_hand.abs_diff_eq(hand_position(&plain), 1e-5));

    // One step can cover a thousand loops.
    let along_z = RootMotion::of("root").with_axes(false, false, true);
    with_root_motion.set_root_motion(along_z).restart("Walk");
    with_root_motion.advance(seconds(1000.5));
    let travel = with_root_motion.take_root_motion().translation;
    assert!(travel.abs_diff_eq(Vec3::Z * 1000.5, 1e-3));
}

#[test]
fn new_settings_keep_the_motion_that_waits_while_a_graph_plays() {
    let mut playback = bound_playback();
    playback
        .set_root_motion(RootMotion::of("root"))
        .play("Walk");
    playback.advance(seconds(0.5));

    let model = playback.model().unwrap().clone();
    play_graph(&mut playback, &model, None).unwrap();
    playback.set_root_motion(RootMotion::of("root").with_turn());
    assert_eq!(playback.take_root_motion().translation, Vec3::Z * 0.5);
}

/// The motion of one frame of `time` seconds.
fn motion_after(playback: &mut Playback, time: f64) -> Motion {
    playback.advance(seconds(time));
    playback.take_root_motion()
}

#[test]
fn a_fade_in_one_frame_goes_as_far_as_its_weights_say() {
    // An easing, and the mean weight that it gives the new clip.
    let cases = [
        (Easing::Linear, 0.5),
        (Easing::In, 1.0 / 3.0),
        (Easing::Out, 2.0 / 3.0),
        (Easing::InOut, 0.5),
    ];
    for (easing, mean_weight) in cases {
        let mut playback = bound_playback();
        playback
            .set_root_motion(RootMotion::of("root"))
            .play("Walk");
        playback.play("Run").fade_in(2.0).easing(easing);

        // The speed goes from 1 to 4 over two seconds, and stays there for a third.
        let expected = 2.0 * (1.0 + 3.0 * mean_weight) + 4.0;
        let travel = motion_after(&mut playback, 3.0).translation;
        assert!(travel.abs_diff_eq(Vec3::Z * expected, 1e-5), "{travel}");
    }
}

#[test]
fn a_clip_that_stops_during_a_fade_counts_only_until_then() {
    let mut playback = bound_playback();
    playback.set_root_motion(RootMotion::of("root"));
    playback.play("Run").once();
    playback.play("Pose").fade_in(1.0);

    // It runs 2 in half a second, in which its weight falls from 1 to 0.5.
    let travel = motion_after(&mut playback, 1.0).translation;
    assert!(travel.abs_diff_eq(Vec3::Z * 1.5, 1e-5), "{travel}");
}

/// A playback that is halfway between `Walk` and `Run`, so that one loop takes 0.75 seconds.
fn walking_and_running(root_motion: RootMotion) -> Playback {
    let mut playback = bound_playback();
    playback.set_root_motion(root_motion).set_blend(0.5);
    playback.play(BlendSpace::line([("Walk", 0.0), ("Run", 1.0)]));
    playback
}

#[test]
fn a_blend_space_is_exact_over_a_frame_of_any_length() {
    let mut playback = walking_and_running(RootMotion::of("root"));
    let travel = motion_after(&mut playback, 750_000.375).translation;
    assert_eq!(travel, Vec3::Z * 1.5 * 1_000_000.5);

    playback.set_speed(f32::MAX);
    assert!(motion_after(&mut playback, 0.25).translation.is_finite());
}

#[test]
fn a_blend_of_a_turning_clip_follows_the_right_curve() {
    let mut playback = walking_and_running(RootMotion::of("root").with_turn());
    let motion = motion_after(&mut playback, 0.75);
    assert!(
        motion
            .rotation
            .abs_diff_eq(Quat::from_rotation_y(0.2), 1e-6)
    );

    // The character turns half as fast as `Run`. So the half of `Walk` bends 0.2 radians one way,
    // and the half of `Run`, which is twice as long, bends 0.2 radians the other way.
    let (sine, cosine) = 0.2f32.sin_cos();
    let expected = Vec3::new(-0.5 * (1.0 - cosine), 0.0, 1.5 * sine) / 0.2;
    assert!(motion.translation.abs_diff_eq(expected, 1e-5), "{motion:?}");
}

/// A playback of a lone bone with two clips. `Stagger` lurches and sways between unevenly spaced
/// keys, and `Stand` does not move.
fn staggering(root_motion: RootMotion) -> Playback {
    let times = [0.0, 1e-30, 0.03, 0.1, 0.1001, 0.1002, 0.17, 0.2, 0.33, 0.4];
    let distances = [0.0, 0.0, 0.2, 0.25, 0.26, 0.25, 0.1, 0.3, 0.9, 1.0];
    let headings = [0.0, 0.0, 0.05, 0.2, 0.2, 0.2, 0.1, 0.15, 0.4, 0.5];
    let places = distances.map(|distance| Vec3A::Z * distance).to_vec();
    let rotations = headings.map(Quat::from_rotation_y).to_vec();

    let mut stagger = ClipCurves::new("Stagger");
    let root = stagger.joints.entry(0).or_default();
    root.translation = Some(Curve::new(Interpolation::Linear, times.into(), places).unwrap());
    root.rotation = Some(Curve::new(Interpolation::Linear, times.into(), rotations).unwrap());

    let joints = vec![Joint::new("root", None, Trs::IDENTITY)];
    let rig = Rig::new(joints, vec![], vec![]).unwrap();
    let clips = [stagger, ClipCurves::new("Stand")]
        .map(|curves| Arc::new(Clip::bake(&rig, &curves, 0.0).unwrap()));
    let mut playback = Playback::default();
    playback.bind(&Arc::new(Model::new(
        "test.glb",
        Arc::new(rig),
        clips.to_vec(),
    )));
    playback.set_root_motion(root_motion).play("Stand");
    playback
}

const MODES: [PlayMode; 3] = [PlayMode::Loop, PlayMode::Once, PlayMode::PingPong];

#[test]
fn an_eased_fade_in_one_frame_weights_each_moment_of_an_uneven_clip() {
    const STEP_COUNT: u32 = 2000;
    for mode in MODES {
        for speed in [1e-6, 1e-4, 1e-2, 1.0, -1.0, 5.0] {
            let mut alone = staggering(RootMotion::of("root"));
            let mut fading = alone.clone();
            alone
                .play("Stagger")
                .mode(mode)
                .speed(speed)
                .start_phase(0.6);
            let play = fading
                .play("Stagger")
                .mode(mode)
                .speed(speed)
                .start_phase(0.6);
            play.fade_in(0.5).easing(Easing::InOut);

            // The clip alone does not use the tables, so its short steps are an independent check.
            let mut expected = DVec3::ZERO;
            for step in 0..STEP_COUNT {
                let progress = (f64::from(step) + 0.5) / f64::from(STEP_COUNT);
                let weight = progress * progress * (3.0 - 2.0 * progress);
                let motion = motion_after(&mut alone, 0.5 / f64::from(STEP_COUNT));
                expected += motion.translation.as_dvec3() * weight;
            }
            let travel = motion_after(&mut fading, 0.5).translation.as_dvec3();
            let error = travel.distance(expected);
            assert!(error < 1e-5, "{error} for {mode:?} at {speed}");
        }
    }
}

#[test]
fn two_eased_fades_of_an_uneven_turn_end_at_the_same_place_in_slow_frames() {
    for mode in MODES {
        let mut fast = staggering(RootMotion::of("root").with_turn());
        let play = fast.play("Stagger").mode(mode);
        play.fade_in(0.3).easing(Easing::InOut);
        fast.advance(seconds(0.1));
        fast.play("Stand").fade_in(0.6).easing(Easing::InOut);
        let mut slow = fast.clone();

        for _ in 0..750 {
            fast.advance(seconds(0.001));
        }
        for _ in 0..3 {
            slow.advance(seconds(0.25));
        }
        let expected = fast.take_root_motion().translation;
        let error = slow.take_root_motion().translation.distance(expected);
        assert!(error < 1e-4, "{error} for {mode:?}");
    }
}

#[test]
fn a_blend_that_runs_in_circles_stays_near_over_a_very_long_frame() {
    // It goes at most 1.5 in a loop that turns 0.2 radians, so its circle is at most 15 across.
    let mut playback = walking_and_running(RootMotion::of("root").with_turn());
    let travel = motion_after(&mut playback, 100_000.0).translation;
    assert!(travel.length() <= 15.0, "{travel}");
}
