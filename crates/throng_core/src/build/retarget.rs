//! Bakes the clips of one model for the rig of another, matching bones by name.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Vec3A};

use super::curves::{ClipCurves, JointCurves};
use crate::clip::Clip;
use crate::curve::Curve;
use crate::error::BuildError;
use crate::math::Trs;
use crate::model::Model;
use crate::rig::Rig;

/// Whose proportions a borrowed clip is played with.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
#[non_exhaustive]
pub enum BoneLengths {
    /// The clip's: every translation key is used as it is.
    #[default]
    FromClip,
    /// The character's own. Bones below the hips keep their rest translation. The movement of the
    /// hips and the bones above them is scaled by the ratio of the two hip heights.
    Keep,
}

/// The result of [`Model::with_clips_from`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Retargeted {
    /// The same rig, with its own clips and then the borrowed ones.
    pub model: Model,
    /// Bones that the clips key but the character lacks.
    pub missing_bones: Vec<String>,
    /// Bones of the character's skins that the clips' rig lacks. They stay at rest.
    pub undriven_bones: Vec<String>,
    /// How many bones were matched. Zero means that the clips move nothing.
    pub matched: usize,
}

impl Model {
    /// A model that has this one's clips and then those of `source`, baked to `error_bound`.
    ///
    /// Bones are matched by name, and unmatched parents of matched bones are matched with each
    /// other, which covers a root with another name. Where one rig has extra bones in a chain,
    /// they are folded into the matched bone below them. Both rigs must use the same bone axes.
    pub fn with_clips_from(
        &self,
        source: &Model,
        lengths: BoneLengths,
        error_bound: f32,
    ) -> Result<Retargeted, BuildError> {
        let pairing = Pairing::new(self, source);
        let mut clips = self.clips().to_vec();
        let mut keyed = vec![false; source.rig().joints().len()];
        for clip in source.clips() {
            let curves = clip.unbake(source.rig());
            for (&joint, curves) in &curves.joints {
                keyed[joint] |= curves.key_times().next().is_some();
            }
            clips.push(Arc::new(Clip::bake(
                self.rig(),
                &pairing.carry(&curves, lengths),
                error_bound,
            )?));
        }
        let missing =
            (0..keyed.len()).filter(|&joint| keyed[joint] && !pairing.source_is_matched[joint]);
        let skinned = |joint| {
            self.rig()
                .binds()
                .iter()
                .any(|bind| bind.joint == joint && bind.joint_from_bind != Affine3A::IDENTITY)
        };
        let undriven = (0..pairing.sources.len())
            .filter(|&joint| pairing.sources[joint].is_none() && skinned(joint));
        Ok(Retargeted {
            model: Model::new(self.name(), self.rig().clone(), clips),
            missing_bones: missing
                .map(|joint| source.rig().joints()[joint].name.clone())
                .collect(),
            undriven_bones: undriven
                .map(|joint| self.rig().joints()[joint].name.clone())
                .collect(),
            matched: pairing.sources.iter().flatten().count(),
        })
    }
}

struct Pairing<'a> {
    target: &'a Rig,
    source: &'a Rig,
    /// For each joint of the target, its joint in the source.
    sources: Vec<Option<usize>>,
    source_is_matched: Vec<bool>,
}

impl<'a> Pairing<'a> {
    fn new(target: &'a Model, source: &'a Model) -> Self {
        let (target, source) = (&**target.rig(), &**source.rig());
        let mut pairing = Self {
            target,
            source,
            sources: vec![None; target.joints().len()],
            source_is_matched: vec![false; source.joints().len()],
        };
        let mut by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (index, joint) in source.joints().iter().enumerate().rev() {
            by_name.entry(&joint.name).or_default().push(index);
        }
        // Bones that share a name pair off in order.
        for (index, joint) in target
            .joints()
            .iter()
            .enumerate()
            .filter(|(_, joint)| !joint.name.is_empty())
        {
            if let Some(found) = by_name.get_mut(&*joint.name).and_then(Vec::pop) {
                pairing.pair(index, found);
            }
        }
        for (index, joint) in target.joints().iter().enumerate().rev() {
            let source_parent =
                pairing.sources[index].and_then(|found| source.joints()[found].parent);
            if let (Some(parent), Some(source_parent)) = (joint.parent, source_parent)
                && pairing.sources[parent].is_none()
                && !pairing.source_is_matched[source_parent]
                && target
                    .chain(parent)
                    .all(|above| pairing.sources[above].is_none())
            {
                pairing.pair(parent, source_parent);
            }
        }
        pairing
    }

    fn pair(&mut self, target: usize, source: usize) {
        self.sources[target] = Some(source);
        self.source_is_matched[source] = true;
    }

    fn carry(&self, from: &ClipCurves, lengths: BoneLengths) -> ClipCurves {
        let mut to = ClipCurves {
            duration: from.duration,
            ..ClipCurves::new(&*from.name)
        };
        for (joint, source) in self.sources.iter().enumerate() {
            if let Some(source) = *source {
                to.joints
                    .insert(joint, self.carry_joint(from, joint, source));
            }
        }
        if lengths == BoneLengths::Keep {
            self.keep_lengths(&mut to);
        }
        for (&index, curve) in &from.morphs {
            let morph = &self.source.morphs()[index];
            for (index, own) in self
                .target
                .morphs()
                .iter()
                .enumerate()
                .filter(|(_, own)| own.name == morph.name)
            {
                if self.sources[own.joint] == Some(morph.joint) || !to.morphs.contains_key(&index) {
                    to.morphs.insert(index, curve.clone());
                }
            }
        }
        to
    }

    /// The source joint and its unmatched ancestors, and what undoes the target's own such ones.
    fn gap(&self, joint: usize, source: usize) -> (Vec<usize>, Affine3A) {
        let chain = self
            .source
            .chain(source)
            .take_while(|&link| link == source || !self.source_is_matched[link]);
        let extra = self
            .target
            .chain(joint)
            .skip(1)
            .take_while(|&link| self.sources[link].is_none());
        let extra = extra.fold(Affine3A::IDENTITY, |below, link| {
            self.target.rest[link].to_affine() * below
        });
        (
            chain.collect(),
            Some(extra.inverse())
                .filter(Affine3A::is_finite)
                .unwrap_or(Affine3A::IDENTITY),
        )
    }

    fn carry_joint(&self, from: &ClipCurves, joint: usize, source: usize) -> JointCurves {
        let (chain, undo_extra) = self.gap(joint, source);
        let mut keys: Vec<f32> = chain
            .iter()
            .flat_map(|link| from.joints[link].key_times())
            .collect();
        if keys.is_empty() || (chain.len() == 1 && undo_extra == Affine3A::IDENTITY) {
            return from.joints[&source].clone();
        }
        let local_at = |time: f32| {
            let local = |link: &usize| {
                from.joints[link]
                    .sample(time, &self.source.rest[*link])
                    .to_affine()
            };
            Trs::from_affine(
                undo_extra
                    * chain
                        .iter()
                        .fold(Affine3A::IDENTITY, |below, link| local(link) * below),
            )
        };
        keys.sort_by(f32::total_cmp);
        keys.dedup();
        // Just before each key too, in case it is a step.
        let times: Vec<_> = keys
            .iter()
            .flat_map(|&key| [key.next_down(), key])
            .skip(1)
            .collect();
        let parent_scale = self.target.joints()[joint]
            .parent
            .map_or(1.0, |parent| self.target.joint_scale(parent));
        const TOLERANCE: f32 = 1e-5;
        JointCurves {
            translation: Curve::sampled(
                |time| local_at(time).translation,
                &times,
                TOLERANCE * self.target.size() / parent_scale,
            )
            .ok(),
            rotation: Curve::sampled(|time| local_at(time).rotation, &times, TOLERANCE).ok(),
            scale: Curve::sampled(
                |time| local_at(time).scale,
                &times,
                TOLERANCE * self.target.rest[joint].scale.length(),
            )
            .ok(),
        }
    }

    fn keep_lengths(&self, curves: &mut ClipCurves) {
        let hips = self.hips();
        let heights = hips.and_then(|hips| {
            Some((
                self.target.rest_position(hips).y,
                self.source.rest_position(self.sources[hips]?).y,
            ))
        });
        let ratio = heights
            .map(|(own, theirs)| own / theirs)
            .filter(|ratio| ratio.is_normal() && *ratio > 0.0)
            .unwrap_or(1.0);
        for (&joint, curves) in &mut curves.joints {
            let carries_body =
                hips.is_some_and(|hips| self.target.chain(hips).any(|link| link == joint));
            let (Some(source), true) = (self.sources[joint], carries_body) else {
                curves.translation = None;
                continue;
            };
            let (chain, undo_extra) = self.gap(joint, source);
            let their_rest = chain.iter().fold(Vec3A::ZERO, |below, &link| {
                self.source.rest[link].to_affine().transform_point3a(below)
            });
            // Translations are in the units of the matched bone above, which either rig may scale.
            let above = self
                .target
                .chain(joint)
                .skip(1)
                .find_map(|link| Some((link, self.sources[link]?)));
            let units = above.map(|(own, theirs)| {
                self.source.joint_scale(theirs) / self.target.joint_scale(own)
            });
            let gain = ratio * units.filter(|units| units.is_normal()).unwrap_or(1.0);
            let offset = self.target.rest[joint].translation
                - undo_extra.transform_point3a(their_rest) * gain;
            curves.translation = curves
                .translation
                .take()
                .map(|curve| curve.scaled(gain, offset));
        }
    }

    /// The first matched joint where the body branches: one with two children that each have a
    /// limb of three or more matched joints. Helper bones beside the hips are shorter than that.
    fn hips(&self) -> Option<usize> {
        let count = self.sources.len();
        let (mut heights, mut limbs) = (vec![0; count], vec![0; count]);
        for joint in (0..count).rev() {
            heights[joint] += usize::from(self.sources[joint].is_some());
            if let Some(parent) = self.target.joints()[joint].parent {
                heights[parent] = heights[parent].max(heights[joint]);
                limbs[parent] += usize::from(heights[joint] >= 3);
            }
        }
        let matched = || (0..count).filter(|&joint| self.sources[joint].is_some());
        let is_raised =
            |&joint: &usize| self.target.rest_position(joint).y > 0.05 * self.target.size();
        matched()
            .filter(is_raised)
            .find(|&joint| limbs[joint] >= 2)
            .or_else(|| matched().find(is_raised))
    }
}
