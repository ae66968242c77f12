//! Samples a clip's function at a fixed rate, and writes the poses as a glTF animation.
//!
//! Every joint gets a rotation channel, and the root and the hips get translation channels too.

use glam::Vec3;
use serde_json::json;
use throng_writer::Gltf;

use super::clips::Clip;
use super::pose::Pose;
use super::skeleton::Skeleton;
use crate::assets::export::{add_scalars, add_vectors};

const KEYS_PER_SECOND: f32 = 30.0;

/// Adds `clip` to a file whose first nodes are the joints of `skeleton`.
pub(super) fn write_clip(file: &mut Gltf, skeleton: &Skeleton, clip: &Clip) {
    // Sample the clip, with a key at both ends.
    let last_key = (clip.seconds * KEYS_PER_SECOND).round() as usize;
    let mut times = Vec::new();
    let mut poses = Vec::new();
    for key in 0..=last_key {
        let phase = key as f32 / last_key as f32;
        let mut pose = Pose::standing(skeleton);
        (clip.animate)(&mut pose, phase);
        times.push(phase * clip.seconds);
        poses.push(pose);
    }
    let all_times = add_scalars(file, &times);
    let start_time = add_scalars(file, &[0.0]);
    let animation = file.push("animations", json!({"name": clip.name}));

    // Write the rotations. A joint that holds still gets a single key.
    for joint in 0..skeleton.joints.len() {
        let mut keys: Vec<[f32; 4]> = poses
            .iter()
            .map(|pose| pose.rotations[joint].to_array())
            .collect();
        let mut times = all_times;
        if keys.iter().all(|key| *key == keys[0]) {
            keys.truncate(1);
            times = start_time;
        }
        let values = file.floats(&keys);
        file.channel(animation, joint, "rotation", "LINEAR", times, values);
    }

    // Write the translations.
    let root_keys: Vec<Vec3> = poses.iter().map(|pose| pose.root_translation).collect();
    let hips_keys: Vec<Vec3> = poses.iter().map(Pose::hips_translation).collect();
    for (name, keys) in [("root", root_keys), ("hips", hips_keys)] {
        let joint = skeleton.index(name);
        let values = add_vectors(file, &keys);
        file.channel(animation, joint, "translation", "LINEAR", all_times, values);
    }
}
