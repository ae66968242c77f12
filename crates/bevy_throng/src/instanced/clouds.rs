//! Makes the points of each mesh when it is first drawn instanced, and keeps them in the catalog.
//!
//! A mesh's points take tens of milliseconds to make. So a frame makes only a few, and the rest are
//! made in the background, while their wearers are drawn as meshes. Those of garments always are, so
//! that a change of outfit never holds a frame up.

use std::ops::Range;
use std::sync::Arc;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use throng_core::{Model, backend};
use throng_gltf::{Geometry, Topology};
use throng_instanced::layout::Unit;
use throng_mesh::{LodMeshes, PointCloud};

use super::catalog::{Block, Catalog, CatalogFull};
use crate::asset::{CharacterData, WornGarment};
use crate::mesh::{MergedMesh, PlannedMesh, geometry_from_mesh};
use crate::weak_key::WeakKey;

/// The most meshes whose points a frame makes itself, besides those that cannot wait.
const CLOUDS_PER_FRAME: u32 = 4;

/// When a draw has points.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum PointNeed {
    /// If they look as its material does, and once they have been made.
    IfFaithful,
    /// In any case and at once, since a crowd may have far more members than there is room for as
    /// meshes.
    Always,
}

/// The points of a mesh, or why it has none.
#[derive(Clone)]
pub(super) enum MeshPoints<T = Arc<Cloud>> {
    Cloud(T),
    /// Nothing is seen of the mesh, so it needs none.
    Empty,
    /// Points cannot stand in for the mesh, for instance because it is made of lines.
    Impossible,
}

pub(super) struct Cloud {
    pub(super) block: Arc<Block>,
    pub(super) point_count: u32,
    /// See [`PointCloud::morph_reaches`].
    pub(super) morph_reaches: Vec<f32>,
}

/// A [`Cloud`] that has yet to be put in the catalog.
struct PackedCloud {
    units: Vec<Unit>,
    point_count: u32,
    morph_reaches: Vec<f32>,
}

/// A mesh's points last for as long as it does.
#[derive(Resource, Default)]
pub(super) struct Clouds {
    made: HashMap<WeakKey<MergedMesh>, MeshPoints>,
    in_background: HashMap<WeakKey<MergedMesh>, Task<MeshPoints<PackedCloud>>>,
    made_in_this_frame: u32,
}

impl Clouds {
    /// `None` while they are being made. `data` is the file of the character that `planned` is for.
    pub(super) fn get(
        &mut self,
        planned: &PlannedMesh,
        data: &CharacterData,
        need: PointNeed,
        meshes: &Assets<Mesh>,
        catalog: &mut Catalog,
    ) -> Result<Option<MeshPoints>, CatalogFull> {
        let key = WeakKey::new(&planned.mesh);
        if let Some(points) = self.made.get(&key) {
            return Ok(Some(points.clone()));
        }
        let can_wait = need == PointNeed::IfFaithful;
        if can_wait && self.is_making(&planned.mesh) {
            return Ok(None);
        }

        let task = self.in_background.remove(&key);
        let packed = if let Some(packed) = task.and_then(|mut task| check_ready(&mut task)) {
            packed
        } else if let Some(job) = CloudJob::new(planned, data, meshes) {
            let is_frame_full = self.made_in_this_frame >= CLOUDS_PER_FRAME;
            if can_wait && (is_frame_full || planned.garment.is_some()) {
                let task = AsyncComputeTaskPool::get().spawn(async move { job.run() });
                self.in_background.insert(key, task);
                return Ok(None);
            }
            self.made_in_this_frame += 1;
            job.run()
        } else {
            MeshPoints::Impossible
        };
        let points = packed.add_to(catalog)?;
        self.made.insert(key, points.clone());
        Ok(Some(points))
    }

    pub(super) fn is_making(&self, mesh: &Arc<MergedMesh>) -> bool {
        let task = self.in_background.get(&WeakKey::new(mesh));
        task.is_some_and(|task| !task.is_finished())
    }

    /// Frees the points of meshes that are gone, and lets the new frame make some.
    pub(super) fn start_frame(&mut self) {
        self.made.retain(|mesh, _| mesh.is_alive());
        self.in_background.retain(|mesh, _| mesh.is_alive());
        self.made_in_this_frame = 0;
    }
}

impl MeshPoints<PackedCloud> {
    fn add_to(self, catalog: &mut Catalog) -> Result<MeshPoints, CatalogFull> {
        Ok(match self {
            Self::Cloud(packed) => MeshPoints::Cloud(Arc::new(Cloud {
                block: catalog.add(packed.units)?,
                point_count: packed.point_count,
                morph_reaches: packed.morph_reaches,
            })),
            Self::Empty => MeshPoints::Empty,
            Self::Impossible => MeshPoints::Impossible,
        })
    }
}

/// All that one mesh's points are made from.
struct CloudJob {
    geometry: Geometry,
    /// `None` for a prop.
    skin: Option<Skin>,
}

/// How a mesh follows the skeleton of its own file.
struct Skin {
    model: Arc<Model>,
    lod_meshes: Arc<LodMeshes>,
    palette: Range<usize>,
    morphs: Range<usize>,
    garment: Option<WornGarment>,
}

impl CloudJob {
    /// `None` if points cannot stand in for the mesh.
    fn new(planned: &PlannedMesh, data: &CharacterData, meshes: &Assets<Mesh>) -> Option<Self> {
        let merged = &planned.mesh;
        let geometry = geometry_from_mesh(meshes.get(merged.at_level(0))?).ok()?;
        if geometry.topology != Topology::Triangles || geometry.normals.is_empty() {
            return None;
        }
        let garment = planned.garment.as_ref();
        let file = garment.map_or(data, |worn| &worn.garment.data);
        let skin = planned.prop.is_none().then(|| Skin {
            model: file.model.clone(),
            lod_meshes: file.lod_meshes.clone(),
            palette: merged.palette.clone(),
            morphs: merged.morphs.clone(),
            garment: garment.cloned(),
        });
        Some(Self { geometry, skin })
    }

    fn run(self) -> MeshPoints<PackedCloud> {
        let cloud = match &self.skin {
            Some(skin) => skin.point_cloud(self.geometry),
            None => PointCloud::of_prop(&self.geometry),
        };
        let Some(cloud) = cloud else {
            return MeshPoints::Empty;
        };
        if cloud.is_inside_out {
            return MeshPoints::Impossible;
        }
        let rank_of = |joint| self.skin.as_ref().map_or(0, |skin| skin.rank_of(joint));
        MeshPoints::Cloud(PackedCloud {
            units: throng_instanced::catalog::cloud(&cloud, rank_of),
            point_count: throng_instanced::catalog::point_count(&cloud),
            morph_reaches: cloud.morph_reaches,
        })
    }
}

impl Skin {
    fn point_cloud(&self, geometry: Geometry) -> Option<PointCloud> {
        let morphs = &self.model.rig().morphs()[self.morphs.clone()];
        let rest_weights = morphs.iter().map(|morph| morph.rest);
        self.lod_meshes
            .point_cloud(&self.model, geometry, self.palette.clone(), rest_weights)
    }

    /// The place of one of its joints in the wearer's ranked pose.
    fn rank_of(&self, joint: usize) -> usize {
        match &self.garment {
            Some(worn) => worn.rank_of(joint),
            None => backend::ranking(self.model.rig()).rank_of(joint),
        }
    }
}
