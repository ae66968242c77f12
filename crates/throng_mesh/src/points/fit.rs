//! Fits an ellipsoid to each patch of spots, and ties it to the patch's joints.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::{Mat3A, Vec3A};

use super::survey::Spot;
use super::{Point, SPOTS_PER_SWATCH, SkinnedMesh, Tier};

/// How many standard deviations of its spots an ellipsoid reaches along a flat surface. That takes
/// it to the corners of its patch, so that it overlaps its neighbours and leaves no holes.
const FLAT_REACH: f32 = 2.3;

/// How many it reaches in a direction that the surface faces, which takes it just to the surface.
const FACING_REACH: f32 = 1.05;

/// An ellipsoid is at least this thick, as a share of its length. Where two overlap on a flat
/// surface, the one whose centre is nearer is then on top.
const MIN_THICKNESS: f32 = 0.12;

/// A patch's joints are judged by this many of its spots.
const WEIGHED_SPOTS: usize = 64;

/// A second joint that counts for less than this is left out.
const MIN_SECOND_WEIGHT: f32 = 0.05;

/// The shape of a patch, in model space.
struct Shape {
    centre: Vec3A,
    axes: Mat3A,
    normal: Vec3A,
    normal_slopes: Mat3A,
    /// The mean of its spots' squared distances from the centre.
    variance: f32,
}

/// Fits a point to each patch, which is a range of `spots`. The tier is not yet trimmed, and has no
/// lean.
pub(super) fn tier(
    mesh: &SkinnedMesh,
    spots: &[Spot],
    patches: impl Iterator<Item = Range<usize>>,
) -> Tier {
    let mut points = Vec::new();
    let mut total_variance = 0.0;
    for patch in patches {
        let shape = Shape::of(&spots[patch.clone()]);
        total_variance += shape.variance * patch.len() as f32;
        let swatches = patch.start / SPOTS_PER_SWATCH..patch.end.div_ceil(SPOTS_PER_SWATCH);
        points.extend(shape.on_skin(mesh, &spots[patch], swatches));
    }
    // The variance of a disc is half the square of its radius.
    let error = (2.0 * total_variance / spots.len() as f32).sqrt();
    Tier {
        error,
        lean: 0.0,
        points,
    }
}

impl Shape {
    fn of(spots: &[Spot]) -> Self {
        let mean_of = |value: &dyn Fn(&Spot) -> Vec3A| {
            spots.iter().map(value).sum::<Vec3A>() / spots.len() as f32
        };
        let centre = mean_of(&|spot| spot.positions[0]);
        let normal = mean_of(&|spot| spot.normal);
        let offset = |spot: &Spot| spot.positions[0] - centre;
        let covariance = Mat3A::from_cols(
            mean_of(&|spot| offset(spot) * offset(spot).x),
            mean_of(&|spot| offset(spot) * offset(spot).y),
            mean_of(&|spot| offset(spot) * offset(spot).z),
        );
        let variance = covariance.x_axis.x + covariance.y_axis.y + covariance.z_axis.z;

        // Along its own directions, each axis of the ellipsoid can be fitted alone.
        let directions = principal_directions(covariance);
        let along = |vector: Vec3A| directions.mul_transpose_vec3a(vector);
        let thinnest = MIN_THICKNESS * MIN_THICKNESS * variance + f32::MIN_POSITIVE;
        let variances = mean_of(&|spot| along(offset(spot)) * along(offset(spot))) + thinnest;
        let facing = mean_of(&|spot| along(spot.normal) * along(spot.normal));
        let reaches = (FACING_REACH / facing.map(f32::sqrt)).min(Vec3A::splat(FLAT_REACH));
        let lengths = variances.map(f32::sqrt) * reaches;

        // The normal is fitted as a straight line along each axis, by least squares.
        let slope = |axis: usize| {
            let covariance = mean_of(&|spot| spot.normal * along(offset(spot))[axis]);
            covariance * (lengths[axis] / variances[axis])
        };
        Self {
            centre,
            axes: directions * Mat3A::from_diagonal(lengths.into()),
            normal,
            normal_slopes: Mat3A::from_cols(slope(0), slope(1), slope(2)),
            variance,
        }
    }

    /// The point of this shape, in the spaces of the patch's joints. `None` if one of those is
    /// scaled to zero.
    fn on_skin(&self, mesh: &SkinnedMesh, spots: &[Spot], swatches: Range<usize>) -> Option<Point> {
        let (joints, second_weight) = two_heaviest_joints(mesh, spots)?;
        let model_from_joint = joints.map(|joint| mesh.poses[0][joint]);
        let joint_from_model = model_from_joint.map(|matrix| matrix.inverse());

        // Normals change space by the inverse transpose. Only their directions count.
        let linear = model_from_joint[0].matrix3;
        let normal_matrix = linear.transpose() / linear.determinant().abs().cbrt();
        let point = Point {
            joints,
            centres: joint_from_model.map(|matrix| matrix.transform_point3a(self.centre)),
            second_weight,
            axes: joint_from_model[0].matrix3 * self.axes,
            normal: normal_matrix * self.normal,
            normal_slopes: normal_matrix * self.normal_slopes,
            swatches,
        };
        joint_from_model
            .iter()
            .all(|matrix| matrix.is_finite())
            .then_some(point)
    }
}

/// The eigenvectors of a symmetric matrix, as columns.
fn principal_directions(covariance: Mat3A) -> Mat3A {
    // Squaring the matrix again and again leaves only its largest direction in its columns.
    const SQUARINGS: usize = 8;
    let mut power = covariance;
    for _ in 0..SQUARINGS {
        power /= power.x_axis.x + power.y_axis.y + power.z_axis.z;
        power *= power;
    }
    let diagonal = Vec3A::new(power.x_axis.x, power.y_axis.y, power.z_axis.z);
    let longest = power.col(diagonal.max_position()).normalize_or(Vec3A::X);

    // The other two are in the plane across it, where one angle gives them.
    let (first, second) = longest.any_orthonormal_pair();
    let difference = first.dot(covariance * first) - second.dot(covariance * second);
    let angle = 0.5 * (2.0 * first.dot(covariance * second)).atan2(difference);
    let middle = first * angle.cos() + second * angle.sin();
    Mat3A::from_cols(longest, middle, longest.cross(middle))
}

/// The two joints with the most weight in a patch, and the second's share of their total.
fn two_heaviest_joints(mesh: &SkinnedMesh, spots: &[Spot]) -> Option<([usize; 2], f32)> {
    let mut totals: BTreeMap<usize, f32> = BTreeMap::new();
    for spot in spots.iter().step_by(spots.len().div_ceil(WEIGHED_SPOTS)) {
        let vertex = spot.vertices[spot.shares.max_position()] as usize;
        let influences = mesh.geometry.joints[vertex]
            .into_iter()
            .zip(mesh.geometry.weights[vertex]);
        for (entry, weight) in influences {
            *totals
                .entry(mesh.binds[usize::from(entry)].joint)
                .or_default() += weight;
        }
    }
    let mut totals: Vec<(usize, f32)> = totals.into_iter().collect();
    totals.sort_by(|(_, first), (_, second)| second.total_cmp(first));

    let &(first, first_total) = totals.first()?;
    if let Some(&(second, second_total)) = totals.get(1) {
        let second_weight = second_total / (first_total + second_total);
        if second_weight >= MIN_SECOND_WEIGHT {
            return Some(([first, second], second_weight));
        }
    }
    Some(([first, first], 0.0))
}
