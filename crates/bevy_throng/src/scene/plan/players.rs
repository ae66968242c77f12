//! Finds the `AnimationPlayer`s that animate a scene.
//!
//! Bevy's glTF loader puts a player on each top node that has animation under it, and that player
//! moves only the node and its descendants. A game may instead point the joints' `AnimatedBy` at a
//! player outside the scene.

use bevy::animation::{AnimatedBy, AnimationTargetId};
use bevy::prelude::*;
use smallvec::SmallVec;

use super::entities::SceneEntity;
use crate::asset::CharacterData;
use crate::playback::player::{DrivenByPlayers, PlayerLink, target_ids};
use crate::scene::error::SceneError;

pub(super) fn find_players(
    world: &World,
    entities: &[SceneEntity],
    data: &CharacterData,
) -> Result<DrivenByPlayers, SceneError> {
    check_target_ids(world, entities, data)?;

    let mut players: SmallVec<[PlayerLink; 1]> = SmallVec::new();
    for scene_entity in entities {
        if world.get::<AnimationPlayer>(scene_entity.entity).is_some() {
            players.push(PlayerLink {
                entity: scene_entity.entity,
                top_joint: scene_entity.joint,
            });
        }
    }

    let mut has_player_outside = false;
    for scene_entity in entities {
        if scene_entity.joint.is_some()
            && let Some(&AnimatedBy(player)) = world.get(scene_entity.entity)
            && !players.iter().any(|link| link.entity == player)
        {
            players.push(PlayerLink::whole_skeleton(player));
            has_player_outside = true;
        }
    }

    // Several players must each be limited to their own joints, which one outside the scene is not.
    if let [only_player] = players.as_mut_slice() {
        only_player.top_joint = None;
    } else if has_player_outside {
        return Err(SceneError::ExtraPlayerOutside);
    }
    Ok(DrivenByPlayers(players))
}

/// The plugin matches a clip's curves to joints by the ids that the file gives them. If the game
/// has changed an id, Bevy would play other curves on that joint.
fn check_target_ids(
    world: &World,
    entities: &[SceneEntity],
    data: &CharacterData,
) -> Result<(), SceneError> {
    let ids_in_file = target_ids(data);
    for scene_entity in entities {
        if let Some(joint) = scene_entity.joint
            && let Some(&id) = world.get::<AnimationTargetId>(scene_entity.entity)
            && Some(id) != ids_in_file[joint]
        {
            let node_name = data.model.rig().joints()[joint].name.clone();
            return Err(SceneError::ChangedTargetId { node_name });
        }
    }
    Ok(())
}
