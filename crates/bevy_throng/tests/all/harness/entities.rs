//! Shorthands for spawning, changing and inspecting entities. None of them runs a frame, and each
//! panics if what it is asked for is not there.

use bevy::ecs::component::Mutable;
use bevy::ecs::query::QueryFilter;
use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{BoneRef, Playable};

use super::app::Test;

/// Far behind the camera, where neither a character nor its shadow is seen.
pub const OUT_OF_VIEW: Transform = Transform::from_xyz(0.0, 0.0, 500.0);

/// An animator that stays at `time` seconds into a clip, however many frames run.
pub fn frozen_at(clip: impl Into<Playable>, time: f32) -> Animator {
    Animator::playing(clip)
        .with_mode(PlayMode::Once)
        .with_speed(0.0)
        .with_time(time)
}

impl Test {
    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    /// Spawns `count` copies of a bundle, one by one.
    pub fn spawn_many(&mut self, count: usize, bundle: impl Bundle + Clone) -> Vec<Entity> {
        let mut entities = Vec::with_capacity(count);
        for _ in 0..count {
            entities.push(self.spawn(bundle.clone()));
        }
        entities
    }

    #[track_caller]
    pub fn despawn_all(&mut self, entities: &[Entity]) {
        for &entity in entities {
            self.entity(entity).despawn();
        }
    }

    #[track_caller]
    pub fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world_mut().entity_mut(entity)
    }

    pub fn exists(&self, entity: Entity) -> bool {
        self.world().get_entity(entity).is_ok()
    }

    #[track_caller]
    pub fn has<C: Component>(&self, entity: Entity) -> bool {
        self.world().entity(entity).contains::<C>()
    }

    #[track_caller]
    pub fn get<C: Component>(&self, entity: Entity) -> &C {
        self.world().get(entity).unwrap()
    }

    #[track_caller]
    pub fn get_mut<C: Component<Mutability = Mutable>>(&mut self, entity: Entity) -> Mut<'_, C> {
        self.world_mut().get_mut(entity).unwrap()
    }

    #[track_caller]
    pub fn animator(&mut self, character: Entity) -> Mut<'_, Animator> {
        self.get_mut(character)
    }

    /// The entities that match a filter. As in any query, disabled ones are left out by default.
    pub fn matching<F: QueryFilter>(&mut self) -> Vec<Entity> {
        let mut query = self.world_mut().query_filtered::<Entity, F>();
        query.iter(self.world()).collect()
    }

    /// How many entities match a filter.
    pub fn count<F: QueryFilter>(&mut self) -> usize {
        self.matching::<F>().len()
    }

    /// The one entity that matches a filter.
    #[track_caller]
    pub fn single<F: QueryFilter>(&mut self) -> Entity {
        let mut query = self.world_mut().query_filtered::<Entity, F>();
        query.single(self.world()).unwrap()
    }

    /// Where a bone is in the world, as a system would learn it from [`Bones`].
    #[track_caller]
    pub fn bone(&mut self, character: Entity, bone: impl Into<BoneRef>) -> GlobalTransform {
        let bone = bone.into();
        let query_bone = move |bones: Bones| bones.get(character, &bone);
        let answer = self.world_mut().run_system_once(query_bone).unwrap();
        answer.unwrap()
    }
}

/// Asserts that two transforms of a bone differ only by rounding, in a model `size` metres across.
#[track_caller]
pub fn assert_near(actual: GlobalTransform, expected: GlobalTransform, size: f32) {
    // Far from the origin, an `f32` cannot hold a position as closely as the pose is computed.
    let position_rounding = 4.0 * f32::EPSILON * actual.translation().length();
    let tolerance = 2e-5 * size + position_rounding;
    assert!(
        actual.affine().abs_diff_eq(expected.affine(), tolerance),
        "{actual:?} is not {expected:?}"
    );
}
