//! Shares a clip's model-space error bound out among its tracks.
//!
//! An error in a joint moves everything below it, by at most the error times a lever. Along any
//! chain these movements add up. So each track may spend an even share of what its ancestors left,
//! and the sum stays under the bound without a pose ever being evaluated.

use glam::Vec3A;

use super::curves::ClipCurves;
use crate::curve::Curve;
use crate::rig::Rig;

/// The share of the bound that baking spends. The rest is for `f32` rounding in the stages.
const SPENT_SHARE: f32 = 0.5;
/// An axis may turn or stretch by this many times the bound, as a fraction of its length.
const AXIS_FACTOR: f32 = 10.0;

/// What a chain has left to spend, or what one unit of a track's error costs.
#[derive(Clone, Copy)]
pub(super) struct Amount {
    distance: f32,
    axis: f32,
}

pub(super) struct Budget {
    left: Vec<Amount>,
    /// For each joint, the cost of a unit of error in its translation, rotation and scale.
    costs: Vec<[Amount; 3]>,
    /// For each joint, the number of joints in the longest chain that starts at it.
    heights: Vec<u32>,
}

impl Budget {
    pub(super) fn new(rig: &Rig, curves: &ClipCurves, bound: f32) -> Self {
        let count = rig.joints().len();
        let extremes: Vec<_> = (0..count)
            .map(|joint| Extremes::of(rig, curves, joint))
            .collect();
        // How far anything below a joint gets from it, before the joint's own scale.
        let mut levers = rig.reach.vertex_radii.clone();
        let mut heights = vec![1; count];
        for (joint, own) in extremes.iter().enumerate().rev() {
            if let Some(parent) = rig.joints()[joint].parent {
                levers[parent] = levers[parent].max(own.distance + own.most_scale * levers[joint]);
                heights[parent] = heights[parent].max(heights[joint] + 1);
            }
        }
        let mut scales: Vec<f32> = Vec::with_capacity(count);
        let costs = extremes.iter().enumerate().map(|(joint, own)| {
            let above = rig.joints()[joint]
                .parent
                .map_or(1.0, |parent| scales[parent]);
            scales.push(above * own.most_scale);
            [
                Amount {
                    distance: above,
                    axis: 0.0,
                },
                Amount {
                    distance: scales[joint] * levers[joint],
                    axis: 1.0,
                },
                Amount {
                    distance: above * levers[joint],
                    axis: 1.0 / own.least_scale.max(1e-3),
                },
            ]
        });
        let whole = Amount {
            distance: bound * SPENT_SHARE * rig.size(),
            axis: bound * SPENT_SHARE * AXIS_FACTOR,
        };
        Self {
            costs: costs.collect(),
            left: vec![whole; count],
            heights,
        }
    }

    /// Starts `joint` with what its parent left. Joints are entered in order.
    pub(super) fn enter(&mut self, joint: usize, parent: Option<usize>) {
        if let Some(parent) = parent {
            self.left[joint] = self.left[parent];
        }
    }

    /// Spends `error` on a channel of `joint`, if its share covers that.
    pub(super) fn try_spend(&mut self, joint: usize, channel: usize, error: f32) -> bool {
        let (cost, left) = (self.costs[joint][channel], &mut self.left[joint]);
        let shares = self.heights[joint] as f32 + 1.0;
        let (distance, axis) = (cost.distance * error, cost.axis * error);
        let affordable =
            left.axis > 0.0 && distance <= left.distance / shares && axis <= left.axis / shares;
        if affordable {
            left.distance -= distance;
            left.axis -= axis;
        }
        affordable || error == 0.0
    }
}

/// The range of one joint's translation and scale over a clip.
struct Extremes {
    distance: f32,
    most_scale: f32,
    least_scale: f32,
}

impl Extremes {
    fn of(rig: &Rig, curves: &ClipCurves, joint: usize) -> Self {
        let (rest, curves) = (rig.rest[joint], curves.joints.get(&joint));
        let values = |curve: Option<&Curve<Vec3A>>, rest| {
            curve.map_or_else(|| vec![rest], |curve| curve.hull().collect())
        };
        let translations = values(
            curves.and_then(|curves| curves.translation.as_ref()),
            rest.translation,
        );
        let scales = values(curves.and_then(|curves| curves.scale.as_ref()), rest.scale);
        Self {
            distance: translations
                .iter()
                .map(|value| value.length())
                .fold(0.0, f32::max),
            most_scale: scales
                .iter()
                .map(|value| value.abs().max_element())
                .fold(0.0, f32::max),
            least_scale: scales
                .iter()
                .map(|value| value.abs().min_element())
                .fold(f32::MAX, f32::min),
        }
    }
}
