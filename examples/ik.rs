//! A crowd that watches a moving ball, and keeps its feet on uneven ground.

use bevy::mesh::VertexAttributeValues;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

fn main() {
    let scenery = Scenery {
        caption: "Look-at on each head, and two-bone IK on each leg.",
        distance: 9.0,
    };
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default(), scenery))
        .add_systems(Startup, spawn)
        .add_systems(Update, fly)
        .add_systems(PostUpdate, steer.in_set(ThrongSystems::Steer))
        .run();
}

#[derive(Component)]
struct Ball;

fn height(at: Vec3) -> f32 {
    0.35 + 0.2 * (2.6 * at.x).sin() + 0.1 * (1.7 * at.z).cos()
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let mut hills = Plane3d::default()
        .mesh()
        .size(18.0, 18.0)
        .subdivisions(160)
        .build();
    if let Some(VertexAttributeValues::Float32x3(positions)) =
        hills.attribute_mut(Mesh::ATTRIBUTE_POSITION)
    {
        positions
            .iter_mut()
            .for_each(|position| position[1] = height((*position).into()));
    }
    let paint = |red, green, blue| {
        MeshMaterial3d(assets.add(StandardMaterial::from_color(Color::srgb(red, green, blue))))
    };
    commands.spawn((
        Mesh3d(assets.add(hills.with_computed_smooth_normals())),
        paint(0.7, 0.6, 0.4),
    ));
    commands.spawn((
        Ball,
        Mesh3d(assets.add(Sphere::new(0.2).into())),
        paint(0.9, 0.1, 0.1),
    ));
    for index in 0..49 {
        let place = Vec3::new(
            (index % 7 - 3) as f32 * 1.5,
            0.0,
            2.0 - (index / 7) as f32 * 1.5,
        );
        // Standing at the height of the lower foot leaves the other leg room to bend.
        let lower = height(place + Vec3::X * 0.14).min(height(place - Vec3::X * 0.14));
        commands.spawn((
            Character(assets.load("squire.glb")),
            Animator::playing("Idle").with_phase(fastrand::f32()),
            Transform::from_translation(place.with_y(lower)),
        ));
    }
}

fn fly(time: Res<Time>, mut ball: Single<&mut Transform, With<Ball>>) {
    ball.translation = Vec3::new(
        4.0 * (time.elapsed_secs() * 0.9).sin(),
        2.4 + (time.elapsed_secs() * 1.3).cos(),
        4.0,
    );
}

fn steer(ball: Single<&Transform, With<Ball>>, mut characters: Query<(&mut Animator, &Transform)>) {
    characters
        .par_iter_mut()
        .for_each(|(mut animator, transform)| {
            animator.steer("head", Steer::look_at(ball.translation).with_limit(1.1));
            for bone in ["foot.l", "foot.r"] {
                let Ok(foot) = animator
                    .unsteered_bone(bone, &(*transform).into())
                    .map(|foot| foot.translation())
                else {
                    return;
                };
                let target = foot + Vec3::Y * (height(foot) - transform.translation.y);
                animator.steer(
                    bone,
                    Steer::reach(target).with_pole(target + Vec3::new(0.0, 0.5, 1.0)),
                );
            }
        });
}
