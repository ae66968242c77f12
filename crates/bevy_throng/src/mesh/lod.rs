//! Level of detail (LOD): how fine a mesh a character gets, and how often it is posed, for its size
//! on screen.
//!
//! Level 0 is the full mesh. Each coarser level has an error, which is how far its surface may be
//! from the full mesh's, in the model's units.

use std::time::Duration;

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::backend::largest_scale;

use crate::pose::PoseRate;

/// How mesh detail and the rate of posing fall with a character's size on screen.
#[derive(Resource, Clone, Debug, PartialEq, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[type_path = "bevy_throng"]
pub struct DetailSettings {
    /// A character uses the coarsest mesh whose error is under this many pixels, in the camera
    /// that shows it largest. Zero always uses the full mesh.
    pub pixel_error: f32,
    /// A character that spans fewer pixels than this is posed every second frame, and under half
    /// of it every fourth, where that saves time. It still follows its `Transform` on every frame.
    /// Zero poses everyone on every frame.
    pub full_rate_pixels: f32,
    /// An [`Instanced`](crate::Instanced) character that spans fewer pixels than this is drawn as
    /// points. Zero always uses meshes, and so does a `pixel_error` of zero.
    pub point_pixels: f32,
    /// A character that spans fewer pixels than this skips its spring bones, and up to half as many
    /// again they fade in. Zero always swings them.
    pub spring_pixels: f32,
    /// While frames take longer than this, the figures above rise, up to eightfold, and they fall
    /// back afterwards. With vertical sync, set it a little above the display's frame time.
    pub frame_budget: Option<Duration>,
}

impl DetailSettings {
    /// Full meshes, posed on every frame.
    pub const OFF: Self = Self {
        pixel_error: 0.0,
        full_rate_pixels: 0.0,
        point_pixels: 0.0,
        spring_pixels: 0.0,
        frame_budget: None,
    };
}

impl Default for DetailSettings {
    fn default() -> Self {
        Self {
            pixel_error: 1.0,
            full_rate_pixels: 48.0,
            point_pixels: 96.0,
            spring_pixels: 96.0,
            frame_budget: None,
        }
    }
}

/// Keeps one character at its full mesh and rate, and its spring bones swinging, whatever its size on screen.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Clone, Debug, Default)]
#[type_path = "bevy_throng"]
pub struct FullDetail;

/// Keeps a character that has mesh entities at one level, or at its coarsest if it has no such level.
/// It is for `throng_viewer`, and is not part of the stable API.
#[doc(hidden)]
#[derive(Component, Clone, Copy, Debug)]
pub struct FixedLevel(pub usize);

/// What the choice of LOD needs to know about a camera.
pub(super) struct LodCamera {
    position: Vec3A,
    /// The pixels that one world unit covers: at a distance of 1, or at any if orthographic.
    pixels_per_unit: f32,
    is_orthographic: bool,
    layers: RenderLayers,
}

#[derive(SystemParam)]
pub(super) struct LodCameras<'w, 's> {
    cameras: Query<
        'w,
        's,
        (
            &'static Camera,
            &'static GlobalTransform,
            Option<&'static RenderLayers>,
        ),
        With<Camera3d>,
    >,
}

impl LodCameras<'_, '_> {
    pub(super) fn gather(&self) -> Vec<LodCamera> {
        self.cameras
            .iter()
            .filter_map(|(camera, transform, layers)| LodCamera::new(camera, transform, layers))
            .collect()
    }
}

/// The pixels that one unit of a model covers, where a sphere in its space comes nearest to a camera.
/// It is infinite, which gives full detail, where no camera sees its layers.
#[inline]
pub(super) fn pixels_per_model_unit(
    cameras: &[LodCamera],
    layers: Option<&RenderLayers>,
    world_from_character: &Affine3A,
    centre: Vec3A,
    radius: f32,
) -> f32 {
    let scale = largest_scale(world_from_character);
    let centre = world_from_character.transform_point3a(centre);
    let layers = layers.unwrap_or_default();
    cameras
        .iter()
        .filter(|camera| camera.layers.intersects(layers))
        .map(|camera| camera.pixels_per_unit_at(centre, radius * scale) * scale)
        .reduce(f32::max)
        .unwrap_or(f32::INFINITY)
}

impl LodCamera {
    /// `None` for a camera that draws nothing.
    fn new(
        camera: &Camera,
        transform: &GlobalTransform,
        layers: Option<&RenderLayers>,
    ) -> Option<Self> {
        if !camera.is_active {
            return None;
        }
        let height = camera.physical_viewport_size()?.y as f32;
        let clip_from_view = camera.clip_from_view();
        Some(Self {
            position: transform.translation_vec3a(),
            // Clip space is two units tall.
            pixels_per_unit: clip_from_view.y_axis.y.abs() * height * 0.5,
            is_orthographic: clip_from_view.w_axis.w == 1.0,
            layers: layers.cloned().unwrap_or_default(),
        })
    }

    /// The pixels that one world unit covers, at the nearest point of a sphere.
    #[inline]
    fn pixels_per_unit_at(&self, centre: Vec3A, radius: f32) -> f32 {
        /// Stands in for the distance of a camera that is inside the sphere.
        const MIN_DISTANCE: f32 = 1e-6;
        if self.is_orthographic {
            return self.pixels_per_unit;
        }
        let distance = self.position.distance(centre) - radius;
        self.pixels_per_unit / distance.max(MIN_DISTANCE)
    }
}

/// The level to use, given each level's error, the error that is allowed, and the level in use.
#[inline]
pub(super) fn choose_level(errors: &[f32], allowed_error: f32, current: usize) -> usize {
    /// A character moves to a coarser level only once its error is under this share of the limit.
    /// Otherwise one that is right on the limit would flicker between two levels.
    const HYSTERESIS: f32 = 0.85;
    let coarsest_within = |limit: f32| {
        errors
            .iter()
            .rposition(|&error| error <= limit)
            .unwrap_or(0)
    };
    let coarsest = coarsest_within(allowed_error);
    let finest = coarsest_within(allowed_error * HYSTERESIS);
    current.min(coarsest).max(finest)
}

/// How far leaving small joints out may move a vertex. Only the coarsest level does that, with what
/// its mesh leaves of the allowed error.
#[inline]
pub(super) fn joint_error(errors: &[f32], allowed_error: f32, level: usize) -> f32 {
    let has_coarser_level = level + 1 < errors.len();
    let has_only_full_mesh = errors.len() == 1;
    if has_coarser_level || has_only_full_mesh {
        return 0.0;
    }
    (allowed_error - errors[level]).max(0.0)
}

/// How often to pose a character that spans `pixels`. See [`DetailSettings::full_rate_pixels`].
#[inline]
pub(super) fn choose_pose_rate(pixels: f32, full_rate_pixels: f32) -> PoseRate {
    if pixels < 0.5 * full_rate_pixels {
        PoseRate::Quarter
    } else if pixels < full_rate_pixels {
        PoseRate::Half
    } else {
        PoseRate::Full
    }
}

/// How much of its swinging a character shows that spans `pixels`. See [`DetailSettings::spring_pixels`].
#[inline]
pub(super) fn choose_spring_weight(pixels: f32, spring_pixels: f32) -> f32 {
    /// The swinging fades in over this share of `spring_pixels`, above that threshold.
    const FADE_SHARE: f32 = 0.5;
    if pixels >= (1.0 + FADE_SHARE) * spring_pixels {
        1.0
    } else if pixels > spring_pixels {
        (pixels / spring_pixels - 1.0) / FADE_SHARE
    } else {
        0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_holds_while_the_allowance_wavers() {
        let errors = [0.0, 1.0, 4.0];
        let mut level = 0;
        let mut levels = Vec::new();
        for allowed_error in [0.5, 1.05, 1.2, 1.05, 0.99, 9.0, 0.0] {
            level = choose_level(&errors, allowed_error, level);
            levels.push(level);
        }
        assert_eq!(levels, [0, 0, 1, 1, 0, 2, 0]);
    }
}
