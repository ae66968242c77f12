//! The `steer` stage: changes single joints after blending. First come overrides, offsets, look-at
//! and two-bone IK, then a [`written`] pose, and last the [`springs`].
//!
//! Each [`Steering`] reads and writes local transforms, and sees the results of those before it.
//! Look-at and IK change nothing where bones are too large or too small to work with in `f32`.

mod rotations;
mod springs;
mod two_bone;
mod written;

use glam::{Affine3A, Vec2, Vec3, Vec3A};

use super::blend::blend_joint;
use crate::math::{Trs, slerp};
use crate::program::{Action, JointChanges, Steering, SteeringKind};
use crate::rig::Rig;
use rotations::{is_rotation, limit_angle, shortest_arc};
pub use springs::SpringState;
pub(crate) use springs::swing;
use two_bone::Limb;

/// Applies all of a program's steering to `locals`, and then its written pose.
pub(crate) fn change_joints(rig: &Rig, changes: &JointChanges, locals: &mut [Trs]) {
    for steering in changes.steering_in_model_space() {
        steer(&rig.parents, &steering, locals);
    }
    for written in changes.written {
        if let Some(steering) = changes.steering_for(written, rig, locals) {
            steer(&rig.parents, &steering, locals);
        }
    }
}

/// Applies one steering, whose points are in model space. `parents` has the parent of each joint.
#[inline(always)]
pub(crate) fn steer(parents: &[Option<u16>], steering: &Steering, locals: &mut [Trs]) {
    let Steering { joint, weight, .. } = *steering;
    let local = locals[joint];
    match steering.kind {
        SteeringKind::Replace { to, channels } => {
            locals[joint] = replace(&local, &to, channels * weight);
        }
        SteeringKind::Offset(offset) => {
            locals[joint] = blend_joint(Action::Add, &local, &offset, weight);
        }
        SteeringKind::LookAt {
            target,
            forward,
            half_limit,
        } => {
            if let Some(parent_from_model) = parent_from_model(parents, locals, joint) {
                let target = parent_from_model.transform_point3a(target);
                locals[joint] = look_at(&local, target, forward, half_limit, weight);
            }
        }
        SteeringKind::Reach { target, pole } => reach(parents, locals, steering, target, pole),
    }
}

/// Blends towards `to`, with a weight each for translation, rotation and scale.
#[inline]
fn replace(local: &Trs, to: &Trs, weights: Vec3) -> Trs {
    // Most overrides take a rotation whole or not at all, and a slerp is slow.
    let rotation = match weights.y {
        0.0 => local.rotation,
        1.0 => to.rotation,
        weight => slerp(local.rotation, to.rotation, weight),
    };
    Trs {
        translation: local.translation.lerp(to.translation, weights.x),
        rotation,
        scale: local.scale.lerp(to.scale, weights.z),
    }
}

/// Turns a joint's `forward` axis towards `target`, which is in its parent's space.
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

/// Turns the parent and grandparent of the steered joint, to put it on `target`. `target` and
/// `pole` are in model space.
fn reach(
    parents: &[Option<u16>],
    locals: &mut [Trs],
    steering: &Steering,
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
        upper: locals[upper_joint],
        middle: locals[middle_joint],
        end_translation: locals[steering.joint].translation,
    };
    let from_upper = |point| parent_from_model.transform_point3a(point) - limb.upper.translation;
    let solved = limb.solve(from_upper(target), pole.map(from_upper));
    if !is_rotation(solved.upper) || !is_rotation(solved.middle) {
        return;
    }

    limb.upper.rotation = slerp(limb.upper.rotation, solved.upper, steering.weight);
    limb.middle.rotation = slerp(limb.middle.rotation, solved.middle, steering.weight);
    locals[upper_joint] = limb.upper;
    locals[middle_joint] = limb.middle;
}

/// The matrix from model space to the space of a joint's parent, if that has an inverse.
fn parent_from_model(parents: &[Option<u16>], locals: &[Trs], joint: usize) -> Option<Affine3A> {
    inverse_of_space(model_from_parent(parents, locals, joint))
}

/// The product of the local transforms of a joint's ancestors.
fn model_from_parent(parents: &[Option<u16>], locals: &[Trs], joint: usize) -> Affine3A {
    let mut model_from_parent = Affine3A::IDENTITY;
    let mut next_ancestor = parents[joint];
    while let Some(ancestor) = next_ancestor.map(usize::from) {
        model_from_parent = locals[ancestor].to_affine() * model_from_parent;
        next_ancestor = parents[ancestor];
    }
    model_from_parent
}

/// `None` if a scale has collapsed the space, or has made it too large to invert.
#[inline]
fn inverse_of_space(matrix: Affine3A) -> Option<Affine3A> {
    const MIN_DETERMINANT: f32 = 1e-24;
    const MAX_DETERMINANT: f32 = 1e37;
    let volume = matrix.matrix3.determinant().abs();
    let is_invertible = volume > MIN_DETERMINANT && volume < MAX_DETERMINANT;
    is_invertible.then(|| matrix.inverse())
}
