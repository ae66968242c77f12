//! The skeleton: joints, the palette that skins are drawn with, and morph targets.

mod clip_bounds;
mod reach;

use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec3A};

use clip_bounds::ClipBoundsCache;
use reach::Reach;
pub(crate) use reach::Stretch;

use crate::error::BuildError;
use crate::limits::MAX_JOINTS;
use crate::math::Bounds;
use crate::math::Trs;

/// A node of the hierarchy. It need not belong to a skin.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Joint {
    /// Its name, which may be empty or shared with other joints.
    pub name: String,
    /// The index of its parent, which must come before it.
    pub parent: Option<usize>,
    /// Its transform wherever a clip does not key it.
    pub rest: Trs,
}

impl Joint {
    /// A joint with these fields.
    pub fn new(name: impl Into<String>, parent: Option<usize>, rest: Trs) -> Self {
        Self {
            name: name.into(),
            parent,
            rest,
        }
    }
}

/// One entry of the palette: a joint and an inverse bind matrix.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bind {
    /// The index of the joint.
    pub joint: usize,
    /// Takes a vertex from its mesh's space to the joint's.
    pub joint_from_bind: Affine3A,
    /// A box, in the joint's space, around the vertices that this entry moves. It includes their
    /// morph targets at weights in -1..=1.
    pub vertices: Bounds,
    /// How far all morph targets together, at weight 1, move one of those vertices.
    pub morph_reach: f32,
}

impl Bind {
    /// An entry that moves no vertices yet.
    pub fn new(joint: usize, joint_from_bind: Affine3A) -> Self {
        Self {
            joint,
            joint_from_bind,
            vertices: Bounds::EMPTY,
            morph_reach: 0.0,
        }
    }
}

/// One morph target of the mesh on one node.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Morph {
    /// Its name, which several meshes may share.
    pub name: String,
    /// The joint of the mesh's node. A mask weights the target as it weights this joint.
    pub joint: usize,
    /// Its weight wherever a clip does not key it.
    pub rest: f32,
}

impl Morph {
    /// A morph target with these fields.
    pub fn new(name: impl Into<String>, joint: usize, rest: f32) -> Self {
        Self {
            name: name.into(),
            joint,
            rest,
        }
    }
}

/// An immutable skeleton.
#[derive(Debug)]
pub struct Rig {
    joints: Vec<Joint>,
    binds: Vec<Bind>,
    morphs: Vec<Morph>,
    // The stages read these dense copies, which keep names out of the cache.
    pub(crate) rest: Arc<[Trs]>,
    pub(crate) parents: Vec<Option<u16>>,
    /// Each joint and its parent, level by level. A joint then rarely waits for the one before it.
    pub(crate) by_depth: Vec<(u16, Option<u16>)>,
    pub(crate) model_from_rest: Vec<Affine3A>,
    pub(crate) reach: Reach,
    pub(crate) clip_bounds: ClipBoundsCache,
    rest_bounds: Bounds,
    size: f32,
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
        let mut model_from_rest: Vec<Affine3A> = Vec::with_capacity(joints.len());
        for (index, joint) in joints.iter_mut().enumerate() {
            if joint.parent.is_some_and(|parent| parent >= index) {
                return Err(BuildError::ChildBeforeParent(index));
            }
            let was_finite = joint.rest.is_finite();
            joint.rest.rotation = crate::math::unit_or_identity(joint.rest.rotation.into());
            let local = joint.rest.to_affine();
            model_from_rest.push(
                joint
                    .parent
                    .map_or(local, |parent| model_from_rest[parent] * local),
            );
            if !was_finite || !model_from_rest[index].is_finite() {
                return Err(BuildError::RestNotFinite(joint.name.clone()));
            }
        }
        let mut used = binds
            .iter()
            .map(|bind| bind.joint)
            .chain(morphs.iter().map(|morph| morph.joint));
        if let Some(outside) = used.find(|&joint| joint >= joints.len()) {
            return Err(BuildError::OutsideRig(outside));
        }
        if let Some(bind) = binds.iter().find(|bind| !bind.joint_from_bind.is_finite()) {
            return Err(BuildError::BindNotFinite(joints[bind.joint].name.clone()));
        }
        let rest_bounds = Bounds::of_pose(&binds, &model_from_rest);
        let parents: Vec<_> = joints
            .iter()
            .map(|joint| joint.parent.map(|parent| parent as u16))
            .collect();
        Ok(Self {
            rest: joints.iter().map(|joint| joint.rest).collect(),
            by_depth: by_depth(&parents),
            parents,
            reach: Reach::new(&joints, &binds),
            clip_bounds: ClipBoundsCache::default(),
            rest_bounds,
            size: rest_bounds.size().length(),
            model_from_rest,
            joints,
            binds,
            morphs,
        })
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

    pub(crate) fn rest_position(&self, joint: usize) -> Vec3A {
        self.model_from_rest[joint].translation
    }
}

fn by_depth(parents: &[Option<u16>]) -> Vec<(u16, Option<u16>)> {
    let mut depths = Vec::with_capacity(parents.len());
    for parent in parents {
        depths.push(parent.map_or(0, |parent| depths[usize::from(parent)] + 1));
    }
    let mut joints: Vec<_> = (0..=u16::MAX).zip(parents.iter().copied()).collect();
    joints.sort_by_key(|&(joint, _)| depths[usize::from(joint)]);
    joints
}

impl Rig {
    /// An upper bound on the scale of a joint's space in the rest pose, for turning the radius of
    /// something fixed to it into the `socket_radius` of [`Program::bounds`].
    #[doc(hidden)]
    pub fn joint_scale(&self, joint: usize) -> f32 {
        self.reach.scales[joint]
    }
}

impl Bounds {
    pub(crate) fn of_pose(binds: &[Bind], model_from_joint: &[Affine3A]) -> Self {
        let joints = model_from_joint
            .iter()
            .map(|joint| Self::around(joint.translation.into(), Vec3::ZERO));
        let vertices = binds
            .iter()
            .map(|bind| bind.vertices.transformed(model_from_joint[bind.joint]));
        joints.chain(vertices).fold(Self::EMPTY, Self::union)
    }
}
