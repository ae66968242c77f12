//! Finds out which bone of a rig is which part of a human body.
//!
//! The limbs come from the file's own list if it has one, else from the bones' [`names`], else from
//! the skeleton's [`shape`]. The [`torso`] is then what lies between them. [`stance`] says how the
//! body stands in its file.

mod names;
mod shape;
mod stance;
mod torso;

use std::collections::BTreeMap;

pub(super) use stance::Stance;

use super::skeleton::Skeleton;
use crate::id::BoneId;
use crate::model::Model;
use crate::rig::{Limb, Rig, Role, Side};

impl Model {
    /// Finds a bone by its place in the body, whatever this skeleton calls it. `None` if no bone has
    /// been recognised as that part. `throng inspect` lists those that have.
    pub fn bone_with_role(&self, role: Role) -> Option<BoneId> {
        let rig = self.rig();
        let joints = rig.found_roles.get_or_init(|| Roles::of(rig).0);
        joints.get(&role).map(|&joint| self.bone_at(joint))
    }
}

/// The joint that has each role.
#[derive(Clone, Debug, Default)]
pub struct Roles(BTreeMap<Role, usize>);

impl Roles {
    /// The roles that can be found in a rig.
    pub fn of(rig: &Rig) -> Self {
        Self::of_skeleton(&Skeleton::new(rig))
    }

    pub(super) fn of_skeleton(skeleton: &Skeleton) -> Self {
        let declared = Self(skeleton.rig.roles.iter().copied().collect());
        if declared.is_humanoid() {
            return declared.with_torso_renumbered(skeleton);
        }
        let mut guessed = Self::guess(skeleton);
        if guessed.is_humanoid() && stance::is_on_all_fours(skeleton, &guessed) {
            guessed.remove_arms();
        }
        guessed
    }

    fn guess(skeleton: &Skeleton) -> Self {
        let named = names::find_limbs(skeleton).with_torso(skeleton);
        if named.is_humanoid() {
            let is_swapped = stance::has_feet_backwards(skeleton, &named);
            return if is_swapped {
                named.with_sides_swapped()
            } else {
                named
            };
        }
        let shaped = shape::find_limbs(skeleton).with_torso(skeleton);
        if shaped.is_humanoid() { shaped } else { named }
    }

    /// Some rigs are named as their author saw them from the front.
    fn with_sides_swapped(self) -> Self {
        let swap = |role| match role {
            Role::Limb(side, limb) => Role::Limb(side.other(), limb),
            Role::Finger(side, finger, segment) => Role::Finger(side.other(), finger, segment),
            _ => role,
        };
        Self(
            self.iter()
                .map(|(role, joint)| (swap(role), joint))
                .collect(),
        )
    }

    /// An animal's forelegs are no arms, whatever they are called.
    fn remove_arms(&mut self) {
        self.0.retain(|role, _| match role {
            Role::Limb(_, limb) => *limb < Limb::Shoulder,
            Role::Finger(..) => false,
            _ => true,
        });
    }

    /// Each role and its joint, from the root outwards.
    pub fn iter(&self) -> impl Iterator<Item = (Role, usize)> {
        self.0.iter().map(|(&role, &joint)| (role, joint))
    }

    /// The joint with this role.
    pub fn get(&self, role: Role) -> Option<usize> {
        self.0.get(&role).copied()
    }

    /// Whether there are enough of them for retargeting.
    pub fn is_humanoid(&self) -> bool {
        self.missing_essentials().is_empty()
    }

    /// Which of the hips and the tops of the four limbs are lacking.
    pub(super) fn missing_essentials(&self) -> Vec<Role> {
        let mut roles = vec![Role::Hips];
        for side in Side::BOTH {
            roles.extend([Limb::UpperLeg, Limb::UpperArm].map(|limb| Role::Limb(side, limb)));
        }
        roles.retain(|&role| self.get(role).is_none());
        roles
    }

    pub(super) fn limb(&self, side: Side, limb: Limb) -> Option<usize> {
        self.get(Role::Limb(side, limb))
    }

    /// The left joint and the right one, if there are both.
    pub(super) fn pair(&self, limb: Limb) -> Option<[usize; 2]> {
        Some([self.limb(Side::Left, limb)?, self.limb(Side::Right, limb)?])
    }

    pub(super) fn role_of(&self, joint: usize) -> Option<Role> {
        let (role, _) = self.iter().find(|&(_, with_role)| with_role == joint)?;
        Some(role)
    }

    /// The joints of the spine or the neck, from the bottom up. `role` is the variant of [`Role`].
    pub(super) fn chain(&self, role: fn(usize) -> Role) -> Vec<usize> {
        (0..).map_while(|index| self.get(role(index))).collect()
    }

    /// Gives a joint a role, in place of any other that it has.
    pub(super) fn assign(&mut self, role: Role, joint: usize) {
        self.0.retain(|_, with_role| *with_role != joint);
        self.0.insert(role, joint);
    }

    /// Does nothing if the role is taken, or the joint has one.
    fn offer(&mut self, role: Role, joint: usize) {
        if self.role_of(joint).is_none() {
            self.0.entry(role).or_insert(joint);
        }
    }

    /// The role of the bone that carries this one in a body, among those that the rig has.
    pub(super) fn carrier_of(&self, role: Role) -> Option<Role> {
        let carries = |other: Role| match (other, role) {
            (Role::Root | Role::Hips, _) => true,
            (_, Role::Limb(_, limb)) if limb <= Limb::Toes => {
                matches!((other, role), (Role::Limb(side, _), Role::Limb(own, _)) if side == own)
            }
            (Role::Spine(_), _) => true,
            (Role::Neck(_), _) => matches!(role, Role::Neck(_) | Role::Head),
            (Role::Limb(side, limb), Role::Limb(own, _) | Role::Finger(own, ..)) => {
                side == own && limb >= Limb::Shoulder
            }
            (Role::Finger(side, finger, _), Role::Finger(own_side, own, _)) => {
                side == own_side && finger == own
            }
            _ => false,
        };
        let earlier = self.0.range(..role).map(|(&other, _)| other);
        earlier.rev().find(|&other| carries(other))
    }
}
