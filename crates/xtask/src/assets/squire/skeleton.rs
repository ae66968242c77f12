//! The squire's 55 joints. He faces +Z with his arms down, and no joint is rotated at rest.
//!
//! His left is +X. A joint that he has on both sides ends in `.l` or `.r`, and is described only
//! for the left.

use glam::{Mat4, Vec3, vec3};
use serde_json::json;
use throng_writer::Gltf;

pub(super) const THUMB: &str = "thumb";
pub(super) const FINGERS: [&str; 5] = [THUMB, "index", "middle", "ring", "little"];

pub(super) const CAPE: [&str; 3] = ["cape_1", "cape_2", "cape_3"];

/// The names of a finger's joints, from the knuckle outwards and without a side.
pub(super) fn finger_joints(finger: &str) -> [String; 3] {
    [1, 2, 3].map(|number| format!("{finger}_{number}"))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Left,
    Right,
}

impl Side {
    pub(super) const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// The sign of X on this side.
    pub(super) fn sign(self) -> f32 {
        match self {
            Self::Left => 1.0,
            Self::Right => -1.0,
        }
    }

    /// Moves a point that is given for the left side to this side.
    pub(super) fn mirror(self, point: Vec3) -> Vec3 {
        point.with_x(point.x * self.sign())
    }

    /// Adds this side's suffix to the name of a joint.
    pub(super) fn joint_name(self, name: &str) -> String {
        match self {
            Self::Left => format!("{name}.l"),
            Self::Right => format!("{name}.r"),
        }
    }
}

pub(super) struct Joint {
    name: String,
    /// Always an earlier joint. Only the root has none.
    pub(super) parent: Option<usize>,
    /// Where the joint is at rest, in model space.
    pub(super) position: Vec3,
}

pub(super) struct Skeleton {
    pub(super) joints: Vec<Joint>,
}

impl Skeleton {
    pub(super) fn new() -> Self {
        let root = Joint {
            name: "root".into(),
            parent: None,
            position: Vec3::ZERO,
        };
        let mut skeleton = Self { joints: vec![root] };
        skeleton.add_spine();
        for side in Side::BOTH {
            skeleton.add_arm(side);
            skeleton.add_fingers(side);
            skeleton.add_leg(side);
        }
        skeleton
    }

    /// His joints, and then the [`CAPE`]'s, which hang down his back.
    pub(super) fn with_cape() -> Self {
        let positions = [
            vec3(0.0, 1.26, -0.18),
            vec3(0.0, 1.0, -0.21),
            vec3(0.0, 0.75, -0.24),
        ];
        let mut skeleton = Self::new();
        let mut parent = skeleton.index("upper_chest");
        for (name, position) in CAPE.into_iter().zip(positions) {
            parent = skeleton.add_joint(name.into(), parent, position);
        }
        skeleton
    }

    /// Adds the joints up the middle, which end in the plume on the helmet.
    fn add_spine(&mut self) {
        let chain = [
            ("hips", Vec3::Y * 0.84),
            ("spine", Vec3::Y * 0.95),
            ("chest", Vec3::Y * 1.08),
            ("upper_chest", Vec3::Y * 1.2),
            ("neck", Vec3::Y * 1.33),
            ("head", Vec3::Y * 1.4),
            ("plume_1", vec3(0.0, 1.75, 0.0)),
            ("plume_2", vec3(0.0, 1.83, -0.12)),
        ];
        let mut parent = self.index("root");
        for (name, position) in chain {
            parent = self.add_joint(name.into(), parent, position);
        }
    }

    fn add_arm(&mut self, side: Side) {
        let chain = [
            ("clavicle", vec3(0.06, 1.27, 0.0)),
            ("upper_arm", vec3(0.225, 1.26, 0.0)),
            ("forearm", vec3(0.26, 1.02, -0.01)),
            ("hand", vec3(0.28, 0.8, 0.0)),
        ];
        let mut parent = self.index("upper_chest");
        for (name, position) in chain {
            parent = self.add_side_joint(side, name, parent, position);
        }
    }

    fn add_fingers(&mut self, side: Side) {
        const FINGER_SPACING: f32 = 0.023;
        for (finger_index, finger) in FINGERS.into_iter().enumerate() {
            // The thumb points forwards and in. The others hang straight down, one behind another.
            let (knuckle, bone) = if finger == THUMB {
                (vec3(0.265, 0.765, 0.035), vec3(-0.008, -0.022, 0.016))
            } else {
                let z = 0.058 - FINGER_SPACING * finger_index as f32;
                (vec3(0.283, 0.715, z), vec3(0.0, -0.028, 0.0))
            };
            let mut parent = self.index_on_side("hand", side);
            for (bones_from_knuckle, name) in finger_joints(finger).iter().enumerate() {
                let position = knuckle + bone * bones_from_knuckle as f32;
                parent = self.add_side_joint(side, name, parent, position);
            }
        }
    }

    fn add_leg(&mut self, side: Side) {
        let chain = [
            ("thigh", vec3(0.095, 0.8, 0.0)),
            ("shin", vec3(0.1, 0.45, 0.015)),
            ("foot", vec3(0.1, 0.09, 0.0)),
            ("toe", vec3(0.1, 0.03, 0.11)),
        ];
        let mut parent = self.index("hips");
        for (name, position) in chain {
            parent = self.add_side_joint(side, name, parent, position);
        }
    }

    /// Adds a joint on `side`, from its position on the left, and returns its index.
    fn add_side_joint(&mut self, side: Side, name: &str, parent: usize, position: Vec3) -> usize {
        self.add_joint(side.joint_name(name), parent, side.mirror(position))
    }

    /// Returns the index of the new joint.
    fn add_joint(&mut self, name: String, parent: usize, position: Vec3) -> usize {
        self.joints.push(Joint {
            name,
            parent: Some(parent),
            position,
        });
        self.joints.len() - 1
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.joints.iter().position(|joint| joint.name == name)
    }

    /// The index of the joint with exactly this name. Panics if there is none.
    pub(super) fn index(&self, name: &str) -> usize {
        self.find(name)
            .unwrap_or_else(|| panic!("the skeleton has no {name}"))
    }

    /// The index of a joint whose name is given without a suffix. A joint in the middle of the
    /// body, such as `hips`, belongs to both sides.
    pub(super) fn index_on_side(&self, name: &str, side: Side) -> usize {
        self.find(name)
            .unwrap_or_else(|| self.index(&side.joint_name(name)))
    }

    /// A joint's translation from its parent, at rest.
    pub(super) fn rest_translation(&self, index: usize) -> Vec3 {
        let joint = &self.joints[index];
        match joint.parent {
            Some(parent) => joint.position - self.joints[parent].position,
            None => joint.position,
        }
    }

    /// Writes the joints as nodes. They must be the file's first, so that a joint's index is also
    /// that of its node.
    pub(super) fn write_nodes(&self, file: &mut Gltf) {
        for (index, joint) in self.joints.iter().enumerate() {
            let translation = self.rest_translation(index).to_array();
            let node = json!({"name": joint.name, "translation": translation});
            file.node(joint.parent, node);
        }
    }

    /// Writes a skin of all the joints, and returns its index.
    pub(super) fn write_skin(&self, file: &mut Gltf) -> usize {
        let mut matrices = Vec::new();
        for joint in &self.joints {
            let joint_from_bind = Mat4::from_translation(-joint.position);
            matrices.push(joint_from_bind.to_cols_array());
        }
        let inverse_binds = file.floats(&matrices);
        let nodes: Vec<usize> = (0..self.joints.len()).collect();
        let skin = json!({"joints": nodes, "inverseBindMatrices": inverse_binds});
        file.push("skins", skin)
    }
}
