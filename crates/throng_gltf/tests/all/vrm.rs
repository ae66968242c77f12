//! Imports VRM avatars of both versions.

use glam::{Vec3, Vec3A};
use serde_json::{Value, json};
use throng_core::backend::{Roles, SpringRig};
use throng_core::humanoid::{Limb, Role, Side};
use throng_core::{Capsule, Model};
use throng_gltf::{Imported, Warning};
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
    let avatar = load(folder.join("godette/Godette_vrm_v4.vrm"));
    assert!(place_of_left_arm(&avatar.model).x > 0.05);
    let springs = springs_of(&avatar);
    assert_eq!((springs.trees.len(), springs.colliders.len()), (8, 4));
}

fn springs_of(avatar: &Imported) -> SpringRig {
    let mut errors = Vec::new();
    let springs = SpringRig::new(&avatar.model, &avatar.springs, &mut errors);
    assert_eq!(errors, []);
    springs
}

/// The imp as an avatar whose left forearm swings, and collides with a sphere on its spine. `hand` is
/// the node that it points at.
fn avatar_with_springs(version: u32, hand: &str) -> Gltf {
    let mut file = avatar(version);
    let node_of = |name: &str| {
        let nodes = file.json["nodes"].as_array().unwrap();
        nodes
            .iter()
            .position(|node| node["name"] == name)
            .unwrap_or(9999)
    };
    let [spine, forearm, hand] = ["spine_01", "lowerarm_l", hand].map(node_of);
    if version == 0 {
        file.json["extensions"]["VRM"]["secondaryAnimation"] = json!({
            "boneGroups": [{
                "bones": [forearm], "center": -1, "colliderGroups": [0], "stiffiness": 2, "dragForce": 0.5,
                "gravityPower": 0.5, "gravityDir": {"x": 0, "y": -1, "z": 0}, "hitRadius": 0.02,
            }],
            "colliderGroups": [{"node": spine, "colliders": [{"offset": {"x": 1, "y": 2, "z": -3}, "radius": 0.1}]}],
        });
    } else {
        file.json["extensions"]["VRMC_springBone"] = json!({
            "colliders": [{"node": spine, "shape": {"sphere": {"offset": [1, 2, 3], "radius": 0.1}}}],
            "colliderGroups": [{"colliders": [0]}],
            "springs": [{
                "joints": [{"node": forearm, "stiffness": 2, "gravityPower": 0.5, "hitRadius": 0.02}, {"node": hand}],
                "colliderGroups": [0],
            }],
        });
    }
    file
}

#[test]
fn both_versions_give_the_same_spring_bone() {
    for version in [0, 1] {
        let avatar = import(&avatar_with_springs(version, "hand_l")).unwrap();
        let joint = |bone: &str| avatar.model.bone_id(bone).unwrap().index();
        let springs = springs_of(&avatar);
        let sphere = Capsule::sphere(Vec3::new(1.0, 2.0, 3.0), 0.1);
        assert_eq!(springs.colliders, [(joint("spine_01"), sphere)]);

        let forearm = &springs.joints[0];
        assert_eq!(forearm.joint, joint("lowerarm_l"));
        let rest_pose = avatar.model.rig().rest_pose();
        let length = rest_pose[forearm.joint]
            .translation
            .distance(rest_pose[joint("hand_l")].translation);
        assert!(
            (forearm.stiffness * length - 120.0).abs() < 0.01,
            "{forearm:?}"
        );
        assert!(
            (forearm.radius_share * length - 0.02).abs() < 1e-5,
            "{forearm:?}"
        );
        assert!(
            (forearm.drag - 60.0 * 2f32.ln()).abs() < 1e-3,
            "{forearm:?}"
        );
        assert_eq!(forearm.gravity, Vec3A::NEG_Y * 30.0);
    }
}

#[test]
fn a_spring_on_a_missing_node_is_left_out_with_a_warning() {
    let avatar = import(&avatar_with_springs(1, "no such node")).unwrap();
    assert!(avatar.springs.is_empty());
    assert!(avatar.warnings.contains(&Warning::SpringsIgnored));
}
