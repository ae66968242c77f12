//! Fits a capsule to some skin.
//!
//! Whether a ray hits a shape depends on the shape's outline as it is seen along the ray. All of a
//! convex shape's outlines follow from how far it reaches in each direction. So the best capsule is
//! the one whose reach in every direction is nearest to the skin's.

use std::f32::consts::PI;
use std::sync::LazyLock;

use glam::Vec3;
use throng_core::Capsule;

const DIRECTION_COUNT: usize = 64;
/// Enough rounds of refinement for the capsule to settle.
const ROUNDS: usize = 60;
/// A capsule around something flat or thin is at least this thick, as a share of its length.
const MIN_RADIUS_SHARE: f32 = 0.01;

/// Unit vectors that are spread evenly on a spiral. The second half are the opposites of the first.
static DIRECTIONS: LazyLock<[Vec3; DIRECTION_COUNT]> = LazyLock::new(|| {
    const HALF: usize = DIRECTION_COUNT / 2;
    let golden_angle = PI * (3.0 - 5f32.sqrt());
    std::array::from_fn(|index| {
        let place = (index % HALF) as f32;
        let height = (place + 0.5) / HALF as f32;
        let (sine, cosine) = (place * golden_angle).sin_cos();
        let radius = (1.0 - height * height).sqrt();
        let direction = Vec3::new(cosine * radius, height, sine * radius);
        if index < HALF { direction } else { -direction }
    })
});

pub(super) struct Outline {
    /// How far the skin reaches along each of [`DIRECTIONS`].
    reaches: [f32; DIRECTION_COUNT],
    pub(super) area: f32,
}

impl Default for Outline {
    fn default() -> Self {
        Self {
            reaches: [f32::NEG_INFINITY; DIRECTION_COUNT],
            area: 0.0,
        }
    }
}

impl Outline {
    pub(super) fn add_point(&mut self, point: Vec3) {
        for (reach, direction) in self.reaches.iter_mut().zip(&*DIRECTIONS) {
            *reach = reach.max(direction.dot(point));
        }
    }

    /// The furthest that `capsule` reaches past the skin.
    pub(super) fn overhang_of(&self, capsule: &Capsule) -> f32 {
        let shortfalls = self.shortfalls(*capsule);
        shortfalls.fold(0.0, |worst, (_, shortfall)| worst.max(-shortfall))
    }

    /// Each direction, with how much further than `capsule` the skin reaches along it.
    fn shortfalls(&self, capsule: Capsule) -> impl Iterator<Item = (Vec3, f32)> {
        let reaches = DIRECTIONS.iter().zip(self.reaches);
        reaches.map(move |(&direction, reach)| {
            let of_axis = direction.dot(capsule.start).max(direction.dot(capsule.end));
            (direction, reach - of_axis - capsule.radius)
        })
    }

    /// Minimises the squares of the shortfalls, by moving the ends and the radius in turn.
    pub(super) fn fit_capsule(&self) -> Capsule {
        // Each end is moved by half of the directions, and a unit vector's mean square along any one
        // axis is 1/3. So the exact step is 6 / DIRECTION_COUNT, and 5 keeps it from overshooting.
        const END_STEP: f32 = 5.0 / DIRECTION_COUNT as f32;

        let mut capsule = self.first_guess();
        for _ in 0..ROUNDS {
            let before = capsule;
            for (direction, shortfall) in self.shortfalls(before) {
                if direction.dot(before.start) > direction.dot(before.end) {
                    capsule.start += direction * (shortfall * END_STEP);
                } else {
                    capsule.end += direction * (shortfall * END_STEP);
                }
            }
            let total: f32 = self
                .shortfalls(capsule)
                .map(|(_, shortfall)| shortfall)
                .sum();
            let min_radius = MIN_RADIUS_SHARE * capsule.start.distance(capsule.end);
            capsule.radius = (capsule.radius + total / DIRECTION_COUNT as f32).max(min_radius);
        }
        capsule
    }

    /// A segment across the skin where that is widest.
    fn first_guess(&self) -> Capsule {
        let (forwards, backwards) = self.reaches.split_at(DIRECTION_COUNT / 2);
        let mut centre = Vec3::ZERO;
        let mut half_axis = Vec3::ZERO;
        for ((&direction, forward), backward) in DIRECTIONS.iter().zip(forwards).zip(backwards) {
            // The middle along a direction is half this difference. As in `fit_capsule`, summing
            // over half of the directions calls for a factor of 6 / DIRECTION_COUNT.
            centre += direction * ((forward - backward) * 3.0 / DIRECTION_COUNT as f32);
            let half_width = 0.5 * (forward + backward);
            if half_width > half_axis.length() {
                half_axis = direction * half_width;
            }
        }
        Capsule::new(centre - half_axis, centre + half_axis, 0.0)
    }
}
