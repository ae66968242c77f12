//! Turns a written pose, whose joints are in the world, into changes of local transforms.
//!
//! Each joint gets the local transform that it would need if the whole pose had its full weight.
//! That depends on its *anchor*, which is its nearest written ancestor or else the model, and on
//! the animated joints in between. So the joints can be taken in any order, or only some of them.

use glam::{Affine3A, Vec3, Vec3A};

use super::inverse_of_space;
use crate::math::Trs;
use crate::program::{JointChanges, Steering, SteeringKind, WrittenJoint};
use crate::rig::Rig;

impl JointChanges<'_> {
    /// The joints between a written joint and its anchor, from its parent up.
    pub(crate) fn joints_below_anchor(
        &self,
        written: &WrittenJoint,
        rig: &Rig,
    ) -> impl Iterator<Item = usize> {
        let anchor_joint = self.anchor_of(written).map(|anchor| anchor.joint);
        let ancestors = rig.chain(written.joint).skip(1);
        ancestors.take_while(move |&joint| Some(joint) != anchor_joint)
    }

    fn anchor_of(&self, written: &WrittenJoint) -> Option<&WrittenJoint> {
        Some(&self.written[usize::from(written.anchor?)])
    }

    /// The steering that puts one joint in its place. Of `locals`, it reads those of
    /// [`Self::joints_below_anchor`]. `None` if the parent's space has collapsed.
    pub(crate) fn steering_for(
        &self,
        written: &WrittenJoint,
        rig: &Rig,
        locals: &[Trs],
    ) -> Option<Steering> {
        let mut anchor_from_parent = Affine3A::IDENTITY;
        for joint in self.joints_below_anchor(written, rig) {
            anchor_from_parent = locals[joint].to_affine() * anchor_from_parent;
        }

        // Positions count from the anchor, which keeps their precision far from the world's origin.
        let anchor = self.anchor_of(written);
        let mut centred_from_anchor =
            anchor.map_or(self.world_from_model, |anchor| anchor.world_from_joint);
        let mut centred_from_joint = written.world_from_joint;
        centred_from_joint.translation -= centred_from_anchor.translation;
        centred_from_anchor.translation = Vec3A::ZERO;
        let parent_from_centred = inverse_of_space(centred_from_anchor * anchor_from_parent)?;

        let rest = &rig.rest[written.joint];
        let local = split_like(parent_from_centred * centred_from_joint, rest);
        let is_only_turned = self.is_written_joined && anchor.is_none();
        local.is_finite().then_some(Steering {
            joint: written.joint,
            weight: self.written_weight,
            kind: SteeringKind::Replace {
                to: local,
                channels: if is_only_turned { Vec3::Y } else { Vec3::ONE },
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
