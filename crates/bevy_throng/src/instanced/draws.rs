//! Keeps one draw for each mesh and material that instanced characters use.

use std::ops::Range;
use std::sync::{Arc, Weak};

use bevy::asset::UntypedAssetId;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;

use super::catalog::{Block, Catalog, CatalogFull};
use super::clouds::{Cloud, Clouds, MeshPoints, PointNeed};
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
    need: PointNeed,
    /// Whether points look as it does, and so are used wherever it is small.
    pub(super) can_be_points: bool,
    /// `None` if it is never points, or needs none.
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
    /// Whether points were in use and could stand in for its material, when it was last seen.
    is_faithful: bool,
    /// Whether it was made while its mesh's points were still being made.
    awaits_points: bool,
    /// What its points were last painted in.
    point_material: Option<PointMaterial>,
    needs_paint: bool,
}

#[derive(Resource, Default)]
pub(super) struct Draws {
    pub(super) entries: Vec<DrawEntry>,
    /// The draws that have gained or lost their points. Their wearers must be given new draws.
    pub(super) replaced: Vec<Arc<Draw>>,
    /// How many draws have ever been in `replaced`. It wraps.
    replaced_count: u32,
    by_key: HashMap<DrawKey, Weak<Draw>>,
    numbers: SlotAllocator,
}

#[derive(PartialEq, Eq, Hash)]
struct DrawKey {
    mesh: WeakKey<MergedMesh>,
    material: UntypedAssetId,
    need: PointNeed,
}

impl DrawKey {
    fn new(mesh: &Arc<MergedMesh>, material: &AnyMaterial, need: PointNeed) -> Self {
        Self {
            mesh: WeakKey::new(mesh),
            material: material.id(),
            need,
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
    /// `None` for a material that has not loaded, or is of another type.
    fn standard(&self, material: &AnyMaterial) -> Option<&StandardMaterial> {
        self.materials.get(material.id().try_typed().ok()?)
    }

    fn is_faithful(&self, material: &AnyMaterial) -> bool {
        let are_in_use =
            self.settings.point_pixels > 0.0 && *self.support == PointSupport::Available;
        are_in_use && self.standard(material).is_some_and(PointMaterial::can_show)
    }

    /// What a draw's points are painted in. `None` if it has none.
    fn point_material(
        &self,
        mesh: &MergedMesh,
        material: &AnyMaterial,
        need: PointNeed,
    ) -> Option<PointMaterial> {
        if need == PointNeed::IfFaithful && !self.is_faithful(material) {
            return None;
        }
        // Points cannot run a material of another type, so the one from the mesh's file stands in.
        let nearest = self
            .standard(material)
            .or_else(|| self.materials.get(&mesh.material));
        Some(PointMaterial::nearest_to(
            nearest.unwrap_or(&StandardMaterial::default()),
        ))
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
        need: PointNeed,
        catalog: &mut Catalog,
    ) -> Result<Arc<Draw>, CatalogFull> {
        let key = DrawKey::new(&planned.mesh, &planned.material, need);
        if let Some(draw) = self.draws.by_key.get(&key).and_then(Weak::upgrade) {
            return Ok(draw);
        }

        let is_faithful = self.rules.is_faithful(&planned.material);
        let point_material = self
            .rules
            .point_material(&planned.mesh, &planned.material, need);
        // While its points are being made, a draw is a mesh only. `follow_materials` then replaces it.
        let mesh_points = match point_material {
            Some(_) => self
                .clouds
                .get(planned, data, need, &self.meshes, catalog)?,
            None => Some(MeshPoints::Impossible),
        };
        let awaits_points = mesh_points.is_none();
        let mesh_points = mesh_points.unwrap_or(MeshPoints::Impossible);
        let can_be_points = is_faithful && !matches!(mesh_points, MeshPoints::Impossible);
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
            need,
            can_be_points,
            points,
        });
        self.draws.by_key.insert(key, Arc::downgrade(&draw));
        self.draws.entries.push(DrawEntry {
            draw: draw.clone(),
            proxy: None,
            is_faithful,
            awaits_points,
            point_material,
            needs_paint: true,
        });
        Ok(draw)
    }

    /// Counts the draws whose wearers have needed other ones. It wraps.
    pub(super) fn replaced_count(&self) -> u32 {
        self.draws.replaced_count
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
            let needs_paint = entry.needs_paint || is_all_lost;
            entry.needs_paint = false;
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
/// draw can be points at all, that draw is replaced, and so is one whose points have now been made.
pub(super) fn follow_materials(
    draws: ResMut<Draws>,
    clouds: Res<Clouds>,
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
        let draw = &entry.draw;
        let is_faithful = rules.is_faithful(&draw.material);
        let was_faithful = std::mem::replace(&mut entry.is_faithful, is_faithful);
        let has_new_points = entry.awaits_points && !clouds.is_making(&draw.mesh);
        if is_faithful != was_faithful || has_new_points {
            entry.awaits_points = false;
            draws
                .by_key
                .remove(&DrawKey::new(&draw.mesh, &draw.material, draw.need));
            draws.replaced.push(draw.clone());
            draws.replaced_count = draws.replaced_count.wrapping_add(1);
        }
        let material = rules.point_material(&draw.mesh, &draw.material, draw.need);
        let mut textures = material
            .iter()
            .flat_map(|material| material.textures)
            .flatten();
        entry.needs_paint |= textures.any(|texture| changed_images.contains(&texture));
        entry.needs_paint |= material != entry.point_material;
        entry.point_material = material;
    }
}
