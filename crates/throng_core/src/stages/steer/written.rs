//! Turns a written pose, whose joints are in the world, into changes of local transforms.
//!
//! Each joint gets the local transform that it would need if the whole pose had its full weight.
//! That depends on its *base*, which is its nearest written ancestor or else the model, and on
//! the animated joints in between. So the joints can be taken in any order, or only some of them.

use glam::{Affine3A, Vec3, Vec3A};

use super::inverse_of_space;
use crate::math::Trs;
use crate::program::{JointChanges, Steering, SteeringKind, WrittenJoint};
use crate::rig::Rig;

impl JointChanges<'_> {
    /// The joints between a written joint and its base, from its parent up.
    pub(crate) fn joints_below_base(
        &self,
        written: &WrittenJoint,
        rig: &Rig,
    ) -> impl Iterator<Item = usize> {
        let base_joint = self.base_of(written).map(|base| base.joint);
        let ancestors = rig.chain(written.joint).skip(1);
        ancestors.take_while(move |&joint| Some(joint) != base_joint)
    }

    fn base_of(&self, written: &WrittenJoint) -> Option<&WrittenJoint> {
        Some(&self.written[usize::from(written.base?)])
    }

    /// The steering that puts one joint in its place. Of `locals`, it reads those of
    /// [`Self::joints_below_base`]. `None` if the parent's space has collapsed.
    pub(crate) fn steering_for(
        &self,
        written: &WrittenJoint,
        rig: &Rig,
        locals: &[Trs],
    ) -> Option<Steering> {
        let mut base_from_parent = Affine3A::IDENTITY;
        for joint in self.joints_below_base(written, rig) {
            base_from_parent = locals[joint].to_affine() * base_from_parent;
        }

        // Positions count from the base, which keeps their precision far from the world's origin.
        let base = self.base_of(written);
        let mut centred_from_base =
            base.map_or(self.world_from_model, |base| base.world_from_joint);
        let mut centred_from_joint = written.world_from_joint;
        centred_from_joint.translation -= centred_from_base.translation;
        centred_from_base.translation = Vec3A::ZERO;
        let parent_from_centred = inverse_of_space(centred_from_base * base_from_parent)?;

        let rest = &rig.rest[written.joint];
        let local = split_like(parent_from_centred * centred_from_joint, rest);
        // `channels` has a weight each for translation, rotation and scale.
        const ROTATION_ONLY: Vec3 = Vec3::Y;
        let is_only_turned = self.is_written_joined && base.is_none();
        local.is_finite().then_some(Steering {
            joint: written.joint,
            weight: self.written_weight,
            kind: SteeringKind::Replace {
                to: local,
                channels: if is_only_turned {
                    ROTATION_ONLY
                } else {
                    Vec3::ONE
                },
            },
        })
    }
}

/// Splits a matrix so that its scale is negative on the same axes as that of `rest`, if it can be.
/// Otherwise a blend from one to the other would pass through a scale of zero.
fn split_like(matrix: Affine3A, rest: &Trs) -> Trs {
    if rest.scale.min_element() >= 0.0 {
        return Trs::from_affine(matrix);
    }
    let signs = rest.scale.signum();
    let mut local = Trs::from_affine(matrix * Affine3A::from_scale(signs.into()));
    local.scale *= signs;
    local
}
