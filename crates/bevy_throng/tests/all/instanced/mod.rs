//! `Instanced` characters. The reference for each picture is the same characters without it.

mod features;
mod lifecycle;
mod passes;
pub mod points;
mod traffic;

use bevy::prelude::*;
use bevy_throng::prelude::*;
use image::RgbImage;

use crate::harness::*;

impl Test {
    /// Adds `Instanced` to every character, or takes it away.
    fn set_instanced(&mut self, is_instanced: bool) {
        for character in self.matching::<With<Character>>() {
            if is_instanced {
                self.entity(character).insert(Instanced);
            } else {
                self.entity(character).remove::<Instanced>();
            }
        }
    }

    /// Asserts that the very next frame of the instanced characters looks as the frame after does
    /// with mesh entities, and the frame after that instanced again. Returns that picture.
    #[track_caller]
    fn assert_instancing_changes_nothing(&mut self, context: &str) -> RgbImage {
        self.set_instanced(true);
        let instanced = self.picture();
        assert_eq!(self.count::<With<CharacterPart>>(), 0, "{context}");
        self.set_instanced(false);
        assert_same(&instanced, &self.picture(), context);
        self.set_instanced(true);
        assert_same(
            &instanced,
            &self.picture(),
            &format!("{context}, switched back"),
        );
        instanced
    }
}

/// Places for a square crowd around the origin, each turned another way.
pub fn square_of_places(side: usize, spacing: f32) -> impl Iterator<Item = Transform> {
    let middle = 0.5 * (side - 1) as f32;
    (0..side * side).map(move |index| {
        let cell = Vec3::new(
            (index % side) as f32 - middle,
            0.0,
            (index / side) as f32 - middle,
        );
        Transform::from_translation(cell * spacing)
            .with_rotation(Quat::from_rotation_y(index as f32))
    })
}
