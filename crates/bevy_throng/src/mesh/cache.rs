//! Keeps merged meshes for every character that needs the same, and bounds how many there are.
//!
//! Which parts can be merged depends on which are hidden and which have another material or tint.
//! Each such choice has a [`MeshSet`], and a crowd with mixed gear has thousands. A set is one of
//! two kinds:
//!
//! - A *whole* set merges all that it can, and so is the quickest to draw. But it has a copy of the
//!   character's vertices to itself. Only a file's first few sets, and popular ones, are whole.
//! - A *split* set merges only within each run of [`PARTS_PER_RUN`] parts. A run can be shown in few
//!   ways, so all split sets share a small stock of meshes.

use std::sync::{Arc, Weak};

use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use throng_mesh::{Batch, LodMeshes};

use super::merged::{MergedMesh, MeshMaker, Purpose};
use super::palette_binding::PaletteBinding;
use super::shared_map::{SharedMap, user_count};
use super::winding::Reversal;
use crate::asset::CharacterData;
use crate::weak_key::WeakKey;

/// Four parts can be shown in 15 ways, which together take 8 times their memory.
const PARTS_PER_RUN: usize = 4;

/// A new set is made whole while the file's whole sets that are in use total less than this.
const LIMIT_FOR_ANY: SetUsage = SetUsage {
    count: 8,
    bytes: 16 << 20,
};

/// Once [`POPULAR_USERS`] characters have a split set, the next ones get a whole set instead. For
/// that, the file's whole sets that are in use must total less than this.
const LIMIT_FOR_POPULAR: SetUsage = SetUsage {
    count: 128,
    bytes: 64 << 20,
};
const POPULAR_USERS: usize = 32;

/// The meshes that draw a file's parts, for one choice of hidden parts and materials. Each
/// character holds the sets that it is drawn with, which tells the cache that they are in use.
pub(super) struct MeshSet {
    pub(super) meshes: Vec<Arc<MergedMesh>>,
    bytes: u64,
}

/// Only parts of the same group are merged.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct MergeGroup {
    /// The position of the parts' name in `CharacterMaterial`, if that names them.
    pub(super) material: Option<usize>,
    /// The same for `Tint`.
    pub(super) tint: Option<usize>,
}

/// A file, in one of the ways that it can be drawn.
#[derive(Clone, PartialEq, Eq, Hash)]
struct FileKey {
    /// A body has the same meshes whatever it wears.
    meshes: WeakKey<LodMeshes>,
    purpose: Purpose,
}

#[derive(PartialEq, Eq, Hash)]
struct SetKey {
    file: FileKey,
    /// For each part of the file: its group, or `None` if it is hidden.
    groups: Vec<Option<MergeGroup>>,
}

/// How many sets there are, and their memory.
#[derive(Clone, Copy, Default)]
struct SetUsage {
    count: usize,
    bytes: u64,
}

#[derive(Resource, Default)]
pub(super) struct MeshCache {
    whole_sets: SharedMap<SetKey, MeshSet>,
    split_sets: SharedMap<SetKey, MeshSet>,
    /// The meshes of all sets, which several may share.
    merged: HashMap<(FileKey, Batch), Weak<MergedMesh>>,
    /// The copies of meshes that are drawn mirrored.
    reversed: SharedMap<(WeakKey<MergedMesh>, Reversal), MergedMesh>,
    /// The skinned copy of each of the game's meshes that is used as a prop.
    prop_meshes: HashMap<AssetId<Mesh>, Arc<MergedMesh>>,
    /// Counts the times that an asset has changed which a prop may be made from. It wraps.
    pub(super) prop_change_count: u32,
}

impl MeshCache {
    /// Drops the copy of a mesh that has changed or gone. Returns whether there was one.
    pub(super) fn forget_prop_mesh(&mut self, id: AssetId<Mesh>) -> bool {
        self.prop_meshes.remove(&id).is_some()
    }

    /// Whether a set that is not whole yet should be.
    fn deserves_whole_set(&self, key: &SetKey) -> bool {
        let shows_everything = key
            .groups
            .iter()
            .all(|&group| group == Some(MergeGroup::default()));
        if shows_everything {
            return true;
        }
        let limit = match self.split_sets.get(key) {
            None => LIMIT_FOR_ANY,
            Some(split) if user_count(split) >= POPULAR_USERS => LIMIT_FOR_POPULAR,
            Some(_) => return false,
        };
        let mut usage = SetUsage::default();
        for (other_key, set) in self.whole_sets.in_use() {
            if other_key.file == key.file {
                usage.count += 1;
                usage.bytes += set.bytes;
            }
        }
        usage.count < limit.count && usage.bytes < limit.bytes
    }
}

/// Frees the meshes of unloaded files, and all but a few of those that nobody uses.
pub(super) fn prune_mesh_cache(mut cache: ResMut<MeshCache>) {
    cache.whole_sets.prune(|key| key.file.meshes.is_alive());
    cache.split_sets.prune(|key| key.file.meshes.is_alive());
    cache.reversed.prune(|(original, _)| original.is_alive());
    cache.merged.retain(|_, mesh| mesh.strong_count() > 0);
}

/// Finds meshes in the cache, and makes those that it lacks.
#[derive(SystemParam)]
pub(super) struct MeshSource<'w> {
    cache: ResMut<'w, MeshCache>,
    maker: MeshMaker<'w>,
    binding: Res<'w, PaletteBinding>,
}

impl MeshSource<'_> {
    pub(super) fn prop_change_count(&self) -> u32 {
        self.cache.prop_change_count
    }

    /// The meshes that draw a file's parts. `groups` has each part's group, or `None` to hide it.
    pub(super) fn meshes_of_file(
        &mut self,
        data: &CharacterData,
        purpose: Purpose,
        groups: Vec<Option<MergeGroup>>,
    ) -> Arc<MeshSet> {
        let file = FileKey {
            meshes: WeakKey::new(&data.lod_meshes),
            purpose,
        };
        let key = SetKey { file, groups };
        if let Some(set) = self.cache.whole_sets.get(&key) {
            return set.clone();
        }
        if self.cache.deserves_whole_set(&key) {
            let set = self.make_set(data, &key, usize::MAX);
            self.cache.whole_sets.insert(key, set.clone());
            return set;
        }
        if let Some(set) = self.cache.split_sets.get(&key) {
            return set.clone();
        }
        let set = self.make_set(data, &key, PARTS_PER_RUN);
        self.cache.split_sets.insert(key, set.clone());
        set
    }

    fn make_set(
        &mut self,
        data: &CharacterData,
        key: &SetKey,
        parts_per_run: usize,
    ) -> Arc<MeshSet> {
        // A batch is a list of parts that can be drawn as one mesh.
        let group_and_run = |part: usize| Some((key.groups[part]?, part / parts_per_run));
        let batches = data
            .lod_meshes
            .batches(group_and_run, self.binding.max_joints());
        let meshes: Vec<Arc<MergedMesh>> = batches
            .into_iter()
            .filter_map(|batch| self.mesh_of_batch(data, &key.file, batch))
            .collect();
        let bytes = meshes.iter().map(|mesh| mesh.bytes).sum();
        Arc::new(MeshSet { meshes, bytes })
    }

    fn mesh_of_batch(
        &mut self,
        data: &CharacterData,
        file: &FileKey,
        batch: Batch,
    ) -> Option<Arc<MergedMesh>> {
        let key = (file.clone(), batch);
        if let Some(mesh) = self.cache.merged.get(&key).and_then(Weak::upgrade) {
            return Some(mesh);
        }
        let (_, batch) = &key;
        let mesh = Arc::new(self.maker.merge(data, file.purpose, batch)?);
        self.cache.merged.insert(key, Arc::downgrade(&mesh));
        Some(mesh)
    }

    /// One of the game's meshes, made ready to be a prop. `None` if its vertices are not on the CPU.
    pub(super) fn prop_mesh(&mut self, id: AssetId<Mesh>) -> Option<Arc<MergedMesh>> {
        if let Some(merged) = self.cache.prop_meshes.get(&id) {
            return Some(merged.clone());
        }
        let merged = Arc::new(self.maker.copy_for_prop(id)?);
        self.cache.prop_meshes.insert(id, merged.clone());
        Some(merged)
    }

    /// `mesh`, with the faces turned round that `reversal` names.
    pub(super) fn reversed(
        &mut self,
        mesh: Arc<MergedMesh>,
        reversal: Reversal,
    ) -> Arc<MergedMesh> {
        if reversal.is_empty() {
            return mesh;
        }
        let key = (WeakKey::new(&mesh), reversal);
        if let Some(reversed) = self.cache.reversed.get(&key) {
            return reversed.clone();
        }
        let (_, reversal) = &key;
        let reversed = Arc::new(self.maker.reverse(&mesh, reversal));
        self.cache.reversed.insert(key, reversed.clone());
        reversed
    }
}
