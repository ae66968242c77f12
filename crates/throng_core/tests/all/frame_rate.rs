//! The notices, the pose and the root motion are the same at any frame rate.
//!
//! A random scenario is played twice for the same time: in one frame, and cut into many at random.

use std::time::Duration;

use proptest::prelude::*;
use throng_core::glam::{Affine3A, Vec3};
use throng_core::{BlendSpace, PlayMode, Playable, Playback, RootMotion};

use crate::fixtures::{bound_playback, hand_position, seconds, seeded, take_notices};

/// The options of one request to play.
#[derive(Clone, Debug)]
struct Animation {
    playable: Playable,
    mode: PlayMode,
    fade_seconds: f32,
}

/// A character that is cross-fading from one animation to a second, with a third queued.
#[derive(Clone, Debug)]
struct Scenario {
    first: Playable,
    second: Animation,
    second_speed: f32,
    queued: Animation,
    blend_position: f32,
    walk_event_time: f32,
    run_event_time: f32,
}

impl Scenario {
    fn start(&self) -> Playback {
        let mut playback = bound_playback();
        playback.set_root_motion(RootMotion::of("root").with_turn().handed_over());
        playback.set_blend(self.blend_position);

        // Each clip has one event at an end, where it coincides with a loop, and one anywhere.
        for (clip, time) in [
            ("Walk", 0.0),
            ("Walk", self.walk_event_time),
            ("Run", 0.5),
            ("Run", self.run_event_time),
        ] {
            playback.add_event(clip, time, format!("{clip} {time}"));
        }

        playback.play(self.first.clone());
        playback
            .restart(self.second.playable.clone())
            .mode(self.second.mode)
            .speed(self.second_speed)
            .fade_in(self.second.fade_seconds);
        playback
            .queue(self.queued.playable.clone())
            .mode(self.queued.mode)
            .fade_in(self.queued.fade_seconds);
        playback
    }

    fn play(&self, frames: &[Duration]) -> Outcome {
        let mut playback = self.start();
        let mut world_from_character = Affine3A::IDENTITY;
        for &frame in frames {
            playback.advance(frame);
            let motion = playback.take_root_motion();
            world_from_character *=
                Affine3A::from_rotation_translation(motion.rotation, motion.translation);
        }
        Outcome {
            notices: take_notices(&mut playback),
            hand: hand_position(&playback),
            world_from_character,
        }
    }
}

/// What a scenario has led to.
struct Outcome {
    notices: Vec<String>,
    hand: Vec3,
    /// Where root motion has taken the character.
    world_from_character: Affine3A,
}

fn any_playable() -> impl Strategy<Value = Playable> {
    let walk_to_run = BlendSpace::line([("Walk", 0.0), ("Run", 1.0)]);
    prop::sample::select(vec!["Walk".into(), "Run".into(), walk_to_run.into()])
}

fn any_animation(fade_seconds: impl Strategy<Value = f32>) -> impl Strategy<Value = Animation> {
    let any_mode = prop::sample::select(&[PlayMode::Loop, PlayMode::Once, PlayMode::PingPong]);
    (any_playable(), any_mode, fade_seconds).prop_map(|(playable, mode, fade_seconds)| Animation {
        playable,
        mode,
        fade_seconds,
    })
}

prop_compose! {
    fn any_scenario()(
        first in any_playable(),
        second in any_animation(0.0f32..1.0),
        second_speed in -2.0f32..2.0,
        queued in any_animation(prop_oneof![Just(0.0), 0.0f32..1.0]),
        blend_position in 0.0f32..1.0,
        walk_event_time in 0.0f32..1.0,
        run_event_time in 0.0f32..0.5,
    ) -> Scenario {
        Scenario {
            first,
            second,
            second_speed,
            queued,
            blend_position,
            walk_event_time,
            run_event_time,
        }
    }
}

/// The places at which a time is cut into frames, as fractions of it. There are 1, 2, 4 and so on
/// up to 256 of them, so that very long frames are as likely as short ones.
fn any_cuts() -> impl Strategy<Value = Vec<f64>> {
    (0..=8u32).prop_flat_map(|power| prop::collection::vec(0.0..1.0, 2usize.pow(power)))
}

/// The lengths of the frames between `cuts`, which add up to exactly `total`.
fn cut_into_frames(total: Duration, cuts: &[f64]) -> Vec<Duration> {
    let mut boundaries = vec![Duration::ZERO, total];
    boundaries.extend(cuts.iter().map(|&fraction| total.mul_f64(fraction)));
    boundaries.sort();
    boundaries
        .windows(2)
        .map(|ends| ends[1] - ends[0])
        .collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn events_and_root_motion_do_not_depend_on_how_time_is_cut(
        scenario in any_scenario(),
        total in (0.0..6.0).prop_map(seconds),
        cuts in any_cuts(),
    ) {
        let in_one_frame = scenario.play(&[total]);
        let in_many_frames = scenario.play(&cut_into_frames(total, &cuts));
        prop_assert_eq!(in_one_frame.notices, in_many_frames.notices);
        prop_assert_eq!(in_one_frame.hand, in_many_frames.hand);

        // Blended root motion is added up in short steps, so it is close and not exact.
        let expected = in_one_frame.world_from_character;
        let actual = in_many_frames.world_from_character;
        let tolerance = 1e-4 * (1.0 + expected.translation.length());
        prop_assert!(expected.abs_diff_eq(actual, tolerance), "{expected} and {actual}");
    }
}
