//! Moves a clip's curves from the rig that it was made for (the *source*) to a character's rig (the
//! *target*), along a [`BoneMap`].
//!
//! Most curves are copied as they are. Where either rig has unmatched joints in a chain, their
//! transforms are *folded* into the matched joint below them, whose curves are then resampled.

use glam::{Affine3A, Vec3A};
use serde::{Deserialize, Serialize};

use super::bone_map::BoneMap;
use super::curves::{ClipCurves, JointCurves};
use crate::curve::Curve;
use crate::math::Trs;

/// How closely resampled curves follow a folded chain, as a fraction of the rig's size.
const RESAMPLING_TOLERANCE: f32 = 1e-5;

/// Whose proportions a borrowed clip is played with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum BoneLengths {
    /// The clip's: every translation key is used as it is.
    #[default]
    FromClip,
    /// The character's own. Bones below the hips keep their rest translation. The movement of the
    /// hips and the bones above them is scaled by the ratio of the two hip heights.
    Keep,
}

/// The curves that move the target as `source_curves` move the source.
pub(super) fn retarget(
    map: &BoneMap,
    source_curves: &ClipCurves,
    lengths: BoneLengths,
) -> ClipCurves {
    let mut curves = ClipCurves::new(&source_curves.name);
    curves.duration = source_curves.duration;
    for joint in 0..map.target.joints().len() {
        if let Some(fold) = Fold::new(map, joint) {
            let joint_curves = retarget_joint(map, source_curves, &fold);
            curves.joints.insert(joint, joint_curves);
        }
    }
    if lengths == BoneLengths::Keep {
        keep_bone_lengths(map, &mut curves);
    }
    retarget_morphs(map, source_curves, &mut curves);
    curves
}

/// A matched pair of joints, with the unmatched joints directly above each.
struct Fold {
    target_joint: usize,
    source_joint: usize,
    /// The source joint, then its ancestors up to but not including the first matched one.
    source_chain: Vec<usize>,
    /// Undoes the rest transforms of the target's unmatched joints: it takes a point from the space
    /// of the matched ancestor to that of the joint's parent.
    parent_from_ancestor: Affine3A,
}

impl Fold {
    /// Returns `None` if `target_joint` has no match.
    fn new(map: &BoneMap, target_joint: usize) -> Option<Self> {
        let source_joint = map.source_of(target_joint)?;
        let source_ancestors = map.source.chain(source_joint).skip(1);
        let mut source_chain = vec![source_joint];
        source_chain.extend(source_ancestors.take_while(|&joint| !map.is_source_matched(joint)));

        let target_ancestors = map.target.chain(target_joint).skip(1);
        let mut ancestor_from_parent = Affine3A::IDENTITY;
        for joint in target_ancestors.take_while(|&joint| !map.is_driven(joint)) {
            ancestor_from_parent = map.target.rest[joint].to_affine() * ancestor_from_parent;
        }
        // A zero scale cannot be undone.
        let mut parent_from_ancestor = ancestor_from_parent.inverse();
        if !parent_from_ancestor.is_finite() {
            parent_from_ancestor = Affine3A::IDENTITY;
        }

        Some(Self {
            target_joint,
            source_joint,
            source_chain,
            parent_from_ancestor,
        })
    }

    /// Whether the target joint's local transform is simply the source joint's.
    fn is_direct(&self) -> bool {
        self.source_chain.len() == 1 && self.parent_from_ancestor == Affine3A::IDENTITY
    }

    /// The target joint's local transform at `time`.
    fn sample(&self, map: &BoneMap, source_curves: &ClipCurves, time: f32) -> Trs {
        let mut ancestor_from_joint = Affine3A::IDENTITY;
        for &joint in &self.source_chain {
            let rest = &map.source.rest[joint];
            let local = source_curves.of_joint(joint).sample(time, rest);
            ancestor_from_joint = local.to_affine() * ancestor_from_joint;
        }
        Trs::from_affine(self.parent_from_ancestor * ancestor_from_joint)
    }

    /// The target joint's local translation while the source is in its rest pose.
    fn source_rest_translation(&self, map: &BoneMap) -> Vec3A {
        let mut position = Vec3A::ZERO;
        for &joint in &self.source_chain {
            let parent_from_joint = map.source.rest[joint].to_affine();
            position = parent_from_joint.transform_point3a(position);
        }
        self.parent_from_ancestor.transform_point3a(position)
    }
}

/// The curves of one matched joint of the target.
fn retarget_joint(map: &BoneMap, source_curves: &ClipCurves, fold: &Fold) -> JointCurves {
    let mut key_times = Vec::new();
    for &joint in &fold.source_chain {
        key_times.extend(source_curves.of_joint(joint).key_times());
    }
    if key_times.is_empty() || fold.is_direct() {
        return source_curves.of_joint(fold.source_joint).clone();
    }

    // Sample at each key, and just before each but the first, in case the key is a step.
    key_times.sort_by(f32::total_cmp);
    key_times.dedup();
    let mut times = vec![key_times[0]];
    for &time in &key_times[1..] {
        times.extend([time.next_down(), time]);
    }

    let parent_scale = map.target.parent_scale(fold.target_joint);
    let rest_scale = map.target.rest[fold.target_joint].scale;
    let translation_tolerance = RESAMPLING_TOLERANCE * map.target.size() / parent_scale;
    let scale_tolerance = RESAMPLING_TOLERANCE * rest_scale.length();

    let local = |time| fold.sample(map, source_curves, time);
    let translation = Curve::sampled(
        |time| local(time).translation,
        &times,
        translation_tolerance,
    );
    let rotation = Curve::sampled(|time| local(time).rotation, &times, RESAMPLING_TOLERANCE);
    let scale = Curve::sampled(|time| local(time).scale, &times, scale_tolerance);
    JointCurves {
        translation: translation.ok(),
        rotation: rotation.ok(),
        scale: scale.ok(),
    }
}

/// Applies [`BoneLengths::Keep`] to curves that are already the target's.
fn keep_bone_lengths(map: &BoneMap, curves: &mut ClipCurves) {
    let hips = map.hips();
    let height_ratio = hips.and_then(|hips| height_ratio(map, hips)).unwrap_or(1.0);
    for (&joint, joint_curves) in &mut curves.joints {
        let Some(translation) = joint_curves.translation.take() else {
            continue;
        };
        let moves_body = hips.is_some_and(|hips| map.target.chain(hips).any(|link| link == joint));
        if moves_body && let Some(fold) = Fold::new(map, joint) {
            // The offset takes the source's rest translation to the target's.
            let gain = height_ratio * unit_ratio(map, joint).unwrap_or(1.0);
            let rest_translation = map.target.rest[joint].translation;
            let offset = rest_translation - fold.source_rest_translation(map) * gain;
            joint_curves.translation = Some(translation.scaled(gain, offset));
        }
    }
}

/// The height of the target's hips over that of the source's, if that is a usable factor.
fn height_ratio(map: &BoneMap, hips: usize) -> Option<f32> {
    let source_hips = map.source_of(hips)?;
    let ratio = map.target.rest_position(hips).y / map.source.rest_position(source_hips).y;
    (ratio.is_normal() && ratio > 0.0).then_some(ratio)
}

/// The factor that converts a joint's translation from the source's units to the target's. They
/// are the units of the nearest matched ancestor, which either rig may scale.
fn unit_ratio(map: &BoneMap, joint: usize) -> Option<f32> {
    let mut ancestors = map.target.chain(joint).skip(1);
    let ancestor = ancestors.find(|&ancestor| map.is_driven(ancestor))?;
    let source_ancestor = map.source_of(ancestor)?;
    let ratio = map.source.joint_scale(source_ancestor) / map.target.joint_scale(ancestor);
    ratio.is_normal().then_some(ratio)
}

/// Gives each morph target the curve of a source target with its name. Where the source has
/// several, the one on the matching joint wins, or else the first.
fn retarget_morphs(map: &BoneMap, source_curves: &ClipCurves, curves: &mut ClipCurves) {
    for (&source_index, curve) in &source_curves.morphs {
        let source_morph = &map.source.morphs()[source_index];
        for (index, morph) in map.target.morphs().iter().enumerate() {
            if morph.name != source_morph.name {
                continue;
            }
            let is_on_matching_joint = map.source_of(morph.joint) == Some(source_morph.joint);
            if is_on_matching_joint || !curves.morphs.contains_key(&index) {
                curves.morphs.insert(index, curve.clone());
            }
        }
    }
}
