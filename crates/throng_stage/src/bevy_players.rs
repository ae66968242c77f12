//! Plays clips on glTF scenes with Bevy's own `AnimationPlayer`, as any Bevy game would.
//!
//! The tests compare their pictures with these scenes, and the benchmarks their times.

use std::time::Duration;

use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;

use crate::reflection::register_types;

/// Put beside a `WorldAssetRoot`, this is the clip that each player in the scene starts to repeat.
///
/// It is removed once the scene has spawned and its players have started.
#[derive(Component, Clone)]
pub struct PendingBevyClip {
    /// The graph that the players are given.
    pub graph: Handle<AnimationGraph>,
    /// The clip's node in the graph.
    pub node: AnimationNodeIndex,
    /// Where in the clip to start, in seconds.
    pub time: f32,
    /// One is the clip's own speed. Zero holds the clip at `time`.
    pub speed: f32,
}

/// Starts each [`PendingBevyClip`] when its scene has spawned.
pub struct BevyPlayersPlugin;

impl Plugin for BevyPlayersPlugin {
    fn build(&self, app: &mut App) {
        register_types(app);
        app.add_observer(start_players);
    }
}

fn start_players(
    ready: On<WorldInstanceReady>,
    clips: Query<&PendingBevyClip>,
    children: Query<&Children>,
    mut players: Query<&mut AnimationPlayer>,
    mut commands: Commands,
) {
    let Ok(clip) = clips.get(ready.entity) else {
        return;
    };
    for entity in children.iter_descendants(ready.entity) {
        let Ok(mut player) = players.get_mut(entity) else {
            continue;
        };
        let mut transitions = AnimationTransitions::new();
        transitions
            .play(&mut player, clip.node, Duration::ZERO)
            .repeat()
            .set_speed(clip.speed)
            .set_seek_time(clip.time);
        let graph = AnimationGraphHandle(clip.graph.clone());
        commands.entity(entity).insert((graph, transitions));
    }
    commands.entity(ready.entity).remove::<PendingBevyClip>();
}
