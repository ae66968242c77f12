//! Measures what a geometry looks like from far away, by drawing it very small from all sides.
//!
//! A distant character is a few pixels of a crowd. All that can be seen of it is how much of the
//! background it hides, and how much light it gives back. Neither follows from its area or volume,
//! since much of a mesh may be hidden inside it.

use std::f32::consts::TAU;

use glam::{Mat3A, Quat, Vec2, Vec3, Vec3A, Vec3Swizzles, Vec4};
use throng_core::Bounds;
use throng_gltf::Geometry;

use crate::triangle::{corners_of, face_normal, mix};

const VIEW_COUNT: usize = 12;

/// The pixels along each side of a picture.
const RESOLUTION: usize = 48;

/// How bright each channel of a linear RGBA colour looks.
const LUMINANCE: Vec4 = Vec4::new(0.21, 0.72, 0.07, 0.0);

/// The directions to the lamps, where +Z points at the viewer. They are high up, as the sun
/// usually is. A lamp at the camera would flatter a coarse mesh.
const TO_LAMPS: [Vec3A; 2] = [Vec3A::new(0.4, 0.7, 0.59), Vec3A::new(-0.4, 0.7, 0.59)];

/// The light from all around, where that of the lamps adds up to 1.
const AMBIENT_LIGHT: f32 = 0.02;

/// Even a black surface reflects about this share of the light.
const MIN_REFLECTANCE: f32 = 0.04;

/// How a mesh looks, as the mean over all views. Both figures are areas.
#[derive(Clone, Copy, Default)]
pub(crate) struct Impression {
    /// How much of the background it hides.
    pub(crate) coverage: f32,
    /// The same, with each point weighted by the light that it gives back. Its
    /// vertex colours count, but its material does not.
    brightness: f32,
}

impl Impression {
    /// Its coverage and its brightness, each as a multiple of the other's.
    pub(crate) fn ratios_to(self, other: Self) -> Vec2 {
        Vec2::new(
            self.coverage / other.coverage,
            self.brightness / other.brightness,
        )
    }
}

/// Views from all around one geometry, which fit its levels too.
pub(crate) struct Camera {
    centre: Vec3A,
    pixels_per_unit: f32,
    /// The sine of the lowest view's angle above the horizon.
    lowest_view: f32,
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

impl Camera {
    /// `None` if the geometry has no size.
    pub(crate) fn around(geometry: &Geometry) -> Option<Self> {
        let mut bounds = Bounds::EMPTY;
        for &position in &geometry.positions {
            bounds = bounds.union(Bounds::around(position.into(), Vec3::ZERO));
        }
        let pixels_per_unit = RESOLUTION as f32 / bounds.size().length();
        pixels_per_unit.is_normal().then_some(Self {
            centre: bounds.centre().into(),
            pixels_per_unit,
            lowest_view: -1.0,
        })
    }

    /// The same, with no views from below. That suits a whole character, in whose space +Y is up.
    pub(crate) fn above_ground(self) -> Self {
        Self {
            lowest_view: 0.0,
            ..self
        }
    }

    /// The diameter of a sphere around the geometry.
    pub(crate) fn diameter(&self) -> f32 {
        RESOLUTION as f32 / self.pixels_per_unit
    }

    /// The result is in the geometry's own units.
    pub(crate) fn impression_of(&self, geometry: &Geometry) -> Impression {
        let area_per_pixel = self.pixels_per_unit.powi(-2) / VIEW_COUNT as f32;
        let mut impression = Impression::default();
        self.look_at(geometry, |point, view_from_mesh| {
            let normal = view_from_mesh * outward_normal(geometry, point);
            let lamp_light: f32 = TO_LAMPS.iter().map(|lamp| lamp.dot(normal).max(0.0)).sum();
            let light = AMBIENT_LIGHT + lamp_light / TO_LAMPS.len() as f32;
            impression.coverage += area_per_pixel;
            impression.brightness += area_per_pixel * light * reflectance(geometry, point);
        });
        impression
    }

    /// Calls `see` for each pixel of each view that shows the geometry, with that view's rotation.
    pub(crate) fn look_at(&self, geometry: &Geometry, mut see: impl FnMut(SeenPoint, &Mat3A)) {
        let (triangles, _) = geometry.indices.as_chunks::<3>();
        let middle = Vec3A::splat(0.5 * RESOLUTION as f32);
        let mut pixels = vec![None; RESOLUTION * RESOLUTION];
        let mut in_picture = Vec::with_capacity(geometry.positions.len());
        for view in 0..VIEW_COUNT {
            // In a picture the unit is a pixel, and +Z points at the viewer.
            let view_from_mesh = self.view_rotation(view);
            in_picture.clear();
            for &position in &geometry.positions {
                let from_centre = Vec3A::from(position) - self.centre;
                in_picture.push(middle + view_from_mesh * from_centre * self.pixels_per_unit);
            }
            for &vertices in triangles {
                draw(vertices, &in_picture, &mut pixels);
            }
            for point in pixels.iter_mut().filter_map(Option::take) {
                see(point, &view_from_mesh);
            }
        }
    }

    /// The views look along a spiral up to the pole, which spreads them evenly over all directions.
    fn view_rotation(&self, view: usize) -> Mat3A {
        /// The share of a turn between two views: the golden angle.
        const TURN_PER_VIEW: f32 = 0.382;
        let progress = (view as f32 + 0.5) / VIEW_COUNT as f32;
        let height = self.lowest_view + progress * (1.0 - self.lowest_view);
        let yaw = Quat::from_rotation_y(view as f32 * TURN_PER_VIEW * TAU);
        Mat3A::from_quat(Quat::from_rotation_x(height.asin()) * yaw)
    }
}

/// Draws a triangle if it faces the viewer. Each pixel keeps the nearest point that it has had.
fn draw(vertices: [u32; 3], in_picture: &[Vec3A], pixels: &mut [Option<SeenPoint>]) {
    let corner = |index: usize| in_picture[vertices[index] as usize];
    let [a, b, c] = [corner(0).xy(), corner(1).xy(), corner(2).xy()];
    let area = (b - a).perp_dot(c - a);
    if area <= 0.0 {
        return;
    }
    let nearnesses = Vec3::new(corner(0).z, corner(1).z, corner(2).z);

    // Converting to an integer rounds down, so these are the pixels inside the triangle's box.
    let start = (a.min(b).min(c) + 1.0).as_uvec2();
    let end = (a.max(b).max(c) + 1.0)
        .min(Vec2::splat(RESOLUTION as f32))
        .as_uvec2();
    for y in start.y..end.y {
        for x in start.x..end.x {
            // Each corner's share in a point is the area of the triangle opposite to it.
            let place = Vec2::new(x as f32, y as f32);
            let [a, b, c] = [a - place, b - place, c - place];
            let shares = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / area;
            let nearness = shares.dot(nearnesses);
            let pixel = &mut pixels[y as usize * RESOLUTION + x as usize];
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

/// A point's normal, on the side of its triangle that is drawn. A mesh that its joints mirror is
/// stored inside out, so its own normals are on the other.
fn outward_normal(geometry: &Geometry, point: SeenPoint) -> Vec3A {
    let normal = mix(corners_of(point.vertices, &geometry.normals), point.shares);
    let drawn_side = face_normal(corners_of(point.vertices, &geometry.positions));
    normal.normalize_or_zero() * normal.dot(drawn_side).signum()
}

/// The share of the light that a point's vertex colours give back.
fn reflectance(geometry: &Geometry, point: SeenPoint) -> f32 {
    if geometry.colors.is_empty() {
        return 1.0;
    }
    let luminance_at = |vertex: u32| Vec4::from(geometry.colors[vertex as usize]).dot(LUMINANCE);
    let luminance = point.shares.dot(point.vertices.map(luminance_at).into());
    luminance.max(MIN_REFLECTANCE)
}
