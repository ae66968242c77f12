//! A movement of the character, in two forms: [`Motion`] for the game, and [`PreciseMotion`] for
//! the arithmetic that leads to it.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec3, Quat, Vec3};

/// A movement in the character's own space, as it was before the movement.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Motion {
    /// How far the character goes.
    pub translation: Vec3,
    /// How it turns, about its Y axis.
    pub rotation: Quat,
}

/// A turn about Y and a translation. It is in `f64`, because thousands of them are chained. The
/// default is no movement.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct PreciseMotion {
    /// In the character's space before the turn.
    pub(super) translation: DVec3,
    /// The turn in radians. It is not wrapped, so that turns can be added and blended.
    pub(super) yaw: f64,
}

impl PreciseMotion {
    pub(super) fn to_motion(self) -> Motion {
        Motion {
            translation: self.translation.as_vec3(),
            rotation: DQuat::from_rotation_y(self.yaw).as_quat(),
        }
    }

    /// This movement, and then `next` from where it leaves the character.
    pub(super) fn then(self, next: Self) -> Self {
        Self {
            translation: self.translation + DQuat::from_rotation_y(self.yaw) * next.translation,
            yaw: self.yaw + next.yaw,
        }
    }

    /// The movement that undoes this one.
    pub(super) fn inverse(self) -> Self {
        Self {
            translation: DQuat::from_rotation_y(-self.yaw) * -self.translation,
            yaw: -self.yaw,
        }
    }

    /// This movement made `count` times, or undone that often if `count` is negative. It works by
    /// repeated doubling, so any count is quick.
    pub(super) fn repeated(self, count: i64) -> Self {
        let mut doubled = if count < 0 { self.inverse() } else { self };
        let mut remaining_bits = count.unsigned_abs();
        let mut total = Self::default();
        while remaining_bits > 0 {
            if remaining_bits & 1 == 1 {
                total = total.then(doubled);
            }
            doubled = doubled.then(doubled);
            remaining_bits >>= 1;
        }
        total
    }

    /// The same movement, turning the shorter way round: its yaw is in -π..π.
    pub(super) fn with_shortest_turn(self) -> Self {
        Self {
            translation: self.translation,
            yaw: (self.yaw + PI).rem_euclid(TAU) - PI,
        }
    }
}
