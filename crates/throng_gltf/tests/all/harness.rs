//! What the tests share: importing a file, posing it, and skinning its vertices on the CPU.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use glam::{Affine3A, Mat4, Vec3};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use throng_core::{
    ClipOptions, DEFAULT_ERROR_BOUND, Evaluator, Model, Playback, Program, RootMotion,
};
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

/// The path of a file in `samples`.
pub fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/all/samples")
        .join(name)
}

/// Reads a .glb back into a form that can be edited.
pub fn read_glb(path: impl AsRef<Path>) -> Gltf {
    let bytes = std::fs::read(path).unwrap();
    let glb = gltf::Glb::from_slice(&bytes).unwrap();
    Gltf {
        json: serde_json::from_slice(&glb.json).unwrap(),
        bin: glb.bin.unwrap().into_owned(),
    }
}

/// `body` with the clips of `library` after its own.
#[track_caller]
pub fn with_library(body: &Model, library: &Model, options: ClipOptions) -> Model {
    body.with_library(library, &options, DEFAULT_ERROR_BOUND)
        .unwrap()
        .model
}

/// Each joint's matrix in model space, `time` seconds into the clip at index `clip`.
pub fn joint_matrices(model: &Model, clip: usize, time: f32) -> Vec<Affine3A> {
    let mut evaluator = Evaluator::default();
    let pose = evaluator.evaluate(&clip_pose(model, clip, time));
    let joints = 0..model.rig().joints().len();
    joints.map(|joint| pose.world_from_joint(joint)).collect()
}

/// How far the root motion of `bone` takes a character while a clip plays once.
pub fn travel_of_one_loop(model: &Arc<Model>, clip: &str, bone: &str) -> Vec3 {
    let mut playback = Playback::default();
    playback.bind(model);
    playback
        .set_root_motion(RootMotion::of(bone))
        .play(clip)
        .once();
    playback.advance(Duration::from_secs(60));
    playback.take_root_motion().translation
}

/// Asserts that each vertex of `actual` is near one of `expected`, at rest and in each clip.
/// `tolerance` is a share of the model's size.
#[track_caller]
pub fn assert_same_shape(actual: &Imported, expected: &Imported, tolerance: f32) {
    assert_eq!(actual.model.clips().len(), expected.model.clips().len());
    let clips = (0..expected.model.clips().len()).map(Some);
    for clip in clips.chain([None]) {
        let [actual_vertices, expected_vertices] = [actual, expected].map(|file| {
            let pose = clip.map_or(Program::rest(&file.model), |clip| {
                clip_pose(&file.model, clip, 0.3)
            });
            skinned_vertices(file, &pose, &vec![0.5; file.model.rig().morphs().len()])
        });
        assert!(actual_vertices.len() > expected_vertices.len() / 4);
        let limit = tolerance * expected.model.rig().size();
        for vertex in actual_vertices {
            let has_twin = expected_vertices
                .iter()
                .any(|twin| twin.distance(vertex) < limit);
            assert!(has_twin, "{}, clip {clip:?}: {vertex}", actual.model.name());
        }
    }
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
