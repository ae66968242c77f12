//! The cameras and shadow maps that characters are culled for.
//!
//! The CPU does some of the same sums as `cull.wgsl`, to know how much room a frame can need.

use glam::{Affine3A, Mat4, UVec2, Vec3A, Vec4};

use crate::layout::ViewRecord;

/// One camera, or one cascade or face of a shadow map.
#[derive(Clone, Debug)]
pub struct View {
    /// What it is for.
    pub kind: ViewKind,
    /// With any jitter, and with reversed depth.
    pub clip_from_world: Mat4,
    /// What it can see.
    pub frustum: Frustum,
    /// How large it shows things.
    pub lens: Lens,
    /// Where its first pixel is in its target.
    pub origin: UVec2,
    /// In pixels.
    pub size: UVec2,
    /// For each of the frame's sets of render layers, whether it sees that set.
    pub sees_layer_sets: Vec<bool>,
}

/// What a [`View`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewKind {
    /// It shows surfaces.
    Camera {
        /// 1, 2, 4 or 8.
        sample_count: u32,
    },
    /// A shadow map of a directional light. What is before its near plane casts a shadow too.
    Cascade,
    /// A shadow map of a point or spot light.
    LocalShadow,
}

/// A sphere in the world that holds a character.
#[derive(Clone, Copy, Debug)]
pub struct Sphere {
    /// Its centre.
    pub centre: Vec3A,
    /// Its radius.
    pub radius: f32,
    /// The world units in one unit of the model.
    pub scale: f32,
}

impl Sphere {
    /// `centre` and `radius` are in the model's space.
    #[inline]
    pub fn placed(centre: Vec3A, radius: f32, world_from_model: &Affine3A) -> Self {
        let axes = [
            world_from_model.x_axis,
            world_from_model.y_axis,
            world_from_model.z_axis,
        ];
        let scale = axes
            .map(Vec3A::length_squared)
            .into_iter()
            .fold(0.0, f32::max)
            .sqrt();
        Self {
            centre: world_from_model.transform_point3a(centre),
            radius: radius * scale,
            scale,
        }
    }
}

/// Six planes, each as a normal that points inwards and a distance.
#[derive(Clone, Copy, Debug)]
pub struct Frustum(pub [Vec4; 6]);

impl Frustum {
    /// The plane that has everything inside it, for a side that is open.
    pub const OPEN: Vec4 = Vec4::W;

    /// Whether any of the sphere may be inside.
    #[inline]
    pub fn touches(&self, centre: Vec3A, radius: f32) -> bool {
        let centre = centre.extend(1.0);
        self.0.iter().all(|plane| plane.dot(centre) > -radius)
    }
}

/// How large a view shows things.
#[derive(Clone, Copy, Debug)]
pub struct Lens {
    position: Vec3A,
    /// The direction that an orthographic view looks from.
    backward: Option<Vec3A>,
    /// The pixels that one world unit covers: at a distance of 1, or at any if orthographic.
    pixels_per_unit: f32,
}

impl Lens {
    /// `height` is that of the view in pixels.
    pub fn new(world_from_view: &Affine3A, clip_from_view: &Mat4, height: u32) -> Self {
        let is_orthographic = clip_from_view.w_axis.w == 1.0;
        Self {
            position: world_from_view.translation,
            backward: is_orthographic.then_some(world_from_view.z_axis),
            // Clip space is two units tall.
            pixels_per_unit: clip_from_view.y_axis.y.abs() * height as f32 * 0.5,
        }
    }

    /// The pixels that one unit of a model covers, at the nearest point of its sphere.
    #[inline]
    pub fn pixels_per_model_unit(&self, sphere: &Sphere) -> f32 {
        /// Stands in for the distance of a view that is inside the sphere.
        const MIN_DISTANCE: f32 = 1e-6;
        let at_unit_distance = self.pixels_per_unit * sphere.scale;
        if self.backward.is_some() {
            return at_unit_distance;
        }
        let distance = self.position.distance(sphere.centre) - sphere.radius;
        at_unit_distance / distance.max(MIN_DISTANCE)
    }
}

impl View {
    pub(crate) fn is_camera(&self) -> bool {
        matches!(self.kind, ViewKind::Camera { .. })
    }

    pub(crate) fn record(&self) -> ViewRecord {
        let eye = match self.lens.backward {
            Some(backward) => backward.extend(0.0),
            None => self.lens.position.extend(1.0),
        };
        ViewRecord {
            clip_from_world: self.clip_from_world.to_cols_array_2d(),
            planes: self.frustum.0.map(Into::into),
            eye: eye.into(),
            position: self.lens.position.into(),
            pixels_per_unit: self.lens.pixels_per_unit,
        }
    }
}
