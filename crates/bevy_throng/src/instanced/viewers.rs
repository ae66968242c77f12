//! The cameras and shadow maps as the main world sees them, for a first guess at who is drawn as what.
//!
//! The GPU has the last word. This only says who *may* be seen, and who may be a mesh, which is
//! enough to size the buffers and to spare the unseen a pose.

use bevy::camera::primitives::{self, CascadesFrusta, CubemapFrusta};
use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParam;
use bevy::math::primitives::ViewFrustum;
use bevy::prelude::*;
use throng_instanced::{Frustum, Lens, Sphere};

/// A sphere is taken to be this much larger than the GPU takes it to be.
const RADIUS_MARGIN: f32 = 1.01;

#[derive(SystemParam)]
pub(super) struct ViewerQueries<'w, 's> {
    cameras: Query<
        'w,
        's,
        (
            &'static Camera,
            &'static GlobalTransform,
            &'static primitives::Frustum,
            Option<&'static RenderLayers>,
        ),
        With<Camera3d>,
    >,
    suns: Query<'w, 's, (&'static DirectionalLight, &'static CascadesFrusta)>,
    point_lights: Query<'w, 's, (&'static PointLight, &'static CubemapFrusta)>,
    spot_lights: Query<'w, 's, (&'static SpotLight, &'static primitives::Frustum)>,
}

#[derive(Default)]
pub(super) struct Viewers {
    cameras: Vec<(Lens, RenderLayers)>,
    /// Those of the cameras, and then those of the shadow maps.
    frusta: Vec<Frustum>,
}

/// The pixels that one unit of a model covers, in the cameras on its layers.
#[derive(Clone, Copy)]
pub(super) struct PixelRange {
    pub(super) least: f32,
    pub(super) most: f32,
}

impl ViewerQueries<'_, '_> {
    pub(super) fn gather(&self) -> Viewers {
        let mut viewers = Viewers::default();
        for (camera, transform, frustum, layers) in &self.cameras {
            if camera.is_active
                && let Some(size) = camera.physical_viewport_size()
            {
                let lens = Lens::new(&transform.affine(), &camera.clip_from_view(), size.y);
                viewers
                    .cameras
                    .push((lens, layers.cloned().unwrap_or_default()));
                viewers.frusta.push(frustum_of_camera(frustum));
            }
        }

        let frusta = &mut viewers.frusta;
        for (light, cascades) in &self.suns {
            if light.shadow_maps_enabled {
                frusta.extend(cascades.frusta.values().flatten().map(frustum_of_cascade));
            }
        }
        for (light, faces) in &self.point_lights {
            if light.shadow_maps_enabled {
                frusta.extend(faces.iter().map(frustum_of_local_shadow));
            }
        }
        for (light, frustum) in &self.spot_lights {
            if light.shadow_maps_enabled {
                frusta.push(frustum_of_local_shadow(frustum));
            }
        }
        viewers
    }
}

impl Viewers {
    /// Both ends are infinite if no camera is on `layers`.
    #[inline]
    pub(super) fn pixels_per_model_unit(
        &self,
        sphere: &Sphere,
        layers: &RenderLayers,
    ) -> PixelRange {
        let mut least = f32::INFINITY;
        let mut most = None;
        for (lens, camera_layers) in &self.cameras {
            if camera_layers.intersects(layers) {
                let pixels = lens.pixels_per_model_unit(sphere);
                least = least.min(pixels);
                most = Some(pixels.max(most.unwrap_or(0.0)));
            }
        }
        PixelRange {
            least,
            most: most.unwrap_or(f32::INFINITY),
        }
    }

    /// The number of cameras and shadow maps.
    pub(super) fn count(&self) -> usize {
        self.frusta.len()
    }

    /// How many of them may see the sphere.
    #[inline]
    pub(super) fn count_seeing(&self, sphere: &Sphere) -> usize {
        let radius = sphere.radius * RADIUS_MARGIN;
        self.frusta
            .iter()
            .filter(|frustum| frustum.touches(sphere.centre, radius))
            .count()
    }
}

/// It has no far plane, because Bevy draws what lies beyond that too.
pub(crate) fn frustum_of_camera(frustum: &primitives::Frustum) -> Frustum {
    let mut planes = frustum_of_local_shadow(frustum);
    planes.0[ViewFrustum::FAR_PLANE_IDX] = Frustum::OPEN;
    planes
}

/// It has no near plane, because whatever is between a cascade and the sun casts a shadow into it.
pub(crate) fn frustum_of_cascade(frustum: &primitives::Frustum) -> Frustum {
    let mut planes = frustum_of_local_shadow(frustum);
    planes.0[ViewFrustum::NEAR_PLANE_IDX] = Frustum::OPEN;
    planes
}

/// That of a spot light, or of one face of a point light. It has all six planes.
pub(crate) fn frustum_of_local_shadow(frustum: &primitives::Frustum) -> Frustum {
    Frustum(frustum.half_spaces.map(|half_space| half_space.normal_d()))
}
