//! The mouse control of the camera that [`Scenery`](crate::Scenery) spawns.

use bevy::input::mouse::{AccumulatedMouseMotion, AccumulatedMouseScroll, MouseScrollUnit};
use bevy::prelude::*;

const RADIANS_PER_PIXEL: f32 = 0.005;
/// Keeps the camera above the ground.
const MIN_PITCH: f32 = 0.02;
/// Keeps the camera short of looking straight down, where it would have no upward direction.
const MAX_PITCH: f32 = 1.5;

/// A touchpad scrolls in pixels, and a wheel in lines.
const PIXELS_PER_LINE: f32 = 40.0;
/// What one line of scrolling multiplies the distance by.
const ZOOM_PER_LINE: f32 = 0.9;
const MIN_DISTANCE: f32 = 1.0;
const MAX_DISTANCE: f32 = 2_000.0;

/// A camera that a drag of the mouse turns about a point, and the wheel zooms.
#[derive(Component)]
pub struct Orbit {
    /// The point that it looks at.
    pub focus: Vec3,
    /// Metres from the focus.
    pub distance: f32,
    /// Radians about Y. At zero the camera is on the focus's +Z side.
    pub yaw: f32,
    /// Radians above the ground.
    pub pitch: f32,
}

pub(crate) fn move_camera(
    camera: Single<(&mut Orbit, &mut Transform)>,
    buttons: Res<ButtonInput<MouseButton>>,
    motion: Res<AccumulatedMouseMotion>,
    scroll: Res<AccumulatedMouseScroll>,
) {
    let (mut orbit, mut transform) = camera.into_inner();

    if buttons.any_pressed([MouseButton::Left, MouseButton::Right]) {
        let turn = motion.delta * RADIANS_PER_PIXEL;
        orbit.yaw -= turn.x;
        orbit.pitch = (orbit.pitch + turn.y).clamp(MIN_PITCH, MAX_PITCH);
    }

    let lines = match scroll.unit {
        MouseScrollUnit::Line => scroll.delta.y,
        MouseScrollUnit::Pixel => scroll.delta.y / PIXELS_PER_LINE,
    };
    let zoomed = orbit.distance * ZOOM_PER_LINE.powf(lines);
    orbit.distance = zoomed.clamp(MIN_DISTANCE, MAX_DISTANCE);

    let rotation = Quat::from_euler(EulerRot::YXZ, orbit.yaw, -orbit.pitch, 0.0);
    let position = orbit.focus + rotation * Vec3::Z * orbit.distance;
    *transform = Transform::from_translation(position).looking_at(orbit.focus, Vec3::Y);
}
