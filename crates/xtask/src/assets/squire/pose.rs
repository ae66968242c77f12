//! One pose of the squire, and the controls that his clips set it with.
//!
//! Angles are in radians, and three together are about X, Y and Z. Positive X leans the trunk
//! forward and swings a limb back. Y and Z are given for the left side, and mirrored for the right.
//! Each control replaces the rotations that it sets, so one clip can build on another.

use glam::{Affine3A, EulerRot, Quat, Vec3};

use super::skeleton::{FINGERS, Side, Skeleton, THUMB, finger_joints};

pub(super) struct Pose<'a> {
    skeleton: &'a Skeleton,
    /// Each joint's rotation, relative to its parent.
    pub(super) rotations: Vec<Quat>,
    /// How far the whole character has travelled.
    pub(super) root_translation: Vec3,
    /// How far the lower foot is off the ground. At 0 it stands on it.
    pub(super) jump_height: f32,
}

impl<'a> Pose<'a> {
    /// Standing at ease, with the right hand closed on the sword.
    pub(super) fn standing(skeleton: &'a Skeleton) -> Self {
        let mut pose = Self {
            skeleton,
            rotations: vec![Quat::IDENTITY; skeleton.joints.len()],
            root_translation: Vec3::ZERO,
            jump_height: 0.0,
        };
        pose.curl_fingers(Side::Left, 0.35);
        pose.curl_fingers(Side::Right, 1.15);
        for side in Side::BOTH {
            pose.set_arm(side, [0.05, 0.0, 0.14], 0.4);
            pose.set_leg(side, -0.06, 0.04, 0.12);
        }
        pose
    }

    /// Rotates a joint in the middle of the body.
    pub(super) fn rotate(&mut self, joint: &str, angles: [f32; 3]) {
        self.rotations[self.skeleton.index(joint)] = rotation_from_angles(angles);
    }

    /// Rotates a joint on one side. Its name is given without the side's suffix.
    pub(super) fn rotate_on_side(&mut self, side: Side, joint: &str, [x, y, z]: [f32; 3]) {
        let mirrored = [x, y * side.sign(), z * side.sign()];
        self.rotate(&side.joint_name(joint), mirrored);
    }

    /// Bends every joint of the fingers by `angle`, and those of the thumb by less.
    pub(super) fn curl_fingers(&mut self, side: Side, angle: f32) {
        const THUMB_RATIO: f32 = 0.4;
        for finger in FINGERS {
            let ratio = if finger == THUMB { THUMB_RATIO } else { 1.0 };
            for joint in finger_joints(finger) {
                self.rotate_on_side(side, &joint, [0.0, 0.0, -ratio * angle]);
            }
        }
    }

    /// Rotates the shoulder, and bends the elbow by `elbow`, which is 0 for a straight arm.
    pub(super) fn set_arm(&mut self, side: Side, shoulder: [f32; 3], elbow: f32) {
        self.rotate_on_side(side, "upper_arm", shoulder);
        self.rotate_on_side(side, "forearm", [-elbow, 0.0, 0.0]);
    }

    /// Swings the thigh back, spreads it outwards and bends the knee, keeping the sole level.
    pub(super) fn set_leg(&mut self, side: Side, swing: f32, spread: f32, knee: f32) {
        self.rotate_on_side(side, "thigh", [swing, 0.0, spread]);
        self.rotate_on_side(side, "shin", [knee, 0.0, 0.0]);
        self.rotate_on_side(side, "foot", [-swing - knee, 0.0, -spread]);
    }

    /// Shares a bend out over the spine. The head turns back by the fraction `head_steadiness` of
    /// it: at 1 it keeps facing ahead, at 0 it goes with the trunk, and below 0 it goes further.
    pub(super) fn bend_trunk(&mut self, bend: [f32; 3], head_steadiness: f32) {
        for joint in ["spine", "chest", "upper_chest"] {
            self.rotate(joint, bend.map(|angle| angle / 3.0));
        }
        for joint in ["neck", "head"] {
            self.rotate(joint, bend.map(|angle| -angle * head_steadiness / 2.0));
        }
    }

    /// Tips each joint of the helmet's plume forward by `angle`.
    pub(super) fn tip_plume(&mut self, angle: f32) {
        for joint in ["plume_1", "plume_2"] {
            self.rotate(joint, [angle, 0.0, 0.0]);
        }
    }

    /// The translation of the hips that puts the lower foot at [`Self::jump_height`].
    pub(super) fn hips_translation(&self) -> Vec3 {
        // With the hips left where they are at rest, bent legs lift the feet off the ground.
        let model_from_joint = self.model_transforms();
        let mut smallest_lift = f32::MAX;
        for name in ["foot.l", "foot.r", "toe.l", "toe.r"] {
            let joint = self.skeleton.index(name);
            let rest_height = self.skeleton.joints[joint].position.y;
            let lift = model_from_joint[joint].translation.y - rest_height;
            smallest_lift = smallest_lift.min(lift);
        }
        let hips = self.skeleton.index("hips");
        self.skeleton.rest_translation(hips) + Vec3::Y * (self.jump_height - smallest_lift)
    }

    /// Each joint's transform in model space, from the rotations alone.
    fn model_transforms(&self) -> Vec<Affine3A> {
        let mut model_from_joint: Vec<Affine3A> = Vec::new();
        for (index, joint) in self.skeleton.joints.iter().enumerate() {
            let translation = self.skeleton.rest_translation(index);
            let parent_from_joint =
                Affine3A::from_rotation_translation(self.rotations[index], translation);
            model_from_joint.push(match joint.parent {
                Some(parent) => model_from_joint[parent] * parent_from_joint,
                None => parent_from_joint,
            });
        }
        model_from_joint
    }
}

/// Twists a limb about its own length, Y, then spreads it about Z, then swings it about X.
fn rotation_from_angles([x, y, z]: [f32; 3]) -> Quat {
    Quat::from_euler(EulerRot::XZY, x, z, y)
}
