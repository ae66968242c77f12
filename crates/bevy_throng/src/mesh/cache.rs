//! Merges a file's parts into Bevy meshes, and keeps those for every character that needs the same.
//!
//! Which parts can be merged depends on which are hidden and which have another material, so one
//! file can have several sets of meshes.

use std::ops::Range;
use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use throng_mesh::Batch;

use super::convert::{RigidMesh, copy_vertices, mesh_from_geometry};
use super::palette_binding::PaletteBinding;
use crate::asset::CharacterData;
use crate::weak_key::WeakKey;

/// This many sets of meshes are kept while nobody uses them, so that a game which toggles a part
/// does not have its mesh merged each time.
const MAX_UNUSED_SETS: usize = 16;

/// What one mesh entity draws: one or more parts that share a material, at each level of detail.
#[derive(Debug)]
pub(super) struct MergedMesh {
    /// From the full mesh down. Never empty.
    levels: Vec<Handle<Mesh>>,
    /// The material that the file gives it.
    pub(super) material: Handle<StandardMaterial>,
    /// The entries of the character's palette that it uses. A prop has one: its socket.
    pub(super) palette: Range<usize>,
    /// Its morph targets, among all of the character's.
    pub(super) morphs: Range<usize>,
    /// The names of its parts. Empty for a prop that was made from a plain mesh.
    pub(super) part_names: Vec<String>,
    /// For a prop, the distance from its origin to its furthest vertex.
    pub(super) radius: f32,
}

impl MergedMesh {
    /// The mesh for a level of detail. Small parts vanish at coarse levels, but an entity needs
    /// some mesh, so they keep the coarsest that they have.
    pub(super) fn at_level(&self, level: usize) -> &Handle<Mesh> {
        &self.levels[level.min(self.levels.len() - 1)]
    }
}

/// What a file's meshes are wanted for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    /// Skinned to the file's own skeleton.
    Character,
    /// Rigid, in the file's rest pose.
    Prop,
}

/// Only parts of the same group are merged.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum MergeGroup {
    /// The parts that `CharacterMaterial` does not name.
    Common,
    /// The parts with the name at this position in `CharacterMaterial`.
    Named(usize),
}

#[derive(PartialEq, Eq, Hash)]
struct SetKey {
    data: WeakKey<CharacterData>,
    purpose: Purpose,
    /// For each part of the file: its group, or `None` if it is hidden.
    groups: Vec<Option<MergeGroup>>,
}

#[derive(Resource, Default)]
pub(super) struct MeshCache {
    sets: HashMap<SetKey, Arc<[Arc<MergedMesh>]>>,
    /// The skinned copy of each of the game's meshes that is used as a prop.
    prop_meshes: HashMap<AssetId<Mesh>, Arc<MergedMesh>>,
}

impl MeshCache {
    /// Drops the copy of a mesh that has changed or gone. Returns whether there was one.
    pub(super) fn forget_prop_mesh(&mut self, id: AssetId<Mesh>) -> bool {
        self.prop_meshes.remove(&id).is_some()
    }
}

/// Frees the meshes of unloaded files, and all but a few of the sets that nobody uses.
pub(super) fn prune_mesh_cache(mut cache: ResMut<MeshCache>) {
    let mut unused_count = 0;
    cache.sets.retain(|key, meshes| {
        if !key.data.is_alive() {
            return false;
        }
        // Each mesh entity holds a reference, and so does the cache.
        if meshes.iter().any(|mesh| Arc::strong_count(mesh) > 1) {
            return true;
        }
        unused_count += 1;
        unused_count <= MAX_UNUSED_SETS
    });
}

/// Finds meshes in the cache, and makes those that it lacks.
#[derive(SystemParam)]
pub(super) struct MeshSource<'w> {
    cache: ResMut<'w, MeshCache>,
    meshes: ResMut<'w, Assets<Mesh>>,
    materials: Res<'w, Assets<StandardMaterial>>,
    binding: Res<'w, PaletteBinding>,
}

impl MeshSource<'_> {
    /// The meshes that draw a file's parts. `groups` has each part's group, or `None` to hide it.
    pub(super) fn meshes_of_file(
        &mut self,
        data: &Arc<CharacterData>,
        purpose: Purpose,
        groups: Vec<Option<MergeGroup>>,
    ) -> Arc<[Arc<MergedMesh>]> {
        let key = SetKey {
            data: WeakKey::new(data),
            purpose,
            groups,
        };
        if let Some(set) = self.cache.sets.get(&key) {
            return set.clone();
        }

        // A batch is a list of parts that can be drawn as one mesh.
        let max_joints = self.binding.max_joints();
        let batches = data.lod_meshes.batches(|part| key.groups[part], max_joints);
        let mut set = Vec::new();
        for batch in batches {
            let merged = match purpose {
                Purpose::Character => Some(self.merge_skinned(data, batch)),
                Purpose::Prop => self.merge_rigid(data, &batch),
            };
            set.extend(merged.map(Arc::new));
        }
        let set: Arc<[_]> = set.into();
        self.cache.sets.insert(key, set.clone());
        set
    }

    /// One of the game's meshes, made ready to be a prop. `None` if its vertices are not on the CPU.
    pub(super) fn prop_mesh(&mut self, id: AssetId<Mesh>) -> Option<Arc<MergedMesh>> {
        if let Some(merged) = self.cache.prop_meshes.get(&id) {
            return Some(merged.clone());
        }
        let mesh = copy_vertices(self.meshes.get(id)?)?;
        let merged = Arc::new(self.add_rigid(mesh)?);
        self.cache.prop_meshes.insert(id, merged.clone());
        Some(merged)
    }

    fn merge_skinned(&mut self, data: &CharacterData, batch: Batch) -> MergedMesh {
        let material = data.material(batch.material);
        let mut levels = Vec::new();
        for level in 0..data.lod_meshes.errors().len() {
            let Some(geometry) = data.lod_meshes.mesh(&batch, level) else {
                break;
            };
            let mesh = mesh_from_geometry(geometry, self.materials.get(&material));
            levels.push(self.meshes.add(mesh));
        }
        MergedMesh {
            levels,
            material,
            part_names: part_names(data, &batch),
            palette: batch.palette,
            morphs: batch.morphs,
            radius: 0.0,
        }
    }

    fn merge_rigid(&mut self, data: &CharacterData, batch: &Batch) -> Option<MergedMesh> {
        let material = data.material(batch.material);
        let geometry = data.lod_meshes.rigid_mesh(batch)?;
        let mesh = mesh_from_geometry(geometry, self.materials.get(&material));
        let mut merged = self.add_rigid(mesh)?;
        merged.material = material;
        merged.part_names = part_names(data, batch);
        Some(merged)
    }

    fn add_rigid(&mut self, mesh: Mesh) -> Option<MergedMesh> {
        let rigid = RigidMesh::new(mesh)?;
        Some(MergedMesh {
            levels: vec![self.meshes.add(rigid.mesh)],
            material: Handle::default(),
            palette: 0..1,
            morphs: 0..0,
            part_names: Vec::new(),
            radius: rigid.radius,
        })
    }
}

fn part_names(data: &CharacterData, batch: &Batch) -> Vec<String> {
    let names = data.lod_meshes.part_names();
    batch
        .parts
        .iter()
        .map(|&part| names[part].clone())
        .collect()
}
