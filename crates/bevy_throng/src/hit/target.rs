//! What a hit test reads of each character.

use std::sync::Arc;

use bevy::ecs::query::QueryData;
use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::{Model, backend};

use super::body::Body;
use crate::character::Animator;
use crate::pose::Bones;

#[derive(QueryData)]
pub(super) struct Target {
    pub(super) entity: Entity,
    pub(super) body: Body,
    pub(super) animator: Ref<'static, Animator>,
    transform: &'static Transform,
    child_of: Option<&'static ChildOf>,
}

/// The pose of a character who shows one clip and nothing else.
#[derive(Clone, Copy)]
pub(super) struct SoleClip<'a> {
    pub(super) model: &'a Arc<Model>,
    /// The clip's index in `model`.
    pub(super) index: usize,
    pub(super) time: f32,
}

impl TargetItem<'_, '_> {
    #[inline]
    pub(super) fn sole_clip(&self) -> Option<SoleClip<'_>> {
        let (index, time) = backend::sole_clip_and_time(&self.animator)?;
        let model = self.body.loaded.played_model(&self.animator)?;
        Some(SoleClip { model, index, time })
    }

    #[inline]
    pub(super) fn world_from_character(&self, bones: &Bones) -> Affine3A {
        match self.child_of {
            Some(_) => bones.world_from_entity(self.entity),
            None => self.transform.compute_affine(),
        }
    }
}
