//! Checks that a small file cannot get past the limit on memory by repeating or implying data.

use gltf::json::accessor::FLOAT;
use gltf::json::mesh::{LINE_STRIP, POINTS};
use serde_json::{Value, json};
use throng_gltf::Cause;
use throng_testing::Limb;
use throng_writer::Gltf;

use crate::harness::import;

#[track_caller]
fn assert_too_large(file: &Gltf, culprit: &str) {
    // `unwrap_err` would print all that was imported, which is huge.
    let Err(error) = import(file) else {
        panic!("the file was accepted");
    };
    assert!(matches!(error.cause(), Cause::TooLarge(..)), "{error}");
    assert!(error.to_string().contains(culprit), "{error}");
}

/// Adds an accessor with no buffer view, which is all zeros.
fn zeros(file: &mut Gltf, element_type: &str, count: usize) -> usize {
    let accessor = json!({"componentType": FLOAT, "type": element_type, "count": count});
    file.push("accessors", accessor)
}

/// Adds nameless nodes that have the first mesh.
fn add_mesh_nodes(file: &mut Gltf, parent: Option<usize>, count: usize) {
    for _ in 0..count {
        file.node(parent, json!({"mesh": 0}));
    }
}

/// A limb whose mesh is this many vertices at the origin.
fn limb_of_zeros(vertex_count: usize, mode: u32) -> Gltf {
    let mut file = Limb::still(1);
    let attributes = json!({"POSITION": zeros(&mut file, "VEC3", vertex_count)});
    file.json["meshes"][0]["primitives"][0] = json!({"attributes": attributes, "mode": mode});
    file
}

#[test]
fn a_long_name_counts_for_each_node_that_takes_it() {
    let name = "x".repeat(200_000);
    let mut file = Limb::still(1);
    add_mesh_nodes(&mut file, Some(0), 500);
    let culprit = "a name of 200000 bytes";

    let mut on_mesh = file.clone();
    on_mesh.json["meshes"][0]["name"] = json!(name);
    assert_too_large(&on_mesh, culprit);

    let mut on_parent = file.clone();
    on_parent.json["nodes"][0]["name"] = json!(name);
    assert_too_large(&on_parent, culprit);

    file.json["meshes"][0]["primitives"][0]["targets"] = json!([{}]);
    file.json["meshes"][0]["extras"] = json!({"targetNames": [name]});
    assert_too_large(&file, culprit);
}

#[test]
fn what_is_made_from_zeros_counts_too() {
    assert_too_large(&limb_of_zeros(10_000_000, LINE_STRIP), "10000000 vertices");

    let mut file = Limb::bending(1, 1.0);
    let times = zeros(&mut file, "SCALAR", 5_000_000);
    let scales = zeros(&mut file, "VEC3", 4_000_000);
    file.channel(0, 1, "scale", "LINEAR", times, scales);
    assert_too_large(&file, "keys");
}

#[test]
fn a_mesh_counts_for_each_node_and_instance_that_draws_it() {
    let mut file = limb_of_zeros(10_000, POINTS);
    add_mesh_nodes(&mut file, None, 30);
    assert_eq!(import(&file).unwrap().geometries.len(), 1);

    let mut instanced = file.clone();
    let attributes = json!({"TRANSLATION": zeros(&mut instanced, "VEC3", 300)});
    let extensions = json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    instanced.node(None, json!({"mesh": 0, "extensions": extensions}));
    assert_too_large(&instanced, "drawing mesh 0");

    add_mesh_nodes(&mut file, None, 270);
    assert_too_large(&file, "drawing mesh 0");
}

#[test]
fn primitives_and_objects_count_even_if_they_are_empty() {
    let mut file = Limb::still(1);
    file.json["meshes"][0]["primitives"] = Value::from(vec![json!({"attributes": {}}); 1000]);
    add_mesh_nodes(&mut file, None, 1000);
    assert_too_large(&file, "another use of mesh 0");

    let mut file = Limb::still(1);
    file.json["materials"] = Value::from(vec![json!({}); 300_000]);
    assert_too_large(&file, "its JSON");
}

#[test]
fn meshes_with_the_same_accessors_share_one_geometry() {
    let mut file = Limb::still(2);
    for _ in 0..20 {
        let mesh = file.push("meshes", file.json["meshes"][0].clone());
        file.node(None, json!({"mesh": mesh, "skin": 0}));
    }
    let imported = import(&file).unwrap();
    assert_eq!(imported.parts.len(), 21);
    assert_eq!(imported.geometries.len(), 1);
}
