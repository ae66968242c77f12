//! Clips from other files, root motion and clip sizes, on real characters.

use std::time::Duration;

use glam::{Affine3A, Quat, Vec3};
use serde_json::json;
use throng_core::{BoneLengths, DEFAULT_ERROR_BOUND, Model, Playback, Program, RootMotion};
use throng_testing::{Limb, corpus, mismatch};

use crate::{import, load};

fn bone(model: &Model, clip: usize, time: f32, name: &str) -> Affine3A {
    Program::clip(model, model.clip_id(clip).unwrap(), time)
        .unwrap()
        .world_from_joint(model.bone_id(name).unwrap().index())
}

#[test]
fn a_renamed_root_and_an_extra_bone_on_either_side_change_nothing() {
    let plain = Limb::bending(3, 2.0);
    let mut other = Limb::bending(3, 2.0);
    let extra = other.push("nodes", json!({"name": "extra", "children": [3], "translation": [0.1, 0.0, 0.0], "rotation": Quat::from_rotation_x(0.5).to_array()}));
    (
        other.json["nodes"][2]["children"],
        other.json["nodes"][0]["name"],
    ) = (json!([extra]), json!("Rig"));
    let (times, moves) = (
        other.floats(&[[0.0], [0.3], [1.0]]),
        other.floats(&[[0.0; 3], [0.0, 0.2, 0.0], [0.3, 0.0, 0.0]]),
    );
    [0, extra]
        .into_iter()
        .for_each(|node| other.channel(0, node, "translation", "LINEAR", times, moves));
    let (plain, other) = (import(&plain).unwrap().model, import(&other).unwrap().model);
    for (target, source, missing) in [(&plain, &other, vec!["extra"]), (&other, &plain, vec![])] {
        let borrowed = target
            .with_clips_from(source, BoneLengths::FromClip, DEFAULT_ERROR_BOUND)
            .unwrap();
        assert_eq!(borrowed.missing_bones, missing);
        for time in [0.0, 0.17, 0.3, 0.81, 1.0] {
            assert_eq!(
                mismatch(
                    bone(source, 0, time, "bone2").into(),
                    bone(&borrowed.model, 1, time, "bone2").into(),
                    1.0
                ),
                None,
                "at {time}"
            );
        }
    }
}

#[test]
fn corpus_characters_play_clips_from_other_files() {
    let Some(corpus) = corpus() else { return };
    let pairs = [
        (
            "mesh2motion/human-male.glb",
            "mesh2motion/human-addon-animations.glb",
            ["hand_r", "lowerarm_r"],
            vec![],
        ),
        (
            "kaykit-separate-animations/manny_med_mod.gltf",
            "kaykit-separate-animations/Med_General.glb",
            ["hand.r", "wrist.r"],
            vec!["handslot.l", "handslot.r"],
        ),
    ];
    for (character, clips, [hand, arm], missing) in pairs {
        let (character, clips) = (
            load(corpus.join(character)).model,
            load(corpus.join(clips)).model,
        );
        let [same, own] = [BoneLengths::FromClip, BoneLengths::Keep].map(|lengths| {
            character
                .with_clips_from(&clips, lengths, DEFAULT_ERROR_BOUND)
                .unwrap()
        });
        assert_eq!(same.missing_bones, missing);
        for clip in 0..clips.clips().len() {
            assert_eq!(
                mismatch(
                    bone(&clips, clip, 0.41, hand).into(),
                    bone(&same.model, clip, 0.41, hand).into(),
                    character.rig().size()
                ),
                None
            );
            let rest = character.rig().joints()[character.bone_id(hand).unwrap().index()]
                .rest
                .translation;
            let local =
                bone(&own.model, clip, 0.41, arm).inverse() * bone(&own.model, clip, 0.41, hand);
            assert!(
                !local.is_finite() || local.translation.abs_diff_eq(rest, 1e-3),
                "clip {clip}"
            );
        }
    }
}

#[test]
fn kept_bone_lengths_scale_the_hips_movement() {
    let clips = load(throng_testing::asset("more_clips.glb")).model;
    let mut joints = clips.rig().joints().to_vec();
    joints
        .iter_mut()
        .for_each(|joint| joint.rest.translation *= 0.5);
    let small = Model::new(
        "small",
        throng_core::Rig::new(joints, vec![], vec![])
            .unwrap()
            .into(),
        vec![],
    );
    let borrowed = small
        .with_clips_from(&clips, BoneLengths::Keep, 0.0)
        .unwrap()
        .model;
    assert!(
        bone(&borrowed, 0, 0.2, "hand.l")
            .translation
            .abs_diff_eq(bone(&clips, 0, 0.2, "hand.l").translation * 0.5, 1e-4)
    );
}

#[test]
fn kept_bone_lengths_allow_for_an_armature_in_centimetres() {
    let mut clips = Limb::bending(2, 0.0);
    let (times, moves) = (
        clips.floats(&[[0.0], [1.0]]),
        clips.floats(&[[0.0, 50.0, 0.0], [0.0, 55.0, 0.0]]),
    );
    clips.channel(0, 2, "translation", "LINEAR", times, moves);
    (
        clips.json["nodes"][0]["scale"],
        clips.json["nodes"][2]["translation"],
    ) = (json!([0.01, 0.01, 0.01]), json!([0, 50, 0]));
    let (character, clips) = (
        import(&Limb::still(2)).unwrap().model,
        import(&clips).unwrap().model,
    );
    let borrowed = character
        .with_clips_from(&clips, BoneLengths::Keep, 0.0)
        .unwrap()
        .model;
    assert!((bone(&borrowed, 0, 1.0, "bone1").translation.y - 0.55).abs() < 1e-5);
}

#[test]
fn corpus_clips_travel_as_far_as_they_should() {
    let Some(corpus) = corpus() else { return };
    for (file, clip, distance) in [
        (
            "quaternius-ual/AnimationLibrary_Godot_Standard.gltf",
            "Roll_RM",
            4.99,
        ),
        ("mesh2motion/human-addon-animations.glb", "Crawl RM", 1.31),
    ] {
        let mut playback = Playback::default();
        playback.bind(&load(corpus.join(file)).model);
        playback.set_root_motion(RootMotion::of("root")).play(clip);
        let step = Duration::from_secs_f32(playback.duration().unwrap() * 3.0 / 100.0);
        let travel = (0..100).map(|_| {
            playback.advance(step);
            let root = playback
                .program(Affine3A::IDENTITY)
                .unwrap()
                .world_from_joint(playback.model().unwrap().bone_id("root").unwrap().index());
            assert!(root.translation.with_y(0.0).length() < 1e-3);
            playback.take_root_motion().translation
        });
        assert!(
            (travel.sum::<Vec3>().length() / 3.0 - distance).abs() < 0.01,
            "{clip}"
        );
    }
}
