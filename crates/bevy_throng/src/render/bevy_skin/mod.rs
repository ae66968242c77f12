//! Has Bevy's own skinning draw the plugin's palettes. It uses only Bevy's public API.
//!
//! Bevy binds one buffer, `SkinUniforms::current_buffer`, for every skinned mesh. A mesh's vertex
//! shader reads it from the skin index in the mesh's uniform. There are two ways to get our
//! matrices there, and [`PaletteBinding`] says which the device allows:
//!
//! - Shared: `shared_buffers` replaces Bevy's buffers with larger ones that have our palettes after
//!   Bevy's own skins, and `skin_indices` points each mesh at its palette.
//! - Copied: where Bevy builds mesh uniforms on the CPU, the skin index cannot be changed. So
//!   `copied_palettes` writes each mesh's matrices into the range that Bevy has given it.

mod capacity;
mod copied_palettes;
mod new_device;
mod shared_buffers;
mod skin_indices;

use bevy::pbr::{
    collect_meshes_for_gpu_building, extract_skins, prepare_skins, set_mesh_motion_vector_flags,
};
use bevy::prelude::*;
use bevy::render::{ExtractSchedule, Render, RenderStartup, RenderSystems};

pub(super) use capacity::palette_capacity;

use super::pose_pass::UploadSystems;
use crate::mesh::PaletteBinding;

pub(super) fn build(render_app: &mut SubApp, binding: PaletteBinding) {
    render_app
        .init_resource::<new_device::SkinsForgotten>()
        .add_systems(RenderStartup, new_device::note_new_device)
        .add_systems(
            ExtractSchedule,
            new_device::extract_skins_again.before(extract_skins),
        );
    if binding.is_copied() {
        add_copied_systems(render_app);
    } else {
        add_shared_systems(render_app);
    }
}

fn add_shared_systems(render_app: &mut SubApp) {
    render_app.add_systems(
        Render,
        (
            shared_buffers::prepare_shared_buffers
                .in_set(RenderSystems::PrepareMeshes)
                .before(collect_meshes_for_gpu_building)
                .before(UploadSystems),
            skin_indices::describe_new_morphs
                .in_set(RenderSystems::PrepareMeshes)
                .after(collect_meshes_for_gpu_building)
                .after(set_mesh_motion_vector_flags),
            // Bevy has not uploaded the mesh uniforms yet, and has much else to run beside this.
            skin_indices::point_meshes_at_palettes.in_set(RenderSystems::PrepareResources),
        ),
    );
}

fn add_copied_systems(render_app: &mut SubApp) {
    let systems = (
        copied_palettes::copy_palettes.before(prepare_skins),
        copied_palettes::copy_previous_palettes.after(prepare_skins),
    );
    render_app
        .init_resource::<copied_palettes::CpuPalettes>()
        .add_systems(RenderStartup, copied_palettes::forget_copies)
        .add_systems(Render, systems.in_set(RenderSystems::PrepareResources));
}
