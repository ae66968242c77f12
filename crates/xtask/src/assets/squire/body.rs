//! The squire's skinned meshes: his body, and a helmet that can be hidden on its own.
//!
//! Both are tubes and ellipsoids in model space, where he stands at the origin and faces +Z. A tube
//! is a list of rings, which are its cross-sections. What he has two of is described for his left
//! side, +X, and mirrored. The first number in each call is the count of vertices around the shape.

use glam::{Vec2, Vec3};

use super::skeleton::{FINGERS, Side, Skeleton, finger_joints};
use crate::assets::colors::{
    BLUE, Color, DARK_BLUE, EYES, GOLD, HAIR, LEATHER, LIGHT_LEATHER, LINEN, LIPS, NOSE, RED, SKIN,
    STEEL,
};
use crate::assets::mesh_builder::{Facing, MeshBuilder, Ring};

pub(super) const UP: Facing = Facing::Axis(Vec3::Y);
pub(super) const DOWN: Facing = Facing::Axis(Vec3::NEG_Y);
const FORWARD: Facing = Facing::Axis(Vec3::Z);

/// The names of the two joints that a ring follows, each by half. They have no side's suffix.
type JointNames<'a> = [&'a str; 2];

/// Adds shapes to a mesh on one side of the body, from positions that are given for the left.
pub(super) struct SideBuilder<'a> {
    mesh: &'a mut MeshBuilder,
    skeleton: &'a Skeleton,
    side: Side,
}

impl<'a> SideBuilder<'a> {
    pub(super) fn new(mesh: &'a mut MeshBuilder, skeleton: &'a Skeleton, side: Side) -> Self {
        Self {
            mesh,
            skeleton,
            side,
        }
    }

    /// Makes a builder for shapes that there is one of, which are not mirrored.
    pub(super) fn middle(mesh: &'a mut MeshBuilder, skeleton: &'a Skeleton) -> Self {
        Self::new(mesh, skeleton, Side::Left)
    }

    fn joint(&self, name: &str) -> usize {
        self.skeleton.index_on_side(name, self.side)
    }

    pub(super) fn ring(
        &self,
        centre: [f32; 3],
        radii: [f32; 2],
        color: Color,
        joints: JointNames,
    ) -> Ring {
        Ring {
            centre: self.side.mirror(centre.into()),
            radii: radii.into(),
            color,
            joints: joints.map(|name| self.joint(name)),
        }
    }

    pub(super) fn ellipsoid(
        &mut self,
        sides: usize,
        centre: [f32; 3],
        radii: [f32; 3],
        color: Color,
        joint: &str,
    ) {
        let centre = self.side.mirror(centre.into());
        let joint = self.joint(joint);
        self.mesh
            .ellipsoid(sides, centre, radii.into(), color, joint);
    }
}

pub(super) fn body(skeleton: &Skeleton) -> MeshBuilder {
    let mut mesh = MeshBuilder::default();
    let mut middle = SideBuilder::middle(&mut mesh, skeleton);
    add_trunk(&mut middle);
    add_head(&mut middle);
    for side in Side::BOTH {
        let mut builder = SideBuilder::new(&mut mesh, skeleton, side);
        add_eye_and_ear(&mut builder);
        add_arm(&mut builder);
        for finger in FINGERS {
            add_finger(&mut builder, finger);
        }
        add_leg(&mut builder);
        add_foot(&mut builder);
    }
    mesh
}

pub(super) fn helmet(skeleton: &Skeleton) -> MeshBuilder {
    let mut mesh = MeshBuilder::default();
    let mut middle = SideBuilder::middle(&mut mesh, skeleton);
    add_dome(&mut middle);
    add_plume(&mut middle);
    mesh
}

fn add_trunk(builder: &mut SideBuilder) {
    let ring = |y, radii, color, joints| builder.ring([0.0, y, 0.0], radii, color, joints);
    let hips = ["hips"; 2];
    let waist = ["hips", "spine"];
    let tunic = [
        ring(0.7, [0.215, 0.175], GOLD, hips),
        ring(0.725, [0.212, 0.17], GOLD, hips),
        ring(0.73, [0.21, 0.168], BLUE, hips),
        ring(0.82, [0.185, 0.138], BLUE, hips),
        ring(0.93, [0.155, 0.118], BLUE, waist),
        ring(1.02, [0.168, 0.128], BLUE, ["spine", "chest"]),
        ring(1.13, [0.19, 0.142], BLUE, ["chest", "upper_chest"]),
        ring(1.23, [0.195, 0.13], BLUE, ["upper_chest"; 2]),
        ring(1.3, [0.15, 0.095], BLUE, ["upper_chest"; 2]),
        ring(1.33, [0.06, 0.055], BLUE, ["upper_chest", "neck"]),
    ];
    let belt_ring = |y, bulge: f32| ring(y, [0.16 + bulge, 0.121 + bulge], LEATHER, waist);
    let belt = [
        belt_ring(0.885, 0.0),
        belt_ring(0.89, 0.014),
        belt_ring(0.945, 0.014),
        belt_ring(0.95, 0.0),
    ];
    builder.mesh.tube(18, UP, &tunic);
    builder.mesh.tube(18, UP, &belt);

    // These are the belt's buckle, a badge on the chest, and a scarf.
    builder.ellipsoid(8, [0.0, 0.918, 0.133], [0.04, 0.036, 0.014], GOLD, "hips");
    builder.ellipsoid(10, [0.0, 1.15, 0.136], [0.05, 0.06, 0.014], LINEN, "chest");
    builder.ellipsoid(12, [0.0, 1.335, 0.005], [0.115, 0.048, 0.108], RED, "neck");
}

fn add_head(builder: &mut SideBuilder) {
    builder.ellipsoid(18, [0.0, 1.525, 0.01], [0.165, 0.172, 0.16], SKIN, "head");
    builder.ellipsoid(12, [0.0, 1.57, -0.015], [0.168, 0.14, 0.155], HAIR, "head");
    builder.ellipsoid(8, [0.0, 1.485, 0.166], [0.022, 0.02, 0.02], NOSE, "head");

    let smile_path = [
        [-0.036, 1.446, 0.149],
        [-0.018, 1.434, 0.148],
        [0.018, 1.434, 0.148],
        [0.036, 1.446, 0.149],
    ];
    let smile = smile_path.map(|centre| builder.ring(centre, [0.005; 2], LIPS, ["head"; 2]));
    builder.mesh.tube(5, Facing::Path, &smile);
}

fn add_eye_and_ear(builder: &mut SideBuilder) {
    let eye_centre = [0.062, 1.525, 0.153];
    builder.ellipsoid(8, eye_centre, [0.017, 0.026, 0.012], EYES, "head");
    let ear_centre = [0.163, 1.5, 0.005];
    builder.ellipsoid(6, ear_centre, [0.018, 0.034, 0.024], SKIN, "head");
}

fn add_arm(builder: &mut SideBuilder) {
    // One tube is the sleeve, the leather bracer and the wrist.
    let ring =
        |centre, radius: f32, color, joints| builder.ring(centre, [radius; 2], color, joints);
    let upper_arm = ["upper_arm"; 2];
    let elbow = ["upper_arm", "forearm"];
    let forearm = ["forearm"; 2];
    let arm = [
        ring([0.222, 1.28, 0.0], 0.05, LINEN, upper_arm),
        ring([0.24, 1.16, 0.0], 0.06, LINEN, upper_arm),
        ring([0.254, 1.07, -0.008], 0.053, LINEN, upper_arm),
        ring([0.26, 1.02, -0.01], 0.051, LINEN, elbow),
        ring([0.265, 0.965, -0.008], 0.048, LINEN, forearm),
        ring([0.266, 0.96, -0.008], 0.058, LEATHER, forearm),
        ring([0.277, 0.83, 0.0], 0.043, LEATHER, forearm),
        ring([0.277, 0.825, 0.0], 0.032, SKIN, forearm),
        ring([0.28, 0.78, 0.0], 0.03, SKIN, ["hand"; 2]),
    ];
    builder.mesh.tube(10, DOWN, &arm);

    let shoulder_plate = [0.225, 1.255, 0.0];
    builder.ellipsoid(12, shoulder_plate, [0.09, 0.072, 0.092], STEEL, "upper_arm");
    let palm = [0.282, 0.75, 0.0];
    builder.ellipsoid(8, palm, [0.028, 0.055, 0.052], SKIN, "hand");
}

/// Adds a tube along a finger's joints, whose positions need no mirroring.
fn add_finger(builder: &mut SideBuilder, finger: &str) {
    let joints = finger_joints(finger).map(|name| builder.joint(&name));
    let [knuckle, middle, last] = joints.map(|joint| builder.skeleton.joints[joint].position);

    // The tube starts inside the palm, and runs on past the last joint.
    let base = knuckle * 1.4 - middle * 0.4;
    let tip = last * 1.8 - middle * 0.8;
    let ring = |centre, radius, joints| Ring {
        centre,
        radii: Vec2::splat(radius),
        color: SKIN,
        joints,
    };
    let rings = [
        ring(base, 0.0135, [joints[0]; 2]),
        ring(middle, 0.0135, [joints[0], joints[1]]),
        ring(last, 0.0125, [joints[1], joints[2]]),
        ring(tip, 0.009, [joints[2]; 2]),
    ];
    builder.mesh.tube(5, Facing::Path, &rings);
}

fn add_leg(builder: &mut SideBuilder) {
    // One tube is the trouser leg, the cuff of the boot, and the boot down to the ankle.
    let ring =
        |centre, radius: f32, color, joints| builder.ring(centre, [radius; 2], color, joints);
    let thigh = ["thigh"; 2];
    let shin = ["shin"; 2];
    let leg = [
        ring([0.09, 0.82, 0.0], 0.07, DARK_BLUE, ["hips", "thigh"]),
        ring([0.097, 0.68, 0.005], 0.084, DARK_BLUE, thigh),
        ring([0.1, 0.52, 0.012], 0.069, DARK_BLUE, thigh),
        ring([0.1, 0.45, 0.015], 0.066, DARK_BLUE, ["thigh", "shin"]),
        ring([0.1, 0.365, 0.01], 0.062, DARK_BLUE, shin),
        ring([0.1, 0.36, 0.01], 0.08, LIGHT_LEATHER, shin),
        ring([0.1, 0.3, 0.008], 0.077, LIGHT_LEATHER, shin),
        ring([0.1, 0.295, 0.008], 0.066, LEATHER, shin),
        ring([0.1, 0.13, 0.0], 0.055, LEATHER, shin),
        ring([0.1, 0.06, 0.0], 0.057, LEATHER, ["foot"; 2]),
    ];
    builder.mesh.tube(12, DOWN, &leg);
}

/// Adds the foot of a boot, from the heel to the toe.
fn add_foot(builder: &mut SideBuilder) {
    // Each ring rests on the ground, except that the small ones at the ends curve up off it.
    const MIN_CENTRE_HEIGHT: f32 = 0.034;
    let ring = |z, half_width, half_height: f32, joints| {
        let centre = [0.1, half_height.max(MIN_CENTRE_HEIGHT), z];
        builder.ring(centre, [half_width, half_height], LEATHER, joints)
    };
    let foot = ["foot"; 2];
    let toe = ["toe"; 2];
    let rings = [
        ring(-0.072, 0.03, 0.03, foot),
        ring(-0.045, 0.057, 0.055, foot),
        ring(0.04, 0.064, 0.058, foot),
        ring(0.11, 0.066, 0.044, ["foot", "toe"]),
        ring(0.165, 0.052, 0.036, toe),
        ring(0.19, 0.025, 0.022, toe),
    ];
    builder.mesh.tube(10, FORWARD, &rings);
}

/// Adds the helmet's rim, its dome, and the stub on top that holds the plume.
fn add_dome(builder: &mut SideBuilder) {
    let ring =
        |y, radius: f32, color| builder.ring([0.0, y, 0.002], [radius; 2], color, ["head"; 2]);
    let rings = [
        ring(1.575, 0.17, GOLD),
        ring(1.578, 0.192, GOLD),
        ring(1.61, 0.19, GOLD),
        ring(1.613, 0.18, STEEL),
        ring(1.66, 0.165, STEEL),
        ring(1.705, 0.125, STEEL),
        ring(1.738, 0.068, STEEL),
        ring(1.748, 0.026, STEEL),
        ring(1.75, 0.024, GOLD),
        ring(1.78, 0.02, GOLD),
    ];
    builder.mesh.tube(18, UP, &rings);
}

/// Adds a plume that rises from the helmet and droops backwards.
fn add_plume(builder: &mut SideBuilder) {
    const WIDTH_RATIO: f32 = 0.8;
    let ring = |y, z, radius: f32, joints| {
        builder.ring([0.0, y, z], [radius * WIDTH_RATIO, radius], RED, joints)
    };
    let base = ["plume_1"; 2];
    let tip = ["plume_2"; 2];
    let rings = [
        ring(1.77, 0.0, 0.014, base),
        ring(1.83, -0.03, 0.036, base),
        ring(1.855, -0.11, 0.048, ["plume_1", "plume_2"]),
        ring(1.82, -0.2, 0.04, tip),
        ring(1.74, -0.26, 0.008, tip),
    ];
    builder.mesh.tube(8, Facing::Path, &rings);
}
