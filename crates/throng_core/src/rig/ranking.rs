//! Ranks a rig's joints by how much of the mesh they move, so that a distant character can do
//! without the last of them.
//!
//! A joint's *reach* is the distance from it to the furthest vertex that it moves, those of its
//! descendants included. Joints are ranked from the longest reach down. So the hips come first,
//! the fingers late, and joints that move no vertex last. A parent always comes before its child.

use glam::Affine3A;

use super::elements::Joint;
use super::extent::Extent;

/// A rig's joints in the order of their ranks.
#[derive(Debug)]
pub struct JointRanking {
    joints: Vec<RankedJoint>,
    /// The rank of each joint, by its index in the rig.
    ranks: Vec<u16>,
}

/// One joint of a [`JointRanking`].
#[derive(Clone, Copy, Debug)]
pub struct RankedJoint {
    /// Its transform at rest, which it keeps while it is left out.
    pub parent_from_joint: Affine3A,
    /// Its index in the rig.
    pub index: u16,
    /// The rank of its parent, or `None` for a root.
    pub parent: Option<u16>,
    /// In model units, at rest.
    pub(crate) reach: f32,
}

impl JointRanking {
    pub(super) fn new(joints: &[Joint], extent: &Extent) -> Self {
        let reaches = reaches(joints, extent);
        // The sort is stable, so a parent stays ahead of a child that has the same reach.
        let mut order: Vec<usize> = (0..joints.len()).collect();
        order.sort_by(|&first, &second| reaches[second].total_cmp(&reaches[first]));

        let mut ranks = vec![0; joints.len()];
        for (rank, &index) in order.iter().enumerate() {
            ranks[index] = rank as u16;
        }
        let ranked_joint = |index: usize| RankedJoint {
            parent_from_joint: joints[index].rest.to_affine(),
            index: index as u16,
            parent: joints[index].parent.map(|parent| ranks[parent]),
            reach: reaches[index],
        };
        Self {
            joints: order.into_iter().map(ranked_joint).collect(),
            ranks,
        }
    }

    /// Every joint, from rank 0 on.
    #[inline]
    pub fn joints(&self) -> &[RankedJoint] {
        &self.joints
    }

    /// The rank of the joint with this index in the rig.
    #[inline]
    pub fn rank_of(&self, joint: usize) -> usize {
        self.ranks[joint].into()
    }
}

fn reaches(joints: &[Joint], extent: &Extent) -> Vec<f32> {
    let mut reaches = vec![0.0f32; joints.len()];
    for (index, joint) in joints.iter().enumerate().rev() {
        let own_reach = extent.vertex_radii[index] * extent.scales[index];
        reaches[index] = reaches[index].max(own_reach);
        if let Some(parent) = joint.parent
            && reaches[index] > 0.0
        {
            let bone_length = joint.rest.translation.length() * extent.scales[parent];
            let through_child = reaches[index] + bone_length.max(0.0);
            reaches[parent] = reaches[parent].max(through_child);
        }
    }
    reaches
}
