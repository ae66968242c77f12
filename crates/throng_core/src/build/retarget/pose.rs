//! Poses the target for one moment of a clip.

use glam::{Affine3A, Quat, Vec3A};

use super::Retargeter;
use super::alignment::swing;
use super::links::{Link, Placement, Tip};
use crate::build::curves::ClipCurves;
use crate::build::skeleton::{Skeleton, rotation_of};
use crate::rig::{Limb, Role, Side};

/// A joint in model space.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub(super) position: Vec3A,
    /// How it has turned from the reference pose.
    pub(super) turn: Quat,
}

/// The source at one moment. What it gives is in the target's model space.
pub(super) struct SourcePose<'a> {
    retargeter: &'a Retargeter<'a>,
    model_from_joint: Vec<Affine3A>,
}

impl<'a> SourcePose<'a> {
    fn new(retargeter: &'a Retargeter<'a>, curves: &ClipCurves, time: f32) -> Self {
        let joints = retargeter.source.skeleton.rig.joints();
        let mut model_from_joint: Vec<Affine3A> = Vec::with_capacity(joints.len());
        for (index, joint) in joints.iter().enumerate() {
            let local = curves.of_joint(index).sample(time, &joint.rest).to_affine();
            let parent = joint.parent.map(|parent| model_from_joint[parent]);
            model_from_joint.push(parent.map_or(local, |parent| parent * local));
        }
        Self {
            retargeter,
            model_from_joint,
        }
    }

    fn skeleton(&self) -> &Skeleton<'_> {
        &self.retargeter.source.skeleton
    }

    pub(super) fn position(&self, joint: usize) -> Vec3A {
        self.retargeter
            .space
            .point(self.model_from_joint[joint].translation)
    }

    /// Where a joint is in the reference pose.
    pub(super) fn reference_position(&self, joint: usize) -> Vec3A {
        self.retargeter.space.point(self.skeleton().position(joint))
    }

    fn turn(&self, joint: usize) -> Quat {
        let reference = rotation_of(self.skeleton().model[joint]);
        let turn = rotation_of(self.model_from_joint[joint]) * reference.inverse();
        self.retargeter.space.turn(turn)
    }

    /// Where a place that is fixed to a joint has gone.
    fn tip(&self, tip: Tip) -> Vec3A {
        let offset = tip.position - self.skeleton().position(tip.joint);
        self.position(tip.joint) + self.turn(tip.joint) * self.retargeter.space.vector(offset)
    }
}

impl Retargeter<'_> {
    /// The place of each link's joint.
    pub(super) fn pose_at(&self, curves: &ClipCurves, time: f32) -> Vec<Placed> {
        let source = SourcePose::new(self, curves, time);
        let mut pose: Vec<Placed> = Vec::with_capacity(self.links.len());
        for link in &self.links {
            let turn = self.turn_of(link, &source);
            let position = self.position_of(link, &source, &pose);
            pose.push(Placed { position, turn });
        }
        self.put_on_source_hips(&source, &mut pose);
        if self.plants_feet {
            self.plant_feet(&source, &mut pose);
        }
        pose
    }

    fn turn_of(&self, link: &Link, source: &SourcePose) -> Quat {
        let followed = link.source;
        let mut turn = source.turn(followed.joint);
        if followed.blend_weight > 0.0 {
            turn = turn.slerp(source.turn(followed.blended_with), followed.blend_weight);
        }
        turn *= link.alignment;

        if let Some(aim) = link.aim {
            let wanted = source.tip(aim.source_tip) - source.position(followed.joint);
            turn = swing(turn * aim.bone, wanted) * turn;
        }
        // Only a root's heading is root motion. Any tilt is left to the hips.
        if let (Some(Role::Root), Some([stance, _])) = (link.role, self.stances) {
            turn = heading_of(turn, stance.up());
        }
        turn.normalize()
    }

    /// `earlier` has the places of the links before this one.
    fn position_of(&self, link: &Link, source: &SourcePose, earlier: &[Placed]) -> Vec3A {
        let followed = link.source.joint;
        if link.placement == Placement::Copied {
            return source.position(followed);
        }
        let reference = self.target.skeleton.position(link.joint);
        let Some(index) = link.carrier else {
            return reference + source.position(followed) - source.reference_position(followed);
        };

        let carrier = &self.links[index];
        let offset = reference - self.target.skeleton.position(carrier.joint);
        let mut position = earlier[index].position + earlier[index].turn * offset;
        if link.placement == Placement::Sliding {
            let if_rigid = Tip {
                joint: carrier.source.joint,
                position: self.source.skeleton.position(followed),
            };
            position += source.position(followed) - source.tip(if_rigid);
        }
        position
    }

    /// Moves the body so that the point between its hip joints is where the source's is. Unlike the
    /// bone called the hips, that is the same point of every body.
    fn put_on_source_hips(&self, source: &SourcePose, pose: &mut [Placed]) {
        let mut shift = Vec3A::ZERO;
        for side in Side::BOTH {
            let Some(leg) = self.link_of(Role::Limb(side, Limb::UpperLeg)) else {
                return;
            };
            shift += 0.5 * (source.position(self.links[leg].source.joint) - pose[leg].position);
        }
        self.move_body(pose, shift);
    }

    /// Moves all but the root.
    pub(super) fn move_body(&self, pose: &mut [Placed], shift: Vec3A) {
        for (link, placed) in self.links.iter().zip(pose) {
            if link.role != Some(Role::Root) {
                placed.position += shift;
            }
        }
    }
}

/// The part of a turn that is about the axis `up`.
pub(super) fn heading_of(turn: Quat, up: Vec3A) -> Quat {
    let about_up = up * up.dot(turn.xyz().into());
    let heading = about_up.extend(turn.w).try_normalize();
    heading.map_or(Quat::IDENTITY, Quat::from_vec4)
}
