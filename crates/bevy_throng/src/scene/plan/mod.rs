//! Reads a spawned scene, and works out how to take it over or why it cannot be.
//!
//! The game may have changed the scene since Bevy spawned it, so the plan comes from the entities
//! as they are and not from the file. Nothing here changes an entity.

mod entities;
mod mesh_nodes;
mod players;
mod root_components;

use std::collections::BTreeSet;

use bevy::animation::AnimationTargetId;
use bevy::prelude::*;

pub(super) use entities::SceneEntity;
pub(super) use root_components::RootComponents;

use super::error::SceneError;
use super::event_targets::event_targets_of_graphs;
use crate::asset::CharacterData;
use crate::playback::player::DrivenByPlayers;

pub(super) struct TakeOverPlan {
    /// The scene's own entities, with parents first and siblings in order.
    pub(super) entities: Vec<SceneEntity>,
    /// The players that animate the scene's joints.
    pub(super) players: DrivenByPlayers,
    /// What the events of those players' clips are aimed at.
    pub(super) event_targets: BTreeSet<AnimationTargetId>,
    pub(super) root_components: RootComponents,
}

impl TakeOverPlan {
    /// `data` is the file that the scene under `root` was spawned from.
    pub(super) fn new(
        world: &World,
        root: Entity,
        data: &CharacterData,
    ) -> Result<Self, SceneError> {
        let mut entities = entities::list_entities(world, root, data);
        entities::check_top_not_moved(world, &entities, data)?;
        let players = players::find_players(world, &entities, data)?;

        let graph_handles = players
            .0
            .iter()
            .filter_map(|player| world.get::<AnimationGraphHandle>(player.entity));
        let graphs = world.resource::<Assets<AnimationGraph>>();
        let clips = world.resource::<Assets<AnimationClip>>();
        let event_targets = event_targets_of_graphs(graph_handles, graphs, clips);
        entities::mark_kept(world, root, &event_targets, &mut entities)?;

        let root_components = RootComponents::read(world, root, &entities, data)?;
        Ok(Self {
            entities,
            players,
            event_targets,
            root_components,
        })
    }
}
