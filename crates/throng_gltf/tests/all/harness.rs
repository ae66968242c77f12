//! What the tests share: importing a file, posing it, and skinning its vertices on the CPU.

use std::path::Path;

use glam::{Mat4, Vec3};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use throng_core::{Evaluator, Model, Program};
use throng_gltf::{Document, Geometry, ImportError, ImportOptions, Imported};
use throng_writer::Gltf;

/// Imports a file that a test has built, under the name `test.glb`.
pub fn import(file: &Gltf) -> Result<Imported, ImportError> {
    import_with(file, &ImportOptions::default())
}

pub fn import_with(file: &Gltf, options: &ImportOptions) -> Result<Imported, ImportError> {
    let bytes = file.to_glb();
    Document::parse("test.glb", &bytes)?.import(&[], options)
}

/// Imports a file from disk, which must be valid.
pub fn load(path: impl AsRef<Path>) -> Imported {
    throng_gltf::load(path, &ImportOptions::default()).unwrap()
}

/// The pose of the clip at index `clip`, `time` seconds in.
pub fn clip_pose(model: &Model, clip: usize, time: f32) -> Program<'_> {
    let clip = model.clip_id(clip).unwrap();
    Program::clip(model, clip, time).unwrap()
}

/// A proptest runner that tries the same `cases` on every run.
pub fn seeded_runner(seed: u64, cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..Config::default()
    })
}

/// Every vertex after morphing and skinning, where a vertex shader would put it. `morph_weights`
/// has a weight for each morph target of the rig.
pub fn skinned_vertices(imported: &Imported, pose: &Program, morph_weights: &[f32]) -> Vec<Vec3> {
    let mut palette: Vec<Mat4> = Vec::new();
    Evaluator::default()
        .evaluate(pose)
        .append_palette(&mut palette);

    let mut vertices = Vec::new();
    for piece in imported.parts.iter().flat_map(|part| &part.pieces) {
        let geometry = &imported.geometries[piece.geometry];
        let piece_palette = &palette[piece.palette.clone()];
        let piece_weights = &morph_weights[piece.morphs.clone()];
        for vertex in 0..geometry.positions.len() {
            let position = morphed_position(geometry, vertex, piece_weights);
            let world_from_mesh = skinning_matrix(geometry, vertex, piece_palette);
            let skinned = world_from_mesh * position.extend(1.0);
            vertices.push(skinned.truncate());
        }
    }
    vertices
}

fn morphed_position(geometry: &Geometry, vertex: usize, morph_weights: &[f32]) -> Vec3 {
    let mut offset = Vec3::ZERO;
    for (deltas, weight) in geometry.morphs.iter().zip(morph_weights) {
        let [position_delta, _normal, _tangent] = deltas[vertex];
        offset += Vec3::from(position_delta) * weight;
    }
    Vec3::from(geometry.positions[vertex]) + offset
}

fn skinning_matrix(geometry: &Geometry, vertex: usize, palette: &[Mat4]) -> Mat4 {
    let joints = geometry.joints[vertex];
    let weights = geometry.weights[vertex];
    let mut blended = Mat4::ZERO;
    for (joint, weight) in joints.into_iter().zip(weights) {
        blended += palette[usize::from(joint)] * weight;
    }
    blended
}
