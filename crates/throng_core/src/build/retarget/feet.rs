//! Keeps planted feet planted, on legs of other proportions than the clip was made for.
//!
//! A foot that is near the floor is put where the source's is, but as far apart as the target's hips
//! ask for. While that one stands still, so does this one. The knee then bends to reach it.

use glam::Vec3A;

use super::Retargeter;
use super::alignment::swing;
use super::pose::{Placed, SourcePose, heading_of};
use crate::build::humanoid::Stance;
use crate::rig::{Limb, Role, Side};

/// A foot is held fully up to the first of these heights, and not at all from the second. They are
/// shares of a leg's length.
const HELD_HEIGHT: f32 = 0.06;
const FREE_HEIGHT: f32 = 0.25;

/// The furthest that the body is lowered for a foot that it cannot reach, as such a share.
const MAX_CROUCH: f32 = 0.3;

/// A knee is nudged forwards by this share of the thigh's length, so that a straight leg has a side
/// to bend to.
const KNEE_NUDGE: f32 = 0.02;

/// The links of a leg, and where its ankle is to be.
struct Leg {
    hip: usize,
    knee: usize,
    ankle: usize,
    goal: Vec3A,
    /// How firmly it is held there, in 0..=1.
    hold: f32,
}

impl Retargeter<'_> {
    pub(super) fn plant_feet(&self, source: &SourcePose, pose: &mut [Placed]) {
        let Some([stance, _]) = self.stances else {
            return;
        };
        let legs = Side::BOTH.map(|side| self.leg(side, &stance, source, pose));
        let crouches = legs
            .iter()
            .flatten()
            .map(|leg| leg.hold * leg.crouch(pose, stance.up()));
        let crouch = crouches
            .fold(0.0, f32::max)
            .min(MAX_CROUCH * stance.leg_length);
        self.move_body(pose, -crouch * stance.up());

        for leg in legs.iter().flatten() {
            let before = pose.to_vec();
            leg.reach(pose, stance.model_from_body * Vec3A::Z);
            self.take_along(leg, &before, pose);
        }
    }

    /// Works out where one ankle is to be, and how firmly. `None` if a bone of the leg has no link.
    fn leg(
        &self,
        side: Side,
        stance: &Stance,
        source: &SourcePose,
        pose: &[Placed],
    ) -> Option<Leg> {
        let [hip, knee, ankle] = Limb::LEG.map(|limb| self.link_of(Role::Limb(side, limb)));
        let (hip, knee, ankle) = (hip?, knee?, ankle?);
        let up = stance.up();
        let target_reference = |link: usize| self.target.skeleton.position(self.links[link].joint);
        let source_reference =
            |link: usize| source.reference_position(self.links[link].source.joint);
        let source_now = |link: usize| source.position(self.links[link].source.joint);

        // Each foot turns with its own heading, so this does not change while it is planted.
        let left = stance.model_from_body * Vec3A::X;
        let heading = heading_of(pose[ankle].turn, up);
        let opposite = self.link_of(Role::Limb(side.other(), Limb::UpperLeg))?;
        let target_width =
            (target_reference(hip) - target_reference(opposite)).project_onto_normalized(left);
        let source_width = target_width.normalize_or_zero()
            * source_reference(hip).distance(source_reference(opposite));
        let mut goal = source_now(ankle) + heading * (target_width - source_width) * 0.5;
        let mut height = (source_now(ankle) - target_reference(ankle)).dot(up);

        // With its heel lifted, a foot stands on its toes, and a longer one lifts its ankle higher.
        if let Some(toes) = self.link_of(Role::Limb(side, Limb::Toes)) {
            let flat = target_reference(toes) - target_reference(ankle);
            let tilted = pose[ankle].turn * flat;
            let source_tilted = source_now(toes) - source_now(ankle);
            let source_flat = pose[ankle].turn.inverse() * source_tilted;
            if tilted.dot(up) < flat.dot(up) {
                goal += source_tilted - tilted + heading * (flat - source_flat);
                height += (source_tilted - source_flat).dot(up);
            }
        }

        let lift = (height / stance.leg_length - HELD_HEIGHT) / (FREE_HEIGHT - HELD_HEIGHT);
        let hold = 1.0 - lift.clamp(0.0, 1.0);
        Some(Leg {
            hip,
            knee,
            ankle,
            goal,
            hold,
        })
    }

    /// Moves what hangs from a leg, such as its toes, as the leg has moved since `before`.
    fn take_along(&self, leg: &Leg, before: &[Placed], pose: &mut [Placed]) {
        for (index, link) in self.links.iter().enumerate() {
            let is_of_leg = [leg.hip, leg.knee, leg.ankle].contains(&index);
            if let Some(carrier) = link.carrier.filter(|_| !is_of_leg) {
                let change = pose[carrier].turn * before[carrier].turn.inverse();
                let offset = before[index].position - before[carrier].position;
                pose[index].position = pose[carrier].position + change * offset;
                pose[index].turn = change * before[index].turn;
            }
        }
    }
}

impl Leg {
    fn bones(&self, pose: &[Placed]) -> [Vec3A; 2] {
        let [hip, knee, ankle] = [self.hip, self.knee, self.ankle].map(|link| pose[link].position);
        [knee - hip, ankle - knee]
    }

    /// How far the hip must come down for the straight leg to reach its goal.
    fn crouch(&self, pose: &[Placed], up: Vec3A) -> f32 {
        let [thigh, shin] = self.bones(pose);
        let from_goal = pose[self.hip].position - self.goal;
        let across = from_goal.reject_from_normalized(up).length_squared();
        let most_height = ((thigh.length() + shin.length()).powi(2) - across)
            .max(0.0)
            .sqrt();
        from_goal.dot(up) - most_height
    }

    /// Bends the knee, in the way that it points, until the ankle is at its goal.
    fn reach(&self, pose: &mut [Placed], forward: Vec3A) {
        let [thigh, shin] = self.bones(pose);
        let hip = pose[self.hip].position;
        let to_goal = pose[self.ankle].position.lerp(self.goal, self.hold) - hip;
        let Some(along) = to_goal.try_normalize() else {
            return;
        };
        let whole_swing = swing(thigh + shin, along);

        // A leg that is nearly straight points its knee wherever its thigh faces.
        let facing = pose[self.hip].turn * forward * KNEE_NUDGE * thigh.length();
        let outwards = (whole_swing * (thigh + facing)).reject_from_normalized(along);

        // By the law of cosines, the knee is `to_knee` along the line to the goal, and `bulge` off it.
        let distance = to_goal.length().min(thigh.length() + shin.length());
        let to_knee = (distance * distance + thigh.length_squared() - shin.length_squared())
            / (2.0 * distance);
        let to_knee = to_knee.max(-thigh.length()).min(thigh.length());
        let bulge = (thigh.length_squared() - to_knee * to_knee).max(0.0).sqrt();
        let new_thigh = along * to_knee + outwards.normalize_or_zero() * bulge;
        let new_shin = (along * distance - new_thigh).normalize_or_zero() * shin.length();

        pose[self.hip].turn = swing(thigh, new_thigh) * pose[self.hip].turn;
        pose[self.knee].turn = swing(shin, new_shin) * pose[self.knee].turn;
        pose[self.knee].position = hip + new_thigh;
        pose[self.ankle].position = hip + new_thigh + new_shin;
    }
}
