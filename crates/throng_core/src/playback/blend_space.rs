//! Clips laid out on a line or a plane, and their weights at any position.

use std::sync::Arc;

use glam::Vec2;
use smallvec::{SmallVec, smallvec};

use crate::error::{AnimationError, Quantity};
use crate::id::ClipRef;

/// Clips placed on a line or a plane. Playing it blends the two or three around the layer's
/// blend position, all at the same phase. Cheap to clone, and not tied to one model.
#[derive(Clone, Debug)]
pub struct BlendSpace(Arc<Layout>);

#[derive(Debug)]
struct Layout {
    points: Vec<(ClipRef, Vec2)>,
    triangles: Vec<[usize; 3]>,
    /// The outline, onto which a position outside every triangle is moved.
    edges: Vec<[usize; 2]>,
}

impl PartialEq for BlendSpace {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.points == other.0.points
    }
}

impl serde::Serialize for BlendSpace {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.points.serialize(serializer)
    }
}

impl<'de> serde::Deserialize<'de> for BlendSpace {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<(ClipRef, Vec2)>::deserialize(deserializer).map(Self::plane)
    }
}

/// Indices of a space's clips, with weights above zero that sum to 1.
pub(super) type Shares = SmallVec<[(usize, f32); 3]>;

impl BlendSpace {
    /// Clips at positions along one axis, such as speed, in any order.
    pub fn line<C: Into<ClipRef>>(clips: impl IntoIterator<Item = (C, f32)>) -> Self {
        Self::plane(
            clips
                .into_iter()
                .map(|(clip, position)| (clip, Vec2::new(position, 0.0))),
        )
    }

    /// Clips at positions on a plane, such as sideways and forward speed, in any order.
    pub fn plane<C: Into<ClipRef>>(clips: impl IntoIterator<Item = (C, Vec2)>) -> Self {
        let points: Vec<_> = clips
            .into_iter()
            .map(|(clip, position)| (clip.into(), position))
            .collect();
        let mut layout = Layout {
            points,
            triangles: Vec::new(),
            edges: Vec::new(),
        };
        if layout.check().is_ok() {
            layout.triangulate();
        }
        Self(Arc::new(layout))
    }

    pub(super) fn points(&self) -> &[(ClipRef, Vec2)] {
        &self.0.points
    }

    pub(super) fn check(&self) -> Result<(), AnimationError> {
        self.0.check()
    }

    pub(super) fn shares(&self, position: Vec2) -> Shares {
        let at = |point: usize| self.0.points[point].1;
        let inside = self.0.triangles.iter().find_map(|&corners| {
            let [a, b, c] = corners.map(|corner| at(corner) - position);
            let areas = [b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)];
            let weights = areas.map(|area| area / areas.iter().sum::<f32>());
            weights
                .iter()
                .all(|&weight| weight >= -1e-5)
                .then(|| corners.into_iter().zip(weights).collect())
        });
        let mut shares: Shares = inside.unwrap_or_else(|| {
            // In `f64`, where no finite position overflows or hides which edge is nearest.
            let on_edges = self.0.edges.iter().map(|&[from, to]| {
                let (span, offset) = (
                    (at(to) - at(from)).as_dvec2(),
                    position.as_dvec2() - at(from).as_dvec2(),
                );
                let along = (offset.dot(span) / span.length_squared().max(f64::MIN_POSITIVE))
                    .clamp(0.0, 1.0);
                let nearest = at(from).as_dvec2() + span * along;
                (
                    nearest.dot(nearest - 2.0 * position.as_dvec2()),
                    smallvec![(from, 1.0 - along as f32), (to, along as f32)],
                )
            });
            on_edges
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map(|(_, shares)| shares)
                .unwrap_or_default()
        });
        shares.retain(|(_, weight)| *weight > 0.0);
        shares
    }
}

impl Layout {
    fn check(&self) -> Result<(), AnimationError> {
        if self.points.is_empty() {
            Err(AnimationError::EmptyBlendSpace)
        } else if self
            .points
            .iter()
            .any(|(_, position)| !position.is_finite())
        {
            Err(AnimationError::NotFinite(Quantity::BlendPosition))
        } else {
            Ok(())
        }
    }

    fn triangulate(&mut self) {
        let points = self.points.iter().map(|(_, at)| delaunator::Point {
            x: at.x.into(),
            y: at.y.into(),
        });
        let mesh = delaunator::triangulate(&points.collect::<Vec<_>>());
        self.triangles = mesh.triangles.as_chunks().0.to_vec();
        // Points in a row give no triangles, and an outline that is the row in order.
        let mut outline = mesh.hull;
        if outline.len() < 2 {
            outline = vec![0, 0];
        } else if !self.triangles.is_empty() {
            outline.push(outline[0]);
        }
        self.edges = outline.windows(2).map(|pair| [pair[0], pair[1]]).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_blends_neighbours_and_holds_its_ends() {
        let space = BlendSpace::line([("run", 4.0), ("idle", 0.0), ("walk", 1.0)]);
        let shares = |x| {
            let mut shares = space.shares(Vec2::new(x, 0.0));
            shares.sort_by_key(|share| share.0);
            shares.to_vec()
        };
        assert_eq!(shares(2.5), [(0, 0.5), (2, 0.5)]);
        assert_eq!(shares(-3.0), [(1, 1.0)]);
        assert_eq!(shares(f32::MAX), [(0, 1.0)]);
        assert_eq!(
            BlendSpace::line([("only", 2.0)])
                .shares(Vec2::ZERO)
                .to_vec(),
            [(0, 1.0)]
        );
    }

    #[test]
    fn weights_on_a_plane_give_back_the_nearest_position_inside() {
        let corners = [
            Vec2::ZERO,
            Vec2::ONE,
            -Vec2::ONE,
            Vec2::new(1.0, -1.0),
            Vec2::new(-1.0, 1.0),
        ];
        let space = BlendSpace::plane(corners.into_iter().enumerate());
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..1000 {
            let position = Vec2::new(random.f32(), random.f32()) * 4.0 - 2.0;
            let mean: Vec2 = space
                .shares(position)
                .iter()
                .map(|&(point, weight)| corners[point] * weight)
                .sum();
            assert!(
                mean.distance(position.clamp(-Vec2::ONE, Vec2::ONE)) < 1e-4,
                "{position}"
            );
        }
    }
}
