//! Turns a character's spring bones into the records that the shader reads.

use std::sync::Arc;

use throng_core::backend::{SpringJoint, SpringRig};
use throng_shaders::{ColliderRecord, SpringJointRecord, SpringRigRecord, SpringStepRecord};

use super::encode::ListWords;
use super::outputs::Springs;

/// Only this many rigs are remembered for reuse, which bounds the search for each.
const MAX_SHARED_RIGS: usize = 64;

/// What one list knows of its characters' springs.
#[derive(Debug, Default)]
pub(super) struct ListSprings {
    /// The rigs that are among its words already, each with its offset.
    shared_rigs: Vec<(Arc<SpringRig>, u32)>,
    /// One past the last cell of state that its characters use.
    pub(super) state_end: u32,
}

impl ListSprings {
    pub(super) fn clear(&mut self) {
        self.shared_rigs.clear();
        self.state_end = 0;
    }

    /// Appends a character's step to `words`, and returns its offset.
    pub(super) fn push(&mut self, springs: &Springs, words: &mut ListWords) -> u32 {
        let state_end = springs.first_cell + springs.rig.cell_count() as u32;
        self.state_end = self.state_end.max(state_end);

        let rig = self.share_rig(springs.rig, words);
        let step = &springs.step;
        let record = SpringStepRecord {
            rig,
            state: springs.first_cell,
            substep_count: step.substep_count,
            substep_seconds: step.substep_seconds,
            frames_per_second: step.frames_per_second,
            travel: step.travel.into(),
            wind: step.wind.into(),
            weight: step.weight,
            starts_afresh: step.starts_afresh.into(),
        };
        words.push_all([record])
    }

    /// Returns the offset of a rig, which is appended unless it is known to be there already.
    fn share_rig(&mut self, rig: &Arc<SpringRig>, words: &mut ListWords) -> u32 {
        let mut shared_rigs = self.shared_rigs.iter();
        if let Some(&(_, offset)) = shared_rigs.find(|(shared, _)| Arc::ptr_eq(shared, rig)) {
            return offset;
        }
        let offset = push_rig(rig, words);
        if self.shared_rigs.len() < MAX_SHARED_RIGS {
            self.shared_rigs.push((rig.clone(), offset));
        }
        offset
    }
}

/// Appends a rig's arrays and then the record that points to them, whose offset it returns.
fn push_rig(rig: &SpringRig, words: &mut ListWords) -> u32 {
    let collider_lists = words.push_all(rig.collider_lists.iter().copied());

    let joint_count = rig.joints.len() as u32;
    let joint_records = rig
        .joints
        .iter()
        .map(|spring| encode_joint(spring, collider_lists));
    let joints = words.push_all(joint_records);

    // Each tree ends where the next starts, so one more entry gives the end of the last.
    let tree_starts = rig.trees.iter().map(|tree| tree.start as u32);
    let trees = words.push_all(tree_starts.chain([joint_count]));

    let collider_records = rig.colliders.iter().map(|(joint, shape)| ColliderRecord {
        joint: *joint as u32,
        start: shape.start.into(),
        end: shape.end.into(),
        radius: shape.radius,
    });
    let colliders = words.push_all(collider_records);

    let record = SpringRigRecord {
        joints,
        joint_count,
        trees,
        tree_count: rig.trees.len() as u32,
        colliders,
        collider_count: rig.colliders.len() as u32,
    };
    words.push_all([record])
}

/// `collider_lists` is the offset at which [`SpringRig::collider_lists`] has been appended.
fn encode_joint(spring: &SpringJoint, collider_lists: u32) -> SpringJointRecord {
    SpringJointRecord {
        joint: spring.joint as u32,
        tip: spring.tip.into(),
        stiffness: spring.stiffness,
        damping: spring.damping,
        drag: spring.drag,
        gravity: spring.gravity.into(),
        radius_share: spring.radius_share,
        collider_list: collider_lists + spring.colliders.start as u32,
        collider_count: spring.colliders.len() as u32,
    }
}
