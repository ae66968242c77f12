//! Puts a game's [`Steer`] into the terms that a back end needs.
//!
//! The game may leave things out or give them unnormalised. In a [`Steering`], defaults are filled
//! in, and rotations and axes have unit length.

use std::f32::consts::PI;

use glam::{DVec3, Vec2, Vec3, Vec3A};

use super::steer::{Goal, Steer};
use crate::math::{Trs, normalize_rotation};
use crate::program::{Steering, SteeringKind};
use crate::rig::Rig;

impl Steer {
    /// The steering of the joint with this index in `rig`. Its points are in the world.
    pub(super) fn compile(&self, joint: usize, rig: &Rig) -> Steering {
        Steering {
            joint,
            weight: self.weight.clamp(0.0, 1.0),
            kind: compile_goal(self.goal, joint, rig),
        }
    }
}

fn compile_goal(goal: Goal, joint: usize, rig: &Rig) -> SteeringKind {
    match goal {
        Goal::Replace {
            translation,
            rotation,
            scale,
        } => {
            // A part that is not given gets no weight, and the rest pose only fills its place.
            let rest = rig.rest[joint];
            let local = Trs {
                translation: translation.map_or(rest.translation, Vec3A::from),
                rotation: rotation.map_or(rest.rotation, normalize_rotation),
                scale: scale.map_or(rest.scale, Vec3A::from),
            };
            let is_given = [translation.is_some(), rotation.is_some(), scale.is_some()];
            SteeringKind::Replace {
                to: local,
                channels: Vec3::from(is_given.map(f32::from)),
            }
        }
        Goal::Offset {
            translation,
            rotation,
            scale,
        } => SteeringKind::Offset(Trs::new(translation, normalize_rotation(rotation), scale)),
        Goal::LookAt {
            target,
            forward,
            limit,
        } => {
            // In `f64` an axis of any length keeps its direction.
            let forward = match forward {
                Some(axis) => axis.as_dvec3(),
                None => rig.model_from_rest[joint].matrix3.as_dmat3().inverse() * DVec3::Z,
            };
            SteeringKind::LookAt {
                target: target.into(),
                forward: forward.normalize_or_zero().as_vec3a(),
                half_limit: Vec2::from_angle(limit.clamp(0.0, PI) * 0.5),
            }
        }
        Goal::Reach { target, pole } => SteeringKind::Reach {
            target: target.into(),
            pole: pole.map(Vec3A::from),
        },
    }
}
