//! Draws characters' skeletons, bounds and hit shapes with Bevy's gizmos.
//!
//! Joints are not entities, and their poses may exist only on the GPU. So each character that is
//! drawn here is evaluated once more, on the CPU.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use throng_core::{Capsule, Evaluator, Pose, Program, Rig, backend};
use throng_instanced::Sphere;

use super::verify::{BoneErrors, Verify};
use crate::character::Animator;
use crate::hit::Body;
use crate::mesh::Appearance;
use crate::pose::WithoutPalette;
use crate::schedule::ThrongSystems;

/// The hue of green, in degrees. That of red is zero.
const GREEN_HUE: f32 = 120.0;

/// Draws the skeleton and bounds of characters that have [`ShowSkeleton`]. Needs the `gizmos`
/// feature. [`ThrongGizmos`] has the settings.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ThrongGizmoPlugin {}

/// The gizmo group of [`ThrongGizmoPlugin`], in Bevy's `GizmoConfigStore`.
#[derive(Clone, Debug, Reflect, GizmoConfigGroup)]
#[reflect(Clone, Debug, Default)]
#[non_exhaustive]
#[type_path = "bevy_throng"]
pub struct ThrongGizmos {
    /// Draws every character, with [`ShowSkeleton`] or without. Each is evaluated on the CPU for
    /// it.
    pub draw_all: bool,
    /// The colour of bones, or `None` for no bones.
    pub bones: Option<Color>,
    /// The colour of bounds, or `None` for no bounds.
    pub bounds: Option<Color>,
    /// The colour of hit shapes, or `None`, which is the default, for no hit shapes.
    pub hit_shapes: Option<Color>,
    /// While [`Verify`] is on, colours bones from green, for no error, to red at the tolerance.
    pub color_by_error: bool,
}

impl Default for ThrongGizmos {
    fn default() -> Self {
        Self {
            draw_all: false,
            bones: Some(Color::srgb(1.0, 0.85, 0.1)),
            bounds: Some(Color::WHITE),
            hit_shapes: None,
            color_by_error: true,
        }
    }
}

/// Has [`ThrongGizmoPlugin`] draw this character.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Clone, Debug, Default)]
#[type_path = "bevy_throng"]
pub struct ShowSkeleton;

impl Plugin for ThrongGizmoPlugin {
    fn build(&self, app: &mut App) {
        // Bones are inside the mesh, so they are drawn in front of everything.
        let config = GizmoConfig {
            depth_bias: -1.0,
            ..default()
        };
        app.insert_gizmo_config(ThrongGizmos::default(), config)
            .register_type::<ShowSkeleton>()
            .add_systems(PostUpdate, draw_characters.after(ThrongSystems::Evaluate));
    }
}

#[derive(QueryData)]
struct GizmoCharacter {
    body: Body,
    animator: &'static Animator,
    appearance: &'static Appearance,
    transform: &'static GlobalTransform,
    errors: Option<&'static BoneErrors>,
    shows_skeleton: Has<ShowSkeleton>,
    is_instanced: Has<WithoutPalette>,
}

fn draw_characters(
    characters: Query<GizmoCharacter>,
    verify: Option<Res<Verify>>,
    mut gizmos: Gizmos<ThrongGizmos>,
    mut evaluator: Local<Evaluator>,
) {
    let settings = gizmos.config_ext;
    let verify = verify.filter(|_| settings.color_by_error);
    for character in &characters {
        if !character.shows_skeleton && !settings.draw_all {
            continue;
        }
        let world_from_character = character.transform.affine();
        let loaded = character.body.loaded;
        let Some((model, program)) = loaded.program(character.animator, world_from_character)
        else {
            continue;
        };

        if let Some(color) = settings.bounds {
            if character.is_instanced {
                draw_culling_sphere(&mut gizmos, &program, color);
            } else {
                draw_culling_box(&mut gizmos, &character, color);
            }
        }
        let pose = evaluator.evaluate(&program);
        if let Some(color) = settings.hit_shapes {
            character.body.for_each_shape(model, |joint, capsule| {
                draw_capsule(
                    &mut gizmos,
                    capsule.transformed(pose.world_from_joint(joint)),
                    color,
                );
            });
        }
        if let Some(plain_color) = settings.bones {
            draw_skeleton(&mut gizmos, model.rig(), &pose, |joint| {
                error_color(joint, character.errors, verify.as_deref()).unwrap_or(plain_color)
            });
        }
    }
}

/// Draws the sphere that the GPU culls an instanced character by. Props and morph targets may make
/// the real one a little larger.
fn draw_culling_sphere(gizmos: &mut Gizmos<ThrongGizmos>, program: &Program, color: Color) {
    let morph_peak = 1.0;
    let socket_radius = 0.0;
    let enclosure = backend::enclosure_in_model(program, morph_peak, socket_radius);
    let sphere = Sphere::placed(
        enclosure.bounds.centre().into(),
        enclosure.radius,
        &program.world_from_model(),
    );
    gizmos.sphere(Vec3::from(sphere.centre), sphere.radius, color);
}

/// Draws the box that a character with mesh entities is culled by.
fn draw_culling_box(
    gizmos: &mut Gizmos<ThrongGizmos>,
    character: &GizmoCharacterItem<'_, '_>,
    color: Color,
) {
    let bounds = &character.appearance.bounds;
    let character_from_cube = Transform::from_translation(bounds.center.into())
        .with_scale(Vec3::from(bounds.half_extents) * 2.0);
    gizmos.cube(*character.transform * character_from_cube, color);
}

fn draw_capsule(gizmos: &mut Gizmos<ThrongGizmos>, capsule: Capsule, color: Color) {
    let axis = capsule.end - capsule.start;
    let rotation = Quat::from_rotation_arc(Vec3::Y, axis.normalize_or(Vec3::Y));
    let place = Isometry3d::new(capsule.start.midpoint(capsule.end), rotation);
    gizmos.primitive_3d(&Capsule3d::new(capsule.radius, axis.length()), place, color);
}

/// Draws a line from each joint's parent to the joint.
fn draw_skeleton(
    gizmos: &mut Gizmos<ThrongGizmos>,
    rig: &Rig,
    pose: &Pose,
    color: impl Fn(usize) -> Color,
) {
    let position = |joint| Vec3::from(pose.world_from_joint(joint).translation);
    for (index, joint) in rig.joints().iter().enumerate() {
        if let Some(parent) = joint.parent {
            gizmos.line_gradient(
                position(parent),
                position(index),
                color(parent),
                color(index),
            );
        }
    }
}

/// Green for no error, and red from the tolerance on. `None` if the joint is not being verified.
fn error_color(
    joint: usize,
    errors: Option<&BoneErrors>,
    verify: Option<&Verify>,
) -> Option<Color> {
    let error = errors?.errors().get(joint)?;
    let fraction_of_tolerance = (error / verify?.tolerance).min(1.0);
    let hue = GREEN_HUE * (1.0 - fraction_of_tolerance);
    Some(Color::hsl(hue, 1.0, 0.5))
}
