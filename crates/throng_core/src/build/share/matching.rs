//! Matches the joints of two rigs, so that the clips of one can drive the other.
//!
//! The *source* is the rig that the clips were made for, and the *target* is the character's.

use std::collections::{BTreeMap, VecDeque};

use crate::build::bone_map::BonePair;
use crate::build::bone_name::without_namespace;
use crate::build::skeleton::{JointKind, joint_kinds};
use crate::rig::Rig;

/// A match that has no more than this share of either skeleton is next to nothing.
pub(in crate::build) const SLIGHT_SHARE: f32 = 0.25;

/// A match between some joints of the target and some joints of the source. It is one to one, unless
/// a user has had several joints follow the same one.
pub(in crate::build) struct NameMatch<'a> {
    pub(in crate::build) target: &'a Rig,
    pub(in crate::build) source: &'a Rig,
    /// For each joint of the target, the joint of the source that drives it.
    source_joints: Vec<Option<usize>>,
    /// For each joint of the source, whether it drives a joint of the target.
    source_is_matched: Vec<bool>,
    /// For each joint of the target, whether a user has said what it follows.
    is_chosen: Vec<bool>,
}

impl<'a> NameMatch<'a> {
    pub(in crate::build) fn new(target: &'a Rig, source: &'a Rig, pairs: &[BonePair]) -> Self {
        let mut map = Self {
            target,
            source,
            source_joints: vec![None; target.joints().len()],
            source_is_matched: vec![false; source.joints().len()],
            is_chosen: vec![false; target.joints().len()],
        };
        for pair in pairs {
            map.is_chosen[pair.target] = true;
        }
        map.match_by_name(|name| name);
        map.match_by_name(without_namespace);
        // These come after the names, so that a bone of the source still drives its namesake too.
        for pair in pairs {
            if let Some(source_joint) = pair.source {
                map.insert(pair.target, source_joint);
            }
        }
        map.match_roots();
        map
    }

    /// Matches the joints that have no match yet, and whose names have equal keys. Where several
    /// share one, bones pair off with bones, in order, and then meshes with meshes.
    fn match_by_name(&mut self, key_of: fn(&str) -> &str) {
        let mut unmatched: BTreeMap<&str, VecDeque<usize>> = BTreeMap::new();
        for index in bones_first(self.source) {
            let key = key_of(&self.source.joints()[index].name);
            if !key.is_empty() && !self.is_source_matched(index) {
                unmatched.entry(key).or_default().push_back(index);
            }
        }
        for index in bones_first(self.target) {
            if !self.is_driven(index)
                && !self.is_chosen[index]
                && let Some(candidates) =
                    unmatched.get_mut(key_of(&self.target.joints()[index].name))
                && let Some(source_joint) = candidates.pop_front()
            {
                self.insert(index, source_joint);
            }
        }
    }

    /// Matches the parents of the topmost matched joints with each other, and then their parents.
    /// This covers roots that the two files name differently.
    fn match_roots(&mut self) {
        for (index, joint) in self.target.joints().iter().enumerate().rev() {
            let Some(source_joint) = self.source_of(index) else {
                continue;
            };
            let source_parent = self.source.joints()[source_joint].parent;
            let (Some(parent), Some(source_parent)) = (joint.parent, source_parent) else {
                continue;
            };
            if self.is_source_matched(source_parent) {
                continue;
            }
            let is_topmost = !self.target.chain(parent).any(|above| self.is_driven(above));
            if is_topmost && !self.is_chosen[parent] {
                self.insert(parent, source_parent);
            }
        }
    }

    fn insert(&mut self, target_joint: usize, source_joint: usize) {
        self.source_joints[target_joint] = Some(source_joint);
        self.source_is_matched[source_joint] = true;
    }

    /// The joint of the source that drives a joint of the target.
    pub(in crate::build) fn source_of(&self, target_joint: usize) -> Option<usize> {
        self.source_joints[target_joint]
    }

    /// Whether a joint of the target has a match.
    pub(in crate::build) fn is_driven(&self, target_joint: usize) -> bool {
        self.source_joints[target_joint].is_some()
    }

    /// Whether a joint of the source has a match.
    pub(in crate::build) fn is_source_matched(&self, source_joint: usize) -> bool {
        self.source_is_matched[source_joint]
    }

    /// The joints of the target that have a match, parents first.
    pub(in crate::build) fn driven_joints(&self) -> impl Iterator<Item = usize> {
        (0..self.source_joints.len()).filter(|&joint| self.is_driven(joint))
    }

    /// The share of the target's skin, counted in joints, that has a match. In a rig with no skin
    /// all joints count.
    pub(in crate::build) fn share_of_target(&self) -> f32 {
        let kinds = joint_kinds(self.target);
        let has_skin = kinds.contains(&JointKind::Weighted);
        let counts = |&joint: &usize| !has_skin || kinds[joint] == JointKind::Weighted;
        let matched = self.driven_joints().filter(counts).count();
        matched as f32 / (0..kinds.len()).filter(counts).count() as f32
    }

    /// Whether the two skeletons have next to nothing in common.
    pub(in crate::build) fn has_few_matches(&self) -> bool {
        let matched = self.driven_joints().count() as f32;
        let share_of_source = matched / self.source.joints().len() as f32;
        self.share_of_target().max(share_of_source) <= SLIGHT_SHARE
    }

    /// The most unmatched joints that lie in a row in either rig.
    pub(in crate::build) fn longest_unmatched_chain(&self) -> usize {
        let in_target = longest_chain(self.target, |joint| !self.is_driven(joint));
        let in_source = longest_chain(self.source, |joint| !self.is_source_matched(joint));
        in_target.max(in_source)
    }

    /// Every joint of the target, in the order of their matches in the source. Those without a
    /// match come last.
    pub(in crate::build) fn joints_in_source_order(&self) -> Vec<usize> {
        let mut joints: Vec<usize> = (0..self.source_joints.len()).collect();
        joints.sort_by_key(|&joint| self.source_of(joint).unwrap_or(usize::MAX));
        joints
    }

    /// The target's hips: the first driven joint above the ground that has two limbs as children.
    /// In a rig without limbs it is the first driven joint above the ground.
    pub(in crate::build) fn hips(&self) -> Option<usize> {
        /// A limb has this many driven joints or more. Helper bones beside the hips have fewer.
        const MIN_LIMB_JOINTS: usize = 3;
        /// A joint below this fraction of the rig's size is on the ground, as a root is.
        const GROUND_LEVEL: f32 = 0.05;

        // From the leaves up, count the driven joints in the longest chain from each joint.
        let joint_count = self.source_joints.len();
        let mut chain_lengths = vec![0; joint_count];
        let mut limb_counts = vec![0; joint_count];
        for joint in (0..joint_count).rev() {
            chain_lengths[joint] += usize::from(self.is_driven(joint));
            if let Some(parent) = self.target.joints()[joint].parent {
                chain_lengths[parent] = chain_lengths[parent].max(chain_lengths[joint]);
                limb_counts[parent] += usize::from(chain_lengths[joint] >= MIN_LIMB_JOINTS);
            }
        }

        let ground = GROUND_LEVEL * self.target.size();
        let above_ground: Vec<usize> = self
            .driven_joints()
            .filter(|&joint| self.target.rest_position(joint).y > ground)
            .collect();
        let with_limbs = above_ground.iter().find(|&&joint| limb_counts[joint] >= 2);
        with_limbs.or(above_ground.first()).copied()
    }
}

/// The length of the longest chain in which every joint is `included`.
fn longest_chain(rig: &Rig, included: impl Fn(usize) -> bool) -> usize {
    let mut lengths: Vec<usize> = Vec::new();
    for (index, joint) in rig.joints().iter().enumerate() {
        let above = joint.parent.map_or(0, |parent| lengths[parent]);
        lengths.push(if included(index) { above + 1 } else { 0 });
    }
    lengths.into_iter().max().unwrap_or(0)
}

/// The joints of a rig in order, but with the nodes of meshes last. One of those often has the name
/// of a bone, such as "Head".
fn bones_first(rig: &Rig) -> Vec<usize> {
    let kinds = joint_kinds(rig);
    let mut joints: Vec<usize> = (0..kinds.len()).collect();
    // The `max` ranks all joints of a skin alike, whether they have weights or not.
    joints.sort_by_key(|&joint| kinds[joint].max(JointKind::InSkin));
    joints
}
