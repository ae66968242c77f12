//! An axis-aligned box, for the vertices of a joint and for the space that a character takes up.

use glam::{Affine3A, BVec3, Vec3};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The corner with the smallest coordinates.
    pub min: Vec3,
    /// The corner with the largest coordinates.
    pub max: Vec3,
}

impl Bounds {
    /// The box that holds nothing.
    pub const EMPTY: Self = Self {
        min: Vec3::INFINITY,
        max: Vec3::NEG_INFINITY,
    };

    /// The box that reaches `half_size` each way from `centre`.
    pub fn around(centre: Vec3, half_size: Vec3) -> Self {
        Self {
            min: centre - half_size,
            max: centre + half_size,
        }
    }

    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    /// The box that holds both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    /// The middle.
    pub fn centre(&self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    /// The length of each side, which is zero for an empty box.
    pub fn size(&self) -> Vec3 {
        (self.max - self.min).max(Vec3::ZERO)
    }

    /// The distance from the origin to the furthest corner, or zero for an empty box.
    pub fn radius(&self) -> f32 {
        if self.is_empty() {
            0.0
        } else {
            self.min.abs().max(self.max.abs()).length()
        }
    }

    /// The box that holds this one after `matrix`.
    #[must_use]
    pub fn transformed(self, matrix: Affine3A) -> Self {
        if self.is_empty() {
            return self;
        }
        let centre = matrix.transform_point3(self.centre());
        let half_size = matrix.matrix3.abs() * (self.size() * 0.5);
        Self::around(centre, half_size)
    }

    /// The eight corners of a box that is not empty.
    pub(crate) fn corners(&self) -> [Vec3; 8] {
        // The three bits of a corner's index choose its side along x, y and z.
        std::array::from_fn(|corner| {
            let is_max = BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
            Vec3::select(is_max, self.max, self.min)
        })
    }
}
