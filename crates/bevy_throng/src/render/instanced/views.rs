//! Lists the cameras and shadow maps that Bevy is about to draw.

use bevy::camera::MainPassResolutionOverride;
use bevy::camera::primitives::Frustum;
use bevy::camera::visibility::RenderLayers;
use bevy::core_pipeline::core_3d::Opaque3d;
use bevy::core_pipeline::prepass::MotionVectorPrepass;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::pbr::{LightEntity, Shadow};
use bevy::prelude::*;
use bevy::render::camera::TemporalJitter;
use bevy::render::render_phase::ViewBinnedRenderPhases;
use bevy::render::view::ExtractedView;
use throng_instanced::{Lens, View, ViewKind};

use crate::instanced::{frustum_of_camera, frustum_of_cascade, frustum_of_local_shadow};

#[derive(QueryData)]
struct BevyView {
    entity: Entity,
    view: &'static ExtractedView,
    frustum: &'static Frustum,
    layers: Option<&'static RenderLayers>,
    light: Option<&'static LightEntity>,
    msaa: Option<&'static Msaa>,
    jitter: Option<&'static TemporalJitter>,
    resolution: Option<&'static MainPassResolutionOverride>,
    has_motion_vectors: Has<MotionVectorPrepass>,
}

#[derive(SystemParam)]
pub(super) struct BevyViews<'w, 's> {
    views: Query<'w, 's, BevyView>,
    camera_phases: Res<'w, ViewBinnedRenderPhases<Opaque3d>>,
    shadow_phases: Res<'w, ViewBinnedRenderPhases<Shadow>>,
}

/// The views of one frame: the cameras, and then the shadow maps.
#[derive(Default)]
pub(super) struct FrameViews {
    pub(super) views: Vec<View>,
    /// The entity of each.
    pub(super) entities: Vec<Entity>,
    pub(super) has_motion_vectors: bool,
}

impl BevyViews<'_, '_> {
    pub(super) fn list(&self, layer_sets: &[RenderLayers]) -> FrameViews {
        let is_drawn = |item: &BevyViewItem| {
            let key = &item.view.retained_view_entity;
            self.camera_phases.contains_key(key) || self.shadow_phases.contains_key(key)
        };
        // The GPU remembers each character's level by the camera's place in this order.
        let mut items: Vec<BevyViewItem> = self.views.iter().filter(is_drawn).collect();
        items.sort_by_key(|item| (item.light.is_some(), item.entity));
        FrameViews {
            views: items.iter().map(|item| item.describe(layer_sets)).collect(),
            entities: items.iter().map(|item| item.entity).collect(),
            has_motion_vectors: items.iter().any(|item| item.has_motion_vectors),
        }
    }
}

impl BevyViewItem<'_, '_> {
    fn describe(&self, layer_sets: &[RenderLayers]) -> View {
        let (kind, frustum) = match self.light {
            None => {
                let sample_count = self.msaa.map_or(1, Msaa::samples);
                (
                    ViewKind::Camera { sample_count },
                    frustum_of_camera(self.frustum),
                )
            }
            Some(LightEntity::Directional { .. }) => {
                (ViewKind::Cascade, frustum_of_cascade(self.frustum))
            }
            Some(_) => (ViewKind::LocalShadow, frustum_of_local_shadow(self.frustum)),
        };
        let view = self.view;
        let size = self
            .resolution
            .map_or(view.viewport.zw(), |resolution| resolution.0);
        let layers = self.layers.unwrap_or_default();
        View {
            kind,
            clip_from_world: self.clip_from_world(size),
            frustum,
            lens: Lens::new(
                &view.world_from_view.affine(),
                &view.clip_from_view,
                view.viewport.w,
            ),
            origin: view.viewport.xy(),
            size,
            sees_layer_sets: layer_sets
                .iter()
                .map(|set| layers.intersects(set))
                .collect(),
        }
    }

    /// The same matrix as Bevy gives its own shaders.
    fn clip_from_world(&self, size: UVec2) -> Mat4 {
        let mut clip_from_view = self.view.clip_from_view;
        match (self.jitter, self.view.clip_from_world) {
            (Some(jitter), _) => jitter.jitter_projection(&mut clip_from_view, size.as_vec2()),
            (None, Some(clip_from_world)) => return clip_from_world,
            (None, None) => {}
        }
        clip_from_view * self.view.world_from_view.to_matrix().inverse()
    }
}
