//! What the kernel needs of a device. wgpu's default limits are enough.

use throng_shaders::{Affine, GROUPS_PER_ROW, KEY_TEXTURE_SIDE_BITS, WORKGROUP_SIZE};

use super::bindings::STORAGE_BUFFER_COUNT;
use crate::error::GpuError;

/// Each thread has one matrix of workgroup memory.
const WORKGROUP_MEMORY_BYTES: u32 = WORKGROUP_SIZE * size_of::<Affine>() as u32;

/// Fails with the first limit that is too low.
pub(crate) fn check_limits(limits: &wgpu::Limits) -> Result<(), GpuError> {
    // A macro, so that the error has the name of the field that was checked.
    macro_rules! require {
        ($limit:ident >= $needs:expr) => {
            if limits.$limit < $needs {
                return Err(GpuError::Unsupported {
                    limit: stringify!($limit),
                    has: limits.$limit.into(),
                    needs: $needs.into(),
                });
            }
        };
    }
    require!(max_compute_invocations_per_workgroup >= WORKGROUP_SIZE);
    require!(max_compute_workgroup_size_x >= WORKGROUP_SIZE);
    require!(max_compute_workgroup_storage_size >= WORKGROUP_MEMORY_BYTES);
    require!(max_compute_workgroups_per_dimension >= GROUPS_PER_ROW);
    require!(max_storage_buffers_per_shader_stage >= STORAGE_BUFFER_COUNT);
    require!(max_texture_dimension_2d >= 1u32 << KEY_TEXTURE_SIDE_BITS);
    Ok(())
}
