//! A capsule, which is the shape that bodies are hit on and that spring bones collide with.

use glam::{Affine3A, Vec3};
use serde::{Deserialize, Serialize};

use super::trs::largest_scale;

/// All points that are within a radius of a line segment.
///
/// On a bone, it is in that bone's space and units. The names of the fields are a stored format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Capsule {
    /// The centre of one rounded end.
    pub start: Vec3,
    /// The centre of the other.
    pub end: Vec3,
    /// Zero or more.
    pub radius: f32,
}

/// The point of a capsule's surface that is nearest to another point.
#[derive(Clone, Copy, Debug)]
pub struct SurfacePoint {
    /// Where it is.
    pub point: Vec3,
    /// The unit vector that points out of the capsule there.
    pub normal: Vec3,
    /// How far outside the other point is. It is negative for one inside.
    pub distance: f32,
}

impl Capsule {
    /// A capsule with these fields.
    pub fn new(start: Vec3, end: Vec3, radius: f32) -> Self {
        Self { start, end, radius }
    }

    /// A capsule with no length.
    pub fn sphere(centre: Vec3, radius: f32) -> Self {
        Self::new(centre, centre, radius)
    }

    /// The capsule after `matrix`. If that scales unevenly, the radius takes the mean scale across it.
    #[must_use]
    pub fn transformed(self, matrix: Affine3A) -> Self {
        let volume_scale = matrix.matrix3.determinant().abs();
        let radius_scale = match (self.end - self.start).try_normalize() {
            Some(axis) => (volume_scale / (matrix.matrix3 * axis).length()).sqrt(),
            None => volume_scale.cbrt(),
        };
        Self {
            start: matrix.transform_point3(self.start),
            end: matrix.transform_point3(self.end),
            // This also stands in for the NaN that a collapsed axis gives.
            radius: self.radius * radius_scale.min(largest_scale(&matrix)),
        }
    }

    /// How far it reaches from the origin of its space.
    #[doc(hidden)]
    pub fn reach(&self) -> f32 {
        self.start.length().max(self.end.length()) + self.radius
    }

    /// The point of its segment that is nearest to `point`.
    #[inline]
    pub(crate) fn nearest_on_axis(&self, point: Vec3) -> Vec3 {
        let axis = self.end - self.start;
        let share = (point - self.start).dot(axis) / axis.length_squared().max(f32::MIN_POSITIVE);
        self.start + axis * share.clamp(0.0, 1.0)
    }

    /// For a point on the segment, which has no nearest direction, the normal is `fallback`.
    #[doc(hidden)]
    pub fn nearest_on_surface(&self, point: Vec3, fallback: Vec3) -> SurfacePoint {
        let on_axis = self.nearest_on_axis(point);
        let normal = (point - on_axis).normalize_or(fallback);
        SurfacePoint {
            point: on_axis + normal * self.radius,
            normal,
            distance: point.distance(on_axis) - self.radius,
        }
    }

    /// How far a sphere of `radius` goes from `origin` along a unit `direction` before it touches the
    /// capsule. That is zero if it touches it at the start.
    #[doc(hidden)]
    #[inline]
    pub fn cast(&self, origin: Vec3, direction: Vec3, radius: f32) -> Option<f32> {
        let radius = self.radius + radius;
        // Most casts pass far by, which a sphere around the capsule shows at less cost.
        let to_middle = self.start.midpoint(self.end) - origin;
        let miss = to_middle.reject_from_normalized(direction);
        let half_length_squared = 0.25 * self.start.distance_squared(self.end);
        if miss.length_squared() > 2.0 * (half_length_squared + radius * radius) {
            return None;
        }

        if origin.distance(self.nearest_on_axis(origin)) <= radius {
            return Some(0.0);
        }
        let at_ends = [self.start, self.end].map(|end| entry_into(origin - end, direction, radius));
        let on_side = self.entry_through_side(origin, direction, radius);
        at_ends
            .into_iter()
            .chain([on_side])
            .flatten()
            .reduce(f32::min)
    }

    /// Seen along the axis, the side is a circle.
    fn entry_through_side(&self, origin: Vec3, direction: Vec3, radius: f32) -> Option<f32> {
        let (axis, length) = (self.end - self.start).normalize_and_length();
        let (across, speed_across) = direction
            .reject_from_normalized(axis)
            .normalize_and_length();
        if length == 0.0 || speed_across == 0.0 {
            return None;
        }
        let offset = origin - self.start;
        let distance =
            entry_into(offset.reject_from_normalized(axis), across, radius)? / speed_across;
        let height = (offset + direction * distance).dot(axis);
        (0.0..=length).contains(&height).then_some(distance)
    }
}

/// Where a ray that starts outside enters a sphere about the origin. Measuring from its nearest
/// approach keeps the precision of a ray that starts far away.
fn entry_into(origin: Vec3, direction: Vec3, radius: f32) -> Option<f32> {
    let to_nearest = -origin.dot(direction);
    let nearest = origin + direction * to_nearest;
    let half_chord_squared = radius * radius - nearest.length_squared();
    let distance = to_nearest - half_chord_squared.sqrt();
    // A miss gives NaN.
    (distance >= 0.0).then_some(distance)
}

#[cfg(test)]
mod tests {
    use glam::vec3;

    use super::*;

    #[test]
    fn rays_and_spheres_stop_at_the_side_and_the_ends() {
        let capsule = Capsule::new(Vec3::ZERO, Vec3::Y * 2.0, 0.5);
        let from_side = |height, radius| capsule.cast(vec3(5.0, height, 0.0), Vec3::NEG_X, radius);
        assert_eq!(from_side(1.0, 0.0), Some(4.5));
        assert_eq!(from_side(1.0, 0.25), Some(4.25));
        assert!((from_side(2.3, 0.0).unwrap() - 4.6).abs() < 1e-5);
        assert_eq!(from_side(2.6, 0.0), None);

        assert_eq!(capsule.cast(Vec3::Y * 10.0, Vec3::NEG_Y, 0.0), Some(7.5));
        assert_eq!(capsule.cast(Vec3::Y * 10.0, Vec3::Y, 0.0), None);
        assert_eq!(capsule.cast(Vec3::Y, Vec3::X, 0.0), Some(0.0));
        let far_away = vec3(1e4, 1.0, 0.49);
        assert!(capsule.cast(far_away, Vec3::NEG_X, 0.0).is_some());
        assert_eq!(capsule.cast(far_away.with_z(0.51), Vec3::NEG_X, 0.0), None);
    }
}
