//! Trims a tier's points so that they cover as many pixels as the mesh does, in the same pictures.
//!
//! Points overlap so as to leave no holes, and so they stick out of the mesh's outline. Shrinking
//! them would open the holes again. So a flat point mostly sinks into the body, and only a round one
//! just shrinks.

use glam::{Affine3A, FloatExt, Mat2, Mat3A, Vec2, Vec3Swizzles};

use super::survey::Picture;
use super::{Point, SkinnedMesh};
use crate::raster::View;

/// The least and the most that points are trimmed by, as a share of their radius.
const MIN_TRIM: f32 = -0.5;
const MAX_TRIM: f32 = 0.6;

/// The first two trims that are tried, and how many better ones are then worked out.
const FIRST_TRIMS: [f32; 2] = [0.1, 0.3];
const REFINEMENTS: usize = 2;

/// How much a flat point shrinks for a given trim, where a round one shrinks by 1.
const FLAT_SHRINKAGE: f32 = 0.3;

/// Returns the points, all trimmed by the one amount that gives them the mesh's coverage.
pub(super) fn match_to_mesh(
    points: &[Point],
    mesh: &SkinnedMesh,
    pictures: &[Picture],
) -> Vec<Point> {
    let wanted: usize = pictures.iter().map(|picture| picture.covered_pixels).sum();
    let trimmed_by = |trim: f32| -> Vec<Point> {
        points
            .iter()
            .map(|point| trimmed(point, trim, mesh.poses[0]))
            .collect()
    };
    let excess_at = |trim: f32| {
        let points = trimmed_by(trim);
        let counts = pictures
            .iter()
            .map(|picture| covered_pixels(&points, mesh.poses[picture.pose], &picture.view));
        counts.sum::<usize>() as f32 - wanted as f32
    };

    // The coverage falls about in step with the trim, so a line through the last two tries gives a
    // better one.
    let [mut last_trim, mut trim] = FIRST_TRIMS;
    let mut last_excess = excess_at(last_trim);
    for _ in 0..REFINEMENTS {
        let excess = excess_at(trim);
        let slope = (excess - last_excess) / (trim - last_trim);
        if slope >= 0.0 || slope.is_nan() {
            break;
        }
        (last_trim, last_excess) = (trim, excess);
        trim = (trim - excess / slope).clamp(MIN_TRIM, MAX_TRIM);
    }
    trimmed_by(trim)
}

fn trimmed(point: &Point, trim: f32, model_from_joint: &[Affine3A]) -> Point {
    let flatness = point.normal.length().min(1.0);
    let scale = 1.0 - trim * 1.0.lerp(FLAT_SHRINKAGE, flatness);

    // The axes go from the longest to the shortest.
    let radius = point.axes.y_axis.length();
    let sinking = point.normal.normalize_or_zero() * (flatness * radius * trim);
    let [first, second] = point.joints.map(|joint| model_from_joint[joint].matrix3);
    let second_sinking = second.inverse() * (first * sinking);
    Point {
        centres: [
            point.centres[0] - sinking,
            point.centres[1] - second_sinking,
        ],
        axes: point.axes * scale,
        normal_slopes: point.normal_slopes * scale,
        ..point.clone()
    }
}

fn covered_pixels(points: &[Point], model_from_joint: &[Affine3A], view: &View) -> usize {
    let mut is_covered = vec![false; view.resolution * view.resolution];
    for point in points {
        let first = model_from_joint[point.joints[0]];
        let centre = view.project(point.centre_in(model_from_joint)).xy();
        let axes = view.view_from_mesh * first.matrix3 * point.axes * view.pixels_per_unit;

        let outline = outline_of(axes);
        let half_size = Vec2::new(outline.x_axis.x.sqrt(), outline.y_axis.y.sqrt());
        let inverse = outline.inverse();
        for (index, place) in view.pixels_between(centre - half_size, centre + half_size) {
            let offset = place - centre;
            is_covered[index] |= offset.dot(inverse * offset) <= 1.0;
        }
    }
    is_covered
        .into_iter()
        .filter(|&is_covered| is_covered)
        .count()
}

/// The ellipse that an ellipsoid shows along Z. It is the offsets `v` with `v · M⁻¹ v` under 1.
fn outline_of(axes: Mat3A) -> Mat2 {
    Mat2::from_mat3a(axes * axes.transpose())
}
