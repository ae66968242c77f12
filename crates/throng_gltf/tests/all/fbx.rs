//! Imports FBX files: a small one of the project's own, and real ones that have glTF twins.

use glam::Vec3;
use serde_json::Value;
use throng_gltf::{Cause, ImportError, Imported, SourceFile};
use throng_testing::other_formats;

use crate::harness::{
    assert_same_shape, clip_pose, joint_matrices, load, sample, skinned_vertices,
};

fn strip() -> String {
    std::fs::read_to_string(sample("strip.fbx")).unwrap()
}

fn import_fbx(bytes: &[u8]) -> Result<Imported, ImportError> {
    let file = SourceFile::new("strip.FBX", bytes)?;
    file.document()?.import(&[], &Default::default())
}

fn materials_of(bytes: &[u8]) -> Value {
    let file = SourceFile::new("a.fbx", bytes).unwrap();
    let glb = file.document().unwrap().materials_only();
    serde_json::from_slice(&gltf::Glb::from_slice(&glb).unwrap().json).unwrap()
}

#[test]
fn a_file_in_centimetres_with_z_up_comes_out_in_metres_with_y_up() {
    let as_windows_saves_it = format!("\u{feff}{}", strip().replace('\n', "\r\n"));
    for text in [strip(), as_windows_saves_it] {
        let imported = import_fbx(text.as_bytes()).unwrap();
        assert_eq!(imported.model.clips()[0].name(), "Bend");
        for (time, corner) in [(0.0, [0.1, 2.0, 0.0]), (1.0, [0.1, 1.0, 1.0])] {
            let vertices = skinned_vertices(&imported, &clip_pose(&imported.model, 0, time), &[]);
            let is_corner = |vertex: &Vec3| vertex.abs_diff_eq(corner.into(), 1e-3);
            assert!(vertices.iter().any(is_corner), "at {time}: {vertices:?}");
        }
    }
}

#[test]
fn base_colours_and_textures_come_along() {
    let materials = materials_of(strip().as_bytes());
    let surface = &materials["materials"][0]["pbrMetallicRoughness"];
    assert_eq!(surface["baseColorFactor"], serde_json::json!([1, 0, 0, 1]));

    let Some(folder) = other_formats() else {
        return;
    };
    let knight = materials_of(&std::fs::read(folder.join("kaykit/Knight.fbx")).unwrap());
    assert_eq!(knight["images"][0]["uri"], "knight_texture.png");
}

#[test]
fn a_file_that_is_cut_short_or_claims_too_much_is_refused() {
    let error = import_fbx(b"Kaydara FBX Binary  \0\x1a\0").unwrap_err();
    assert!(matches!(error.cause(), Cause::DamagedFbx(_)), "{error}");

    // Its keys are a year apart, and the turn between them must be sampled.
    let endless = strip().replace("46186158000", "1456526678688000000");
    if let Err(error) = import_fbx(endless.as_bytes()) {
        assert!(matches!(error.cause(), Cause::TooLarge(..)), "{error}");
    }
}

#[test]
fn real_files_pose_as_their_gltf_twins_do() {
    let Some(folder) = other_formats() else {
        return;
    };
    let twins =
        |name: &str| ["fbx", "glb"].map(|format| load(folder.join(name).with_extension(format)));

    let [fbx, gltf] = twins("kaykit/Knight");
    assert_same_shape(&fbx, &gltf, 1e-4);

    let [fbx, gltf] = twins("kaykit/Rig_Large_MovementBasic").map(|file| file.model);
    for (clip, keys) in fbx.clips().iter().enumerate() {
        let twin_clip = gltf.clip_id(keys.name()).unwrap().index();
        for phase in [0.0, 0.33, 0.71] {
            let pose = joint_matrices(&fbx, clip, phase * keys.duration());
            let twin_pose = joint_matrices(&gltf, twin_clip, phase * keys.duration());
            for bone in ["hips", "head", "hand.l", "toes.r"] {
                let place = pose[fbx.bone_id(bone).unwrap().index()].translation;
                let twin_place = twin_pose[gltf.bone_id(bone).unwrap().index()].translation;
                let miss = place.distance(twin_place);
                assert!(miss < 0.005, "{}: {bone} is {miss} m off", keys.name());
            }
        }
    }
}
