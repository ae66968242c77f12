//! Reconciles two files of one skeleton whose armatures have another turn or unit.
//!
//! The bones of both have the same axes. But a Blender export of a Mixamo rig, say, is in centimetres
//! and lies on its back, under an armature that puts it right, and the same rig with that transform
//! applied has neither. So each matched joint has a [`Similarity`] between its two spaces.

use glam::{Affine3A, Quat, Vec3, Vec3A};

use super::matching::NameMatch;
use crate::build::skeleton::{mean_scale, nearest_quarter_turns, rotation_of};

/// Bodies differ in size by less than this factor. A larger one comes of another unit.
const MAX_SIZE_RATIO: f32 = 5.0;

/// It takes this many bones to tell a unit by their lengths.
const MIN_MEASURED_BONES: usize = 3;

/// At rest, the hips of two files may be turned by this much from each other, in radians, through
/// their poses alone.
const MAX_POSE_ANGLE: f32 = 1.0;

/// Less than this, as an angle or a share of a scale, is rounding.
const ROUNDING: f32 = 1e-3;

/// A turn and a uniform scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::build) struct Similarity {
    pub(super) rotation: Quat,
    pub(in crate::build) scale: f32,
}

impl Similarity {
    pub(super) const IDENTITY: Self = Self {
        rotation: Quat::IDENTITY,
        scale: 1.0,
    };

    fn of(matrix: Affine3A) -> Self {
        Self {
            rotation: rotation_of(matrix),
            scale: mean_scale(matrix),
        }
        .without_rounding()
    }

    /// Snaps a turn or a scale that is only rounding, or is unusable, to none. The keys of two files
    /// that agree are then copied exactly.
    fn without_rounding(mut self) -> Self {
        if self.rotation.xyz().length() < 0.5 * ROUNDING || !self.rotation.is_finite() {
            self.rotation = Quat::IDENTITY;
        }
        if (self.scale - 1.0).abs() < ROUNDING || !self.scale.is_normal() {
            self.scale = 1.0;
        }
        self
    }

    pub(in crate::build) fn to_affine(self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(
            Vec3::splat(self.scale),
            self.rotation,
            Vec3::ZERO,
        )
    }

    pub(super) fn inverse(self) -> Self {
        Self {
            rotation: self.rotation.inverse(),
            scale: self.scale.recip(),
        }
    }

    pub(super) fn apply(self, vector: Vec3A) -> Vec3A {
        self.rotation * vector * self.scale
    }
}

/// The [`Similarity`] from each space of the source to the matching space of the target.
pub(in crate::build) struct Spaces {
    /// From the source's model space to the target's.
    pub(in crate::build) model: Similarity,
    /// The same for the space of a bone from the hips down.
    pub(in crate::build) bones: Similarity,
    /// For each matched joint of the target, from the space of its match to its own.
    joints: Vec<Similarity>,
}

impl Spaces {
    pub(in crate::build) fn new(map: &NameMatch) -> Self {
        let mut spaces = Self {
            model: Similarity::IDENTITY,
            bones: Similarity::IDENTITY,
            joints: vec![Similarity::IDENTITY; map.target.joints().len()],
        };
        let Some((hips, source_hips)) = map
            .hips()
            .and_then(|hips| Some((hips, map.source_of(hips)?)))
        else {
            return spaces;
        };
        let scale_ratio = map.target.joint_scale(hips) / map.source.joint_scale(source_hips);
        let unit = unit_ratio(map, scale_ratio.recip());
        spaces.model = Similarity {
            rotation: turn_between(map, hips, source_hips),
            scale: unit * scale_ratio,
        }
        .without_rounding();
        spaces.bones.scale = unit;
        spaces.joints.fill(spaces.bones);

        // What lies above the hips is laid out as each exporter likes.
        for joint in map.target.chain(hips).skip(1) {
            if let Some(source_joint) = map.source_of(joint) {
                let model_from_source =
                    spaces.model.to_affine() * map.source.model_from_rest[source_joint];
                spaces.joints[joint] =
                    Similarity::of(map.target.model_from_rest[joint].inverse() * model_from_source);
            }
        }
        spaces
    }

    /// That of a joint of the target, or with `None` that of the model.
    pub(in crate::build) fn of(&self, joint: Option<usize>) -> Similarity {
        joint.map_or(self.model, |joint| self.joints[joint])
    }
}

/// How many of the units of the target's bones one of the source's is. `by_armatures` is what the
/// scales of the two armatures suggest, which is wrong for one that is scaled up to be a giant.
fn unit_ratio(map: &NameMatch, by_armatures: f32) -> f32 {
    let mut ratios = Vec::new();
    for joint in map.driven_joints() {
        if let Some(source_joint) = map.source_of(joint) {
            let length = map.target.rest[joint].translation.length();
            ratios.push(length / map.source.rest[source_joint].translation.length());
        }
    }
    ratios.retain(|ratio| ratio.is_normal());
    ratios.sort_by(f32::total_cmp);
    // The lengths of a few bones say little, as in a hat that has only the head.
    let typical = if ratios.len() >= MIN_MEASURED_BONES {
        ratios[ratios.len() / 2]
    } else {
        by_armatures
    };

    // The unit is 1 or `by_armatures`, whichever the bones are nearer to. If they are far from both,
    // it is the nearest power of ten.
    let mismatch = |unit: f32| (typical / unit).ln().abs();
    let nearest = if mismatch(by_armatures) < mismatch(1.0) {
        by_armatures
    } else {
        1.0
    };
    let scale = if mismatch(nearest) < MAX_SIZE_RATIO.ln() {
        nearest
    } else {
        10f32.powf(typical.log10().round())
    };
    Similarity {
        scale,
        ..Similarity::IDENTITY
    }
    .without_rounding()
    .scale
}

/// The turn from the way that the source stands in its file to the way that the target does.
fn turn_between(map: &NameMatch, hips: usize, source_hips: usize) -> Quat {
    let turn_of = |own: Option<usize>, other: Option<usize>| {
        let own = own.map_or(Quat::IDENTITY, |joint| {
            rotation_of(map.target.model_from_rest[joint])
        });
        let other = other.map_or(Quat::IDENTITY, |joint| {
            rotation_of(map.source.model_from_rest[joint])
        });
        own * other.inverse()
    };
    let by_hips = turn_of(Some(hips), Some(source_hips));
    let by_parents = turn_of(
        map.target.joints()[hips].parent,
        map.source.joints()[source_hips].parent,
    );
    // The hips may be in any pose at rest, so they are asked only if the parents disagree with them.
    let are_parents_alike = by_parents.angle_between(Quat::IDENTITY) < MAX_POSE_ANGLE;
    if are_parents_alike || by_parents.angle_between(by_hips) < MAX_POSE_ANGLE {
        by_parents
    } else {
        nearest_quarter_turns(by_hips)
    }
}
