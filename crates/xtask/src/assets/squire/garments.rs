//! Files of parts for the squire to wear: rigid hats, skinned armour, and a cape with its own bones.
//!
//! Each has his whole skeleton, as an exporter would write it. The shapes are made as in `body`.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use serde_json::json;
use throng_writer::Gltf;

use super::ROUGHNESS;
use super::body::{DOWN, SideBuilder, UP};
use super::skeleton::{CAPE, Side, Skeleton};
use crate::assets::colors::{Color, DARK_BLUE, GOLD, RED, STEEL};
use crate::assets::export::{add_material, add_scalars};
use crate::assets::mesh_builder::MeshBuilder;

/// Builds hats.glb, with the parts "WizardHat" and "Crown".
pub(in crate::assets) fn hats_file() -> Gltf {
    // Each ring has its height, its radius and its colour.
    let wizard_hat: &[(f32, f32, Color)] = &[
        (1.6, 0.17, DARK_BLUE),
        (1.605, 0.3, DARK_BLUE),
        (1.625, 0.18, GOLD),
        (1.67, 0.16, GOLD),
        (1.675, 0.155, DARK_BLUE),
        (2.02, 0.008, DARK_BLUE),
    ];
    let crown: &[(f32, f32, Color)] = &[
        (1.63, 0.155, GOLD),
        (1.66, 0.162, GOLD),
        (1.76, 0.19, GOLD),
        (1.72, 0.15, RED),
        (1.8, 0.06, RED),
    ];

    let skeleton = Skeleton::new();
    let mut file = Gltf::default();
    skeleton.write_nodes(&mut file);
    let material = add_material(&mut file, ROUGHNESS);
    let head = skeleton.index("head");
    let head_height = skeleton.joints[head].position.y;
    for (name, profile) in [("WizardHat", wizard_hat), ("Crown", crown)] {
        let mut mesh = MeshBuilder::default();
        let builder = SideBuilder::middle(&mut mesh, &skeleton);
        let ring = |&(y, radius, color): &(f32, f32, Color)| {
            builder.ring([0.0, y - head_height, 0.0], [radius; 2], color, ["head"; 2])
        };
        let rings: Vec<_> = profile.iter().map(ring).collect();
        mesh.tube(18, UP, &rings);
        let mesh = mesh.write_rigid(&mut file, material);
        file.node(Some(head), json!({"name": name, "mesh": mesh}));
    }
    file
}

/// Builds armour.glb, with the parts "Breastplate" and "Greaves".
pub(in crate::assets) fn armour_file() -> Gltf {
    let skeleton = Skeleton::new();

    let mut breastplate = MeshBuilder::default();
    let builder = SideBuilder::middle(&mut breastplate, &skeleton);
    let ring = |y, radii, color, joints| builder.ring([0.0, y, 0.0], radii, color, joints);
    let rings = [
        ring(0.95, [0.18, 0.143], GOLD, ["hips", "spine"]),
        ring(0.975, [0.18, 0.143], STEEL, ["hips", "spine"]),
        ring(1.02, [0.19, 0.155], STEEL, ["spine", "chest"]),
        ring(1.13, [0.212, 0.175], STEEL, ["chest", "upper_chest"]),
        ring(1.23, [0.215, 0.16], STEEL, ["upper_chest"; 2]),
        ring(1.31, [0.165, 0.115], GOLD, ["upper_chest"; 2]),
    ];
    breastplate.tube(48, UP, &rings);

    let mut greaves = MeshBuilder::default();
    for side in Side::BOTH {
        let mut builder = SideBuilder::new(&mut greaves, &skeleton, side);
        builder.ellipsoid(16, [0.1, 0.45, 0.03], [0.082; 3], GOLD, "shin");
        let ring = |y, radius: f32| builder.ring([0.1, y, 0.01], [radius; 2], STEEL, ["shin"; 2]);
        let rings = [ring(0.4, 0.088), ring(0.3, 0.092), ring(0.12, 0.072)];
        greaves.tube(24, DOWN, &rings);
    }
    skinned_file(
        &skeleton,
        &[("Breastplate", breastplate), ("Greaves", greaves)],
    )
}

/// Builds cape.glb, with the part "Cape" and a clip "Flutter" that moves only the cape's bones.
pub(in crate::assets) fn cape_file() -> Gltf {
    let skeleton = Skeleton::with_cape();
    let [top, middle, bottom] = CAPE;
    let mut cape = MeshBuilder::default();
    let builder = SideBuilder::middle(&mut cape, &skeleton);
    let ring = |y, z, width, joints| builder.ring([0.0, y, z], [width, 0.012], RED, joints);
    let rings = [
        ring(1.34, -0.1, 0.12, ["upper_chest"; 2]),
        ring(1.26, -0.18, 0.22, ["upper_chest", top]),
        ring(1.0, -0.21, 0.25, [top, middle]),
        ring(0.75, -0.24, 0.28, [middle, bottom]),
        ring(0.48, -0.27, 0.31, [bottom; 2]),
    ];
    cape.tube(12, DOWN, &rings);

    let mut file = skinned_file(&skeleton, &[("Cape", cape)]);
    add_flutter(&mut file, &skeleton);
    file
}

/// A wave runs down the cape, once a second.
fn add_flutter(file: &mut Gltf, skeleton: &Skeleton) {
    const SPANS: u8 = 12;
    let clip = file.push("animations", json!({"name": "Flutter"}));
    let seconds: Vec<f32> = (0..=SPANS)
        .map(|key| f32::from(key) / f32::from(SPANS))
        .collect();
    let times = add_scalars(file, &seconds);
    for (bone, delay) in CAPE.into_iter().zip([0.0, 0.2, 0.4]) {
        let turn_at = |time: &f32| {
            let angle = 0.22 + 0.18 * (TAU * (time - delay)).sin();
            Quat::from_axis_angle(Vec3::X, angle).to_array()
        };
        let turns: Vec<[f32; 4]> = seconds.iter().map(turn_at).collect();
        let turns = file.floats(&turns);
        file.channel(
            clip,
            skeleton.index(bone),
            "rotation",
            "LINEAR",
            times,
            turns,
        );
    }
}

fn skinned_file(skeleton: &Skeleton, parts: &[(&str, MeshBuilder)]) -> Gltf {
    let mut file = Gltf::default();
    skeleton.write_nodes(&mut file);
    let material = add_material(&mut file, ROUGHNESS);
    let skin = skeleton.write_skin(&mut file);
    for (name, mesh) in parts {
        let mesh = mesh.write_skinned(&mut file, material);
        file.node(None, json!({"name": name, "mesh": mesh, "skin": skin}));
    }
    file
}
