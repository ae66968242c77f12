//! Adds a character's steers to its [`Program`].
//!
//! The game gives targets in the world, and may leave things out or give them unnormalised. A back
//! end gets a [`Steering`] that is ready to use: targets are in model space, defaults are filled
//! in, and rotations and axes have unit length.

use std::f32::consts::PI;

use glam::{Affine3A, DMat3, DVec3, Vec2, Vec3, Vec3A};

use super::bones::{SteeredBone, SteeredBones};
use super::steer::Goal;
use crate::math::{Trs, normalize_rotation};
use crate::program::{Program, Steering, SteeringKind};
use crate::rig::Rig;

/// A target that is further away than this is brought in to it. At such a distance only the
/// direction matters, and the square of the distance still fits an `f32`.
const MAX_TARGET_DISTANCE: f64 = 1e9;

impl SteeredBones {
    /// Adds each steer that has weight to `program`, whose place in the world must be final.
    pub(crate) fn push_to(&self, program: &mut Program) {
        let model_space = ModelSpace::new(program.world_from_model);
        for steered in self.as_slice() {
            if steered.steer.weight > 0.0 {
                program.steering.push(Steering {
                    joint: steered.joint,
                    weight: steered.steer.weight.min(1.0),
                    kind: compile_goal(steered, program.model.rig(), &model_space),
                });
            }
        }
    }
}

fn compile_goal(steered: &SteeredBone, rig: &Rig, model_space: &ModelSpace) -> SteeringKind {
    match steered.steer.goal {
        Goal::Replace {
            translation,
            rotation,
            scale,
        } => {
            // A part that is not given gets no weight, and the rest pose only fills its place.
            let rest = rig.rest[steered.joint];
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
                None => {
                    let model_from_rest = rig.model_from_rest[steered.joint].matrix3;
                    model_from_rest.as_dmat3().inverse() * DVec3::Z
                }
            };
            SteeringKind::LookAt {
                target: model_space.point_from_world(target),
                forward: forward.normalize_or_zero().as_vec3a(),
                half_limit: Vec2::from_angle(limit.clamp(0.0, PI) * 0.5),
            }
        }
        Goal::Reach { target, pole } => SteeringKind::Reach {
            target: model_space.point_from_world(target),
            pole: pole.map(|pole| model_space.point_from_world(pole)),
        },
    }
}

/// Brings points from the world into a model's space.
///
/// It subtracts the model's position before it turns and scales, which keeps the precision of a
/// target that is near a character who is far from the world's origin. It works in `f64`,
/// where no finite target or scale overflows.
struct ModelSpace {
    origin_in_world: DVec3,
    model_from_world_axes: DMat3,
}

impl ModelSpace {
    fn new(world_from_model: Affine3A) -> Self {
        Self {
            origin_in_world: world_from_model.translation.as_dvec3(),
            model_from_world_axes: world_from_model.matrix3.as_dmat3().inverse(),
        }
    }

    /// The result is always finite. It is the origin if there is no answer, as at a scale of zero.
    fn point_from_world(&self, point: Vec3) -> Vec3A {
        let offset = point.as_dvec3() - self.origin_in_world;
        let in_model = self.model_from_world_axes * offset;
        if in_model.is_finite() {
            in_model.clamp_length_max(MAX_TARGET_DISTANCE).as_vec3a()
        } else {
            Vec3A::ZERO
        }
    }
}
