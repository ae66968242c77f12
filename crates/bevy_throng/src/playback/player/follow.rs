//! Copies what each `AnimationPlayer` is playing to its character's [`Animator`], on every frame.
//!
//! Nearly every character's graph is in the [`GraphCache`] already, so all are tried in parallel
//! with the cache only read. The few that fail are tried again on one thread, which may add to it.

use std::sync::Arc;

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::utils::Parallel;
use smallvec::SmallVec;
use throng_core::Model;
use throng_core::backend::{self, GraphKind, GraphNode};
use throng_gpu::Stage;

use super::cache::{GraphCache, GraphKey, GraphPreparer};
use super::driven_by::{DrivenByPlayers, PlayerLink, PlayersFailed};
use super::error::PlayerError;
use crate::character::{Animator, LoadedModel};
use crate::log_once::LogOnce;
use crate::timing::Timeline;

type HasPlayer = Or<(
    With<DrivenByPlayers>,
    (With<AnimationPlayer>, With<AnimationGraphHandle>),
)>;

/// A character that follows one or more players.
#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct PlayerDriven {
    entity: Entity,
    loaded: &'static LoadedModel,
    animator: &'static mut Animator,
    /// `None` if its player is on its own entity.
    driven_by: Option<&'static DrivenByPlayers>,
}

pub(super) fn follow_players(
    mut characters: Query<PlayerDriven, HasPlayer>,
    players: Players,
    mut preparer: GraphPreparer,
    mut failures: FailureReporter,
    timeline: Res<Timeline>,
    mut to_retry: Local<Parallel<Vec<Entity>>>,
) {
    if characters.is_empty() {
        return;
    }
    let _span = timeline.span(Stage::Advance);

    // Try everyone with the graphs that are prepared.
    let cache = &*preparer.cache;
    characters.par_iter_mut().for_each(|mut character| {
        let Some(model) = &character.loaded.model else {
            return;
        };
        if character.follow(model, &players, cache).is_err() {
            to_retry.borrow_local_mut().push(character.entity);
        }
    });

    // Prepare the graphs of those that failed, and report the ones that fail again.
    let mut retried = characters.iter_many_mut(to_retry.drain());
    while let Some(mut character) = retried.fetch_next() {
        let (Some(data), Some(model)) = (&character.loaded.data, &character.loaded.model) else {
            continue;
        };
        let its_players = players.of(character.entity, character.driven_by);
        let graphs = its_players.map(|player| (player.graph_key, player.graph));
        preparer.prepare(data, model, graphs);

        let result = character.follow(model, &players, &preparer.cache);
        if let Err(FollowError::Unplayable(error)) = result {
            failures.report(&character, data.model.name(), error);
        }
    }
}

/// Why a character's animator has been left as it was.
enum FollowError {
    /// Its model, or one of its graphs, is not in the cache.
    NotPrepared,
    Unplayable(PlayerError),
}

impl From<PlayerError> for FollowError {
    fn from(error: PlayerError) -> Self {
        Self::Unplayable(error)
    }
}

impl PlayerDrivenItem<'_, '_> {
    /// Has the animator play what the character's players have active.
    #[inline]
    fn follow(
        &mut self,
        model: &Arc<Model>,
        players: &Players,
        cache: &GraphCache,
    ) -> Result<(), FollowError> {
        let prepared = cache.get(model).ok_or(FollowError::NotPrepared)?;

        let mut roots: SmallVec<[GraphNode; 1]> = SmallVec::new();
        for player in players.of(self.entity, self.driven_by) {
            let tree = match prepared.trees.get(&player.graph_key) {
                Some(Ok(tree)) => tree,
                Some(Err(error)) => return Err(error.clone().into()),
                None => return Err(FollowError::NotPrepared),
            };
            if let Some(root) = tree.active(player.graph, player.state)? {
                // Bevy gives the weight of a graph's root no effect.
                roots.push(GraphNode {
                    weight: 1.0,
                    ..root
                });
            }
        }

        // No two players move the same joint, so a blend gives each joint its own player's pose.
        let root = if roots.len() > 1 {
            Some(GraphNode {
                weight: 1.0,
                kind: GraphKind::Blend(roots.into_vec()),
            })
        } else {
            roots.pop()
        };

        // An unchanged animator is not posed again, so it is marked only if its pose may differ.
        let animator = self.animator.bypass_change_detection();
        let result = backend::play_graph(animator, &prepared.extended, root.as_ref());
        let has_changed = result.map_err(PlayerError::Graph)?;
        if has_changed {
            self.animator.set_changed();
        }
        Ok(())
    }
}

/// Finds the players of a character.
#[derive(SystemParam)]
pub(super) struct Players<'w, 's> {
    players: Query<'w, 's, (&'static AnimationPlayer, &'static AnimationGraphHandle)>,
    graphs: Res<'w, Assets<AnimationGraph>>,
}

/// A player whose graph has loaded.
struct Player<'a> {
    state: &'a AnimationPlayer,
    graph: &'a AnimationGraph,
    graph_key: GraphKey,
}

impl Players<'_, '_> {
    /// Leaves out any player that is gone, or whose graph has not loaded.
    fn of(
        &self,
        character: Entity,
        driven_by: Option<&DrivenByPlayers>,
    ) -> impl Iterator<Item = Player<'_>> {
        let links = match driven_by {
            Some(driven_by) => driven_by.0.clone(),
            None => SmallVec::from_buf([PlayerLink::whole_skeleton(character)]),
        };
        links.into_iter().filter_map(|link| {
            let (state, graph_handle) = self.players.get(link.entity).ok()?;
            Some(Player {
                state,
                graph: self.graphs.get(graph_handle)?,
                graph_key: GraphKey {
                    graph: graph_handle.id(),
                    top_joint: link.top_joint,
                },
            })
        })
    }
}

/// Says that a character's players cannot be followed.
#[derive(SystemParam)]
pub(super) struct FailureReporter<'w> {
    messages: MessageWriter<'w, PlayersFailed>,
    log: Res<'w, LogOnce>,
}

impl FailureReporter<'_> {
    /// Tells whoever gave the character its [`DrivenByPlayers`], or else warns the user.
    fn report(&mut self, character: &PlayerDrivenItem, file_name: &str, error: PlayerError) {
        if character.driven_by.is_some() {
            self.messages.write(PlayersFailed {
                character: character.entity,
                file_name: file_name.to_owned(),
                error,
            });
        } else {
            self.log.warn(format_args!(
                "A character of {file_name} holds its last pose, because {error}. Spawn it as a glTF scene, for Bevy's player to animate."
            ));
        }
    }
}

/// Has a character show its animator's own layers again when its player goes. One that still has
/// a player takes it up again later in the same frame.
pub(super) fn stop_following_removed_players(
    mut removed_players: RemovedComponents<AnimationPlayer>,
    mut removed_graphs: RemovedComponents<AnimationGraphHandle>,
    mut removed_links: RemovedComponents<DrivenByPlayers>,
    mut animators: Query<&mut Animator>,
) {
    let entities = removed_players
        .read()
        .chain(removed_graphs.read())
        .chain(removed_links.read());
    for entity in entities {
        if let Ok(mut animator) = animators.get_mut(entity) {
            backend::stop_graph(&mut animator);
        }
    }
}
