//! Builds a small skinned glTF file, which a test can edit into the case that it needs.
//!
//! Tests refer to the file's nodes and accessors by index, so the order of both is fixed.

use glam::{Mat4, Quat, Vec3};
use serde_json::json;
use throng_writer::Gltf;

/// The strip reaches this far to each side of the Y axis.
const HALF_WIDTH: f32 = 0.1;

/// A red strip one unit high in the XY plane, facing +Z, on a chain of joints that runs up it.
///
/// Node 0 is `armature`. Node 1 + n is the joint `bone<n>`, and the last is the mesh `strip`. The
/// accessors start with the inverse bind matrices and the positions.
///
/// The strip has a row of two vertices at each joint and one more at the top. Each row follows just
/// the joint that it is at, and the top row follows the last.
pub struct Limb;

impl Limb {
    /// Builds a limb with this many joints, and no clips.
    pub fn still(joints: usize) -> Gltf {
        let mut file = Gltf::default();
        add_joints(&mut file, joints);
        let skin = add_skin(&mut file, joints);
        let mesh = add_strip(&mut file, joints);
        file.node(None, json!({"name": "strip", "mesh": mesh, "skin": skin}));
        file
    }

    /// Builds a limb with a clip `Bend`, one second long, in which the joints turn about Z by
    /// `radians` in all.
    pub fn bending(joints: usize, radians: f32) -> Gltf {
        let mut file = Self::still(joints);
        let clip = file.push("animations", json!({"name": "Bend"}));
        let times = file.floats(&[[0.0], [1.0]]);
        let angles = [0.0, radians / joints as f32];
        let rotations = file.floats(&angles.map(|angle| Quat::from_rotation_z(angle).to_array()));
        for node in 1..=joints {
            file.channel(clip, node, "rotation", "LINEAR", times, rotations);
        }
        file
    }
}

/// The height of a row of vertices, and of the joint with the same index.
fn row_height(row: usize, joint_count: usize) -> f32 {
    row as f32 / joint_count as f32
}

fn add_joints(file: &mut Gltf, joint_count: usize) {
    let spacing = row_height(1, joint_count);
    let mut parent = file.node(None, json!({"name": "armature"}));
    for joint in 0..joint_count {
        let above_parent = if joint == 0 { 0.0 } else { spacing };
        let node = json!({"name": format!("bone{joint}"), "translation": [0.0, above_parent, 0.0]});
        parent = file.node(Some(parent), node);
    }
}

/// Returns the skin's index.
fn add_skin(file: &mut Gltf, joint_count: usize) -> usize {
    let mut matrices = Vec::new();
    for joint in 0..joint_count {
        let joint_from_bind = Mat4::from_translation(Vec3::NEG_Y * row_height(joint, joint_count));
        matrices.push(joint_from_bind.to_cols_array());
    }
    let inverse_binds = file.floats(&matrices);
    let joint_nodes: Vec<usize> = (1..=joint_count).collect();
    let skin = json!({"joints": joint_nodes, "inverseBindMatrices": inverse_binds});
    file.push("skins", skin)
}

/// Returns the mesh's index.
fn add_strip(file: &mut Gltf, joint_count: usize) -> usize {
    let mut positions = Vec::new();
    let mut joints = Vec::new();
    for row in 0..=joint_count {
        let joint = row.min(joint_count - 1) as u16;
        for x in [-HALF_WIDTH, HALF_WIDTH] {
            positions.push([x, row_height(row, joint_count), 0.0]);
            joints.push([joint, 0, 0, 0]);
        }
    }
    let normals = vec![[0.0, 0.0, 1.0]; positions.len()];
    let weights = vec![[1.0, 0.0, 0.0, 0.0]; positions.len()];
    let attributes = json!({
        "POSITION": file.floats(&positions),
        "NORMAL": file.floats(&normals),
        "JOINTS_0": file.shorts(&joints),
        "WEIGHTS_0": file.floats(&weights),
    });

    // Two triangles join each row to the next.
    let mut corners = Vec::new();
    for row in 0..joint_count as u16 {
        let first_vertex = 2 * row;
        corners.extend([0, 1, 2, 1, 3, 2].map(|corner| [first_vertex + corner]));
    }
    let indices = file.shorts(&corners);

    let red = json!({"baseColorFactor": [0.9, 0.1, 0.1, 1.0], "metallicFactor": 0.0});
    let material = file.push("materials", json!({"pbrMetallicRoughness": red}));
    let primitive = json!({"attributes": attributes, "indices": indices, "material": material});
    file.push("meshes", json!({"primitives": [primitive]}))
}
