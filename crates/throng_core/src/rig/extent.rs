//! How far a rig's vertices can get from the origin, for boxes that need no evaluated pose.
//!
//! [`Extent`] covers every rotation of the joints, with their translations and scales at rest.
//! [`Stretch`] covers what a clip or a pose adds to that by translating and scaling them.

use glam::Vec3A;

use super::elements::{Bind, Joint};
use crate::math::{MIN_SCALE, Trs};

/// How far a rig's vertices can get from the origin by rotation alone.
#[derive(Debug)]
pub(crate) struct Extent {
    /// For each joint, the distance to the furthest of its vertices, in its own space.
    pub(crate) vertex_radii: Vec<f32>,
    /// For each joint, the product of [`base_scale`] over it and its ancestors.
    pub(crate) scales: Vec<f32>,
    /// The radius of a sphere about the model's origin that holds every joint and vertex.
    pub(crate) radius: f32,
    /// What each unit of morph weight beyond 1 adds to `radius`.
    pub(crate) morph_radius: f32,
    /// The stretch of the rest pose itself, which shrinks if a joint's scale is not uniform.
    pub(crate) rest_stretch: Stretch,
}

impl Extent {
    pub(super) fn new(joints: &[Joint], binds: &[Bind]) -> Self {
        let mut vertex_radii = vec![0.0f32; joints.len()];
        for bind in binds {
            vertex_radii[bind.joint] = vertex_radii[bind.joint].max(bind.vertices.radius());
        }

        // A joint is furthest from the origin when its chain is a straight line.
        let mut scales: Vec<f32> = Vec::with_capacity(joints.len());
        let mut distances: Vec<f32> = Vec::with_capacity(joints.len());
        let mut radius = 0.0f32;
        for (joint, vertex_radius) in joints.iter().zip(&vertex_radii) {
            let parent_scale = joint.parent.map_or(1.0, |parent| scales[parent]);
            let parent_distance = joint.parent.map_or(0.0, |parent| distances[parent]);
            let scale = parent_scale * base_scale(&joint.rest);
            let distance = parent_distance + parent_scale * joint.rest.translation.length();
            radius = radius.max(distance + scale * vertex_radius);
            scales.push(scale);
            distances.push(distance);
        }

        let mut morph_radius = 0.0f32;
        for bind in binds {
            morph_radius = morph_radius.max(bind.morph_reach * scales[bind.joint]);
        }
        let rest_stretch = Stretch::of_chains(joints, &scales, |joint| {
            Stretch::of_joint(&joints[joint].rest, [], [])
        });
        Self {
            vertex_radii,
            scales,
            radius,
            morph_radius,
            rest_stretch,
        }
    }
}

/// The scale that a joint's growth is measured against: that of its longest axis at rest. It is 1
/// for a joint that is collapsed at rest, which a clip may still open.
pub(crate) fn base_scale(rest: &Trs) -> f32 {
    let scale = rest.scale.abs().max_element();
    if scale >= MIN_SCALE { scale } else { 1.0 }
}

/// The largest translation and scale that one joint has in a clip.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct JointPeak {
    /// The furthest that the joint gets from its parent, in the parent's space.
    pub(crate) distance: f32,
    /// The largest magnitude of its scale on any axis.
    pub(crate) scale: f32,
}

impl JointPeak {
    pub(crate) fn of_local(local: &Trs) -> Self {
        Self {
            distance: local.translation.length(),
            scale: local.scale.abs().max_element(),
        }
    }
}

/// The most that translations and scales depart from rest, along any one chain of joints.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stretch {
    /// The sum of the joints' distances from their rest translations: 0 or more.
    pub(crate) travel: f32,
    /// The factor by which the scale exceeds its base: 1 or more, and possibly infinite.
    pub(crate) growth: f32,
    /// The factor by which the scale falls short of its base: 1 or more. It becomes growth when a
    /// pose is divided by this one, as an additive layer's is by its reference.
    pub(crate) shrink: f32,
    /// Whether the scale on some axis may have another sign than it has at rest.
    pub(crate) may_mirror: bool,
}

impl Stretch {
    pub(crate) const NONE: Self = Self {
        travel: 0.0,
        growth: 1.0,
        shrink: 1.0,
        may_mirror: false,
    };

    /// The stretch of one joint that takes any value between these translations and scales, and
    /// `rest`. Its travel is in the units of the joint's parent.
    pub(crate) fn of_joint(
        rest: &Trs,
        translations: impl IntoIterator<Item = Vec3A>,
        scales: impl IntoIterator<Item = Vec3A>,
    ) -> Self {
        let mut travel = 0.0f32;
        for translation in translations {
            travel = travel.max(translation.distance(rest.translation));
        }

        let mut min_scale = rest.scale;
        let mut max_scale = rest.scale;
        for scale in scales {
            min_scale = min_scale.min(scale);
            max_scale = max_scale.max(scale);
        }
        let largest = min_scale.abs().max(max_scale.abs()).max_element();
        // An axis whose scale changes sign passes through zero.
        let smallest = Vec3A::ZERO.clamp(min_scale, max_scale).abs().min_element();
        let changes_sign = min_scale.cmplt(Vec3A::ZERO) & max_scale.cmpge(Vec3A::ZERO);

        Self {
            travel,
            growth: (largest / base_scale(rest)).max(1.0),
            shrink: (base_scale(rest) / smallest.max(MIN_SCALE)).max(1.0),
            may_mirror: changes_sign.any(),
        }
    }

    /// The travel and growth of one joint, of which only the peak is known. The travel is how much
    /// further from its parent it gets, which is all that a bounding sphere depends on.
    pub(crate) fn of_peak(rest: &Trs, peak: JointPeak) -> Self {
        Self {
            travel: (peak.distance - rest.translation.length()).max(0.0),
            growth: (peak.scale / base_scale(rest)).max(1.0),
            ..Self::NONE
        }
    }

    /// [`Self::of_joint`] for one transform.
    pub(crate) fn of_local(rest: &Trs, local: &Trs) -> Self {
        Self::of_joint(rest, [local.translation], [local.scale])
    }

    /// Adds up the stretch of each joint along every chain, and keeps the worst of each field.
    /// `scales` is [`Extent::scales`]. The travel is in model units.
    pub(crate) fn of_chains(
        joints: &[Joint],
        scales: &[f32],
        stretch_of_joint: impl Fn(usize) -> Self,
    ) -> Self {
        let mut chains: Vec<Self> = Vec::with_capacity(joints.len());
        let mut worst = Self::NONE;
        for (index, joint) in joints.iter().enumerate() {
            let mut chain = stretch_of_joint(index);
            if let Some(parent) = joint.parent {
                chain = chains[parent].plus(chain.in_model_units(scales[parent]));
            }
            worst.travel = worst.travel.max(chain.travel);
            worst.growth = worst.growth.max(chain.growth);
            worst.shrink = worst.shrink.max(chain.shrink);
            worst.may_mirror |= chain.may_mirror;
            chains.push(chain);
        }
        worst
    }

    /// Converts one joint's travel from the units of its parent, whose space has `parent_scale`.
    pub(crate) fn in_model_units(self, parent_scale: f32) -> Self {
        Self {
            travel: self.travel * parent_scale,
            ..self
        }
    }

    /// The stretch of both at once.
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            travel: self.travel + other.travel,
            growth: self.growth * other.growth,
            shrink: self.shrink * other.shrink,
            may_mirror: self.may_mirror || other.may_mirror,
        }
    }
}
