//! A lit ground, an orbit camera and a caption.

use bevy::input::mouse::{AccumulatedMouseMotion, AccumulatedMouseScroll, MouseScrollUnit};
use bevy::light::CascadeShadowConfigBuilder;
use bevy::prelude::*;

use crate::Offscreen;

/// Adds a ground, a sun with shadows, an orbit camera and a caption.
pub struct Scenery {
    /// The first text of the [`Caption`].
    pub caption: &'static str,
    /// How far the camera starts from the middle.
    pub distance: f32,
}

/// The text at the foot of the screen.
#[derive(Component)]
pub struct Caption;

/// A camera that the mouse turns and the wheel zooms.
#[derive(Component)]
pub struct Orbit {
    /// What it looks at.
    pub focus: Vec3,
    /// From the focus.
    pub distance: f32,
    /// Radians about Y.
    pub yaw: f32,
    /// Radians above the ground.
    pub pitch: f32,
}

const SKY: Color = Color::srgb(0.66, 0.79, 0.9);

impl Plugin for Scenery {
    fn build(&self, app: &mut App) {
        crate::register_types(app);
        let (caption, distance) = (self.caption, self.distance);
        let spawn = move |world: &mut World| {
            let orbit = Orbit {
                focus: Vec3::Y * 0.9,
                distance,
                yaw: 0.35,
                pitch: 0.3,
            };
            let mut camera = world.spawn((
                Camera3d::default(),
                Projection::from(PerspectiveProjection {
                    far: 1e4,
                    ..default()
                }),
                orbit,
                IsDefaultUiCamera,
            ));
            if let Some(target) = camera
                .world()
                .get_resource::<Offscreen>()
                .map(Offscreen::target)
            {
                camera.insert(target);
            }
            let place = Node {
                position_type: PositionType::Absolute,
                bottom: px(0),
                width: percent(100),
                padding: UiRect::all(px(8)),
                ..default()
            };
            world.spawn((
                Caption,
                Text::new(caption),
                TextFont::from_font_size(15.0),
                place,
                BackgroundColor(Color::BLACK.with_alpha(0.6)),
            ));
            world.spawn(sun((distance * 4.0).max(30.0)));
            spawn_ground(world);
        };
        app.insert_resource(ClearColor(SKY))
            .insert_resource(GlobalAmbientLight {
                color: SKY,
                brightness: 700.0,
                ..default()
            });
        app.add_systems(Startup, spawn).add_systems(Update, orbit);
    }
}

/// A directional light whose shadows reach this far from the camera.
pub fn sun(shadow_distance: f32) -> impl Bundle {
    (
        DirectionalLight {
            illuminance: 5_000.0,
            shadow_maps_enabled: true,
            ..default()
        },
        Transform::from_xyz(-3.0, 5.0, 4.0).looking_at(Vec3::ZERO, Vec3::Y),
        CascadeShadowConfigBuilder {
            num_cascades: 2,
            first_cascade_far_bound: shadow_distance / 4.0,
            maximum_distance: shadow_distance,
            ..default()
        }
        .build(),
    )
}

/// Spawns a green plane at height zero.
pub fn spawn_ground(world: &mut World) -> Entity {
    let mesh = world
        .resource_mut::<Assets<Mesh>>()
        .add(Plane3d::new(Vec3::Y, Vec2::splat(2_000.0)));
    let material = StandardMaterial {
        base_color: Color::srgb(0.42, 0.55, 0.33),
        perceptual_roughness: 1.0,
        ..default()
    };
    let material = world
        .resource_mut::<Assets<StandardMaterial>>()
        .add(material);
    world
        .spawn((
            Mesh3d(mesh),
            MeshMaterial3d(material),
            bevy::light::NotShadowCaster,
        ))
        .id()
}

fn orbit(
    camera: Single<(&mut Orbit, &mut Transform)>,
    buttons: Res<ButtonInput<MouseButton>>,
    motion: Res<AccumulatedMouseMotion>,
    scroll: Res<AccumulatedMouseScroll>,
) {
    let (mut orbit, mut transform) = camera.into_inner();
    if buttons.any_pressed([MouseButton::Left, MouseButton::Right]) {
        orbit.yaw -= motion.delta.x * 0.005;
        orbit.pitch = (orbit.pitch + motion.delta.y * 0.005).clamp(0.02, 1.5);
    }
    let lines = scroll.delta.y
        / if scroll.unit == MouseScrollUnit::Pixel {
            40.0
        } else {
            1.0
        };
    orbit.distance = (orbit.distance * 0.9f32.powf(lines)).clamp(1.0, 2_000.0);
    let offset =
        Quat::from_euler(EulerRot::YXZ, orbit.yaw, -orbit.pitch, 0.0) * Vec3::Z * orbit.distance;
    *transform = Transform::from_translation(orbit.focus + offset).looking_at(orbit.focus, Vec3::Y);
}

/// Places for a crowd in a square, with any model scaled to the size of a person.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    columns: usize,
    scale: f32,
    offset: Vec3,
}

impl Grid {
    /// The distance between neighbours.
    pub const SPACING: f32 = 1.7;

    /// For `count` copies of a model whose rest pose lies between these corners.
    pub fn new(count: usize, least: Vec3, most: Vec3) -> Self {
        let scale = Some(1.85 / (most - least).max_element())
            .filter(|scale| scale.is_normal())
            .unwrap_or(1.0);
        let offset = -((least + most) * 0.5).with_y(least.y) * scale;
        Self {
            columns: count.max(1).isqrt() + usize::from(count.isqrt().pow(2) < count),
            scale,
            offset,
        }
    }

    /// The length of a side.
    pub fn width(&self) -> f32 {
        self.columns as f32 * Self::SPACING
    }

    /// Where the character with this index stands.
    pub fn place(&self, index: usize) -> Transform {
        let cell = Vec2::new((index % self.columns) as f32, (index / self.columns) as f32)
            - (self.columns - 1) as f32 * 0.5;
        Transform::from_translation(Vec3::new(cell.x, 0.0, -cell.y) * Self::SPACING + self.offset)
            .with_scale(Vec3::splat(self.scale))
    }
}
