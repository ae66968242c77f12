//! Bodies to retarget to: the squire's skeleton in disguise, and the humanoids that are at hand.

use std::f32::consts::{FRAC_PI_2, PI};
use std::path::PathBuf;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use throng_core::{Bind, Bounds, Joint, Model, Rig, Trs};
use throng_testing::{asset, corpus, other_formats};

/// The squire's main bones, without their sides.
pub const MAIN_BONES: [&str; 15] = [
    "hips",
    "spine",
    "chest",
    "upper_chest",
    "neck",
    "head",
    "clavicle",
    "upper_arm",
    "forearm",
    "hand",
    "thigh",
    "shin",
    "foot",
    "toe",
    "index_1",
];

/// What a family of rigs calls each of [`MAIN_BONES`]. `@` stands for the side.
pub struct Naming {
    pub family: &'static str,
    sides: [&'static str; 2],
    bones: &'static str,
}

pub const NAMINGS: [Naming; 7] = [
    Naming {
        family: "Mixamo",
        sides: ["mixamorig7:Left", "mixamorig7:Right"],
        bones: "mixamorig7:Hips,mixamorig7:Spine,mixamorig7:Spine1,mixamorig7:Spine2,\
                mixamorig7:Neck,mixamorig7:Head,@Shoulder,@Arm,@ForeArm,@Hand,@UpLeg,@Leg,@Foot,\
                @ToeBase,@HandIndex1",
    },
    Naming {
        family: "Unreal",
        sides: ["l", "r"],
        bones: "pelvis,spine_01,spine_02,spine_03,neck_01,head,clavicle_@,upperarm_@,lowerarm_@,\
                hand_@,thigh_@,calf_@,foot_@,ball_@,index_01_@",
    },
    Naming {
        family: "Rigify",
        sides: ["L", "R"],
        bones: "DEF-spine,DEF-spine.001,DEF-spine.002,DEF-spine.003,DEF-spine.004,DEF-spine.006,\
                DEF-shoulder.@,DEF-upper_arm.@,DEF-forearm.@,DEF-hand.@,DEF-thigh.@,DEF-shin.@,\
                DEF-foot.@,DEF-toe.@,DEF-f_index.01.@",
    },
    Naming {
        family: "VRM",
        sides: ["J_Bip_L", "J_Bip_R"],
        bones: "J_Bip_C_Hips,J_Bip_C_Spine,J_Bip_C_Chest,J_Bip_C_UpperChest,J_Bip_C_Neck,\
                J_Bip_C_Head,@_Shoulder,@_UpperArm,@_LowerArm,@_Hand,@_UpperLeg,@_LowerLeg,@_Foot,\
                @_ToeBase,@_Index1",
    },
    Naming {
        family: "Biped",
        sides: ["Bip01 L", "Bip01 R"],
        bones: "Bip01 Pelvis,Bip01 Spine,Bip01 Spine1,Bip01 Spine2,Bip01 Neck,Bip01 Head,\
                @ Clavicle,@ UpperArm,@ Forearm,@ Hand,@ Thigh,@ Calf,@ Foot,@ Toe0,@ Finger1",
    },
    Naming {
        family: "sides as seen from the front",
        sides: ["r", "l"],
        bones: "hip,waist,belly,chest,neck,head,@-shoulder,@-arm,@-forearm,@-hand,@-thigh,@-leg,\
                @-foot,@-toe,@-index1",
    },
    Naming {
        family: "nameless",
        sides: ["", ""],
        bones: "",
    },
];

impl Naming {
    /// The new name of the squire's joint at `index`. One that is not a main bone gets a number.
    fn rename(&self, index: usize, name: &str) -> String {
        let (bone, side) = name.split_once('.').unwrap_or((name, ""));
        let position = MAIN_BONES.iter().position(|&main| main == bone);
        match position.and_then(|position| self.bones.split_terminator(',').nth(position)) {
            Some(pattern) => pattern.replace('@', self.sides[usize::from(side == "r")]),
            None => format!("Bone_{index:03}"),
        }
    }
}

/// The ways in which another file of the same skeleton can differ. Its bones always have other axes.
#[derive(Clone, Copy, Debug)]
pub struct Disguise {
    /// How it is turned and scaled as a whole.
    pub file_from_squire: Affine3A,
    /// How far its arms are raised in the pose that it was bound in, in radians.
    pub arm_lift: f32,
    /// How far its knees and elbows are bent at rest, and not in the pose that it was bound in.
    pub rest_bend: f32,
    /// Whether there is one more bone half-way along each forearm and thigh.
    pub has_twist_bones: bool,
}

pub fn disguises() -> [Disguise; 4] {
    let plain = Disguise {
        file_from_squire: Affine3A::IDENTITY,
        arm_lift: 0.0,
        rest_bend: 0.0,
        has_twist_bones: false,
    };
    let z_up = Affine3A::from_rotation_x(FRAC_PI_2) * Affine3A::from_scale(Vec3::splat(100.0));
    [
        plain,
        Disguise {
            file_from_squire: z_up,
            arm_lift: 1.45,
            ..plain
        },
        Disguise {
            file_from_squire: Affine3A::from_rotation_y(PI),
            arm_lift: 0.7,
            has_twist_bones: true,
            ..plain
        },
        Disguise {
            arm_lift: 1.45,
            rest_bend: 0.8,
            ..plain
        },
    ]
}

impl Disguise {
    /// The disguised model, and the index that each of the squire's joints has in it.
    pub fn apply(&self, squire: &Rig, naming: &Naming) -> (Model, Vec<usize>) {
        let bound = self.pose(squire, 0.0);
        let resting = self.pose(squire, self.rest_bend);
        let mut bones = Bones::default();
        let mut new_indices: Vec<usize> = Vec::new();
        for (index, joint) in squire.joints().iter().enumerate() {
            let mut parent = joint.parent.map(|parent| new_indices[parent]);
            let is_after_twist = joint.name.starts_with("hand") || joint.name.starts_with("shin");
            if let Some(above) = joint
                .parent
                .filter(|_| self.has_twist_bones && is_after_twist)
            {
                let half_way = |pose: &[Affine3A]| Affine3A {
                    translation: pose[above].translation.midpoint(pose[index].translation),
                    ..pose[above]
                };
                let name = format!("twist_{index}");
                parent = Some(bones.add(name, parent, half_way(&bound), half_way(&resting)));
            }
            let name = naming.rename(index, &joint.name);
            new_indices.push(bones.add(name, parent, bound[index], resting[index]));
        }
        let rig = Rig::new(bones.joints, bones.binds, Vec::new()).unwrap();
        (
            Model::new("disguised", Arc::new(rig), Vec::new()),
            new_indices,
        )
    }

    /// Each joint's matrix in the file's space.
    fn pose(&self, squire: &Rig, bend: f32) -> Vec<Affine3A> {
        let mut pose: Vec<Affine3A> = Vec::new();
        for joint in squire.joints() {
            let turn = match joint.name.as_str() {
                "upper_arm.l" => Quat::from_rotation_z(self.arm_lift),
                "upper_arm.r" => Quat::from_rotation_z(-self.arm_lift),
                "forearm.l" | "thigh.r" => Quat::from_rotation_x(-bend),
                "shin.r" | "chest" => Quat::from_rotation_x(bend),
                _ => Quat::IDENTITY,
            };
            let parent = joint
                .parent
                .map_or(self.file_from_squire, |parent| pose[parent]);
            pose.push(parent * joint.rest.to_affine() * Affine3A::from_quat(turn));
        }
        for (index, matrix) in pose.iter_mut().enumerate() {
            let angle = index as f32;
            let axis = Vec3::new(angle.sin(), angle.cos(), 0.5).normalize();
            *matrix *= Affine3A::from_axis_angle(axis, 1.0 + angle);
        }
        pose
    }
}

#[derive(Default)]
struct Bones {
    joints: Vec<Joint>,
    binds: Vec<Bind>,
    resting: Vec<Affine3A>,
}

impl Bones {
    fn add(
        &mut self,
        name: String,
        parent: Option<usize>,
        bound: Affine3A,
        resting: Affine3A,
    ) -> usize {
        let index = self.joints.len();
        let above = parent.map_or(Affine3A::IDENTITY, |parent| self.resting[parent]);
        let rest = Trs::from_affine(above.inverse() * resting);
        self.joints.push(Joint::new(name, parent, rest));
        self.resting.push(resting);
        let mut bind = Bind::new(index, bound.inverse());
        if parent.is_some() {
            bind.vertices = Bounds::around(Vec3::ZERO, Vec3::splat(0.03));
        }
        self.binds.push(bind);
        index
    }
}

/// The project's own humanoids, and those of the corpus if it is there.
pub fn humanoids() -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = ["squire.glb", "giant.glb", "imp.glb"].map(asset).into();
    if let Some(folder) = other_formats() {
        let names = [
            "kaykit/Knight.fbx",
            "kenney/characterMedium.fbx",
            "rocketbox/Male_Adult_17.fbx",
            "godette/Godette_vrm_v4.vrm",
            "../corpus/mesh2motion/human-male.glb",
            "../corpus/quaternius-ual/AnimationLibrary_Godot_Standard.gltf",
        ];
        files.extend(names.map(|name| folder.join(name)));
    }
    files
}

/// The project's own clips, and the corpus's if it is there.
pub fn libraries() -> Vec<PathBuf> {
    let mut files = vec![asset("squire.glb")];
    if let (Some(corpus), Some(other_formats)) = (corpus(), other_formats()) {
        files.push(other_formats.join("kenney/run.fbx"));
        files.push(other_formats.join("kaykit/Rig_Large_MovementBasic.fbx"));
        files.push(corpus.join("mesh2motion/human-addon-animations.glb"));
        files.push(corpus.join("quaternius-ual/AnimationLibrary_Godot_Standard.gltf"));
    }
    files
}
