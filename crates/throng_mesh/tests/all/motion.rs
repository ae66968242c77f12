//! Draws each level beside the full mesh, over the frames of real clips, at the size at which its
//! error is one pixel.

use glam::{Quat, Vec3};
use serde_json::json;
use throng_core::{Model, Program};
use throng_gltf::Imported;
use throng_mesh::LodMeshes;
use throng_testing::{Limb, Shape, corpus};
use throng_writer::Gltf;

use crate::levels::{build_levels, import, load, squire, triangles_per_level};
use crate::picture::{Frame, Picture, SAMPLES_PER_PIXEL, TO_LIGHT, pose_triangles};

/// The finest levels make large pictures, so they get fewer.
const FEW_FRAMES: usize = 6;
const MANY_FRAMES: usize = 36;

/// The totals of one level's pictures.
#[derive(Default)]
struct Totals {
    coverage: f32,
    brightness: f32,
}

/// Frames from all over a model's clips, each with a direction to look from. They are not the ones
/// that the levels were checked in, since they fall between the keys.
pub fn frames_of(model: &Model, count: usize) -> Vec<(Program<'_>, Quat)> {
    let mut frames = Vec::new();
    for frame in 0..count {
        let clip = frame * model.clips().len() / count;
        let phase = (0.97 + frame as f32 * 0.618).fract();
        let time = phase * model.clips()[clip].duration();
        let program = Program::clip(model, model.clip_id(clip).unwrap(), time).unwrap();
        let pitch = Quat::from_rotation_x([0.2, 0.9, 0.5][frame % 3]);
        frames.push((program, pitch * Quat::from_rotation_y(frame as f32 * 2.4)));
    }
    frames
}

/// Asserts that what either picture shows is within a pixel of what the other does, but for one
/// sample in 200 and one more pixel.
#[track_caller]
fn assert_outlines_agree(full: &Picture, coarse: &Picture, context: &str) {
    let strays = full.count_strays(coarse, 1.0) + coarse.count_strays(full, 1.0);
    let coverage = full.coverage();
    assert!(
        strays as f32 <= 0.005 * coverage + SAMPLES_PER_PIXEL.powi(2),
        "{context}: {strays} of {coverage}"
    );
}

/// Asserts that there are levels, that their outlines agree with the full mesh's, and that their
/// coverage and brightness are within 5% of its.
#[track_caller]
fn assert_levels_hold(imported: Imported) -> LodMeshes {
    let model = imported.model.clone();
    let meshes = build_levels(imported);
    let counts = triangles_per_level(&meshes);
    let name = model.name();
    assert!(
        counts[counts.len() - 1] < counts[0] / 2,
        "{name}: {counts:?}"
    );

    for (level, &pixel_size) in meshes.errors().iter().enumerate().skip(1) {
        let is_fine = pixel_size < 0.006 * meshes.size();
        let mut full_totals = Totals::default();
        let mut totals = Totals::default();
        for (program, view) in frames_of(&model, if is_fine { FEW_FRAMES } else { MANY_FRAMES }) {
            let full_triangles = pose_triangles(&meshes, 0, &program, view);
            let frame = Frame::around(&full_triangles, pixel_size);
            let full = Picture::draw(&full_triangles, frame);
            let coarse = Picture::draw(&pose_triangles(&meshes, level, &program, view), frame);

            assert_outlines_agree(&full, &coarse, &format!("{name}, level {level}"));
            for (totals, picture) in [(&mut full_totals, full), (&mut totals, coarse)] {
                totals.coverage += picture.coverage();
                totals.brightness += picture.brightness(TO_LIGHT);
            }
        }
        let coverage = totals.coverage / full_totals.coverage;
        let brightness = totals.brightness / full_totals.brightness;
        println!(
            "{name}, {} triangles: {coverage:.3} {brightness:.3}",
            counts[level]
        );
        for ratio in [coverage, brightness] {
            assert!(
                (0.95..1.05).contains(&ratio),
                "{name}, level {level}: {ratio}"
            );
        }
    }
    meshes
}

#[test]
fn real_characters_look_the_same_at_every_level() {
    assert_levels_hold(squire());
    let Some(corpus) = corpus() else { return };
    for file in [
        "mesh2motion/human-addon-animations.glb",
        "mesh2motion/dragon-animations.glb",
        "kaykit-adventurers/Knight.glb",
        "quaternius-robot-expressive/RobotExpressive.glb",
        "quaternius-ual/AnimationLibrary_Godot_Standard.gltf",
        "godot-platformer/player.glb",
    ] {
        assert_levels_hold(load(corpus.join(file)));
    }
}

/// Adds a clip, one second long, that takes a channel of `node` from one value to another.
fn add_clip<const N: usize>(file: &mut Gltf, node: usize, path: &str, keys: [[f32; N]; 2]) {
    let clip = file.push("animations", json!({}));
    let times = file.floats(&[[0.0], [1.0]]);
    let values = file.floats(&keys);
    file.channel(clip, node, path, "LINEAR", times, values);
}

#[test]
fn a_part_that_a_clip_scales_up_keeps_its_shape() {
    for rest_scale in [0.001, 0.0] {
        for has_body in [true, false] {
            let mut file = Gltf::default();
            let ball = Shape::ball(32).add_to(&mut file);
            if has_body {
                let body = Shape::ball(24).add_to(&mut file);
                file.node(None, json!({"mesh": body}));
            }
            let scale = [rest_scale; 3];
            let node = json!({"mesh": ball, "translation": [2, 0, 0], "scale": scale});
            let shield = file.node(None, node);
            add_clip(&mut file, shield, "scale", [[1.0; 3], [1.5; 3]]);
            assert_levels_hold(import(&file));
        }
    }
}

#[test]
fn a_morph_target_keeps_its_shape_with_or_without_a_clip() {
    let mut file = Gltf::default();
    let sheet = Shape::sheet(32);
    let mesh = sheet.add_to(&mut file);
    // The second target undoes the first, so their sum shows nothing.
    let mut targets = Vec::new();
    for sign in [1.0, -1.0] {
        let wave = |position: &Vec3| [0.0, 0.0, sign * 0.2 * (position.x * 9.0).sin()];
        let deltas: Vec<[f32; 3]> = sheet.positions.iter().map(wave).collect();
        targets.push(json!({"POSITION": file.floats(&deltas)}));
    }
    file.json["meshes"][mesh]["primitives"][0]["targets"] = json!(targets);
    let node = file.node(None, json!({"mesh": mesh}));
    let without_clip = import(&file);

    let clip = file.push("animations", json!({}));
    let times = file.floats(&[[0.0], [1.0]]);
    let weights = file.floats(&[[0.0], [0.0], [1.0], [0.0]]);
    file.channel(clip, node, "weights", "LINEAR", times, weights);
    let with_clip = import(&file);
    let model = with_clip.model.clone();
    assert_levels_hold(with_clip);

    // These levels are made without the clip, as they are where a game sets the weights itself.
    let meshes = build_levels(without_clip);
    let morphed = Program::clip(&model, model.clip_id(0).unwrap(), 1.0).unwrap();
    assert_last_level_is_near(&meshes, &morphed, Quat::from_rotation_x(1.2));
}

#[track_caller]
fn assert_last_level_is_near(meshes: &LodMeshes, program: &Program, view: Quat) {
    let last_level = meshes.errors().len() - 1;
    assert!(last_level > 0);
    let full_triangles = pose_triangles(meshes, 0, program, view);
    let frame = Frame::around(&full_triangles, meshes.errors()[last_level]);
    let full = Picture::draw(&full_triangles, frame);
    let coarse = Picture::draw(&pose_triangles(meshes, last_level, program, view), frame);
    assert!(full.coverage() > 0.0);
    assert_outlines_agree(&full, &coarse, "the last level");
}

#[test]
fn a_flat_limb_keeps_enough_triangles_to_bend_in_a_borrowed_clip() {
    let meshes = build_levels(import(&Limb::still(400)));
    let bending = import(&Limb::bending(400, 3.0)).model;
    let bent = Program::clip(&bending, bending.clip_id(0).unwrap(), 1.0).unwrap();
    assert_last_level_is_near(&meshes, &bent, Quat::IDENTITY);
}

#[test]
fn a_joint_that_only_one_clip_pulls_away_takes_its_skin_along() {
    let mut file = Gltf::default();
    let sheet = Shape::sheet(32);
    let mesh = sheet.add_to(&mut file);
    // Both joints are at the origin. The second has a patch in the middle of the sheet.
    let joint_of = |position: &Vec3| [u16::from(position.length() < 0.2), 0, 0, 0];
    let joints: Vec<[u16; 4]> = sheet.positions.iter().map(joint_of).collect();
    let weights = vec![[1.0, 0.0, 0.0, 0.0]; joints.len()];
    let (joints, weights) = (file.shorts(&joints), file.floats(&weights));
    let attributes = &mut file.json["meshes"][mesh]["primitives"][0]["attributes"];
    attributes["JOINTS_0"] = json!(joints);
    attributes["WEIGHTS_0"] = json!(weights);
    let base = file.node(None, json!({}));
    let patch = file.node(Some(base), json!({}));
    let skin = file.push("skins", json!({"joints": [base, patch]}));
    file.node(None, json!({"mesh": mesh, "skin": skin}));
    for clip in 0..40 {
        add_clip(
            &mut file,
            base,
            "translation",
            [[0.0; 3], [0.01 * clip as f32, 0.0, 0.0]],
        );
    }
    add_clip(&mut file, patch, "translation", [[0.0; 3], [0.0, 0.0, 0.5]]);

    let imported = import(&file);
    let model = imported.model.clone();
    let pulled = Program::clip(&model, model.clip_id(40).unwrap(), 1.0).unwrap();
    assert_last_level_is_near(&build_levels(imported), &pulled, Quat::from_rotation_y(1.3));
}
