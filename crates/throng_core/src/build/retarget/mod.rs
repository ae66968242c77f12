//! Moves a clip from the skeleton that it was made for (the *source*) to one with other bones, axes
//! and proportions (the *target*).
//!
//! It works in model space. Whatever turn a source bone has made from its reference pose, the target
//! bone that follows it makes from its own.
//!
//! 1. [`links`] decides which bone follows which.
//! 2. [`alignment`] swings the target's reference pose onto the source's, so an A-pose meets a T-pose.
//! 3. [`pose`] then poses the target for any moment of a clip, and [`feet`] can plant its feet.
//! 4. [`keys`] does that at enough moments, and makes curves of the poses.

mod alignment;
mod feet;
mod keys;
mod links;
mod pose;

use glam::{Quat, Vec3A};

use super::bone_map::BonePair;
use super::curves::ClipCurves;
use super::humanoid::{Roles, Stance};
use super::share::NameMatch;
use super::skeleton::Skeleton;
use crate::error::BuildError;
use crate::model::Model;
use crate::rig::{Limb, Role, Side};
use links::Link;

/// Two bones have the same length, to scale, if they differ by less than this share of a leg.
const SAME_LENGTH_TOLERANCE: f32 = 0.005;

/// The same for the back, which is not one bone, and so is shorter when it bends.
const SAME_BACK_TOLERANCE: f32 = 10.0 * SAME_LENGTH_TOLERANCE;

/// One of the two skeletons.
struct Body<'a> {
    skeleton: Skeleton<'a>,
    /// Empty unless both are humanoids.
    roles: Roles,
}

/// Takes places and turns from the source's model space to the target's.
#[derive(Clone, Copy)]
struct Space {
    rotation: Quat,
    scale: f32,
    offset: Vec3A,
}

impl Space {
    fn point(&self, point: Vec3A) -> Vec3A {
        self.vector(point) + self.offset
    }

    fn vector(&self, vector: Vec3A) -> Vec3A {
        self.rotation * vector * self.scale
    }

    fn turn(&self, turn: Quat) -> Quat {
        self.rotation * turn * self.rotation.inverse()
    }
}

/// All that the clips of one file have in common on their way to one character.
pub(super) struct Retargeter<'a> {
    target: Body<'a>,
    source: Body<'a>,
    /// The target's and the source's. `None` for creatures.
    stances: Option<[Stance; 2]>,
    space: Space,
    /// Each comes after the one that carries it.
    links: Vec<Link>,
    plants_feet: bool,
}

impl<'a> Retargeter<'a> {
    pub(super) fn new(
        target_model: &'a Model,
        source_model: &'a Model,
        names: &NameMatch,
        pairs: &[BonePair],
        plants_feet: bool,
    ) -> Result<Self, BuildError> {
        let [mut target, mut source] = [target_model, source_model].map(|model| {
            let skeleton = Skeleton::new(model.rig());
            let roles = Roles::of_skeleton(&skeleton);
            Body { skeleton, roles }
        });
        links::correct_roles(&mut target.roles, &mut source.roles, pairs);

        let mut stances = None;
        if target.roles.is_humanoid() && source.roles.is_humanoid() {
            let stance_of = |body: &mut Body| Stance::of(&mut body.skeleton, &body.roles);
            stances = Some([stance_of(&mut target), stance_of(&mut source)]);
        } else if pairs.is_empty() && names.has_few_matches() {
            let is_target_at_fault = !target.roles.is_humanoid();
            let (model, body) = if is_target_at_fault {
                (target_model, &target)
            } else {
                (source_model, &source)
            };
            let missing = body.roles.missing_essentials();
            return Err(BuildError::NotHumanoid {
                file: model.name().into(),
                missing: missing.iter().map(Role::to_string).collect(),
            });
        } else {
            // Both are taken as creatures, which are linked by names and the bone map alone.
            target.roles = Roles::default();
            source.roles = Roles::default();
        }

        let links = links::link_bones(&target, &source, names, pairs);
        let space = match stances {
            Some(stances) => space_of_humanoids(stances),
            None => space_of_creatures(&target, &source, &links),
        };
        let mut retargeter = Self {
            target,
            source,
            stances,
            space,
            links,
            plants_feet,
        };
        retargeter.align();
        Ok(retargeter)
    }

    /// How many bones of the target follow one of the source.
    pub(super) fn link_count(&self) -> usize {
        self.links.len()
    }

    /// The joint of the source that a joint of the target follows.
    pub(super) fn source_of(&self, target_joint: usize) -> Option<usize> {
        let link = self.links.iter().find(|link| link.joint == target_joint)?;
        Some(link.source.joint)
    }

    /// The curves of the target's joints for a clip of the source.
    pub(super) fn retarget(&self, source_curves: &ClipCurves) -> Result<ClipCurves, BuildError> {
        keys::curves_of(self, source_curves)
    }

    fn link_of(&self, role: Role) -> Option<usize> {
        self.links.iter().position(|link| link.role == Some(role))
    }

    /// Whether the two are one body, if perhaps at another size and with other bones. The target can
    /// then have its joints exactly where the source has.
    fn are_congruent(&self) -> bool {
        let Some([target_stance, _]) = self.stances else {
            return false;
        };
        let left = |limb| Role::Limb(Side::Left, limb);
        let spans = [
            [
                left(Limb::UpperLeg),
                Role::Limb(Side::Right, Limb::UpperLeg),
            ],
            [left(Limb::UpperLeg), left(Limb::LowerLeg)],
            [left(Limb::LowerLeg), left(Limb::Foot)],
            [left(Limb::Shoulder), left(Limb::UpperArm)],
            [left(Limb::UpperArm), left(Limb::LowerArm)],
            [left(Limb::LowerArm), left(Limb::Hand)],
        ];
        let leg = target_stance.leg_length;
        let is_same =
            |span, tolerance: f32| match (self.target.distance(span), self.source.distance(span)) {
                (Some(own), Some(other)) => {
                    (own - other * self.space.scale).abs() < tolerance * leg
                }
                (own, other) => own.is_none() && other.is_none(),
            };
        is_same([Role::Hips, Role::Head], SAME_BACK_TOLERANCE)
            && spans
                .into_iter()
                .all(|span| is_same(span, SAME_LENGTH_TOLERANCE))
    }
}

impl Body<'_> {
    /// Where the bone with a role starts, in the reference pose.
    fn position(&self, role: Role) -> Option<Vec3A> {
        Some(self.skeleton.position(self.roles.get(role)?))
    }

    fn distance(&self, [from, to]: [Role; 2]) -> Option<f32> {
        Some(self.position(from)?.distance(self.position(to)?))
    }
}

/// Scales by the length of the legs, so that the same strides cover the same ground.
fn space_of_humanoids([target, source]: [Stance; 2]) -> Space {
    let mut space = Space {
        rotation: target.model_from_body * source.model_from_body.inverse(),
        scale: usable_ratio(target.leg_length, source.leg_length),
        offset: Vec3A::ZERO,
    };
    if let (Some(target_origin), Some(source_origin)) = (target.origin, source.origin) {
        space.offset = target_origin - space.vector(source_origin);
    }
    space
}

/// Both are taken to stand and face the same way. The scale is that of their linked bones.
fn space_of_creatures(target: &Body, source: &Body, links: &[Link]) -> Space {
    let mut target_size = 0.0;
    let mut source_size = 0.0;
    for link in links {
        target_size += target.skeleton.position(link.joint).length();
        source_size += source.skeleton.position(link.source.joint).length();
    }
    Space {
        rotation: Quat::IDENTITY,
        scale: usable_ratio(target_size, source_size),
        offset: Vec3A::ZERO,
    }
}

fn usable_ratio(target: f32, source: f32) -> f32 {
    let ratio = target / source;
    if ratio.is_normal() { ratio } else { 1.0 }
}
