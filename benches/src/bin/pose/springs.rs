//! `--springs`: three chains of four bones on everyone, each with two colliders.
//!
//! Few models have such chains for a cape or hair, so the last four bones of any three branches stand
//! in for them. On a person those are fingers, whose many ancestors make them no cheaper.

use std::sync::Arc;

use throng_benches::Outcome;
use throng_core::backend::SpringRig;
use throng_core::glam::Vec3;
use throng_core::{Capsule, Model, Rig, SpringChain};

const CHAIN_COUNT: usize = 3;
const CHAIN_LENGTH: usize = 4;
const COLLIDERS_PER_CHAIN: usize = 2;

pub(crate) fn build_springs(model: &Model) -> Outcome<Arc<SpringRig>> {
    let rig = model.rig();
    let mut chains = Vec::new();
    for branch in find_branches(rig) {
        // The colliders are on the bones just above the chain.
        let ancestors = rig.chain(branch[0]).skip(CHAIN_LENGTH);
        let colliders: Vec<usize> = ancestors.take(COLLIDERS_PER_CHAIN).collect();
        let top_joint = &rig.joints()[branch[CHAIN_LENGTH - 1]];
        let length = top_joint.rest.translation.length();
        let shape = Capsule::new(Vec3::ZERO, Vec3::Y * length, 0.3 * length);
        for &joint in &branch {
            let tip = Vec3::from(rig.joints()[joint].rest.translation);
            let mut chain = SpringChain::single(joint, tip).with_radius(0.1 * tip.length());
            for &collider in &colliders {
                chain = chain.with_collider(collider, shape);
            }
            chains.push(chain);
        }
    }

    // A chain that is refused is left out, which the count below notices.
    let mut refusals = Vec::new();
    let springs = SpringRig::new(model, &chains, &mut refusals);
    if springs.joints.len() != CHAIN_COUNT * CHAIN_LENGTH {
        let name = model.name();
        return Err(format!(
            "--springs needs {CHAIN_COUNT} branches of {CHAIN_LENGTH} bones, and {name} has fewer"
        )
        .into());
    }
    Ok(Arc::new(springs))
}

/// The joints of each branch, from its end upwards. No two share a joint.
fn find_branches(rig: &Rig) -> Vec<Vec<usize>> {
    let joints = rig.joints();
    let is_end = |&joint: &usize| joints.iter().all(|other| other.parent != Some(joint));
    let mut branches: Vec<Vec<usize>> = Vec::new();
    for end in (0..joints.len()).rev().filter(is_end) {
        let branch: Vec<usize> = rig.chain(end).take(CHAIN_LENGTH).collect();
        let is_taken = |joint: &usize| branches.iter().any(|other| other.contains(joint));
        let has_colliders = rig.chain(end).count() >= CHAIN_LENGTH + COLLIDERS_PER_CHAIN;
        if has_colliders && branches.len() < CHAIN_COUNT && !branch.iter().any(is_taken) {
            branches.push(branch);
        }
    }
    branches
}
