//! Where the members of a crowd stand.

use bevy::prelude::*;

/// The length, in metres, that a model's longest side is scaled to.
const PERSON_HEIGHT: f32 = 1.85;

/// Places for a crowd in a square around the origin, with any model scaled to the size of a person.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// At least one.
    columns: usize,
    scale: f32,
    /// Moves the scaled model so that it is centred on its cell and stands on the ground.
    offset: Vec3,
}

impl Grid {
    /// The distance between neighbours, in metres.
    pub const SPACING: f32 = 1.7;

    /// For `count` copies of a model whose rest pose lies between the corners `min` and `max`.
    pub fn new(count: usize, min: Vec3, max: Vec3) -> Self {
        let mut scale = PERSON_HEIGHT / (max - min).max_element();
        if !scale.is_normal() {
            // The model has no size, so it is left as it is.
            scale = 1.0;
        }
        let bottom_centre = ((min + max) * 0.5).with_y(min.y);

        let mut columns = count.max(1).isqrt();
        if columns * columns < count {
            columns += 1;
        }
        Self {
            columns,
            scale,
            offset: -bottom_centre * scale,
        }
    }

    /// The length of a side of the square.
    pub fn width(&self) -> f32 {
        self.columns as f32 * Self::SPACING
    }

    /// Where the character with this index stands. Rows fill towards +X, starting at the +Z edge.
    pub fn place(&self, index: usize) -> Transform {
        let middle = (self.columns - 1) as f32 * 0.5;
        let column = (index % self.columns) as f32 - middle;
        let row = (index / self.columns) as f32 - middle;
        let cell_centre = Vec3::new(column, 0.0, -row) * Self::SPACING;
        Transform::from_translation(cell_centre + self.offset).with_scale(Vec3::splat(self.scale))
    }
}
