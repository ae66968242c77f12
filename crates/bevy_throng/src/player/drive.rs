//! Poses characters from their players, on every frame.

use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::utils::Parallel;
use smallvec::SmallVec;
use throng_core::Model;
use throng_core::backend::{self, GraphKind, GraphNode};
use throng_gpu::Stage;

use super::graphs::{GraphKey, Graphs, Unplayable};
use super::parking::TakenOver;
use super::scene::Scenes;
use crate::animator::Animator;
use crate::error::Log;
use crate::loading::Loaded;
use crate::profile::Timeline;

type IsDriven = Or<(
    With<TakenOver>,
    (With<AnimationPlayer>, With<AnimationGraphHandle>),
)>;

#[derive(SystemParam)]
pub(super) struct Players<'w, 's> {
    players: Query<'w, 's, (&'static AnimationPlayer, &'static AnimationGraphHandle)>,
    graphs: Res<'w, Assets<AnimationGraph>>,
}

enum Trouble {
    Unprepared,
    Unplayable(Unplayable),
}

impl Players<'_, '_> {
    fn of(
        &self,
        character: Entity,
        scene: Option<&TakenOver>,
    ) -> impl Iterator<Item = (GraphKey, &AnimationGraph, &AnimationPlayer)> {
        let players: SmallVec<[_; 1]> =
            scene.map_or_else(|| [(character, None)].into(), |scene| scene.players.clone());
        players.into_iter().filter_map(|(entity, under)| {
            let (player, graph) = self.players.get(entity).ok()?;
            Some(((graph.id(), under), self.graphs.get(graph)?, player))
        })
    }

    #[inline]
    fn pose(
        &self,
        character: Entity,
        scene: Option<&TakenOver>,
        model: &Arc<Model>,
        animator: &mut Mut<Animator>,
        prepared: &Graphs,
    ) -> Result<(), Trouble> {
        let repertoire = prepared.of(model).ok_or(Trouble::Unprepared)?;
        let mut roots: SmallVec<[GraphNode; 1]> = SmallVec::new();
        for (key, graph, player) in self.of(character, scene) {
            let tree = repertoire
                .graphs
                .get(&key)
                .ok_or(Trouble::Unprepared)?
                .as_ref()
                .map_err(|error| Trouble::Unplayable(error.clone()))?;
            roots.extend(
                tree.active(graph, player)
                    .map_err(Trouble::Unplayable)?
                    .map(|root| GraphNode {
                        weight: 1.0,
                        ..root
                    }),
            );
        }
        // Several players move joints that are apart, so a blend of them is each one's own pose.
        let root = if roots.len() > 1 {
            Some(GraphNode {
                weight: 1.0,
                kind: GraphKind::Blend(roots.into_vec()),
            })
        } else {
            roots.pop()
        };
        let is_changed = backend::play_graph(
            animator.bypass_change_detection(),
            &repertoire.model,
            root.as_ref(),
        );
        if is_changed.map_err(|error| Trouble::Unplayable(error.into()))? {
            animator.set_changed();
        }
        Ok(())
    }
}

pub(super) fn drive(
    mut characters: Query<(Entity, &Loaded, &mut Animator, Option<&TakenOver>), IsDriven>,
    players: Players,
    (mut prepared, mut scenes): (ResMut<Graphs>, ResMut<Scenes>),
    (clips, server, log, timeline): (
        Res<Assets<AnimationClip>>,
        Res<AssetServer>,
        Res<Log>,
        Res<Timeline>,
    ),
    mut troubled: Local<Parallel<Vec<Entity>>>,
) {
    if characters.is_empty() {
        return;
    }
    let _span = timeline.span(Stage::Advance);
    characters
        .par_iter_mut()
        .for_each(|(entity, loaded, mut animator, scene)| {
            if loaded.model.as_ref().is_some_and(|model| {
                players
                    .pose(entity, scene, model, &mut animator, &prepared)
                    .is_err()
            }) {
                troubled.borrow_local_mut().push(entity);
            }
        });
    let mut characters = characters.iter_many_mut(troubled.drain());
    while let Some((entity, loaded, mut animator, scene)) = characters.fetch_next() {
        let (Some(body), Some(model)) = (&loaded.body, &loaded.model) else {
            continue;
        };
        prepared.prepare(
            body,
            model,
            players
                .of(entity, scene)
                .map(|(key, graph, _)| (key, graph)),
            &clips,
            &server,
        );
        match players.pose(entity, scene, model, &mut animator, &prepared) {
            Err(Trouble::Unplayable(reason)) if scene.is_some() => scenes.decline(entity, body.model.name(), reason, &log),
            Err(Trouble::Unplayable(reason)) => log.warn(format_args!(
                "A character of {} holds its last pose, because {reason}. Spawn it as a glTF scene, for Bevy's player to animate.",
                body.model.name()
            )),
            Ok(()) | Err(Trouble::Unprepared) => {}
        }
    }
}

/// Gives a character back to its `Animator` when its player goes.
pub(super) fn let_go(
    mut removed: (
        RemovedComponents<AnimationPlayer>,
        RemovedComponents<AnimationGraphHandle>,
        RemovedComponents<TakenOver>,
    ),
    mut animators: Query<&mut Animator>,
) {
    let mut animators = animators.iter_many_mut(
        removed
            .0
            .read()
            .chain(removed.1.read())
            .chain(removed.2.read()),
    );
    while let Some(mut animator) = animators.fetch_next() {
        backend::stop_graph(&mut animator);
    }
}
