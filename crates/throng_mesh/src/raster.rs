//! Draws a geometry into a small orthographic picture, in software, to find what is seen of it.

use std::f32::consts::TAU;

use glam::{Mat3A, Quat, Vec2, Vec3, Vec3A, Vec3Swizzles};
use throng_core::Bounds;
use throng_gltf::Geometry;

/// Where [`spiral_rotation`] can start, as the sine of the angle above the horizon.
pub(crate) const STRAIGHT_BELOW: f32 = -1.0;
pub(crate) const HORIZON: f32 = 0.0;

/// One square picture. In it the unit is a pixel, and +Z points at the viewer.
#[derive(Clone, Copy)]
pub(crate) struct View {
    pub(crate) view_from_mesh: Mat3A,
    /// The place in the mesh's space that is in the middle of the picture.
    pub(crate) centre: Vec3A,
    pub(crate) pixels_per_unit: f32,
    /// The pixels along each side.
    pub(crate) resolution: usize,
}

/// The point of a mesh that one pixel shows.
#[derive(Clone, Copy)]
pub(crate) struct SeenPoint {
    /// The vertices of its triangle.
    pub(crate) vertices: [u32; 3],
    /// Where it is on that triangle.
    pub(crate) shares: Vec3,
    /// It is larger for a point that is nearer to the viewer.
    nearness: f32,
}

pub(crate) fn bounds_of(geometry: &Geometry) -> Bounds {
    let mut bounds = Bounds::EMPTY;
    for &position in &geometry.positions {
        bounds = bounds.union(Bounds::around(position.into(), Vec3::ZERO));
    }
    bounds
}

/// The rotation of one of `count` views, which look along a spiral that spreads them evenly over
/// all directions. `lowest` is the sine of the angle above the horizon at which it starts.
pub(crate) fn spiral_rotation(view: usize, count: usize, lowest: f32) -> Mat3A {
    /// The share of a turn between two views: the golden angle.
    const TURN_PER_VIEW: f32 = 0.382;
    let progress = (view as f32 + 0.5) / count as f32;
    let height = lowest + progress * (1.0 - lowest);
    let yaw = Quat::from_rotation_y(view as f32 * TURN_PER_VIEW * TAU);
    Mat3A::from_quat(Quat::from_rotation_x(height.asin()) * yaw)
}

impl View {
    /// Where a place in the mesh's space is in the picture.
    pub(crate) fn project(&self, position: Vec3A) -> Vec3A {
        let middle = Vec3A::splat(0.5 * self.resolution as f32);
        middle + self.view_from_mesh * (position - self.centre) * self.pixels_per_unit
    }

    /// The pixels whose places are in a box, each with its index and its place.
    pub(crate) fn pixels_between(
        &self,
        min: Vec2,
        max: Vec2,
    ) -> impl Iterator<Item = (usize, Vec2)> {
        let resolution = self.resolution;
        // Converting rounds down, so adding 1 gives the first pixel past each bound.
        let start = (min + 1.0).as_usizevec2();
        let end = (max + 1.0)
            .min(Vec2::splat(resolution as f32))
            .as_usizevec2();
        (start.y..end.y).flat_map(move |y| {
            (start.x..end.x).map(move |x| (y * resolution + x, Vec2::new(x as f32, y as f32)))
        })
    }

    /// The nearest point of the geometry at each pixel that it covers. Back faces are culled.
    pub(crate) fn draw(&self, geometry: &Geometry) -> impl Iterator<Item = SeenPoint> + use<> {
        let positions = geometry.positions.iter();
        let in_picture: Vec<Vec3A> = positions
            .map(|&position| self.project(position.into()))
            .collect();
        let mut pixels = vec![None; self.resolution * self.resolution];
        let (triangles, _) = geometry.indices.as_chunks::<3>();
        for &vertices in triangles {
            self.draw_triangle(vertices, &in_picture, &mut pixels);
        }
        pixels.into_iter().flatten()
    }

    /// Each pixel keeps the nearest point that it has had.
    fn draw_triangle(
        &self,
        vertices: [u32; 3],
        in_picture: &[Vec3A],
        pixels: &mut [Option<SeenPoint>],
    ) {
        let corner = |index: usize| in_picture[vertices[index] as usize];
        let [a, b, c] = [corner(0).xy(), corner(1).xy(), corner(2).xy()];
        let area = (b - a).perp_dot(c - a);
        if area <= 0.0 {
            return;
        }
        let nearnesses = Vec3::new(corner(0).z, corner(1).z, corner(2).z);

        for (index, place) in self.pixels_between(a.min(b).min(c), a.max(b).max(c)) {
            // Each corner's share in a point is the area of the triangle opposite to it.
            let [a, b, c] = [a - place, b - place, c - place];
            let shares = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / area;
            let nearness = shares.dot(nearnesses);
            let pixel = &mut pixels[index];
            if shares.min_element() >= 0.0 && pixel.is_none_or(|old| nearness > old.nearness) {
                *pixel = Some(SeenPoint {
                    vertices,
                    shares,
                    nearness,
                });
            }
        }
    }
}
