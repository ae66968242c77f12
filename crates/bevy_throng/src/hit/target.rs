//! What a hit test reads of each character.

use bevy::ecs::query::QueryData;
use bevy::math::Affine3A;
use bevy::prelude::*;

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

impl TargetItem<'_, '_> {
    #[inline]
    pub(super) fn world_from_character(&self, bones: &Bones) -> Affine3A {
        match self.child_of {
            Some(_) => bones.world_from_entity(self.entity),
            None => self.transform.compute_affine(),
        }
    }
}
