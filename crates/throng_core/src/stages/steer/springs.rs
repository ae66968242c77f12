//! Moves spring bones on by one frame, and turns each to point at its tip.
//!
//! A bone never pulls on its parent, so the bones are taken one after another, from the top. Each
//! cuts the frame into substeps, through which its head, its animated direction and its colliders
//! move evenly from where they were in the last frame. So the frame rate hardly matters.
//!
//! Everything is in centred space, which has the world's axes and its origin at the model's.

use glam::{Affine3A, Mat3A, Vec3A};

use super::rotations::{MAX_LENGTH, MIN_LENGTH, is_rotation, shortest_arc};
use super::{inverse_of_space, model_from_parent};
use crate::math::{Capsule, Trs, slerp};
use crate::springs::{MAX_TURN_RATE, SpringJoint, SpringRig, SpringStep};

/// What one character's springs remember from frame to frame, on the CPU back end.
#[derive(Debug, Default)]
pub struct SpringState {
    bones: Vec<BoneState>,
    colliders: Vec<MovingCollider>,
}

#[derive(Clone, Copy, Debug, Default)]
struct BoneState {
    /// From the head to the tip. It is zero if the bone could not be simulated.
    offset: Vec3A,
    /// The tip's velocity in the world, so it includes the character's own.
    velocity: Vec3A,
    head: Vec3A,
    /// The offset that the animation gives it.
    animated_offset: Vec3A,
}

#[derive(Clone, Copy, Debug)]
struct MovingCollider {
    before: Capsule,
    now: Capsule,
}

/// Moves all of one character's spring bones on by `step`, and turns them in `locals`.
pub(crate) fn swing(
    parents: &[Option<u16>],
    centred_from_model: Mat3A,
    springs: &SpringRig,
    step: &SpringStep,
    state: &mut SpringState,
    locals: &mut [Trs],
) {
    let centred_from_model = Affine3A::from_mat3(centred_from_model.into());
    let find_parent = |locals: &[Trs], joint: usize| {
        centred_from_model * model_from_parent(parents, locals, joint)
    };

    // Put the colliders in their places.
    if step.starts_afresh {
        state.bones.clear();
        state.colliders.clear();
    }
    for (index, &(joint, shape)) in springs.colliders.iter().enumerate() {
        let matrix = find_parent(locals, joint) * locals[joint].to_affine();
        state.move_collider(index, place_collider(shape, &matrix));
    }

    // Swing the bones. Most are the child of the one before, whose matrix is then at hand.
    state
        .bones
        .resize(springs.joints.len(), BoneState::default());
    let mut last_joint = None;
    let mut centred_from_last = Affine3A::IDENTITY;
    for (spring, bone) in springs.joints.iter().zip(&mut state.bones) {
        let parent = parents[spring.joint].map(usize::from);
        let centred_from_parent = if parent.is_some() && parent == last_joint {
            centred_from_last
        } else {
            find_parent(locals, spring.joint)
        };
        let swinging = SwingingBone {
            spring,
            step,
            collider_list: &springs.collider_lists[spring.colliders.clone()],
            colliders: &state.colliders,
        };
        let local = &mut locals[spring.joint];
        *bone = swinging.turn(centred_from_parent, local, *bone);
        last_joint = Some(spring.joint);
        centred_from_last = centred_from_parent * local.to_affine();
    }
}

fn place_collider(shape: Capsule, centred_from_joint: &Affine3A) -> Capsule {
    Capsule::new(
        centred_from_joint.transform_point3(shape.start),
        centred_from_joint.transform_point3(shape.end),
        shape.radius * centred_from_joint.x_axis.length(),
    )
}

impl SpringState {
    /// Colliders must be moved in order. One that is new has stood still.
    fn move_collider(&mut self, index: usize, now: Capsule) {
        match self.colliders.get_mut(index) {
            Some(collider) => {
                collider.before = collider.now;
                collider.now = now;
            }
            None => self.colliders.push(MovingCollider { before: now, now }),
        }
    }
}

/// Whether a vector has a direction, and a length that can be squared. It has not if it is NaN.
fn is_usable(vector: Vec3A) -> bool {
    (MIN_LENGTH..MAX_LENGTH).contains(&vector.length())
}

/// `vector` with this length, or `fallback` if it has no direction.
fn with_length(vector: Vec3A, length: f32, fallback: Vec3A) -> Vec3A {
    if is_usable(vector) {
        vector * (length / vector.length())
    } else {
        fallback
    }
}

/// One bone in one frame.
struct SwingingBone<'a> {
    spring: &'a SpringJoint,
    step: &'a SpringStep,
    /// The indices of the `colliders` that this bone can touch.
    collider_list: &'a [u32],
    colliders: &'a [MovingCollider],
}

impl SwingingBone<'_> {
    /// Turns `local`, and returns the bone's new state.
    fn turn(&self, centred_from_parent: Affine3A, local: &mut Trs, before: BoneState) -> BoneState {
        let facing = local.rotation * (local.scale * self.spring.tip);
        let animated_offset = centred_from_parent.matrix3 * facing;
        let Some(parent_from_centred) = inverse_of_space(centred_from_parent) else {
            return BoneState::default();
        };
        if !is_usable(animated_offset) {
            return BoneState::default();
        }

        let animated = BoneState {
            offset: animated_offset,
            velocity: self.step.travel * self.step.frames_per_second,
            head: centred_from_parent.transform_point3a(local.translation),
            animated_offset,
        };
        let has_past = is_usable(before.offset) && before.velocity.length() < MAX_LENGTH;
        let start = if has_past { &before } else { &animated };
        let state = self.simulate(start, &animated);

        let turn = shortest_arc(facing, parent_from_centred.matrix3 * state.offset);
        if is_rotation(turn) {
            local.rotation = slerp(local.rotation, turn * local.rotation, self.step.weight);
        }
        state
    }

    /// Moves the tip on from `before`, while its head and its animation go to where `animated` has them.
    fn simulate(&self, before: &BoneState, animated: &BoneState) -> BoneState {
        let (spring, step) = (self.spring, self.step);
        let seconds = step.substep_seconds;
        let length = animated.offset.length();
        let head_velocity = (animated.head - before.head + step.travel) * step.frames_per_second;

        // Damping pulls the tip's velocity towards the head's, and drag towards the wind's. Half of
        // that acts on the velocity before a substep and half on the one after, so that the length of
        // a substep hardly matters. The first half can at most stop the tip.
        let steady_push = spring.gravity + spring.damping * head_velocity + spring.drag * step.wind;
        let slowing = seconds * (spring.damping + spring.drag);
        let kept_share = (1.0 - 0.5 * slowing).max(0.0);
        let resistance = kept_share + slowing;

        let mut offset = with_length(before.offset, length, animated.offset);
        let mut velocity = before.velocity;
        let share_of_frame = 1.0 / step.substep_count.max(1) as f32;
        for substep in 0..step.substep_count {
            let start = substep as f32 * share_of_frame;
            let goal = before.animated_offset.lerp(animated.offset, start);
            let push = steady_push + spring.stiffness * (goal - offset);
            let free_velocity = (velocity * kept_share + push * seconds) / resistance;
            let about_head = (free_velocity - head_velocity).reject_from(offset);
            let sideways = about_head.clamp_length_max(MAX_TURN_RATE * length) * seconds;
            // The bone pulls the tip in along its old direction, which loses no energy.
            let drawn_in = (1.0 - sideways.length_squared() / (length * length)).sqrt();
            let mut moved = offset * drawn_in + sideways;

            let end = start + share_of_frame;
            let head = before.head.lerp(animated.head, end);
            for &index in self.collider_list {
                let collider = &self.colliders[index as usize];
                moved = self.push_out(collider, end, head, moved, length);
            }
            velocity = head_velocity + (moved - offset) / seconds;
            offset = moved;
        }
        BoneState {
            offset,
            velocity,
            ..*animated
        }
    }

    /// The offset once its tip has left a collider, which is `share` of the way through the frame.
    fn push_out(
        &self,
        collider: &MovingCollider,
        share: f32,
        head: Vec3A,
        offset: Vec3A,
        length: f32,
    ) -> Vec3A {
        let MovingCollider { before, now } = collider;
        let capsule = Capsule::new(
            before.start.lerp(now.start, share),
            before.end.lerp(now.end, share),
            now.radius + self.spring.radius_share * length,
        );
        let tip = head + offset;
        let outwards = tip - Vec3A::from(capsule.nearest_on_axis(tip.into()));
        if outwards.length() < capsule.radius {
            let push = with_length(outwards, capsule.radius, outwards) - outwards;
            with_length(offset + push, length, offset)
        } else {
            offset
        }
    }
}
