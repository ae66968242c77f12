//! Turns a [`Rig`] into the records that the shader reads: its rest pose, its inverse bind
//! matrices, and its hierarchy.
//!
//! The hierarchy is there in two forms. Steering and the staged kernel follow each joint's parent.
//! The fused kernel solves all chains at once, in *rounds*: in round `n`, a joint whose depth has
//! bit `n` set multiplies by one ancestor, and its *step* for that round says which.

use throng_core::{Rig, backend};
use throng_shaders::{
    BindColumn, CHANNEL_ROTATION, CHANNEL_SCALE, CHANNEL_TRANSLATION, COLUMNS_PER_MATRIX,
    JointChannel, NONE, STEP_BITS, STEPS_PER_WORD, WORKGROUP_SIZE,
};

/// Translation, rotation and scale.
const CHANNEL_COUNT: usize = 3;

pub(super) fn joint_channel_count(rig: &Rig) -> usize {
    CHANNEL_COUNT * rig.joints().len()
}

pub(super) fn parent_and_rank_count(rig: &Rig) -> usize {
    2 * rig.joints().len()
}

pub(super) fn bind_column_count(rig: &Rig) -> usize {
    COLUMNS_PER_MATRIX as usize * rig.binds().len()
}

/// The rest pose, one channel after another, with each joint's steps in the spare words.
pub(super) fn encode_joint_channels(rig: &Rig) -> Vec<JointChannel> {
    let joint_count = rig.joints().len();
    let mut channels = bytemuck::zeroed_vec(joint_channel_count(rig));
    for (index, joint) in rig.joints().iter().enumerate() {
        let channel_index = |channel: u32| channel as usize * joint_count + index;
        let [first_steps, later_steps] = hierarchy_steps(rig, index);
        channels[channel_index(CHANNEL_TRANSLATION)] = JointChannel {
            value: joint.rest.translation.into(),
            extra: first_steps,
        };
        channels[channel_index(CHANNEL_ROTATION)] = JointChannel {
            value: joint.rest.rotation.xyz().into(),
            extra: joint.rest.rotation.w.to_bits(),
        };
        channels[channel_index(CHANNEL_SCALE)] = JointChannel {
            value: joint.rest.scale.into(),
            extra: later_steps,
        };
    }
    channels
}

pub(super) fn encode_bind_columns(rig: &Rig) -> Vec<BindColumn> {
    const LAST_ROW: [f32; 4] = [0.0, 0.0, 0.0, 1.0];
    let mut columns = Vec::with_capacity(bind_column_count(rig));
    for bind in rig.binds() {
        let matrix = bind.joint_from_bind.to_cols_array_2d();
        for (column, last_row) in matrix.into_iter().zip(LAST_ROW) {
            columns.push(BindColumn {
                column,
                joint_and_last_row: bind.joint as u32 | last_row.to_bits(),
            });
        }
    }
    columns
}

/// Each joint's parent, and then each joint's rank.
pub(super) fn encode_parents_and_ranks(rig: &Rig) -> Vec<u32> {
    let joints = rig.joints();
    let parents = joints
        .iter()
        .map(|joint| joint.parent.map_or(NONE, |parent| parent as u32));
    let ranks = (0..joints.len()).map(|joint| backend::ranking(rig).rank_of(joint) as u32);
    parents.chain(ranks).collect()
}

/// The rounds that the fused kernel needs: the number of bits in the depth of the deepest joint.
pub(super) fn hierarchy_rounds(rig: &Rig) -> u32 {
    let mut depths: Vec<u32> = Vec::with_capacity(rig.joints().len());
    for joint in rig.joints() {
        let depth = joint.parent.map_or(0, |parent| depths[parent] + 1);
        depths.push(depth);
    }
    let max_depth = depths.into_iter().max().unwrap_or(0);
    u32::BITS - max_depth.leading_zeros()
}

/// For each round, how many joints back the ancestor is that `joint` multiplies by, or zero.
fn hierarchy_steps(rig: &Rig, joint: usize) -> [u32; 2] {
    let mut words = [0; 2];
    // Only the fused kernel reads steps, and it takes no rig that is larger than a workgroup.
    if rig.joints().len() > WORKGROUP_SIZE as usize {
        return words;
    }
    let joint_then_ancestors: Vec<usize> = rig.chain(joint).collect();
    let depth = joint_then_ancestors.len() - 1;
    for round in 0..words.len() as u32 * STEPS_PER_WORD {
        let group_levels = 1 << round;
        if depth & group_levels == 0 {
            continue;
        }
        // Round n works on groups of 2^n levels. Earlier rounds have covered the levels up to the
        // top of the joint's own group, and the ancestor just above that holds the product of the
        // group before.
        let levels_up = depth % group_levels + 1;
        let step = (joint - joint_then_ancestors[levels_up]) as u32;
        words[(round / STEPS_PER_WORD) as usize] |= step << (round % STEPS_PER_WORD * STEP_BITS);
    }
    words
}
