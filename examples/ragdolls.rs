//! Shows how to knock a running character down, get him up again, and let another's arm hang limp.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_throng::RagdollAtRest;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

const START: Vec3 = Vec3::new(-3.0, 0.0, 0.5);
const SPEED: f32 = 3.0;
/// He is struck as he passes this X.
const AMBUSH: f32 = -1.2;

#[derive(Component)]
struct Runner;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default(), PhysicsPlugins::default()))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "A whole ragdoll that gets up once it lies still, and one that is only an arm.",
            distance: 4.6,
        })
        .add_systems(Startup, spawn)
        .add_systems(Update, run)
        .add_observer(get_up)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((RigidBody::Static, Collider::half_space(Vec3::Y)));

    let squire = Character(assets.load("squire.glb"));
    // A glTF character faces +Z, which Bevy calls back.
    let start = Transform::from_translation(START).looking_to(Vec3::NEG_X, Vec3::Y);
    commands.spawn((squire.clone(), Animator::playing("Run"), start, Runner));
    commands.spawn((
        squire,
        Animator::playing("Run"),
        Transform::from_xyz(-1.6, 0.0, -1.2),
        Ragdoll::below("upper_arm.r"),
    ));
}

fn run(
    runner: Single<(Entity, &mut Transform), (With<Runner>, Without<Ragdoll>)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    let (entity, mut transform) = runner.into_inner();
    let was_before_ambush = transform.translation.x < AMBUSH;
    transform.translation.x += SPEED * time.delta_secs();

    if was_before_ambush && transform.translation.x >= AMBUSH {
        let shoulder = transform.translation + Vec3::new(0.0, 1.25, 0.2);
        let blow = Vec3::new(20.0, 0.0, -30.0);
        commands
            .entity(entity)
            .insert(Ragdoll::default().with_impulse(shoulder, blow));
    } else if transform.translation.x > 4.0 {
        transform.translation = START;
    }
}

/// The character's `Transform` has followed the body, so he gets up where he lies.
fn get_up(at_rest: On<Add, RagdollAtRest>, mut commands: Commands) {
    commands.entity(at_rest.entity).remove::<Ragdoll>();
}
