//! Makes the points of each mesh when it is first drawn instanced, and keeps them in the catalog.

use std::sync::Arc;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use throng_core::backend;
use throng_gltf::{Geometry, Topology};
use throng_mesh::PointCloud;

use super::catalog::{Block, Catalog, CatalogFull};
use crate::asset::CharacterData;
use crate::mesh::{MergedMesh, PlannedMesh, geometry_from_mesh};
use crate::weak_key::WeakKey;

/// What points make of a mesh.
#[derive(Clone)]
pub(super) enum MeshPoints {
    Cloud(Arc<Cloud>),
    /// Nothing is seen of the mesh, so it needs none.
    Empty,
    /// They cannot stand in for it, as for lines.
    Impossible,
}

pub(super) struct Cloud {
    pub(super) block: Arc<Block>,
    pub(super) point_count: u32,
    /// See [`PointCloud::morph_reaches`].
    pub(super) morph_reaches: Vec<f32>,
}

/// A mesh's points last for as long as it does.
#[derive(Resource, Default)]
pub(super) struct Clouds(HashMap<WeakKey<MergedMesh>, MeshPoints>);

impl Clouds {
    /// `data` is the file of the character that `planned` is for.
    pub(super) fn get(
        &mut self,
        planned: &PlannedMesh,
        data: &CharacterData,
        meshes: &Assets<Mesh>,
        catalog: &mut Catalog,
    ) -> Result<MeshPoints, CatalogFull> {
        let key = WeakKey::new(&planned.mesh);
        if let Some(points) = self.0.get(&key) {
            return Ok(points.clone());
        }
        let points = make_points(planned, data, meshes, catalog)?;
        self.0.insert(key, points.clone());
        Ok(points)
    }

    pub(super) fn free_unused(&mut self) {
        self.0.retain(|mesh, _| mesh.is_alive());
    }
}

fn make_points(
    planned: &PlannedMesh,
    data: &CharacterData,
    meshes: &Assets<Mesh>,
    catalog: &mut Catalog,
) -> Result<MeshPoints, CatalogFull> {
    let merged = &planned.mesh;
    let full_mesh = meshes.get(merged.at_level(0));
    let geometry = full_mesh.and_then(|mesh| geometry_from_mesh(mesh).ok());
    let is_lit_surface =
        |mesh: &Geometry| mesh.topology == Topology::Triangles && !mesh.normals.is_empty();
    let Some(geometry) = geometry.filter(is_lit_surface) else {
        return Ok(MeshPoints::Impossible);
    };

    let cloud = if planned.prop.is_some() {
        PointCloud::of_prop(&geometry)
    } else {
        let file = planned
            .garment
            .as_ref()
            .map_or(data, |worn| &worn.garment.data);
        let palette = merged.palette.clone();
        let rest_weights = data.model.rig().morphs()[merged.morphs.clone()].iter();
        let rest_weights = rest_weights.map(|morph| morph.rest);
        file.lod_meshes
            .point_cloud(&file.model, geometry, palette, rest_weights)
    };
    let Some(cloud) = cloud else {
        return Ok(MeshPoints::Empty);
    };
    if cloud.is_inside_out {
        return Ok(MeshPoints::Impossible);
    }
    let rank_of = |joint| match &planned.garment {
        Some(worn) => worn.rank_of(joint),
        None if planned.prop.is_some() => 0,
        None => backend::ranking(data.model.rig()).rank_of(joint),
    };
    Ok(MeshPoints::Cloud(Arc::new(Cloud {
        block: catalog.add(throng_instanced::catalog::cloud(&cloud, rank_of))?,
        point_count: throng_instanced::catalog::point_count(&cloud),
        morph_reaches: cloud.morph_reaches,
    })))
}
