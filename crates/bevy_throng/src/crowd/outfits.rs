//! Plans the meshes of each of a crowd's variants, and turns those plans into outfits.

use std::sync::Arc;

use bevy::camera::visibility::{RenderLayers, VisibilityRange};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::component::Crowd;
use super::state::{CrowdState, OffGpuReason};
use crate::asset::{CharacterData, WornGarment};
use crate::character::CharacterError;
use crate::instanced::{CatalogFull, GpuOutfit, OutfitSource, PointNeed};
use crate::mesh::{Instancing, MeshPlan, MeshPlanner, Variant, mirrors};
use crate::weak_key::WeakKey;

/// What a crowd's variants are drawn with.
pub(super) struct CrowdOutfits {
    pub(super) variants: Vec<VariantOutfits>,
    /// They hold the sets of meshes, which tells the cache that those are in use.
    plans: Vec<MeshPlan>,
}

pub(super) struct VariantOutfits {
    pub(super) plain: Arc<GpuOutfit>,
    /// For members whose transforms are reflections. It is `plain` until there is one.
    pub(super) mirrored: Arc<GpuOutfit>,
}

impl CrowdOutfits {
    pub(super) fn iter(&self) -> impl Iterator<Item = &Arc<GpuOutfit>> {
        self.variants
            .iter()
            .flat_map(|variant| [&variant.plain, &variant.mirrored])
    }
}

/// All that the outfits depend on, besides the variants themselves.
#[derive(PartialEq)]
pub(super) struct OutfitInputs {
    data: WeakKey<CharacterData>,
    garments: Vec<WornGarment>,
    layers: RenderLayers,
    visibility_range: Option<VisibilityRange>,
    has_mirrors: bool,
    prop_change_count: u32,
    replaced_draw_count: u32,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct DressedCrowd {
    entity: Entity,
    crowd: &'static mut Crowd,
    state: &'static mut CrowdState,
    transform: &'static Transform,
    /// That of the last frame, which is how a mirrored ancestor is noticed.
    global_transform: &'static GlobalTransform,
    layers: Option<&'static RenderLayers>,
    visibility_range: Option<&'static VisibilityRange>,
}

/// Planning writes meshes and making outfits reads them, so the two take turns.
#[derive(SystemParam)]
pub(super) struct OutfitMaker<'w, 's> {
    tools: ParamSet<'w, 's, (MeshPlanner<'static, 'static>, OutfitSource<'static>)>,
}

pub(super) fn plan_outfits(
    mut crowds: Query<DressedCrowd, Allow<Disabled>>,
    mut maker: OutfitMaker,
    instancing: Res<Instancing>,
) {
    for mut item in &mut crowds {
        let Some(data) = item.state.loaded.data.clone() else {
            item.state.outfits = None;
            item.state.outfit_inputs = None;
            continue;
        };
        match &*instancing {
            Instancing::Available => maker.dress(&mut item, &data),
            Instancing::Unavailable(reason) => {
                let is_reported = item.state.off_gpu == Some(OffGpuReason::Unsupported);
                if is_reported {
                    continue;
                }
                let error = CharacterError::CrowdUnsupported {
                    file: data.model.name().into(),
                    members: item.crowd.len(),
                    reason: reason.clone(),
                };
                maker.planner().events.fail(item.entity, error);
                item.state.off_gpu = Some(OffGpuReason::Unsupported);
                item.state.outfits = None;
            }
        }
    }
}

impl OutfitMaker<'_, '_> {
    fn dress(&mut self, item: &mut DressedCrowdItem, data: &Arc<CharacterData>) {
        let crowd = item.crowd.bypass_change_detection();
        let is_mirrored =
            mirrors(item.transform) || item.global_transform.affine().matrix3.determinant() < 0.0;
        crowd.members.needs.mirrored_meshes |= is_mirrored;
        let inputs = OutfitInputs {
            data: WeakKey::new(data),
            garments: item.state.loaded.garments.clone(),
            layers: item.layers.cloned().unwrap_or_default(),
            visibility_range: item.visibility_range.cloned(),
            has_mirrors: crowd.members.needs.mirrored_meshes,
            prop_change_count: self.planner().prop_change_count(),
            replaced_draw_count: self.source().replaced_draw_count(),
        };

        let has_new_variants = std::mem::take(&mut item.state.has_new_variants);
        let mut plans = item.state.outfits.iter().flat_map(|outfits| &outfits.plans);
        let is_current =
            item.state.outfit_inputs.as_ref() == Some(&inputs) && plans.all(MeshPlan::is_complete);
        if is_current && !has_new_variants {
            return;
        }

        item.state.directory.mark_outdated();
        if item.state.off_gpu == Some(OffGpuReason::CatalogFull) {
            // The new outfits may fit.
            item.state.off_gpu = None;
        }
        item.state.outfits = self.make(item.entity, &crowd.variants, data, &inputs).ok();
        item.state.outfit_inputs = Some(inputs);
        if item.state.outfits.is_none() {
            item.state.off_gpu = Some(OffGpuReason::CatalogFull);
            let error = self.source().full_error(data.model.name());
            self.planner().events.fail(item.entity, error);
        }
    }

    fn make(
        &mut self,
        crowd: Entity,
        variants: &[Variant],
        data: &Arc<CharacterData>,
        inputs: &OutfitInputs,
    ) -> Result<CrowdOutfits, CatalogFull> {
        let mut plans = Vec::new();
        let mut outfit_of = |variant: &Variant, is_mirrored: bool| {
            let plan =
                self.planner()
                    .plan_variant(crowd, data, &inputs.garments, variant, is_mirrored);
            let range = inputs.visibility_range.as_ref();
            let outfit = self
                .source()
                .get(data, &plan, &inputs.layers, range, PointNeed::Always);
            plans.push(plan);
            outfit
        };

        let mut outfits = Vec::new();
        for variant in variants {
            let plain = outfit_of(variant, false)?;
            let mirrored = if inputs.has_mirrors {
                outfit_of(variant, true)?
            } else {
                plain.clone()
            };
            outfits.push(VariantOutfits { plain, mirrored });
        }
        Ok(CrowdOutfits {
            variants: outfits,
            plans,
        })
    }

    fn planner(&mut self) -> MeshPlanner<'_, '_> {
        self.tools.p0()
    }

    fn source(&mut self) -> OutfitSource<'_> {
        self.tools.p1()
    }
}
