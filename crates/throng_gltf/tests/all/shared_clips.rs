//! Plays the clips of one imported file on the skeleton of another, matching bones by name.
//!
//! With [`BoneLengths::FromClip`] the bones must end up where they are in the clip's own file. With
//! [`BoneLengths::Keep`] the character keeps its own proportions.

use std::path::Path;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3A};
use serde_json::json;
use throng_core::{BoneLengths, ClipOptions, DEFAULT_ERROR_BOUND, Model, Rig, Trs};
use throng_testing::{Limb, asset, corpus, mismatch};
use throng_writer::Gltf;

use crate::harness::{clip_pose, import, load, read_glb, with_library};

/// The error bound that keeps every key at full precision.
const EXACT: f32 = 0.0;

/// The transform of the bone with this name, `time` seconds into a clip.
fn model_from_bone(model: &Model, clip: usize, time: f32, name: &str) -> Affine3A {
    let joint = model.bone_id(name).unwrap().index();
    clip_pose(model, clip, time).world_from_joint(joint)
}

/// A bending limb whose armature has another name, and which has a bone `extra` between `bone1`
/// and `bone2`. Its clip moves both the armature and that bone.
fn limb_with_renamed_root_and_extra_bone() -> Gltf {
    const ARMATURE: usize = 0;
    const BONE1: usize = 2;
    const BONE2: usize = 3;

    let mut file = Limb::bending(3, 2.0);
    file.json["nodes"][ARMATURE]["name"] = json!("Rig");
    let extra = json!({
        "name": "extra",
        "children": [BONE2],
        "translation": [0.1, 0.0, 0.0],
        "rotation": Quat::from_rotation_x(0.5).to_array(),
    });
    let extra = file.push("nodes", extra);
    file.json["nodes"][BONE1]["children"] = json!([extra]);

    let times = file.floats(&[[0.0], [0.3], [1.0]]);
    let translations = file.floats(&[[0.0; 3], [0.0, 0.2, 0.0], [0.3, 0.0, 0.0]]);
    for node in [ARMATURE, extra] {
        file.channel(0, node, "translation", "LINEAR", times, translations);
    }
    file
}

/// Checks that one limb's clip puts the last bone of another limb where it puts its own.
#[track_caller]
fn assert_limb_follows(target: &Arc<Model>, source: &Arc<Model>, missing_bones: &[&str]) {
    let retargeted = target
        .with_clips_from(source, BoneLengths::FromClip, DEFAULT_ERROR_BOUND)
        .unwrap();
    assert_eq!(retargeted.missing_bones, missing_bones);

    // The new clip comes after the one that the target already has.
    let new_clip = 1;
    for time in [0.0, 0.17, 0.3, 0.81, 1.0] {
        let expected = model_from_bone(source, 0, time, "bone2");
        let actual = model_from_bone(&retargeted.model, new_clip, time, "bone2");
        let problem = mismatch(expected.into(), actual.into(), 1.0);
        assert_eq!(problem, None, "at {time}");
    }
}

#[test]
fn a_renamed_root_and_an_extra_bone_on_either_side_change_nothing() {
    let plain = import(&Limb::bending(3, 2.0)).unwrap().model;
    let altered = limb_with_renamed_root_and_extra_bone();
    let altered = import(&altered).unwrap().model;
    assert_limb_follows(&plain, &altered, &["extra"]);
    assert_limb_follows(&altered, &plain, &[]);
}

/// A character of the corpus that has no clips, and a file of clips that were made for it.
struct CorpusPair {
    character_file: &'static str,
    clips_file: &'static str,
    /// The bone that is checked, and its parent.
    hand: &'static str,
    arm: &'static str,
    /// The bones that the clips have and the character lacks.
    missing_bones: &'static [&'static str],
}

const CORPUS_PAIRS: [CorpusPair; 2] = [
    CorpusPair {
        character_file: "mesh2motion/human-male.glb",
        clips_file: "mesh2motion/human-addon-animations.glb",
        hand: "hand_r",
        arm: "lowerarm_r",
        missing_bones: &[],
    },
    CorpusPair {
        character_file: "kaykit-separate-animations/manny_med_mod.gltf",
        clips_file: "kaykit-separate-animations/Med_General.glb",
        hand: "hand.r",
        arm: "wrist.r",
        missing_bones: &["handslot.l", "handslot.r"],
    },
];

fn check_corpus_pair(corpus: &Path, pair: &CorpusPair) {
    const TIME: f32 = 0.41;
    let character = load(corpus.join(pair.character_file)).model;
    let source = load(corpus.join(pair.clips_file)).model;
    let retarget = |lengths| {
        character
            .with_clips_from(&source, lengths, DEFAULT_ERROR_BOUND)
            .unwrap()
    };

    // With the clips' bone lengths, the hand is where the clips' own skeleton has it.
    let from_clip = retarget(BoneLengths::FromClip);
    assert_eq!(from_clip.missing_bones, pair.missing_bones);
    for clip in 0..source.clips().len() {
        let expected = model_from_bone(&source, clip, TIME, pair.hand);
        let actual = model_from_bone(&from_clip.model, clip, TIME, pair.hand);
        let problem = mismatch(expected.into(), actual.into(), character.rig().size());
        assert_eq!(problem, None, "clip {clip}");
    }

    // With the character's, the hand stays at its rest offset from the arm.
    let kept = retarget(BoneLengths::Keep);
    let hand_joint = character.bone_id(pair.hand).unwrap().index();
    let rest_offset = character.rig().joints()[hand_joint].rest.translation;
    for clip in 0..source.clips().len() {
        let model_from_arm = model_from_bone(&kept.model, clip, TIME, pair.arm);
        let model_from_hand = model_from_bone(&kept.model, clip, TIME, pair.hand);
        let arm_from_hand = model_from_arm.inverse() * model_from_hand;
        // If a clip scales the arm to zero, its matrix has no inverse.
        if arm_from_hand.is_finite() {
            let offset = arm_from_hand.translation;
            assert!(offset.abs_diff_eq(rest_offset, 1e-3), "clip {clip}");
        }
    }
}

#[test]
fn corpus_characters_play_clips_from_other_files() {
    let Some(corpus) = corpus() else { return };
    for pair in &CORPUS_PAIRS {
        check_corpus_pair(&corpus, pair);
    }
}

#[test]
fn kept_bone_lengths_scale_the_hips_movement() {
    let source = load(asset("more_clips.glb")).model;
    let mut joints = source.rig().joints().to_vec();
    for joint in &mut joints {
        joint.rest.translation *= 0.5;
    }
    let half_size_rig = Rig::new(joints, vec![], vec![]).unwrap();
    let half_size = Model::new("small", Arc::new(half_size_rig), vec![]);
    let retargeted = half_size
        .with_clips_from(&source, BoneLengths::Keep, EXACT)
        .unwrap();

    // The clip is a jump, so the hand is at half its position only if the jump is half as high.
    let full_size_hand = model_from_bone(&source, 0, 0.2, "hand.l").translation;
    let hand = model_from_bone(&retargeted.model, 0, 0.2, "hand.l").translation;
    assert!(hand.abs_diff_eq(full_size_hand * 0.5, 1e-4), "{hand}");
}

#[test]
fn kept_bone_lengths_allow_for_an_armature_in_centimetres() {
    const ARMATURE: usize = 0;
    const BONE1: usize = 2;

    // The clip lifts `bone1` from 50 cm to 55 cm.
    let mut file = Limb::bending(2, 0.0);
    file.json["nodes"][ARMATURE]["scale"] = json!([0.01, 0.01, 0.01]);
    file.json["nodes"][BONE1]["translation"] = json!([0, 50, 0]);
    let times = file.floats(&[[0.0], [1.0]]);
    let translations = file.floats(&[[0.0, 50.0, 0.0], [0.0, 55.0, 0.0]]);
    file.channel(0, BONE1, "translation", "LINEAR", times, translations);

    let in_centimetres = import(&file).unwrap().model;
    let in_metres = import(&Limb::still(2)).unwrap().model;
    let retargeted = in_metres
        .with_clips_from(&in_centimetres, BoneLengths::Keep, EXACT)
        .unwrap();
    let bone = model_from_bone(&retargeted.model, 0, 1.0, "bone1");
    assert!((bone.translation.y - 0.55).abs() < 1e-5, "{bone}");
}

/// The giant, whose armature is in centimetres and on its back, with one of the squire's clips.
fn walking_giant() -> Model {
    let squire = load(asset("squire.glb")).model;
    with_library(
        &load(asset("giant.glb")).model,
        &squire,
        ClipOptions::retargeted(),
    )
}

/// The same skeleton in metres and upright, with the armature's transform applied, and another prefix.
fn giant_in_metres(prefix: &str) -> Model {
    let giant = load(asset("giant.glb")).model;
    let mut joints = giant.rig().joints().to_vec();
    let armature = std::mem::replace(&mut joints[0].rest, Trs::IDENTITY);
    for joint in &mut joints[1..] {
        joint.name = joint.name.replace("mixamorig:", prefix);
        joint.rest.translation *= 0.01;
        if joint.parent == Some(0) {
            joint.rest.translation = armature.rotation * joint.rest.translation;
            joint.rest.rotation = armature.rotation * joint.rest.rotation;
        }
    }
    Model::new(
        "metres",
        Arc::new(Rig::new(joints, vec![], vec![]).unwrap()),
        vec![],
    )
}

#[test]
fn another_armature_and_another_prefix_change_nothing() {
    let source = walking_giant();
    for prefix in ["mixamorig:", "mixamorig1:", "mixamorig_", ""] {
        for lengths in [BoneLengths::FromClip, BoneLengths::Keep] {
            let shared = with_library(
                &giant_in_metres(prefix),
                &source,
                ClipOptions::by_name(lengths),
            );
            for bone in ["Head", "LeftHand", "RightFoot"] {
                let expected = model_from_bone(&source, 7, 0.6, &format!("mixamorig:{bone}"));
                let actual = model_from_bone(&shared, 7, 0.6, &format!("{prefix}{bone}"));
                let miss = actual.translation.distance(expected.translation);
                assert!(
                    miss < 2e-3,
                    "{prefix}{bone} with {lengths:?} is {miss} m off"
                );
            }
        }
    }
}

#[test]
fn a_foot_that_hangs_from_the_root_moves_with_kept_bone_lengths() {
    let mut file = read_glb(asset("more_clips.glb"));
    let foot = file.node(
        Some(0),
        json!({"name": "ik_foot", "translation": [0.1, 0.05, 0.0]}),
    );
    let times = file.floats(&[[0.0], [1.0]]);
    let places = file.floats(&[[0.1, 0.05, 0.0], [0.1, 0.9, 0.85]]);
    file.channel(0, foot, "translation", "LINEAR", times, places);

    let model = import(&file).unwrap().model;
    let shared = with_library(&model, &model, ClipOptions::by_name(BoneLengths::Keep));
    let place = model_from_bone(&shared, model.clips().len(), 1.0, "ik_foot").translation;
    assert!(
        place.abs_diff_eq(Vec3A::new(0.1, 0.9, 0.85), 1e-3),
        "{place}"
    );
}

#[test]
fn a_mesh_with_the_name_of_a_bone_does_not_take_its_keys() {
    let mut file = Limb::still(2);
    let mesh_node = file.node(None, json!({"name": "bone1", "mesh": 0}));
    file.json["scenes"][0]["nodes"] = json!([mesh_node, 0, 3]);
    let body = import(&file).unwrap();
    let source = import(&Limb::bending(2, 2.0)).unwrap().model;
    let shared = with_library(&body.model, &source, ClipOptions::default());

    let matrix_of = |node| {
        let joint = body
            .nodes
            .iter()
            .position(|&own| own == Some(node))
            .unwrap();
        clip_pose(&shared, 0, 1.0).world_from_joint(joint)
    };
    assert!(matrix_of(2).abs_diff_eq(model_from_bone(&source, 0, 1.0, "bone1"), 1e-3));
    assert_eq!(matrix_of(mesh_node), Affine3A::IDENTITY);
}

#[test]
fn the_one_clip_of_a_file_also_has_that_files_name() {
    let squire = load(asset("squire.glb")).model;
    let shared = with_library(
        &squire,
        &load(asset("cape.glb")).model,
        ClipOptions::default(),
    );
    assert_eq!(
        shared.clip_id("cape").unwrap(),
        shared.clip_id("Flutter").unwrap()
    );
    assert!(shared.clip_id("squire").is_err());
}

#[test]
fn clips_for_another_skeleton_are_known_to_move_next_to_nothing() {
    let is_slight = |body: &str, clips: &str| {
        let [body, clips] = [body, clips].map(|file| load(asset(file)).model);
        let shared = body.with_clips_from(&clips, BoneLengths::Keep, DEFAULT_ERROR_BOUND);
        shared.unwrap().moves_next_to_nothing
    };
    // The imp and the squire both have a "head".
    assert!(is_slight("imp.glb", "squire.glb"));
    assert!(is_slight("giant.glb", "squire.glb"));
    assert!(!is_slight("squire.glb", "more_clips.glb"));
}
