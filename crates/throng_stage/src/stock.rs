//! Plays clips on glTF scenes with Bevy's own `AnimationPlayer`, as any Bevy game would.

use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;

/// Beside a `WorldAssetRoot`: what each player in the scene starts on. Removed once they have.
#[derive(Component, Clone)]
pub struct StockClip {
    /// The graph.
    pub graph: Handle<AnimationGraph>,
    /// The node to play.
    pub node: AnimationNodeIndex,
    /// Seconds.
    pub time: f32,
    /// Zero holds the clip at `time`.
    pub speed: f32,
}

/// Starts each [`StockClip`] when its scene has spawned.
pub struct StockPlayers;

impl Plugin for StockPlayers {
    fn build(&self, app: &mut App) {
        crate::register_types(app);
        app.add_observer(start);
    }
}

fn start(
    ready: On<WorldInstanceReady>,
    clips: Query<&StockClip>,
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
            .play(&mut player, clip.node, std::time::Duration::ZERO)
            .repeat()
            .set_speed(clip.speed)
            .set_seek_time(clip.time);
        commands
            .entity(entity)
            .insert((AnimationGraphHandle(clip.graph.clone()), transitions));
    }
    commands.entity(ready.entity).remove::<StockClip>();
}
