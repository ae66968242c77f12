//! How many skinning matrices Bevy's skin buffer can hold on this device.

use bevy::pbr::MAX_JOINTS;
use bevy::render::renderer::RenderDevice;
use throng_gpu::transfer::binding_limit;

use crate::mesh::PaletteBinding;
use crate::render::pose_pass::MATRIX_BYTES;

/// The slots that are there for characters when Bevy has no skins of its own.
pub(in crate::render) fn palette_capacity(device: &RenderDevice, binding: PaletteBinding) -> u32 {
    let max_bytes = match binding {
        // A uniform buffer is bound one skin at a time.
        PaletteBinding::CopiedToUniforms => device.limits().max_buffer_size,
        PaletteBinding::Shared | PaletteBinding::CopiedToStorage => {
            binding_limit(device.wgpu_device())
        }
    };
    // Bevy counts the bytes in a `u32`.
    let max_bytes = max_bytes.min(u32::MAX.into());
    let max_matrices = (max_bytes / MATRIX_BYTES) as u32;

    if binding.is_copied() {
        // Bevy grows its buffer by half at a time, and keeps room for one whole skin spare.
        (max_matrices / 3 * 2).saturating_sub(MAX_JOINTS as u32)
    } else {
        // One matrix stays zero, for the meshes that must draw nothing.
        max_matrices - 1
    }
}
