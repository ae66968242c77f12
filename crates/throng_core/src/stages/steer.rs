//! Changes local transforms after blending: overrides, offsets, look-at and two-bone IK.

use glam::{Affine3A, Quat, Vec2, Vec3A};

use super::blend::combine;
use crate::math::{Trs, slerp};
use crate::program::{Action, Steering, SteeringKind};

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

pub(crate) fn steer(
    parents: &[Option<u16>],
    steering: &[Steering],
    locals: &mut (impl Locals + ?Sized),
) {
    let parent = |joint: usize| parents[joint].map(usize::from);
    for &Steering {
        joint,
        weight,
        kind,
    } in steering
    {
        let mut local = locals.get(joint);
        match kind {
            SteeringKind::Replace { to, channels } => {
                let weights = channels * weight;
                local.translation = local.translation.lerp(to.translation, weights.x);
                local.rotation = slerp(local.rotation, to.rotation, weights.y);
                local.scale = local.scale.lerp(to.scale, weights.z);
            }
            SteeringKind::Offset(by) => local = combine(Action::Add, &local, &by, weight),
            SteeringKind::LookAt {
                target,
                forward,
                half_limit,
            } => {
                let Some(parent_from_model) = parent_from_model(parents, locals, joint) else {
                    continue;
                };
                let toward = parent_from_model.transform_point3a(target) - local.translation;
                let turn = limited(
                    arc(local.rotation * (local.scale * forward), toward),
                    half_limit,
                );
                local.rotation = slerp(local.rotation, turn * local.rotation, weight);
            }
            SteeringKind::Reach { target, pole } => {
                let Some((middle, upper)) =
                    parent(joint).and_then(|middle| Some((middle, parent(middle)?)))
                else {
                    continue;
                };
                let Some(parent_from_model) = parent_from_model(parents, locals, upper) else {
                    continue;
                };
                let limb = [locals.get(upper), locals.get(middle), local];
                let from_root =
                    |point| parent_from_model.transform_point3a(point) - limb[0].translation;
                let solved = reach(&limb, from_root(target), pole.map(from_root));
                for ((joint, local), rotation) in [upper, middle].into_iter().zip(limb).zip(solved)
                {
                    locals.set(
                        joint,
                        Trs {
                            rotation: slerp(local.rotation, rotation, weight),
                            ..local
                        },
                    );
                }
            }
        }
        locals.set(joint, local);
    }
}

/// `None` where an ancestor has collapsed the space.
fn parent_from_model(
    parents: &[Option<u16>],
    locals: &mut (impl Locals + ?Sized),
    joint: usize,
) -> Option<Affine3A> {
    let mut model_from_parent = Affine3A::IDENTITY;
    let mut above = parents[joint];
    while let Some(ancestor) = above.map(usize::from) {
        model_from_parent = locals.get(ancestor).to_affine() * model_from_parent;
        above = parents[ancestor];
    }
    (model_from_parent.matrix3.determinant().abs() > 1e-24).then(|| model_from_parent.inverse())
}

/// A vector shorter than this has no direction.
const TINY: f32 = 1e-12;
/// Below this sine, a limb counts as straight and does not say which way it bends.
const STRAIGHT: f32 = 5e-3;

/// The new rotations of a limb's upper and middle joints. `target` and `pole` are relative to the
/// upper joint, in its parent's space.
fn reach([upper, middle, end]: &[Trs; 3], target: Vec3A, pole: Option<Vec3A>) -> [Quat; 2] {
    let to_parent = |vector: Vec3A| upper.rotation * (upper.scale * vector);
    let (first, second) = (
        middle.translation,
        middle.rotation * (middle.scale * end.translation),
    );
    let (first_length, second_length) = (first.length(), second.length());
    let scale = upper.scale.abs().max_element();
    if first_length.min(second_length) <= 1e-6 * first_length.max(second_length) || scale < TINY {
        return [
            arc(to_parent(first + second), target) * upper.rotation,
            middle.rotation,
        ];
    }

    // Bend the middle joint, in the plane of `along` and `across`, until the limb has the length.
    let along = first / first_length;
    let mut across = second.reject_from_normalized(along) / second_length;
    if across.length() < STRAIGHT {
        let toward = pole.map_or(Vec3A::ZERO, |pole| {
            upper.scale * (upper.rotation.conjugate() * pole)
        });
        across = -toward.reject_from_normalized(along);
        if across.length() <= STRAIGHT * toward.length() {
            across = perpendicular(along);
        }
    }
    let across = across.normalize();
    let distance = target.length() / scale;
    let squares = distance * distance - first_length * first_length - second_length * second_length;
    let cosine = (squares / (2.0 * first_length * second_length)).clamp(-1.0, 1.0);
    let sine = (1.0 - cosine * cosine).sqrt();
    let hinge = along.cross(across);
    let bent = along * cosine + across * sine;
    let flat = second.reject_from_normalized(hinge);
    let middle_rotation = twist(hinge, flat, bent) * arc(second, flat) * middle.rotation;

    // Swing the limb onto the target, then roll it about that line to face the pole.
    let tip = Vec2::new(first_length + second_length * cosine, second_length * sine);
    if distance.min(tip.length()) <= 1e-4 * (first_length + second_length) {
        return [upper.rotation, middle_rotation];
    }
    let mut swing = arc(to_parent(along * tip.x + across * tip.y), target);
    if let Some(pole) = pole {
        let line = target.normalize();
        let aside = pole.reject_from_normalized(line);
        if aside.length() > STRAIGHT * pole.length() {
            swing = twist(
                line,
                swing * to_parent(along * tip.y - across * tip.x),
                aside,
            ) * swing;
        }
    }
    [swing * upper.rotation, middle_rotation]
}

/// The shortest turn from one direction to another, or none if either vector has no direction.
fn arc(from: Vec3A, to: Vec3A) -> Quat {
    if from.length().min(to.length()) < TINY {
        return Quat::IDENTITY;
    }
    let from = from.normalize();
    let halfway = from + to.normalize();
    if halfway.length() < 1e-4 {
        return Quat::from_vec4(perpendicular(from).extend(0.0));
    }
    Quat::from_vec4(from.cross(halfway).extend(from.dot(halfway)).normalize())
}

/// The turn about the unit `axis` between two directions that are square to it.
fn twist(axis: Vec3A, from: Vec3A, to: Vec3A) -> Quat {
    let turn = Vec2::new(from.dot(to), from.cross(to).dot(axis));
    let length = turn.length();
    // Each of the two half-angle forms loses its precision where the other is best.
    let half = if turn.x >= 0.0 {
        Vec2::new(length + turn.x, turn.y)
    } else {
        Vec2::new(turn.y, length - turn.x)
    };
    if length < TINY {
        return Quat::IDENTITY;
    }
    let half = half.normalize();
    Quat::from_vec4((axis * half.y).extend(half.x))
}

fn limited(turn: Quat, half_limit: Vec2) -> Quat {
    let sine = turn.xyz().length();
    if sine * half_limit.x <= turn.w * half_limit.y || sine < TINY {
        return turn;
    }
    Quat::from_vec4((turn.xyz() * (half_limit.y / sine)).extend(half_limit.x))
}

fn perpendicular(unit: Vec3A) -> Vec3A {
    unit.cross(if unit.x.abs() < 0.6 {
        Vec3A::X
    } else {
        Vec3A::Y
    })
    .normalize()
}
