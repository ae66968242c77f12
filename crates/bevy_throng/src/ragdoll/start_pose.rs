//! A character at the moment that physics takes it over: where its bones are, and how they move.

use std::time::Duration;

use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::{Playback, Trs, backend};

/// Speeds come from how the animation would move in this time.
const PREVIEW: Duration = Duration::from_millis(4);
/// A bone that moves faster than this many of the character's sizes in a second has jumped, as at the
/// seam of a loop. The same goes for the character.
pub(super) const MAX_SIZES_PER_SECOND: f32 = 12.0;
/// The same for turning, in radians a second.
const MAX_ANIMATED_TURN_RATE: f32 = 40.0;

pub(super) struct StartPose {
    /// The character's position. The matrices count from there, which keeps the precision of speeds.
    centre: Vec3,
    centred_from_joint: Vec<Affine3A>,
    /// The same after [`PREVIEW`].
    later: Vec<Affine3A>,
    /// The character's size in the world.
    pub(super) size: f32,
}

/// How a rigid body moves.
#[derive(Clone, Copy, Default)]
pub(super) struct Velocity {
    /// The velocity of its centre of mass.
    pub(super) linear: Vec3,
    pub(super) angular: Vec3,
}

impl StartPose {
    /// `None` until the playback is bound, and while the character has no size or no finite place.
    pub(super) fn new(playback: &Playback, world_from_character: Affine3A) -> Option<Self> {
        let centred_from_character = Affine3A::from_mat3(world_from_character.matrix3.into());
        let mut poses = backend::preview(playback, world_from_character, PREVIEW)?;
        for matrix in poses.iter_mut().flatten() {
            *matrix = centred_from_character * *matrix;
        }
        let is_finite = poses.iter().flatten().all(Affine3A::is_finite);
        let [centred_from_joint, later] = poses;
        let start_pose = Self {
            centre: world_from_character.translation.into(),
            centred_from_joint,
            later,
            size: playback.model()?.rig().size() * backend::largest_scale(&world_from_character),
        };
        let is_usable = is_finite && start_pose.centre.is_finite() && start_pose.size.is_normal();
        is_usable.then_some(start_pose)
    }

    /// Where a joint is in the world.
    pub(super) fn position(&self, joint: usize) -> Vec3 {
        self.centre + Vec3::from(self.centred_from_joint[joint].translation)
    }

    /// The mean of all joints' positions.
    pub(super) fn middle(&self) -> Vec3 {
        let joint_count = self.centred_from_joint.len();
        let sum: Vec3 = (0..joint_count).map(|joint| self.position(joint)).sum();
        sum / joint_count as f32
    }

    /// The matrix of `joint` in the space of a body that starts at `body_joint`.
    pub(super) fn body_from_joint(&self, body_joint: usize, joint: usize) -> Affine3A {
        let mut matrix = self.centred_from_joint[joint];
        matrix.translation -= self.centred_from_joint[body_joint].translation;
        matrix
    }

    /// Takes a direction from a joint's space to the world.
    pub(super) fn direction(&self, joint: usize, direction: Vec3A) -> Vec3 {
        let in_world = self.centred_from_joint[joint].matrix3 * direction;
        in_world.normalize_or(direction).into()
    }

    /// What the animation gives a body that starts at `joint`. `centre_of_mass` is in its space.
    pub(super) fn velocity(&self, joint: usize, centre_of_mass: Vec3) -> Velocity {
        let now = Trs::from_affine(self.centred_from_joint[joint]);
        let later = Trs::from_affine(self.later[joint]);
        let angular = shortest_turn(now.rotation, later.rotation) / PREVIEW.as_secs_f32();
        let of_joint = Vec3::from(later.translation - now.translation) / PREVIEW.as_secs_f32();

        let has_jumped = of_joint.length() > MAX_SIZES_PER_SECOND * self.size
            || angular.length() > MAX_ANIMATED_TURN_RATE;
        if has_jumped {
            return Velocity::default();
        }
        Velocity {
            linear: of_joint + angular.cross(centre_of_mass),
            angular,
        }
    }
}

/// The axis of the turn from one rotation to another, times its angle.
pub(super) fn shortest_turn(from: Quat, to: Quat) -> Vec3 {
    let turn = to * from.inverse();
    let short_way = if turn.w < 0.0 { -turn } else { turn };
    short_way.to_scaled_axis()
}
