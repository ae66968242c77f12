//! Shows how to cast rays at posed characters, and draws the capsules that they are tested against.

use bevy::color::palettes::css::{RED, WHITE, YELLOW};
use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{ShowSkeleton, ThrongGizmoPlugin, ThrongGizmos};
use throng_stage::{Caption, Scenery};

const MUZZLE: Vec3 = Vec3::new(-2.2, 1.0, 0.6);
const RANGE: f32 = 6.0;

fn main() {
    App::new()
        .add_plugins((
            DefaultPlugins,
            ThrongPlugin::default(),
            ThrongGizmoPlugin::default(),
        ))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "",
            distance: 3.8,
        })
        .add_systems(Startup, (spawn, show_only_hit_shapes))
        .add_systems(Update, shoot)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let squire = Character(assets.load("squire.glb"));
    commands.spawn((squire.clone(), Animator::playing("Wave"), ShowSkeleton));

    // A part that is hidden cannot be hit, and any bone can be given another shape.
    commands.spawn((
        squire,
        Animator::playing("Run"),
        HiddenParts::new(["Sword"]),
        HitShapes::default().with("head", Capsule::sphere(Vec3::Y * 0.16, 0.3)),
        Transform::from_xyz(1.3, 0.0, -0.4),
        ShowSkeleton,
    ));
}

fn show_only_hit_shapes(mut store: ResMut<GizmoConfigStore>) {
    let (config, gizmos) = store.config_mut::<ThrongGizmos>();
    config.line.width = 1.0;
    gizmos.bones = None;
    gizmos.bounds = None;
    gizmos.hit_shapes = Some(WHITE.into());
}

/// Casts a fan of rays, and names the bones that they hit.
fn shoot(
    mut hit_tests: HitTests,
    mut gizmos: Gizmos,
    mut caption: Single<&mut Text, With<Caption>>,
) -> Result {
    let mut names = Vec::new();
    for height in [0.3, 0.7, 1.1, 1.55, 2.0] {
        let ray = Ray3d::new(MUZZLE, Dir3::new(Vec3::new(0.05, height, 0.0) - MUZZLE)?);
        match hit_tests.cast_ray(ray, RANGE, |_character| true) {
            Some(hit) => {
                gizmos.line(MUZZLE, hit.point, RED);
                gizmos.arrow(hit.point, hit.point + hit.normal * 0.25, YELLOW);
                names.push(hit.bone_name);
            }
            None => gizmos.line(MUZZLE, ray.get_point(RANGE), RED),
        }
    }
    caption.0 = format!("Hit: {}", names.join(", "));
    Ok(())
}
