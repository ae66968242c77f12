//! Gives Bevy what it needs before it checks visibility: each mesh entity's bounds, its mesh for the
//! right level of detail, and its morph weights.
//!
//! A parallel pass brings each character's [`Appearance`] up to date. Only where that has changed,
//! which is seldom, is it then copied to the mesh entities.

use std::sync::{Arc, Weak};

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::RenderLayers;
use bevy::ecs::query::QueryData;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_core::{Model, Morph, backend};
use throng_gpu::Stage;

use super::entities::{MeshEntities, MeshEntity};
use super::frame_budget::BudgetFactor;
use super::lod::{
    DetailSettings, FixedLevel, FullDetail, LodCamera, LodCameras, choose_level, choose_pose_rate,
    joint_error, pixels_per_model_unit,
};
use super::part::CharacterPart;
use crate::asset::CharacterData;
use crate::character::{Animator, LoadedModel};
use crate::pose::{PoseDemand, SpringMotion, WithoutPalette};
use crate::schedule::large_batches;
use crate::timing::Timeline;

/// What all of a character's mesh entities are drawn with.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Appearance {
    /// A box that holds every pose of the clips that are playing, in the character's own space.
    pub(crate) bounds: Aabb,
    /// The radius of a sphere about the middle of `bounds` that holds those poses too.
    radius: f32,
    /// How many times larger the errors of the levels may be in those poses than in the ones that
    /// the levels were made for. It is 1 for the file's own clips.
    error_growth: f32,
    /// How much of `bounds` is there for spring bones.
    spring_reach: f32,
    /// The level of detail, where 0 is the full mesh.
    level: usize,
    /// A weight for each morph target of the model.
    morph_weights: Vec<f32>,
    /// The clip that `bounds` were found for, if the character played that and nothing else.
    sole_clip: Option<SoleClip>,
}

struct SoleClip {
    /// Unlike a bare address, this cannot come to stand for another model.
    model: Weak<Model>,
    index: usize,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct CulledCharacter {
    entity: Entity,
    loaded: &'static LoadedModel,
    animator: Ref<'static, Animator>,
    meshes: Ref<'static, MeshEntities>,
    transform: Ref<'static, GlobalTransform>,
    springs: Option<&'static SpringMotion>,
    layers: Option<&'static RenderLayers>,
    has_full_detail: Has<FullDetail>,
    fixed_level: Option<&'static FixedLevel>,
    appearance: &'static mut Appearance,
    demand: &'static mut PoseDemand,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct DrawnMesh {
    bounds: &'static mut Aabb,
    mesh: &'static mut Mesh3d,
    morph_weights: Option<&'static mut MeshMorphWeights>,
}

/// What the choice of LOD depends on, apart from the character.
struct LodContext {
    cameras: Vec<LodCamera>,
    /// The thresholds of [`DetailSettings`], raised by the frame budget.
    pixel_error: f32,
    full_rate_pixels: f32,
}

pub(super) fn cull(
    mut characters: Query<CulledCharacter, Without<WithoutPalette>>,
    mut drawn_meshes: Query<DrawnMesh, With<CharacterPart>>,
    cameras: LodCameras,
    settings: Res<DetailSettings>,
    budget: Res<BudgetFactor>,
    timeline: Res<Timeline>,
    mut changed: Local<Parallel<Vec<Entity>>>,
) {
    let _span = timeline.span(Stage::Cull);
    let lod = LodContext {
        cameras: cameras.gather(),
        pixel_error: settings.pixel_error * budget.factor,
        full_rate_pixels: settings.full_rate_pixels * budget.factor,
    };

    characters
        .par_iter_mut()
        .batching_strategy(large_batches())
        .for_each(|mut character| {
            let is_changed = character.update_appearance(&lod);
            if is_changed {
                changed.borrow_local_mut().push(character.entity);
            }
        });

    let changed = changed.iter_mut().flat_map(|list| list.drain(..));
    for character in characters.iter_many(changed) {
        for mesh in &character.meshes.list {
            if let Ok(drawn) = drawn_meshes.get_mut(mesh.entity) {
                character.appearance.apply_to(drawn, mesh);
            }
        }
    }
}

impl CulledCharacterItem<'_, '_> {
    /// Returns whether the mesh entities must be updated.
    #[inline]
    fn update_appearance(&mut self, lod: &LodContext) -> bool {
        let Some(data) = &self.loaded.data else {
            return false;
        };
        if self.meshes.list.is_empty() {
            return false;
        }
        let is_pose_changed = self.follow_pose(data);
        let is_level_changed = self.choose_lod(data, lod);
        self.meshes.is_changed() || is_pose_changed || is_level_changed
    }

    /// Updates the bounds and morph weights. Returns whether they have changed.
    #[inline]
    fn follow_pose(&mut self, data: &CharacterData) -> bool {
        // Most of a crowd just plays on through one clip, whose bounds stay the same.
        let appearance = self.appearance.bypass_change_detection();
        let plays_same_clip = appearance.note_sole_clip(&self.animator);
        // A written pose stays in the world, so it moves within a character that moves.
        let has_moved_with_written_pose =
            || self.transform.is_changed() && self.animator.written_weight() > 0.0;
        let has_new_pose =
            !plays_same_clip && (self.animator.is_changed() || has_moved_with_written_pose());
        let spring_reach = self.springs.map_or(0.0, SpringMotion::reach);
        if !has_new_pose && !self.meshes.is_changed() && spring_reach == appearance.spring_reach {
            return false;
        }
        appearance.spring_reach = spring_reach;

        let Some((model, program)) = self
            .loaded
            .program_for_bounds(&self.animator, self.transform.affine())
        else {
            return false;
        };
        let are_morphs_changed =
            appearance.update_morph_weights(model.rig().morphs(), &self.animator);
        let morph_peak = appearance.largest_morph_weight();
        let own_clip_count = data.model.clips().len();
        appearance.error_growth =
            backend::growth_beyond_clips(&program, own_clip_count) * morph_peak.max(1.0);

        let margin = self.meshes.socket_radius + spring_reach;
        let enclosure = backend::enclosure(&program, morph_peak, margin);
        appearance.radius = enclosure.radius;
        let bounds = Aabb::from_min_max(enclosure.bounds.min, enclosure.bounds.max);
        let are_bounds_changed = appearance.bounds != bounds;
        appearance.bounds = bounds;
        are_morphs_changed || are_bounds_changed
    }

    /// Chooses the level of detail and the rate of posing. Returns whether the level has changed.
    #[inline]
    fn choose_lod(&mut self, data: &CharacterData, lod: &LodContext) -> bool {
        let pixels_per_unit =
            self.pixels_per_model_unit(&lod.cameras) * self.appearance.error_growth;
        let rate = choose_pose_rate(
            data.lod_meshes.size() * pixels_per_unit,
            lod.full_rate_pixels,
        );

        let appearance = self.appearance.bypass_change_detection();
        let allowed_error = lod.pixel_error / pixels_per_unit;
        let old_level = appearance.level;
        let errors = &data.level_errors;
        appearance.level = match self.fixed_level {
            Some(&FixedLevel(level)) => level.min(errors.len().saturating_sub(1)),
            None => choose_level(errors, allowed_error, old_level),
        };

        let demand = self.demand.bypass_change_detection();
        demand.rate = rate;
        demand.level = appearance.level.try_into().unwrap_or(u8::MAX);
        // What leaving a joint out does to the body says nothing of what it does to a garment.
        demand.joint_error = if self.loaded.garments.is_empty() {
            joint_error(errors, allowed_error, appearance.level)
        } else {
            0.0
        };
        appearance.level != old_level
    }

    /// It is infinite, which gives full detail, under [`FullDetail`].
    #[inline]
    fn pixels_per_model_unit(&self, cameras: &[LodCamera]) -> f32 {
        if self.has_full_detail {
            return f32::INFINITY;
        }
        let Appearance { bounds, radius, .. } = &*self.appearance;
        pixels_per_model_unit(
            cameras,
            self.layers,
            &self.transform.affine(),
            bounds.center,
            *radius,
        )
    }
}

impl Appearance {
    /// Notes the one clip that makes the pose, and returns whether it is the same as before. There
    /// is none for a model with morph targets, since their weights change while a clip plays.
    #[inline]
    fn note_sole_clip(&mut self, animator: &Animator) -> bool {
        let index = backend::sole_clip(animator).filter(|_| self.morph_weights.is_empty());
        let (Some(model), Some(index)) = (animator.model(), index) else {
            self.sole_clip = None;
            return false;
        };
        if let Some(noted) = &self.sole_clip
            && noted.model.as_ptr() == Arc::as_ptr(model)
            && noted.index == index
        {
            return true;
        }
        self.sole_clip = Some(SoleClip {
            model: Arc::downgrade(model),
            index,
        });
        false
    }

    /// Returns whether any weight has changed.
    #[inline]
    fn update_morph_weights(&mut self, morphs: &[Morph], animator: &Animator) -> bool {
        self.morph_weights.resize(morphs.len(), 0.0);
        if morphs.is_empty() {
            return false;
        }
        let mut is_changed = false;
        let mut played_weights = animator.morph_weights();
        for (weight, morph) in std::iter::zip(&mut self.morph_weights, morphs) {
            // An animator that is not bound to a model yet gives no weights.
            let new_weight = played_weights.next().unwrap_or(morph.rest);
            is_changed |= *weight != new_weight;
            *weight = new_weight;
        }
        is_changed
    }

    /// The largest magnitude among the morph weights.
    #[inline]
    fn largest_morph_weight(&self) -> f32 {
        let magnitudes = self.morph_weights.iter().map(|weight| weight.abs());
        magnitudes.fold(0.0, f32::max)
    }

    /// The bounds and the mesh are written only if they differ, because Bevy's renderer does much
    /// work for each change to them.
    fn apply_to(&self, mut drawn: DrawnMeshItem, source: &MeshEntity) {
        drawn.bounds.set_if_neq(self.bounds);
        let mesh = source.mesh.at_level(self.level);
        if drawn.mesh.0 != *mesh {
            drawn.mesh.0 = mesh.clone();
        }
        if let Some(component) = &mut drawn.morph_weights
            && let MeshMorphWeights::Value { weights } = component.as_mut()
            && let Some(own_weights) = self.morph_weights.get(source.mesh.morphs.clone())
        {
            own_weights.clone_into(weights);
        }
    }
}
