//! Valid files that trip importers up.

use glam::{Affine3A, Quat, Vec3};
use serde_json::json;
use throng_core::Program;
use throng_gltf::{Document, ImportOptions, Imported, SceneChoice, Warning};
use throng_testing::{Limb, Scratch};
use throng_writer::Gltf;

use crate::{at, import, load, vertices};

fn bent(file: &Gltf) -> Vec<Vec3> {
    let imported = import(file).unwrap();
    vertices(&imported, &at(&imported, 0, 0.7), &[])
}

#[track_caller]
fn assert_near(a: &[Vec3], b: &[Vec3], tolerance: f32) {
    assert!(
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.abs_diff_eq(*b, tolerance)),
        "{a:?} is not {b:?}"
    );
}

fn set_attribute(file: &mut Gltf, name: &str, accessor: usize) {
    file.json["meshes"][0]["primitives"][0]["attributes"][name] = json!(accessor);
}

/// A limb whose first joint has one channel.
fn keyed<const N: usize>(path: &str, method: &str, times: &[f32], values: &[[f32; N]]) -> Imported {
    let mut file = Limb::still(2);
    let (clip, times, values) = (
        file.push("animations", json!({})),
        file.floats::<1>(times.as_chunks().0),
        file.floats(values),
    );
    file.channel(clip, 1, path, method, times, values);
    import(&file).unwrap()
}

fn first_joint(imported: &Imported, time: f32) -> Affine3A {
    at(imported, 0, time).world_from_joint(1)
}

#[test]
fn weights_that_sum_to_less_than_one_hold_a_kilometre_out() {
    let mut file = Limb::bending(3, 1.0);
    let weights = file.floats(&[[0.98, 0.0, 0.0, 0.0]; 8]);
    set_attribute(&mut file, "WEIGHTS_0", weights);
    let (imported, away) = (import(&file).unwrap(), Vec3::X * 1000.0);
    let far: Vec<_> = vertices(
        &imported,
        &at(&imported, 0, 0.7).placed(Affine3A::from_translation(away)),
        &[],
    )
    .iter()
    .map(|vertex| vertex - away)
    .collect();
    assert_near(&far, &bent(&Limb::bending(3, 1.0)), 2e-4);
    assert_eq!(imported.warnings, [Warning::UnnormalisedWeights]);
}

#[test]
fn the_four_largest_influences_are_kept() {
    let mut file = Limb::still(8);
    for (set, joints, weights) in [
        (0, [0, 1, 2, 3], [0.05, 0.2, 0.05, 0.1]),
        (1, [4, 5, 6, 7], [0.3, 0.05, 0.2, 0.05]),
    ] {
        let (joints, weights) = (file.shorts(&[joints; 18]), file.floats(&[weights; 18]));
        set_attribute(&mut file, &format!("JOINTS_{set}"), joints);
        set_attribute(&mut file, &format!("WEIGHTS_{set}"), weights);
    }
    let imported = import(&file).unwrap();
    assert_eq!(
        (
            imported.geometries[0].joints[5],
            imported.geometries[0].weights[5]
        ),
        ([4, 1, 6, 3], [0.375, 0.25, 0.25, 0.125])
    );
    assert_eq!(imported.warnings, [Warning::ManyInfluences]);
}

#[test]
fn joints_may_be_listed_child_first() {
    let (plain, mut file) = (Limb::bending(3, 1.0), Limb::bending(3, 1.0));
    file.json["nodes"].as_array_mut().unwrap()[..4].reverse();
    (1..4).for_each(|node| file.json["nodes"][node]["children"] = json!([node - 1]));
    file.json["scenes"][0]["nodes"] = json!([4, 3]);
    file.json["skins"][0]["joints"] = json!([2, 1, 0]);
    (0..3).for_each(|channel| {
        file.json["animations"][0]["channels"][channel]["target"]["node"] = json!(channel)
    });
    assert_near(&bent(&file), &bent(&plain), 1e-6);
}

#[test]
fn the_armature_may_have_any_scale() {
    for scale in [[0.01; 3], [-1.0, 1.0, 1.0], [0.0; 3], [1.0, 3.0, 0.5]] {
        let mut file = Limb::bending(3, 1.0);
        file.json["nodes"][0]["scale"] = json!(scale);
        let expected: Vec<_> = bent(&Limb::bending(3, 1.0))
            .iter()
            .map(|vertex| vertex * Vec3::from(scale))
            .collect();
        assert_near(&bent(&file), &expected, 1e-4 * Vec3::from(scale).length());
        let imported = import(&file).unwrap();
        let first_triangle =
            &imported.geometries[imported.parts[0].pieces[0].geometry].indices[..3];
        assert_eq!(
            first_triangle,
            if scale[0] < 0.0 { [0, 2, 1] } else { [0, 1, 2] }
        );
    }
}

#[test]
fn keys_may_be_uneven_close_late_or_alone() {
    let cases: [(&str, &[f32], &[f32], f32, f32); 7] = [
        (
            "LINEAR",
            &[0.0, 0.5, 0.501, 0.502, 3.0],
            &[0.0, 0.0, 1.0, 0.0, 0.0],
            0.5005,
            0.5,
        ),
        ("STEP", &[0.0, 0.0123, 1.0], &[0.0, 1.0, 2.0], 0.0122, 0.0),
        ("STEP", &[0.0, 0.0123, 1.0], &[0.0, 1.0, 2.0], 0.0124, 1.0),
        ("LINEAR", &[2.0, 3.0], &[0.25, 1.0], 1.0, 0.25),
        ("LINEAR", &[0.0], &[0.75], 5.0, 0.75),
        ("LINEAR", &[0.0, 0.0], &[0.1, 0.75], 0.0, 0.75),
        (
            "CUBICSPLINE",
            &[0.0, 2.0],
            &[0.0, 0.0, 1.0, -1.0, 0.0, 0.0],
            1.0,
            0.5,
        ),
    ];
    for (method, times, values, time, expected) in cases {
        let imported = keyed(
            "translation",
            method,
            times,
            &values.iter().map(|&x| [x, 0.0, 0.0]).collect::<Vec<_>>(),
        );
        assert!(
            (first_joint(&imported, time).translation.x - expected).abs() < 1e-4,
            "{method} {times:?} at {time}"
        );
        assert_eq!(imported.model.clips()[0].duration(), times[times.len() - 1]);
    }
}

#[test]
fn keys_170_degrees_apart_turn_at_an_even_rate() {
    let imported = keyed(
        "rotation",
        "LINEAR",
        &[0.0, 1.0],
        &[0.0, 170f32].map(|degrees| (-Quat::from_rotation_z(degrees.to_radians())).to_array()),
    );
    assert!(
        first_joint(&imported, 0.2)
            .abs_diff_eq(Affine3A::from_rotation_z(34f32.to_radians()), 1e-5)
    );
}

#[test]
fn a_ten_minute_clip_is_exact_at_its_end() {
    let times: Vec<_> = (0..=18_000).map(|key| key as f32 / 30.0).collect();
    let imported = keyed(
        "translation",
        "LINEAR",
        &times,
        &(0..=18_000)
            .map(|key| [(key % 2) as f32 * 0.1, 0.0, 0.0])
            .collect::<Vec<_>>(),
    );
    assert!((first_joint(&imported, times[17_999]).translation.x - 0.1).abs() < 1e-5);
    assert!(at(&imported, 0, 0.0).bounds(0.0, 0.0).max.x >= 0.2);
}

#[test]
fn clips_may_be_many_none_nameless_or_alike() {
    assert!(
        import(&Limb::still(2))
            .unwrap()
            .model
            .clip_id("Walk")
            .unwrap_err()
            .to_string()
            .ends_with("It has none at all.")
    );
    let mut file = Limb::still(2);
    let times = file.floats(&[[0.0]]);
    for index in 0..1000 {
        let (clip, value) = (
            file.push(
                "animations",
                if index % 2 == 0 {
                    json!({})
                } else {
                    json!({"name": "Twin"})
                },
            ),
            file.floats(&[[index as f32, 0.0, 0.0]]),
        );
        file.channel(clip, 1, "translation", "STEP", times, value);
    }
    let imported = import(&file).unwrap();
    assert_eq!(
        (
            imported.model.clip_id("Twin").unwrap().index(),
            at(&imported, 998, 0.0).world_from_joint(1).translation.x
        ),
        (1, 998.0)
    );
    assert_eq!(
        imported.warnings,
        [Warning::DuplicateClipName("Twin".into())]
    );
}

#[test]
fn accessors_may_be_sparse_interleaved_or_quantised() {
    let mut file = Limb::bending(1, 1.0);
    let corners: [[i16; 6]; 4] = [[-1, 0], [1, 0], [-1, 10], [1, 10]]
        .map(|[x, y]| [x * 3277, (i32::from(y) * 32767 / 10) as i16, 0, 77, 77, 77]);
    let view = file.view(corners.as_flattened());
    file.json["bufferViews"][view]["byteStride"] = json!(12);
    let positions = file.push(
        "accessors",
        json!({"bufferView": view, "componentType": 5122, "normalized": true, "count": 4, "type": "VEC3"}),
    );
    set_attribute(&mut file, "POSITION", positions);
    file.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    let (places, ones) = (file.view(&[1u8]), file.view(&[1.0f32]));
    let sparse = json!({"count": 1, "indices": {"bufferView": places, "componentType": 5121}, "values": {"bufferView": ones}});
    let times = file.push(
        "accessors",
        json!({"componentType": 5126, "count": 2, "type": "SCALAR", "sparse": sparse}),
    );
    let turns = file.view(
        [0.0, 1.0]
            .map(|angle| {
                Quat::from_rotation_z(angle)
                    .to_array()
                    .map(|part| (part * 32767.0).round() as i16)
            })
            .as_flattened(),
    );
    let turns = file.push(
        "accessors",
        json!({"bufferView": turns, "componentType": 5122, "normalized": true, "count": 2, "type": "VEC4"}),
    );
    file.json["animations"][0]["samplers"][0] = json!({"input": times, "output": turns});
    assert_near(&bent(&file), &bent(&Limb::bending(1, 1.0)), 1e-4);
}

#[test]
fn a_scene_can_be_chosen_and_turned_round() {
    let mut file = Limb::bending(2, 1.0);
    let other = file.push(
        "nodes",
        json!({"name": "rigid", "mesh": 0, "translation": [0.0, 0.0, 5.0]}),
    );
    file.push("scenes", json!({"name": "Second", "nodes": [other]}));
    let with = |scene, face_negative_z| {
        let mut options = ImportOptions::default();
        (options.scene, options.face_negative_z) = (scene, face_negative_z);
        let imported = Document::parse("test.glb", &file.to_glb())?.import(&[], &options)?;
        Ok::<_, throng_gltf::ImportError>((
            imported.parts[0].name.clone(),
            vertices(&imported, &Program::rest(&imported.model), &[])[0],
        ))
    };
    assert_eq!(
        with(SceneChoice::Default, false).unwrap(),
        ("strip".into(), Vec3::new(-0.1, 0.0, 0.0))
    );
    assert_eq!(
        with(SceneChoice::Index(1), false).unwrap(),
        ("rigid".into(), Vec3::new(-0.1, 0.0, 5.0))
    );
    assert_eq!(
        with(SceneChoice::Name("Second".into()), true).unwrap().1,
        Vec3::new(0.1, 0.0, -5.0)
    );
    assert_eq!(
        with(SceneChoice::Index(2), false).unwrap_err().to_string(),
        r#"test.glb: it has no scene 2. Its scenes are: 0 "", 1 "Second""#
    );
}

#[test]
fn a_file_saved_on_windows_under_an_odd_name_is_the_same() {
    let (mut file, folder) = (Limb::bending(3, 1.0), Scratch::default());
    file.json["animations"][0]["name"] = json!("歩く и бег");
    folder.write("données 骨.bin", &file.bin);
    for uri in ["données 骨.bin", "donn%C3%A9es%20%E9%AA%A8.bin"] {
        let imported = load(folder.write(
            "мой герой.GLTF",
            format!("\u{feff}{}", file.to_gltf(uri).replace('\n', "\r\n")),
        ));
        assert_eq!(
            vertices(
                &imported,
                &at(
                    &imported,
                    imported.model.clip_id("歩く и бег").unwrap().index(),
                    0.7
                ),
                &[]
            ),
            bent(&file)
        );
    }
}
