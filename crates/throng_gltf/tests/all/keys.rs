//! Checks valid animations that trip importers up: odd key times, long clips, and many clips.

use glam::{Affine3A, Quat};
use serde_json::json;
use throng_gltf::{Imported, Warning};
use throng_testing::Limb;

use crate::harness::{clip_pose, import};

/// The index of a limb's first bone, both as a node of the file and as a joint of the rig.
const FIRST_BONE: usize = 1;

/// Imports a limb with one clip, which animates the property `path` of its first bone.
fn limb_with_channel<const N: usize>(
    path: &str,
    interpolation: &str,
    times: &[f32],
    values: &[[f32; N]],
) -> Imported {
    let mut file = Limb::still(2);
    let clip = file.push("animations", json!({}));
    let times: Vec<[f32; 1]> = times.iter().map(|&time| [time]).collect();
    let times = file.floats(&times);
    let values = file.floats(values);
    file.channel(clip, FIRST_BONE, path, interpolation, times, values);
    import(&file).unwrap()
}

/// Imports a limb whose first bone slides along X, and checks that the clip ends at its last key.
#[track_caller]
fn sliding_limb(interpolation: &str, times: &[f32], x_values: &[f32]) -> Imported {
    let translations: Vec<[f32; 3]> = x_values.iter().map(|&x| [x, 0.0, 0.0]).collect();
    let imported = limb_with_channel("translation", interpolation, times, &translations);
    assert_eq!(imported.model.clips()[0].duration(), times[times.len() - 1]);
    imported
}

/// The transform of the first bone, `time` seconds into the first clip.
fn first_bone(imported: &Imported, time: f32) -> Affine3A {
    clip_pose(&imported.model, 0, time).world_from_joint(FIRST_BONE)
}

#[track_caller]
fn assert_x_at_time(imported: &Imported, time: f32, expected_x: f32) {
    let x = first_bone(imported, time).translation.x;
    assert!((x - expected_x).abs() < 1e-4, "x is {x} at {time}");
}

#[test]
fn keys_may_be_uneven_close_late_or_alone() {
    let spike_times = [0.0, 0.5, 0.501, 0.502, 3.0];
    let spike = sliding_limb("LINEAR", &spike_times, &[0.0, 0.0, 1.0, 0.0, 0.0]);
    assert_x_at_time(&spike, 0.5005, 0.5);

    let step_between_frames = sliding_limb("STEP", &[0.0, 0.0123, 1.0], &[0.0, 1.0, 2.0]);
    assert_x_at_time(&step_between_frames, 0.0122, 0.0);
    assert_x_at_time(&step_between_frames, 0.0124, 1.0);

    let late_start = sliding_limb("LINEAR", &[2.0, 3.0], &[0.25, 1.0]);
    assert_x_at_time(&late_start, 1.0, 0.25);

    let single_key = sliding_limb("LINEAR", &[0.0], &[0.75]);
    assert_x_at_time(&single_key, 5.0, 0.75);

    let two_keys_at_one_time = sliding_limb("LINEAR", &[0.0, 0.0], &[0.1, 0.75]);
    assert_x_at_time(&two_keys_at_one_time, 0.0, 0.75);

    // Each cubic key is an incoming tangent, a value and an outgoing tangent.
    let arc_keys = [[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0]];
    let arc = sliding_limb("CUBICSPLINE", &[0.0, 2.0], arc_keys.as_flattened());
    assert_x_at_time(&arc, 1.0, 0.5);
}

#[test]
fn keys_170_degrees_apart_turn_at_an_even_rate() {
    // A negated quaternion is the same rotation, and exporters write either.
    let negated_turn = |degrees: f32| -Quat::from_rotation_z(degrees.to_radians());
    let rotations = [0.0, 170.0].map(|degrees| negated_turn(degrees).to_array());
    let imported = limb_with_channel("rotation", "LINEAR", &[0.0, 1.0], &rotations);

    let a_fifth_of_the_turn = Affine3A::from_rotation_z(34f32.to_radians());
    assert!(first_bone(&imported, 0.2).abs_diff_eq(a_fifth_of_the_turn, 1e-5));
}

#[test]
fn a_ten_minute_clip_is_exact_at_its_end() {
    const KEYS_PER_SECOND: usize = 30;
    const LAST_KEY: usize = 10 * 60 * KEYS_PER_SECOND;

    // The bone is at x = 0 on even keys, and at x = 0.1 on odd ones.
    let mut times = Vec::new();
    let mut x_values = Vec::new();
    for key in 0..=LAST_KEY {
        times.push(key as f32 / KEYS_PER_SECOND as f32);
        x_values.push((key % 2) as f32 * 0.1);
    }
    let imported = sliding_limb("LINEAR", &times, &x_values);

    let x = first_bone(&imported, times[LAST_KEY - 1]).translation.x;
    assert!((x - 0.1).abs() < 1e-5, "{x}");

    // The strip reaches 0.1 to the side of the bone.
    let bounds = clip_pose(&imported.model, 0, 0.0).bounds(0.0, 0.0);
    assert!(bounds.max.x >= 0.2, "{bounds:?}");
}

#[test]
fn a_file_may_have_no_clips() {
    let model = import(&Limb::still(2)).unwrap().model;
    let error = model.clip_id("Walk").unwrap_err().to_string();
    assert!(error.ends_with("It has none at all."), "{error}");
}

#[test]
fn clips_may_be_many_nameless_or_alike() {
    // Even clips have no name, and odd ones share one. Each holds the bone at x = its own index.
    let mut file = Limb::still(2);
    let times = file.floats(&[[0.0]]);
    for index in 0..1000 {
        let animation = if index % 2 == 0 {
            json!({})
        } else {
            json!({"name": "Twin"})
        };
        let clip = file.push("animations", animation);
        let translation = file.floats(&[[index as f32, 0.0, 0.0]]);
        file.channel(clip, FIRST_BONE, "translation", "STEP", times, translation);
    }
    let imported = import(&file).unwrap();

    assert_eq!(imported.model.clip_id("Twin").unwrap().index(), 1);
    let nameless = clip_pose(&imported.model, 998, 0.0);
    assert_eq!(nameless.world_from_joint(FIRST_BONE).translation.x, 998.0);
    assert_eq!(
        imported.warnings,
        [Warning::DuplicateClipName("Twin".into())]
    );
}
