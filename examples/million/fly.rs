//! A camera that the keys fly, and a drag of the mouse turns.

use bevy::input::mouse::AccumulatedMouseMotion;
use bevy::prelude::*;

/// Metres in a second.
const SPEED: f32 = 15.0;
const FAST_SPEED: f32 = 150.0;
const RADIANS_PER_PIXEL: f32 = 0.003;
/// Keeps the camera short of looking straight up or down.
const MAX_PITCH: f32 = 1.5;
const MIN_HEIGHT: f32 = 0.5;

#[derive(Component)]
pub struct Flying;

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (turn, fly).chain());
}

fn turn(
    mut camera: Single<&mut Transform, With<Flying>>,
    buttons: Res<ButtonInput<MouseButton>>,
    motion: Res<AccumulatedMouseMotion>,
) {
    if buttons.any_pressed([MouseButton::Left, MouseButton::Right]) {
        let turn = motion.delta * RADIANS_PER_PIXEL;
        let (yaw, pitch, _) = camera.rotation.to_euler(EulerRot::YXZ);
        let pitch = (pitch - turn.y).clamp(-MAX_PITCH, MAX_PITCH);
        camera.rotation = Quat::from_euler(EulerRot::YXZ, yaw - turn.x, pitch, 0.0);
    }
}

fn fly(
    mut camera: Single<&mut Transform, With<Flying>>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
) {
    let directions = [
        (KeyCode::KeyW, camera.forward()),
        (KeyCode::KeyS, camera.back()),
        (KeyCode::KeyA, camera.left()),
        (KeyCode::KeyD, camera.right()),
        (KeyCode::KeyQ, Dir3::NEG_Y),
        (KeyCode::KeyE, Dir3::Y),
    ];
    let is_fast = keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]);
    let speed = if is_fast { FAST_SPEED } else { SPEED };
    for (key, direction) in directions {
        if keys.pressed(key) {
            camera.translation += direction * speed * time.delta_secs();
        }
    }
    camera.translation.y = camera.translation.y.max(MIN_HEIGHT);
}
