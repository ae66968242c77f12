//! Blend spaces: clips laid out on a line or a plane, and their weights at any position.
//!
//! The points are joined into triangles. A position inside one blends its three corners, and a
//! position outside them all moves to the nearest place on their outline, and blends the two ends
//! of that edge. A line is a plane whose points make no triangles, only an outline.

use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::{SmallVec, smallvec};

use crate::error::{AnimationError, Quantity};
use crate::id::ClipRef;

/// A corner's weight may be this far below zero, and the position still counts as inside the
/// triangle. Otherwise rounding could let a position fall between two triangles that share an edge.
const INSIDE_TOLERANCE: f32 = 1e-5;

/// Clips placed on a line or a plane. Playing it blends the two or three around the layer's
/// blend position, all at the same phase. Cheap to clone, and not tied to one model.
#[derive(Clone, Debug)]
pub struct BlendSpace(Arc<Layout>);

/// A clip and its place in a blend space.
#[derive(Debug, PartialEq)]
pub(super) struct BlendPoint {
    pub(super) clip: ClipRef,
    pub(super) position: Vec2,
}

/// The share that one point has in a blend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PointWeight {
    /// An index into [`BlendSpace::points`].
    pub(super) point: usize,
    pub(super) weight: f32,
}

/// The weights of a triangle's corners or an edge's ends, which sum to 1.
pub(super) type PointWeights = SmallVec<[PointWeight; 3]>;

impl BlendSpace {
    /// Clips at positions along one axis, such as speed, in any order.
    pub fn line<C: Into<ClipRef>>(clips: impl IntoIterator<Item = (C, f32)>) -> Self {
        let on_x_axis = clips
            .into_iter()
            .map(|(clip, position)| (clip, Vec2::new(position, 0.0)));
        Self::plane(on_x_axis)
    }

    /// Clips at positions on a plane, such as sideways and forward speed, in any order.
    pub fn plane<C: Into<ClipRef>>(clips: impl IntoIterator<Item = (C, Vec2)>) -> Self {
        let points = clips.into_iter().map(|(clip, position)| BlendPoint {
            clip: clip.into(),
            position,
        });
        let mut layout = Layout {
            points: points.collect(),
            triangles: Vec::new(),
            outline: Vec::new(),
        };
        // A space with bad points is still made. It is refused when it is played.
        if layout.check().is_ok() {
            layout.triangulate();
        }
        Self(Arc::new(layout))
    }

    /// The clips, in the order in which they were given.
    pub(super) fn points(&self) -> &[BlendPoint] {
        &self.0.points
    }

    /// Checks that there is a point, and that every position is finite.
    pub(super) fn check(&self) -> Result<(), AnimationError> {
        self.0.check()
    }

    /// The points that are blended at `position`. Each has a weight above zero.
    pub(super) fn weights_at(&self, position: Vec2) -> PointWeights {
        let layout = &self.0;
        let mut weights = layout
            .weights_in_triangle(position)
            .unwrap_or_else(|| layout.weights_on_outline(position));
        weights.retain(|share| share.weight > 0.0);
        weights
    }
}

impl PartialEq for BlendSpace {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.points() == other.points()
    }
}

/// Only the points are saved, as pairs of a clip and a position.
impl Serialize for BlendSpace {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let points = self.points().iter();
        serializer.collect_seq(points.map(|point| (&point.clip, point.position)))
    }
}

impl<'de> Deserialize<'de> for BlendSpace {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let points = Vec::<(ClipRef, Vec2)>::deserialize(deserializer)?;
        Ok(Self::plane(points))
    }
}

/// The points of a blend space, and how they are joined.
#[derive(Debug)]
struct Layout {
    points: Vec<BlendPoint>,
    /// The corners of each triangle, as indices into `points`.
    triangles: Vec<[usize; 3]>,
    /// The ends of each edge of the convex hull, as indices into `points`.
    outline: Vec<[usize; 2]>,
}

impl Layout {
    fn check(&self) -> Result<(), AnimationError> {
        if self.points.is_empty() {
            return Err(AnimationError::EmptyBlendSpace);
        }
        if self.points.iter().any(|point| !point.position.is_finite()) {
            return Err(AnimationError::NotFinite(Quantity::BlendPosition));
        }
        Ok(())
    }

    /// Finds the triangles and the outline.
    fn triangulate(&mut self) {
        let positions: Vec<_> = self
            .points
            .iter()
            .map(|point| delaunator::Point {
                x: point.position.x.into(),
                y: point.position.y.into(),
            })
            .collect();
        let triangulation = delaunator::triangulate(&positions);
        let (triangles, _) = triangulation.triangles.as_chunks();
        self.triangles = triangles.to_vec();

        // Points in a row give no triangles, and a hull that is the row in order. That one is left
        // open, and any other is closed. A lone point gets an edge from itself to itself.
        let mut hull = triangulation.hull;
        if hull.len() < 2 {
            hull = vec![0, 0];
        } else if !self.triangles.is_empty() {
            hull.push(hull[0]);
        }
        self.outline = hull.windows(2).map(|ends| [ends[0], ends[1]]).collect();
    }

    /// The barycentric weights of `position` in the first triangle that holds it, if one does.
    /// It works in `f64`, where no area overflows or vanishes.
    fn weights_in_triangle(&self, position: Vec2) -> Option<PointWeights> {
        let position = position.as_dvec2();
        for corners in &self.triangles {
            // A corner's weight is its share of the area: that of the triangle which `position`
            // makes with the other two corners.
            let [first, second, third] =
                corners.map(|corner| self.points[corner].position.as_dvec2() - position);
            let areas = [
                second.perp_dot(third),
                third.perp_dot(first),
                first.perp_dot(second),
            ];
            let total_area: f64 = areas.iter().sum();
            let weights = areas.map(|area| (area / total_area) as f32);

            if weights.iter().all(|&weight| weight >= -INSIDE_TOLERANCE) {
                let shares = std::array::from_fn(|corner| PointWeight {
                    point: corners[corner],
                    weight: weights[corner],
                });
                return Some(PointWeights::from_buf(shares));
            }
        }
        None
    }

    /// The weights of the place on the outline that is nearest to `position`.
    fn weights_on_outline(&self, position: Vec2) -> PointWeights {
        let nearest = self
            .outline
            .iter()
            .map(|&edge| self.project_onto_edge(edge, position))
            .min_by(|left, right| left.distance_key.total_cmp(&right.distance_key));
        let Some(EdgeProjection { edge, fraction, .. }) = nearest else {
            return PointWeights::new();
        };
        let [start, end] = edge;
        smallvec![
            PointWeight {
                point: start,
                weight: 1.0 - fraction,
            },
            PointWeight {
                point: end,
                weight: fraction,
            },
        ]
    }

    /// Finds the place on an edge that is nearest to `position`. It works in `f64`, where no
    /// finite position overflows.
    fn project_onto_edge(&self, edge: [usize; 2], position: Vec2) -> EdgeProjection {
        let [start, end] = edge.map(|point| self.points[point].position.as_dvec2());
        let start_to_end = end - start;
        let position = position.as_dvec2();

        let length_squared = start_to_end.length_squared().max(f64::MIN_POSITIVE);
        let fraction = ((position - start).dot(start_to_end) / length_squared).clamp(0.0, 1.0);
        let nearest = start + start_to_end * fraction;
        EdgeProjection {
            edge,
            fraction: fraction as f32,
            distance_key: nearest.dot(nearest - 2.0 * position),
        }
    }
}

/// The place on one edge that is nearest to a position.
struct EdgeProjection {
    edge: [usize; 2],
    /// How far along the edge it is, in 0..=1.
    fraction: f32,
    /// The squared distance to the position, less the squared length of the position. That term is
    /// the same for every edge, and for a distant position it would hide which edge is nearest.
    distance_key: f64,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn share(point: usize, weight: f32) -> PointWeight {
        PointWeight { point, weight }
    }

    /// The weights at a position on a line, in the order of the points.
    fn weights_on_line(space: &BlendSpace, position: f32) -> Vec<PointWeight> {
        let mut weights = space.weights_at(Vec2::new(position, 0.0)).to_vec();
        weights.sort_by_key(|share| share.point);
        weights
    }

    #[test]
    fn a_line_blends_neighbours_and_holds_its_ends() {
        let space = BlendSpace::line([("run", 4.0), ("idle", 0.0), ("walk", 1.0)]);
        assert_eq!(weights_on_line(&space, 2.5), [share(0, 0.5), share(2, 0.5)]);
        assert_eq!(weights_on_line(&space, -3.0), [share(1, 1.0)]);
        assert_eq!(weights_on_line(&space, f32::MAX), [share(0, 1.0)]);

        let one_point = BlendSpace::line([("only", 2.0)]);
        assert_eq!(weights_on_line(&one_point, 0.0), [share(0, 1.0)]);
    }

    #[test]
    fn a_space_of_any_size_gives_the_same_weights() {
        let widest = BlendSpace::line([("back", f32::MIN), ("forward", f32::MAX)]);
        assert_eq!(
            weights_on_line(&widest, 0.0),
            [share(0, 0.5), share(1, 0.5)]
        );

        for size in [1e-30, 1e30] {
            let corners = [Vec2::ZERO, Vec2::X * size, Vec2::Y * size];
            let space = BlendSpace::plane(corners.into_iter().enumerate());
            let weights = space.weights_at(Vec2::splat(0.25 * size));
            assert!(weights.contains(&share(0, 0.5)), "{weights:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000,
            rng_seed: RngSeed::Fixed(2),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn weights_on_a_plane_give_back_the_nearest_position_inside(
            position in prop::array::uniform2(-2.0f32..2.0).prop_map(Vec2::from),
        ) {
            // The centre and the corners of a square.
            let points = [
                Vec2::ZERO,
                Vec2::ONE,
                -Vec2::ONE,
                Vec2::new(1.0, -1.0),
                Vec2::new(-1.0, 1.0),
            ];
            let space = BlendSpace::plane(points.into_iter().enumerate());

            let mut weighted_mean = Vec2::ZERO;
            for share in space.weights_at(position) {
                weighted_mean += points[share.point] * share.weight;
            }
            let nearest_inside = position.clamp(-Vec2::ONE, Vec2::ONE);
            prop_assert!(weighted_mean.distance(nearest_inside) < 1e-4);
        }
    }
}
