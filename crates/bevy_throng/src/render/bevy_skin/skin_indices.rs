//! Points each visible mesh at its palette, by changing the skin index in its input uniform. That
//! is the record from which Bevy's GPU preprocessing builds what the mesh's shaders read.

use bevy::pbr::{
    MeshInputUniform, MeshUniform, MorphIndices, MorphUniforms, RenderMeshInstances,
    prepare_morph_descriptors,
};
use bevy::prelude::*;
use bevy::render::batching::gpu_preprocessing::BatchedInstanceBuffers;
use bevy::render::mesh::RenderMesh;
use bevy::render::mesh::allocator::MeshAllocator;
use bevy::render::render_asset::RenderAssets;
use bevy::render::sync_world::MainEntity;
use bevy::tasks::ComputeTaskPool;
use throng_gpu::Stage;

use crate::mesh::VisibleMesh;
use crate::render::frame::CurrentFrame;
use crate::render::pose_pass::PaletteBuffers;
use crate::render::tint::tint_gpu_uniform;
use crate::timing::Timeline;

/// Enough to be worth waking a thread for, and few enough that no thread is left with a long tail.
const MESHES_PER_TASK: usize = 1024;

/// Bevy describes a mesh's morph targets before it has collected the mesh, so in a mesh's first
/// visible frame there is no descriptor yet. This runs that system of Bevy's again, afterwards.
pub(super) fn describe_new_morphs(
    current: Res<CurrentFrame>,
    morph_indices: ResMut<MorphIndices>,
    morph_uniforms: ResMut<MorphUniforms>,
    instances: Res<RenderMeshInstances>,
    meshes: Res<RenderAssets<RenderMesh>>,
    allocator: Res<MeshAllocator>,
) {
    let Some(frame) = &current.0 else {
        return;
    };
    if frame.visible.has_morphs {
        prepare_morph_descriptors(morph_indices, morph_uniforms, instances, meshes, allocator);
    }
}

/// Bevy resets a mesh's skin index whenever it extracts the mesh again, which it does for many
/// reasons. So every visible mesh is checked on every frame.
pub(super) fn point_meshes_at_palettes(
    current: Res<CurrentFrame>,
    palettes: Res<PaletteBuffers>,
    instances: Res<RenderMeshInstances>,
    morph_indices: Res<MorphIndices>,
    instance_buffers: Res<BatchedInstanceBuffers<MeshUniform, MeshInputUniform>>,
    timeline: Res<Timeline>,
) {
    let _span = timeline.span(Stage::Upload);
    let (Some(frame), RenderMeshInstances::GpuBuilding(instances)) = (&current.0, &*instances)
    else {
        return;
    };
    let inputs = &instance_buffers.current_input_buffer;

    let point_all = |meshes: &[VisibleMesh]| {
        for mesh in meshes {
            let entity = MainEntity::from(mesh.entity);
            let Some(instance) = instances.get(&entity) else {
                continue;
            };
            let input_index = instance.gpu_specific.current_uniform_index();
            let old = inputs.get_unchecked(input_index);
            let mut new = old;
            new.current_skin_index = skin_index(mesh, &palettes);
            // The descriptor may be newer than the uniform: see `describe_new_morphs`.
            if frame.visible.has_morphs
                && let Some(descriptor) = morph_indices.morph_descriptor_index(entity)
            {
                new.morph_descriptor_index = descriptor.0;
            }
            let is_tint_changed = tint_gpu_uniform(&mut new, mesh.tint);
            // Setting a uniform has Bevy upload it again.
            let is_changed = is_tint_changed
                || new.current_skin_index != old.current_skin_index
                || new.morph_descriptor_index != old.morph_descriptor_index;
            if is_changed {
                inputs.set(input_index, new);
            }
        }
    };
    ComputeTaskPool::get().scope(|scope| {
        for chunk in frame.visible.meshes.chunks(MESHES_PER_TASK) {
            scope.spawn(async { point_all(chunk) });
        }
    });
}

/// The index of the mesh's first matrix in the buffer. A mesh whose slots do not fit gets the zero
/// matrix after the last slot, which collapses it to nothing.
#[inline]
fn skin_index(mesh: &VisibleMesh, palettes: &PaletteBuffers) -> u32 {
    if mesh.slots.end <= palettes.slot_count {
        palettes.first_slot + mesh.slots.start
    } else {
        palettes.first_slot + palettes.slot_count
    }
}
