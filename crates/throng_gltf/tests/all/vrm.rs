//! Imports VRM avatars of both versions.

use glam::Vec3A;
use serde_json::{Value, json};
use throng_core::Model;
use throng_core::backend::{Limb, Role, Roles, Side};
use throng_testing::{asset, other_formats};
use throng_writer::Gltf;

use crate::harness::{import, load, read_glb};

/// The roles that the avatars state, and the imp's bones for them. Its spine is given as its hips,
/// which no guess would do.
const BONES: [(&str, &str); 5] = [
    ("hips", "spine_01"),
    ("leftUpperArm", "upperarm_l"),
    ("rightUpperArm", "upperarm_r"),
    ("leftUpperLeg", "thigh_l"),
    ("rightUpperLeg", "thigh_r"),
];

/// The imp as an avatar. In version 0 it faces -Z, as those do.
pub fn avatar(version: u32) -> Gltf {
    let mut file = read_glb(asset("imp.glb"));
    let node_of = |name: &str| {
        let nodes = file.json["nodes"].as_array().unwrap();
        nodes.iter().position(|node| node["name"] == name)
    };
    let bones = BONES.map(|(role, bone)| (role, node_of(bone)));
    if version == 0 {
        let list: Value = bones
            .map(|(role, node)| json!({"bone": role, "node": node}))
            .into_iter()
            .collect();
        file.json["extensions"] = json!({"VRM": {"humanoid": {"humanBones": list}}});
        file.json["nodes"][0]["rotation"] = json!([0, 1, 0, 0]);
    } else {
        let map: Value = bones
            .map(|(role, node)| (role, json!({"node": node})))
            .into_iter()
            .collect();
        file.json["extensions"] = json!({"VRMC_vrm": {"humanoid": {"humanBones": map}}});
    }
    file
}

fn place_of_left_arm(model: &Model) -> Vec3A {
    let arm = Roles::of(model.rig()).get(Role::Limb(Side::Left, Limb::UpperArm));
    model.rig().rest_pose()[arm.unwrap()].translation
}

#[test]
fn both_versions_face_as_gltf_does_and_bring_their_map() {
    for version in [0, 1] {
        let model = import(&avatar(version)).unwrap().model;
        assert!(place_of_left_arm(&model).x > 0.1, "version {version}");
        let hips = Roles::of(model.rig()).get(Role::Hips).unwrap();
        assert_eq!(model.rig().joints()[hips].name, "spine_01");
    }
}

#[test]
fn a_real_avatar_faces_as_gltf_does() {
    let Some(folder) = other_formats() else {
        return;
    };
    let model = load(folder.join("godette/Godette_vrm_v4.vrm")).model;
    assert!(place_of_left_arm(&model).x > 0.05);
}
