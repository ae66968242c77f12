//! What an importer describes a rig with: its joints, its palette entries and its morph targets.

use glam::Affine3A;

use crate::math::{Bounds, Trs};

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

    /// Whether a target of another mesh is the same one. An index that stands in for a name says nothing.
    pub(crate) fn is_namesake_of(&self, other: &Self) -> bool {
        let is_index = self.name.bytes().all(|byte| byte.is_ascii_digit());
        !is_index && self.name == other.name
    }
}
