//! Checks that extensions and exporters' conventions either work or are named in a warning.

use glam::{Quat, Vec3};
use serde_json::{Value, json};
use throng_core::Program;
use throng_gltf::{ImportOptions, Warning};
use throng_testing::Limb;
use throng_writer::Gltf;

use crate::harness::{clip_pose, import, import_with, skinned_vertices};

/// The node of the mesh, in a limb with two joints. The mesh has six vertices.
const STRIP: usize = 3;

fn pointer_target(pointer: &str) -> Value {
    json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}})
}

fn limb_with_two_morphs() -> Gltf {
    let mut file = Limb::still(2);
    let target = json!({"POSITION": file.floats(&[[0.5, 0.0, 0.0]; 6])});
    file.json["meshes"][0]["primitives"][0]["targets"] = json!([target, target]);
    file
}

fn part_names(file: &Gltf) -> Vec<String> {
    let parts = import(file).unwrap().parts;
    parts.into_iter().map(|part| part.name).collect()
}

#[test]
fn a_pointer_to_a_transform_plays_as_a_plain_channel() {
    let mut plain = Limb::bending(2, 1.0);
    let times = plain.floats(&[[0.0], [1.0]]);
    let vectors = plain.floats(&[[1.0; 3], [2.0; 3]]);
    plain.channel(0, 1, "translation", "LINEAR", times, vectors);
    plain.channel(0, 2, "scale", "LINEAR", times, vectors);

    let mut pointed = plain.clone();
    let channels = pointed.json["animations"][0]["channels"].as_array_mut();
    for channel in channels.unwrap() {
        let target = &mut channel["target"];
        let path = target["path"].as_str().unwrap();
        *target = pointer_target(&format!("/nodes/{}/{path}", target["node"]));
    }

    let vertices = |file| {
        let imported = import(file).unwrap();
        assert_eq!(imported.warnings, []);
        skinned_vertices(&imported, &clip_pose(&imported.model, 0, 0.7), &[])
    };
    assert_eq!(vertices(&pointed), vertices(&plain));
}

#[test]
fn a_pointer_plays_all_weights_or_one() {
    let keyed_morphs = |pointer: &str, weights: &[[f32; 1]]| {
        let mut file = limb_with_two_morphs();
        let clip = file.push("animations", json!({}));
        let times = file.floats(&[[0.0]]);
        let weights = file.floats(weights);
        file.channel(clip, STRIP, "weights", "STEP", times, weights);
        file.json["animations"][0]["channels"][0]["target"] = pointer_target(pointer);

        let mut options = ImportOptions::default();
        options.keep_curves = true;
        let imported = import_with(&file, &options).ok()?;
        Some(Vec::from_iter(imported.curves[0].morphs.keys().copied()))
    };
    assert_eq!(
        keyed_morphs("/nodes/3/weights", &[[0.2], [0.4]]),
        Some(vec![0, 1])
    );
    assert_eq!(keyed_morphs("/nodes/3/weights/1", &[[0.4]]), Some(vec![1]));
    assert_eq!(keyed_morphs("/nodes/3/weights/2", &[[0.4]]), None);
}

#[test]
fn a_channel_that_is_left_out_is_named() {
    let pointer = "/materials/0/emissiveFactor";
    let mut file = Limb::bending(3, 1.0);
    let channels = &mut file.json["animations"][0]["channels"];
    channels[0]["target"]["path"] = json!("Rotation");
    channels[1]["target"] = pointer_target(pointer);
    channels[2]["target"] = json!({"path": "rotation"});

    let expected = [
        Warning::PathIgnored("Rotation".into()),
        Warning::PathIgnored(pointer.into()),
        Warning::ChannelsIgnored,
    ];
    assert_eq!(import(&file).unwrap().warnings, expected);
}

#[test]
fn an_extension_that_would_change_the_result_is_named() {
    let ignored = [
        "KHR_materials_pbrSpecularGlossiness",
        "VRMC_node_constraint",
        "KHR_materials_sheen",
    ];
    let mut file = Limb::still(2);
    file.json["extensionsUsed"] = json!([ignored[0], "KHR_xmp", ignored[1], "KHR_materials_unlit"]);
    file.json["extensionsRequired"] = json!([ignored[2], "KHR_node_visibility"]);

    let expected = ignored.map(|name| Warning::ExtensionIgnored(name.into()));
    assert_eq!(import(&file).unwrap().warnings, expected);
}

#[test]
fn a_part_without_a_name_takes_that_of_its_mesh_or_its_parent() {
    let mut file = Limb::still(2);
    let parent = file.node(None, json!({"name": "Body"}));
    file.node(Some(parent), json!({"mesh": 0, "skin": 0}));
    assert_eq!(part_names(&file), ["strip", "Body"]);

    file.json["meshes"][0]["name"] = json!("Mesh");
    assert_eq!(part_names(&file), ["strip", "Mesh"]);
}

#[test]
fn morph_names_may_be_on_a_primitive() {
    let mut file = limb_with_two_morphs();
    file.json["meshes"][0]["primitives"][0]["extras"] = json!({"targetNames": ["Smile"]});
    let model = import(&file).unwrap().model;
    let morphs = model.rig().morphs();
    assert_eq!([&morphs[0].name, &morphs[1].name], ["Smile", "1"]);
}

#[test]
fn a_hidden_node_hides_all_below_it() {
    let mesh_node = |name: &str, visible: bool| {
        let extensions = json!({"KHR_node_visibility": {"visible": visible}});
        json!({"name": name, "mesh": 0, "extensions": extensions})
    };
    let mut file = Limb::still(2);
    let hidden = file.node(None, mesh_node("hidden", false));
    file.node(Some(hidden), mesh_node("child", true));
    file.node(None, mesh_node("shown", true));
    assert_eq!(part_names(&file), ["strip", "shown"]);
}

#[test]
fn each_instance_is_drawn_relative_to_its_node() {
    let half_turn = Quat::from_xyzw(0.0, 1.0, 0.0, 0.0);
    let mut file = Limb::still(2);
    let attributes = json!({
        "TRANSLATION": file.floats(&[[1.0, 0.0, 0.0], [2.0, 0.0, 0.0]]),
        "ROTATION": file.floats(&[Quat::IDENTITY.to_array(), half_turn.to_array()]),
        "SCALE": file.floats(&[[-1.0, 1.0, 1.0], [10.0; 3]]),
    });
    let extensions = json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    file.json["nodes"][STRIP] = json!({"mesh": 0, "scale": [2, 2, 2], "extensions": extensions});

    // The mesh's first vertex is at x = -0.1.
    let imported = import(&file).unwrap();
    let vertices = skinned_vertices(&imported, &Program::rest(&imported.model), &[]);
    assert_eq!(vertices.len(), 12);
    assert!(vertices[0].abs_diff_eq(Vec3::X * 2.2, 1e-5), "{vertices:?}");
    assert!(vertices[6].abs_diff_eq(Vec3::X * 6.0, 1e-5), "{vertices:?}");
    let mirrored = &imported.geometries[imported.parts[0].pieces[0].geometry];
    assert_eq!(mirrored.indices[..3], [0, 2, 1]);

    file.json["nodes"][STRIP]["skin"] = json!(0);
    let warning = import(&file).unwrap().warnings[0].to_string();
    assert!(
        warning.contains("instancing on a skinned mesh"),
        "{warning}"
    );
}
