//! The squire's 55 joints. He faces +Z with his arms down, and no joint is rotated at rest.

use glam::{Vec3, vec3};
use serde_json::json;
use throng_writer::Gltf;

/// The suffix of each side, and the sign of its X.
pub(super) const SIDES: [(&str, f32); 2] = [("l", 1.0), ("r", -1.0)];
pub(super) const FINGERS: [&str; 5] = ["thumb", "index", "middle", "ring", "little"];

pub(super) struct Joint {
    name: String,
    pub(super) parent: Option<usize>,
    /// In model space.
    pub(super) at: Vec3,
}

pub(super) struct Skeleton {
    pub(super) joints: Vec<Joint>,
}

impl Skeleton {
    pub(super) fn new() -> Self {
        let mut skeleton = Self {
            joints: vec![Joint {
                name: "root".into(),
                parent: None,
                at: Vec3::ZERO,
            }],
        };
        let trunk = [
            ("hips", 0.84),
            ("spine", 0.95),
            ("chest", 1.08),
            ("upper_chest", 1.2),
            ("neck", 1.33),
            ("head", 1.4),
        ];
        skeleton.chain(
            "root",
            trunk.map(|(name, height)| (name.into(), Vec3::Y * height)),
        );
        skeleton.chain(
            "head",
            [
                ("plume_1".into(), vec3(0.0, 1.75, 0.0)),
                ("plume_2".into(), vec3(0.0, 1.83, -0.12)),
            ],
        );
        for (side, sign) in SIDES {
            let sided = |(name, [x, y, z]): (&str, [f32; 3])| {
                (format!("{name}.{side}"), vec3(x * sign, y, z))
            };
            let arm = [
                ("clavicle", [0.06, 1.27, 0.0]),
                ("upper_arm", [0.225, 1.26, 0.0]),
                ("forearm", [0.26, 1.02, -0.01]),
                ("hand", [0.28, 0.8, 0.0]),
            ];
            skeleton.chain("upper_chest", arm.map(sided));
            for (place, finger) in FINGERS.into_iter().enumerate() {
                let (knuckle, step) = match place {
                    0 => (vec3(0.265, 0.765, 0.035), vec3(-0.008, -0.022, 0.016)),
                    _ => (
                        vec3(0.283, 0.715, 0.058 - 0.023 * place as f32),
                        vec3(0.0, -0.028, 0.0),
                    ),
                };
                let joints = [0, 1, 2].map(|link| {
                    sided((
                        &format!("{finger}_{}", link + 1),
                        (knuckle + step * link as f32).into(),
                    ))
                });
                skeleton.chain(&format!("hand.{side}"), joints);
            }
            let leg = [
                ("thigh", [0.095, 0.8, 0.0]),
                ("shin", [0.1, 0.45, 0.015]),
                ("foot", [0.1, 0.09, 0.0]),
                ("toe", [0.1, 0.03, 0.11]),
            ];
            skeleton.chain("hips", leg.map(sided));
        }
        skeleton
    }

    fn chain(&mut self, parent: &str, joints: impl IntoIterator<Item = (String, Vec3)>) {
        let mut parent = self.index(parent);
        for (name, at) in joints {
            self.joints.push(Joint {
                name,
                parent: Some(parent),
                at,
            });
            parent = self.joints.len() - 1;
        }
    }

    pub(super) fn index(&self, name: &str) -> usize {
        self.joints
            .iter()
            .position(|joint| joint.name == name)
            .unwrap_or_else(|| panic!("the skeleton has no {name}"))
    }

    pub(super) fn offset(&self, joint: usize) -> Vec3 {
        self.joints[joint].at
            - self.joints[joint]
                .parent
                .map_or(Vec3::ZERO, |parent| self.joints[parent].at)
    }

    /// Writes the joints as the file's first nodes, so that the two share their indices.
    pub(super) fn write(&self, file: &mut Gltf) {
        for (index, joint) in self.joints.iter().enumerate() {
            file.node(
                joint.parent,
                json!({"name": joint.name, "translation": self.offset(index).to_array()}),
            );
        }
    }
}
