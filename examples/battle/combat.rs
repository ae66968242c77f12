//! Has the soldiers march, strike and fall. The state machine decides what that looks like.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_throng::Parameter;
use bevy_throng::prelude::*;

use crate::armies::{Field, SPACING, Soldier, Team};

/// In metres a second. The machine has the same for its `Walk` and `Run`.
const WALK_SPEED: f32 = 1.0;
const RUN_SPEED: f32 = 3.0;
/// The gaps ahead at which a soldier starts to walk, and to run.
const WALK_GAP: f32 = 0.4;
const RUN_GAP: f32 = 1.5;
/// The gap at which two enemies stop and fight.
const REACH: f32 = 1.3;
const ATTACKS_PER_SECOND: f32 = 1.2;
/// When the sword comes down in the clip `Attack`.
const BLOW_SECONDS: f32 = 0.5;
const FLASH_SECONDS: f32 = 0.25;
/// A killing blow, as a mass times a velocity.
const KNOCK_BACK: f32 = 110.0;

/// Something has hit a soldier.
#[derive(EntityEvent)]
pub struct Struck {
    pub entity: Entity,
    pub damage: f32,
    /// Where it hits, in the world.
    pub point: Vec3,
}

/// On a soldier while he flashes.
#[derive(Component)]
struct Flashing;

/// The fallen collide only with the ground, which keeps many of them cheap.
#[derive(PhysicsLayer, Default)]
enum Solid {
    #[default]
    Ground,
    Fallen,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, set_up);
    app.add_systems(Update, (march, fade_flashes));
    app.add_observer(land_blow).add_observer(take_damage);
}

fn set_up(mut commands: Commands, mut files: ResMut<AnnotatedFiles>, assets: Res<AssetServer>) {
    commands.spawn((RigidBody::Static, Collider::half_space(Vec3::Y)));
    // The event follows the clip to the giants and imps who borrow it.
    let annotations = ClipAnnotations::default().event("Attack", BLOW_SECONDS, "blow");
    files.insert(assets.load("squire.glb"), annotations);
}

/// Each soldier closes up on whoever is ahead, and attacks if that is an enemy.
fn march(
    field: Res<Field>,
    mut soldiers: Query<(&mut Transform, &mut Animator)>,
    time: Res<Time>,
) -> Result {
    let seconds = time.delta_secs();
    for lane in &field.lanes {
        for team in Team::BOTH {
            // With no enemy left in the lane, the front rank has nowhere to go.
            let mut goal = None;
            if let Some(&enemy) = lane[team.enemy() as usize].front() {
                goal = Some(soldiers.get(enemy)?.0.translation.x - team.heading() * REACH);
            }
            for (rank, &soldier) in lane[team as usize].iter().enumerate() {
                let (mut place, mut animator) = soldiers.get_mut(soldier)?;
                let gap = goal.map_or(0.0, |goal| (goal - place.translation.x) * team.heading());
                let speed = pace_for(gap, &animator);
                // An animator that is left unchanged is cheaper to draw.
                if animator.parameter("speed") != Some(Parameter::Float(speed)) {
                    animator.set_float("speed", speed);
                }

                let faces_enemy = rank == 0 && goal.is_some();
                if speed > 0.0 {
                    place.translation.x += team.heading() * speed * seconds;
                } else if faces_enemy && fastrand::f32() < ATTACKS_PER_SECOND * seconds {
                    animator.fire("attack");
                }
                goal = Some(place.translation.x - team.heading() * SPACING);
            }
        }
    }
    Ok(())
}

/// He stands, walks or runs. He sets off only for a clear gap, so that he does not shuffle.
fn pace_for(gap: f32, animator: &Animator) -> f32 {
    let is_moving = animator.state() == Some("Move");
    if animator.model().is_none() || animator.state() == Some("Attack") {
        0.0
    } else if gap > RUN_GAP {
        RUN_SPEED
    } else if gap > WALK_GAP || (is_moving && gap > 0.0) {
        WALK_SPEED
    } else {
        0.0
    }
}

/// A blow lands on the enemy in front, if he is within reach.
fn land_blow(
    blow: On<ClipEvent>,
    soldiers: Query<(&Soldier, &Transform)>,
    field: Res<Field>,
    mut commands: Commands,
) {
    let Ok((attacker, place)) = soldiers.get(blow.entity) else {
        return;
    };
    let Some(&enemy) = field.lanes[attacker.lane][attacker.team.enemy() as usize].front() else {
        return;
    };
    let Ok((_, enemy_place)) = soldiers.get(enemy) else {
        return;
    };
    if place.translation.distance(enemy_place.translation) < 1.5 * REACH {
        commands.trigger(Struck {
            entity: enemy,
            damage: attacker.strength * (1.0 + 2.0 * fastrand::f32()),
            point: enemy_place.translation + Vec3::Y * 1.2,
        });
    }
}

fn take_damage(
    struck: On<Struck>,
    mut soldiers: Query<(&mut Soldier, &mut Tint)>,
    mut field: ResMut<Field>,
    mut commands: Commands,
) {
    let Ok((mut soldier, mut tint)) = soldiers.get_mut(struck.entity) else {
        return;
    };
    tint.set_flash(Color::WHITE, 1.0);
    commands.entity(struck.entity).insert(Flashing);
    soldier.health -= struck.damage;
    if soldier.health > 0.0 {
        return;
    }

    field.lanes[soldier.lane][soldier.team as usize].retain(|&other| other != struck.entity);
    let away = Vec3::new(-soldier.team.heading(), 0.2, fastrand::f32() - 0.5);
    let ragdoll = Ragdoll::default()
        .with_impulse(struck.point, away * KNOCK_BACK)
        .with_layers(CollisionLayers::new(Solid::Fallen, Solid::Ground));
    commands
        .entity(struck.entity)
        .remove::<Soldier>()
        .insert((ragdoll, Pickable::IGNORE));
}

fn fade_flashes(
    mut flashing: Query<(Entity, &mut Tint), With<Flashing>>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (soldier, mut tint) in &mut flashing {
        let strength = tint.flash_strength() - time.delta_secs() / FLASH_SECONDS;
        tint.set_flash(Color::WHITE, strength);
        if strength <= 0.0 {
            commands.entity(soldier).remove::<Flashing>();
        }
    }
}
