//! Checks valid files that trip importers up, by their skins, nodes, accessors, scenes or names.
//!
//! Most tests store a limb in an unusual way, and expect the same vertices as from a plain one.

use glam::{Affine3A, Quat, Vec3};
use gltf::json::accessor::{FLOAT, SHORT, UNSIGNED_BYTE};
use serde_json::json;
use throng_core::Program;
use throng_gltf::{ImportOptions, Imported, SceneChoice, Warning};
use throng_testing::{Limb, Scratch};
use throng_writer::Gltf;

use crate::harness::{clip_pose, import, import_with, load, skinned_vertices};

/// The time at which limbs are compared, which is between the two keys of their clip.
const BEND_TIME: f32 = 0.7;

/// A limb with three joints, which are nodes 1 to 3. Node 4 is its mesh, with eight vertices.
fn plain_limb() -> Gltf {
    Limb::bending(3, 1.0)
}

/// Imports a limb, and returns its vertices part of the way through its first clip.
fn bent_vertices(file: &Gltf) -> Vec<Vec3> {
    let imported = import(file).unwrap();
    let pose = clip_pose(&imported.model, 0, BEND_TIME);
    skinned_vertices(&imported, &pose, &[])
}

#[track_caller]
fn assert_near(actual: &[Vec3], expected: &[Vec3], tolerance: f32) {
    assert_eq!(actual.len(), expected.len());
    for (vertex, expected_vertex) in actual.iter().zip(expected) {
        let is_near = vertex.abs_diff_eq(*expected_vertex, tolerance);
        assert!(is_near, "{actual:?} is not {expected:?}");
    }
}

fn set_attribute(file: &mut Gltf, name: &str, accessor: usize) {
    file.json["meshes"][0]["primitives"][0]["attributes"][name] = json!(accessor);
}

#[test]
fn weights_that_sum_to_less_than_one_hold_a_kilometre_out() {
    let mut file = plain_limb();
    let weights = file.floats(&[[0.98, 0.0, 0.0, 0.0]; 8]);
    set_attribute(&mut file, "WEIGHTS_0", weights);
    let imported = import(&file).unwrap();

    // Left as they are, these weights would pull every vertex 20 m towards the origin.
    let far_away = Vec3::X * 1000.0;
    let pose = clip_pose(&imported.model, 0, BEND_TIME);
    let pose = pose.placed(Affine3A::from_translation(far_away));
    let mut vertices = skinned_vertices(&imported, &pose, &[]);
    for vertex in &mut vertices {
        *vertex -= far_away;
    }
    assert_near(&vertices, &bent_vertices(&plain_limb()), 2e-4);
    assert_eq!(imported.warnings, [Warning::UnnormalisedWeights]);
}

#[test]
fn the_four_largest_influences_are_kept() {
    const VERTEX_COUNT: usize = 18;
    let joint_sets = [[0, 1, 2, 3], [4, 5, 6, 7]];
    let weight_sets = [[0.05, 0.2, 0.05, 0.1], [0.3, 0.05, 0.2, 0.05]];

    let mut file = Limb::still(8);
    for set in 0..2 {
        let joints = file.shorts(&[joint_sets[set]; VERTEX_COUNT]);
        let weights = file.floats(&[weight_sets[set]; VERTEX_COUNT]);
        set_attribute(&mut file, &format!("JOINTS_{set}"), joints);
        set_attribute(&mut file, &format!("WEIGHTS_{set}"), weights);
    }
    let imported = import(&file).unwrap();

    let geometry = &imported.geometries[0];
    assert_eq!(geometry.joints[5], [4, 1, 6, 3]);
    assert_eq!(geometry.weights[5], [0.375, 0.25, 0.25, 0.125]);
    assert_eq!(imported.warnings, [Warning::ManyInfluences]);
}

#[test]
fn joints_may_be_listed_child_first() {
    // Reverse the armature and the three joints, then mend everything that refers to them.
    let mut file = plain_limb();
    let json = &mut file.json;
    json["nodes"].as_array_mut().unwrap()[..4].reverse();
    for parent in 1..4 {
        json["nodes"][parent]["children"] = json!([parent - 1]);
    }
    json["scenes"][0]["nodes"] = json!([4, 3]);
    json["skins"][0]["joints"] = json!([2, 1, 0]);
    for node in 0..3 {
        json["animations"][0]["channels"][node]["target"]["node"] = json!(node);
    }
    assert_near(&bent_vertices(&file), &bent_vertices(&plain_limb()), 1e-6);
}

#[test]
fn the_armature_may_have_any_scale() {
    let unscaled = bent_vertices(&plain_limb());
    let scales = [[0.01; 3], [-1.0, 1.0, 1.0], [0.0; 3], [1.0, 3.0, 0.5]];
    for scale in scales.map(Vec3::from) {
        let mut file = plain_limb();
        file.json["nodes"][0]["scale"] = json!(scale.to_array());
        let expected: Vec<Vec3> = unscaled.iter().map(|vertex| vertex * scale).collect();
        assert_near(&bent_vertices(&file), &expected, 1e-4 * scale.length());

        // A mirrored mesh has its winding reversed, so that its faces still point outwards.
        let imported = import(&file).unwrap();
        let geometry = &imported.geometries[imported.parts[0].pieces[0].geometry];
        let first_triangle = if scale.x < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
        assert_eq!(geometry.indices[..3], first_triangle);
    }
}

/// Stores a number in -1..=1 as a normalised 16-bit integer.
fn quantise(value: f32) -> i16 {
    (value * f32::from(i16::MAX)).round() as i16
}

/// Adds an accessor of normalised 16-bit integers, and returns its index.
fn add_quantised_accessor(file: &mut Gltf, view: usize, count: usize, element_type: &str) -> usize {
    let accessor = json!({
        "bufferView": view,
        "componentType": SHORT,
        "normalized": true,
        "count": count,
        "type": element_type,
    });
    file.push("accessors", accessor)
}

/// Adds the positions of a limb with one joint, quantised, with other data between them.
fn add_interleaved_positions(file: &mut Gltf) -> usize {
    const OTHER: i16 = 77;
    let corners = [[-0.1, 0.0], [0.1, 0.0], [-0.1, 1.0], [0.1, 1.0]];
    let vertices = corners.map(|[x, y]| [quantise(x), quantise(y), 0, OTHER, OTHER, OTHER]);
    let view = file.view(vertices.as_flattened());
    file.json["bufferViews"][view]["byteStride"] = json!(size_of_val(&vertices[0]));
    add_quantised_accessor(file, view, vertices.len(), "VEC3")
}

/// Adds the key times 0 and 1, as two zeros of which the second is replaced.
fn add_sparse_times(file: &mut Gltf) -> usize {
    let replaced_indices = file.view(&[1u8]);
    let replacements = file.view(&[1.0f32]);
    let accessor = json!({
        "componentType": FLOAT,
        "count": 2,
        "type": "SCALAR",
        "sparse": {
            "count": 1,
            "indices": {"bufferView": replaced_indices, "componentType": UNSIGNED_BYTE},
            "values": {"bufferView": replacements},
        },
    });
    file.push("accessors", accessor)
}

/// Adds the two keys of a turn of one radian about Z.
fn add_quantised_rotations(file: &mut Gltf) -> usize {
    let rotations = [0.0, 1.0].map(Quat::from_rotation_z);
    let keys = rotations.map(|rotation| rotation.to_array().map(quantise));
    let view = file.view(keys.as_flattened());
    add_quantised_accessor(file, view, keys.len(), "VEC4")
}

#[test]
fn accessors_may_be_sparse_interleaved_or_quantised() {
    let plain = Limb::bending(1, 1.0);
    let mut file = plain.clone();

    let positions = add_interleaved_positions(&mut file);
    set_attribute(&mut file, "POSITION", positions);
    file.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);

    let times = add_sparse_times(&mut file);
    let rotations = add_quantised_rotations(&mut file);
    file.json["animations"][0]["samplers"][0] = json!({"input": times, "output": rotations});

    assert_near(&bent_vertices(&file), &bent_vertices(&plain), 1e-4);
}

fn options_for(scene: SceneChoice) -> ImportOptions {
    let mut options = ImportOptions::default();
    options.scene = scene;
    options
}

fn first_vertex_at_rest(imported: &Imported) -> Vec3 {
    skinned_vertices(imported, &Program::rest(&imported.model), &[])[0]
}

#[test]
fn a_scene_can_be_chosen_and_turned_round() {
    // The second scene has the limb's mesh without its skin, five units along +Z.
    let mut file = Limb::bending(2, 1.0);
    let node = json!({"name": "rigid", "mesh": 0, "translation": [0.0, 0.0, 5.0]});
    let node = file.push("nodes", node);
    file.push("scenes", json!({"name": "Second", "nodes": [node]}));

    let default = import_with(&file, &options_for(SceneChoice::Default)).unwrap();
    assert_eq!(default.parts[0].name, "strip");
    assert_eq!(first_vertex_at_rest(&default), Vec3::new(-0.1, 0.0, 0.0));

    let second = import_with(&file, &options_for(SceneChoice::Index(1))).unwrap();
    assert_eq!(second.parts[0].name, "rigid");
    assert_eq!(first_vertex_at_rest(&second), Vec3::new(-0.1, 0.0, 5.0));

    let mut turned_options = options_for(SceneChoice::Name("Second".into()));
    turned_options.face_negative_z = true;
    let turned = import_with(&file, &turned_options).unwrap();
    assert_eq!(first_vertex_at_rest(&turned), Vec3::new(0.1, 0.0, -5.0));

    let error = import_with(&file, &options_for(SceneChoice::Index(2))).unwrap_err();
    assert_eq!(
        error.to_string(),
        r#"test.glb: it has no scene 2. Its scenes are: 0 "", 1 "Second""#
    );
}

#[test]
fn a_file_saved_on_windows_under_an_odd_name_is_the_same() {
    let clip_name = "歩く и бег";
    let mut file = plain_limb();
    file.json["animations"][0]["name"] = json!(clip_name);
    let folder = Scratch::default();
    folder.write("données 骨.bin", &file.bin);

    // Some exporters percent-encode the buffer's name, and some do not.
    for uri in ["données 骨.bin", "donn%C3%A9es%20%E9%AA%A8.bin"] {
        let byte_order_mark = '\u{feff}';
        let text = file.to_gltf(uri).replace('\n', "\r\n");
        let path = folder.write("мой герой.GLTF", format!("{byte_order_mark}{text}"));

        let imported = load(path);
        let clip = imported.model.clip_id(clip_name).unwrap().index();
        let pose = clip_pose(&imported.model, clip, BEND_TIME);
        let vertices = skinned_vertices(&imported, &pose, &[]);
        assert_eq!(vertices, bent_vertices(&file));
    }
}
