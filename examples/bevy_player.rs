//! A conventional Bevy crowd. One key moves it between Bevy's player, our CPU and our GPU.

use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;
use bevy_throng::ThrongScene;
use bevy_throng::prelude::*;
use throng_stage::{Caption, Scenery};

fn main() {
    App::new()
        .add_plugins((
            DefaultPlugins,
            ThrongPlugin::default(),
            Scenery {
                caption: "",
                distance: 14.0,
            },
        ))
        .add_systems(Startup, spawn)
        .add_systems(Update, switch)
        .run();
}

// From here to `switch`, this is an ordinary Bevy game.

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let (graph, clips) = AnimationGraph::from_clips(
        (0..5).map(|index| assets.load(GltfAssetLabel::Animation(index).from_asset("squire.glb"))),
    );
    let graph = AnimationGraphHandle(assets.add(graph));
    for index in 0..500 {
        let place = Transform::from_xyz(
            (index % 25 - 12) as f32 * 1.6,
            0.0,
            3.0 - (index / 25) as f32 * 1.6,
        );
        commands.spawn((
            WorldAssetRoot(assets.load(GltfAssetLabel::Scene(0).from_asset("squire.glb"))),
            place,
        ));
    }
    commands.add_observer(
        move |ready: On<WorldInstanceReady>,
              children: Query<&Children>,
              mut players: Query<&mut AnimationPlayer>,
              mut commands: Commands| {
            for entity in children.iter_descendants(ready.entity) {
                if let Ok(mut player) = players.get_mut(entity) {
                    player
                        .play(clips[fastrand::usize(..clips.len())])
                        .repeat()
                        .set_seek_time(fastrand::f32() * 0.7);
                    commands.entity(entity).insert(graph.clone());
                }
            }
        },
    );
}

fn switch(
    (keys, time): (Res<ButtonInput<KeyCode>>, Res<Time<Real>>),
    scenes: Query<Entity, With<WorldAssetRoot>>,
    mut caption: Single<&mut Text, With<Caption>>,
    mut commands: Commands,
    mut way: Local<usize>,
) {
    let ways = [
        ("Bevy's player", None),
        ("our CPU", Some(AnimationBackend::Cpu)),
        ("our GPU", Some(AnimationBackend::Gpu)),
    ];
    if keys.just_pressed(KeyCode::Space) {
        *way = (*way + 1) % ways.len();
        for scene in &scenes {
            match ways[*way].1 {
                Some(backend) => commands
                    .entity(scene)
                    .insert_if_new(ThrongScene::default())
                    .insert(backend),
                None => commands.entity(scene).remove::<ThrongScene>(),
            };
        }
    }
    caption.0 = format!(
        "Space: switch. On {}, a frame takes {:.1} ms.",
        ways[*way].0,
        time.delta_secs() * 1e3
    );
}
