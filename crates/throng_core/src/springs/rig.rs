//! All of one character's spring chains, with their names looked up in its model.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::{Vec3, Vec3A};

use super::chain::SpringChain;
use crate::error::AnimationError;
use crate::limits::{MAX_SPRING_BONES, MAX_SPRING_COLLIDERS};
use crate::math::Capsule;
use crate::model::Model;
use crate::rig::Rig;

/// A stiffer spring would swing too fast for the steps of the simulation, and blow up.
const MAX_STIFFNESS: f32 = 10_000.0;
/// Greater rates and accelerations change nothing that can be seen, and could overflow.
const MAX_RATE: f32 = 1e6;
/// A bone shorter than this share of the model's size has no direction to swing.
const MIN_LENGTH: f32 = 1e-5;

/// One spring bone. [`SpringChain`]'s builders describe its settings.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs)]
pub struct SpringJoint {
    /// Its index in the rig.
    pub joint: usize,
    /// In the joint's space. It is never zero.
    pub tip: Vec3A,
    pub stiffness: f32,
    pub damping: f32,
    pub drag: f32,
    pub gravity: Vec3A,
    /// The radius of its tip, as a share of its length.
    pub radius_share: f32,
    /// Its part of [`SpringRig::collider_lists`].
    pub colliders: Range<usize>,
}

/// Immutable, and shared by the characters that have the same chains on the same rig.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct SpringRig {
    /// Tree by tree, and within a tree each after its ancestors.
    pub joints: Vec<SpringJoint>,
    /// Ranges of `joints`. A *tree* is a spring bone and all those below it. No tree moves another.
    pub trees: Vec<Range<usize>>,
    /// Each collider's joint, and its shape in that joint's space.
    pub colliders: Vec<(usize, Capsule)>,
    /// Indices into `colliders`.
    pub collider_lists: Vec<u32>,
    /// How far swinging can take a joint or a vertex from the top of its tree, in model units.
    pub reach: f32,
}

impl SpringRig {
    /// Where two chains have the same bone, the later one counts. A chain that is wrong is left
    /// out, and its error is added to `errors`. Past the limits on bones or colliders, all are.
    pub fn new<'a>(
        model: &Model,
        chains: impl IntoIterator<Item = &'a SpringChain>,
        errors: &mut Vec<AnimationError>,
    ) -> Self {
        let rig = model.rig();
        let mut springs = Self::default();
        let mut joints = BTreeMap::new();
        let first_children = first_children(rig);
        for chain in chains {
            match springs.add_chain(model, chain, &first_children) {
                Ok(added) => joints.extend(added.into_iter().map(|spring| (spring.joint, spring))),
                Err(error) => errors.push(error),
            }
            if joints.len() > MAX_SPRING_BONES || springs.colliders.len() > MAX_SPRING_COLLIDERS {
                errors.push(AnimationError::TooManySprings(model.name().into()));
                return Self::default();
            }
        }
        springs.group_into_trees(rig, &joints);
        springs.reach = reach_of(rig, &joints);
        springs
    }

    /// Adds the chain's colliders, and returns its joints.
    fn add_chain(
        &mut self,
        model: &Model,
        chain: &SpringChain,
        first_children: &[Option<usize>],
    ) -> Result<Vec<SpringJoint>, AnimationError> {
        chain.check()?;
        let rig = model.rig();
        let top = model.bone_id(&chain.bone)?.index();
        let mut colliders = Vec::new();
        // This bounds the work for a huge list. One over the limit is enough for `new` to notice.
        for (bone, shape) in chain.colliders.iter().take(MAX_SPRING_COLLIDERS + 1) {
            colliders.push((model.bone_id(bone)?.index(), *shape));
        }

        // Nothing can fail from here on.
        let first_listed = self.collider_lists.len();
        for collider in colliders {
            self.list_collider(collider);
        }

        let mut tips: Vec<(usize, Vec3A)> = match chain.tip {
            Some(tip) => vec![(top, tip.into())],
            None => branch(rig, top)
                .map(|joint| (joint, tip_of(rig, joint, first_children[joint])))
                .collect(),
        };
        tips.retain(|&(joint, tip)| {
            tip.length() * rig.joint_scale(joint) > MIN_LENGTH * rig.size()
        });
        let joints = tips.into_iter().map(|(joint, tip)| SpringJoint {
            joint,
            tip,
            stiffness: chain.stiffness.min(MAX_STIFFNESS),
            damping: chain.damping.min(MAX_RATE),
            drag: chain.drag.min(MAX_RATE),
            gravity: Vec3A::from(chain.gravity)
                .clamp(-Vec3A::splat(MAX_RATE), Vec3A::splat(MAX_RATE)),
            radius_share: chain.radius / tip.length(),
            colliders: first_listed..self.collider_lists.len(),
        });
        Ok(joints.collect())
    }

    /// Chains that have the same collider share it.
    fn list_collider(&mut self, collider: (usize, Capsule)) {
        let known = self.colliders.iter().position(|other| *other == collider);
        let index = known.unwrap_or(self.colliders.len());
        self.collider_lists.push(index as u32);
        if known.is_none() {
            self.colliders.push(collider);
        }
    }

    fn group_into_trees(&mut self, rig: &Rig, joints: &BTreeMap<usize, SpringJoint>) {
        let mut by_top: BTreeMap<Option<usize>, Vec<SpringJoint>> = BTreeMap::new();
        for (&joint, spring) in joints {
            let swinging_chain = rig.chain(joint).filter(|link| joints.contains_key(link));
            let tree = by_top.entry(swinging_chain.last()).or_default();
            tree.push(spring.clone());
        }
        for tree in by_top.into_values() {
            let start = self.joints.len();
            self.joints.extend(tree);
            self.trees.push(start..self.joints.len());
        }
    }

    /// How many cells the GPU needs for one character's state. A collider takes two.
    pub fn cell_count(&self) -> usize {
        self.joints.len() + 2 * self.colliders.len()
    }

    /// Whether a state that was made for `other` is still good for this one.
    pub fn has_same_bones_as(&self, other: &Self) -> bool {
        let joint_of = |spring: &SpringJoint| spring.joint;
        let own_joints = self.joints.iter().map(joint_of);
        own_joints.eq(other.joints.iter().map(joint_of)) && self.colliders == other.colliders
    }
}

/// For each joint, the first of its children that is not at the same point as the joint itself.
fn first_children(rig: &Rig) -> Vec<Option<usize>> {
    let mut children = vec![None; rig.joints().len()];
    for (index, joint) in rig.joints().iter().enumerate() {
        if let Some(parent) = joint.parent
            && joint.rest.translation != Vec3A::ZERO
        {
            children[parent].get_or_insert(index);
        }
    }
    children
}

/// `top` and every joint below it.
fn branch(rig: &Rig, top: usize) -> impl Iterator<Item = usize> {
    let mut is_below = vec![false; rig.joints().len()];
    for joint in top..is_below.len() {
        let parent = rig.joints()[joint].parent;
        is_below[joint] = joint == top || parent.is_some_and(|parent| is_below[parent]);
    }
    (top..is_below.len()).filter(move |&joint| is_below[joint])
}

/// Where a joint points, in its own space: at its first child, or else through the middle of its
/// vertices, or else straight on from its parent.
fn tip_of(rig: &Rig, joint: usize, first_child: Option<usize>) -> Vec3A {
    if let Some(child) = first_child {
        return rig.rest[child].translation;
    }
    let mut binds = rig.binds().iter();
    if let Some(bind) = binds.find(|bind| bind.joint == joint && !bind.vertices.is_empty()) {
        // With the joint at one end of the vertices, twice their centre is the far end.
        return (2.0 * bind.vertices.centre()).into();
    }
    let rest = &rig.rest[joint];
    let straight_on = Vec3::from(rest.rotation.conjugate() * rest.translation / rest.scale);
    if straight_on.is_finite() {
        straight_on.into()
    } else {
        Vec3A::ZERO
    }
}

/// See [`SpringRig::reach`].
fn reach_of(rig: &Rig, springs: &BTreeMap<usize, SpringJoint>) -> f32 {
    // For each joint that swinging moves, the length of the bones from the top of its tree.
    let mut lengths: Vec<Option<f32>> = Vec::with_capacity(rig.joints().len());
    let mut reach = 0.0f32;
    for (index, joint) in rig.joints().iter().enumerate() {
        let own_length = joint.rest.translation.length() * rig.parent_scale(index);
        let length = match joint.parent.and_then(|parent| lengths[parent]) {
            Some(parent_length) => Some(parent_length + own_length),
            None => springs.contains_key(&index).then_some(0.0),
        };
        if let Some(length) = length {
            reach = reach.max(length + rig.extent.vertex_radii[index] * rig.joint_scale(index));
        }
        lengths.push(length);
    }
    reach
}
