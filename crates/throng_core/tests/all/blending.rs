//! The poses that cross-fades, layers and blend spaces make.

use proptest::prelude::*;
use throng_core::glam::{Affine3A, Vec3};
use throng_core::{Additive, BlendSpace, Easing, Layer, Playback, backend};

use crate::fixtures::{ALL_CLIPS, bound_playback, hand_position, root_position, seconds, seeded};

#[test]
fn a_joint_that_a_clip_does_not_key_goes_back_to_rest() {
    // `Lift` keys the hand and the smile, and `Walk` keys neither.
    let mut playback = bound_playback();
    playback.play("Lift").start_at(1.0);
    playback.play("Walk").speed(0.0).fade_in(1.0);

    playback.advance(seconds(0.5));
    assert_eq!(hand_position(&playback).y, 0.75);
    assert_eq!(morph_weights(&playback), [0.5]);

    playback.advance(seconds(0.5));
    assert_eq!(hand_position(&playback), Vec3::X);

    playback.set_morph("smile", 3.0);
    assert_eq!(morph_weights(&playback), [3.0]);
}

#[test]
fn a_blend_space_keeps_its_clips_in_step() {
    let mut playback = bound_playback();
    playback.set_blend(0.5);
    playback.play(BlendSpace::line([("Walk", 0.0), ("Run", 1.0)]));
    playback.advance(seconds(0.375));
    assert_eq!(playback.duration(), Some(0.75));

    // Both clips are half way through, where `Walk` has gone 0.5 and `Run` has gone 1.
    assert_eq!(root_position(&playback).z, 0.75);
    playback.set_blend(0.0);
    assert_eq!(root_position(&playback).z, 0.5);
    playback.set_blend(1.0);
    assert_eq!(root_position(&playback).z, 1.0);
}

fn morph_weights(playback: &Playback) -> Vec<f32> {
    playback.morph_weights().collect()
}

/// A request that starts a fade on a layer, whatever fades are under way there.
#[derive(Clone, Debug)]
enum Interruption {
    FadeOut,
    FadeTo {
        clip: usize,
        start_phase: f32,
        fade_seconds: f32,
    },
}

impl Interruption {
    fn apply(self, layer: Layer) {
        match self {
            Self::FadeOut => {
                layer.fade_out(0.3, Easing::In);
            }
            Self::FadeTo {
                clip,
                start_phase,
                fade_seconds,
            } => {
                layer
                    .restart(clip)
                    .start_phase(start_phase)
                    .fade_in(fade_seconds)
                    .easing(Easing::InOut);
            }
        }
    }
}

fn any_interruption() -> impl Strategy<Value = Interruption> {
    let fade_to = (0..ALL_CLIPS.len(), 0.0f32..1.0, 0.2f32..1.2).prop_map(
        |(clip, start_phase, fade_seconds)| Interruption::FadeTo {
            clip,
            start_phase,
            fade_seconds,
        },
    );
    prop_oneof![1 => Just(Interruption::FadeOut), 9 => fade_to]
}

proptest! {
    // Each case is a run of 2,000 frames, so a few are enough.
    #![proptest_config(seeded(3))]

    #[test]
    fn a_fade_can_be_interrupted_on_every_frame_without_a_jump(
        frames in prop::collection::vec((0..3usize, any_interruption()), 2000),
    ) {
        let mut playback = bound_playback();
        playback.layer(2).set_additive(Additive::FirstFrame);

        for (layer, interruption) in frames {
            let hand_before = hand_position(&playback);
            let smile_before = morph_weights(&playback)[0];
            interruption.apply(playback.layer(layer));
            prop_assert!(hand_position(&playback).abs_diff_eq(hand_before, 2e-5));
            prop_assert!((morph_weights(&playback)[0] - smile_before).abs() < 1e-5);

            // The fades that were interrupted must not pile up in the program.
            let program = playback.program(Affine3A::IDENTITY).unwrap();
            prop_assert!(backend::ops(&program).len() < 24);
            drop(program);

            playback.advance(seconds(0.016));
        }
    }
}
