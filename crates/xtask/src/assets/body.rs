//! The squire's skinned meshes.

use glam::{Vec3, vec2, vec3};

use super::shapes::{Color, Ring, Shapes};
use super::skeleton::{FINGERS, SIDES, Skeleton};

pub(super) const TUNIC: Color = 0x2a7f9e;
pub(super) const LEATHER: Color = 0x6b4226;
pub(super) const STEEL: Color = 0xc3ccd6;
pub(super) const GOLD: Color = 0xf0b73c;
pub(super) const DARK: Color = 0x1f1d2b;
const SKIN: Color = 0xf2bd94;
const LINEN: Color = 0xefe6d2;
const HOSE: Color = 0x3b4160;
const RED: Color = 0xd8453a;

/// Centre, the two radii, colour, and the names of the two joints that it follows.
type Section<'a> = ([f32; 3], [f32; 2], Color, [&'a str; 2]);

/// Draws on one side of the body. A joint's name that ends in a dot gets the side's suffix.
struct Pen<'a> {
    shapes: &'a mut Shapes,
    skeleton: &'a Skeleton,
    side: (&'a str, f32),
}

impl Pen<'_> {
    fn joint(&self, name: &str) -> usize {
        self.skeleton.index(&format!(
            "{name}{}",
            if name.ends_with('.') { self.side.0 } else { "" }
        ))
    }

    fn tube(&mut self, sides: usize, axis: Option<Vec3>, sections: &[Section]) {
        let ring = |&([x, y, z], radii, color, joints): &Section| Ring {
            centre: vec3(x * self.side.1, y, z),
            radii: radii.into(),
            color,
            joints: joints.map(|name| self.joint(name)),
        };
        self.shapes
            .tube(sides, axis, &sections.iter().map(ring).collect::<Vec<_>>());
    }

    fn blob(
        &mut self,
        sides: usize,
        [x, y, z]: [f32; 3],
        radii: [f32; 3],
        color: Color,
        joint: &str,
    ) {
        self.shapes.ellipsoid(
            sides,
            vec3(x * self.side.1, y, z),
            radii.into(),
            color,
            self.joint(joint),
        );
    }
}

pub(super) fn body(skeleton: &Skeleton) -> Shapes {
    let mut shapes = Shapes::default();
    trunk(&mut Pen {
        shapes: &mut shapes,
        skeleton,
        side: SIDES[0],
    });
    for side in SIDES {
        let mut pen = Pen {
            shapes: &mut shapes,
            skeleton,
            side,
        };
        face(&mut pen);
        arm(&mut pen);
        leg(&mut pen);
    }
    shapes
}

fn trunk(pen: &mut Pen) {
    let level = |height, radii, color, joints| ([0.0, height, 0.0], radii, color, joints);
    let (hips, waist) = (["hips"; 2], ["hips", "spine"]);
    let tunic = [
        level(0.7, [0.215, 0.175], GOLD, hips),
        level(0.725, [0.212, 0.17], GOLD, hips),
        level(0.73, [0.21, 0.168], TUNIC, hips),
        level(0.82, [0.185, 0.138], TUNIC, hips),
        level(0.93, [0.155, 0.118], TUNIC, waist),
        level(1.02, [0.168, 0.128], TUNIC, ["spine", "chest"]),
        level(1.13, [0.19, 0.142], TUNIC, ["chest", "upper_chest"]),
        level(1.23, [0.195, 0.13], TUNIC, ["upper_chest"; 2]),
        level(1.3, [0.15, 0.095], TUNIC, ["upper_chest"; 2]),
        level(1.33, [0.06, 0.055], TUNIC, ["upper_chest", "neck"]),
    ];
    pen.tube(18, Some(Vec3::Y), &tunic);
    let belt = [(0.885, 0.0), (0.89, 0.014), (0.945, 0.014), (0.95, 0.0)]
        .map(|(height, out)| level(height, [0.16 + out, 0.121 + out], LEATHER, waist));
    pen.tube(18, Some(Vec3::Y), &belt);
    pen.blob(8, [0.0, 0.918, 0.133], [0.04, 0.036, 0.014], GOLD, "hips");
    pen.blob(10, [0.0, 1.15, 0.136], [0.05, 0.06, 0.014], LINEN, "chest");
    pen.blob(12, [0.0, 1.335, 0.005], [0.115, 0.048, 0.108], RED, "neck");
    pen.blob(18, [0.0, 1.525, 0.01], [0.165, 0.172, 0.16], SKIN, "head");
    pen.blob(
        12,
        [0.0, 1.57, -0.015],
        [0.168, 0.14, 0.155],
        LEATHER,
        "head",
    );
    pen.blob(
        8,
        [0.0, 1.485, 0.166],
        [0.022, 0.02, 0.02],
        0xeba67c,
        "head",
    );
    let smile = [
        (-0.036, 1.446, 0.149),
        (-0.018, 1.434, 0.148),
        (0.018, 1.434, 0.148),
        (0.036, 1.446, 0.149),
    ];
    pen.tube(
        5,
        None,
        &smile.map(|(x, y, z)| ([x, y, z], [0.005; 2], 0x9c4a3c, ["head"; 2])),
    );
}

fn face(pen: &mut Pen) {
    pen.blob(
        8,
        [0.062, 1.525, 0.153],
        [0.017, 0.026, 0.012],
        DARK,
        "head",
    );
    pen.blob(6, [0.163, 1.5, 0.005], [0.018, 0.034, 0.024], SKIN, "head");
}

fn arm(pen: &mut Pen) {
    let (upper, lower) = (["upper_arm."; 2], ["forearm."; 2]);
    let sleeve = [
        ([0.222, 1.28, 0.0], [0.05; 2], LINEN, upper),
        ([0.24, 1.16, 0.0], [0.06; 2], LINEN, upper),
        ([0.254, 1.07, -0.008], [0.053; 2], LINEN, upper),
        (
            [0.26, 1.02, -0.01],
            [0.051; 2],
            LINEN,
            ["upper_arm.", "forearm."],
        ),
        ([0.265, 0.965, -0.008], [0.048; 2], LINEN, lower),
        ([0.266, 0.96, -0.008], [0.058; 2], LEATHER, lower),
        ([0.277, 0.83, 0.0], [0.043; 2], LEATHER, lower),
        ([0.277, 0.825, 0.0], [0.032; 2], SKIN, lower),
        ([0.28, 0.78, 0.0], [0.03; 2], SKIN, ["hand."; 2]),
    ];
    pen.tube(10, Some(Vec3::NEG_Y), &sleeve);
    pen.blob(
        12,
        [0.225, 1.255, 0.0],
        [0.09, 0.072, 0.092],
        STEEL,
        "upper_arm.",
    );
    pen.blob(8, [0.282, 0.75, 0.0], [0.028, 0.055, 0.052], SKIN, "hand.");
    for finger in FINGERS {
        let joints = [1, 2, 3].map(|link| pen.joint(&format!("{finger}_{link}.")));
        let [knuckle, middle, last] = joints.map(|joint| pen.skeleton.joints[joint].at);
        let links = [
            (knuckle * 1.4 - middle * 0.4, 0.0135, [joints[0]; 2]),
            (middle, 0.0135, [joints[0], joints[1]]),
            (last, 0.0125, [joints[1], joints[2]]),
            (last * 1.8 - middle * 0.8, 0.009, [joints[2]; 2]),
        ];
        pen.shapes.tube(
            5,
            None,
            &links.map(|(centre, radius, joints)| Ring {
                centre,
                radii: vec2(radius, radius),
                color: SKIN,
                joints,
            }),
        );
    }
}

fn leg(pen: &mut Pen) {
    let (thigh, shin, foot) = (["thigh."; 2], ["shin."; 2], ["foot."; 2]);
    let hose = [
        ([0.09, 0.82, 0.0], [0.07; 2], HOSE, ["hips", "thigh."]),
        ([0.097, 0.68, 0.005], [0.084; 2], HOSE, thigh),
        ([0.1, 0.52, 0.012], [0.069; 2], HOSE, thigh),
        ([0.1, 0.45, 0.015], [0.066; 2], HOSE, ["thigh.", "shin."]),
        ([0.1, 0.365, 0.01], [0.062; 2], HOSE, shin),
        ([0.1, 0.36, 0.01], [0.08; 2], 0x8a5a36, shin),
        ([0.1, 0.3, 0.008], [0.077; 2], 0x8a5a36, shin),
        ([0.1, 0.295, 0.008], [0.066; 2], LEATHER, shin),
        ([0.1, 0.13, 0.0], [0.055; 2], LEATHER, shin),
        ([0.1, 0.06, 0.0], [0.057; 2], LEATHER, foot),
    ];
    pen.tube(12, Some(Vec3::NEG_Y), &hose);
    let boot = [
        (-0.072, 0.03, 0.03, foot),
        (-0.045, 0.057, 0.055, foot),
        (0.04, 0.064, 0.058, foot),
        (0.11, 0.066, 0.044, ["foot.", "toe."]),
        (0.165, 0.052, 0.036, ["toe."; 2]),
        (0.19, 0.025, 0.022, ["toe."; 2]),
    ];
    pen.tube(
        10,
        Some(Vec3::Z),
        &boot.map(|(z, width, height, joints)| {
            (
                [0.1, f32::max(height, 0.034), z],
                [width, height],
                LEATHER,
                joints,
            )
        }),
    );
}

pub(super) fn helmet(skeleton: &Skeleton) -> Shapes {
    let mut shapes = Shapes::default();
    let mut pen = Pen {
        shapes: &mut shapes,
        skeleton,
        side: SIDES[0],
    };
    let dome = [
        (1.575, 0.17, GOLD),
        (1.578, 0.192, GOLD),
        (1.61, 0.19, GOLD),
        (1.613, 0.18, STEEL),
        (1.66, 0.165, STEEL),
        (1.705, 0.125, STEEL),
        (1.738, 0.068, STEEL),
        (1.748, 0.026, STEEL),
        (1.75, 0.024, GOLD),
        (1.78, 0.02, GOLD),
    ];
    pen.tube(
        18,
        Some(Vec3::Y),
        &dome
            .map(|(height, radius, color)| ([0.0, height, 0.002], [radius; 2], color, ["head"; 2])),
    );
    let (base, tip) = (["plume_1"; 2], ["plume_2"; 2]);
    let plume = [
        (1.77, 0.0, 0.014, base),
        (1.83, -0.03, 0.036, base),
        (1.855, -0.11, 0.048, ["plume_1", "plume_2"]),
        (1.82, -0.2, 0.04, tip),
        (1.74, -0.26, 0.008, tip),
    ];
    pen.tube(
        8,
        None,
        &plume.map(|(y, z, radius, joints)| ([0.0, y, z], [radius * 0.8, radius], RED, joints)),
    );
    shapes
}
