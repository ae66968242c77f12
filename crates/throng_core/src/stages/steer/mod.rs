//! The `steer` stage: changes single joints after blending, by override, offset, look-at or
//! two-bone IK.
//!
//! Each [`Steering`] reads and writes local transforms, and sees the results of those before it.
//! Look-at and IK change nothing where bones are too large or too small to work with in `f32`.

mod rotations;
mod two_bone;

use glam::{Affine3A, Vec2, Vec3, Vec3A};

use super::blend::blend_joint;
use crate::math::{Trs, slerp};
use crate::program::{Action, Steering, SteeringKind};
use rotations::{is_rotation, limit_angle, shortest_arc};
use two_bone::Limb;

/// Local transforms that steering reads and writes: a whole pose, or one evaluated on demand.
pub(crate) trait Locals {
    fn get(&mut self, joint: usize) -> Trs;
    fn set(&mut self, joint: usize, local: Trs);
}

impl Locals for [Trs] {
    fn get(&mut self, joint: usize) -> Trs {
        self[joint]
    }

    fn set(&mut self, joint: usize, local: Trs) {
        self[joint] = local;
    }
}

/// Applies each of `steerings` to `locals`, in order. `parents` has the parent of each joint.
pub(crate) fn steer(
    parents: &[Option<u16>],
    steerings: &[Steering],
    locals: &mut (impl Locals + ?Sized),
) {
    for steering in steerings {
        let Steering { joint, weight, .. } = *steering;
        let local = locals.get(joint);
        let steered = match steering.kind {
            SteeringKind::Replace { to, channels } => replace(&local, &to, channels * weight),
            SteeringKind::Offset(offset) => blend_joint(Action::Add, &local, &offset, weight),
            SteeringKind::LookAt {
                target,
                forward,
                half_limit,
            } => {
                let Some(parent_from_model) = parent_from_model(parents, locals, joint) else {
                    continue;
                };
                let target = parent_from_model.transform_point3a(target);
                look_at(&local, target, forward, half_limit, weight)
            }
            SteeringKind::Reach { target, pole } => {
                reach(parents, locals, steering, local, target, pole);
                // The end of the limb keeps its transform. Storing it spares a pose that is
                // evaluated on demand from blending it again.
                local
            }
        };
        locals.set(joint, steered);
    }
}

/// Blends towards `to`, with a weight each for translation, rotation and scale.
#[inline]
fn replace(local: &Trs, to: &Trs, weights: Vec3) -> Trs {
    Trs {
        translation: local.translation.lerp(to.translation, weights.x),
        rotation: slerp(local.rotation, to.rotation, weights.y),
        scale: local.scale.lerp(to.scale, weights.z),
    }
}

/// Turns a joint's `forward` axis towards `target`, which is in its parent's space.
#[inline]
fn look_at(local: &Trs, target: Vec3A, forward: Vec3A, half_limit: Vec2, weight: f32) -> Trs {
    let facing = local.rotation * (local.scale * forward);
    let full_turn = shortest_arc(facing, target - local.translation);
    if !is_rotation(full_turn) {
        return *local;
    }
    let turn = limit_angle(full_turn, half_limit);
    Trs {
        rotation: slerp(local.rotation, turn * local.rotation, weight),
        ..*local
    }
}

/// Turns the parent and grandparent of the steered joint, whose local transform is `end`, to put it
/// on `target`. `target` and `pole` are in model space.
#[inline]
fn reach(
    parents: &[Option<u16>],
    locals: &mut (impl Locals + ?Sized),
    steering: &Steering,
    end: Trs,
    target: Vec3A,
    pole: Option<Vec3A>,
) {
    let Some(middle_joint) = parents[steering.joint].map(usize::from) else {
        return;
    };
    let Some(upper_joint) = parents[middle_joint].map(usize::from) else {
        return;
    };
    let Some(parent_from_model) = parent_from_model(parents, locals, upper_joint) else {
        return;
    };

    let mut limb = Limb {
        upper: locals.get(upper_joint),
        middle: locals.get(middle_joint),
        end_translation: end.translation,
    };
    let from_upper = |point| parent_from_model.transform_point3a(point) - limb.upper.translation;
    let solved = limb.solve(from_upper(target), pole.map(from_upper));
    if !is_rotation(solved.upper) || !is_rotation(solved.middle) {
        return;
    }

    limb.upper.rotation = slerp(limb.upper.rotation, solved.upper, steering.weight);
    limb.middle.rotation = slerp(limb.middle.rotation, solved.middle, steering.weight);
    locals.set(upper_joint, limb.upper);
    locals.set(middle_joint, limb.middle);
}

/// The matrix from model space to the space of a joint's parent. It is `None` if an ancestor's
/// scale has collapsed that space, or has made it too large to invert.
fn parent_from_model(
    parents: &[Option<u16>],
    locals: &mut (impl Locals + ?Sized),
    joint: usize,
) -> Option<Affine3A> {
    const MIN_DETERMINANT: f32 = 1e-24;
    const MAX_DETERMINANT: f32 = 1e37;
    let mut model_from_parent = Affine3A::IDENTITY;
    let mut next_ancestor = parents[joint];
    while let Some(ancestor) = next_ancestor.map(usize::from) {
        model_from_parent = locals.get(ancestor).to_affine() * model_from_parent;
        next_ancestor = parents[ancestor];
    }
    let volume = model_from_parent.matrix3.determinant().abs();
    let is_invertible = volume > MIN_DETERMINANT && volume < MAX_DETERMINANT;
    is_invertible.then(|| model_from_parent.inverse())
}
