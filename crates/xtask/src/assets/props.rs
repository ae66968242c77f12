//! The rigid things that the squire holds: his sword, and a shield in a file of its own.

use glam::{Vec2, Vec3, vec3};
use serde_json::json;
use throng_writer::Gltf;

use super::colors::{BLUE, Color, GOLD, LEATHER, STEEL};
use super::export::add_material;
use super::mesh_builder::{Facing, MeshBuilder, NO_JOINT, Ring};

fn rigid_ring(centre: Vec3, radii: [f32; 2], color: Color) -> Ring {
    Ring {
        centre,
        radii: Vec2::from(radii),
        color,
        joints: [NO_JOINT; 2],
    }
}

/// Builds a sword that is held at the origin, with its blade along +Z.
pub(super) fn sword() -> MeshBuilder {
    let ring = |z: f32, radii, color| rigid_ring(Vec3::Z * z, radii, color);
    let mut mesh = MeshBuilder::default();

    let grip = [
        ring(-0.075, [0.016; 2], LEATHER),
        ring(0.08, [0.016; 2], LEATHER),
    ];
    mesh.tube(6, Facing::Axis(Vec3::Z), &grip);

    let pommel_radii = Vec3::splat(0.026);
    mesh.ellipsoid(8, Vec3::Z * -0.085, pommel_radii, GOLD, NO_JOINT);

    let guard_radii = vec3(0.022, 0.1, 0.02);
    mesh.ellipsoid(8, Vec3::Z * 0.085, guard_radii, GOLD, NO_JOINT);

    let blade = [
        ring(0.09, [0.012, 0.04], STEEL),
        ring(0.56, [0.01, 0.036], STEEL),
        ring(0.66, [0.001, 0.001], STEEL),
    ];
    mesh.tube(4, Facing::Axis(Vec3::Z), &blade);
    mesh
}

/// Builds shield.glb: a round shield whose face is towards +X.
pub(super) fn shield_file() -> Gltf {
    const ROUGHNESS: f32 = 0.5;

    // The rings run from the gold rim, over the painted face, to the steel boss in the middle.
    let ring = |x: f32, radius: f32, color| rigid_ring(Vec3::X * x, [radius; 2], color);
    let rings = [
        ring(0.0, 0.25, GOLD),
        ring(0.025, 0.25, GOLD),
        ring(0.03, 0.22, GOLD),
        ring(0.026, 0.215, BLUE),
        ring(0.05, 0.075, BLUE),
        ring(0.052, 0.07, STEEL),
        ring(0.085, 0.04, STEEL),
        ring(0.093, 0.01, STEEL),
    ];
    let mut shield = MeshBuilder::default();
    shield.tube(20, Facing::Axis(Vec3::X), &rings);

    let mut file = Gltf::default();
    let material = add_material(&mut file, ROUGHNESS);
    let mesh = shield.write_rigid(&mut file, material);
    file.node(None, json!({"name": "Shield", "mesh": mesh}));
    file
}
