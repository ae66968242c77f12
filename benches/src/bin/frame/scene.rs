//! The camera, the light and the ground of each [`Scene`].

use bevy::prelude::*;
use throng_stage::{Grid, Offscreen};

use crate::arguments::Scene;

/// How high the field's camera is, and how far it stands back from the first row, in metres.
const FIELD_CAMERA_HEIGHT: f32 = 12.0;
const FIELD_CAMERA_SETBACK: f32 = 14.0;
/// How far past the first row it looks at the ground.
const FIELD_FOCUS_DEPTH: f32 = 30.0;

/// Returns the image that the camera draws to.
pub(crate) fn add_scene(
    world: &mut World,
    scene: Scene,
    grid: Grid,
    picture_width: u32,
) -> Offscreen {
    let span = grid.width() + 3.0;
    let first_row = 0.5 * grid.width();
    let (position, focus) = match scene {
        Scene::Default => (
            Vec3::new(0.0, 0.62 * span, 0.98 * span),
            Vec3::Z * 0.12 * span,
        ),
        Scene::Field => (
            Vec3::new(0.0, FIELD_CAMERA_HEIGHT, first_row + FIELD_CAMERA_SETBACK),
            Vec3::Z * (first_row - FIELD_FOCUS_DEPTH),
        ),
    };
    let offscreen = Offscreen::new(world, picture_width, picture_width * 9 / 16);
    world.spawn((
        Camera3d::default(),
        Projection::from(PerspectiveProjection {
            far: 4.0 * span.max(FIELD_FOCUS_DEPTH),
            ..default()
        }),
        Transform::from_translation(position).looking_at(focus, Vec3::Y),
        offscreen.target(),
    ));

    let sun = DirectionalLight {
        shadow_maps_enabled: scene == Scene::Field,
        ..default()
    };
    world.spawn((sun, Transform::default().looking_to(Vec3::NEG_ONE, Vec3::Y)));
    if scene == Scene::Field {
        throng_stage::spawn_ground(world);
    }
    offscreen
}
