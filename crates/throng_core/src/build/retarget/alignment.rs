//! Finds, for each bone, the turn that takes it from the target's reference pose to the source's.
//!
//! Limbs and fingers are swung until they point the same way. The back, the head and the feet are
//! left alone while both bodies stand straight, since rigs lay those bones out differently in the
//! very same posture.

use glam::{Quat, Vec3A};

use super::links::{Aim, Link, Placement, Tip};
use super::{Body, Retargeter};
use crate::build::humanoid::Stance;
use crate::build::skeleton::{JointKind, rotation_of};
use crate::rig::{Finger, Limb, Role, Side};

/// A limb that is bent by more than this, in radians, shows which way its hinge lies.
const CLEAR_BEND: f32 = 0.4;

/// Two rigs have the same axes if each bone points the same way in its own space, to this angle.
const SAME_AXES_ANGLE: f32 = 0.03;

/// A bone in each reference pose, both in the target's model space.
#[derive(Clone, Copy)]
struct Directions {
    target: Vec3A,
    source: Vec3A,
}

impl Retargeter<'_> {
    /// Fills in the alignment, placement and aim of each link.
    pub(super) fn align(&mut self) {
        let is_congruent = self.are_congruent();
        // An action pose cannot show how a limb is twisted. If the bones' axes agree, it need not.
        let shares_axes = is_congruent && !self.are_neutral() && self.have_same_axes();
        let has_same_chain =
            |role| self.target.roles.chain(role).len() == self.source.roles.chain(role).len();
        let (has_same_spine, has_same_neck) =
            (has_same_chain(Role::Spine), has_same_chain(Role::Neck));

        for index in 0..self.links.len() {
            let link = &self.links[index];
            let alignment = if shares_axes && link.role != Some(Role::Root) {
                let source = rotation_of(self.source.skeleton.model[link.source.joint]);
                let target = rotation_of(self.target.skeleton.model[link.joint]);
                self.space.rotation * source * target.inverse()
            } else {
                self.alignment_of(link)
            };
            let placement = match link.role {
                None | Some(Role::Root) => Placement::Sliding,
                Some(Role::Spine(_)) if !has_same_spine => Placement::Rigid,
                Some(Role::Neck(_)) if !has_same_neck => Placement::Rigid,
                Some(_) if is_congruent => Placement::Copied,
                Some(_) => Placement::Rigid,
            };
            let aim = self.aim_of(link);

            let link = &mut self.links[index];
            link.alignment = alignment.normalize();
            link.placement = placement;
            link.aim = aim;
        }
    }

    /// Whether both reference poses stand straight. It is true for creatures, which have no stance.
    fn are_neutral(&self) -> bool {
        self.stances
            .iter()
            .flatten()
            .all(|stance| stance.is_neutral)
    }

    /// Whether each bone with a role lies in the same direction in its carrier's space, in both rigs.
    fn have_same_axes(&self) -> bool {
        let offset_in = |body: &Body, carrier: usize, joint: usize| {
            let carrier_from_model = body.skeleton.model[carrier].inverse();
            carrier_from_model.transform_point3a(body.skeleton.position(joint))
        };
        for link in self.links.iter().filter(|link| link.role.is_some()) {
            let Some(carrier) = link.carrier.map(|carrier| &self.links[carrier]) else {
                continue;
            };
            let own = offset_in(&self.target, carrier.joint, link.joint);
            let other = offset_in(&self.source, carrier.source.joint, link.source.joint);
            let is_turned = own.angle_between(other) > SAME_AXES_ANGLE;
            if is_turned && carrier.role != Some(Role::Root) {
                return false;
            }
        }
        true
    }

    fn alignment_of(&self, link: &Link) -> Quat {
        let inherited = link
            .carrier
            .map_or(Quat::IDENTITY, |carrier| self.links[carrier].alignment);
        let Some(role) = link.role else {
            return inherited;
        };
        let Some(bone) = self.bone_of(link, role) else {
            return inherited;
        };
        let swung = swing(inherited * bone.target, bone.source) * inherited;
        match role {
            Role::Limb(side, Limb::UpperArm) => self.twist_to_hinge(swung, bone, side, Limb::ARM),
            Role::Limb(side, Limb::UpperLeg) => self.twist_to_hinge(swung, bone, side, Limb::LEG),
            Role::Limb(_, Limb::LowerArm | Limb::LowerLeg | Limb::Hand) | Role::Finger(..) => swung,
            // A foot under a leg that is spread is either flat on the floor or square to that leg.
            Role::Limb(_, Limb::Foot) if self.are_neutral() => {
                let miss = |turn: Quat| (turn * bone.target).angle_between(bone.source);
                let is_square = miss(inherited) < 0.5 * miss(Quat::IDENTITY);
                if is_square { inherited } else { Quat::IDENTITY }
            }
            _ if self.are_neutral() => inherited,
            Role::Hips => self.twist_to_pair(swung, bone, Limb::UpperLeg),
            Role::Spine(_) => self.twist_to_pair(swung, bone, Limb::UpperArm),
            _ => swung,
        }
    }

    /// The direction of a link's bone. `None` if it has no far end in one of the rigs.
    fn bone_of(&self, link: &Link, role: Role) -> Option<Directions> {
        let (target_tip, source_tip) = self.tips_of(link, role)?;
        let source = source_tip.position - self.source.skeleton.position(link.source.joint);
        Some(Directions {
            target: (target_tip.position - self.target.skeleton.position(link.joint))
                .try_normalize()?,
            source: self.space.vector(source).try_normalize()?,
        })
    }

    /// The far end of a link's bone in the target, and in the source.
    fn tips_of(&self, link: &Link, role: Role) -> Option<(Tip, Tip)> {
        let in_both =
            |tip_role| Some((self.target.tip_at(tip_role)?, self.source.tip_at(tip_role)?));
        let limb_tips = |side, further: &[Limb]| {
            // A target with no elbow points its one bone at the hand.
            let skipped = further
                .iter()
                .position(|&limb| self.target.roles.limb(side, limb).is_some());
            let target_tip = self.target.limb_tip(link.joint, side, further)?;
            let further = &further[skipped.unwrap_or(further.len() - 1)..];
            Some((
                target_tip,
                self.source.limb_tip(link.source.joint, side, further)?,
            ))
        };
        match role {
            Role::Hips | Role::Spine(_) | Role::Neck(_) => in_both(Role::Head),
            Role::Limb(side, Limb::UpperLeg) => limb_tips(side, &Limb::LEG[1..]),
            Role::Limb(side, Limb::LowerLeg) => limb_tips(side, &Limb::LEG[2..]),
            Role::Limb(side, Limb::UpperArm) => limb_tips(side, &Limb::ARM[1..]),
            Role::Limb(side, Limb::LowerArm) => limb_tips(side, &Limb::ARM[2..]),
            Role::Limb(side, Limb::Foot) => in_both(Role::Limb(side, Limb::Toes)),
            Role::Limb(side, Limb::Shoulder) => in_both(Role::Limb(side, Limb::UpperArm)),
            Role::Limb(side, Limb::Hand) => in_both(Role::Finger(side, Finger::Middle, 0)),
            Role::Finger(side, finger, segment) => in_both(Role::Finger(side, finger, segment + 1)),
            Role::Root | Role::Head | Role::Limb(_, Limb::Toes | Limb::Palm) => None,
        }
    }

    fn aim_of(&self, link: &Link) -> Option<Aim> {
        let role = link.role?;
        let Role::Limb(_, Limb::UpperLeg | Limb::LowerLeg | Limb::UpperArm | Limb::LowerArm) = role
        else {
            return None;
        };
        let (target_tip, source_tip) = self.tips_of(link, role)?;
        Some(Aim {
            bone: target_tip.position - self.target.skeleton.position(link.joint),
            source_tip,
        })
    }

    /// Twists the top of a limb so that both elbows, or knees, bend the same way.
    fn twist_to_hinge(&self, swung: Quat, bone: Directions, side: Side, limb: [Limb; 3]) -> Quat {
        let Some([target_stance, source_stance]) = self.stances else {
            return swung;
        };
        if self.are_neutral() {
            return swung;
        }
        // A straight arm would bend forwards, and a straight leg backwards.
        let usual_bend = if limb == Limb::ARM {
            Vec3A::Z
        } else {
            Vec3A::NEG_Z
        };
        let bend_of = |body: &Body, stance: Stance| {
            let [top, middle, end] = limb.map(|limb| body.position(Role::Limb(side, limb)));
            let lower = end? - middle?;
            let is_bent = lower.angle_between(middle? - top?) > CLEAR_BEND;
            let if_straight = stance
                .is_neutral
                .then(|| stance.model_from_body * usual_bend);
            if is_bent { Some(lower) } else { if_straight }
        };
        match (
            bend_of(&self.target, target_stance),
            bend_of(&self.source, source_stance),
        ) {
            (Some(own), Some(other)) => {
                twist(swung * own, self.space.vector(other), bone.source) * swung
            }
            _ => swung,
        }
    }

    /// Twists a bone of the back so that a pair of limbs is on the same sides of it.
    fn twist_to_pair(&self, swung: Quat, bone: Directions, limb: Limb) -> Quat {
        let left_of = |body: &Body| {
            let [left, right] = body.roles.pair(limb)?;
            Some(body.skeleton.position(left) - body.skeleton.position(right))
        };
        match (left_of(&self.target), left_of(&self.source)) {
            (Some(own), Some(other)) => {
                twist(swung * own, self.space.vector(other), bone.source) * swung
            }
            _ => swung,
        }
    }
}

impl Body<'_> {
    fn tip_at(&self, role: Role) -> Option<Tip> {
        let joint = self.roles.get(role)?;
        let position = self.skeleton.position(joint);
        Some(Tip { joint, position })
    }

    /// The first of the `further` joints of a limb that the rig has. If the limb ends at `joint`, it
    /// is the middle of what hangs from that, or else of its skin.
    fn limb_tip(&self, joint: usize, side: Side, further: &[Limb]) -> Option<Tip> {
        let next = further
            .iter()
            .find_map(|&limb| self.tip_at(Role::Limb(side, limb)));
        next.or_else(|| {
            let mut children = self.skeleton.children[joint].clone();
            children.retain(|&child| self.skeleton.kinds[child] != JointKind::Mesh);
            let sum: Vec3A = children
                .iter()
                .map(|&child| self.skeleton.position(child))
                .sum();
            let middle = (!children.is_empty()).then(|| sum / children.len() as f32);
            let position = middle.or_else(|| self.skeleton.skin_centre(joint))?;
            Some(Tip { joint, position })
        })
    }
}

/// The least turn that takes one direction to another. It is none if either has no length.
pub(super) fn swing(from: Vec3A, to: Vec3A) -> Quat {
    match (from.try_normalize(), to.try_normalize()) {
        (Some(from), Some(to)) => Quat::from_rotation_arc(from.into(), to.into()),
        _ => Quat::IDENTITY,
    }
}

/// The turn about a unit axis that takes one direction nearest to another.
fn twist(from: Vec3A, to: Vec3A, axis: Vec3A) -> Quat {
    let [from, to] = [from, to].map(|direction| direction.reject_from_normalized(axis));
    Quat::from_axis_angle(axis.into(), axis.dot(from.cross(to)).atan2(from.dot(to)))
}
