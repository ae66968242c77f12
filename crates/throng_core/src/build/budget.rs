//! Shares a clip's model-space error bound out among its tracks.
//!
//! An error in a joint's rotation or scale moves everything below the joint by at most the error
//! times the joint's *lever*: the distance to the furthest joint or vertex below it. Along a chain
//! of joints these movements add up. So each track may spend an even share of what its ancestors
//! left, and the sum stays under the bound without a pose ever being evaluated.

use glam::Vec3A;

use super::curves::ClipCurves;
use crate::clip::format::Channel;
use crate::curve::Curve;
use crate::rig::{JointPeak, Rig};

/// The share of the bound that baking spends. The rest is for `f32` rounding in the stages.
const SPENT_SHARE: f32 = 0.5;
/// An axis may turn or stretch by this many times the bound, as a fraction of its length.
const AXIS_FACTOR: f32 = 10.0;
/// A smaller scale counts as this one, so that the relative error of a zero scale stays finite.
const MIN_RELATIVE_SCALE: f32 = 1e-3;

/// An amount of error in model space.
#[derive(Clone, Copy)]
struct ModelError {
    /// How far a joint or vertex moves, in model units.
    distance: f32,
    /// How far a joint's axis turns or stretches, as a fraction of its length. This limits joints
    /// with no lever, to which a game may still attach something.
    axis: f32,
}

/// The error that the tracks of one clip may still have.
pub(super) struct Budget {
    joints: Vec<JointBudget>,
}

struct JointBudget {
    /// What is left for the joint and for each chain below it.
    remaining: ModelError,
    /// What one unit of error in the joint's translation, rotation and scale causes.
    unit_costs: [ModelError; 3],
    /// The number of joints in the longest chain that starts at this one: 1 or more.
    chain_length: u32,
}

impl Budget {
    pub(super) fn new(rig: &Rig, curves: &ClipCurves, error_bound: f32) -> Self {
        let joint_count = rig.joints().len();
        let ranges: Vec<JointRange> = (0..joint_count)
            .map(|joint| JointRange::new(rig, curves, joint))
            .collect();

        // From the leaves up, find each joint's longest chain, and its lever before its own scale.
        let mut levers = rig.extent.vertex_radii.clone();
        let mut chain_lengths = vec![1; joint_count];
        for (joint, range) in ranges.iter().enumerate().rev() {
            if let Some(parent) = rig.joints()[joint].parent {
                let lever_from_parent = range.peak.distance + range.peak.scale * levers[joint];
                levers[parent] = levers[parent].max(lever_from_parent);
                chain_lengths[parent] = chain_lengths[parent].max(chain_lengths[joint] + 1);
            }
        }

        // From the roots down, find the largest scale of each joint's space, and so its costs.
        let total = ModelError {
            distance: error_bound * SPENT_SHARE * rig.size(),
            axis: error_bound * SPENT_SHARE * AXIS_FACTOR,
        };
        let mut model_scales: Vec<f32> = Vec::with_capacity(joint_count);
        let mut joints = Vec::with_capacity(joint_count);
        for (joint, range) in ranges.iter().enumerate() {
            let parent = rig.joints()[joint].parent;
            let parent_scale = parent.map_or(1.0, |parent| model_scales[parent]);
            model_scales.push(parent_scale * range.peak.scale);
            joints.push(JointBudget {
                remaining: total,
                unit_costs: unit_costs(range, parent_scale, levers[joint]),
                chain_length: chain_lengths[joint],
            });
        }
        Self { joints }
    }

    /// Gives `joint` what its parent left. Call it for each joint in the rig's order, before
    /// spending on that joint.
    pub(super) fn start_joint(&mut self, joint: usize, parent: Option<usize>) {
        if let Some(parent) = parent {
            self.joints[joint].remaining = self.joints[parent].remaining;
        }
    }

    /// Spends `error` on a channel of `joint` if its share covers that, and returns whether the
    /// error is allowed. An error of zero always is.
    pub(super) fn try_spend(&mut self, joint: usize, channel: Channel, error: f32) -> bool {
        let budget = &mut self.joints[joint];
        let unit_cost = budget.unit_costs[channel as usize];
        let distance = unit_cost.distance * error;
        let axis = unit_cost.axis * error;

        // The extra share leaves something for the other channels of the chain's last joint.
        let shares = budget.chain_length as f32 + 1.0;
        let remaining = &mut budget.remaining;
        // A bound of zero must refuse even an error that costs nothing.
        let allows_error = remaining.axis > 0.0;
        let fits_share = distance <= remaining.distance / shares && axis <= remaining.axis / shares;
        if allows_error && fits_share {
            remaining.distance -= distance;
            remaining.axis -= axis;
            return true;
        }
        error == 0.0
    }
}

/// What one unit of error in a joint's translation, rotation and scale causes in model space.
fn unit_costs(range: &JointRange, parent_scale: f32, lever: f32) -> [ModelError; 3] {
    let translation = ModelError {
        distance: parent_scale,
        axis: 0.0,
    };
    let rotation = ModelError {
        distance: parent_scale * range.peak.scale * lever,
        axis: 1.0,
    };
    let scale = ModelError {
        distance: parent_scale * lever,
        axis: 1.0 / range.min_scale.max(MIN_RELATIVE_SCALE),
    };
    [translation, rotation, scale]
}

/// The range of one joint's translation and scale over a clip.
pub(super) struct JointRange {
    pub(super) peak: JointPeak,
    /// The smallest magnitude of its scale on any axis, at any key.
    min_scale: f32,
}

impl JointRange {
    pub(super) fn new(rig: &Rig, curves: &ClipCurves, joint: usize) -> Self {
        let rest = rig.rest[joint];
        let curves = curves.of_joint(joint);
        let mut range = Self {
            peak: JointPeak {
                distance: 0.0,
                scale: 0.0,
            },
            min_scale: f32::MAX,
        };
        for translation in hull_or_rest(curves.translation.as_ref(), rest.translation) {
            range.peak.distance = range.peak.distance.max(translation.length());
        }
        for scale in hull_or_rest(curves.scale.as_ref(), rest.scale) {
            range.peak.scale = range.peak.scale.max(scale.abs().max_element());
            range.min_scale = range.min_scale.min(scale.abs().min_element());
        }
        range
    }
}

/// Points whose convex hull holds every value that a channel takes.
fn hull_or_rest(curve: Option<&Curve<Vec3A>>, rest: Vec3A) -> Vec<Vec3A> {
    match curve {
        Some(curve) => curve.hull().collect(),
        None => vec![rest],
    }
}
