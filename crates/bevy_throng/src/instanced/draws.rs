//! Keeps one draw for each mesh and material that instanced characters use.

use std::ops::Range;
use std::sync::{Arc, Weak};

use bevy::asset::UntypedAssetId;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;

use super::catalog::{Block, Catalog, CatalogFull};
use super::clouds::{Cloud, Clouds, MeshPoints};
use super::point_material::{PaintJob, PointMaterial};
use crate::asset::CharacterData;
use crate::mesh::{AnyMaterial, DetailSettings, MergedMesh, PlannedMesh};
use crate::slots::SlotAllocator;
use crate::weak_key::WeakKey;

/// One mesh in one material. The outfits that have it hold it.
pub(super) struct Draw {
    pub(super) mesh: Arc<MergedMesh>,
    pub(super) material: AnyMaterial,
    /// The number that each of its levels has on the GPU.
    pub(super) numbers: Range<u32>,
    pub(super) can_be_points: bool,
    /// `None` if it cannot be points, or needs none.
    pub(super) points: Option<PaintedCloud>,
}

pub(super) struct PaintedCloud {
    pub(super) cloud: Arc<Cloud>,
    pub(super) looks: Arc<Block>,
}

/// A draw, and what changes about it.
pub(super) struct DrawEntry {
    pub(super) draw: Arc<Draw>,
    /// `None` until it has been spawned.
    pub(super) proxy: Option<Entity>,
    /// Its material as it was last seen, if points were in use and could stand in for that.
    point_material: Option<PointMaterial>,
    needs_paint: bool,
}

#[derive(Resource, Default)]
pub(super) struct Draws {
    pub(super) entries: Vec<DrawEntry>,
    /// The draws whose characters need other ones, for they can be points now, or no longer.
    pub(super) replaced: Vec<Arc<Draw>>,
    by_key: HashMap<DrawKey, Weak<Draw>>,
    numbers: SlotAllocator,
}

#[derive(PartialEq, Eq, Hash)]
struct DrawKey {
    mesh: WeakKey<MergedMesh>,
    material: UntypedAssetId,
}

impl DrawKey {
    fn new(mesh: &Arc<MergedMesh>, material: &AnyMaterial) -> Self {
        Self {
            mesh: WeakKey::new(mesh),
            material: material.id(),
        }
    }
}

/// Whether the device has room for the canvases that points are drawn into. The `render` folder
/// says when it has not.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(crate) enum PointSupport {
    #[default]
    Available,
    Unavailable,
}

/// What decides whether a material can be drawn as points.
#[derive(SystemParam)]
pub(super) struct PointRules<'w> {
    materials: Res<'w, Assets<StandardMaterial>>,
    settings: Res<'w, DetailSettings>,
    support: Res<'w, PointSupport>,
}

impl PointRules<'_> {
    fn point_material(&self, material: &AnyMaterial) -> Option<PointMaterial> {
        let are_in_use =
            self.settings.point_pixels > 0.0 && *self.support == PointSupport::Available;
        PointMaterial::of(material.id(), &self.materials).filter(|_| are_in_use)
    }
}

/// Finds draws, and makes those that are lacking.
#[derive(SystemParam)]
pub(super) struct DrawSource<'w> {
    draws: ResMut<'w, Draws>,
    clouds: ResMut<'w, Clouds>,
    meshes: Res<'w, Assets<Mesh>>,
    rules: PointRules<'w>,
}

impl DrawSource<'_> {
    /// `data` is the file of the character that `planned` is for.
    pub(super) fn get(
        &mut self,
        planned: &PlannedMesh,
        data: &CharacterData,
        catalog: &mut Catalog,
    ) -> Result<Arc<Draw>, CatalogFull> {
        let key = DrawKey::new(&planned.mesh, &planned.material);
        if let Some(draw) = self.draws.by_key.get(&key).and_then(Weak::upgrade) {
            return Ok(draw);
        }

        let point_material = self.rules.point_material(&planned.material);
        let mesh_points = match point_material {
            Some(_) => self.clouds.get(planned, data, &self.meshes, catalog)?,
            None => MeshPoints::Impossible,
        };
        let can_be_points = !matches!(mesh_points, MeshPoints::Impossible);
        let mut points = None;
        if let MeshPoints::Cloud(cloud) = mesh_points {
            // Points with looks of all zeros are not drawn, as a mesh is not while its textures load.
            let looks = catalog.add(vec![default(); cloud.point_count as usize])?;
            points = Some(PaintedCloud { cloud, looks });
        }

        let level_count = planned.mesh.levels().len() as u32;
        let draw = Arc::new(Draw {
            mesh: planned.mesh.clone(),
            material: planned.material.clone(),
            numbers: self
                .draws
                .numbers
                .allocate(level_count, u32::MAX)
                .ok_or(CatalogFull)?,
            can_be_points,
            points,
        });
        self.draws.by_key.insert(key, Arc::downgrade(&draw));
        self.draws.entries.push(DrawEntry {
            draw: draw.clone(),
            proxy: None,
            point_material,
            needs_paint: true,
        });
        Ok(draw)
    }
}

impl Draws {
    /// One past the last number in use.
    pub(super) fn number_count(&self) -> u32 {
        self.numbers.end()
    }

    /// Drops the draws that no outfit has, and despawns their proxies.
    pub(super) fn free_unused(&mut self, commands: &mut Commands) {
        for entry in self
            .entries
            .extract_if(.., |entry| Arc::strong_count(&entry.draw) == 1)
        {
            self.numbers.free(&mut entry.draw.numbers.clone());
            if let Some(proxy) = entry.proxy {
                commands.entity(proxy).try_despawn();
            }
        }
        self.by_key.retain(|_, draw| draw.strong_count() > 0);
    }

    /// A job for each draw whose looks are out of date, or for every draw if `is_all_lost`.
    pub(super) fn take_paint_jobs(&mut self, is_all_lost: bool) -> Vec<PaintJob> {
        let mut jobs = Vec::new();
        for entry in &mut self.entries {
            let needs_paint = std::mem::take(&mut entry.needs_paint) || is_all_lost;
            if needs_paint
                && let Some(points) = &entry.draw.points
                && let Some(material) = &entry.point_material
            {
                jobs.push(PaintJob {
                    material: material.clone(),
                    cloud_address: points.cloud.block.address(),
                    point_count: points.cloud.point_count,
                    looks: Arc::downgrade(&points.looks),
                });
            }
        }
        jobs
    }
}

/// Has points painted again when their material or its textures change. If it changes whether a
/// draw can be points at all, that draw is replaced.
pub(super) fn follow_materials(
    draws: ResMut<Draws>,
    rules: PointRules,
    mut image_events: MessageReader<AssetEvent<Image>>,
) {
    let mut changed_images = HashSet::new();
    for event in image_events.read() {
        if let AssetEvent::Modified { id } | AssetEvent::Added { id } = event {
            changed_images.insert(*id);
        }
    }

    let draws = draws.into_inner();
    for entry in &mut draws.entries {
        let material = rules.point_material(&entry.draw.material);
        if material.is_some() != entry.point_material.is_some() {
            draws
                .by_key
                .remove(&DrawKey::new(&entry.draw.mesh, &entry.draw.material));
            draws.replaced.push(entry.draw.clone());
        }
        let mut textures = material
            .iter()
            .flat_map(|material| material.textures)
            .flatten();
        entry.needs_paint |= textures.any(|texture| changed_images.contains(&texture));
        entry.needs_paint |= material != entry.point_material;
        entry.point_material = material;
    }
}
