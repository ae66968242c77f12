//! Characters that follow Bevy's own `AnimationPlayer` and `AnimationGraph`.
//!
//! Bevy still moves the player's clocks on and fires its events. On each frame, `follow` copies
//! which clips the player has active, with their times and weights, to the character's `Animator`.
//! The pose is then evaluated like any other.
//!
//! A graph is prepared once for each model that it is played on, and `cache` keeps the result:
//! `clips` finds or makes a baked clip for each of Bevy's, and `tree` lays the graph out so that
//! its active part is quick to find.
//!
//! The player is on the character's own entity, unless the character has [`DrivenByPlayers`].

mod cache;
mod clips;
mod driven_by;
mod error;
mod follow;
mod joint_ids;
mod tree;

use bevy::animation::AnimationPlugin;
use bevy::prelude::*;

pub(crate) use clips::sample_and_bake;
pub(crate) use driven_by::{DrivenByPlayers, PlayerLink, PlayersFailed};
pub(crate) use error::PlayerError;
pub(crate) use joint_ids::{entity_name, target_ids};

use crate::schedule::PrepareSystems;

/// Runs once all plugins are built, since Bevy's animation plugin may be absent or added later.
pub(crate) fn finish(app: &mut App) {
    if !app.is_plugin_added::<AnimationPlugin>() {
        return;
    }
    let follow_players = (
        cache::forget_unused_models,
        cache::forget_changed_graphs.run_if(on_message::<AssetEvent<AnimationGraph>>),
        cache::forget_changed_clips.run_if(on_message::<AssetEvent<AnimationClip>>),
        follow::follow_players,
    );
    app.init_resource::<cache::GraphCache>()
        .add_message::<PlayersFailed>()
        .add_systems(
            PostUpdate,
            (
                follow::stop_following_removed_players.in_set(PrepareSystems::ReleasePlayers),
                follow_players.chain().in_set(PrepareSystems::FollowPlayers),
            ),
        );
}
