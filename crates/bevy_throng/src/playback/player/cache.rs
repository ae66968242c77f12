//! Keeps Bevy's graphs, prepared for each model that they are played on.
//!
//! To prepare a graph is to get a baked clip for each of its clips, and to lay it out as a
//! [`GraphTree`]. That is slow, so it is done once for all characters of a model. The systems here
//! forget what a changed asset has put out of date, and it is prepared again when next played.

use std::sync::Arc;

use bevy::animation::graph::AnimationNodeType;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use throng_core::{Clip, Model};

use super::clips::{index_in_own_file, sample_and_bake};
use super::error::{ClipError, PlayerError};
use super::joint_ids::target_ids;
use super::tree::{ClipIndices, GraphTree};
use crate::asset::{CharacterData, ClipSets};

#[derive(Resource, Default)]
pub(super) struct GraphCache {
    /// By the address of the character's model. Each entry holds that model, so the address cannot
    /// be reused. A `WeakKey` would cost every character atomic operations on every frame.
    models: HashMap<usize, PreparedModel>,
    /// Clips that have been modified, and so may differ from the baked clips of their file.
    edited_clips: HashSet<AssetId<AnimationClip>>,
}

/// Everything but the model that a [`GraphTree`] depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct GraphKey {
    pub(super) graph: AssetId<AnimationGraph>,
    /// The graph moves only this joint and its descendants. `None` for the whole skeleton.
    pub(super) top_joint: Option<usize>,
}

/// The graphs that have been prepared for one model.
pub(super) struct PreparedModel {
    /// The character's model. It includes any borrowed clips, which the animator's layers may name.
    base: Arc<Model>,
    /// The model that graphs are played on: the clips of `base`, then those sampled from Bevy's.
    pub(super) extended: Arc<Model>,
    /// Where each of Bevy's clips is in `extended`.
    clip_indices: ClipIndices,
    pub(super) trees: HashMap<GraphKey, Result<GraphTree, PlayerError>>,
}

impl GraphCache {
    /// `None` if nothing has been prepared for this model.
    #[inline]
    pub(super) fn get(&self, model: &Arc<Model>) -> Option<&PreparedModel> {
        self.models.get(&address(model))
    }
}

#[inline]
fn address(model: &Arc<Model>) -> usize {
    Arc::as_ptr(model).addr()
}

/// The cache, with what it takes to add to it.
#[derive(SystemParam)]
pub(super) struct GraphPreparer<'w> {
    pub(super) cache: ResMut<'w, GraphCache>,
    clips: Res<'w, Assets<AnimationClip>>,
    clip_sets: Res<'w, ClipSets>,
    server: Res<'w, AssetServer>,
}

impl GraphPreparer<'_> {
    /// Prepares those of `graphs` that are not in the cache yet, for a character whose file holds
    /// `data`. The model gets an entry even if there are no graphs.
    pub(super) fn prepare<'a>(
        &mut self,
        data: &CharacterData,
        model: &Arc<Model>,
        graphs: impl Iterator<Item = (GraphKey, &'a AnimationGraph)>,
    ) {
        let cache = &mut *self.cache;
        let entry = cache.models.entry(address(model));
        let prepared = entry.or_insert_with(|| PreparedModel::new(model));
        let baker = ClipBaker {
            data,
            clips: &self.clips,
            edited_clips: &cache.edited_clips,
            clip_sets: &self.clip_sets,
            server: &self.server,
        };
        for (key, graph) in graphs {
            if prepared.trees.contains_key(&key) {
                continue;
            }
            prepared.add_clips_of(graph, &baker);
            let tree = GraphTree::new(graph, key.top_joint, data, &prepared.clip_indices);
            prepared.trees.insert(key, tree);
        }
    }
}

/// Gets baked clips for the skeleton of one file.
struct ClipBaker<'a> {
    data: &'a CharacterData,
    clips: &'a Assets<AnimationClip>,
    edited_clips: &'a HashSet<AssetId<AnimationClip>>,
    clip_sets: &'a ClipSets,
    server: &'a AssetServer,
}

impl ClipBaker<'_> {
    /// The index in `baked_clips` of the baked form of `clip`. Unless it is an unedited clip of the
    /// character's own file, which the list starts with, it is baked and added at the end.
    fn find_or_bake(
        &self,
        id: AssetId<AnimationClip>,
        clip: &AnimationClip,
        baked_clips: &mut Vec<Arc<Clip>>,
    ) -> Result<usize, ClipError> {
        if !self.edited_clips.contains(&id)
            && let Some(path) = self.server.get_path(id)
            && let Some(index) = index_in_own_file(self.data, &path)
        {
            return Ok(index);
        }
        let rig = self.data.model.rig();
        let baked = sample_and_bake("", clip, rig, target_ids(self.data), self.data.error_bound)?;
        let baked = Arc::new(baked);
        // Models with the same skeleton bake equal clips, and the pool keeps only one of those.
        baked_clips.push(self.clip_sets.pool().share(baked));
        Ok(baked_clips.len() - 1)
    }
}

impl PreparedModel {
    fn new(model: &Arc<Model>) -> Self {
        Self {
            base: model.clone(),
            extended: model.clone(),
            clip_indices: HashMap::new(),
            trees: HashMap::new(),
        }
    }

    /// Whether anything but this entry still holds the character's model.
    fn is_in_use(&self) -> bool {
        let is_held_twice = Arc::ptr_eq(&self.base, &self.extended);
        let references_here = if is_held_twice { 2 } else { 1 };
        Arc::strong_count(&self.base) > references_here
    }

    /// Gives each of the graph's clips that has loaded an entry in `clip_indices`.
    fn add_clips_of(&mut self, graph: &AnimationGraph, baker: &ClipBaker) {
        let mut baked_clips = self.extended.clips().to_vec();
        for node in graph.graph.node_weights() {
            if let AnimationNodeType::Clip(handle) = &node.node_type
                && let Some(clip) = baker.clips.get(handle)
                && !self.clip_indices.contains_key(&handle.id())
            {
                let index = baker.find_or_bake(handle.id(), clip, &mut baked_clips);
                self.clip_indices.insert(handle.id(), index);
            }
        }
        if baked_clips.len() > self.extended.clips().len() {
            self.set_clips(baked_clips);
        }
    }

    /// Forgets one of Bevy's clips, and drops its baked clip if that was sampled.
    fn forget_clip(&mut self, id: AssetId<AnimationClip>) {
        // Any tree may have been waiting for this clip, or hold an index that is about to move.
        self.trees.clear();

        let Some(Ok(removed_index)) = self.clip_indices.remove(&id) else {
            return;
        };
        let was_sampled = removed_index >= self.base.clips().len();
        if !was_sampled {
            return;
        }

        let mut baked_clips = self.extended.clips().to_vec();
        baked_clips.remove(removed_index);
        self.set_clips(baked_clips);
        for index in self.clip_indices.values_mut().flatten() {
            if *index > removed_index {
                *index -= 1;
            }
        }
    }

    /// A model never changes, so this replaces `extended` with one that has these clips.
    fn set_clips(&mut self, baked_clips: Vec<Arc<Clip>>) {
        let model = Model::new(self.base.name(), self.base.rig().clone(), baked_clips);
        self.extended = Arc::new(model);
    }
}

pub(super) fn forget_unused_models(mut cache: ResMut<GraphCache>) {
    cache.models.retain(|_, prepared| prepared.is_in_use());
}

pub(super) fn forget_changed_graphs(
    mut cache: ResMut<GraphCache>,
    mut events: MessageReader<AssetEvent<AnimationGraph>>,
) {
    for event in events.read() {
        if let AssetEvent::Modified { id } | AssetEvent::Removed { id } = *event {
            for prepared in cache.models.values_mut() {
                prepared.trees.retain(|key, _| key.graph != id);
            }
        }
    }
}

/// A clip that has just loaded counts as changed, because the trees were made without it.
pub(super) fn forget_changed_clips(
    mut cache: ResMut<GraphCache>,
    mut events: MessageReader<AssetEvent<AnimationClip>>,
) {
    for event in events.read() {
        let id = match *event {
            AssetEvent::Added { id } => id,
            AssetEvent::Modified { id } => {
                cache.edited_clips.insert(id);
                id
            }
            AssetEvent::Removed { id } => {
                cache.edited_clips.remove(&id);
                id
            }
            AssetEvent::Unused { .. } | AssetEvent::LoadedWithDependencies { .. } => continue,
        };
        for prepared in cache.models.values_mut() {
            prepared.forget_clip(id);
        }
    }
}
