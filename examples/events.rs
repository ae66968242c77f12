//! Events on a clip, and on its loop and finish, delivered to observers.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::{Caption, Scenery};

fn main() {
    App::new()
        .add_plugins((
            DefaultPlugins,
            ThrongPlugin::default(),
            Scenery {
                caption: "",
                distance: 4.5,
            },
        ))
        .add_systems(Startup, spawn)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let mut animator = Animator::playing("Walk");
    animator
        .add_event("Walk", 0.25, "left foot")
        .add_event("Walk", 0.75, "right foot")
        .add_event("Attack", 0.55, "hit");
    commands
        .spawn((Character(assets.load("squire.glb")), animator))
        .observe(show)
        .observe(attack)
        .observe(walk_on);
}

fn show(event: On<ClipEvent>, mut caption: Single<&mut Text, With<Caption>>) {
    caption.0 = format!("{} at {} s", event.name, event.time);
}

fn attack(looped: On<ClipLooped>, mut animators: Query<&mut Animator>) -> Result {
    animators
        .get_mut(looped.entity)?
        .play("Attack")
        .fade_in(0.15)
        .once();
    Ok(())
}

fn walk_on(finished: On<ClipFinished>, mut animators: Query<&mut Animator>) -> Result {
    animators
        .get_mut(finished.entity)?
        .play("Walk")
        .fade_in(0.15);
    Ok(())
}
