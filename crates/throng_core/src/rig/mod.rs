//! The rig: a skeleton, the skin that is bound to it, and its morph targets.
//!
//! The skeleton is a list of [`Joint`]s. The skin is a list of [`Bind`]s, one for each entry of the
//! *palette*: the matrices that the vertex shader moves vertices with. A [`Rig`] checks these once,
//! and works out what the stages and the bounding boxes need from them on every frame.

mod clip_bounds;
mod elements;
mod extent;
mod ranking;
mod role;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use glam::{Affine3A, Vec3, Vec3A};

use crate::error::BuildError;
use crate::limits::MAX_JOINTS;
use crate::math::{Bounds, Trs, normalize_rotation};
use clip_bounds::ClipBoundsCache;
pub use elements::{Bind, Joint, Morph};
use extent::Extent;
pub(crate) use extent::{JointPeak, Stretch, base_scale};
pub use ranking::{JointRanking, RankedJoint};
pub use role::{Finger, Limb, Role, Side};

/// An immutable skeleton.
#[derive(Debug)]
pub struct Rig {
    joints: Vec<Joint>,
    binds: Vec<Bind>,
    morphs: Vec<Morph>,
    /// The joints whose roles the file states.
    pub(crate) roles: Vec<(Role, usize)>,
    /// The joint of each role that is stated or can be guessed, once a game has asked for any.
    pub(crate) found_roles: OnceLock<BTreeMap<Role, usize>>,
    /// Each joint's local transform at rest. The stages read this dense copy, and `parents`, to
    /// keep the joints' names out of the processor's cache.
    pub(crate) rest: Arc<[Trs]>,
    /// Each joint's parent, or `None` for a root.
    pub(crate) parents: Vec<Option<u16>>,
    /// Every joint, level by level from the roots. In this order a joint's matrix rarely has to
    /// wait for the one just before it.
    pub(crate) links_by_depth: Vec<ParentLink>,
    /// Each joint's model-space matrix at rest.
    pub(crate) model_from_rest: Vec<Affine3A>,
    pub(crate) extent: Extent,
    pub(crate) ranking: JointRanking,
    pub(crate) clip_bounds: ClipBoundsCache,
    rest_bounds: Bounds,
    size: f32,
}

/// A joint and its parent, which is `None` for a root.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ParentLink {
    pub(crate) joint: u16,
    pub(crate) parent: Option<u16>,
}

impl Rig {
    /// Checks the parts and makes a rig of them.
    pub fn new(
        mut joints: Vec<Joint>,
        binds: Vec<Bind>,
        morphs: Vec<Morph>,
    ) -> Result<Self, BuildError> {
        if joints.is_empty() || joints.len() > MAX_JOINTS {
            return Err(BuildError::JointCount(joints.len()));
        }
        let model_from_rest = solve_rest_pose(&mut joints)?;
        check_skin(&joints, &binds, &morphs)?;

        let parents: Vec<Option<u16>> = joints
            .iter()
            .map(|joint| joint.parent.map(|parent| parent as u16))
            .collect();
        let rest_bounds = pose_bounds(&binds, &model_from_rest);
        let extent = Extent::new(&joints, &binds);
        Ok(Self {
            rest: joints.iter().map(|joint| joint.rest).collect(),
            links_by_depth: links_by_depth(&parents),
            parents,
            model_from_rest,
            ranking: JointRanking::new(&joints, &extent),
            extent,
            clip_bounds: ClipBoundsCache::default(),
            rest_bounds,
            size: rest_bounds.size().length(),
            joints,
            binds,
            morphs,
            roles: Vec::new(),
            found_roles: OnceLock::new(),
        })
    }

    /// Adds the roles that a file states for its joints. Those of joints that it lacks are dropped.
    #[doc(hidden)]
    #[must_use]
    pub fn with_roles(mut self, mut roles: Vec<(Role, usize)>) -> Self {
        roles.retain(|&(_, joint)| joint < self.joints.len());
        self.roles = roles;
        self
    }

    /// The joints, each after its parent.
    #[inline]
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// The entries of the palette, in order.
    #[inline]
    pub fn binds(&self) -> &[Bind] {
        &self.binds
    }

    /// The morph targets, in the order of their weights.
    #[inline]
    pub fn morphs(&self) -> &[Morph] {
        &self.morphs
    }

    /// Each joint's model-space matrix in the rest pose.
    pub fn rest_pose(&self) -> &[Affine3A] {
        &self.model_from_rest
    }

    /// A box around the vertices and joints of the rest pose.
    pub fn rest_bounds(&self) -> Bounds {
        self.rest_bounds
    }

    /// The diagonal of [`Self::rest_bounds`], which errors are measured against.
    #[inline]
    pub fn size(&self) -> f32 {
        self.size
    }

    /// `joint`, then its parent, and so on up to a root.
    pub fn chain(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&joint| self.parents[joint].map(usize::from))
    }

    /// An upper bound on the scale of a joint's space in the rest pose, for turning the radius of
    /// something fixed to it into the `socket_radius` of
    /// [`Program::bounds`](crate::Program::bounds).
    #[doc(hidden)]
    pub fn joint_scale(&self, joint: usize) -> f32 {
        self.extent.scales[joint]
    }

    /// [`Self::joint_scale`] of a joint's parent, or 1 for a root.
    pub(crate) fn parent_scale(&self, joint: usize) -> f32 {
        let parent = self.joints[joint].parent;
        parent.map_or(1.0, |parent| self.joint_scale(parent))
    }

    /// A joint's position in model space, in the rest pose.
    pub(crate) fn rest_position(&self, joint: usize) -> Vec3A {
        self.model_from_rest[joint].translation
    }
}

/// Checks each joint, normalises its rest rotation, and returns its model-space matrix at rest.
fn solve_rest_pose(joints: &mut [Joint]) -> Result<Vec<Affine3A>, BuildError> {
    let mut rest_pose: Vec<Affine3A> = Vec::with_capacity(joints.len());
    for (index, joint) in joints.iter_mut().enumerate() {
        if joint.parent.is_some_and(|parent| parent >= index) {
            return Err(BuildError::ChildBeforeParent(index));
        }
        // This is checked first, because normalising hides a NaN in the rotation.
        let is_local_finite = joint.rest.is_finite();
        joint.rest.rotation = normalize_rotation(joint.rest.rotation);

        let parent_from_joint = joint.rest.to_affine();
        let model_from_joint = match joint.parent {
            Some(parent) => rest_pose[parent] * parent_from_joint,
            None => parent_from_joint,
        };
        if !is_local_finite || !model_from_joint.is_finite() {
            return Err(BuildError::RestNotFinite(joint.name.clone()));
        }
        rest_pose.push(model_from_joint);
    }
    Ok(rest_pose)
}

/// Checks that the binds and morph targets refer to joints that exist, and that the inverse bind
/// matrices are finite.
fn check_skin(joints: &[Joint], binds: &[Bind], morphs: &[Morph]) -> Result<(), BuildError> {
    let bind_joints = binds.iter().map(|bind| bind.joint);
    let morph_joints = morphs.iter().map(|morph| morph.joint);
    for joint in bind_joints.chain(morph_joints) {
        if joint >= joints.len() {
            return Err(BuildError::OutsideRig(joint));
        }
    }
    for bind in binds {
        if !bind.joint_from_bind.is_finite() {
            return Err(BuildError::BindNotFinite(joints[bind.joint].name.clone()));
        }
    }
    Ok(())
}

/// Every joint with its parent, sorted by the number of its ancestors.
fn links_by_depth(parents: &[Option<u16>]) -> Vec<ParentLink> {
    let mut depths: Vec<u32> = Vec::with_capacity(parents.len());
    let mut links = Vec::with_capacity(parents.len());
    for (joint, &parent) in parents.iter().enumerate() {
        let depth = parent.map_or(0, |parent| depths[usize::from(parent)] + 1);
        depths.push(depth);
        links.push(ParentLink {
            joint: joint as u16,
            parent,
        });
    }
    links.sort_by_key(|link| depths[usize::from(link.joint)]);
    links
}

/// A box in model space around the joints of a pose and the vertices that they move.
pub(crate) fn pose_bounds(binds: &[Bind], model_from_joint: &[Affine3A]) -> Bounds {
    let mut bounds = Bounds::EMPTY;
    for matrix in model_from_joint {
        bounds = bounds.union(Bounds::around(matrix.translation.into(), Vec3::ZERO));
    }
    for bind in binds {
        bounds = bounds.union(bind.vertices.transformed(model_from_joint[bind.joint]));
    }
    bounds
}
