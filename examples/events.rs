//! Shows animation events, which reach the game through observers.
//!
//! `ClipEvent` comes at times that the game puts on a clip, such as footsteps. `ClipLooped` and
//! `ClipFinished` come by themselves, and here they make the squire walk and attack in turn.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::{Caption, Scenery};

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "",
            distance: 4.5,
        })
        .add_systems(Startup, spawn)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>, mut files: ResMut<AnnotatedFiles>) {
    // Each event has a clip, a time in seconds and a name.
    let squire = assets.load("squire.glb");
    let annotations = ClipAnnotations::default()
        .event("Walk", 0.25, "left foot")
        .event("Walk", 0.75, "right foot")
        .event("Attack", 0.55, "hit");
    files.insert(squire.clone(), annotations);
    commands
        .spawn((Character(squire), Animator::playing("Walk")))
        .observe(show_event)
        .observe(attack_after_walking)
        .observe(walk_after_attacking);
}

fn show_event(event: On<ClipEvent>, mut caption: Single<&mut Text, With<Caption>>) {
    caption.0 = format!("{} at {} s", event.name, event.time);
}

/// Only the walk loops, so a loop means that the squire has walked.
fn attack_after_walking(looped: On<ClipLooped>, mut animators: Query<&mut Animator>) -> Result {
    let mut animator = animators.get_mut(looped.entity)?;
    animator.play("Attack").fade_in(0.15).once();
    Ok(())
}

/// Only a clip that plays once can finish, and that is the attack.
fn walk_after_attacking(finished: On<ClipFinished>, mut animators: Query<&mut Animator>) -> Result {
    let mut animator = animators.get_mut(finished.entity)?;
    animator.play("Walk").fade_in(0.15);
    Ok(())
}
