//! A small skinned file for tests to bend out of shape.

use glam::{Mat4, Quat, Vec3};
use serde_json::json;
use throng_writer::Gltf;

/// A strip one unit high in the XY plane, facing +Z, on a chain of joints.
///
/// Node 0 is `armature`. Node 1 + n is the joint `bone<n>`, and the last is the mesh `strip`.
pub struct Limb;

impl Limb {
    /// With this many joints, and no clips.
    pub fn still(joints: usize) -> Gltf {
        let mut file = Gltf::default();
        let height = |joint: usize| joint as f32 / joints as f32;
        (0..joints).fold(file.node(None, json!({"name": "armature"})), |parent, joint| {
            file.node(
                Some(parent),
                json!({"name": format!("bone{joint}"), "translation": [0.0, height(joint.min(1)), 0.0]}),
            )
        });
        let binds = file.floats(
            &(0..joints)
                .map(|joint| Mat4::from_translation(Vec3::NEG_Y * height(joint)).to_cols_array())
                .collect::<Vec<_>>(),
        );
        let skin = file.push(
            "skins",
            json!({"joints": (1..=joints).collect::<Vec<_>>(), "inverseBindMatrices": binds}),
        );
        let rows = (0..=joints).flat_map(|row| [row; 2]);
        let positions: Vec<_> = rows
            .clone()
            .zip([-0.1, 0.1].into_iter().cycle())
            .map(|(row, x)| [x, height(row), 0.0])
            .collect();
        let attributes = json!({
            "POSITION": file.floats(&positions),
            "NORMAL": file.floats(&vec![[0.0, 0.0, 1.0]; positions.len()]),
            "JOINTS_0": file.shorts(&rows.map(|row| [row.min(joints - 1) as u16, 0, 0, 0]).collect::<Vec<_>>()),
            "WEIGHTS_0": file.floats(&vec![[1.0, 0.0, 0.0, 0.0]; positions.len()]),
        });
        let indices = file.shorts(
            &(0..joints as u16)
                .flat_map(|row| [0, 1, 2, 1, 3, 2].map(|corner| [2 * row + corner]))
                .collect::<Vec<_>>(),
        );
        let material = file.push(
            "materials",
            json!({"pbrMetallicRoughness": {"baseColorFactor": [0.9, 0.1, 0.1, 1.0], "metallicFactor": 0.0}}),
        );
        let mesh = file.push(
            "meshes",
            json!({"primitives": [{"attributes": attributes, "indices": indices, "material": material}]}),
        );
        file.node(None, json!({"name": "strip", "mesh": mesh, "skin": skin}));
        file
    }

    /// With a clip `Bend`, one second long, in which the joints turn about Z by `radians` in all.
    pub fn bending(joints: usize, radians: f32) -> Gltf {
        let mut file = Self::still(joints);
        let clip = file.push("animations", json!({"name": "Bend"}));
        let times = file.floats(&[[0.0], [1.0]]);
        let turns = file.floats(
            &[0.0, radians / joints as f32].map(|angle| Quat::from_rotation_z(angle).to_array()),
        );
        (1..=joints).for_each(|node| file.channel(clip, node, "rotation", "LINEAR", times, turns));
        file
    }
}
