//! Shows how a game that already uses Bevy's `AnimationPlayer` can move to the plugin.
//!
//! `spawn` and `start_player` are ordinary Bevy code. Adding `ThrongScene` to a scene's root hands
//! its animation to the plugin, and removing it hands it back. Space cycles through Bevy's player,
//! the CPU back end and the GPU back end.

use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;
use bevy_throng::ThrongScene;
use bevy_throng::prelude::*;
use throng_stage::{Caption, Scenery};

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "",
            distance: 14.0,
        })
        .add_systems(Startup, spawn)
        .add_observer(start_player)
        .init_resource::<Mode>()
        .add_systems(Update, (switch_mode, show_frame_time).chain())
        .run();
}

/// The graph that every player uses, and the node of each of its clips.
#[derive(Resource)]
struct Animations {
    graph: Handle<AnimationGraph>,
    clips: Vec<AnimationNodeIndex>,
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    // The squire's first five clips are Idle, Walk, Run, Wave and Attack.
    let load_clip = |index| assets.load(GltfAssetLabel::Animation(index).from_asset("squire.glb"));
    let (graph, clips) = AnimationGraph::from_clips((0..5).map(load_clip));
    commands.insert_resource(Animations {
        graph: assets.add(graph),
        clips,
    });

    let scene = assets.load(GltfAssetLabel::Scene(0).from_asset("squire.glb"));
    for index in 0..500 {
        let column = (index % 25 - 12) as f32;
        let row = (index / 25) as f32;
        commands.spawn((
            WorldAssetRoot(scene.clone()),
            Transform::from_xyz(column * 1.6, 0.0, 3.0 - row * 1.6),
        ));
    }
}

/// Starts a random clip on the player of a scene that has just spawned.
fn start_player(
    ready: On<WorldInstanceReady>,
    animations: Res<Animations>,
    children: Query<&Children>,
    mut players: Query<&mut AnimationPlayer>,
    mut commands: Commands,
) {
    for entity in children.iter_descendants(ready.entity) {
        let Ok(mut player) = players.get_mut(entity) else {
            continue;
        };
        let clip = animations.clips[fastrand::usize(..animations.clips.len())];
        let start_time = fastrand::f32() * 0.7;
        player.play(clip).repeat().set_seek_time(start_time);
        let graph = AnimationGraphHandle(animations.graph.clone());
        commands.entity(entity).insert(graph);
    }
}

/// What animates the crowd.
#[derive(Resource, Clone, Copy, Default)]
enum Mode {
    #[default]
    Bevy,
    Cpu,
    Gpu,
}

fn switch_mode(
    keys: Res<ButtonInput<KeyCode>>,
    scenes: Query<Entity, With<WorldAssetRoot>>,
    mut mode: ResMut<Mode>,
    mut commands: Commands,
) {
    if !keys.just_pressed(KeyCode::Space) {
        return;
    }
    *mode = match *mode {
        Mode::Bevy => Mode::Cpu,
        Mode::Cpu => Mode::Gpu,
        Mode::Gpu => Mode::Bevy,
    };
    for scene in &scenes {
        let mut scene = commands.entity(scene);
        match *mode {
            Mode::Cpu => scene.insert((ThrongScene::default(), AnimationBackend::Cpu)),
            // The scene keeps the `ThrongScene` that it got in the mode before.
            Mode::Gpu => scene.insert(AnimationBackend::Gpu),
            Mode::Bevy => scene.remove::<ThrongScene>(),
        };
    }
}

fn show_frame_time(
    mode: Res<Mode>,
    time: Res<Time<Real>>,
    mut caption: Single<&mut Text, With<Caption>>,
) {
    let name = match *mode {
        Mode::Bevy => "Bevy's player",
        Mode::Cpu => "the CPU back end",
        Mode::Gpu => "the GPU back end",
    };
    let milliseconds = time.delta_secs() * 1000.0;
    caption.0 = format!("Space: switch. On {name}, a frame takes {milliseconds:.1} ms.");
}
