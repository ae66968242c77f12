//! Finds the hips, spine, neck and head, which are what lies between a body's limbs.

use super::Roles;
use super::names::{Meaning, Named, read_names};
use crate::build::bone_name::BoneName;
use crate::build::skeleton::{JointKind, Skeleton};
use crate::rig::{Limb, Role};

/// Bones past these in a spine or a neck get no role, and stay at rest.
const MAX_CHAIN_JOINTS: usize = 32;

/// A root is below the hips by at least this share of their height over the feet.
const ROOT_DEPTH: f32 = 0.75;

impl Roles {
    /// Adds the torso's roles to those of the limbs.
    pub(super) fn with_torso(mut self, skeleton: &Skeleton) -> Self {
        let mut names = read_names(skeleton);
        names.retain(|named| named.side.is_none());
        let named = |meaning| Some(names.iter().find(|named| named.meaning == meaning)?.joint);
        let meeting = |limb| {
            let [left, right] = self.pair(limb)?;
            skeleton.common_ancestor(left, right)
        };
        let (Some(over_legs), Some(over_arms)) = (meeting(Limb::UpperLeg), meeting(Limb::UpperArm))
        else {
            return self;
        };
        let Some(over_limbs) = skeleton.common_ancestor(over_legs, over_arms) else {
            return self;
        };

        // A Biped's legs hang from its spine, and its arms from its neck.
        let is_over_limbs = |&joint: &usize| skeleton.is_under(over_limbs, joint);
        let hips = named(Meaning::Hips)
            .filter(is_over_limbs)
            .unwrap_or(over_limbs);
        let mut spine = skeleton.path(hips, over_arms);
        spine.retain(|&joint| Some(joint) != named(Meaning::Neck));

        // In some rigs the bones that move the skin do not hang from each other.
        let named_spine = weighted_spine(skeleton, &names, over_legs);
        let is_weighted = |&joint: &usize| skeleton.kinds[joint] == JointKind::Weighted;
        if !is_weighted(&hips) && !spine.iter().any(is_weighted) && named_spine.len() > 1 {
            let head = named(Meaning::Head);
            self.add_torso(
                named_spine[0],
                &named_spine[1..],
                named(Meaning::Neck).as_slice(),
                head,
            );
        } else {
            let chest = spine.last().copied().unwrap_or(hips);
            let head = named(Meaning::Head).or_else(|| self.find_head(skeleton, chest, over_legs));
            let mut neck = head.map_or(Vec::new(), |head| skeleton.path(chest, head));
            neck.pop();
            self.add_torso(hips, &spine, &neck, head);
        }
        self.add_root(skeleton);
        self
    }

    /// For the roles that a file lists. It may leave out a bone in the middle of the spine.
    pub(super) fn with_torso_renumbered(mut self, skeleton: &Skeleton) -> Self {
        let is_spine = |role: &Role| matches!(role, Role::Spine(_));
        let spine: Vec<_> = self.0.extract_if(.., |role, _| is_spine(role)).collect();
        for (index, (_, joint)) in spine.into_iter().enumerate() {
            self.offer(Role::Spine(index), joint);
        }
        self.add_root(skeleton);
        self
    }

    fn add_torso(&mut self, hips: usize, spine: &[usize], neck: &[usize], head: Option<usize>) {
        self.offer(Role::Hips, hips);
        if let Some(head) = head {
            self.offer(Role::Head, head);
        }
        let chains: [(_, fn(usize) -> Role); 2] = [(spine, Role::Spine), (neck, Role::Neck)];
        for (joints, role) in chains {
            for &joint in joints.iter().take(MAX_CHAIN_JOINTS) {
                self.offer(role(self.chain(role).len()), joint);
            }
        }
    }

    /// Goes up from the chest, along the branch that leads furthest from the legs, until that forks
    /// into a face or moves no more of the skin.
    fn find_head(&self, skeleton: &Skeleton, chest: usize, over_legs: usize) -> Option<usize> {
        let limb_tops = [self.pair(Limb::UpperArm)?, self.pair(Limb::UpperLeg)?].concat();
        let shoulders = 0.5 * (skeleton.position(limb_tops[0]) + skeleton.position(limb_tops[1]));
        let up = shoulders - skeleton.position(over_legs);
        let height = |joint: usize| skeleton.position(joint).dot(up);
        let bones_under = |parent: usize| {
            let children = skeleton.children[parent].iter().copied();
            children.filter(|&child| skeleton.kinds[child] != JointKind::Mesh)
        };

        // The arms may hang from the neck, so only the fork at which they leave is passed over.
        let over_arms = skeleton
            .common_ancestor(limb_tops[0], limb_tops[1])?
            .max(chest);
        let leads_to_limb = |joint| limb_tops.iter().any(|&top| skeleton.is_under(top, joint));
        let branches = bones_under(over_arms).filter(|&child| !leads_to_limb(child));
        let mut head = branches.max_by(|&a, &b| height(a).total_cmp(&height(b)))?;

        let has_skin = skeleton.kinds.contains(&JointKind::Weighted);
        for length in 1..MAX_CHAIN_JOINTS {
            let [next] = bones_under(head).collect::<Vec<_>>()[..] else {
                break;
            };
            let is_end_marker = if has_skin {
                skeleton.kinds[next] != JointKind::Weighted
            } else {
                length >= 2 && skeleton.children[next].is_empty()
            };
            if is_end_marker {
                break;
            }
            head = next;
        }
        Some(head)
    }

    /// The root is the nearest bone above the hips that is down by the feet.
    fn add_root(&mut self, skeleton: &Skeleton) {
        let Some(hips) = self.get(Role::Hips) else {
            return;
        };
        let Some([left, right]) = Limb::LEG.iter().rev().find_map(|&limb| self.pair(limb)) else {
            return;
        };
        let feet = 0.5 * (skeleton.position(left) + skeleton.position(right));
        let down = feet - skeleton.position(hips);
        let is_root = |&joint: &usize| {
            let depth = (skeleton.position(joint) - skeleton.position(hips)).dot(down);
            let name = BoneName::new(&skeleton.rig.joints()[joint].name);
            let is_bone = skeleton.rig.binds().iter().any(|bind| bind.joint == joint)
                || name.words.iter().any(|word| word == "root");
            depth > ROOT_DEPTH * down.length_squared() && is_bone
        };
        let ancestors = skeleton.rig.chain(hips).skip(1);
        if let Some(root) = ancestors.take(MAX_CHAIN_JOINTS).find(is_root) {
            self.offer(Role::Root, root);
        }
    }
}

/// The bones that move the skin and are named for the hips or the spine, from the bottom up.
fn weighted_spine(skeleton: &Skeleton, names: &[Named], over_legs: usize) -> Vec<usize> {
    let is_spine = |named: &&Named| matches!(named.meaning, Meaning::Hips | Meaning::Spine);
    let mut joints: Vec<usize> = names
        .iter()
        .filter(is_spine)
        .map(|named| named.joint)
        .collect();
    joints.retain(|&joint| skeleton.kinds[joint] == JointKind::Weighted);
    let distance = |joint: usize| {
        skeleton
            .position(joint)
            .distance(skeleton.position(over_legs))
    };
    joints.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
    joints
}
