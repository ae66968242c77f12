//! Two wooden figures whose skeletons are as unlike the squire's, and each other's, as those of
//! bought models are. Neither has clips. Both stand at the origin and face +Z.

use std::f32::consts::FRAC_PI_2;

use glam::{Mat4, Quat, Vec2, Vec3, vec3};
use serde_json::json;
use throng_writer::Gltf;

use super::colors::{Color, EYES, GOLD, GREEN, LEATHER, LINEN};
use super::export::add_material;
use super::mesh_builder::{Facing, MeshBuilder, Ring};

const ROUGHNESS: f32 = 0.7;

#[derive(Clone, Copy)]
struct JointPlan {
    /// Without the prefix or suffix that [`Figure::full_name`] adds.
    name: &'static str,
    /// In model space.
    position: Vec3,
    /// The radius of the limb that starts at the joint.
    radius: f32,
}

fn plan(name: &'static str, position: [f32; 3], radius: f32) -> JointPlan {
    JointPlan {
        name,
        position: position.into(),
        radius,
    }
}

/// Each chain ends in a joint that only marks the tip. An arm and a leg are given for the left side.
struct Figure {
    /// From the hips to the top of the head.
    back: Vec<JointPlan>,
    /// The index in `back` of the joint that the arms hang from.
    chest: usize,
    arm: Vec<JointPlan>,
    leg: Vec<JointPlan>,
    /// Makes a joint's full name, from the sign of X on its side, which is 0 in the middle.
    full_name: fn(&str, f32) -> String,
    /// The axis of each joint that points along its bone.
    bone_axis: Vec3,
    model_from_armature: Mat4,
    limb_color: Color,
    joint_color: Color,
}

/// Builds giant.glb, as Blender exports a Mixamo rig: in a T-pose, in centimetres, and on its back
/// under an armature that puts both right.
pub(super) fn giant_file() -> Gltf {
    let figure = Figure {
        back: vec![
            plan("Hips", [0.0, 1.32, 0.0], 0.13),
            plan("Spine", [0.0, 1.44, 0.0], 0.1),
            plan("Spine1", [0.0, 1.58, 0.0], 0.13),
            plan("Spine2", [0.0, 1.73, 0.0], 0.16),
            plan("Neck", [0.0, 1.92, 0.0], 0.04),
            plan("Head", [0.0, 2.02, 0.0], 0.11),
            plan("HeadTop_End", [0.0, 2.26, 0.0], 0.0),
        ],
        chest: 3,
        arm: vec![
            plan("Shoulder", [0.05, 1.86, 0.0], 0.04),
            plan("Arm", [0.22, 1.86, 0.0], 0.05),
            plan("ForeArm", [0.6, 1.86, -0.01], 0.042),
            plan("Hand", [0.96, 1.86, 0.0], 0.036),
            plan("HandMiddle1", [1.1, 1.86, 0.0], 0.0),
        ],
        leg: vec![
            plan("UpLeg", [0.11, 1.26, 0.0], 0.072),
            plan("Leg", [0.11, 0.68, 0.02], 0.055),
            plan("Foot", [0.11, 0.11, 0.0], 0.048),
            plan("ToeBase", [0.11, 0.04, 0.15], 0.038),
            plan("Toe_End", [0.11, 0.04, 0.25], 0.0),
        ],
        full_name: |name, sign| format!("mixamorig:{}{name}", by_side(sign, "Left", "Right")),
        bone_axis: Vec3::Y,
        model_from_armature: Mat4::from_rotation_x(FRAC_PI_2) * Mat4::from_scale(Vec3::splat(0.01)),
        limb_color: LINEN,
        joint_color: LEATHER,
    };
    figure.to_file()
}

/// Builds imp.glb, which has Unreal's names and axes, an A-pose, short legs and a short spine.
pub(super) fn imp_file() -> Gltf {
    let figure = Figure {
        back: vec![
            plan("pelvis", [0.0, 0.46, 0.0], 0.13),
            plan("spine_01", [0.0, 0.56, 0.0], 0.16),
            plan("spine_02", [0.0, 0.7, 0.0], 0.15),
            plan("neck_01", [0.0, 0.86, 0.0], 0.05),
            plan("head", [0.0, 0.9, 0.0], 0.17),
            plan("head_end", [0.0, 1.22, 0.0], 0.0),
        ],
        chest: 2,
        arm: vec![
            plan("clavicle", [0.04, 0.81, 0.0], 0.04),
            plan("upperarm", [0.19, 0.81, 0.0], 0.05),
            plan("lowerarm", [0.34, 0.66, -0.01], 0.048),
            plan("hand", [0.49, 0.51, 0.01], 0.055),
            plan("middle_01", [0.57, 0.43, 0.02], 0.0),
        ],
        leg: vec![
            plan("thigh", [0.1, 0.43, 0.0], 0.065),
            plan("calf", [0.115, 0.25, 0.015], 0.055),
            plan("foot", [0.13, 0.08, 0.0], 0.05),
            plan("ball", [0.13, 0.04, 0.11], 0.04),
            plan("ball_end", [0.13, 0.04, 0.19], 0.0),
        ],
        full_name: |name, sign| format!("{name}{}", by_side(sign, "_l", "_r")),
        bone_axis: Vec3::X,
        model_from_armature: Mat4::IDENTITY,
        limb_color: GREEN,
        joint_color: GOLD,
    };
    figure.to_file()
}

fn by_side(sign: f32, left: &'static str, right: &'static str) -> &'static str {
    if sign > 0.0 {
        left
    } else if sign < 0.0 {
        right
    } else {
        ""
    }
}

/// A figure on its way into a file. Node 0 is the armature, and the joints follow it.
struct FigureWriter<'a> {
    figure: &'a Figure,
    file: Gltf,
    mesh: MeshBuilder,
    model_from_node: Vec<Mat4>,
}

impl Figure {
    fn to_file(&self) -> Gltf {
        let mut writer = FigureWriter {
            figure: self,
            file: Gltf::default(),
            mesh: MeshBuilder::default(),
            model_from_node: Vec::new(),
        };
        let armature = writer.add_node("Armature".into(), None, self.model_from_armature);
        let back = writer.add_chain(&self.back, armature, 0.0);
        let hips = back[0];
        let head = back[back.len() - 2];
        for sign in [1.0, -1.0] {
            writer.add_chain(&self.arm, back[self.chest], sign);
            writer.add_chain(&self.leg, hips, sign);
            writer.add_eye(head, sign);
        }
        writer.finish()
    }
}

impl FigureWriter<'_> {
    fn add_node(&mut self, name: String, parent: Option<usize>, model_from_node: Mat4) -> usize {
        let model_from_parent =
            parent.map_or(Mat4::IDENTITY, |parent| self.model_from_node[parent]);
        let parent_from_node = model_from_parent.inverse() * model_from_node;
        let (scale, rotation, translation) = parent_from_node.to_scale_rotation_translation();
        self.model_from_node.push(model_from_node);
        let node = json!({
            "name": name,
            "translation": translation.to_array(),
            "rotation": rotation.to_array(),
            "scale": scale.to_array(),
        });
        self.file.node(parent, node)
    }

    /// Adds the joints of a chain and a limb for each of its bones. Returns their nodes.
    fn add_chain(&mut self, chain: &[JointPlan], mut parent: usize, sign: f32) -> Vec<usize> {
        let place = |joint: &JointPlan| joint.position.with_x(joint.position.x * sign);
        let (armature_scale, ..) = self
            .figure
            .model_from_armature
            .to_scale_rotation_translation();
        let mut nodes = Vec::new();
        let mut rotation = Quat::IDENTITY;
        for (index, joint) in chain.iter().enumerate() {
            let start = place(joint);
            // The tip has no bone of its own, and keeps the rotation of the joint before it.
            if let Some(end) = chain.get(index + 1).map(place) {
                rotation =
                    Quat::from_rotation_arc(self.figure.bone_axis, (end - start).normalize());
                let next_node = self.model_from_node.len();
                self.add_limb(start, end, joint.radius, next_node);
            }
            let matrix = Mat4::from_scale_rotation_translation(armature_scale, rotation, start);
            let name = (self.figure.full_name)(joint.name, sign);
            parent = self.add_node(name, Some(parent), matrix);
            nodes.push(parent);
        }
        nodes
    }

    /// Adds a spindle along a bone, and a ball where it starts.
    fn add_limb(&mut self, start: Vec3, end: Vec3, radius: f32, node: usize) {
        const MAX_BALL_RADIUS: f32 = 0.06;
        let ring = |(along, width): (f32, f32)| Ring {
            centre: start.lerp(end, along),
            radii: Vec2::splat(radius * width),
            color: self.figure.limb_color,
            joints: [node; 2],
        };
        let profile = [
            (0.0, 0.5),
            (0.15, 0.88),
            (0.45, 1.0),
            (0.8, 0.88),
            (1.0, 0.5),
        ];
        self.mesh
            .tube(10, Facing::Axis(end - start), &profile.map(ring));
        let ball = Vec3::splat(radius.min(MAX_BALL_RADIUS));
        self.mesh
            .ellipsoid(8, start, ball, self.figure.joint_color, node);
    }

    fn add_eye(&mut self, head: usize, sign: f32) {
        let [.., base, top] = self.figure.back[..] else {
            return;
        };
        let radius = base.radius;
        let middle = base.position.midpoint(top.position);
        let centre = middle + vec3(0.35 * sign, 0.0, 0.9) * radius;
        self.mesh
            .ellipsoid(6, centre, Vec3::splat(0.15 * radius), EYES, head);
    }

    /// The skin lists every node, so that a joint's index in it is that of its node.
    fn finish(mut self) -> Gltf {
        let inverses = self.model_from_node.iter().map(Mat4::inverse);
        let matrices: Vec<[f32; 16]> = inverses.map(|matrix| matrix.to_cols_array()).collect();
        let joints: Vec<usize> = (0..matrices.len()).collect();
        let skin = json!({"joints": joints, "inverseBindMatrices": self.file.floats(&matrices)});
        let skin = self.file.push("skins", skin);
        let material = add_material(&mut self.file, ROUGHNESS);
        let mesh = self.mesh.write_skinned(&mut self.file, material);
        self.file
            .node(None, json!({"name": "Body", "mesh": mesh, "skin": skin}));
        self.file
    }
}
