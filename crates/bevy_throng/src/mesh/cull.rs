//! Gives Bevy what it needs before it checks visibility: each mesh entity's bounds, its mesh for the
//! right level of detail, and its morph weights.
//!
//! A parallel pass brings each character's [`Appearance`] up to date. Only where that has changed,
//! which is seldom, is it then copied to the mesh entities.

use std::sync::Arc;

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::RenderLayers;
use bevy::ecs::query::QueryData;
use bevy::math::Affine3A;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_core::{Morph, backend};
use throng_gpu::Stage;

use super::entities::{MeshEntities, MeshEntity};
use super::frame_budget::BudgetFactor;
use super::lod::{DetailSettings, FullDetail, LodCamera, choose_level, choose_pose_rate};
use super::part::CharacterPart;
use crate::asset::CharacterData;
use crate::character::{Animator, LoadedModel};
use crate::pose::PoseDemand;
use crate::schedule::large_batches;
use crate::timing::Timeline;

/// What all of a character's mesh entities are drawn with.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Appearance {
    /// A box that holds every pose of the clips that are playing, in the character's own space.
    pub(crate) bounds: Aabb,
    /// The level of detail, where 0 is the full mesh.
    level: usize,
    /// A weight for each morph target of the model.
    morph_weights: Vec<f32>,
    /// The clip that `bounds` were found for, if the character played that and nothing else.
    sole_clip: Option<SoleClip>,
}

#[derive(Clone, Copy, PartialEq)]
struct SoleClip {
    model_address: usize,
    index: usize,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct CulledCharacter {
    entity: Entity,
    loaded: &'static LoadedModel,
    animator: Ref<'static, Animator>,
    meshes: Ref<'static, MeshEntities>,
    transform: &'static GlobalTransform,
    layers: Option<&'static RenderLayers>,
    has_full_detail: Has<FullDetail>,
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
    mut characters: Query<CulledCharacter>,
    mut drawn_meshes: Query<DrawnMesh, With<CharacterPart>>,
    cameras: Query<(&Camera, &GlobalTransform, Option<&RenderLayers>), With<Camera3d>>,
    settings: Res<DetailSettings>,
    budget: Res<BudgetFactor>,
    timeline: Res<Timeline>,
    mut changed: Local<Parallel<Vec<Entity>>>,
) {
    let _span = timeline.span(Stage::Cull);
    let lod = LodContext {
        cameras: cameras
            .iter()
            .filter_map(|(camera, transform, layers)| LodCamera::new(camera, transform, layers))
            .collect(),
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
        let is_pose_changed = self.follow_pose();
        let is_level_changed = self.choose_lod(data, lod);
        self.meshes.is_changed() || is_pose_changed || is_level_changed
    }

    /// Updates the bounds and morph weights. Returns whether they have changed.
    #[inline]
    fn follow_pose(&mut self) -> bool {
        // Most of a crowd just plays on through one clip, whose bounds stay the same.
        let sole_clip = self.sole_clip();
        let appearance = self.appearance.bypass_change_detection();
        let plays_same_clip = sole_clip.is_some() && sole_clip == appearance.sole_clip;
        appearance.sole_clip = sole_clip;
        let has_new_pose = self.animator.is_changed() && !plays_same_clip;
        if !has_new_pose && !self.meshes.is_changed() {
            return false;
        }

        let Some((model, program)) = self.loaded.program(&self.animator, Affine3A::IDENTITY) else {
            return false;
        };
        let are_morphs_changed =
            appearance.update_morph_weights(model.rig().morphs(), &self.animator);
        let bounds = program.bounds(appearance.largest_morph_weight(), self.meshes.socket_radius);
        let bounds = Aabb::from_min_max(bounds.min, bounds.max);
        let are_bounds_changed = appearance.bounds != bounds;
        appearance.bounds = bounds;
        are_morphs_changed || are_bounds_changed
    }

    /// The one clip that makes the pose. `None` if there is more to it, morph targets included,
    /// since their weights change while a clip plays.
    #[inline]
    fn sole_clip(&self) -> Option<SoleClip> {
        if !self.appearance.morph_weights.is_empty() {
            return None;
        }
        Some(SoleClip {
            model_address: Arc::as_ptr(self.animator.model()?).addr(),
            index: backend::sole_clip(&self.animator)?,
        })
    }

    /// Chooses the level of detail and the rate of posing. Returns whether the level has changed.
    #[inline]
    fn choose_lod(&mut self, data: &CharacterData, lod: &LodContext) -> bool {
        let model_size = data.model.rig().size();
        let pixels_per_unit = self.pixels_per_model_unit(model_size, &lod.cameras);
        let rate = choose_pose_rate(model_size * pixels_per_unit, lod.full_rate_pixels);
        self.demand.bypass_change_detection().rate = rate;

        let appearance = self.appearance.bypass_change_detection();
        let allowed_error = lod.pixel_error / pixels_per_unit;
        let old_level = appearance.level;
        appearance.level = choose_level(data.lod_meshes.errors(), allowed_error, old_level);
        appearance.level != old_level
    }

    /// The pixels that one unit of the model covers, in the camera that shows it largest. It is
    /// infinite, which gives full detail, under [`FullDetail`] and where no camera sees its layers.
    #[inline]
    fn pixels_per_model_unit(&self, model_size: f32, cameras: &[LodCamera]) -> f32 {
        if self.has_full_detail {
            return f32::INFINITY;
        }
        let world_from_character = self.transform.affine();
        let scale = largest_scale(&world_from_character);
        let centre = world_from_character.transform_point3a(self.appearance.bounds.center);
        let radius = 0.5 * model_size * scale;
        let layers = self.layers.unwrap_or_default();
        cameras
            .iter()
            .filter(|camera| camera.sees(layers))
            .map(|camera| camera.pixels_per_unit_at(centre, radius) * scale)
            .reduce(f32::max)
            .unwrap_or(f32::INFINITY)
    }
}

/// The length of the transform's longest axis.
#[inline]
fn largest_scale(transform: &Affine3A) -> f32 {
    let axes = [transform.x_axis, transform.y_axis, transform.z_axis];
    let squared_lengths = axes.map(Vec3A::length_squared);
    squared_lengths.into_iter().fold(0.0, f32::max).sqrt()
}

impl Appearance {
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
