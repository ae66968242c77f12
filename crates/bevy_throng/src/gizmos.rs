//! Draws skeletons and bounds.

use bevy::prelude::*;
use throng_core::Evaluator;

use crate::animator::Animator;
use crate::cull::Appearance;
use crate::loading::Loaded;
use crate::schedule::ThrongSystems;
use crate::verify::{BoneErrors, Verify};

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
    /// Draws every character, with [`ShowSkeleton`] or without. Each is evaluated on the CPU for it.
    pub draw_all: bool,
    /// The colour of bones, or `None` for no bones.
    pub bones: Option<Color>,
    /// The colour of bounds, or `None` for no bounds.
    pub bounds: Option<Color>,
    /// While [`Verify`] is on, colours bones from green, for no error, to red at the tolerance.
    pub color_by_error: bool,
}

impl Default for ThrongGizmos {
    fn default() -> Self {
        Self {
            draw_all: false,
            bones: Some(Color::srgb(1.0, 0.85, 0.1)),
            bounds: Some(Color::WHITE),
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
        app.insert_gizmo_config(
            ThrongGizmos::default(),
            GizmoConfig {
                depth_bias: -1.0,
                ..default()
            },
        )
        .register_type::<ShowSkeleton>()
        .add_systems(PostUpdate, draw.after(ThrongSystems::Evaluate));
    }
}

fn draw(
    characters: Query<(
        &Loaded,
        &Animator,
        &Appearance,
        &GlobalTransform,
        Option<&BoneErrors>,
        Has<ShowSkeleton>,
    )>,
    verify: Option<Res<Verify>>,
    mut gizmos: Gizmos<ThrongGizmos>,
    mut evaluator: Local<Evaluator>,
) {
    let settings = gizmos.config_ext.clone();
    for (loaded, animator, appearance, transform, errors, _) in characters
        .iter()
        .filter(|(.., is_shown)| *is_shown || settings.draw_all)
    {
        let Some((model, program)) = loaded.program(animator, transform.affine()) else {
            continue;
        };
        if let Some(color) = settings.bounds {
            let cube = Transform::from_translation(appearance.bounds.center.into())
                .with_scale(Vec3::from(appearance.bounds.half_extents) * 2.0);
            gizmos.cube(*transform * cube, color);
        }
        let Some(color) = settings.bones else {
            continue;
        };
        let pose = evaluator.evaluate(&program);
        let checked = errors
            .zip(verify.as_ref())
            .filter(|_| settings.color_by_error);
        for (joint, parent) in model
            .rig()
            .joints()
            .iter()
            .enumerate()
            .filter_map(|(index, joint)| Some((index, joint.parent?)))
        {
            let [from, to] = [parent, joint].map(|end| {
                let share = checked.and_then(|(errors, verify)| {
                    Some((errors.errors().get(end)? / verify.tolerance).min(1.0))
                });
                (
                    Vec3::from(pose.world_from_joint(end).translation),
                    share.map_or(color, |share| Color::hsl(120.0 * (1.0 - share), 1.0, 0.5)),
                )
            });
            gizmos.line_gradient(from.0, to.0, from.1, to.1);
        }
    }
}
