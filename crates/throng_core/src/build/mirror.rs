//! Swaps left and right in a clip.
//!
//! Each joint takes the keys of its *twin*, which is the joint in its place on the other side, or
//! itself for one in the middle. The keys are reflected, and turned from the twin's axes to its own.
//! Nothing is resampled.

use std::collections::HashMap;

use glam::{Mat3A, Quat, Vec3A};

use super::bone_name::BoneName;
use super::curves::{ClipCurves, JointCurves};
use super::humanoid::{Roles, Stance};
use super::skeleton::{Skeleton, nearest_axis};
use crate::curve::Curve;
use crate::rig::Rig;

/// A joint whose name has no side has a twin only within this share of the rig's size of its
/// reflection.
const TWIN_TOLERANCE: f32 = 0.01;

/// Among more children than this, twins are found by name alone.
const MAX_SEARCHED_SIBLINGS: usize = 256;

/// Twins mirror each other at rest if their rotations do so to this angle, in radians.
const MIRRORED_REST_ANGLE: f32 = 1e-3;

pub(super) struct Mirror<'a> {
    skeleton: Skeleton<'a>,
    /// The reflection, in model space.
    reflection: Mat3A,
    /// `None` for a joint that only one side has, such as a sword's. It keeps its own keys.
    twins: Vec<Option<usize>>,
}

impl<'a> Mirror<'a> {
    pub(super) fn new(rig: &'a Rig) -> Self {
        let mut skeleton = Skeleton::new(rig);
        let names: Vec<BoneName> = rig
            .joints()
            .iter()
            .map(|joint| BoneName::new(&joint.name))
            .collect();
        let roles = Roles::of_skeleton(&skeleton);
        let left = if roles.is_humanoid() {
            Stance::of(&mut skeleton, &roles).model_from_body * Vec3A::X
        } else {
            sideways(&skeleton, &names)
        };
        let [x_axis, y_axis, z_axis] = Vec3A::AXES.map(|axis| axis.reflect(left));
        let mut mirror = Self {
            reflection: Mat3A::from_cols(x_axis, y_axis, z_axis),
            twins: vec![None; skeleton.len()],
            skeleton,
        };
        mirror.find_twins(&names);
        mirror
    }

    /// Pairs the children of each joint off with those of its twin, from the roots down.
    fn find_twins(&mut self, names: &[BoneName]) {
        let joints = 0..self.skeleton.len();
        let roots: Vec<usize> = joints
            .clone()
            .filter(|&joint| self.skeleton.parent(joint).is_none())
            .collect();
        self.pair_off(&roots, &roots, names);
        for parent in joints {
            if let Some(twin) = self.twins[parent].filter(|&twin| twin >= parent) {
                let [own, others] =
                    [parent, twin].map(|joint| self.skeleton.children[joint].clone());
                self.pair_off(&own, &others, names);
            }
        }
    }

    /// Finds twins for `joints` among `candidates`: first by name, and then by position.
    fn pair_off(&mut self, joints: &[usize], candidates: &[usize], names: &[BoneName]) {
        let by_name: HashMap<&BoneName, usize> = candidates
            .iter()
            .map(|&other| (&names[other], other))
            .collect();
        for &joint in joints {
            let name = names[joint].on_other_side();
            let twin = name.and_then(|name| by_name.get(&name).copied());
            self.join(joint, twin);
        }
        for &joint in joints {
            // A bone in the middle may lean a little, or lie off centre in an action pose.
            let is_in_middle = joints == candidates && names[joint].side.is_none();
            let twin = self.nearest_to_reflection(joint, candidates);
            self.join(joint, twin.or(is_in_middle.then_some(joint)));
        }
    }

    /// Makes the two twins of each other, unless either already has one.
    fn join(&mut self, joint: usize, twin: Option<usize>) {
        if let Some(twin) = twin
            && self.twins[joint].is_none()
            && self.twins[twin].is_none()
        {
            self.twins[joint] = Some(twin);
            self.twins[twin] = Some(joint);
        }
    }

    /// The candidate without a twin that lies where the mirror image of `joint` does.
    fn nearest_to_reflection(&self, joint: usize, candidates: &[usize]) -> Option<usize> {
        // Two collarbones can start at one point, so their children tell them apart.
        let ends = |joint: usize| {
            let child = self.skeleton.children[joint].first().copied();
            let origin = self.skeleton.model_from_parent(joint).translation;
            [joint, child.unwrap_or(joint)].map(|end| self.skeleton.position(end) - origin)
        };
        let [reflected_start, reflected_end] = ends(joint).map(|end| self.reflection * end);
        let tolerance = TWIN_TOLERANCE * self.skeleton.rig.size();
        let starts_at_reflection = |other: usize| {
            let [start, _] = ends(other);
            start.distance(reflected_start) < tolerance
        };
        let score = |other: usize| {
            let [_, end] = ends(other);
            // Where several lie together in the middle, each is its own twin.
            let penalty = if other == joint { 0.0 } else { tolerance };
            end.distance(reflected_end) + penalty
        };

        let searched = candidates.iter().copied().take(MAX_SEARCHED_SIBLINGS);
        let near =
            searched.filter(|&other| self.twins[other].is_none() && starts_at_reflection(other));
        near.min_by(|&a, &b| score(a).total_cmp(&score(b)))
    }

    pub(super) fn apply(&self, curves: &ClipCurves) -> ClipCurves {
        let mut mirrored = ClipCurves::new(&curves.name);
        mirrored.duration = curves.duration;
        for (joint, twin) in self.twins.iter().enumerate() {
            let joint_curves = match *twin {
                Some(twin) => self.mirror_joint(joint, twin, curves.of_joint(twin)),
                None => curves.of_joint(joint).clone(),
            };
            mirrored.joints.insert(joint, joint_curves);
        }

        let morphs = self.skeleton.rig.morphs();
        let names: Vec<BoneName> = morphs
            .iter()
            .map(|morph| BoneName::new(&morph.name))
            .collect();
        let keys = morphs.iter().map(|morph| morph.joint).zip(&names);
        let by_name: HashMap<(usize, &BoneName), usize> = keys.zip(0..).collect();
        for (&morph, curve) in &curves.morphs {
            let name = names[morph].on_other_side();
            let twin = name.and_then(|name| by_name.get(&(morphs[morph].joint, &name)).copied());
            mirrored.morphs.insert(twin.unwrap_or(morph), curve.clone());
        }
        mirrored
    }

    /// Takes a direction from a joint's space to its twin's, through the mirror.
    fn twin_from_joint(&self, joint: Option<usize>) -> Mat3A {
        let Some((joint, twin)) = joint.zip(joint.and_then(|joint| self.twins[joint])) else {
            return self.reflection;
        };
        let axes_of = |joint: usize| {
            let matrix = self.skeleton.model[joint].matrix3;
            let [x, y, z] = [0, 1, 2].map(|axis| matrix.col(axis).normalize_or(Vec3A::AXES[axis]));
            Mat3A::from_cols(x, y, z)
        };
        axes_of(twin).transpose() * self.reflection * axes_of(joint)
    }

    fn mirror_joint(&self, joint: usize, twin: usize, of_twin: &JointCurves) -> JointCurves {
        let [own_pose, twin_pose] = [joint, twin].map(|joint| self.skeleton.local[joint]);
        let parent_from_twins_parent = self
            .twin_from_joint(self.skeleton.parent(joint))
            .transpose();
        let twin_from_joint = self.twin_from_joint(Some(joint));

        // A turn of the twin is the same turn of the joint about the reflected axis, the other way.
        let handedness = parent_from_twins_parent.determinant().signum();
        let into_parent = Quat::from_mat3a(&(parent_from_twins_parent * handedness)).normalize();
        let out_of_twin = (into_parent * twin_pose.rotation).inverse() * own_pose.rotation;
        let mirror_rotation = |rotation: Quat| into_parent * rotation * out_of_twin;

        let rest = &self.skeleton.rig.rest[..];
        let mirror_translation = |translation| parent_from_twins_parent * translation;
        // A skeleton that is lopsided stays so, by this offset. It is the smaller of those in the
        // reference pose and at rest, since an offset that only one of them has comes from posing.
        let offset = [&self.skeleton.local[..], rest]
            .map(|pose| pose[joint].translation - mirror_translation(pose[twin].translation))
            .into_iter()
            .min_by(|a, b| a.length().total_cmp(&b.length()))
            .unwrap_or_default();

        // Each axis is stretched as the twin's axis that it lies along.
        let axes = [0, 1, 2].map(|axis| twin_from_joint.col(axis).abs().max_position());
        let reorder = |scale: Vec3A| Vec3A::from(axes.map(|axis| scale[axis]));
        let gain = own_pose.scale / reorder(twin_pose.scale);
        let gain = Vec3A::select(gain.is_finite_mask(), gain, Vec3A::ONE);

        // A channel with no keys is at rest, which need not be the mirror image of the other side.
        let is_rest_mirrored = mirror_rotation(rest[twin].rotation)
            .angle_between(rest[joint].rotation)
            < MIRRORED_REST_ANGLE;
        let held = (!is_rest_mirrored).then(|| Curve::constant(rest[twin].rotation));
        let rotation = of_twin.rotation.clone().or(held);
        JointCurves {
            translation: of_twin
                .translation
                .clone()
                .map(|curve| curve.mapped(mirror_translation).scaled(1.0, offset)),
            rotation: rotation.map(|curve| curve.mapped(mirror_rotation)),
            scale: of_twin
                .scale
                .clone()
                .map(|curve| curve.mapped(|scale| reorder(scale) * gain)),
        }
    }
}

/// The axis along which the bones that are named left lie from those named right. It is X if there
/// are none.
fn sideways(skeleton: &Skeleton, names: &[BoneName]) -> Vec3A {
    let by_name: HashMap<&BoneName, usize> = names.iter().zip(0..).collect();
    let mut spread = Vec3A::X * f32::MIN_POSITIVE;
    for (joint, name) in names.iter().enumerate() {
        if let Some(&twin) = name.on_other_side().and_then(|name| by_name.get(&name)) {
            spread += (skeleton.position(joint) - skeleton.position(twin)).abs();
        }
    }
    nearest_axis(spread)
}
