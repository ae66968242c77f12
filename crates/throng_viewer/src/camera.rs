//! The camera, which looks at one point from any side.

use bevy::prelude::*;

const START_YAW: f32 = 0.45;
const START_PITCH: f32 = -0.2;
/// Radians for each pixel that the mouse is dragged.
const TURN_RATE: f32 = 0.006;
/// A turn stops this far short of straight up or down.
const MAX_PITCH: f32 = 1.5;
/// To see all of something, the camera stands this many of its widths away.
const FRAMING_DISTANCE: f32 = 1.9;

#[derive(Component)]
pub struct Viewpoint {
    focus: Vec3,
    distance: f32,
    /// The yaw and the pitch, in radians.
    angles: Vec2,
}

impl Viewpoint {
    pub fn frame(&mut self, centre: Vec3, width: f32) {
        self.focus = centre;
        self.distance = FRAMING_DISTANCE * width;
    }

    pub fn turn(&mut self, dragged_pixels: Vec2) {
        self.angles -= dragged_pixels * TURN_RATE;
        self.angles.y = self.angles.y.clamp(-MAX_PITCH, MAX_PITCH);
    }

    /// Moves what it looks at, so that the scene follows the mouse.
    pub fn slide(&mut self, dragged_pixels: Vec2) {
        let across = Vec3::new(-dragged_pixels.x, dragged_pixels.y, 0.0);
        self.focus += self.rotation() * across * (0.001 * self.distance);
    }

    pub fn zoom(&mut self, wheel_lines: f32) {
        self.distance = (self.distance * (-0.1 * wheel_lines).exp()).clamp(0.2, 1_500.0);
    }

    fn rotation(&self) -> Quat {
        Quat::from_rotation_y(self.angles.x) * Quat::from_rotation_x(self.angles.y)
    }
}

pub fn plugin(app: &mut App) {
    let viewpoint = Viewpoint {
        focus: Vec3::Y,
        distance: 4.0,
        angles: Vec2::new(START_YAW, START_PITCH),
    };
    let lens = PerspectiveProjection {
        near: 0.02,
        far: 5_000.0,
        ..default()
    };
    app.world_mut()
        .spawn((Camera3d::default(), Projection::from(lens), viewpoint));
    app.add_systems(PostUpdate, place_camera.before(TransformSystems::Propagate));
}

fn place_camera(camera: Single<(&Viewpoint, &mut Transform)>) {
    let (viewpoint, mut transform) = camera.into_inner();
    transform.rotation = viewpoint.rotation();
    transform.translation = viewpoint.focus + transform.back() * viewpoint.distance;
}
