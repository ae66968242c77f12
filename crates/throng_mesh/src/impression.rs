//! Measures what a geometry looks like from far away, by drawing it very small from all sides.
//!
//! A distant character is a few pixels of a crowd. All that can be seen of it is how much of the
//! background it hides, and how much light it gives back. Neither follows from its area or volume,
//! since much of a mesh may be hidden inside it.

use glam::{Mat3A, Vec2, Vec3A, Vec4};
use throng_gltf::Geometry;

use crate::raster::{HORIZON, STRAIGHT_BELOW, SeenPoint, View, bounds_of, spiral_rotation};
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
    /// Its coverage in `x` and its brightness in `y`, each divided by that of `other`.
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

impl Camera {
    /// `None` if the geometry has no size.
    pub(crate) fn around(geometry: &Geometry) -> Option<Self> {
        let bounds = bounds_of(geometry);
        let pixels_per_unit = RESOLUTION as f32 / bounds.size().length();
        pixels_per_unit.is_normal().then_some(Self {
            centre: bounds.centre().into(),
            pixels_per_unit,
            lowest_view: STRAIGHT_BELOW,
        })
    }

    /// The same, with no views from below. That suits a whole character, in whose space +Y is up.
    pub(crate) fn above_ground(self) -> Self {
        Self {
            lowest_view: HORIZON,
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
        for index in 0..VIEW_COUNT {
            let view = View {
                view_from_mesh: spiral_rotation(index, VIEW_COUNT, self.lowest_view),
                centre: self.centre,
                pixels_per_unit: self.pixels_per_unit,
                resolution: RESOLUTION,
            };
            for point in view.draw(geometry) {
                see(point, &view.view_from_mesh);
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
