//! The records of spring bones, which are among their list's words.
//!
//! A character's extras point to its [`SpringStepRecord`]. That points to a [`SpringRigRecord`], which
//! characters with the same chains share. All offsets count from the list's first word.
//!
//! A character's *state* lasts from frame to frame. It is a cell for each spring bone and then two
//! for each collider. These cells are numbered backwards from the end of the scratch memory.

use bytemuck::{Pod, Zeroable};

/// One character's springs in one frame. `throng_core`'s `SpringStep` describes most fields.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
#[expect(missing_docs)]
pub struct SpringStepRecord {
    /// The offset of its [`SpringRigRecord`].
    pub rig: u32,
    /// The number of the first cell of its state.
    pub state: u32,
    pub substep_count: u32,
    pub substep_seconds: f32,
    pub frames_per_second: f32,
    pub travel: [f32; 3],
    pub wind: [f32; 3],
    pub weight: f32,
    /// 1 or 0.
    pub starts_afresh: u32,
}

/// Where the parts of a set of spring chains are.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SpringRigRecord {
    /// The offset of its [`SpringJointRecord`]s.
    pub joints: u32,
    /// How many there are.
    pub joint_count: u32,
    /// The offset of a word for each tree, and one more. Each is the index of a tree's first joint.
    pub trees: u32,
    /// How many trees there are.
    pub tree_count: u32,
    /// The offset of its [`ColliderRecord`]s.
    pub colliders: u32,
    /// How many there are.
    pub collider_count: u32,
}

/// One spring bone. `throng_core`'s `SpringJoint` describes most fields.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
#[expect(missing_docs)]
pub struct SpringJointRecord {
    pub joint: u32,
    pub tip: [f32; 3],
    pub stiffness: f32,
    pub damping: f32,
    pub drag: f32,
    pub gravity: [f32; 3],
    pub radius_share: f32,
    /// The offset of the indices of its colliders.
    pub collider_list: u32,
    /// How many there are.
    pub collider_count: u32,
}

/// A capsule on a joint.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ColliderRecord {
    /// The joint.
    pub joint: u32,
    /// The centre of one end, in the joint's space.
    pub start: [f32; 3],
    /// The centre of the other.
    pub end: [f32; 3],
    /// In the joint's units.
    pub radius: f32,
}
