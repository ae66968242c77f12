//! How far joints and vertices can get from the origin.

use glam::Vec3A;

use super::{Bind, Joint, Rig};
use crate::math::{LEAST_SCALE, Trs};

/// How far a rig's vertices can get from the origin by rotation alone.
#[derive(Debug)]
pub(crate) struct Reach {
    /// For each joint, the furthest of its vertices, in its own space.
    pub(crate) vertex_radii: Vec<f32>,
    /// For each joint, the product of [`base_scale`] over it and its ancestors.
    pub(crate) scales: Vec<f32>,
    pub(crate) radius: f32,
    /// What each unit of morph weight beyond 1 adds to `radius`.
    pub(crate) morph_radius: f32,
    pub(crate) at_rest: Stretch,
}

/// The scale that a joint's growth is measured against.
fn base_scale(rest: &Trs) -> f32 {
    Some(rest.scale.abs().max_element())
        .filter(|&scale| scale >= LEAST_SCALE)
        .unwrap_or(1.0)
}

impl Reach {
    pub(crate) fn new(joints: &[Joint], binds: &[Bind]) -> Self {
        let mut vertex_radii = vec![0.0f32; joints.len()];
        for bind in binds {
            vertex_radii[bind.joint] = vertex_radii[bind.joint].max(bind.vertices.radius());
        }
        let (mut scales, mut distances, mut radius) =
            (Vec::<f32>::new(), Vec::<f32>::new(), 0.0f32);
        for (index, joint) in joints.iter().enumerate() {
            let (scale, distance) = joint
                .parent
                .map_or((1.0, 0.0), |parent| (scales[parent], distances[parent]));
            scales.push(scale * base_scale(&joint.rest));
            distances.push(distance + scale * joint.rest.translation.length());
            radius = radius.max(distances[index] + scales[index] * vertex_radii[index]);
        }
        let morph_radius = binds
            .iter()
            .map(|bind| bind.morph_reach * scales[bind.joint])
            .fold(0.0, f32::max);
        let at_rest = Stretch::of_chains(joints, &scales, |joint| {
            Stretch::of_joint(&joints[joint].rest, [], [])
        });
        Self {
            vertex_radii,
            scales,
            radius,
            morph_radius,
            at_rest,
        }
    }
}

/// The most that a pose departs from rest along any one chain, by translation and scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stretch {
    pub(crate) travel: f32,
    /// The factor by which scale exceeds its base: 1 or more.
    pub(crate) growth: f32,
    /// The factor by which it falls short, which is growth for whatever is divided by it.
    pub(crate) shrink: f32,
}

impl Stretch {
    const NONE: Self = Self {
        travel: 0.0,
        growth: 1.0,
        shrink: 1.0,
    };

    /// For a pose, or for a difference between poses.
    pub(crate) fn of_locals(rig: &Rig, locals: &[Trs], is_difference: bool) -> Self {
        Self::of_chains(rig.joints(), &rig.reach.scales, |joint| {
            let rest = if is_difference {
                &Trs::IDENTITY
            } else {
                &rig.rest[joint]
            };
            Self::of_joint(rest, [locals[joint].translation], [locals[joint].scale])
        })
    }

    pub(crate) fn of_joint(
        rest: &Trs,
        translations: impl IntoIterator<Item = Vec3A>,
        scales: impl IntoIterator<Item = Vec3A>,
    ) -> Self {
        let (least, most) = scales
            .into_iter()
            .fold((rest.scale, rest.scale), |(least, most), scale| {
                (least.min(scale), most.max(scale))
            });
        let nearest_zero = Vec3A::ZERO.clamp(least, most).abs().min_element();
        Self {
            travel: translations
                .into_iter()
                .map(|at| at.distance(rest.translation))
                .fold(0.0, f32::max),
            growth: (least.abs().max(most.abs()).max_element() / base_scale(rest)).max(1.0),
            shrink: (base_scale(rest) / nearest_zero.max(LEAST_SCALE)).max(1.0),
        }
    }

    pub(crate) fn of_chains(
        joints: &[Joint],
        scales: &[f32],
        of_joint: impl Fn(usize) -> Self,
    ) -> Self {
        let mut chains: Vec<Self> = Vec::with_capacity(joints.len());
        for (index, joint) in joints.iter().enumerate() {
            let own = of_joint(index);
            chains.push(
                joint
                    .parent
                    .map_or(own, |parent| chains[parent].and(own.under(scales[parent]))),
            );
        }
        chains.into_iter().fold(Self::NONE, |a, b| Self {
            travel: a.travel.max(b.travel),
            growth: a.growth.max(b.growth),
            shrink: a.shrink.max(b.shrink),
        })
    }

    pub(crate) fn under(self, parent_scale: f32) -> Self {
        Self {
            travel: self.travel * parent_scale,
            ..self
        }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            travel: self.travel + other.travel,
            growth: self.growth * other.growth,
            shrink: self.shrink * other.shrink,
        }
    }
}
