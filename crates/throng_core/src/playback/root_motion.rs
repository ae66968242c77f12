//! Takes a bone's travel and turn out of the pose, and adds them up for the game.

use std::f64::consts::{PI, TAU};
use std::time::Duration;

use glam::{Affine3A, BVec3, DQuat, DVec3, Quat, Vec3};

use super::Playback;
use super::compile::View;
use super::entry::Entry;
use super::playhead::PlayMode;
use crate::error::AnimationError;
use crate::id::BoneRef;
use crate::math::Trs;
use crate::model::Model;
use crate::program::{Operand, Program};

/// Which bone's movement is root motion, along which of the model's axes, and who applies it.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct RootMotion {
    pub(super) bone: BoneRef,
    pub(super) axes: BVec3,
    pub(super) turn: bool,
    pub(super) applied: bool,
}

impl RootMotion {
    /// The travel of `bone` over the ground (X and Z), without its turn, applied to the character.
    pub fn of(bone: impl Into<BoneRef>) -> Self {
        Self {
            bone: bone.into(),
            axes: BVec3::new(true, false, true),
            turn: false,
            applied: true,
        }
    }

    /// Chooses the axes of travel. Movement along the others stays in the pose.
    #[must_use]
    pub fn with_axes(mut self, x: bool, y: bool, z: bool) -> Self {
        self.axes = BVec3::new(x, y, z);
        self
    }

    /// Takes the bone's turn about Y as well.
    #[must_use]
    pub fn with_turn(mut self) -> Self {
        self.turn = true;
        self
    }

    /// Leaves the motion for the game to collect with [`Playback::take_root_motion`].
    #[must_use]
    pub fn handed_over(mut self) -> Self {
        self.applied = false;
        self
    }

    /// Whether the engine moves the character, in place of the game.
    pub fn is_applied(&self) -> bool {
        self.applied
    }
}

/// A movement in the character's own space, as it was before the movement.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Motion {
    /// How far the character goes.
    pub translation: Vec3,
    /// How it turns, about its Y axis.
    pub rotation: Quat,
}

/// A turn about Y, then a translation. In `f64`, since thousands of them are chained.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Stride {
    travel: DVec3,
    yaw: f64,
}

impl Stride {
    fn then(self, next: Self) -> Self {
        Self {
            travel: self.travel + DQuat::from_rotation_y(self.yaw) * next.travel,
            yaw: self.yaw + next.yaw,
        }
    }

    fn inverse(self) -> Self {
        Self {
            travel: DQuat::from_rotation_y(-self.yaw) * -self.travel,
            yaw: -self.yaw,
        }
    }

    fn repeated(self, times: i64) -> Self {
        let (mut power, mut left) = (
            if times < 0 { self.inverse() } else { self },
            times.unsigned_abs(),
        );
        let mut total = Self::default();
        while left > 0 {
            if left & 1 == 1 {
                total = total.then(power);
            }
            (power, left) = (power.then(power), left >> 1);
        }
        total
    }

    fn towards(self, other: Self, weight: f32) -> Self {
        let weight = f64::from(weight);
        Self {
            travel: self.travel.lerp(other.travel, weight),
            yaw: self.yaw + (other.yaw - self.yaw) * weight,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Root {
    pub(super) settings: RootMotion,
    joint: usize,
    gathered: Stride,
}

/// While clips are blended, their motion is added up in steps no longer than this. Weights are
/// all but constant over one, so the total hardly depends on the frame rate.
pub(super) const BLENDED_STEP: Duration = Duration::from_millis(1);

impl Root {
    pub(super) fn bind(&mut self, model: &Model) -> Result<(), AnimationError> {
        self.joint = model.bone_names.find(self.settings.bone.key())?;
        Ok(())
    }

    /// The move that carries the bone from where it is in one pose to where it is in another.
    fn stride(&self, from: Affine3A, to: Affine3A) -> Stride {
        let rotation = |matrix| Trs::from_affine(matrix).rotation.as_dquat();
        let mut yaw = 0.0;
        if self.settings.turn {
            let turn = rotation(to) * rotation(from).inverse();
            yaw = 2.0 * turn.y.atan2(turn.w);
        }
        let travel =
            to.translation.as_dvec3() - DQuat::from_rotation_y(yaw) * from.translation.as_dvec3();
        Stride {
            travel: DVec3::select(self.settings.axes, travel, DVec3::ZERO),
            yaw,
        }
    }

    /// Undoes the root motion that the pose holds, by moving the whole model back.
    pub(super) fn character_from_model(&self, playback: &Playback, model: &Model) -> Affine3A {
        let [start, now] = [View::Starting, View::Moving]
            .map(|view| playback.compile(model, view).model_from_joint(self.joint));
        let back = self.stride(start, now).inverse();
        Affine3A::from_rotation_translation(
            DQuat::from_rotation_y(back.yaw).as_quat(),
            back.travel.as_vec3(),
        )
    }

    fn of_clip(&self, model: &Model, clip: usize, entry: &Entry, step: Duration) -> Stride {
        let bone_at = |phase: f64| {
            let mut program = Program::rest(model);
            program.push(Operand::clip(
                model,
                clip,
                (phase * f64::from(model.clips()[clip].duration())) as f32,
            ));
            program.model_from_joint(self.joint)
        };
        let (playhead, start) = (&entry.playhead, bone_at(0.0));
        let so_far = |phase| self.stride(start, bone_at(phase));
        let (from, to) = (playhead.position(), playhead.position_after(step));
        let mut stride = so_far(playhead.phase_at(from)).inverse();
        if playhead.mode() == PlayMode::Loop && to.floor() != from.floor() {
            stride = stride.then(so_far(1.0).repeated((to.floor() - from.floor()) as i64));
        }
        let stride = stride.then(so_far(playhead.phase_at(to)));
        Stride {
            yaw: (stride.yaw + PI).rem_euclid(TAU) - PI,
            ..stride
        }
    }

    /// The motion of the next `step`, blended as the pose is, with the weights of its midpoint.
    fn of_step(&self, playback: &Playback, model: &Model, step: Duration) -> Stride {
        let halfway = step / 2;
        let of_entry = |entry: &Entry| {
            let clips = entry.mix.iter().filter(|_| entry.frozen.is_none());
            clips.fold(Stride::default(), |sum, &(clip, weight)| {
                let share = Stride::default()
                    .towards(self.of_clip(model, clip as usize, entry, step), weight);
                Stride {
                    travel: sum.travel + share.travel,
                    yaw: sum.yaw + share.yaw,
                }
            })
        };
        playback
            .layers()
            .filter(|layer| layer.additive().is_none())
            .fold(Stride::default(), |below, layer| {
                let own_weight = layer
                    .style
                    .as_ref()
                    .map_or(1.0, |style| style.weight.value_after(halfway));
                let weight = own_weight
                    * layer.presence.value_after(halfway)
                    * layer.mask_weights().map_or(1.0, |mask| mask[self.joint]);
                if weight == 0.0 {
                    return below;
                }
                let faded = layer.entries().fold(Stride::default(), |older, entry| {
                    older.towards(of_entry(entry), entry.fade.value_after(halfway))
                });
                below.towards(faded, weight)
            })
    }
}

impl Playback {
    /// Turns root motion on: the bone's movement leaves the pose and moves the character.
    pub fn set_root_motion(&mut self, settings: RootMotion) -> &mut Self {
        self.attempt(|playback| {
            let gathered = playback
                .root()
                .map(|root| root.gathered)
                .unwrap_or_default();
            let mut root = Root {
                settings,
                joint: 0,
                gathered,
            };
            playback
                .model
                .iter()
                .try_for_each(|model| root.bind(model))?;
            playback.extras_mut().root = Some(root);
            Ok(())
        })
    }

    /// Turns root motion off, so that all movement stays in the pose.
    pub fn clear_root_motion(&mut self) -> &mut Self {
        self.extras.iter_mut().for_each(|extras| extras.root = None);
        self
    }

    /// The settings in force.
    #[inline]
    pub fn root_motion(&self) -> Option<&RootMotion> {
        self.root().map(|root| &root.settings)
    }

    /// Takes the root motion made since the last call.
    pub fn take_root_motion(&mut self) -> Motion {
        let root = self.extras.as_mut().and_then(|extras| extras.root.as_mut());
        let Stride { travel, yaw } = root
            .map(|root| std::mem::take(&mut root.gathered))
            .unwrap_or_default();
        Motion {
            translation: travel.as_vec3(),
            rotation: DQuat::from_rotation_y(yaw).as_quat(),
        }
    }

    #[inline]
    fn root(&self) -> Option<&Root> {
        self.extras
            .as_ref()
            .filter(|extras| extras.graph.is_none())?
            .root
            .as_ref()
    }

    /// Whether root motion is on and comes from anything but one clip at full weight.
    pub(super) fn blends_root_motion(&self) -> bool {
        let Some(root) = self.root() else {
            return false;
        };
        let mut moving = self
            .layers()
            .filter(|layer| layer.additive().is_none() && layer.current.is_some());
        moving.any(|layer| {
            let share = layer.mask_weights().map_or(1.0, |mask| mask[root.joint]);
            let is_mixed = layer.entries().any(|entry| entry.mix.len() > 1);
            share > 0.0
                && (layer.is_fading()
                    || (layer.weight() > 0.0 && (is_mixed || share * layer.weight() < 1.0)))
        })
    }

    pub(super) fn gather_root_motion(&mut self, step: Duration) {
        let (Some(root), Some(model)) = (self.root(), &self.model) else {
            return;
        };
        let gathered = root.gathered.then(root.of_step(self, model, step));
        self.extras_mut()
            .root
            .iter_mut()
            .for_each(|root| root.gathered = gathered);
    }
}
