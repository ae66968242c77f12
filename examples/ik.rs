//! Shows inverse kinematics (IK): a crowd watches a moving ball, and keeps its feet on uneven
//! ground.
//!
//! `Animator::steer` bends a bone towards a point in the world, on top of what the clips do.
//! `Steer::look_at` turns one bone, and `Steer::reach` bends a limb of two.

use bevy::mesh::VertexAttributeValues;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "Look-at on each head, and two-bone IK on each leg.",
            distance: 9.0,
        })
        .add_systems(Startup, spawn)
        .add_systems(Startup, spawn_hills_and_ball)
        .add_systems(Update, move_ball)
        // In this set the clips have advanced, and the characters are not yet posed.
        .add_systems(PostUpdate, steer.in_set(ThrongSystems::Steer))
        .run();
}

#[derive(Component)]
struct Ball;

/// The height of the hills at a point's X and Z. A game might cast a ray for this.
fn ground_height(point: Vec3) -> f32 {
    0.35 + 0.2 * (2.6 * point.x).sin() + 0.1 * (1.7 * point.z).cos()
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    /// From the middle of the squire to either foot.
    const TO_FOOT: Vec3 = Vec3::new(0.14, 0.0, 0.0);

    for index in 0..49 {
        let column = (index % 7 - 3) as f32;
        let row = (index / 7) as f32;
        let mut position = Vec3::new(column * 1.5, 0.0, 2.0 - row * 1.5);
        // Standing at the height of the lower foot leaves the other leg room to bend.
        let under_left_foot = ground_height(position + TO_FOOT);
        let under_right_foot = ground_height(position - TO_FOOT);
        position.y = under_left_foot.min(under_right_foot);
        commands.spawn((
            Character(assets.load("squire.glb")),
            Animator::playing("Idle").with_phase(fastrand::f32()),
            Transform::from_translation(position),
        ));
    }
}

fn steer(ball: Single<&Transform, With<Ball>>, mut characters: Query<(&mut Animator, &Transform)>) {
    characters
        .par_iter_mut()
        .for_each(|(mut animator, transform)| {
            // The limit is how far the head may turn, in radians.
            animator.steer("head", Steer::look_at(ball.translation).with_limit(1.1));
            plant_foot(&mut animator, transform, "foot.l");
            plant_foot(&mut animator, transform, "foot.r");
        });
}

/// Raises a foot from where the clip puts it by as much as the ground is higher there.
fn plant_foot(animator: &mut Animator, character: &Transform, bone: &str) {
    // This fails until the model has loaded.
    let Ok(foot) = animator.unsteered_bone(bone, &GlobalTransform::from(*character)) else {
        return;
    };
    let rise = ground_height(foot.translation()) - character.translation.y;
    let target = foot.translation() + Vec3::Y * rise;
    // The knee bends towards the pole.
    let pole = target + Vec3::new(0.0, 0.5, 1.0);
    animator.steer(bone, Steer::reach(target).with_pole(pole));
}

fn spawn_hills_and_ball(mut commands: Commands, assets: Res<AssetServer>) {
    let sand = StandardMaterial::from_color(Color::srgb(0.7, 0.6, 0.4));
    commands.spawn((
        Mesh3d(assets.add(hills_mesh())),
        MeshMaterial3d(assets.add(sand)),
    ));
    let red = StandardMaterial::from_color(Color::srgb(0.9, 0.1, 0.1));
    commands.spawn((
        Ball,
        Mesh3d(assets.add(Mesh::from(Sphere::new(0.2)))),
        MeshMaterial3d(assets.add(red)),
    ));
}

fn hills_mesh() -> Mesh {
    let plane = Plane3d::default().mesh().size(18.0, 18.0);
    let mut mesh = plane.subdivisions(160).build();
    let positions = mesh.attribute_mut(Mesh::ATTRIBUTE_POSITION);
    if let Some(VertexAttributeValues::Float32x3(positions)) = positions {
        for [x, y, z] in positions {
            *y = ground_height(Vec3::new(*x, 0.0, *z));
        }
    }
    mesh.with_computed_smooth_normals()
}

fn move_ball(time: Res<Time>, mut ball: Single<&mut Transform, With<Ball>>) {
    let seconds = time.elapsed_secs();
    let x = 4.0 * (seconds * 0.9).sin();
    let y = 2.4 + (seconds * 1.3).cos();
    ball.translation = Vec3::new(x, y, 4.0);
}
