//! Finds how far a tier's normals must lean towards the viewer to be lit as the mesh's are.
//!
//! A point rounds off the surface that it stands for. That hardly shows with the sun behind the
//! viewer. It shows most with the sun beyond the character, when only the rim is lit. So the lean is
//! chosen for that light, in the pictures that look from a little above the horizon.

use glam::{Affine3A, Vec2, Vec3A, Vec3Swizzles};

use super::survey::Picture;
use super::{Point, SkinnedMesh};
use crate::raster::View;

/// The sine of the steepest angle that a picture may look down at.
const MAX_STEEPNESS: f32 = 0.6;

/// How far beyond the character the sun is, for each unit of its height.
const SUN_SLANT: f32 = 0.7;

/// The most that normals lean. They never lean away, which would dim them in every other light.
const MAX_LEAN: f32 = 0.12;

/// What is lit in one picture.
struct BackLit<'a> {
    /// In the view's space, as the normals are.
    to_sun: Vec3A,
    mesh_normals: &'a [Vec3A],
    point_normals: Vec<Vec3A>,
}

/// The nearest point at one pixel.
#[derive(Clone, Copy)]
struct Pixel {
    /// It is larger for a point that is nearer to the viewer.
    nearness: f32,
    normal: Vec3A,
}

/// Returns the lean, in 0..=[`MAX_LEAN`].
pub(super) fn match_to_mesh(points: &[Point], mesh: &SkinnedMesh, pictures: &[Picture]) -> f32 {
    let mut lit = Vec::new();
    for picture in pictures {
        let up = picture.view.view_from_mesh * Vec3A::Y;
        if (0.0..MAX_STEEPNESS).contains(&up.z) {
            let away = Vec3A::NEG_Z.reject_from_normalized(up).normalize();
            lit.push(BackLit {
                to_sun: (up + SUN_SLANT * away).normalize(),
                mesh_normals: &picture.normals,
                point_normals: draw_normals(points, mesh.poses[picture.pose], &picture.view),
            });
        }
    }

    let wanted: f32 = lit
        .iter()
        .map(|lit| light_on(lit.mesh_normals, 0.0, lit.to_sun))
        .sum();
    let light_at = |lean: f32| -> f32 {
        lit.iter()
            .map(|lit| light_on(&lit.point_normals, lean, lit.to_sun))
            .sum()
    };
    // The light falls about in step with the lean, so two measurements give the right one.
    let upright = light_at(0.0);
    let slope = (light_at(MAX_LEAN) - upright) / MAX_LEAN;
    if slope < 0.0 {
        ((wanted - upright) / slope).clamp(0.0, MAX_LEAN)
    } else {
        0.0
    }
}

/// The total of the light that these normals catch. Each is first made to face the viewer.
fn light_on(normals: &[Vec3A], lean: f32, to_sun: Vec3A) -> f32 {
    let light_of = |normal: &Vec3A| {
        let unit = normal.normalize_or(Vec3A::Z);
        let leaning = unit.with_z(unit.z.abs() + lean).normalize();
        leaning.dot(to_sun).max(0.0)
    };
    normals.iter().map(light_of).sum()
}

/// The normal of each pixel that the points cover, in the view's space.
fn draw_normals(points: &[Point], model_from_joint: &[Affine3A], view: &View) -> Vec<Vec3A> {
    let mut pixels: Vec<Option<Pixel>> = vec![None; view.resolution * view.resolution];
    for point in points {
        let centre = view.project(point.centre_in(model_from_joint));
        let view_from_joint = view.view_from_mesh * model_from_joint[point.joints[0]].matrix3;
        let normal_matrix = view_from_joint.inverse().transpose();
        let axes = view_from_joint * point.axes * view.pixels_per_unit;
        let rows = axes.transpose();
        let half_size = Vec2::new(rows.x_axis.length(), rows.y_axis.length());

        // The point is a unit sphere in its own space, where each pixel's ray is tested against it.
        let sphere_from_view = axes.inverse();
        let ray = sphere_from_view.z_axis.normalize();
        for (index, place) in view.pixels_between(centre.xy() - half_size, centre.xy() + half_size)
        {
            let offset = Vec3A::from((place - centre.xy()).extend(0.0));
            let nearest = (sphere_from_view * offset).reject_from_normalized(ray);
            let height_squared = 1.0 - nearest.length_squared();
            if height_squared >= 0.0 {
                let on_sphere = nearest + ray * height_squared.sqrt();
                let nearness = centre.z + rows.z_axis.dot(on_sphere);
                if pixels[index].is_none_or(|old| nearness > old.nearness) {
                    let normal = normal_matrix * (point.normal + point.normal_slopes * on_sphere);
                    pixels[index] = Some(Pixel { nearness, normal });
                }
            }
        }
    }
    pixels
        .into_iter()
        .flatten()
        .map(|pixel| pixel.normal)
        .collect()
}
