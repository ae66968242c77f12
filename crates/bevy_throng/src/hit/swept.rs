//! Tells that a ray misses a character who plays one clip, without posing that character.

use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use throng_core::backend::SweptShapes;
use throng_core::{Bounds, Capsule, Model};
use throng_mesh::FittedShapes;

use super::body::ShownFile;
use super::target::{SoleClip, TargetItem};
use crate::weak_key::WeakKey;

/// Scales that differ by less than this share count as even.
const SCALE_TOLERANCE: f32 = 1e-4;

/// The swept shapes of each clip that has been in a ray's way.
#[derive(Default)]
pub(super) struct SweptShapeCache(HashMap<Key, Measured>);

/// The model and the shapes go by their addresses. Every thread makes a key for each character, and
/// with `WeakKey`s they would all contend for the same reference counts.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    model: usize,
    shapes: usize,
    clip: usize,
}

struct Measured {
    /// These two keep the key's addresses from being reused.
    model: WeakKey<Model>,
    shapes: WeakKey<FittedShapes>,
    /// `None` for a clip that cannot be measured.
    swept: Option<SweptShapes>,
}

/// A character whose shapes are those of its files, moved by one clip.
struct PlainPose<'a> {
    clip: SoleClip<'a>,
    scale: f32,
}

impl<'a> PlainPose<'a> {
    #[inline]
    fn new(
        target: &TargetItem,
        clip: SoleClip<'a>,
        world_from_character: Affine3A,
    ) -> Option<Self> {
        if target.body.has_edited_shapes() {
            return None;
        }
        Some(Self {
            clip,
            scale: even_scale(world_from_character)?,
        })
    }

    fn key_for(&self, file: ShownFile) -> Key {
        Key {
            model: Arc::as_ptr(self.clip.model).addr(),
            shapes: Arc::as_ptr(&file.data.hit_shapes).addr(),
            clip: self.clip.index,
        }
    }
}

impl SweptShapeCache {
    /// A box in the world around the target's hit shapes, if its clip has been measured already.
    #[inline]
    pub(super) fn known_bounds(
        &self,
        target: &TargetItem,
        clip: SoleClip,
        world_from_character: Affine3A,
    ) -> Option<Bounds> {
        let pose = PlainPose::new(target, clip, world_from_character)?;
        let mut bounds = Bounds::EMPTY;
        for file in target.body.files() {
            let swept = self.0.get(&pose.key_for(file))?.swept.as_ref()?;
            bounds = bounds.union(swept.bounds(clip.time)?);
        }
        Some(bounds.transformed(world_from_character))
    }

    /// Whether a sphere that moves along `ray` is sure to touch none of the target's hit shapes.
    pub(super) fn is_sure_miss(
        &mut self,
        target: &TargetItem,
        world_from_character: Affine3A,
        ray: Ray3d,
        radius: f32,
    ) -> bool {
        let Some(clip) = target.sole_clip() else {
            return false;
        };
        let Some(pose) = PlainPose::new(target, clip, world_from_character) else {
            return false;
        };
        let character_from_world = world_from_character.matrix3.transpose() / pose.scale.powi(2);
        let origin =
            character_from_world * (ray.origin - Vec3::from(world_from_character.translation));
        let direction = (character_from_world * *ray.direction).normalize();

        target.body.files().all(|file| {
            let swept = self.get_or_measure(&pose, file);
            swept.is_some_and(|swept| {
                !swept.may_be_touched(clip.time, origin, direction, radius / pose.scale)
            })
        })
    }

    fn get_or_measure(&mut self, pose: &PlainPose, file: ShownFile) -> Option<&SweptShapes> {
        let key = pose.key_for(file);
        // Before the map grows, drop the entries whose model or shapes are gone.
        if self.0.len() == self.0.capacity() && !self.0.contains_key(&key) {
            self.0
                .retain(|_, measured| measured.model.is_alive() && measured.shapes.is_alive());
        }
        let measured = self.0.entry(key).or_insert_with(|| Measured {
            model: WeakKey::new(pose.clip.model),
            shapes: WeakKey::new(&file.data.hit_shapes),
            swept: SweptShapes::new(pose.clip.model, pose.clip.index, &all_shapes(file)),
        });
        measured.swept.as_ref()
    }
}

/// Each of a file's capsules, with its joint. Those of hidden parts are included, so that everyone
/// with the file can share the result.
fn all_shapes(file: ShownFile) -> Vec<(usize, Capsule)> {
    let shapes = file.data.hit_shapes.shapes().iter();
    shapes
        .map(|shape| (file.joint(shape.joint), shape.capsule))
        .collect()
}

/// `None` if the transform stretches or shears, which changes a capsule's shape.
fn even_scale(transform: Affine3A) -> Option<f32> {
    let squared = transform.matrix3.transpose() * transform.matrix3;
    let scale_squared = squared.x_axis.x;
    let is_even = squared.abs_diff_eq(
        Mat3A::IDENTITY * scale_squared,
        SCALE_TOLERANCE * scale_squared,
    );
    (is_even && scale_squared.is_normal()).then(|| scale_squared.sqrt())
}
