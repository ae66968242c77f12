//! Draws each tier of points beside the full mesh, over the frames of real clips, at the size at
//! which its points have a radius of one pixel.

use glam::{Affine3A, Mat3, Quat, Vec3};
use throng_core::{Evaluator, Pose};
use throng_gltf::Imported;
use throng_mesh::{Point, PointCloud};
use throng_testing::corpus;

use crate::levels::{build_levels, load, squire};
use crate::motion::frames_of;
use crate::picture::{Frame, Picture, PosedPoint, TO_LIGHT, pose_triangles};

const FRAMES: usize = 24;

/// A light that is beyond the character, and so catches only its top and one side.
const TO_BACK_LIGHT: Vec3 = Vec3::new(0.48, 0.8, -0.36);

/// For each of the figures of [`measure`]. With no ambient light, brightness depends on the normals
/// more than in any real scene.
const TOLERANCES: Vec3 = Vec3::new(0.02, 0.06, 0.09);

fn pose_point(point: &Point, lean: f32, pose: &Pose, view_from_model: Quat) -> PosedPoint {
    let view_from_model = Affine3A::from_quat(view_from_model);
    let [first, second] = point
        .joints
        .map(|joint| view_from_model * pose.world_from_joint(joint));
    let [first_centre, second_centre] = point.centres;
    let centre = first
        .transform_point3a(first_centre)
        .lerp(second.transform_point3a(second_centre), point.second_weight);
    let normal_matrix = first.matrix3.inverse().transpose();
    PosedPoint {
        lean,
        centre: centre.into(),
        axes: Mat3::from(first.matrix3 * point.axes),
        normal: (normal_matrix * point.normal).into(),
        normal_slopes: Mat3::from(normal_matrix * point.normal_slopes),
    }
}

/// A picture's coverage, and its brightness with the light in front and behind.
fn measure(picture: &Picture) -> Vec3 {
    Vec3::new(
        picture.coverage(),
        picture.brightness(TO_LIGHT),
        picture.brightness(TO_BACK_LIGHT),
    )
}

#[track_caller]
fn assert_points_hold(imported: Imported) {
    let model = imported.model.clone();
    let meshes = build_levels(imported);
    let mut clouds = Vec::new();
    for batch in meshes.batches(|_| Some(()), usize::MAX) {
        let mesh = meshes.mesh(&batch, 0).unwrap();
        clouds.extend(meshes.point_cloud(&model, mesh, batch.palette, []));
    }

    assert!(clouds.iter().all(|cloud| !cloud.is_inside_out));

    for pixel_size in clouds[0].tiers.iter().map(|tier| tier.error) {
        let mut points = Vec::new();
        for cloud in &clouds {
            let tier = cloud.tiers.iter().find(|tier| tier.error <= pixel_size);
            let tier = tier.or(cloud.tiers.last()).unwrap();
            points.extend(tier.points.iter().map(|point| (point, tier.lean)));
        }
        let mut mesh_totals = Vec3::ZERO;
        let mut point_totals = Vec3::ZERO;
        let mut holes = 0;
        for (program, view) in frames_of(&model, FRAMES) {
            let triangles = pose_triangles(&meshes, 0, &program, view);
            let frame = Frame::around(&triangles, pixel_size);
            let mesh_picture = Picture::draw(&triangles, frame);

            let mut evaluator = Evaluator::default();
            let pose = evaluator.evaluate(&program);
            let mut picture = Picture::draw(&[], frame);
            for &(point, lean) in &points {
                picture.draw_point(&pose_point(point, lean, &pose, view));
            }
            mesh_totals += measure(&mesh_picture);
            point_totals += measure(&picture);
            holes += mesh_picture.count_holes(&picture, 2.0 * pixel_size);
        }
        let ratios = point_totals / mesh_totals;
        let hole_share = holes as f32 / mesh_totals.x;
        let context = format!(
            "{}, {} points: {ratios:.3} {hole_share:.3}",
            model.name(),
            points.len()
        );
        println!("{context}");
        assert!((ratios - 1.0).abs().cmplt(TOLERANCES).all(), "{context}");
        assert!(hole_share < 0.04, "{context}");
    }
}

#[test]
fn real_characters_look_the_same_in_every_tier_of_points() {
    assert_points_hold(squire());
    let Some(corpus) = corpus() else { return };
    for file in [
        "mesh2motion/human-addon-animations.glb",
        "kaykit-adventurers/Knight.glb",
        "quaternius-robot-expressive/RobotExpressive.glb",
    ] {
        assert_points_hold(load(corpus.join(file)));
    }
}

#[test]
fn a_hull_that_faces_inwards_is_told_from_a_body() {
    let meshes = build_levels(squire());
    let batches = meshes.batches(|_| Some(()), usize::MAX);
    let mut mesh = meshes.rigid_mesh(&batches[0]).unwrap();
    assert!(!PointCloud::of_prop(&mesh).unwrap().is_inside_out);

    mesh.indices.reverse();
    for component in mesh.normals.as_flattened_mut() {
        *component = -*component;
    }
    assert!(PointCloud::of_prop(&mesh).unwrap().is_inside_out);
}
