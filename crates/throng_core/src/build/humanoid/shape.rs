//! Finds the limbs of a body whose names say nothing.
//!
//! A pair of limbs is two branches of the same length that leave one joint. The two longest such
//! pairs are the legs and the arms, and the legs leave nearer to the root.

use glam::Vec3A;

use super::Roles;
use crate::build::skeleton::{JointKind, Skeleton};
use crate::rig::{Finger, Limb, Role, Side};

/// Two branches are twins if their lengths differ by less than this share.
const TWIN_TOLERANCE: f32 = 0.05;

/// A chain that turns by more than this, in radians, has a corner: an ankle, or a hip.
const CORNER_ANGLE: f32 = 0.6;

/// No more of a chain is looked at.
const MAX_LIMB_JOINTS: usize = 32;

/// The second pair of limbs is looked for among this many of the longest twins.
const MAX_TWINS: usize = 32;

/// A bone from the hips to the top of a leg is shorter than this share of the leg.
const MAX_HIP_BONE_LENGTH: f32 = 0.2;

/// What follows an ankle is shorter than this share of the leg.
const MAX_FOOT_LENGTH: f32 = 0.4;

/// The feet show a direction if together they reach forward by this share of the torso's height.
const MIN_FEET_REACH: f32 = 0.02;

/// A bone inside the palm is at least this many times as long as the first of its finger.
const PALM_BONE_RATIO: f32 = 1.5;

/// The skeleton without its meshes and controls.
struct Body<'a> {
    skeleton: &'a Skeleton<'a>,
    /// The children of each joint, the one that reaches furthest first.
    branches: Vec<Vec<usize>>,
    /// For each joint, the length of the longest chain that starts at it.
    reaches: Vec<f32>,
}

pub(super) fn find_limbs(skeleton: &Skeleton) -> Roles {
    let mut roles = Roles::default();
    let body = Body::new(skeleton);
    let Some([legs, arms]) = body.legs_and_arms() else {
        return roles;
    };
    let legs = legs.map(|top| body.leg(top));
    let arms = arms.map(|top| body.arm(top));

    let top_of = |limb: &[(Limb, usize)]| {
        let (_, top_joint) = limb[0];
        skeleton.position(top_joint)
    };
    let middle = |[first, second]: &[Vec<(Limb, usize)>; 2]| 0.5 * (top_of(first) + top_of(second));
    let up = middle(&arms) - middle(&legs);
    let left = up.cross(body.forward(&legs, up));
    for mut pair in [legs, arms] {
        let leftness = |limb: &[(Limb, usize)]| top_of(limb).dot(left);
        pair.sort_by(|a, b| leftness(b).total_cmp(&leftness(a)));
        for (side, limb) in Side::BOTH.into_iter().zip(pair) {
            for (limb, joint) in limb {
                roles.offer(Role::Limb(side, limb), joint);
            }
        }
    }
    for side in Side::BOTH {
        body.add_fingers(side, &mut roles);
    }
    roles
}

impl<'a> Body<'a> {
    fn new(skeleton: &'a Skeleton<'a>) -> Self {
        let has_skin = skeleton.kinds.contains(&JointKind::Weighted);
        let mut body = Self {
            skeleton,
            branches: vec![Vec::new(); skeleton.len()],
            reaches: vec![0.0; skeleton.len()],
        };
        for joint in (0..skeleton.len()).rev() {
            let mut branches = std::mem::take(&mut body.branches[joint]);
            let reach_through = |child: usize| body.distance(joint, child) + body.reaches[child];
            branches.sort_by(|&a, &b| reach_through(b).total_cmp(&reach_through(a)));
            body.reaches[joint] = branches.first().map_or(0.0, |&child| reach_through(child));

            let is_of_body = match skeleton.kinds[joint] {
                JointKind::Weighted => true,
                JointKind::Plain if !has_skin => true,
                _ => !branches.is_empty(),
            };
            if let Some(parent) = skeleton.parent(joint).filter(|_| is_of_body) {
                body.branches[parent].push(joint);
            }
            body.branches[joint] = branches;
        }
        body
    }

    fn distance(&self, from: usize, to: usize) -> f32 {
        self.offset(from, to).length()
    }

    fn offset(&self, from: usize, to: usize) -> Vec3A {
        self.skeleton.position(to) - self.skeleton.position(from)
    }

    /// The first joints of the legs, and those of the arms.
    fn legs_and_arms(&self) -> Option<[[usize; 2]; 2]> {
        let mut twins = Vec::new();
        for branches in &self.branches {
            // Branches of the same length are next to each other.
            let neighbours = branches.array_windows::<2>().copied();
            twins.extend(neighbours.filter(|&pair| self.are_twins(pair)));
        }
        twins.sort_by(|a, b| self.reaches[b[0]].total_cmp(&self.reaches[a[0]]));

        let longest = *twins.first()?;
        let is_apart = |pair: &[usize; 2]| {
            let is_in_longest = |joint| {
                longest
                    .iter()
                    .any(|&top| self.skeleton.is_under(joint, top))
            };
            !is_in_longest(pair[0]) && !is_in_longest(pair[1])
        };
        let second = twins.into_iter().take(MAX_TWINS).find(is_apart)?;

        let depth = |pair: &[usize; 2]| self.skeleton.rig.chain(pair[0]).count();
        let height = |pair: &[usize; 2]| self.skeleton.position(pair[0]).y;
        let mut pairs = [longest, second];
        pairs.sort_by(|a, b| {
            depth(a)
                .cmp(&depth(b))
                .then(height(a).total_cmp(&height(b)))
        });
        Some(pairs)
    }

    fn are_twins(&self, [first, second]: [usize; 2]) -> bool {
        let reach = self.reaches[first];
        let has_same_reach = (reach - self.reaches[second]).abs() < TWIN_TOLERANCE * reach;
        has_same_reach && self.chain(first).len() == self.chain(second).len()
    }

    /// The longest chain from a joint.
    fn chain(&self, top: usize) -> Vec<usize> {
        let next = |&joint: &usize| self.branches[joint].first().copied();
        std::iter::successors(Some(top), next)
            .take(MAX_LIMB_JOINTS)
            .collect()
    }

    /// The angle by which a chain turns at the joint with this index, which is not its first or last.
    fn turn_at(&self, chain: &[usize], index: usize) -> f32 {
        let before = self.offset(chain[index - 1], chain[index]);
        before.angle_between(self.offset(chain[index], chain[index + 1]))
    }

    /// The index of the joint that divides a part of a chain most evenly: a knee or an elbow. The
    /// others in between are twist bones.
    fn middle_of(&self, chain: &[usize], top: usize, end: usize) -> Option<usize> {
        let imbalance = |index: usize| {
            let upper = self.distance(chain[top], chain[index]);
            (upper - self.distance(chain[index], chain[end])).abs()
        };
        (top + 1..end).min_by(|&a, &b| imbalance(a).total_cmp(&imbalance(b)))
    }

    /// The first of the three joints in a row whose shorter bone is longest.
    fn longest_two_bones(&self, chain: &[usize]) -> usize {
        let shorter = |index: usize| {
            let upper = self.distance(chain[index], chain[index + 1]);
            upper.min(self.distance(chain[index + 1], chain[index + 2]))
        };
        let starts = 0..chain.len().saturating_sub(2);
        starts
            .max_by(|&a, &b| shorter(a).total_cmp(&shorter(b)))
            .unwrap_or(0)
    }

    /// The roles of the leg that starts at a joint, from the top down.
    fn leg(&self, first: usize) -> Vec<(Limb, usize)> {
        let chain = self.chain(first);
        let last = chain.len() - 1;
        // A short bone may lead sideways from the hips to the leg.
        let is_short =
            self.distance(chain[0], chain[1]) < MAX_HIP_BONE_LENGTH * self.reaches[first];
        let top = usize::from(last >= 3 && is_short && self.turn_at(&chain, 1) > CORNER_ANGLE);

        let is_ankle = |&index: &usize| {
            let is_low = self.reaches[chain[index]] < MAX_FOOT_LENGTH * self.reaches[chain[top]];
            is_low && self.turn_at(&chain, index) > CORNER_ANGLE
        };
        let ankle = (top + 2..last).find(is_ankle).unwrap_or(last);
        let knee = self.middle_of(&chain, top, ankle);
        let places = [
            (Limb::UpperLeg, Some(top)),
            (Limb::LowerLeg, knee),
            (Limb::Foot, Some(ankle)),
            (Limb::Toes, Some(ankle + 1)),
        ];
        joints_at(&chain, places)
    }

    /// The roles of the arm that starts at a joint, the upper arm first.
    fn arm(&self, first: usize) -> Vec<(Limb, usize)> {
        let chain = self.chain(first);
        let has_fingers = |&index: &usize| {
            let branches = self.branches[chain[index]].iter();
            branches
                .filter(|&&branch| self.reaches[branch] > 0.0)
                .count()
                >= 2
        };
        // With fingers the hand is certain, so there can be twist bones on the way to it.
        let (top, hand) = match (2..chain.len()).find(has_fingers) {
            Some(hand) => (usize::from(hand >= 3), hand),
            None => {
                let top = self.longest_two_bones(&chain);
                (top, (top + 2).min(chain.len() - 1))
            }
        };
        let places = [
            (Limb::UpperArm, Some(top)),
            (Limb::LowerArm, self.middle_of(&chain, top, hand)),
            (Limb::Hand, Some(hand)),
            (Limb::Shoulder, top.checked_sub(1)),
        ];
        joints_at(&chain, places)
    }

    /// The way that the feet point. Without toes or a skin to tell, it is glTF's forward.
    fn forward(&self, legs: &[Vec<(Limb, usize)>; 2], up: Vec3A) -> Vec3A {
        let mut forward = Vec3A::ZERO;
        for &(_, foot) in legs
            .iter()
            .flatten()
            .filter(|(limb, _)| *limb == Limb::Foot)
        {
            let toes = self.skeleton.children[foot].first();
            let toes = toes.map(|&toes| self.skeleton.position(toes));
            if let Some(ahead) = toes.or_else(|| self.skeleton.skin_centre(foot)) {
                forward += (ahead - self.skeleton.position(foot)).reject_from(up);
            }
        }
        let is_clear = forward.length() > MIN_FEET_REACH * up.length();
        if is_clear { forward } else { Vec3A::Z }
    }

    /// The thumb is the finger whose first knuckle is nearest to the wrist. The others follow it.
    fn add_fingers(&self, side: Side, roles: &mut Roles) {
        let Some(hand) = roles.limb(side, Limb::Hand) else {
            return;
        };
        let branches = self.branches[hand].iter().take(Finger::ALL.len());
        let mut fingers: Vec<Vec<usize>> = branches.map(|&first| self.chain(first)).collect();
        fingers.retain(|finger| finger.len() >= 2);
        for finger in &mut fingers {
            // Some fingers start with a bone inside the palm.
            if let [first, second, third, _, ..] = finger[..]
                && self.distance(first, second) > self.distance(hand, first)
                && self.distance(first, second) > PALM_BONE_RATIO * self.distance(second, third)
            {
                finger.remove(0);
            }
        }

        let sort_from = |fingers: &mut [Vec<usize>], from: usize| {
            fingers.sort_by(|a, b| {
                self.distance(from, a[0])
                    .total_cmp(&self.distance(from, b[0]))
            });
        };
        sort_from(&mut fingers, hand);
        let [thumb, others @ ..] = &mut fingers[..] else {
            return;
        };
        sort_from(others, thumb[thumb.len() - 1]);
        for (finger, joints) in Finger::ALL.into_iter().zip(fingers) {
            for (segment, joint) in joints.into_iter().take(Finger::SEGMENTS).enumerate() {
                roles.offer(Role::Finger(side, finger, segment), joint);
            }
        }
    }
}

/// Looks each index up in a chain, and leaves out those that it lacks.
fn joints_at(chain: &[usize], places: [(Limb, Option<usize>); 4]) -> Vec<(Limb, usize)> {
    let look_up = |(limb, index): (Limb, Option<usize>)| Some((limb, *chain.get(index?)?));
    places.into_iter().filter_map(look_up).collect()
}
