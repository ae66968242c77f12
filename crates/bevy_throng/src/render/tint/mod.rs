//! Has Bevy's own materials apply a [`Tint`](crate::Tint).
//!
//! A skinned mesh has no lightmap, so the two words of its uniform that would place one carry its
//! tint instead. Bevy has no hook for reading them. So its shader library is extended as it loads:
//! `pbr_input_from_standard_material` is renamed, and a function of that name is added which calls
//! it and applies the tint. Meshes that are not skinned get the very code that they had.

use bevy::asset::AssetEventSystems;
use bevy::pbr::{
    MeshInputUniform, RenderMeshInstances, prepare_morph_descriptors, set_mesh_motion_vector_flags,
};
use bevy::prelude::*;
use bevy::render::sync_world::MainEntity;
use bevy::render::{Render, RenderSystems};
use bevy::shader::Source;
use throng_instanced::layout::MESH_TINTED;

use super::frame::CurrentFrame;
use crate::mesh::{PackedTint, PaletteBinding};
use crate::schedule::ThrongSystems;

const BEVY_SHADER: &str = "embedded://bevy_pbr/render/pbr_fragment.wgsl";
const BEVY_FUNCTION: &str = "fn pbr_input_from_standard_material(";
const RENAMED_FUNCTION: &str = "fn untinted_pbr_input(";

pub(super) fn build(app: &mut App) {
    let extend = extend_shader.run_if(resource_changed::<Assets<Shader>>);
    app.add_systems(
        PostUpdate,
        extend
            .after(ThrongSystems::Prepare)
            .before(AssetEventSystems),
    );
}

/// For a device where Bevy builds the uniforms of meshes on the CPU.
pub(super) fn build_for_cpu_uniforms(render_app: &mut SubApp) {
    render_app.add_systems(
        Render,
        tint_cpu_uniforms
            .in_set(RenderSystems::PrepareMeshes)
            .after(prepare_morph_descriptors)
            .after(set_mesh_motion_vector_flags),
    );
}

fn extend_shader(
    mut shaders: ResMut<Assets<Shader>>,
    server: Res<AssetServer>,
    binding: Res<PaletteBinding>,
) {
    let Some(handle) = server.get_handle::<Shader>(BEVY_SHADER) else {
        return;
    };
    let Some(Source::Wgsl(source)) = shaders.get(&handle).map(|shader| &shader.source) else {
        return;
    };
    if source.contains(RENAMED_FUNCTION) {
        return;
    }
    if !source.contains(BEVY_FUNCTION) {
        warn_once!(
            "`Tint` has no effect on meshes, because Bevy's `pbr_fragment.wgsl` has been replaced."
        );
        return;
    }

    let extended = [
        &source.replace(BEVY_FUNCTION, RENAMED_FUNCTION),
        throng_instanced::shaders::TINT,
        &format!(
            "const TINT_IS_IN_TRANSFORM: bool = {};\n",
            binding.is_copied()
        ),
        include_str!("tinted_pbr_input.wgsl"),
    ];
    let extended = extended.concat();
    if let Some(mut shader) = shaders.get_mut(&handle) {
        shader.source = Source::Wgsl(extended.into());
    }
}

/// Returns whether the uniform has changed.
#[inline]
pub(super) fn tint_gpu_uniform(uniform: &mut MeshInputUniform, tint: PackedTint) -> bool {
    let old = (uniform.flags, uniform.lightmap_uv_rect);
    if tint == PackedTint::NONE {
        uniform.flags &= !MESH_TINTED;
    } else {
        uniform.flags |= MESH_TINTED;
        uniform.lightmap_uv_rect = tint.0.into();
    }
    old != (uniform.flags, uniform.lightmap_uv_rect)
}

/// Where Bevy builds the uniforms on the CPU, the lightmap's words cannot be set. So the tint goes in
/// the previous transform, which a skinned mesh does not use either. That is made of floats, so each
/// word is split into two 16-bit halves, which a float holds exactly.
fn tint_cpu_uniforms(current: Res<CurrentFrame>, mut instances: ResMut<RenderMeshInstances>) {
    let (Some(frame), RenderMeshInstances::CpuBuilding(instances)) = (&current.0, &mut *instances)
    else {
        return;
    };
    let to_halves = |word: u32| Vec3::new((word & 0xffff) as f32, (word >> 16) as f32, 0.0);
    for mesh in &frame.visible.meshes {
        if mesh.tint != PackedTint::NONE
            && let Some(instance) = instances.get_mut(&MainEntity::from(mesh.entity))
        {
            let [color, flash] = mesh.tint.0.map(to_halves);
            instance.transforms.flags |= MESH_TINTED;
            instance.transforms.previous_world_from_local.matrix3 =
                Mat3::from_cols(color, flash, Vec3::ZERO);
        }
    }
}
