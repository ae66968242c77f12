//! Bevy's graphs and clips, prepared for each model that they are played on.

use std::sync::Arc;

use bevy::animation::AnimationTargetId;
use bevy::animation::graph::AnimationNodeType;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use smallvec::SmallVec;
use throng_core::Model;
use throng_core::backend::{GraphError, GraphKind, GraphNode};

use super::clips::{self, ClipError, Converted};
use crate::asset::Body;

/// Why a player's pose cannot be evaluated by the plugin.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Unplayable {
    #[error(transparent)]
    Clip(#[from] ClipError),
    #[error("its graph cannot be played: {0}")]
    Graph(#[from] GraphError),
    #[error("its graph has a cycle, or is nested more than {DEEPEST} deep")]
    Shape,
}

const DEEPEST: usize = 256;

#[derive(Resource, Default)]
pub(super) struct Graphs {
    /// By the address of `Repertoire::own`.
    models: HashMap<usize, Repertoire>,
    /// Clips that may no longer be what their file has.
    edited: HashSet<AssetId<AnimationClip>>,
}

/// A graph, and the joint whose subtree its player moves if that is not the whole rig.
pub(super) type GraphKey = (AssetId<AnimationGraph>, Option<usize>);

pub(super) struct Repertoire {
    /// The character's model, with any borrowed clips, which its layers may still name.
    own: Arc<Model>,
    /// The clips of `own`, then sampled ones.
    pub(super) model: Arc<Model>,
    converted: Converted,
    pub(super) graphs: HashMap<GraphKey, Result<Tree, Unplayable>>,
}

/// A graph's nodes in the order of a depth-first walk. One with two parents is there twice.
#[derive(Default)]
pub(super) struct Tree {
    places: Vec<Place>,
    /// For each node of the graph, its places.
    places_of: Vec<SmallVec<[usize; 1]>>,
}

struct Place {
    node: AnimationNodeIndex,
    parent: usize,
    /// One past its last descendant.
    end: usize,
    /// For a clip that has loaded: its index in the model, and its mask.
    clip: Option<(Result<usize, ClipError>, Option<Arc<[f32]>>)>,
}

impl Graphs {
    #[inline]
    pub(super) fn of(&self, model: &Arc<Model>) -> Option<&Repertoire> {
        self.models.get(&Arc::as_ptr(model).addr())
    }

    pub(super) fn prepare(
        &mut self,
        body: &Body,
        model: &Arc<Model>,
        graphs: impl Iterator<Item = (GraphKey, impl std::ops::Deref<Target = AnimationGraph>)>,
        assets: &Assets<AnimationClip>,
        server: &AssetServer,
    ) {
        let repertoire = self
            .models
            .entry(Arc::as_ptr(model).addr())
            .or_insert_with(|| Repertoire {
                own: model.clone(),
                model: model.clone(),
                converted: default(),
                graphs: default(),
            });
        for (key, graph) in graphs {
            if repertoire.graphs.contains_key(&key) {
                continue;
            }
            let mut all = repertoire.model.clips().to_vec();
            for node in graph.graph.node_weights() {
                let AnimationNodeType::Clip(handle) = &node.node_type else {
                    continue;
                };
                let Some(clip) = assets.get(handle) else {
                    continue;
                };
                repertoire.converted.entry(handle.id()).or_insert_with(|| {
                    let own = server
                        .get_path(handle)
                        .filter(|_| !self.edited.contains(&handle.id()))
                        .and_then(|path| clips::own_clip(body, &path));
                    own.map_or_else(
                        || clips::sample(clip, body).map(|clip| (all.len(), all.push(clip)).0),
                        Ok,
                    )
                });
            }
            if all.len() > repertoire.model.clips().len() {
                repertoire.model =
                    Arc::new(Model::new(body.model.name(), body.model.rig().clone(), all));
            }
            let mut walk = Walk {
                repertoire,
                body,
                graph: &graph,
                under: key.1,
                masks: default(),
                tree: default(),
            };
            let tree = walk.visit(graph.root, 0, 0, 0).map(|()| walk.tree);
            repertoire.graphs.insert(key, tree);
        }
    }
}

struct Walk<'a> {
    repertoire: &'a Repertoire,
    body: &'a Body,
    graph: &'a AnimationGraph,
    under: Option<usize>,
    masks: HashMap<u64, Option<Arc<[f32]>>>,
    tree: Tree,
}

impl Walk<'_> {
    fn visit(
        &mut self,
        node: AnimationNodeIndex,
        parent: usize,
        masked_groups: u64,
        depth: usize,
    ) -> Result<(), Unplayable> {
        let (place, Some(contents)) = (self.tree.places.len(), self.graph.get(node)) else {
            return Ok(());
        };
        if depth > DEEPEST || place > 1 << 20 {
            return Err(Unplayable::Shape);
        }
        let masked_groups = masked_groups | contents.mask;
        let (clip, mut children) = match &contents.node_type {
            AnimationNodeType::Clip(handle) => (
                self.repertoire
                    .converted
                    .get(&handle.id())
                    .map(|clip| (clip.clone(), self.mask(masked_groups))),
                Vec::new(),
            ),
            AnimationNodeType::Blend | AnimationNodeType::Add => {
                (None, self.graph.graph.neighbors(node).collect())
            }
        };
        self.tree.places.push(Place {
            node,
            parent,
            end: 0,
            clip,
        });
        self.tree
            .places_of
            .resize(self.tree.places_of.len().max(node.index() + 1), default());
        self.tree.places_of[node.index()].push(place);
        // Bevy blends children in the order of their indices.
        children.sort_unstable();
        children
            .into_iter()
            .try_for_each(|child| self.visit(child, place, masked_groups, depth + 1))?;
        self.tree.places[place].end = self.tree.places.len();
        Ok(())
    }

    fn mask(&mut self, masked_groups: u64) -> Option<Arc<[f32]>> {
        let mask = self.masks.entry(masked_groups).or_insert_with(|| {
            let plays = |(joint, target): (usize, &Option<AnimationTargetId>)| {
                let groups = target
                    .and_then(|target| self.graph.mask_groups.get(&target))
                    .copied()
                    .unwrap_or(0);
                f32::from(
                    groups & masked_groups == 0
                        && self.under.is_none_or(|top| {
                            self.repertoire
                                .model
                                .rig()
                                .chain(joint)
                                .any(|link| link == top)
                        }),
                )
            };
            Some(
                clips::target_ids(self.body)
                    .iter()
                    .enumerate()
                    .map(plays)
                    .collect::<Arc<[f32]>>(),
            )
            .filter(|mask| mask.contains(&0.0))
        });
        mask.clone()
    }
}

impl Tree {
    /// The part of the graph that the player has active. `None` if there is none.
    #[inline]
    pub(super) fn active(
        &self,
        graph: &AnimationGraph,
        player: &AnimationPlayer,
    ) -> Result<Option<GraphNode<'_>>, Unplayable> {
        let mut clips: SmallVec<[(usize, GraphNode); 4]> = SmallVec::new();
        for (node, active) in player
            .playing_animations()
            .filter(|(_, active)| active.weight() != 0.0)
        {
            for &place in self.places_of.get(node.index()).into_iter().flatten() {
                if let (Some((clip, mask)), Some(node)) =
                    (&self.places[place].clip, graph.get(*node))
                {
                    // Bevy's time is NaN in a clip of no length that repeats.
                    let kind =
                        GraphKind::Clip(clip.clone()?, active.seek_time().max(0.0), mask.as_ref());
                    clips.push((
                        place,
                        GraphNode {
                            weight: active.weight() * node.weight,
                            kind,
                        },
                    ));
                }
            }
        }
        clips.sort_unstable_by_key(|(place, _)| *place);
        Ok((!clips.is_empty()).then(|| self.subtree(graph, 0, &clips)))
    }

    /// `clips` are the active ones at or under `place`, and there is at least one.
    fn subtree<'a>(
        &self,
        graph: &AnimationGraph,
        place: usize,
        mut clips: &[(usize, GraphNode<'a>)],
    ) -> GraphNode<'a> {
        if clips[0].0 == place {
            return clips[0].1.clone();
        }
        let mut children: SmallVec<[GraphNode; 2]> = SmallVec::new();
        while let Some(&(mut child, _)) = clips.first() {
            while self.places[child].parent != place {
                child = self.places[child].parent;
            }
            let under;
            (under, clips) =
                clips.split_at(clips.partition_point(|(clip, _)| *clip < self.places[child].end));
            children.push(self.subtree(graph, child, under));
        }
        let node = graph.get(self.places[place].node);
        let kind = match node.map(|node| &node.node_type) {
            Some(AnimationNodeType::Add) => GraphKind::Add(children.into_vec()),
            _ if children.len() == 1 => children.remove(0).kind,
            _ => GraphKind::Blend(children.into_vec()),
        };
        GraphNode {
            weight: node.map_or(0.0, |node| node.weight),
            kind,
        }
    }
}

/// Forgets what a changed graph or clip has made untrue.
pub(super) fn follow_assets(
    graphs: ResMut<Graphs>,
    mut graph_events: MessageReader<AssetEvent<AnimationGraph>>,
    mut clip_events: MessageReader<AssetEvent<AnimationClip>>,
) {
    let Graphs { models, edited } = graphs.into_inner();
    models.retain(|_, Repertoire { own, model, .. }| {
        Arc::strong_count(own) > 1 + usize::from(Arc::ptr_eq(own, model))
    });
    for event in graph_events.read() {
        if let AssetEvent::Modified { id } | AssetEvent::Removed { id } = event {
            models
                .values_mut()
                .for_each(|repertoire| repertoire.graphs.retain(|key, _| key.0 != *id));
        }
    }
    for event in clip_events.read() {
        let id = match *event {
            AssetEvent::Added { id } => id,
            AssetEvent::Modified { id } => (id, edited.insert(id)).0,
            AssetEvent::Removed { id } => (id, edited.remove(&id)).0,
            _ => continue,
        };
        models
            .values_mut()
            .for_each(|repertoire| repertoire.forget_clip(id));
    }
}

impl Repertoire {
    fn forget_clip(&mut self, id: AssetId<AnimationClip>) {
        self.graphs.clear();
        let own_clips = self.own.clips().len();
        let Some(Ok(gone)) = self
            .converted
            .remove(&id)
            .filter(|clip| clip.as_ref().is_ok_and(|&index| index >= own_clips))
        else {
            return;
        };
        let mut clips = self.model.clips().to_vec();
        clips.remove(gone);
        self.converted
            .values_mut()
            .flatten()
            .filter(|index| **index > gone)
            .for_each(|index| *index -= 1);
        self.model = Arc::new(Model::new(
            self.model.name(),
            self.model.rig().clone(),
            clips,
        ));
    }
}
