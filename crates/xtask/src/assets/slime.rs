//! Builds slime.glb: a character that has no skin, and is animated by morph targets.
//!
//! Its morph targets are `Squash` and `Peak`, and its one clip is `Hop`.

use glam::{Vec3, vec3};
use serde_json::{Value, json};
use throng_writer::Gltf;

use super::colors::{EYES, GREEN};
use super::export::{add_material, add_scalars, add_vectors};
use super::mesh_builder::{MeshBuilder, NO_JOINT};

const ROUGHNESS: f32 = 0.25;

pub(super) fn slime_file() -> Gltf {
    let body = body();
    let mut file = Gltf::default();
    let material = add_material(&mut file, ROUGHNESS);
    let mesh = body.write_rigid(&mut file, material);

    let squash_target = add_morph_target(&mut file, &body, squash);
    let peak_target = add_morph_target(&mut file, &body, peak);
    let mesh_json = &mut file.json["meshes"][mesh];
    mesh_json["primitives"][0]["targets"] = json!([squash_target, peak_target]);
    mesh_json["extras"] = json!({"targetNames": ["Squash", "Peak"]});

    let node = file.node(None, json!({"name": "Slime", "mesh": mesh}));
    add_hop(&mut file, node);
    file
}

fn body() -> MeshBuilder {
    let mut mesh = MeshBuilder::default();
    mesh.ellipsoid(24, Vec3::Y * 0.4, vec3(0.55, 0.42, 0.55), GREEN, NO_JOINT);
    let eye_radii = vec3(0.05, 0.08, 0.04);
    for x in [-0.17, 0.17] {
        mesh.ellipsoid(10, vec3(x, 0.52, 0.49), eye_radii, EYES, NO_JOINT);
    }
    mesh
}

/// Makes the slime low and wide.
fn squash(position: Vec3) -> Vec3 {
    position * vec3(1.3, 0.55, 1.3)
}

/// Draws the top of the slime up into a point.
fn peak(position: Vec3) -> Vec3 {
    const BASE_HEIGHT: f32 = 0.55;
    const STEEPNESS: f32 = 7.0;
    let above_base = (position.y - BASE_HEIGHT).max(0.0);
    position + Vec3::Y * above_base.powi(2) * STEEPNESS
}

/// Adds the data of a morph target that moves each vertex by `deform`, and returns its JSON.
fn add_morph_target(file: &mut Gltf, rest: &MeshBuilder, deform: fn(Vec3) -> Vec3) -> Value {
    let mut deformed = rest.clone();
    for position in &mut deformed.positions {
        *position = deform(*position);
    }
    let positions = add_vectors(file, &deltas(&rest.positions, &deformed.positions));
    let normals = add_vectors(file, &deltas(&rest.normals(), &deformed.normals()));
    json!({"POSITION": positions, "NORMAL": normals})
}

fn deltas(from: &[Vec3], to: &[Vec3]) -> Vec<Vec3> {
    from.iter().zip(to).map(|(from, to)| to - from).collect()
}

/// Adds a clip in which the slime squashes down, springs up stretched, and lands.
fn add_hop(file: &mut Gltf, node: usize) {
    let times = [0.0, 0.3, 0.4, 0.55, 0.7, 0.85, 1.0];
    let squash_weights = [0.3, 1.0, 0.0, -0.3, -0.1, 0.0, 0.3];
    let heights = [0.0, 0.0, 0.0, 0.45, 0.6, 0.42, 0.0];

    // Each key has a weight for both morph targets. `Peak` stays at 0.
    let weights = squash_weights.map(|squash| [squash, 0.0]);
    let translations = heights.map(|height| [0.0, height, 0.0]);

    let clip = file.push("animations", json!({"name": "Hop"}));
    let times = add_scalars(file, &times);
    let weights = add_scalars(file, weights.as_flattened());
    let translations = file.floats(&translations);
    file.channel(clip, node, "weights", "LINEAR", times, weights);
    file.channel(clip, node, "translation", "LINEAR", times, translations);
}
