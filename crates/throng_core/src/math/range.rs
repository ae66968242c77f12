//! Ranges of transforms, and where they can put a box. Bounds for blends are made of these.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec3, Vec3A};

use super::{Bounds, Trs};

/// The rotations that are within an angle of one rotation.
#[derive(Clone, Copy, Debug)]
struct RotationRange {
    centre: Quat,
    /// In radians. From π on, it holds every rotation.
    angle: f32,
}

impl RotationRange {
    /// The smallest range that holds both.
    fn union(self, other: Self) -> Self {
        let distance = angle_between(self.centre, other.centre);
        if distance + other.angle <= self.angle {
            return self;
        }
        if distance + self.angle <= other.angle {
            return other;
        }
        let angle = 0.5 * (distance + self.angle + other.angle);
        let share = (angle - self.angle) / distance;
        Self {
            centre: super::slerp(self.centre, other.centre, share),
            angle,
        }
    }
}

/// Unlike glam's, this is precise for small angles.
fn angle_between(first: Quat, second: Quat) -> f32 {
    let difference = first.conjugate() * second;
    2.0 * difference.xyz().length().atan2(difference.w.abs())
}

/// A range that holds some local transforms of one joint, and every blend of them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LocalRange {
    translations: Bounds,
    rotations: RotationRange,
    /// The least and the greatest scale on any axis.
    scales: [f32; 2],
}

impl LocalRange {
    pub(crate) fn of(local: &Trs) -> Self {
        Self {
            translations: Bounds::around(local.translation.into(), Vec3::ZERO),
            rotations: RotationRange {
                centre: local.rotation,
                angle: 0.0,
            },
            scales: [local.scale.min_element(), local.scale.max_element()],
        }
    }

    pub(crate) fn union(self, other: Self) -> Self {
        let ([min, max], [other_min, other_max]) = (self.scales, other.scales);
        Self {
            translations: self.translations.union(other.translations),
            rotations: self.rotations.union(other.rotations),
            scales: [min.min(other_min), max.max(other_max)],
        }
    }

    /// The same with a margin, which is this share of its own width.
    pub(crate) fn widened(mut self, share: f32) -> Self {
        let half_size = self.translations.size() * (0.5 + share);
        self.translations = Bounds::around(self.translations.centre(), half_size);
        self.rotations.angle *= 1.0 + 2.0 * share;
        let [min, max] = self.scales;
        self.scales = [min - share * (max - min), max + share * (max - min)];
        self
    }

    /// The same with any rotation at all.
    pub(crate) fn with_any_rotation(mut self) -> Self {
        self.rotations.angle = PI;
        self
    }
}

/// A range of one joint's matrices in model space.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ModelRange {
    pub(crate) positions: Bounds,
    /// In model space, any vector `v` of the joint's space points within `angle` of `centre * v`.
    rotations: RotationRange,
    /// The least and the greatest factor by which the length of such a vector changes.
    scales: [f32; 2],
}

impl ModelRange {
    /// The model's own space, which is the parent of each root.
    pub(crate) const ORIGIN: Self = Self {
        positions: Bounds {
            min: Vec3::ZERO,
            max: Vec3::ZERO,
        },
        rotations: RotationRange {
            centre: Quat::IDENTITY,
            angle: 0.0,
        },
        scales: [1.0; 2],
    };

    /// The range of a child of this joint.
    pub(crate) fn child(&self, local: &LocalRange) -> Self {
        // Past a quarter turn, the short way between two rotations of a range can leave it.
        let is_convex = local.rotations.angle < FRAC_PI_2;
        let own_angle = if is_convex { local.rotations.angle } else { PI };

        // An uneven scale turns a vector too, and a negative one can reverse it.
        let [min, max] = local.scales;
        let (skew_angle, [min, max]) = if min > 0.0 {
            (((max - min) / (max + min)).asin(), [min, max])
        } else {
            (PI, [0.0, max.max(-min)])
        };

        Self {
            positions: self.bounds_of(local.translations),
            rotations: RotationRange {
                centre: self.rotations.centre * local.rotations.centre,
                angle: self.rotations.angle + own_angle + skew_angle,
            },
            scales: [self.scales[0] * min, self.scales[1] * max],
        }
    }

    /// A box in model space that holds a box in the joint's space, wherever the joint is.
    pub(crate) fn bounds_of(&self, in_joint_space: Bounds) -> Bounds {
        let (sine, cosine) = self.rotations.angle.min(PI).sin_cos();
        // How far along each axis a direction gets, if it may turn by the angle.
        let furthest_along_axes = |direction: Vec3A| {
            let across = (1.0 - direction * direction).max(Vec3A::ZERO).sqrt();
            let turned = direction * cosine + across * sine;
            Vec3A::select(direction.cmpge(Vec3A::splat(cosine)), Vec3A::ONE, turned)
        };

        let mut offsets = Bounds::EMPTY;
        for corner in in_joint_space.corners() {
            let direction = self.rotations.centre * Vec3A::from(corner).normalize_or_zero();
            let max = furthest_along_axes(direction) * corner.length();
            let min = -furthest_along_axes(-direction) * corner.length();
            for scale in self.scales {
                offsets = offsets.union(Bounds {
                    min: (min * scale).into(),
                    max: (max * scale).into(),
                });
            }
        }
        Bounds {
            min: self.positions.min + offsets.min,
            max: self.positions.max + offsets.max,
        }
    }
}
