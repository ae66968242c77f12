//! Says which materials points can stand in for, and what the GPU needs to give them that look.

use std::sync::Weak;

use bevy::mesh::UvChannel;
use bevy::prelude::*;
use bevy::render::render_resource::Face;
use throng_instanced::layout::{MaterialUniform, SURFACE_FOGGED, SURFACE_TWO_SIDED, SURFACE_UNLIT};

use super::catalog::Block;

/// A point is either drawn or not. Under these alphas it is not, in the modes that have no cutoff.
const COVERAGE_ALPHA_CUTOFF: f32 = 0.5;
const BLEND_ALPHA_CUTOFF: f32 = 0.1;

/// As much of a `StandardMaterial` as points show.
#[derive(Clone, PartialEq)]
pub(crate) struct PointMaterial {
    /// Its `cloud` and `looks` are zero, and are filled in for each [`PaintJob`].
    pub(crate) uniform: MaterialUniform,
    /// In the order of [`Paint::textures`](throng_instanced::Paint::textures).
    pub(crate) textures: [Option<AssetId<Image>>; 4],
}

/// Asks the GPU to write the looks of one cloud in one material.
pub(crate) struct PaintJob {
    pub(crate) material: PointMaterial,
    pub(crate) cloud_address: u32,
    pub(crate) point_count: u32,
    /// The job may have to wait for its textures. It is dropped if this is freed in the meantime.
    pub(crate) looks: Weak<Block>,
}

impl PointMaterial {
    /// Whether points would show all that a material does from far away.
    pub(super) fn can_show(material: &StandardMaterial) -> bool {
        let is_solid = matches!(
            material.alpha_mode,
            AlphaMode::Opaque | AlphaMode::Mask(_) | AlphaMode::AlphaToCoverage
        );
        is_solid && !has_other_effects(material)
    }

    /// As much of it as they can show. A material that blends becomes a solid one.
    pub(super) fn nearest_to(material: &StandardMaterial) -> Self {
        let alpha_cutoff = match material.alpha_mode {
            AlphaMode::Opaque => f32::MIN,
            AlphaMode::Mask(cutoff) => cutoff,
            AlphaMode::AlphaToCoverage => COVERAGE_ALPHA_CUTOFF,
            AlphaMode::Blend | AlphaMode::Premultiplied | AlphaMode::Add | AlphaMode::Multiply => {
                BLEND_ALPHA_CUTOFF
            }
        };

        let slots = [
            (&material.base_color_texture, &material.base_color_channel),
            (&material.emissive_texture, &material.emissive_channel),
            (
                &material.metallic_roughness_texture,
                &material.metallic_roughness_channel,
            ),
            (&material.occlusion_texture, &material.occlusion_channel),
        ];
        let flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
        let uv_transform = Mat3::from(material.uv_transform);
        let uniform = MaterialUniform {
            base_color: material.base_color.to_linear().to_f32_array(),
            emissive: material.emissive.to_f32_array_no_alpha(),
            alpha_cutoff,
            u_from_uv: uv_transform.row(0).into(),
            roughness: material.perceptual_roughness,
            v_from_uv: uv_transform.row(1).into(),
            metallic: material.metallic,
            uv_sets: slots.map(|(_, channel)| u32::from(*channel == UvChannel::Uv1)),
            reflectance: material.reflectance * material.specular_tint.luminance(),
            flags: flag(material.unlit, SURFACE_UNLIT)
                | flag(material.fog_enabled, SURFACE_FOGGED)
                | flag(material.cull_mode.is_none(), SURFACE_TWO_SIDED),
            cloud: 0,
            looks: 0,
        };
        Self {
            uniform,
            textures: slots.map(|(texture, _)| texture.as_ref().map(Handle::id)),
        }
    }
}

/// Whether it has anything that changes its look from far away, and that points do not have.
fn has_other_effects(material: &StandardMaterial) -> bool {
    let strengths = [
        material.diffuse_transmission,
        material.specular_transmission,
        material.clearcoat,
        material.anisotropy_strength,
        material.emissive_exposure_weight,
    ];
    let is_too_bright = material.base_color.to_linear().to_vec3().max_element() > 1.0;
    let is_inside_out = material.cull_mode == Some(Face::Front);
    strengths.iter().any(|&strength| strength != 0.0) || is_too_bright || is_inside_out
}
