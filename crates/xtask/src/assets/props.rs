//! Rigid meshes: a sword, a shield, and a slime with morph targets.

use glam::{Vec3, vec2, vec3};
use serde_json::json;
use throng_writer::Gltf;

use super::body::{DARK, GOLD, LEATHER, STEEL, TUNIC};
use super::shapes::{Color, Ring, Shapes, material, vectors};

fn along(axis: Vec3) -> impl Fn((f32, f32, f32, Color)) -> Ring {
    move |(distance, a, b, color)| Ring {
        centre: axis * distance,
        radii: vec2(a, b),
        color,
        joints: [0; 2],
    }
}

/// Held at the origin, with the blade along +Z.
pub(super) fn sword() -> Shapes {
    let mut shapes = Shapes::default();
    shapes.tube(
        6,
        Some(Vec3::Z),
        &[
            (-0.075, 0.016, 0.016, LEATHER),
            (0.08, 0.016, 0.016, LEATHER),
        ]
        .map(along(Vec3::Z)),
    );
    shapes.ellipsoid(8, Vec3::Z * -0.085, Vec3::splat(0.026), GOLD, 0);
    shapes.ellipsoid(8, Vec3::Z * 0.085, vec3(0.022, 0.1, 0.02), GOLD, 0);
    shapes.tube(
        4,
        Some(Vec3::Z),
        &[
            (0.09, 0.012, 0.04, STEEL),
            (0.56, 0.01, 0.036, STEEL),
            (0.66, 0.001, 0.001, STEEL),
        ]
        .map(along(Vec3::Z)),
    );
    shapes
}

/// Its face is towards +X.
pub(super) fn shield_file() -> Gltf {
    let (mut file, mut shapes) = (Gltf::default(), Shapes::default());
    let face = [
        (0.0, 0.25, GOLD),
        (0.025, 0.25, GOLD),
        (0.03, 0.22, GOLD),
        (0.026, 0.215, TUNIC),
        (0.05, 0.075, TUNIC),
        (0.052, 0.07, STEEL),
        (0.085, 0.04, STEEL),
        (0.093, 0.01, STEEL),
    ];
    shapes.tube(
        20,
        Some(Vec3::X),
        &face
            .map(|(out, radius, color)| (out, radius, radius, color))
            .map(along(Vec3::X)),
    );
    let material = material(&mut file, 0.5);
    let mesh = shapes.write(&mut file, material, false);
    file.node(None, json!({"name": "Shield", "mesh": mesh}));
    file
}

pub(super) fn slime_file() -> Gltf {
    let (mut file, mut shapes) = (Gltf::default(), Shapes::default());
    shapes.ellipsoid(24, Vec3::Y * 0.4, vec3(0.55, 0.42, 0.55), 0x6fcf5b, 0);
    for x in [-0.17, 0.17] {
        shapes.ellipsoid(10, vec3(x, 0.52, 0.49), vec3(0.05, 0.08, 0.04), DARK, 0);
    }
    let material = material(&mut file, 0.25);
    let mesh = shapes.write(&mut file, material, false);
    let morphs: [fn(Vec3) -> Vec3; 2] = [
        |at| at * vec3(1.3, 0.55, 1.3),
        |at| at + Vec3::Y * (at.y - 0.55).max(0.0).powi(2) * 7.0,
    ];
    let targets = morphs.map(|morph| {
        let mut moved = shapes.clone();
        moved.positions.iter_mut().for_each(|at| *at = morph(*at));
        let mut change = |to: &[Vec3], from: &[Vec3]| vectors(&mut file, &to.iter().zip(from).map(|(to, from)| to - from).collect::<Vec<_>>());
        json!({"POSITION": change(&moved.positions, &shapes.positions), "NORMAL": change(&moved.normals(), &shapes.normals())})
    });
    file.json["meshes"][mesh]["primitives"][0]["targets"] = json!(targets);
    file.json["meshes"][mesh]["extras"] = json!({"targetNames": ["Squash", "Peak"]});
    let node = file.node(None, json!({"name": "Slime", "mesh": mesh}));

    let hop = file.push("animations", json!({"name": "Hop"}));
    let times = file.floats(&[0.0, 0.3, 0.4, 0.55, 0.7, 0.85, 1.0].map(|time| [time]));
    let weights = file.floats(
        [0.3, 1.0, 0.0, -0.3, -0.1, 0.0, 0.3]
            .map(|squash| [squash, 0.0])
            .as_flattened()
            .as_chunks::<1>()
            .0,
    );
    let heights =
        file.floats(&[0.0, 0.0, 0.0, 0.45, 0.6, 0.42, 0.0].map(|height| [0.0, height, 0.0]));
    file.channel(hop, node, "weights", "LINEAR", times, weights);
    file.channel(hop, node, "translation", "LINEAR", times, heights);
    file
}
