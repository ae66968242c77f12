//! What a game asks of single bones: overrides, offsets, look-at and two-bone IK.

use std::f32::consts::PI;
use std::mem::discriminant;

use glam::{Affine3A, Quat, Vec2, Vec3, Vec3A};

use super::Playback;
use crate::error::{AnimationError, Quantity};
use crate::id::BoneRef;
use crate::math::{Trs, unit_or_identity};
use crate::model::Model;
use crate::program::{Steering, SteeringKind};

/// A change to one bone, made after all blending. [`Playback::steer`] applies it.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Steer {
    pub(super) goal: Goal,
    pub(super) weight: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) enum Goal {
    Replace {
        translation: Option<Vec3>,
        rotation: Option<Quat>,
        scale: Option<Vec3>,
    },
    Offset {
        translation: Vec3,
        rotation: Quat,
        scale: Vec3,
    },
    LookAt {
        target: Vec3,
        forward: Option<Vec3>,
        limit: f32,
    },
    Reach {
        target: Vec3,
        pole: Option<Vec3>,
    },
}

impl Steer {
    fn new(goal: Goal) -> Self {
        Self { goal, weight: 1.0 }
    }

    /// Replaces the parts of the bone's local transform that are given.
    pub fn replace(translation: Option<Vec3>, rotation: Option<Quat>, scale: Option<Vec3>) -> Self {
        Self::new(Goal::Replace {
            translation,
            rotation,
            scale,
        })
    }

    /// Moves the bone in its parent's space, and turns and scales it in its own.
    pub fn offset(translation: Vec3, rotation: Quat, scale: Vec3) -> Self {
        Self::new(Goal::Offset {
            translation,
            rotation,
            scale,
        })
    }

    /// Turns the bone to face a point in the world.
    pub fn look_at(target: Vec3) -> Self {
        Self::new(Goal::LookAt {
            target,
            forward: None,
            limit: PI,
        })
    }

    /// Two-bone IK: turns the bone's parent and grandparent to put it on a point in the world,
    /// or as near as the limb allows.
    pub fn reach(target: Vec3) -> Self {
        Self::new(Goal::Reach { target, pole: None })
    }

    /// How much of the change is made, clamped to 0..=1. The default is all of it.
    #[must_use]
    pub fn with_weight(mut self, weight: f32) -> Self {
        self.weight = weight;
        self
    }

    /// For look-at: the most that the bone turns from its animated direction, in radians.
    #[must_use]
    pub fn with_limit(mut self, radians: f32) -> Self {
        if let Goal::LookAt { limit, .. } = &mut self.goal {
            *limit = radians;
        }
        self
    }

    /// For look-at: the axis, in the bone's own space, that points at the target. The default
    /// is the one that points along the model's +Z, glTF's forward, in the rest pose.
    #[must_use]
    pub fn with_forward(mut self, axis: Vec3) -> Self {
        if let Goal::LookAt { forward, .. } = &mut self.goal {
            *forward = Some(axis);
        }
        self
    }

    /// For IK: a point in the world that the knee or elbow bends towards. Without one, the limb
    /// bends the way that it is animated.
    #[must_use]
    pub fn with_pole(mut self, point: Vec3) -> Self {
        if let Goal::Reach { pole, .. } = &mut self.goal {
            *pole = Some(point);
        }
        self
    }

    fn check(&self) -> Result<(), AnimationError> {
        Quantity::Weight.finite(self.weight)?;
        let finite = |vector: Option<Vec3>| vector.is_none_or(Vec3::is_finite);
        let is_finite = match self.goal {
            Goal::Replace {
                translation,
                rotation,
                scale,
            } => finite(translation) && rotation.is_none_or(Quat::is_finite) && finite(scale),
            Goal::Offset {
                translation,
                rotation,
                scale,
            } => Trs::new(translation, rotation, scale).is_finite(),
            Goal::LookAt {
                target,
                forward,
                limit,
            } => target.is_finite() && finite(forward) && limit.is_finite(),
            Goal::Reach { target, pole } => target.is_finite() && finite(pole),
        };
        if is_finite {
            Ok(())
        } else {
            Err(AnimationError::NotFinite(Quantity::Steering))
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct SteeredBone {
    pub(super) bone: BoneRef,
    pub(super) steer: Steer,
    joint: usize,
}

impl SteeredBone {
    pub(super) fn bind(&mut self, model: &Model) -> Result<(), AnimationError> {
        self.joint = model.bone_names.find(self.bone.key())?;
        if matches!(self.steer.goal, Goal::Reach { .. })
            && model.rig().chain(self.joint).nth(2).is_none()
        {
            let bone = model.rig().joints()[self.joint].name.as_str().into();
            return Err(AnimationError::ShortLimb {
                file: model.name().into(),
                bone,
            });
        }
        Ok(())
    }
}

pub(super) fn compile(
    bones: &[SteeredBone],
    model: &Model,
    world_from_model: Affine3A,
) -> impl Iterator<Item = Steering> {
    /// Further than this, a target is a direction, and its square still fits an `f32`.
    const FURTHEST: f32 = 1e9;
    let model_from_centred = world_from_model.matrix3.inverse();
    let in_model = move |point: Vec3| {
        let point =
            (model_from_centred * (Vec3A::from(point) - world_from_model.translation)).as_dvec3();
        if point.is_finite() {
            point.clamp_length_max(FURTHEST.into()).as_vec3a()
        } else {
            Vec3A::ZERO
        }
    };
    let unit = |rotation: Quat| unit_or_identity(rotation.into());
    bones.iter().filter(|bone| bone.steer.weight > 0.0).map(
        move |&SteeredBone { joint, steer, .. }| {
            let rest = model.rig().rest[joint];
            let kind = match steer.goal {
                Goal::Replace {
                    translation,
                    rotation,
                    scale,
                } => SteeringKind::Replace {
                    to: Trs {
                        translation: translation.map_or(rest.translation, Vec3A::from),
                        rotation: rotation.map_or(rest.rotation, unit),
                        scale: scale.map_or(rest.scale, Vec3A::from),
                    },
                    channels: [translation.is_some(), rotation.is_some(), scale.is_some()]
                        .map(f32::from)
                        .into(),
                },
                Goal::Offset {
                    translation,
                    rotation,
                    scale,
                } => SteeringKind::Offset(Trs::new(translation, unit(rotation), scale)),
                Goal::LookAt {
                    target,
                    forward,
                    limit,
                } => {
                    let at_rest =
                        || model.rig().model_from_rest[joint].matrix3.inverse() * Vec3A::Z;
                    SteeringKind::LookAt {
                        target: in_model(target),
                        forward: forward
                            .map_or_else(at_rest, Vec3A::from)
                            .normalize_or_zero(),
                        half_limit: Vec2::from_angle(limit.clamp(0.0, PI) * 0.5),
                    }
                }
                Goal::Reach { target, pole } => SteeringKind::Reach {
                    target: in_model(target),
                    pole: pole.map(in_model),
                },
            };
            Steering {
                joint,
                weight: steer.weight.min(1.0),
                kind,
            }
        },
    )
}

impl Playback {
    /// Steers a bone until it is released.
    ///
    /// A bone can have one steer of each kind, and steering it again in the same way updates
    /// that one. Steers apply in the order in which they were first given.
    pub fn steer(&mut self, bone: impl Into<BoneRef>, steer: Steer) -> &mut Self {
        let mut steered = SteeredBone {
            bone: bone.into(),
            steer,
            joint: 0,
        };
        self.attempt(|playback| {
            steer.check()?;
            let is_same_kind =
                |known: &SteeredBone| discriminant(&known.steer.goal) == discriminant(&steer.goal);
            let known = playback
                .extras
                .iter_mut()
                .flat_map(|extras| &mut extras.steers);
            if let Some(known) = known
                .into_iter()
                .find(|known| is_same_kind(known) && known.bone == steered.bone)
            {
                known.steer = steer;
                return Ok(());
            }
            let is_bound = playback
                .model
                .as_ref()
                .map(|model| steered.bind(model))
                .transpose()?
                .is_some();
            let steers = &mut playback.extras_mut().steers;
            match steers
                .iter_mut()
                .find(|known| is_bound && is_same_kind(known) && known.joint == steered.joint)
            {
                Some(known) => *known = steered,
                None => steers.push(steered),
            }
            Ok(())
        })
    }

    /// Ends all steering of a bone.
    pub fn release(&mut self, bone: impl Into<BoneRef>) -> &mut Self {
        let bone = bone.into();
        self.attempt(|playback| {
            let joint = playback
                .model
                .as_ref()
                .map(|model| model.bone_names.find(bone.key()))
                .transpose()?;
            if let Some(extras) = &mut playback.extras {
                extras
                    .steers
                    .retain(|known| known.bone != bone && Some(known.joint) != joint);
            }
            Ok(())
        })
    }
}
