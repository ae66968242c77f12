//! Moves a clip's curves from the rig that it was made for (the *source*) to a character's rig of the
//! same skeleton (the *target*).
//!
//! [`matching`] pairs the joints by name, and [`spaces`] allows for another armature. Most curves are
//! then copied as they are. Where either rig has unmatched joints in a chain, their transforms are
//! *folded* into the matched joint below them, whose curves are then resampled.

mod matching;
mod spaces;

use glam::{Affine3A, Vec3A};

pub(super) use matching::{NameMatch, SLIGHT_SHARE};
use spaces::Similarity;
pub(super) use spaces::Spaces;

use super::curves::{ClipCurves, JointCurves};
use super::options::BoneLengths;
use crate::curve::Curve;
use crate::math::Trs;
use crate::rig::Rig;

/// How closely resampled curves follow a folded chain, as a fraction of the rig's size.
const RESAMPLING_TOLERANCE: f32 = 1e-5;

/// All that the clips of one file have in common on their way to one character.
pub(super) struct Sharer<'a> {
    map: &'a NameMatch<'a>,
    spaces: Spaces,
    folds: Vec<Fold>,
    lengths: BoneLengths,
}

impl<'a> Sharer<'a> {
    pub(super) fn new(map: &'a NameMatch<'a>, lengths: BoneLengths) -> Self {
        let spaces = Spaces::new(map);
        let folds = map
            .driven_joints()
            .filter_map(|joint| Fold::new(map, &spaces, joint));
        Self {
            map,
            folds: folds.collect(),
            spaces,
            lengths,
        }
    }

    /// The curves that move the target's joints as `source_curves` move the source's.
    pub(super) fn share(&self, source_curves: &ClipCurves) -> ClipCurves {
        let mut curves = ClipCurves::new(&source_curves.name);
        curves.duration = source_curves.duration;
        for fold in &self.folds {
            let joint_curves = share_joint(self.map, source_curves, fold);
            curves.joints.insert(fold.target_joint, joint_curves);
        }
        if self.lengths == BoneLengths::Keep {
            self.keep_bone_lengths(&mut curves);
        }
        curves
    }

    /// Applies [`BoneLengths::Keep`] to curves that are already the target's.
    fn keep_bone_lengths(&self, curves: &mut ClipCurves) {
        let target = self.map.target;
        let hips = self.map.hips();
        let gain = hips.and_then(|hips| self.height_ratio(hips)).unwrap_or(1.0);
        // A body that lies on the ground, as a snake's does, has no hips. Its first skinned joint
        // carries it.
        let carries_body = |joint: usize| match hips {
            Some(hips) => joint == hips,
            None => has_skin(target, joint),
        };
        for fold in &self.folds {
            let joint_curves = curves.joints.entry(fold.target_joint).or_default();
            let Some(translation) = joint_curves.translation.take() else {
                continue;
            };
            // Only joints that are not below the hips get their keys back. That includes a foot that
            // hangs from the root, which is moved only by its translation, as the hips are.
            let mut ancestors = target.chain(fold.target_joint).skip(1);
            if !ancestors.any(carries_body) {
                // The offset takes the source's rest translation to the target's.
                let rest_translation = target.rest[fold.target_joint].translation;
                let offset = rest_translation - fold.source_rest_translation(self.map) * gain;
                joint_curves.translation = Some(translation.scaled(gain, offset));
            }
        }
    }

    /// The height of the target's hips over that of the source's, if that is a usable factor.
    fn height_ratio(&self, hips: usize) -> Option<f32> {
        let source_hips = self.map.source.rest_position(self.map.source_of(hips)?);
        let ratio = self.map.target.rest_position(hips).y / self.spaces.model.apply(source_hips).y;
        (ratio.is_normal() && ratio > 0.0).then_some(ratio)
    }
}

fn has_skin(rig: &Rig, joint: usize) -> bool {
    let mut binds = rig.binds().iter();
    binds.any(|bind| bind.joint == joint && !bind.vertices.is_empty())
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
    /// From the source's spaces to the target's, for that ancestor and for the joint.
    ancestor_space: Similarity,
    joint_space: Similarity,
}

impl Fold {
    /// Returns `None` if `target_joint` has no match.
    fn new(map: &NameMatch, spaces: &Spaces, target_joint: usize) -> Option<Self> {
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

        let mut target_ancestors = map.target.chain(target_joint).skip(1);
        let ancestor = target_ancestors.find(|&joint| map.is_driven(joint));
        Some(Self {
            ancestor_space: spaces.of(ancestor),
            joint_space: spaces.of(Some(target_joint)),
            target_joint,
            source_joint,
            source_chain,
            parent_from_ancestor,
        })
    }

    /// Whether the target joint's local transform is the source joint's, in other spaces at most.
    fn is_direct(&self) -> bool {
        self.source_chain.len() == 1 && self.parent_from_ancestor == Affine3A::IDENTITY
    }

    /// The source joint's curves in the target's spaces, key for key.
    fn convert(&self, curves: &JointCurves) -> JointCurves {
        let (above, own) = (self.ancestor_space, self.joint_space);
        let mut converted = curves.clone();
        if above != Similarity::IDENTITY || own != Similarity::IDENTITY {
            let turn = |rotation| above.rotation * rotation * own.rotation.inverse();
            let gain = above.scale / own.scale;
            converted.translation = converted
                .translation
                .map(|curve| curve.mapped(|place| above.apply(place)));
            converted.rotation = converted.rotation.map(|curve| curve.mapped(turn));
            converted.scale = converted.scale.map(|curve| curve.scaled(gain, Vec3A::ZERO));
        }
        converted
    }

    /// The target joint's local transform at `time`.
    fn sample(&self, map: &NameMatch, source_curves: &ClipCurves, time: f32) -> Trs {
        let mut ancestor_from_joint = Affine3A::IDENTITY;
        for &joint in &self.source_chain {
            let rest = &map.source.rest[joint];
            let local = source_curves.of_joint(joint).sample(time, rest);
            ancestor_from_joint = local.to_affine() * ancestor_from_joint;
        }
        let converted = self.ancestor_space.to_affine()
            * ancestor_from_joint
            * self.joint_space.inverse().to_affine();
        Trs::from_affine(self.parent_from_ancestor * converted)
    }

    /// The target joint's local translation while the source is in its rest pose.
    fn source_rest_translation(&self, map: &NameMatch) -> Vec3A {
        let mut position = Vec3A::ZERO;
        for &joint in &self.source_chain {
            let parent_from_joint = map.source.rest[joint].to_affine();
            position = parent_from_joint.transform_point3a(position);
        }
        self.parent_from_ancestor
            .transform_point3a(self.ancestor_space.apply(position))
    }
}

/// The curves of one matched joint of the target.
fn share_joint(map: &NameMatch, source_curves: &ClipCurves, fold: &Fold) -> JointCurves {
    let mut key_times = Vec::new();
    for &joint in &fold.source_chain {
        key_times.extend(source_curves.of_joint(joint).key_times());
    }
    if key_times.is_empty() || fold.is_direct() {
        return fold.convert(source_curves.of_joint(fold.source_joint));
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

/// Gives each morph target the curve of a source target with its name. Where the source has
/// several, the one on the matching joint wins, or else the first. A target that has only an index
/// for a name takes no curve of another mesh, unless its own mesh is not in the source.
pub(super) fn share_morphs(map: &NameMatch, source_curves: &ClipCurves, curves: &mut ClipCurves) {
    for (&source_index, curve) in &source_curves.morphs {
        let source_morph = &map.source.morphs()[source_index];
        for (index, morph) in map.target.morphs().iter().enumerate() {
            let matching_joint = map.source_of(morph.joint);
            let is_on_matching_joint = matching_joint == Some(source_morph.joint);
            let is_of_other_mesh = matching_joint.is_some() && !is_on_matching_joint;
            let is_same_target = if is_of_other_mesh {
                morph.is_namesake_of(source_morph)
            } else {
                morph.name == source_morph.name
            };
            if !is_same_target {
                continue;
            }
            if is_on_matching_joint || !curves.morphs.contains_key(&index) {
                curves.morphs.insert(index, curve.clone());
            }
        }
    }
}
