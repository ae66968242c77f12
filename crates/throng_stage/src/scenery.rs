//! Everything in an example's picture but its characters, so that the example can be about them.

use bevy::light::{CascadeShadowConfigBuilder, NotShadowCaster};
use bevy::prelude::*;

use crate::offscreen::Offscreen;
use crate::orbit::{Orbit, move_camera};
use crate::reflection::register_types;

const SKY: Color = Color::srgb(0.66, 0.79, 0.9);
const GRASS: Color = Color::srgb(0.42, 0.55, 0.33);

/// Adds a ground, a sun with shadows, an [`Orbit`] camera and a [`Caption`].
///
/// The camera draws to the [`Offscreen`] image if the app has one, and otherwise to the window.
pub struct Scenery {
    /// The first text of the [`Caption`].
    pub caption: &'static str,
    /// How far from the origin the camera starts, in metres.
    pub distance: f32,
}

/// Marks the text at the foot of the screen.
#[derive(Component)]
pub struct Caption;

impl Plugin for Scenery {
    fn build(&self, app: &mut App) {
        register_types(app);
        app.insert_resource(ClearColor(SKY));
        app.insert_resource(GlobalAmbientLight {
            color: SKY,
            brightness: 700.0,
            ..default()
        });

        let Self { caption, distance } = *self;
        let shadow_distance = (distance * 4.0).max(30.0);
        app.add_systems(Startup, move |world: &mut World| {
            spawn_camera(world, distance);
            spawn_caption(world, caption);
            world.spawn(sun(shadow_distance));
            spawn_ground(world);
        });
        app.add_systems(Update, move_camera);
        app.add_plugins(crate::picture::plugin);
    }
}

fn spawn_camera(world: &mut World, distance: f32) {
    let offscreen_target = world.get_resource::<Offscreen>().map(Offscreen::target);
    let mut camera = world.spawn((
        Camera3d::default(),
        Projection::from(PerspectiveProjection {
            far: 10_000.0,
            ..default()
        }),
        Orbit {
            focus: Vec3::Y * 0.9,
            distance,
            yaw: 0.35,
            pitch: 0.3,
        },
        IsDefaultUiCamera,
    ));
    if let Some(target) = offscreen_target {
        camera.insert(target);
    }
}

fn spawn_caption(world: &mut World, text: &str) {
    world.spawn((
        Caption,
        Text::new(text),
        TextFont::from_font_size(15.0),
        Node {
            position_type: PositionType::Absolute,
            bottom: px(0),
            width: percent(100),
            padding: UiRect::all(px(8)),
            ..default()
        },
        BackgroundColor(Color::BLACK.with_alpha(0.6)),
    ));
}

/// A directional light whose shadows reach `shadow_distance` metres from the camera.
pub fn sun(shadow_distance: f32) -> impl Bundle {
    let light = DirectionalLight {
        illuminance: 5_000.0,
        shadow_maps_enabled: true,
        ..default()
    };
    let transform = Transform::from_xyz(-3.0, 5.0, 4.0).looking_at(Vec3::ZERO, Vec3::Y);
    let cascades = CascadeShadowConfigBuilder {
        num_cascades: 2,
        first_cascade_far_bound: shadow_distance / 4.0,
        maximum_distance: shadow_distance,
        ..default()
    };
    (light, transform, cascades.build())
}

/// Spawns a green plane at height zero.
pub fn spawn_ground(world: &mut World) -> Entity {
    let plane = Plane3d::new(Vec3::Y, Vec2::splat(2_000.0));
    let mesh = world.add_asset::<Mesh>(plane);
    let material = world.add_asset::<StandardMaterial>(StandardMaterial {
        base_color: GRASS,
        perceptual_roughness: 1.0,
        ..default()
    });
    let ground = (Mesh3d(mesh), MeshMaterial3d(material), NotShadowCaster);
    world.spawn(ground).id()
}
